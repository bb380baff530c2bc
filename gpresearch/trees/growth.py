"""Random trees."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.errors import SettingsError
from gpresearch.core.jit import flag, inline, integer, lean_kernel
from gpresearch.core.registry import Part, Registry
from gpresearch.core.rng import Rng, below
from gpresearch.core.settings import Count, Integer
from gpresearch.trees.nodes import ARGUMENTS, ARITY, LARGEST_DEPTH, NODE, Limits, Trees, measure_all

if TYPE_CHECKING:
    from gpresearch.trees.grammar import Grammar

Depth = Annotated[Integer, Field(ge=0, le=LARGEST_DEPTH)]

_TRIES_AT_A_DEPTH = 8


class Initialization(Part):
    """Makes the first population."""

    @abstractmethod
    def largest(self, grammar: "Grammar", limits: Limits) -> int:
        """A bound on the size of one tree."""

    @abstractmethod
    def fill(self, rng: Rng, grammar: "Grammar", limits: Limits, out: Array, starts: Ints) -> None:
        """Write the trees, and where each ends."""

    def __call__(self, rng: Rng, grammar: "Grammar", limits: Limits, count: int) -> Trees:
        limits_now = Limits(min(limits.size, self.largest(grammar, limits)), limits.depth)
        nodes, starts = np.empty(count * limits_now.size, NODE), np.zeros(count + 1, np.int64)
        self.fill(rng, grammar, limits_now, nodes, starts)
        trees = Trees(nodes[: starts[-1]].copy(), starts, grammar, limits)
        grammar.draw_constants(rng, trees.nodes)
        return trees


INITIALIZATIONS = Registry("initialization", Initialization)  # type: ignore[type-abstract]


def size_at_depth(grammar: "Grammar", depth: int, limit: int) -> int:
    """The size of the largest tree of a depth, or the limit."""
    widest, size = int(grammar.info[:, ARITY].max()), 1
    for _ in range(depth):
        if (size := 1 + widest * size) >= limit:
            return limit
    return size


class _ByDepth(Initialization):
    """The depths take turns. A tree that would pass `max_size` is grown again, less deep."""

    fullness: ClassVar[tuple[bool, bool]]
    min_depth: Depth = 2
    """The least of the depths aimed at; a lone leaf has depth 0."""
    max_depth: Depth = 6
    """The greatest."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_depth > self.max_depth:
            raise SettingsError(f"should be at most max_depth, {self.max_depth}.", "min_depth")
        return self

    def largest(self, grammar: "Grammar", limits: Limits) -> int:
        return size_at_depth(grammar, min(self.max_depth, limits.depth), limits.size)

    def fill(self, rng: Rng, grammar: "Grammar", limits: Limits, out: Array, starts: Ints) -> None:
        turn = np.arange(len(starts) - 1)
        depths = self.min_depth + turn // 2 % (self.max_depth - self.min_depth + 1)
        _grow_all(
            rng,
            np.minimum(depths, limits.depth),
            np.array(self.fullness)[turn % 2],
            limits.size,
            grammar.info,
            grammar.lists,
            grammar.values,
            np.empty((limits.size + 1, 2), np.int64),
            out,
            starts,
        )


@INITIALIZATIONS.register
class RampedHalfAndHalf(_ByDepth):
    """Half the trees of each depth are full, and half are grown (Koza, 1992)."""

    name = "ramped"
    aliases = ("ramped_half_and_half", "half_and_half")
    fullness = (True, False)


@INITIALIZATIONS.register
class Full(_ByDepth):
    """Every leaf lies at the tree's depth."""

    name = "full"
    fullness = (True, True)


@INITIALIZATIONS.register
class Grow(_ByDepth):
    """Below the root, each node is any function or terminal alike, down to the tree's depth."""

    name = "grow"
    fullness = (False, False)


