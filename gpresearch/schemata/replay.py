"""Expectations by experiment: breed from one frozen generation again and again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpresearch.core.arrays import Floats, Words
from gpresearch.core.population import Lineage, Population
from gpresearch.core.rng import Rng
from gpresearch.schemata.counting import count_into

Breed = Callable[[Rng, Population], tuple[Lineage, Any]]


@dataclass(frozen=True)
class Replay:
    """Breeds on a random stream of its own, so that the run does not notice."""

    breed: Breed
    children: int
    times: int
    rng: Rng

    def measure(self, population: Population, read: Callable[[Any], Words], out: Floats) -> Floats:
        """Put the mean and the sample variance of each schema's count among the newcomers in `out`.

        Returns each individual's share of the picks, which estimates its chance.
        """
        counts = np.empty((self.times, out.shape[1]))
        picks = np.zeros(len(population))
        for row in counts:
            lineage, children = self.breed(self.rng, population)
            count_into(read(children), row)
            picks += np.bincount(lineage.chosen[: self.children], minlength=len(population))
        out[0], out[1] = counts.mean(axis=0), counts.var(axis=0, ddof=1)
        shares: Floats = picks / max(picks.sum(), 1)
        return shares
