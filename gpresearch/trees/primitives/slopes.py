"""Exact derivatives of the smooth primitives. Any other is differentiated numerically."""

import math
from typing import Any

from gpresearch.core import elementary
from gpresearch.trees.primitives import numeric  # noqa: F401 (registers them)
from gpresearch.trees.primitives.base import PRIMITIVES, slope

PRIMITIVES["add"].slopes |= {0: None, 1: None}
PRIMITIVES["sub"].slopes |= {0: None}


@slope("neg")
@slope("sub", 1)
def _negated(out: Any, args: Any, rows: int) -> None:
    above = args[0]
    for row in range(rows):
        out[row] = -above[row]


@slope("mul")
def _by_first_factor(out: Any, args: Any, rows: int) -> None:
    above, b = args[0], args[3]
    for row in range(rows):
        out[row] = above[row] * b[row]


@slope("mul", 1)
def _by_second_factor(out: Any, args: Any, rows: int) -> None:
    above, a = args[0], args[2]
    for row in range(rows):
        out[row] = above[row] * a[row]


@slope("div")
def _by_numerator(out: Any, args: Any, rows: int) -> None:
    above, b = args[0], args[3]
    for row in range(rows):
        out[row] = above[row] / b[row]


@slope("div", 1)
def _by_denominator(out: Any, args: Any, rows: int) -> None:
    above, value, b = args[0], args[1], args[3]
    for row in range(rows):
        out[row] = -above[row] * value[row] / b[row]


@slope("square")
def _square(out: Any, args: Any, rows: int) -> None:
    above, a = args[0], args[2]
    for row in range(rows):
        out[row] = 2 * above[row] * a[row]


@slope("sqrt")
def _sqrt(out: Any, args: Any, rows: int) -> None:
    above, value = args[0], args[1]
    for row in range(rows):
        out[row] = 0.5 * above[row] / value[row] if value[row] else 0.0


@slope("exp")
def _exp(out: Any, args: Any, rows: int) -> None:
    above, value = args[0], args[1]
    for row in range(rows):
        out[row] = above[row] * value[row]


@slope("log")
def _log(out: Any, args: Any, rows: int) -> None:
    above, a = args[0], args[2]
    for row in range(rows):
        out[row] = above[row] / a[row]


@slope("sin")
def _sin(out: Any, args: Any, rows: int) -> None:
    above, a = args[0], args[2]
    for row in range(rows):
        out[row] = above[row] * elementary.cos(a[row])


@slope("cos")
def _cos(out: Any, args: Any, rows: int) -> None:
    above, a = args[0], args[2]
    for row in range(rows):
        out[row] = -above[row] * elementary.sin(a[row])


@slope("tanh")
def _tanh(out: Any, args: Any, rows: int) -> None:
    above, value = args[0], args[1]
    for row in range(rows):
        out[row] = above[row] * (1 - value[row] * value[row])


@slope("asin")
def _asin(out: Any, args: Any, rows: int) -> None:
    above, a = args[0], args[2]
    for row in range(rows):
        out[row] = above[row] / math.sqrt(1 - a[row] * a[row])


@slope("atan")
def _atan(out: Any, args: Any, rows: int) -> None:
    above, a = args[0], args[2]
    for row in range(rows):
        out[row] = above[row] / (1 + a[row] * a[row])


@slope("abs")
def _abs(out: Any, args: Any, rows: int) -> None:
    above, a = args[0], args[2]
    for row in range(rows):
        out[row] = -above[row] if a[row] < 0 else above[row]


@slope("pow")
def _by_base(out: Any, args: Any, rows: int) -> None:
    above, value, a, b = args[0], args[1], args[2], args[3]
    for row in range(rows):
        out[row] = above[row] * b[row] * value[row] / a[row] if a[row] else 0.0


@slope("pow", 1)
def _by_exponent(out: Any, args: Any, rows: int) -> None:
    above, value, a = args[0], args[1], args[2]
    for row in range(rows):
        out[row] = above[row] * value[row] * elementary.log(abs(a[row])) if a[row] else 0.0
