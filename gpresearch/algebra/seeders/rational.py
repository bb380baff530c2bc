"""Ratios of polynomials, which are linear once multiplied out: t Q = P."""

from collections.abc import Iterator
from functools import lru_cache, reduce
from itertools import chain, combinations_with_replacement, count, islice
from operator import mul
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from gpresearch.algebra.expressions import Expression, Free, as_expression, variable
from gpresearch.algebra.seeders.base import SEEDERS, Question, Seeder
from gpresearch.algebra.seeders.sums import leading_product
from gpresearch.algebra.sparse import pursue
from gpresearch.core.arrays import Floats, Ints

_MONOMIALS = 200
_DEPENDENT = 1e-11


@SEEDERS.register
class Rational(Seeder):
    """y = P / Q by a sparse fit of y Q = P; on exact data, also a quadratic's root."""

    name = "rational"
    turns = 3

    def propose(self, question: Question) -> Iterator[Expression]:
        if question.turn == 0:
            yield from _exact(question)
        else:
            yield from _sparse(question)


def _sparse(question: Question) -> Iterator[Expression]:
    """With Q = 1 + ..., a fit can cheat by making Q small, so each is reweighted by its own Q."""
    compounds = 0.0 if question.turn % 2 == 0 else None
    terms = question.products(2000, compounds)
    one = as_expression(1.0), np.ones(len(question.rows))
    for factor, values in dict([one, leading_product(question)]).items():
        ratio, weights = question.target / values, np.abs(question.weights * values)
        weights = weights / weights.max()
        size = np.sqrt(np.mean((ratio * weights) ** 2))
        columns = np.concatenate((terms.values * weights, terms.values * (ratio * weights / -size)))
        if not np.isfinite(columns).all():
            continue
        costs = np.tile(terms.costs, 2)
        for each in pursue(
            columns.astype(np.float32), costs, weights[None], ratio * weights, 12, 4
        ):
            sides = [as_expression(Free(each.always[0])), as_expression(1.0)]
            for index, number in zip(each.chosen, each.coefficients, strict=True):
                side, term = divmod(index, len(terms))
                sides[side] += terms.form(term) * Free(number / terms.scales[term] / size**side)
            yield factor * sides[0] / sides[1]


def _exact(question: Question) -> Iterator[Expression]:
    sample, variables = question.sample, question.variables
    rows = np.arange(min(len(sample), 2 * _MONOMIALS + 30))
    if len(rows) < 12:
        return
    inputs, target = sample.inputs[list(variables)][:, rows], sample.target[rows]
    symbols = [variable(each) for each in variables]
    sizes = np.abs(inputs).mean(axis=1)
    members = _monomials(len(variables), min(_MONOMIALS, (len(rows) - 8) // 2))
    columns = np.vstack((inputs / sizes[:, None], np.ones(len(rows))))[members].prod(axis=1)
    scales = np.append(sizes, 1.0)[members].prod(axis=1)

    def side(numbers: Floats) -> Expression:
        parts = (
            reduce(mul, [symbols[at] for at in members[index] if at >= 0], as_expression(1.0))
            * Free(numbers[index] / scales[index])
            for index in np.flatnonzero(numbers)
        )
        return sum(parts, as_expression(0.0))

    for values, back in (
        (target, as_expression),
        (target**2, np.sqrt),
        (np.log(abs(target)), np.exp),
    ):
        numbers = _first_dependence(columns, values, 1)
        if numbers is not None and np.count_nonzero(numbers) <= question.max_size // 3:
            yield back(-side(numbers[::2]) / side(numbers[1::2]))
    numbers = _first_dependence(columns[: len(columns) * 2 // 3], target, 2)
    if numbers is not None and np.count_nonzero(numbers) <= question.max_size // 3:
        c, b, a = (side(numbers[power::3]) for power in range(3))
        root = np.sqrt(b**2 - 4 * a * c)
        yield from ((root - b) / (2 * a), (root + b) / (-2 * a))


@lru_cache(maxsize=32)
def _monomials(variables: int, limit: int) -> Ints:
    """By degree, as the variables of each, padded with -1."""
    by_degree = (combinations_with_replacement(range(variables), degree) for degree in count())
    found = list(islice(chain.from_iterable(islice(by_degree, 10)), limit))
    return np.array([(*each, *[-1] * (len(found[-1]) - len(each))) for each in found])


def _first_dependence(monomials: Floats, values: Floats, degree: int) -> Floats | None:
    """Numbers for the columns m, t m, ... up to a degree in t, that add up to nothing."""
    size = np.median(np.abs(values))
    columns = monomials[:, None] * (values / size) ** np.arange(degree + 1)[:, None]
    columns = columns.reshape(-1, len(values))
    columns /= np.linalg.norm(columns, axis=0)
    lengths = np.linalg.norm(columns, axis=1)
    if not np.isfinite(lengths).all() or not lengths.all():
        return None
    triangle: Any = np.linalg.qr(columns.T / lengths, mode="r")
    last = int(np.argmax(np.abs(triangle.diagonal()) < _DEPENDENT))
    if not last:
        return None
    numbers = np.append(-solve_triangular(triangle[:last, :last], triangle[:last, last]), 1.0)
    numbers[np.abs(numbers) < 1e-6 * np.abs(numbers).max()] = 0
    numbers /= lengths[: last + 1]
    numbers /= size ** (np.arange(last + 1) % (degree + 1))
    return numbers
