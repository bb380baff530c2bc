"""The artificial ant (Koza, 1992): a program is run again and again to follow a trail of food."""

from functools import cached_property
from typing import Annotated

import numpy as np
from deap import gp
from pydantic import Field

from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.errors import SettingsError
from gpresearch.core.jit import inline, lean_kernel
from gpresearch.core.settings import Count
from gpresearch.problems.base import PROBLEMS
from gpresearch.problems.programs import TreeProblem
from gpresearch.trees import Grammar, Trees

# The Santa Fe trail of Jefferson and Collins as Koza gives it: the columns with food, row by row.
_SANTA_FE: tuple[list[int], ...] = (
    *([1, 2, 3], [3], [3, 25, 26, 27], [3, 24, 29], [3, 24, 29]),
    *([3, 4, 5, 6, 8, 9, 10, 11, 12, 21, 22], [12, 29], [12, 20], [12, 20], [12, 20, 29], [20]),
    *([12], [12, 29], [12, 20], [12, 20, 26, 27, 28], [17, 23], [], [12], [12, 16, 24]),
    *([12, 16, 27], [12, 16], [12, 16], [12, 26], [12, 23], [3, 4, 7, 8, 9, 10, 11, 16], [1, 16]),
    *([1, 16], [1, 8, 9, 10, 11, 12, 13, 14], [1, 7], [7], [2, 3, 4, 5], []),
)

# In the order in which the grammar numbers them.
_MOVE, _LEFT, _RIGHT, _IF_FOOD_AHEAD = range(4)


@PROBLEMS.register
class Ant(TreeProblem):
    """The food that an ant eats, starting at the top left and facing east, on a torus."""

    name = "ant"
    aliases = ("artificial_ant", "santa_fe")
    moves: Annotated[Count, Field(le=1_000_000)] = 600
    """The time allowed; a move and a turn each take 1."""
    trail: list[str] | None = None
    """Rows of a map, with # for food and . for none. By default the Santa Fe trail."""

    def check(self) -> None:
        rows = self.trail
        if rows is not None and (
            len({*map(len, rows)}) != 1 or not {*"".join(rows)} - {"."} == {"#"}
        ):
            raise SettingsError("expected rows of one length, of . and at least one #.", "trail")

    @cached_property
    def grammar(self) -> Grammar:
        pset = gp.PrimitiveSet("ant", 0)
        for name in ("move", "left", "right"):
            pset.addTerminal(name, name)
        for name, arity in (("if_food_ahead", 2), ("prog2", 2), ("prog3", 3)):
            pset.addPrimitive(name, arity, name)
        return Grammar(pset)

    @cached_property
    def food(self) -> Array:
        if self.trail:
            return np.array([[cell == "#" for cell in row] for row in self.trail])
        return np.array([np.isin(np.arange(32), row) for row in _SANTA_FE])

    @property
    def optimum(self) -> float:
        return float(self.food.sum())

    def evaluate(self, genomes: Trees) -> Floats:
        return self._forage(genomes)[0]

    def inactive_nodes(self, genomes: Trees) -> Floats:
        """Those that are never reached."""
        reached = np.add.reduceat(self._forage(genomes)[1], genomes.starts[:-1], dtype=np.float64)
        return np.subtract(genomes.sizes, reached, dtype=np.float64)

    def _forage(self, genomes: Trees) -> tuple[Floats, Array]:
        if (genomes.nodes["op"] > _IF_FOOD_AHEAD + 2).any():
            raise SettingsError("an ant's program has no use for numbers.")
        eaten, reached = np.empty(len(genomes)), np.zeros(len(genomes.nodes), np.bool_)
        jumps = np.empty(len(genomes.nodes), np.int64)
        _walk(
            genomes.nodes,
            genomes.starts,
            self.food,
            self.food.copy(),
            self.moves,
            jumps,
            eaten,
            reached,
        )
        return eaten, reached


@lean_kernel
def _walk(
    nodes: Array,
    starts: Ints,
    trail: Array,
    food: Array,
    moves: int,
    resume: Ints,
    eaten: Floats,
    reached: Array,
) -> None:
    """`resume[i]` is where to go on when the subtree at i is done, so no stack is needed."""
    height, width = trail.shape
    for tree in range(len(eaten)):
        root = starts[tree]
        resume[root] = root
        for at in range(root, starts[tree + 1]):
            child, end = at + 1, at + nodes[at].span
            while child < end:
                sibling = child + nodes[child].span
                is_last = sibling == end or nodes[at].op == _IF_FOOD_AHEAD
                resume[child], child = resume[at] if is_last else sibling, sibling
        for row in range(height):
            for column in range(width):
                food[row, column] = trail[row, column]
        at, row, column, down, across, used, found = root, 0, 0, 0, 1, 0, 0
        while used < moves:
            op, reached[at] = nodes[at].op, True
            ahead_row, ahead_column = _wrap(row + down, height), _wrap(column + across, width)
            if op == _IF_FOOD_AHEAD:
                at += 1 if food[ahead_row, ahead_column] else 1 + nodes[at + 1].span
            elif op > _IF_FOOD_AHEAD:
                at += 1
            else:
                if op == _MOVE:
                    row, column = ahead_row, ahead_column
                    found, food[row, column] = found + food[row, column], False
                else:
                    down, across = (-across, down) if op == _LEFT else (across, -down)
                at, used = resume[at], used + 1
        eaten[tree] = found


@inline
def _wrap(place: int, size: int) -> int:
    return size - 1 if place < 0 else 0 if place == size else place
