"""Packed genomes as the individuals that DEAP works with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap.base import Fitness

from gpresearch.core.arrays import Floats


class FitnessMax(Fitness):
    weights = (1.0,)


class FitnessMin(Fitness):
    weights = (-1.0,)


class Individual(list[int]):
    """A bit string with a DEAP fitness."""

    fitness: Fitness


@dataclass(frozen=True)
class Individuals:
    """Makes individuals of one class: ours, or the one from a user's toolbox."""

    make: Callable[[list[Any]], Any]
    minimize: bool

    def of(self, genomes: Any, fitness: Floats | None = None, known: Any = None) -> list[Any]:
        """New individuals, with a valid fitness if it is given: for all, or where `known`."""
        individuals = [self.make(genes) for genes in genomes.lists()]
        fitness_class = FitnessMin if self.minimize else FitnessMax
        for individual in individuals:
            if not hasattr(individual, "fitness"):
                individual.fitness = fitness_class()
        if fitness is not None:
            # DEAP's comparisons go wrong on NaN, so it is shown the worst value instead.
            values = np.where(np.isnan(fitness), np.inf if self.minimize else -np.inf, fitness)
            for index, value in enumerate(values.tolist()):
                if known is None or known[index]:
                    individuals[index].fitness.values = (value,)
        return individuals