@INITIALIZATIONS.register
class PTC2(Initialization):
    """Open branches are expanded in random order until a drawn size is reached (Luke, 2000)."""

    name = "ptc2"
    min_size: Count = 3
    """The least of the sizes aimed at."""
    max_size: Count = 30
    """The greatest. The last function can overshoot it by its arity less one."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_size > self.max_size:
            raise SettingsError(f"should be at most max_size, {self.max_size}.", "min_size")
        return self

    def largest(self, grammar: "Grammar", limits: Limits) -> int:
        return self.max_size + int(grammar.info[:, ARITY].max())

    def fill(self, rng: Rng, grammar: "Grammar", limits: Limits, out: Array, starts: Ints) -> None:
        work = np.empty((5, limits.size + 1), np.int64)
        sizes = (min(self.min_size, limits.size), min(self.max_size, limits.size))
        _ptc2(rng, *sizes, *limits, grammar.info, grammar.lists, grammar.values, work, out, starts)


@inline
def any_of(rng: Rng, lists: Ints, row: int) -> int:
    return int(lists[row, 1 + below(rng, lists[row, 0])])


@lean_kernel
def grow(
    rng: Rng,
    kind: int,
    depth: int,
    full: bool,
    root_is_function: bool,
    max_size: int,
    info: Ints,
    lists: Ints,
    values: Floats,
    slots: Ints,
    out: Array,
    cursor: int,
) -> int:
    """Write a tree of this type at the cursor, and return the cursor after it."""
    tries = 0
    while True:
        size, waiting = 0, 1
        slots[0, 0], slots[0, 1] = kind, 0
        while waiting and size + waiting <= max_size:
            waiting -= 1
            wanted, level = slots[waiting, 0], slots[waiting, 1]
            terminals, functions = lists[2 * wanted, 0], lists[2 * wanted + 1, 0]
            branches = level < depth and functions > 0
            if branches and not (full or (root_is_function and level == 0)):
                branches = below(rng, terminals + functions) < functions
            op = any_of(rng, lists, 2 * wanted + branches)
            out[cursor + size].op, out[cursor + size].value = op, values[op]
            size += 1
            for argument in range(info[op, ARITY] - 1, -1, -1):
                if waiting < len(slots):
                    slots[waiting, 0], slots[waiting, 1] = info[op, ARGUMENTS + argument], level + 1
                waiting += 1
        if not waiting:
            measure_all(out, cursor, cursor + size, info)
            return cursor + size
        tries += 1
        if tries % _TRIES_AT_A_DEPTH == 0:
            depth = min(depth, max_size) - 1 - depth // 16


@lean_kernel
def _grow_all(
    rng: Rng,
    depths: Ints,
    full: Array,
    max_size: int,
    info: Ints,
    lists: Ints,
    values: Floats,
    slots: Ints,
    out: Array,
    starts: Ints,
) -> None:
    root_type, root_is_function = integer(0), flag(True)
    for tree in range(len(depths)):
        starts[tree + 1] = grow(
            rng,
            root_type,
            depths[tree],
            full[tree],
            root_is_function,
            max_size,
            info,
            lists,
            values,
            slots,
            out,
            starts[tree],
        )


# Rows of PTC2's workspace. Nodes are numbered as they are made, so siblings are neighbours.
_OP, _FIRST_CHILD, _KIND, _LEVEL, _OPEN = range(5)


@lean_kernel
def _ptc2(
    rng: Rng,
    smallest: int,
    largest: int,
    max_size: int,
    max_depth: int,
    info: Ints,
    lists: Ints,
    values: Floats,
    work: Ints,
    out: Array,
    starts: Ints,
) -> None:
    for tree in range(len(starts) - 1):
        target, made, waiting = smallest + below(rng, largest - smallest + 1), 1, 1
        work[_KIND, 0] = work[_LEVEL, 0] = work[_OPEN, 0] = 0
        while waiting:
            pick = below(rng, waiting)
            node, waiting = work[_OPEN, pick], waiting - 1
            work[_OPEN, pick] = work[_OPEN, waiting]
            row = 2 * work[_KIND, node]
            branches = made < target and work[_LEVEL, node] < max_depth and lists[row + 1, 0] > 0
            op = any_of(rng, lists, row + branches)
            if made + info[op, ARITY] > max_size:
                op = any_of(rng, lists, row)
            work[_OP, node], work[_FIRST_CHILD, node] = op, made
            for argument in range(info[op, ARITY]):
                work[_KIND, made] = info[op, ARGUMENTS + argument]
                work[_LEVEL, made], work[_OPEN, waiting] = work[_LEVEL, node] + 1, made
                made, waiting = made + 1, waiting + 1
        work[_OPEN, 0], waiting = 0, 1
        for at in range(starts[tree], starts[tree] + made):
            node, waiting = work[_OPEN, waiting - 1], waiting - 1
            out[at].op, out[at].value = work[_OP, node], values[work[_OP, node]]
            for argument in range(info[work[_OP, node], ARITY] - 1, -1, -1):
                work[_OPEN, waiting], waiting = work[_FIRST_CHILD, node] + argument, waiting + 1
        starts[tree + 1] = starts[tree] + made
        measure_all(out, starts[tree], starts[tree + 1], info)
