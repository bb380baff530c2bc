"""Between the run's grammar and a wider one, with all the primitives that the algebra needs.

A step may pass through powers and logarithms on its way to a formula that has none.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpresearch.core.arrays import Ints
from gpresearch.forms.simplifier import Simplifier
from gpresearch.trees.grammar import Grammar
from gpresearch.trees.nodes import Limits, Trees
from gpresearch.trees.roles import roles_in
from gpresearch.trees.sets import primitive_set

STANDARD = (
    *("add", "sub", "mul", "div", "square", "sqrt", "pow"),
    *("exp", "log", "sin", "cos", "tanh", "asin", "atan"),
)


class Translation:
    def __init__(self, own: Grammar, primitives: Sequence[Any]) -> None:
        functions = {each.name for each in own.symbols if each.arguments}
        missing = [name for name in STANDARD if name not in functions]
        variables = [f"x{index}" for index in range(len(own.labels))]
        self.own, self.wide = (
            own,
            Grammar(primitive_set([*primitives, *missing], variables, (0, 1))),
        )
        # The wider grammar has the same symbols in the same order, and more before the literal.
        self._widened = np.append(np.arange(len(own.symbols) - 1), len(self.wide.symbols) - 1)
        self._narrowed = np.full(len(self.wide.symbols), -1)
        self._narrowed[self._widened] = np.arange(len(own.symbols))
        ops = roles_in(self.wide).ops
        self._allowed = np.where((ops >= 0) & (self._narrowed[ops] >= 0), ops, -1)

    def widened(self, trees: Trees) -> Trees:
        nodes = trees.nodes.copy()
        nodes["op"] = self._widened[nodes["op"]]
        return Trees(nodes, trees.starts, self.wide, Limits())

    def narrowed(self, trees: Trees, simplifier: Simplifier, limits: Limits) -> tuple[Trees, Ints]:
        """Those that can be written in the run's grammar and limits, and their places."""
        foreign = np.flatnonzero(self._has_foreign_symbols(trees))
        if len(foreign):
            rewritten = simplifier.shortest(trees.take(foreign), ops=self._allowed)
            trees = trees.replaced(foreign, rewritten)
        within = (trees.sizes <= limits.size) & (trees.depths <= limits.depth)
        places = np.flatnonzero(within & ~self._has_foreign_symbols(trees))
        kept = trees.take(places)
        kept.nodes["op"] = self._narrowed[kept.nodes["op"]]
        return Trees(kept.nodes, kept.starts, self.own, limits), places

    def _has_foreign_symbols(self, trees: Trees) -> Any:
        return trees.totals(1 * (self._narrowed < 0)) > 0
