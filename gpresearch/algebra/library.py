"""Large families of candidate terms: their values on some rows, and each one's form on demand."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from itertools import accumulate, combinations
from typing import Any, NamedTuple

import numpy as np

from gpresearch.algebra.expressions import Expression, Free, as_expression, variable
from gpresearch.algebra.hints import Hint
from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.fitting.sample import Sample

Function = Callable[[Any], Any]
"""Written with arithmetic and NumPy, so that it applies to columns and to forms."""


def _tangent(angle: Any) -> Any:
    return np.sin(angle) / np.cos(angle)


# What a power adds to a product's cost, which is about half its number of nodes.
_POWERS = {1: 1.0, -1: 1.0, 2: 1.6, -2: 1.7, 0.5: 2.2, -0.5: 2.5, 3: 2.5, -3: 2.7, 4: 3.2, -4: 3.6}
HYPERBOLIC: list[Function] = [lambda u: np.exp(u) + np.exp(-u), lambda u: np.exp(u) - np.exp(-u)]
_OF_ONE: list[tuple[Function, float]] = [
    (np.log, 1.3),
    (np.sin, 1.6),
    (np.cos, 1.6),
    (_tangent, 2.4),
    (lambda x: 1 - x, 1.2),
    (lambda x: 1 + x, 1.6),
    (lambda x: np.exp(-x), 2.2),
    *((each, 3.0) for each in HYPERBOLIC),
]
_OF_TWO: list[tuple[Callable[[Any, Any], Any], float]] = [
    (lambda x, y: x - y, 1.1),
    (lambda x, y: x + y, 1.5),
    (lambda x, y: np.log(x / y), 1.9),
    (lambda x, y: np.cos(x - y), 1.5),
]


@dataclass(frozen=True)
class Terms:
    values: Array
    """Terms by rows, in float32, each divided by its scale."""
    scales: Floats
    costs: Floats
    form: Callable[[int], Expression]

    def __len__(self) -> int:
        return len(self.costs)

    def take(self, indices: Ints) -> "Terms":
        values, scales, costs = self.values[indices], self.scales[indices], self.costs[indices]
        return Terms(values, scales, costs, lambda index: self.form(int(indices[index])))

    def head(self, count: int) -> "Terms":
        return Terms(self.values[:count], self.scales[:count], self.costs[:count], self.form)

    def finite(self) -> "Terms":
        sound = np.einsum("ij,ij->i", self.values, self.values) < 1e24
        return self if sound.all() else self.take(np.flatnonzero(sound))

    def apply(self, function: Function, cost: float, typical: float | None = None) -> "Terms":
        """The function of each term, if that is near 1; or of the term times a free number."""
        if typical is None:
            near = self.take(np.flatnonzero((self.scales > 0.005) & (self.scales < 60)))
            values = function(near.values * near.scales[:, None].astype(np.float32))
            return Terms(
                values, np.ones(len(near)), near.costs + cost, lambda i: function(near.form(i))
            ).finite()
        return Terms(
            function(self.values * np.float32(typical)),
            np.ones(len(self)),
            self.costs + cost + 1.5,
            lambda index: function(self.form(index) * Free(typical / self.scales[index])),
        ).finite()


def joined(families: Iterable[Terms]) -> Terms:
    parts = list(families)
    starts, makers = [0, *accumulate(map(len, parts))], [each.form for each in parts]

    def form(index: int) -> Expression:
        part = bisect_right(starts, index) - 1
        return makers[part](index - starts[part])

    values, scales, costs = (
        np.concatenate([getattr(each, name) for each in parts])
        for name in ("values", "scales", "costs")
    )
    return Terms(values, scales, costs, form)


def terms_of(columns: Floats, costs: Any, form: Callable[[int], Expression]) -> Terms:
    scales = np.exp(np.log(np.abs(columns) + 1e-4 * np.abs(columns).mean(1)[:, None]).mean(1))
    values = (columns / scales[:, None]).astype(np.float32)
    return Terms(values, scales, np.zeros(len(scales)) + costs, form)


class _Atom(NamedTuple):
    values: Floats
    form: Callable[[], Expression]
    cost: float


def _compounds(sample: Sample, variables: Sequence[int], rows: Ints) -> list[_Atom]:
    def atom(function: Any, cost: float, *columns: int) -> _Atom:
        values = function(*(sample.inputs[each, rows] for each in columns))
        return _Atom(values, lambda: function(*map(variable, columns)), cost)

    low, high = sample.low, sample.high
    size = np.maximum(abs(low), abs(high))
    near_one = [each for each in variables if 0.1 < size[each] < 15]
    atoms = [
        atom(function, cost, each)
        for function, cost in _OF_ONE
        for each in (variables if function is np.log else near_one)
    ]
    atoms += [
        atom(function, cost, one, other)
        for function, cost in _OF_TWO
        for one, other in combinations(variables, 2)
        if 1 / 25 < size[one] / size[other] < 25
        if function is not _OF_TWO[-1][0] or size[one] < 15
    ]
    return [each for each in atoms if np.isfinite(each.values).all()]


def products(
    sample: Sample,
    variables: Sequence[int],
    rows: Ints,
    count: int,
    compounds: float | None = None,
    parts: Sequence[Hint] = (),
) -> Terms:
    """The cheapest products of powers of variables, the cheapest first.

    With `compounds`, also of differences, logarithms and the like, at that much extra cost.
    `parts` count as variables.
    """
    atoms = [_Atom(sample.inputs[each, rows], partial(variable, each), 0.0) for each in variables]
    atoms += [
        _Atom(each.values[rows], partial(as_expression, each.expression), 0.0) for each in parts
    ]
    atoms += [] if compounds is None else _compounds(sample, variables, rows)
    powers = []
    for index, atom in enumerate(atoms):
        positive = atom.values.min() > 0
        invertible = positive or atom.values.max() < 0
        for exponent, cost in _POWERS.items():
            if (invertible or exponent > 0) and (positive or exponent % 1 == 0):
                extra = atom.cost + (compounds or 0.0) if atom.cost else 0.0
                powers.append((round(cost + extra + bool(atom.cost), 3), index, exponent))
    powers.sort()
    members, costs = _cheapest_sets(tuple(each[:2] for each in powers), count)
    columns = np.array([atoms[index].values ** exponent for _, index, exponent in powers])
    factors = terms_of(np.vstack((columns, np.ones(len(rows)))), 0, as_expression)
    values = factors.values[members[:, 0]]
    for column in members.T[1:]:
        some = np.flatnonzero(column >= 0)
        values[some] *= factors.values[column[some]]

    def form(index: int) -> Expression:
        chosen = (powers[each] for each in members[index].tolist() if each >= 0)
        parts: list[Expression] = [atoms[atom].form() ** float(power) for _, atom, power in chosen]
        return reduce(Expression.__mul__, parts)

    scales = factors.scales[members].prod(axis=1)
    return Terms(values, scales, costs, form).finite()


@lru_cache(maxsize=64)
def _cheapest_sets(items: tuple[tuple[float, int], ...], count: int) -> tuple[Ints, Floats]:
    """Sets of (cost, owner) items, given in order of cost, with no owner twice; padded with -1."""
    prices, owners = (np.array(each) for each in zip(*items, strict=True))
    sets, costs = np.arange(len(items))[:, None], prices
    while True:
        order = np.argsort(costs, kind="stable")[:count]
        sets, costs = sets[order], costs[order]
        longest = np.flatnonzero(sets[:, -1] >= 0)
        room = (costs[-1] if len(costs) == count else np.inf) - costs[longest]
        wanted = (np.arange(len(items)) > sets[longest, -1:]) & (prices < room[:, None])
        which, added = np.nonzero(wanted)
        apart = (owners[sets[longest[which]]] != owners[added, None]).all(axis=1)
        if not apart.any():
            return sets, costs
        which, added = longest[which[apart]], added[apart]
        longer = np.column_stack((sets[which], added))
        sets = np.vstack((np.pad(sets, ((0, 0), (0, 1)), constant_values=-1), longer))
        costs = np.concatenate((costs, costs[which] + prices[added]))


def _wave(wave: Function, times: float, angle: Any) -> Any:
    return wave(angle * times)


def waves(terms: Terms, frequencies: int = 0) -> list[Terms]:
    """Sines and cosines of the usual multiples of the terms, and of a scan of free ones."""
    found = [
        terms.apply(partial(_wave, wave, times), 0.8 + 0.6 * (times != 1) + (wave is _tangent))
        for wave in (np.sin, np.cos, _tangent)
        for times in ((1.0, 0.5) if wave is _tangent else (1.0, 0.5, 2.0, np.pi, 2 * np.pi))
    ]
    if frequencies:
        few = terms.head(max(len(terms) // 8, 4))
        spread = few.values.std(axis=1) + 1e-6
        unit = Terms(few.values / spread[:, None], few.scales * spread, few.costs, few.form)
        scan = (0.5 * np.arange(1, frequencies + 1)).tolist()
        found += [unit.apply(wave, 1.0, each) for wave in (np.sin, np.cos) for each in scan]
    return found
