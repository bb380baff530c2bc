"""The loop's last two steps: scoring the children, and making the next generation of them."""

from typing import Any

import numpy as np

from gpresearch.core.arrays import Array, Floats
from gpresearch.core.population import Learner, Lineage, Population, score_of
from gpresearch.core.rng import Rng, seed_globals
from gpresearch.engine.state import Budget
from gpresearch.problems import Problem
from gpresearch.selection.ranked import fittest
from gpresearch.trees.bloat import Admit, BloatControl


class Evaluation:
    """Scores genomes, and charges the budget. `by_case` keeps each one's error on every case."""

    def __init__(self, problem: Problem, control: BloatControl, by_case: bool) -> None:
        self._problem, self._dooms, self._by_case = problem, control.dooms, by_case
        self._fitness_of, self._minimize = problem.evaluate, problem.minimizes
        self._reuses_scores, self._runs_user_code = problem.reuses_scores, problem.runs_user_code

    def __call__(self, budget: Budget, genomes: Any, lineage: Lineage | None = None) -> Population:
        if self._runs_user_code:
            seed_globals(budget.rng)
        doomed = self._dooms(budget.rng, genomes)
        if doomed is None and not (self._reuses_scores and lineage):
            noisy = self._problem.is_noisy
            fitness = (
                self._problem.noisy_fitness(budget.rng, genomes)
                if noisy
                else self._fitness_of(genomes)
            )
            errors = self._problem.case_errors(genomes) if self._by_case else None
            budget.fitness_calls += len(fitness)
        else:
            fitness, errors = self._score_some(budget, genomes, lineage, doomed)
        budget.evaluations += len(fitness)
        return Population(genomes, fitness, score_of(fitness, self._minimize), errors)

    def _score_some(
        self, budget: Budget, genomes: Any, lineage: Lineage | None, doomed: Array | None
    ) -> tuple[Floats, Floats | None]:
        """A child that equals its parent inherits its score, and a doomed one gets none."""
        count, errors = len(genomes), None
        if self._reuses_scores and lineage:
            parents, chosen = lineage.parents, lineage.chosen[:count]
            fitness, wanted = parents.fitness[chosen], genomes.differs(parents.genomes, chosen)
            errors = None if parents.errors is None else parents.errors[chosen]
        else:
            fitness, wanted = np.empty(count), np.ones(count, np.bool_)
            errors = np.full((count, self._problem.case_count), np.nan) if self._by_case else None
        if doomed is not None:
            # A parent without a fitness may only have been doomed itself.
            wanted = (wanted | np.isnan(fitness)) & ~doomed
            fitness[doomed] = np.nan
        slots = np.flatnonzero(wanted)
        some = genomes.take(slots)
        fitness[slots] = self._fitness_of(some)
        if errors is not None:
            errors[slots] = self._problem.case_errors(some)
        budget.fitness_calls += len(slots)
        return fitness, errors


class Learning:
    """Scoring for a problem that improves its children as it scores them."""

    def __init__(
        self, problem: Problem, learner: Learner, control: BloatControl, by_case: bool
    ) -> None:
        self._problem, self._learner, self._dooms = problem, learner, control.dooms
        self._by_case = by_case

    def __call__(self, budget: Budget, genomes: Any, lineage: Lineage | None = None) -> Population:
        genomes, fitness, score, calls = self._learner(budget.rng, genomes, lineage)
        if (doomed := self._dooms(budget.rng, genomes)) is not None:
            fitness[doomed], score[doomed] = np.nan, -np.inf
        budget.evaluations += len(fitness)
        budget.fitness_calls += calls
        errors = self._problem.case_errors(genomes) if self._by_case else None
        return Population(genomes, fitness, score, errors)


def replace_parents(
    elites: int, admit: Admit | None, rng: Rng, lineage: Lineage, children: Population
) -> Population:
    """The children, or those admitted in their slots, and after them the best parents."""
    if admit:
        children = admit(rng, lineage, children)
    if not elites:
        return children
    return children.joined(lineage.parents.take(fittest(lineage.parents.score, elites)))
