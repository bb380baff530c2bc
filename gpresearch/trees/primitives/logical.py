"""Comparisons, if and Boolean gates. Truth is 1, and any positive number counts as true."""

import operator
from typing import Any

import numpy as np

from gpresearch.trees.primitives.base import gate, primitive, unless_nan


def _truth(sp: Any, condition: Any) -> Any:
    return sp.Piecewise((1, condition), (0, True))


@primitive("lt", 2, lambda sp, a, b: _truth(sp, a < b), operator.lt, np.less)
def _lt(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = unless_nan(a[row] < b[row], a[row], b[row])


@primitive("le", 2, lambda sp, a, b: _truth(sp, a <= b), operator.le, np.less_equal)
def _le(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = unless_nan(a[row] <= b[row], a[row], b[row])


@primitive("gt", 2, lambda sp, a, b: _truth(sp, a > b), operator.gt, np.greater)
def _gt(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = unless_nan(a[row] > b[row], a[row], b[row])


@primitive("ge", 2, lambda sp, a, b: _truth(sp, a >= b), operator.ge, np.greater_equal)
def _ge(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = unless_nan(a[row] >= b[row], a[row], b[row])


@primitive("eq", 2, lambda sp, a, b: _truth(sp, sp.Eq(a, b)), operator.eq, np.equal)
def _eq(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = unless_nan(a[row] == b[row], a[row], b[row])


@gate("eq")
def _eq_gate(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = ~(a[row] ^ b[row])


@primitive("if_", 3, lambda sp, a, b, c: sp.Piecewise((b, a > 0), (c, True)))
def _if(out: Any, args: Any, rows: int) -> None:
    a, b, c = args[0], args[1], args[2]
    for row in range(rows):
        yes, no = b[row], c[row]  # both are loaded, or the loop would not be vectorised
        out[row] = unless_nan(yes if a[row] > 0 else no, a[row], 0.0)


@gate("if_")
def _if_gate(out: Any, args: Any, rows: int) -> None:
    a, b, c = args[0], args[1], args[2]
    for row in range(rows):
        out[row] = (a[row] & b[row]) | (~a[row] & c[row])


@primitive("not_", 1, lambda sp, a: _truth(sp, a <= 0), operator.not_, np.logical_not)
def _not(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    for row in range(rows):
        out[row] = unless_nan(a[row] <= 0, a[row], 0.0)


@gate("not_")
def _not_gate(out: Any, args: Any, rows: int) -> None:
    a = args[0]
    for row in range(rows):
        out[row] = ~a[row]


@primitive("and_", 2, lambda sp, a, b: _truth(sp, (a > 0) & (b > 0)), operator.and_, np.logical_and)
def _and(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = unless_nan((a[row] > 0) & (b[row] > 0), a[row], b[row])


@gate("and_")
def _and_gate(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = a[row] & b[row]


@primitive("or_", 2, lambda sp, a, b: _truth(sp, (a > 0) | (b > 0)), operator.or_, np.logical_or)
def _or(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = unless_nan((a[row] > 0) | (b[row] > 0), a[row], b[row])


@gate("or_")
def _or_gate(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = a[row] | b[row]


@primitive("xor", 2, lambda sp, a, b: _truth(sp, (a > 0) ^ (b > 0)), operator.xor, np.logical_xor)
def _xor(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = unless_nan((a[row] > 0) ^ (b[row] > 0), a[row], b[row])


@gate("xor")
def _xor_gate(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = a[row] ^ b[row]


@primitive("nand", 2, lambda sp, a, b: _truth(sp, (a <= 0) | (b <= 0)))
def _nand(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = unless_nan((a[row] <= 0) | (b[row] <= 0), a[row], b[row])


@gate("nand")
def _nand_gate(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = ~(a[row] & b[row])


@primitive("nor", 2, lambda sp, a, b: _truth(sp, (a <= 0) & (b <= 0)))
def _nor(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = unless_nan((a[row] <= 0) & (b[row] <= 0), a[row], b[row])


@gate("nor")
def _nor_gate(out: Any, args: Any, rows: int) -> None:
    a, b = args[0], args[1]
    for row in range(rows):
        out[row] = ~(a[row] | b[row])
