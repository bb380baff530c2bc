"""Observers that every run has: its history, and the best individuals ever seen."""

from array import array

import numpy as np

from gpresearch.core.population import Population
from gpresearch.core.tables import Table
from gpresearch.engine.state import SUMMARY_COLUMNS, State

_COLUMNS = ("evaluations", "fitness_calls", "best_so_far", *SUMMARY_COLUMNS)
_WHOLE_NUMBERS = ("evaluations", "fitness_calls", "non_finite")


class History:
    """One row for each generation."""

    def __init__(self) -> None:
        self._values = array("d")

    def observe(self, state: State) -> None:
        spent = (state.budget.evaluations, state.budget.fitness_calls, state.best_fitness)
        self._values.extend(spent + state.summary)

    def table(self) -> Table:
        rows = np.frombuffer(self._values).reshape(-1, len(_COLUMNS))
        columns = zip(_COLUMNS, rows.T, strict=True)
        return {
            "generation": np.arange(len(rows)),
            **{
                name: values.astype(np.int64 if name in _WHOLE_NUMBERS else np.float64)
                for name, values in columns
            },
        }


class Champions:
    """The best distinct individuals so far, best first; among equals, the first seen."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._threshold: float | None = None
        self.population: Population

    def observe(self, state: State) -> None:
        current, threshold = state.population, self._threshold
        if threshold is not None and current.score[state.leader] <= threshold:
            return
        if self._size == 1:
            self.population = current.take(np.array([state.leader]))
        else:
            if threshold is not None:
                current = current.take(np.flatnonzero(current.score > threshold))
            self._keep_best(self.population.joined(current) if state.generation else current)
        if len(self.population) == self._size:
            self._threshold = self.population.score[-1]

    def _keep_best(self, candidates: Population) -> None:
        distinct: dict[str, int] = {}
        for index in np.argsort(-candidates.score, kind="stable"):
            distinct.setdefault(candidates.genomes.text(index), index)
            if len(distinct) == self._size:
                break
        self.population = candidates.take(np.array(list(distinct.values())))
