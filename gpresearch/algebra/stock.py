"""The terms that growth may put into a formula."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from gpresearch.algebra.expressions import Free, as_expression, trees_of, variable
from gpresearch.algebra.library import (
    HYPERBOLIC,
    Function,
    Terms,
    joined,
    products,
    terms_of,
    waves,
)
from gpresearch.core.arrays import Ints
from gpresearch.fitting.sample import Sample
from gpresearch.trees.grammar import Grammar
from gpresearch.trees.interpreter import interpreter_for
from gpresearch.trees.nodes import Trees

_BENDS: list[Function] = [
    lambda u: 1 / (1 + u),
    lambda u: np.exp(-u),
    lambda u: np.log(1 + u),
    lambda u: np.sqrt(1 + u),
    np.tanh,
]
_MOST_SHAPED = 60
_ROWS = 512


class Stock:
    """Terms laid out for taking the first so many rows, and their trees."""

    def __init__(self, terms: Terms, trees: Callable[[Ints], Trees]) -> None:
        self.values, self.trees = np.ascontiguousarray(terms.values.T), trees
        self.squares, self.scales, self.costs = self.values**2, terms.scales, terms.costs
        self.low, self.high = self.values.min(axis=0), self.values.max(axis=0)
        self.means = self.values.mean(axis=0)

    def __len__(self) -> int:
        return len(self.costs)


def standard_stock(grammar: Grammar, sample: Sample, variables: Sequence[int]) -> Stock:
    """Many terms in these variables, and the plainest ones in all the others."""
    first = np.arange(min(_ROWS, len(sample)))
    inputs, few = sample.inputs[:, first], products(sample, variables, first, 80)
    others = np.setdiff1d(np.flatnonzero(inputs.std(axis=1) > 0), variables)
    shaped = np.concatenate((variables, others))[:_MOST_SHAPED]
    means, spreads = inputs[shaped].mean(axis=1), inputs[shaped].std(axis=1)
    centred = Terms(
        ((inputs[shaped] - means[:, None]) / spreads[:, None]).astype(np.float32),
        spreads,
        np.full(len(shaped), 2.5),
        lambda at: variable(shaped[at]) - Free(means[at]),
    ).finite()
    terms = joined(
        [
            terms_of(np.ones((1, len(first))), 0.0, lambda _: as_expression(1.0)),
            products(sample, variables, first, 2200, -0.5),
            terms_of(inputs[others], 1.0, lambda at: variable(others[at])).finite(),
            terms_of(np.log(inputs[others]), 1.5, lambda at: np.log(variable(others[at]))).finite(),
            *(few.apply(each, 1.2) for each in _BENDS),
            *(few.head(40).apply(each, 1.2, size) for each in _BENDS for size in (0.5, 2.0)),
            *(few.head(30).apply(each, 2.0, size) for each in HYPERBOLIC for size in (None, 1.0)),
            *waves(few.head(32), 8),
            centred.apply(np.square, -1.0, 1.0),
            *(centred.apply(np.exp, -1.5, each) for each in (-3.0, -1.0, 1.0, 3.0)),
            *(centred.apply(partial(_step, shift), 0.5, 2.5) for shift in (-2.5, 0.01, 2.5)),
        ]
    )
    form = cache(terms.form)
    return Stock(terms, lambda places: trees_of(list(map(form, places.tolist())), grammar))


def _step(shift: float, u: Any) -> Any:
    return np.tanh(u + Free(shift))


def parts_stock(trees: Trees, sample: Sample, rows: int) -> Stock | None:
    """The branches of some formulas, as a law often uses one part twice."""
    spans = trees.nodes["span"]
    roots = np.flatnonzero((spans > 2) & (spans < 16))
    if not len(roots):
        return None
    parts = trees.branches(roots)
    values = interpreter_for(trees.grammar).outputs(parts, sample.inputs[:, :rows].T)
    terms = terms_of(values, spans[roots] / 2, as_expression)
    np.nan_to_num(terms.values, copy=False, posinf=0, neginf=0)
    return Stock(terms, parts.take)
