"""The loop's last two steps: scoring the children, and making the next generation of them."""

from typing import Any

import numpy as np

from gpresearch.core.population import Lineage, Population, score_of
from gpresearch.core.rng import Rng, seed_globals
from gpresearch.engine.state import Budget
from gpresearch.problems import Problem
from gpresearch.selection.ranked import fittest


class Evaluation:
    """Scores genomes, and charges the budget."""

    def __init__(self, problem: Problem) -> None:
        self._fitness_of, self._minimize = problem.evaluate, problem.minimizes
        self._reuses_scores, self._runs_user_code = problem.reuses_scores, problem.runs_user_code

    def __call__(self, budget: Budget, genomes: Any, lineage: Lineage | None = None) -> Population:
        if self._runs_user_code:
            seed_globals(budget.rng)
        if self._reuses_scores and lineage is not None:
            parents, chosen = lineage.parents, lineage.chosen[: len(genomes)]
            fitness = parents.fitness[chosen]
            changed = np.flatnonzero(genomes.differs(parents.genomes, chosen))
            fitness[changed] = self._fitness_of(genomes.take(changed))
            budget.fitness_calls += len(changed)
        else:
            fitness = self._fitness_of(genomes)
            budget.fitness_calls += len(fitness)
        budget.evaluations += len(fitness)
        return Population(genomes, fitness, score_of(fitness, self._minimize))


def replace_parents(elites: int, rng: Rng, parents: Population, children: Population) -> Population:
    """The children keep their slots, and the best parents follow them."""
    return children.joined(parents.take(fittest(parents.score, elites))) if elites else children
