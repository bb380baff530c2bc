"""Simple numbers that a constant may snap to, and what each costs to describe, in nats."""

import math
from bisect import bisect_left
from fractions import Fraction
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from gpresearch.core.arrays import Floats

PLAIN = 1.7
"""The cost up to which a number is one of 1, 2, 3, 4, 1/2 and 1/4."""


class ClosedForm(NamedTuple):
    """ratio x pi^power, or its square root; or with the logarithm of `base` in place of pi."""

    ratio: Fraction
    power: int = 0
    root: bool = False
    base: int = 0

    @property
    def value(self) -> float:
        constant = math.log(self.base) if self.base else math.pi
        value = self.ratio.numerator * constant**self.power / self.ratio.denominator
        return math.sqrt(value) if self.root else value

    @property
    def cost(self) -> float:
        def of_whole(number: int) -> float:
            twos = (number & -number).bit_length() - 1
            return 0.6 * twos + 1.5 * math.log(number >> twos)

        fraction = of_whole(self.ratio.numerator) + 1.2 * of_whole(self.ratio.denominator)
        return (
            fraction
            + (1.5 + abs(self.power) if self.power else 0)
            + 4 * self.root
            + 2 * bool(self.base)
        )


@cache
def closed_forms() -> dict[float, ClosedForm]:
    """By their values, which are positive."""
    smooth = [1, 2, 3, 4, 5, 6, 8, 9, 10, 12, 15, 16, 18, 20, 24, 27, 32, 48, 64, 128]
    ratios = {Fraction(*pair) for pair in product(smooth, smooth)}
    small = {Fraction(*pair) for pair in product((1, 2, 3, 4, 5, 8), repeat=2)}
    found = [ClosedForm(Fraction(*pair)) for pair in product(range(1, 33), range(1, 13))]
    found += [ClosedForm(ratio, pis) for ratio in ratios for pis in range(-4, 5)]
    found += [ClosedForm(ratio, pis, True) for ratio in small for pis in (-1, 0, 1)]
    found += [ClosedForm(*each) for each in product(small, (-1, 1), [False], (2, 10))]
    cheapest: dict[float, ClosedForm] = {}
    for each in sorted(found, key=lambda each: (each.cost, each)):
        cheapest.setdefault(round(math.log(each.value), 11), each)
    return {each.value: each for each in cheapest.values()}


@cache
def _values() -> list[float]:
    return sorted(closed_forms())


def closed_form(value: float) -> ClosedForm | None:
    """Of the value's magnitude, if it is one to within rounding."""
    values = _values()
    nearest = values[min(bisect_left(values, abs(value) * (1 - 1e-15)), len(values) - 1)]
    return closed_forms()[nearest] if math.isclose(abs(value), nearest, rel_tol=1e-15) else None


@cache
def coefficients(limit: float) -> Floats:
    """A row of values and a row of their costs, up to a cost."""
    pairs = [(value, each.cost) for value, each in closed_forms().items() if each.cost <= limit]
    return np.array([(0.0, 0.0), *pairs]).T.copy()


@cache
def exponents() -> Floats:
    costs = {0: 0, 1: 0, 2: 0.5, 0.5: 1, 3: 1.5, 4: 2, 1.5: 2.5, 5: 3, 6: 3, 2.5: 3.5}
    costs |= {1 / 3: 3, 2 / 3: 3, 0.25: 3, 0.75: 3.5, 4 / 3: 4, 5 / 3: 4}
    return np.array([list(costs), list(costs.values())])
