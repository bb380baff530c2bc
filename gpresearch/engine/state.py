"""Everything about a run that changes, and the rules that end it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from gpresearch.core.arrays import Floats
from gpresearch.core.jit import clock, lean_kernel
from gpresearch.core.population import Learner, Population
from gpresearch.core.rng import Rng
from gpresearch.engine.memory import Memory
from gpresearch.engine.settings import Stop


@dataclass(slots=True)
class Budget:
    """What scoring has cost so far, what it remembers, and the generator that it draws on."""

    STATE: ClassVar = ("rng", "evaluations", "fitness_calls", "memory")
    rng: Rng
    evaluations: int = 0
    fitness_calls: int = 0
    memory: Memory = field(default_factory=Memory)
    spread: Callable[..., Floats] | None = None
    """Has a problem's fitness computed by other processes."""


@dataclass(slots=True)
class State:
    """A run in progress. A `callback` is handed this after each generation."""

    STATE: ClassVar = (
        *("rng", "budget", "seconds", "population", "generation"),
        *("best_fitness", "best_score", "improved_at", "leader", "summary"),
    )
    rng: Rng
    budget: Budget
    started: float
    forgets: bool = False
    """Whether fitness is relative, so that only this generation's best means anything."""
    population: Population = field(init=False)
    learner: Learner | None = None
    generation: int = -1
    best_fitness: float = math.nan
    """The best ever seen."""
    best_score: float = -math.inf
    improved_at: int = 0
    leader: int = 0
    """The index of this generation's best individual."""
    summary: tuple[float, ...] = ()
    """This generation's `SUMMARY_COLUMNS`."""

    @property
    def evaluations(self) -> int:
        return self.budget.evaluations

    @property
    def seconds(self) -> float:
        return clock() - self.started

    @seconds.setter
    def seconds(self, spent: float) -> None:
        self.started = clock() - spent

    def advance(self, population: Population) -> None:
        self.generation += 1
        self.settle(population)

    def settle(self, population: Population) -> None:
        """Make this the current generation."""
        self.population, population.generation = population, self.generation
        self.leader, score, self.summary = _summarise(population.fitness, population.score)
        self.consider(score, self.summary[0], self.generation)

    def consider(self, score: float, fitness: float, generation: int) -> None:
        if score > self.best_score or self.generation == 0 or self.forgets:
            self.best_score, self.best_fitness, self.improved_at = score, fitness, generation


def stop_reason(rules: Stop, target_score: float, cost: int, state: State) -> str | None:
    """The first rule that holds, when another generation would take `cost` evaluations."""
    if state.best_score >= target_score:
        return "target"
    if rules.generations is not None and state.generation >= rules.generations:
        return "generations"
    if rules.evaluations and state.budget.evaluations + cost > rules.evaluations:
        return "evaluations"
    if rules.stagnation and state.generation - state.improved_at >= rules.stagnation:
        return "stagnation"
    if rules.seconds and state.seconds >= rules.seconds:
        return "seconds"
    return None


SUMMARY_COLUMNS = ("best_fitness", "mean_fitness", "std_fitness", "worst_fitness", "non_finite")


@lean_kernel
def _summarise(
    fitness: Floats, score: Floats
) -> tuple[int, float, tuple[float, float, float, float, float]]:
    """The leader, its score, and `SUMMARY_COLUMNS`; mean to worst are over the finite values."""
    leader, best, finite, total = 0, score[0], 0, 0.0
    lowest, worst = np.inf, np.nan
    for index in range(len(score)):
        if score[index] > best:
            leader, best = index, score[index]
        if abs(fitness[index]) < np.inf:
            finite += 1
            total += fitness[index]
            if score[index] < lowest:
                lowest, worst = score[index], fitness[index]
    mean, squares = total / finite, 0.0
    for value in fitness:
        if abs(value) < np.inf:
            squares += (value - mean) * (value - mean)
    spread = math.sqrt(squares / finite)
    return leader, best, (fitness[leader], mean, spread, worst, float(len(score) - finite))
