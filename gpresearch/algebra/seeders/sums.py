"""Sums of a few products, for the target or a simple function of it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpresearch.algebra.expressions import Expression, Free, as_expression, variable
from gpresearch.algebra.library import Function, Terms, terms_of
from gpresearch.algebra.seeders.base import SEEDERS, Question, Seeder
from gpresearch.algebra.sparse import Solution, pursue
from gpresearch.core.arrays import Floats


class Transform(NamedTuple):
    forward: Function
    slope: Function
    back: Function


TRANSFORMS = [
    Transform(lambda y: y, np.ones_like, lambda t: t),
    Transform(lambda y: 1 / y, lambda y: y**-2, lambda t: 1 / t),
    Transform(np.square, lambda y: 2 * y, np.sqrt),
    Transform(lambda y: y**-2, lambda y: 2 * y**-3, lambda t: t**-0.5),
    Transform(np.sin, np.cos, np.arcsin),
    Transform(np.exp, np.exp, np.log),
]


def sum_of(terms: Terms, solution: Solution) -> Expression:
    parts = zip(solution.chosen, solution.coefficients, strict=True)
    constant = as_expression(Free(solution.always[0]))
    return sum((terms.form(at) * Free(number / terms.scales[at]) for at, number in parts), constant)


def leading_product(question: Question) -> tuple[Expression, Floats]:
    """The powers that the target most clearly has: its form, and its values."""
    weights = question.log_weights
    logarithms = question.logarithms * weights
    found = np.linalg.lstsq(logarithms.T, question.log_target * weights)[0][1:]
    exponents = np.where(abs(found - found.round()) < 0.1 + 0.04 * question.turn, found.round(), 0)
    form, values = as_expression(1.0), np.ones(len(weights))
    for column, exponent in zip(question.scaling_variables, exponents.tolist(), strict=True):
        form = form * variable(column) ** exponent if exponent else form
        values = values * question.sample.inputs[column, question.rows] ** exponent
    return form, values


@SEEDERS.register
class Sums(Seeder):
    """A sparse sum for y, 1/y, y^2 and the like, after y's clearest powers are divided out."""

    name = "sums"
    turns = 3

    def propose(self, question: Question) -> Iterator[Expression]:
        compounds = (0.0, None, -0.6)[question.turn % 3]
        terms = question.products(3000, compounds)
        one = as_expression(1.0), np.ones(len(question.rows))
        lead = leading_product(question)
        for index, transform in enumerate(TRANSFORMS):
            for factor, values in (one, lead) if index == 0 and lead[0] != one[0] else (lead,):
                ratio = question.target / values
                if index >= 4 and not 0.2 < np.abs(ratio).max() < (np.pi / 2, 8)[index - 4]:
                    continue
                weights = np.abs(question.weights * values / transform.slope(ratio))
                if index:  # where the transform is flat, a row's weight would be without bound
                    weights = np.minimum(weights, np.quantile(weights, 0.9))
                weights /= weights.max()
                target = transform.forward(ratio) * weights
                if not np.isfinite(target).all():
                    continue
                columns = terms.values * weights.astype(np.float32)
                for each in pursue(columns, terms.costs, weights[None], target, 8, 4 + (not index)):
                    yield factor * transform.back(sum_of(terms, each))


@SEEDERS.register
class Linear(Seeder):
    """Linear regression on more and more of all the variables."""

    name = "linear"
    thorough = True

    def propose(self, question: Question) -> Iterator[Expression]:
        sample = question.sample
        terms = terms_of(sample.inputs, 1.0, variable).finite()
        columns = terms.values * sample.weights.astype(np.float32)
        depth, target = min(question.max_size // 4, len(terms)), sample.target * sample.weights
        for solution in pursue(columns, terms.costs, sample.weights[None], target, 1, depth):
            yield sum_of(terms, solution)
