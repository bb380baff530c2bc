"""Sparse least squares: a few columns out of thousands, by a beam search with swaps."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import orth

from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.jit import lean_kernel, routine

# Columns are float32, in which less than this share of one is rounding.
_LEFT_OVER = 2e-6
_CHOICES = 8
# A column that costs 1 more must leave an error that is less by this share.
_HANDICAP = 0.04
_ALIKE = 0.985

Chosen = tuple[int, ...]


class Solution(NamedTuple):
    chosen: list[int]
    coefficients: Floats
    """Of the chosen columns."""
    always: Floats
    """Of the columns that are always in."""


class _State(NamedTuple):
    length: float
    chosen: Chosen
    error: float
    direction: Floats


def pursue(
    columns: Array, costs: Floats, always: Floats, target: Floats, width: int, depth: int
) -> list[Solution]:
    """The best few fits of each number of columns, by orthogonal least squares.

    All are given as columns by rows, already weighted.
    """
    if not np.isfinite(always.sum() + target.sum()):
        return []
    basis = orth(always.T).T
    wanted = target - target @ basis.T @ basis
    found: list[Chosen] = [()]
    if len(columns) and wanted @ wanted > 1e-24 * (target @ target):
        search = _Search(columns, costs, basis, wanted / np.linalg.norm(wanted))
        beam: list[Chosen] = [()]
        for size in range(1, min(depth, (len(target) - len(basis)) // 4) + 1):
            states = search.best(beam, width)
            for _ in range(2 * (1 < size < 12)):
                fewer = (
                    each for state in states[:3] for each in combinations(state.chosen, size - 1)
                )
                states = search.best(fewer, width, states)
            beam = [state.chosen for state in states]
            found += beam[:6]
            if not states or states[0].error < 1e-10:
                break
    solutions = []
    for chosen in map(list, found):
        matrix = np.vstack((columns[chosen], always))
        lengths = np.linalg.norm(matrix, axis=1) + 1e-300
        numbers = np.linalg.lstsq(matrix.T / lengths, target, rcond=1e-9)[0] / lengths
        solutions.append(Solution(chosen, numbers[: len(chosen)], numbers[len(chosen) :]))
    return solutions


class _Search:
    def __init__(self, columns: Array, costs: Floats, basis: Floats, target: Floats) -> None:
        before, basis32 = np.einsum("ij,ij->i", columns, columns), basis.astype(np.float32)
        parts = columns @ basis32.T @ basis32
        columns = np.subtract(columns, parts, out=parts)
        after = np.einsum("ij,ij->i", columns, columns)
        columns *= np.where(after > 1e-9 * before, 1 / np.sqrt(after + 1e-35), 0)[:, None]
        self._columns, self._target, self._costs = columns, target, costs
        self._correlations = columns @ target.astype(np.float32)
        self._handicaps = np.exp(costs * _HANDICAP).astype(np.float32)
        self._overlaps = np.empty((64, len(columns)), np.float32)
        self._places: dict[int, int] = {}
        self._tried: set[Chosen] = set()

    def best(
        self, sets: Iterable[Chosen], width: int, rivals: Sequence[_State] = ()
    ) -> Sequence[_State]:
        """The best sets of one column more, whose residuals differ."""
        fresh = [each for each in dict.fromkeys(sets) if each not in self._tried]
        if not fresh:
            return rivals
        self._tried.update(fresh)
        additions = self._additions(fresh, _CHOICES * (width if fresh == [()] else 1)).tolist()
        longer = {
            tuple(sorted((*chosen, column))): None
            for chosen, columns in zip(fresh, additions, strict=True)
            for column in columns
            if column not in chosen
        }
        ranked = sorted([*rivals, *self._states(list(longer))], key=lambda state: state[:2])
        directions = np.array([state.direction for state in ranked]).reshape(-1, len(self._target))
        kept: list[_State] = []
        is_open = np.ones(len(ranked), np.bool_)
        while len(kept) < width and is_open.any():
            first = int(is_open.argmax())
            kept.append(ranked[first])
            is_open &= directions @ directions[first] < _ALIKE
            is_open[first] = False
        return kept

    def _additions(self, sets: list[Chosen], count: int) -> Ints:
        """For each set, the columns that would leave the least."""
        new, known = sorted(set().union(*sets) - self._places.keys()), len(self._places)
        if known + len(new) > len(self._overlaps):
            self._overlaps = np.resize(self._overlaps, (2 * (known + len(new)), len(self._columns)))
        np.matmul(self._columns[new], self._columns.T, out=self._overlaps[known : known + len(new)])
        self._places |= {column: known + index for index, column in enumerate(new)}
        places = np.array([[self._places[column] for column in each] for each in sets], np.int64)
        picked = self._columns[np.array(sets, np.int64)].astype(np.float64)
        gram = picked @ picked.mT + 1e-8 * np.eye(len(sets[0]))
        inverses = np.linalg.inv(np.linalg.cholesky(gram))
        explained = (inverses @ (picked @ self._target)[..., None])[..., 0]
        best = np.empty((len(sets), min(count, len(self._columns))), np.int64)
        _best_additions(
            *(self._overlaps, places, inverses.astype(np.float32), explained.astype(np.float32)),
            *(
                self._correlations,
                self._handicaps,
                np.empty((3, len(self._columns)), np.float32),
                best,
            ),
        )
        return best

    def _states(self, sets: list[Chosen]) -> list[_State]:
        if not sets:
            return []
        indices = np.array(sets)
        picked = self._columns[indices].astype(np.float64)
        gram = picked @ picked.mT + 1e-12 * np.eye(indices.shape[1])
        numbers = np.linalg.solve(gram, (picked @ self._target)[..., None])
        residuals = self._target - (numbers.mT @ picked)[:, 0]
        errors = np.einsum("ij,ij->i", residuals, residuals)
        lengths = np.log(errors + 1e-11) + _HANDICAP * self._costs[indices].sum(axis=1)
        directions = residuals / np.sqrt(errors + 1e-300)[:, None]
        return list(map(_State, lengths.tolist(), sets, errors.tolist(), directions))


@lean_kernel
def _best_additions(
    overlaps: Array,
    places: Ints,
    inverses: Array,
    explained: Array,
    correlations: Array,
    handicaps: Array,
    scratch: Array,
    best: Ints,
) -> None:
    along, left, joint = scratch[0], scratch[1], scratch[2]
    for state in range(len(best)):
        error = np.float32(1)
        for at in range(len(left)):
            left[at], joint[at] = 1, correlations[at]
        for one in range(places.shape[1]):
            for at in range(len(left)):
                along[at] = 0
            for other in range(one + 1):
                row, weight = overlaps[places[state, other]], inverses[state, one, other]
                for at in range(len(left)):
                    along[at] += weight * row[at]
            share = explained[state, one]
            error -= share * share
            for at in range(len(left)):
                left[at] -= along[at] * along[at]
                joint[at] -= share * along[at]
        for at in range(len(left)):
            left[at] = max(left[at], np.float32(_LEFT_OVER))
        rank_columns(joint, left, error, handicaps, along, best[state])


@routine
def rank_columns(
    joint: Array, left: Array, error: Any, handicaps: Array, after: Array, best: Ints
) -> None:
    """Fill `best` with the columns that leave the least error, times their handicaps.

    Of each column, `left` is what the model cannot already do, and `joint` is its product with
    the residual.
    """
    least = np.float32(1e-3) * abs(error)
    for at in range(len(after)):
        after[at] = (abs(error - joint[at] * joint[at] / left[at]) + least) * handicaps[at]
    count, bar = 0, np.inf
    for place in range(len(best)):
        best[place] = 0
    for at in range(len(after)):
        if after[at] < bar:
            count = min(count + 1, len(best))
            place = count - 1
            while place and after[best[place - 1]] > after[at]:
                best[place], place = best[place - 1], place - 1
            best[place] = at
            bar = after[best[-1]] if count == len(best) else np.inf
