"""Trees written as ordinary arithmetic, so that one line of code serves arrays and formulas."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from gpresearch.trees import roles
from gpresearch.trees.grammar import Grammar
from gpresearch.trees.nodes import NODE, Limits, Trees, measure_all

_NODE = struct.Struct("=hhid")
_UFUNCS = {"subtract": "sub", "multiply": "mul", "divide": "div", "negative": "neg", "power": "pow"}


class Free(float):
    """A number that is still open to fitting."""


@dataclass(slots=True, unsafe_hash=True)
class Expression:
    """Nodes in prefix order, with roles for symbols. Nothing is simplified."""

    nodes: bytes

    def __add__(self, other: Any) -> "Expression":
        return _call(roles.ADD, self, other)

    def __radd__(self, other: Any) -> "Expression":
        return _call(roles.ADD, other, self)

    def __sub__(self, other: Any) -> "Expression":
        return _call(roles.SUB, self, other)

    def __rsub__(self, other: Any) -> "Expression":
        return _call(roles.SUB, other, self)

    def __mul__(self, other: Any) -> "Expression":
        return _call(roles.MUL, self, other)

    def __rmul__(self, other: Any) -> "Expression":
        return _call(roles.MUL, other, self)

    def __truediv__(self, other: Any) -> "Expression":
        return _call(roles.DIV, self, other)

    def __rtruediv__(self, other: Any) -> "Expression":
        return _call(roles.DIV, other, self)

    def __pow__(self, exponent: Any) -> "Expression":
        is_needless = exponent == 1 and type(exponent) is not Free
        return self if is_needless else _call(roles.POW, self, exponent)

    def __neg__(self) -> "Expression":
        return self * -1.0

    def __array_ufunc__(self, function: Any, _method: str, *arguments: Any) -> "Expression":
        name = function.__name__.replace("arc", "a")
        return _call(roles.ROLE_OF[_UFUNCS.get(name, name)], *arguments)


def _call(role: int, one: Any, other: Any = None) -> Expression:
    second = b"" if other is None else as_expression(other).nodes
    return Expression(_NODE.pack(role, 0, 0, 0.0) + as_expression(one).nodes + second)


def as_expression(value: Any) -> Expression:
    if type(value) is Expression:
        return value
    return Expression(_NODE.pack(roles.FREE if type(value) is Free else roles.FIXED, 0, 0, value))


def variable(column: int) -> Expression:
    return Expression(_NODE.pack(roles.ROLE_COUNT + column, 0, 0, 0.0))


def trees_of(expressions: Sequence[Expression], grammar: Grammar) -> Trees:
    """The grammar must have every primitive that they use."""
    nodes = np.frombuffer(bytearray().join(each.nodes for each in expressions), NODE)
    nodes["op"] = roles.roles_in(grammar).ops[nodes["op"]]
    measure_all(nodes, 0, len(nodes), grammar.info)
    starts = np.array([0, *accumulate(len(each.nodes) // NODE.itemsize for each in expressions)])
    return Trees(nodes, starts, grammar, Limits())


def expressions_of(trees: Trees) -> list[Expression | None]:
    """None for a tree with a function that has no role."""
    code, nodes = roles.roles_in(trees.grammar).code[trees.nodes["op"]], trees.nodes.copy()
    is_variable = code[:, roles.ROLE] == roles.VARIABLE
    nodes["op"] = np.where(
        is_variable, roles.ROLE_COUNT + code[:, roles.COLUMN], code[:, roles.ROLE]
    )
    parts = np.split(nodes, trees.starts[1:])[:-1]
    return [None if roles.OTHER in each["op"] else Expression(each.tobytes()) for each in parts]
