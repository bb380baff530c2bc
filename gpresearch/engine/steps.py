"""The loop's last two steps: scoring the children, and making the next generation of them."""

from typing import Any

import numpy as np

from gpresearch.core.population import Lineage, Population, score_of
from gpresearch.core.rng import Rng, seed_globals
from gpresearch.engine.state import Budget
from gpresearch.problems import Problem
from gpresearch.selection.ranked import fittest


def evaluate(
    problem: Problem, budget: Budget, genomes: Any, lineage: Lineage | None = None
) -> Population:
    """Score the genomes, and charge the budget."""
    if problem.runs_user_code:
        seed_globals(budget.rng)
    if lineage is not None and problem.reuses_scores:
        parents, chosen = lineage.parents, lineage.chosen[: len(genomes)]
        fitness = parents.fitness[chosen]
        changed = np.flatnonzero(genomes.differs(parents.genomes, chosen))
        fitness[changed] = problem.evaluate(genomes.take(changed))
        budget.fitness_calls += len(changed)
    else:
        fitness = problem.evaluate(genomes)
        budget.fitness_calls += len(fitness)
    budget.evaluations += len(fitness)
    return Population(genomes, fitness, score_of(fitness, problem.minimizes))


def replace_parents(elites: int, rng: Rng, parents: Population, children: Population) -> Population:
    """The children keep their slots, and the best parents follow them."""
    return children.joined(parents.take(fittest(parents.score, elites))) if elites else children
