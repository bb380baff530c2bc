"""A run on islands: when they migrate, and when they all stop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, reduce
from typing import Any

import numpy as np
from deap.base import Toolbox

from gpresearch.core.jit import clock
from gpresearch.core.population import Population
from gpresearch.core.rng import stream
from gpresearch.engine.assembly import toolbox_of
from gpresearch.engine.deme import Ending
from gpresearch.engine.islands.crew import Crew
from gpresearch.engine.islands.group import Arrivals, News
from gpresearch.engine.islands.pooling import pooled
from gpresearch.engine.plan import Plan
from gpresearch.engine.state import Budget, State


class Archipelago:
    """Islands run on unchecked only while no rule can hold, so processes change no result.

    `state` is that of all together. It has a population only if it `is_watched`.
    """

    STATE = ("state", "_arrivals", "_demes")

    def __init__(self, plan: Plan, seed: int, jobs: int, is_watched: bool) -> None:
        assert plan.algorithm.islands is not None
        self._plan, self._islands, self._is_watched = plan, plan.algorithm.islands, is_watched
        self._seed, self._jobs, rng = seed, jobs, stream(seed, "migration")
        self.state = State(rng, Budget(rng), clock(), plan.problem.is_relative)
        self._arrivals: Arrivals | None = None

    @cached_property
    def toolbox(self) -> Toolbox:
        """That of one island."""
        return toolbox_of(self._plan.island_of(self._plan.deme_sizes[0]))

    @contextmanager
    def _no_process_left_behind(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._crew.dismiss()
            raise

    def start(self, genomes: Any, scores: bool = True) -> None:
        self._crew = Crew(self._plan, self._seed, self._jobs)
        with self._no_process_left_behind():
            news = self._crew.ask("start", genomes, scores)
            if scores:
                self._hear(news, 1)

    @property
    def _demes(self) -> list[Any]:
        return self._crew.ask("snapshots")

    @_demes.setter
    def _demes(self, states: list[Any]) -> None:
        self._crew.ask("restore", states)

    def witness(self) -> Any:
        return self._crew.ask("witnesses")[0]

    def run_until(self, stop: Callable[[State], str | None]) -> str:
        state, islands = self.state, self._islands
        with self._no_process_left_behind():
            while not (reason := stop(state)):
                wait = islands.interval - state.generation % islands.interval
                generations = min(wait, self._sure_generations())
                migrates = generations == wait and islands.migrants > 0
                self._hear(self._ask("advance", generations, migrates), generations)
            self._endings = self._ask("finish")
        self._crew.release()
        return reason

    def ending(self) -> Ending:
        return pooled(self._plan, self._endings)

    def _ask(self, method: str, *arguments: Any) -> list[Any]:
        arrivals, self._arrivals = self._arrivals, None
        return self._crew.ask(method, arrivals, *arguments)

    def _sure_generations(self) -> int:
        stop, state = self._plan.stop, self.state
        if self._is_watched or stop.target is not None or stop.seconds:
            return 1
        limits = (
            stop.generations and stop.generations - state.generation,
            stop.evaluations and (stop.evaluations - state.evaluations) // self._plan.costs.each,
            stop.stagnation and stop.stagnation - (state.generation - state.improved_at),
        )
        return min(filter(None, limits))

    def _hear(self, news: list[News], generations: int) -> None:
        state = self.state
        state.generation += generations
        state.budget.evaluations = sum(each.evaluations for each in news)
        state.budget.fitness_calls = sum(each.fitness_calls for each in news)
        best = max(news, key=lambda each: (each.best_score, -each.improved_at))
        state.consider(best.best_score, best.best_fitness, best.improved_at)
        if emigrants := [each.emigrants for each in news if each.emigrants]:
            sources, count = self._islands.sources(state.rng), self._islands.migrants
            received = (count * sources[..., None] + np.arange(count)).reshape(len(news), -1)
            self._arrivals = Arrivals(reduce(Population.joined, emigrants), received)
        if self._is_watched:
            state.settle(reduce(Population.joined, self._ask("populations")))
