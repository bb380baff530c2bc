"""Trees written as ordinary arithmetic, so that one line of code serves arrays and formulas."""

import struct
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from gpresearch.trees import roles
from gpresearch.trees.grammar import Grammar
from gpresearch.trees.nodes import NODE, Limits, Trees, measure_all

_NODE = struct.Struct("=hhid")
_UFUNCS = {"subtract": "sub", "multiply": "mul", "divide": "div", "negative": "neg", "power": "pow"}


class Free(float):
    """A number that is still open to fitting."""


def _operator(role: int, swapped: bool = False) -> Callable[..., "Expression"]:
    node = _NODE.pack(role, 0, 0, 0.0)

    def apply(one: "Expression", other: Any) -> "Expression":
        first, second = one.nodes, as_expression(other).nodes
        return Expression(node + second + first if swapped else node + first + second)

    return apply


class Expression(NamedTuple):
    """Nodes in prefix order, with roles for symbols. Nothing is simplified."""

    nodes: bytes

    __add__, __radd__ = _operator(roles.ADD), _operator(roles.ADD, swapped=True)
    __sub__, __rsub__ = _operator(roles.SUB), _operator(roles.SUB, swapped=True)
    __mul__, __rmul__ = _operator(roles.MUL), _operator(roles.MUL, swapped=True)
    __truediv__, __rtruediv__ = _operator(roles.DIV), _operator(roles.DIV, swapped=True)

    def __pow__(self, exponent: float) -> "Expression":
        return self if exponent == 1 and type(exponent) is not Free else _POWER(self, exponent)

    def __neg__(self) -> "Expression":
        return self * -1.0

    def __array_ufunc__(self, function: Any, _method: str, *arguments: Any) -> "Expression":
        name = function.__name__.replace("arc", "a")
        node = _NODE.pack(roles.ROLE_OF[_UFUNCS.get(name, name)], 0, 0, 0.0)
        return Expression(node + b"".join(as_expression(each).nodes for each in arguments))


_POWER = _operator(roles.POW)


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
