"""Arithmetic and the elementary functions. Only those called protected are."""

import math
import operator
from typing import Any

import numpy as np

from gpresearch.core import elementary
from gpresearch.core.jit import inline, integer
from gpresearch.trees.primitives.base import primitive, unless_nan

# Where a protected primitive gives up.
_NEAR_ZERO = 1e-9


@inline
def _is_far(angle: float) -> bool:
    return (abs(angle) > elementary.LARGEST_ANGLE) & (abs(angle) < np.inf)


@inline
def _is_small_and_whole(exponent: float) -> bool:
    return bool((abs(exponent) < 8) & (exponent == np.floor(exponent)))


@inline
def _is_odd_power(base: float, exponent: float) -> bool:
    """The rare cases that are left to a loop that is not vectorised."""
    large_and_whole = (abs(exponent) >= 8) & (exponent == np.floor(exponent))
    is_product = abs(exponent) <= elementary.LARGEST_PRODUCT
    return bool((large_and_whole & (is_product | (base <= 1))) | (base == -np.inf))


@primitive("add", 2, lambda sp, a, b: a + b, operator.add, np.add)
def _add(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = a[row] + b[row]


@primitive("sub", 2, lambda sp, a, b: a - b, operator.sub, np.subtract)
def _sub(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = a[row] - b[row]


@primitive("mul", 2, lambda sp, a, b: a * b, operator.mul, np.multiply)
def _mul(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = a[row] * b[row]


@primitive("div", 2, lambda sp, a, b: a / b, operator.truediv, np.divide)
def _div(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = a[row] / b[row]


@primitive("neg", 1, lambda sp, a: -a, operator.neg, np.negative)
def _neg(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    for row in range(rows):
        out[row] = -a[row]


@primitive("square", 1, lambda sp, a: a**2, np.square)
def _square(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    for row in range(rows):
        out[row] = a[row] * a[row]


@primitive("sqrt", 1, lambda sp, a: sp.sqrt(a), math.sqrt, np.sqrt)
def _sqrt(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    for row in range(rows):
        out[row] = math.sqrt(a[row])


@primitive("exp", 1, lambda sp, a: sp.exp(a), math.exp, np.exp)
def _exp(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    for row in range(rows):
        out[row] = elementary.exp(a[row])


@primitive("log", 1, lambda sp, a: sp.log(a), math.log, np.log)
def _log(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    for row in range(rows):
        out[row] = elementary.log(a[row])


@primitive("sin", 1, lambda sp, a: sp.sin(a), math.sin, np.sin)
def _sin(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    far = 0
    for row in range(rows):
        out[row] = elementary.sin(a[row])
        far += _is_far(a[row])
    for row in range(rows if far else 0):
        if _is_far(a[row]):
            out[row] = math.copysign(1.0, a[row]) * elementary.far_sine(abs(a[row]), integer(0))


@primitive("cos", 1, lambda sp, a: sp.cos(a), math.cos, np.cos)
def _cos(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    far = 0
    for row in range(rows):
        out[row] = elementary.cos(a[row])
        far += _is_far(a[row])
    for row in range(rows if far else 0):
        if _is_far(a[row]):
            out[row] = elementary.far_sine(abs(a[row]), integer(1))


@primitive("tanh", 1, lambda sp, a: sp.tanh(a), math.tanh, np.tanh)
def _tanh(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    for row in range(rows):
        out[row] = elementary.tanh(a[row])


@primitive("abs", 1, lambda sp, a: sp.Abs(a), abs, operator.abs, math.fabs, np.abs)
def _abs(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    for row in range(rows):
        out[row] = abs(a[row])


@primitive("asin", 1, lambda sp, a: sp.asin(a), math.asin, np.arcsin)
def _asin(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    for row in range(rows):
        out[row] = elementary.angle(a[row], math.sqrt((1 - a[row]) * (1 + a[row])))


@primitive("atan", 1, lambda sp, a: sp.atan(a), math.atan, np.arctan)
def _atan(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    for row in range(rows):
        out[row] = elementary.angle(a[row], 1.0)


@primitive("pow", 2, lambda sp, a, b: a**b, operator.pow, math.pow, np.power)
def _pow(out: Any, args: Any, rows: int) -> None:
    """Whole powers up to 512 are products; the rest are exp(b log a), right to 13 digits."""
    a, b = args[0], args[1]
    whole, odd = 0, 0
    for row in range(rows):
        whole += _is_small_and_whole(b[row])
        odd += _is_odd_power(a[row], b[row])
    for row in range(rows if whole < rows else 0):
        out[row] = elementary.exp(b[row] * elementary.log(a[row]))
    for row in range(rows if whole else 0):
        product = unless_nan(elementary.whole_power(a[row], b[row]), a[row], b[row])
        out[row] = product if _is_small_and_whole(b[row]) else out[row]
    for row in range(rows if odd else 0):
        if _is_odd_power(a[row], b[row]):
            out[row] = unless_nan(elementary.signed_power(a[row], b[row]), a[row], b[row])


@primitive("min", 2, lambda sp, a, b: sp.Min(a, b), min, np.minimum)
def _min(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = unless_nan(min(a[row], b[row]), a[row], b[row])


@primitive("max", 2, lambda sp, a, b: sp.Max(a, b), max, np.maximum)
def _max(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = unless_nan(max(a[row], b[row]), a[row], b[row])


@primitive(
    "protected_div", 2, lambda sp, a, b: sp.Piecewise((1, abs(b) <= _NEAR_ZERO), (a / b, True))
)
def _protected_div(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        ratio = a[row] / b[row]
        out[row] = unless_nan(1.0 if abs(b[row]) <= _NEAR_ZERO else ratio, a[row], b[row])


@primitive(
    "protected_log",
    1,
    lambda sp, a: sp.Piecewise((0, abs(a) <= _NEAR_ZERO), (sp.log(abs(a)), True)),
)
def _protected_log(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    for row in range(rows):
        out[row] = 0.0 if abs(a[row]) <= _NEAR_ZERO else elementary.log(abs(a[row]))


@primitive("protected_sqrt", 1, lambda sp, a: sp.sqrt(abs(a)))
def _protected_sqrt(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    for row in range(rows):
        out[row] = math.sqrt(abs(a[row]))
