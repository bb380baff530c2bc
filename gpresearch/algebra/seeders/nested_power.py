"""A power product times a function of another power product."""

from collections.abc import Iterator

import numpy as np

from gpresearch.algebra.expressions import Expression, Free
from gpresearch.algebra.library import HYPERBOLIC, Function
from gpresearch.algebra.seeders.base import SEEDERS, Question, Seeder, log_size
from gpresearch.core.arrays import Floats

_FUNCTIONS: list[Function] = [
    np.exp,
    lambda u: 1 + u,
    lambda u: 1 - u,
    lambda u: 1 - np.exp(-u),
    lambda u: np.exp(u) - 1,
    lambda u: 1 + np.exp(-u),
    lambda u: 1 + np.exp(u),
    lambda u: np.log(1 + u),
    lambda u: -np.log(1 - u),
    *HYPERBOLIC,
    lambda u: 1 + np.sqrt(1 + u),
    lambda u: np.sqrt(1 + u) - 1,
    np.tanh,
    np.arctan,
    np.arcsin,
    np.log,
    np.sin,
    np.cos,
]
_SCALES = np.geomspace(0.04, 8, 30)


@SEEDERS.register
class NestedPower(Seeder):
    """u g(v)^p for power products u and v. The curvature of log|y| in log x shows v's powers."""

    name = "nested_power"

    def propose(self, question: Question) -> Iterator[Expression]:
        positive = question.sample.low[question.scaling_variables] > 0
        if not positive.any():
            return
        means = question.logarithms[1:].mean(axis=1)
        centred, weights = question.logarithms[1:] - means[:, None], question.log_weights
        always, target = question.logarithms * weights, question.log_target * weights
        solver = np.linalg.pinv(always)
        wanted = target - target @ solver @ always
        inner = np.zeros((0, len(means)))
        for direction in _directions(centred[positive], weights, wanted):
            for largest in (1, -1, 2, -2, 3, -3):
                inner = np.vstack((inner, np.zeros(len(means))))
                inner[-1, positive] = direction * largest
        inner = np.unique(np.vstack((inner, inner.round())), axis=0)
        arguments = np.exp(inner @ centred)[:, None] * _SCALES[:, None]
        arguments = arguments.reshape(-1, len(weights)).astype(np.float32)
        for function in _FUNCTIONS:
            values = function(arguments)
            columns = log_size(values) * weights
            columns -= columns @ solver @ always
            joint, lengths = columns @ wanted, np.einsum("ij,ij->i", columns, columns)
            best = int(np.nan_to_num(joint**2 / (lengths + 1e-9), posinf=0).argmax())
            power, exponents = joint[best] / lengths[best], inner[best // len(_SCALES)]
            outer = (target - power * log_size(values[best]) * weights) @ solver
            scale = _SCALES[best % len(_SCALES)] * np.exp(-exponents @ means)
            factor = function(question.power_product(exponents) * Free(scale))
            power = Free(power) if values[best].min() > 0 else float(np.rint(power))
            yield question.power_product(outer[1:]) * factor**power


def _directions(logarithms: Floats, weights: Floats, wanted: Floats) -> list[Floats]:
    """If log y is linear but for G(w . log x), its second derivatives are a multiple of w w'."""
    spreads = logarithms.std(axis=1) + 1e-300
    unit, (first, second) = logarithms / spreads[:, None], np.triu_indices(len(spreads))
    columns = np.vstack((unit[first] * unit[second], unit, np.ones(len(weights)))) * weights
    curvature = np.zeros((len(spreads), len(spreads)))
    curvature[first, second] = np.linalg.lstsq(columns.T, wanted)[0][: len(first)]
    sizes, vectors = np.linalg.eigh(curvature + curvature.T)
    directions = vectors.T[np.argsort(-np.abs(sizes))[:2]] / spreads
    return [each / np.abs(each).max() for each in directions]
