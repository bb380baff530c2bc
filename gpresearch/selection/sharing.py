"""Fitness sharing (Goldberg and Richardson, 1987)."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from gpresearch.core.arrays import Floats
from gpresearch.core.elementary import exps, logs
from gpresearch.core.population import OnceAGeneration, Population
from gpresearch.core.settings import AnyCase, Number, Settings

_DISTANCES_AT_ONCE = 2**18


class Sharing(Settings):
    """Selection sees a score divided by the sum of 1 - (d / radius)^alpha over its neighbours."""

    positional = ("radius",)
    radius: Annotated[Number, Field(gt=0, le=10_000_000)]
    """The distance from which on two individuals share nothing."""
    alpha: Annotated[Number, Field(gt=0)] = 1.0
    """The shape of the fall in between."""
    on: Annotated[Literal["genomes", "values"], AnyCase] = "genomes"
    """Count differing loci or nodes; or measure decoded values, each scaled from 0 to 1."""

    def _share(self, distances: Any) -> Floats:
        reach: Floats = np.minimum(distances / self.radius, 1)
        return 1 - (reach if self.alpha == 1 else exps(self.alpha * logs(reach)))

    def scorer(self, positions: Callable[[Any], Any]) -> Callable[[Population], Floats]:
        by_distance = self._share(np.arange(math.ceil(self.radius) + 1))
        return OnceAGeneration(partial(self._shared, positions, by_distance))

    def _shared(
        self, positions: Callable[[Any], Any], by_distance: Floats, population: Population
    ) -> Floats:
        """Scores are first shifted as for roulette, or a crowd would improve a negative one."""
        score, genomes = population.score, population.genomes
        by_genome = self.on == "genomes"
        niches = genomes.nearness(by_distance) if by_genome else self._niches(positions(genomes))
        shared: Floats = (score - score.min(where=score > -np.inf, initial=0.0)) / niches
        return shared

    def _niches(self, points: Floats) -> Floats:
        from scipy.spatial.distance import cdist

        blocks = np.array_split(points, 1 + len(points) ** 2 // _DISTANCES_AT_ONCE)
        return np.concatenate([self._share(cdist(each, points)).sum(axis=1) for each in blocks])
