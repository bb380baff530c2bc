"""A selection that is shown adjusted scores. Elites and the best keep to the true ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gpresearch.core.arrays import Floats
from gpresearch.core.population import Population
from gpresearch.core.rng import Rng


@dataclass(frozen=True)
class Rescored:
    scores: Callable[[Population], Floats]
    inner: Any

    def _seen(self, population: Population) -> Population:
        return Population(population.genomes, population.fitness, self.scores(population))

    @property
    def universal(self) -> bool:
        return bool(self.inner.universal)

    def chances(self, population: Population) -> Any:
        return self.inner.chances(self._seen(population))

    def __call__(self, rng: Rng, population: Population, count: int) -> Any:
        return self.inner(rng, self._seen(population), count)
