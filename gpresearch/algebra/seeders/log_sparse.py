"""Products of factors, which are sums in the log domain."""

from collections.abc import Iterator

import numpy as np

from gpresearch.algebra.expressions import Expression, Free
from gpresearch.algebra.library import HYPERBOLIC, Function, Terms, joined, waves
from gpresearch.algebra.seeders.base import SEEDERS, Question, Seeder, log_size
from gpresearch.algebra.sparse import pursue

_SUMS: list[Function] = [lambda u: 1 + u, lambda u: 1 - u]
_SATURATIONS: list[Function] = [
    lambda u: 1 - np.exp(-u),
    lambda u: 1 + np.exp(-u),
    lambda u: np.log(1 + u),
    np.tanh,
]
_OTHERS: list[Function] = [
    lambda u: np.exp(u) - 1,
    lambda u: 1 + np.exp(u),
    np.log,
    np.arcsin,
    *HYPERBOLIC,
]


@SEEDERS.register
class LogSparse(Seeder):
    """A power product times a few factors g(u)^p and exp(c u), by a sparse fit of log|y|."""

    name = "log_sparse"
    turns = 3

    def propose(self, question: Question) -> Iterator[Expression]:
        rates, factors = self._library(question)
        weights = question.log_weights
        sign = 1.0 if question.target @ question.weights**2 > 0 else -1.0
        columns = np.concatenate((rates.values, log_size(factors.values)))
        columns *= weights.astype(np.float32)
        costs = np.concatenate((rates.costs, factors.costs))
        always, target = question.logarithms * weights, question.log_target * weights
        for solution in pursue(columns, costs, always, target, width=12, depth=4):
            form = question.power_product(solution.always[1:]) * Free(
                sign * np.exp(solution.always[0])
            )
            for index, number in zip(solution.chosen, solution.coefficients, strict=True):
                if index < len(rates):
                    form *= np.exp(rates.form(index) * Free(number / rates.scales[index]))
                else:
                    form *= _raised(factors, index - len(rates), float(number))
            yield form

    def _library(self, question: Question) -> tuple[Terms, Terms]:
        """The first turn is quick, the second has compounds, and the third has free scales."""
        kind, share = question.turn % 3, question.share
        rates = question.products(4000, None if kind == 0 else -0.3)
        plain = rates if kind == 0 else question.products(1200)
        if kind == 0:
            factors = [plain.head(share(2500)).apply(each, 1.0) for each in _SUMS]
            factors += [plain.head(share(700)).apply(each, 1.5) for each in _SATURATIONS + _OTHERS]
            return rates, joined([*factors, *waves(plain.head(share(250)))])
        if kind == 1:
            factors = [rates.head(share(3000)).apply(each, 1.0) for each in _SUMS]
            factors += [rates.head(share(500)).apply(each, 1.5) for each in _SATURATIONS + _OTHERS]
            return rates, joined([rates.head(share(500)), *factors, *waves(rates.head(share(300)))])
        factors = [plain.apply(_SUMS[0], 1.0, each) for each in (0.15, 0.4, 1.0)]
        factors += [plain.apply(_SUMS[1], 1.0, each) for each in (0.1, 0.25, 0.5)]
        factors += [
            plain.head(share(350)).apply(function, 1.5, each)
            for function in _SATURATIONS
            for each in (0.3, 0.8, 2.0)
        ]
        return rates, joined([rates.head(share(500)), *factors, *waves(plain.head(share(120)), 10)])


def _raised(factors: Terms, index: int, exponent: float) -> Expression:
    values, form = factors.values[index], factors.form(index)
    if values.min() > 0 or values.max() < 0:
        return (form if values[0] > 0 else -form) ** Free(exponent)
    return form ** float(np.rint(exponent))
