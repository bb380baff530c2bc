"""Crossovers for trees. A child that would break a limit gives way to its parent."""

from typing import ClassVar

import numpy as np

from gpresearch.core.arrays import Array, Ints
from gpresearch.core.jit import inline, integer, lean_kernel
from gpresearch.core.operators import Variation
from gpresearch.core.population import Lineage
from gpresearch.core.registry import Registry
from gpresearch.core.rng import Rng, below, uniform
from gpresearch.core.settings import Probability
from gpresearch.trees.nodes import ARITY, NODE, TYPE, Trees, graft

# How the points are found.
NONE, SUBTREE, BELOW_ROOT, COMMON_REGION, SIZE_FAIR, LEAF_BIASED = range(6)
# In place of a type, or of a share of picks for functions.
ANY = -1


class TreeCrossover(Variation):
    method: ClassVar[int]

    @property
    def bias(self) -> float:
        """The share of picks that goes to functions, or `ANY` for all nodes alike."""
        return float(ANY)

    def __call__(self, rng: Rng, pool: Trees, lineage: Lineage, chance: float) -> Trees:
        # A size-fair child has at most twice its parent's nodes and one more.
        nodes = np.empty(2 * len(pool.nodes) + len(pool), NODE)
        starts = np.zeros(len(pool) + 1, np.int64)
        points = np.empty((2, max(pool.sizes.max(), len(pool.grammar.lists))), np.int64)
        _cross(
            rng,
            pool.nodes,
            pool.starts,
            chance,
            self.method,
            self.bias,
            pool.grammar.info,
            *pool.limits,
            points,
            nodes,
            starts,
        )
        return pool.like(nodes, starts)


CROSSOVERS = Registry("crossover", TreeCrossover)


@CROSSOVERS.register
class Subtree(TreeCrossover):
    """Swap a random subtree of each parent, the whole tree included."""

    name = "subtree"
    method = SUBTREE
    functions: Probability | None = None
    """The share of picks that goes to functions. By default all nodes are alike."""

    @property
    def bias(self) -> float:
        return float(ANY) if self.functions is None else self.functions


@CROSSOVERS.register
class Koza(Subtree):
    """Subtree crossover that picks a function nine times in ten (Koza, 1992)."""

    name = "koza"
    functions: Probability | None = 0.9
    """The share of picks that goes to functions."""


@CROSSOVERS.register
class BelowRoot(TreeCrossover):
    """Subtree crossover that never picks a root, as DEAP's gp.cxOnePoint."""

    name = "subtree_below_root"
    method = BELOW_ROOT


@CROSSOVERS.register
class LeafBiased(TreeCrossover):
    """Below the root, at a leaf or else a function, as DEAP's gp.cxOnePointLeafBiased."""

    name = "leaf_biased"
    method = LEAF_BIASED
    leaves: Probability = 0.1
    """The chance that a parent's point must be a leaf. If it has none such, nothing is swapped."""

    @property
    def bias(self) -> float:
        return 1 - self.leaves


@CROSSOVERS.register
class OnePoint(TreeCrossover):
    """Swap at one place of the region where both have the same shape (Poli and Langdon, 1997)."""

    name = "one_point"
    method = COMMON_REGION


@CROSSOVERS.register
class SizeFair(Subtree):
    """Insert a subtree of at most 1 + 2 times the size removed, with no mean change in size."""

    name = "size_fair"
    method = SIZE_FAIR


@CROSSOVERS.register
class NoCrossover(TreeCrossover):
    """Leave the parents as they are."""

    name = "none"
    method = NONE


@lean_kernel
def pick_node(
    rng: Rng, nodes: Array, first: int, stop: int, kind: int, bias: float, info: Ints, found: Ints
) -> int:
    """One of the nodes of a type, or -1. Functions and leaves are listed from either end."""
    if kind == ANY and bias == ANY:
        return first + below(rng, stop - first) if stop > first else -1
    functions, leaves, last = 0, 0, len(found) - 1
    for at in range(first, stop):
        node = nodes[np.uint64(at)]
        if kind == ANY or info[np.uint64(node.op), TYPE] == kind:
            is_leaf = node.span == 1
            found[np.uint64(last - leaves if is_leaf else functions)] = at
            functions, leaves = functions + (1 - is_leaf), leaves + is_leaf
    if functions + leaves == 0:
        return -1
    share = functions / (functions + leaves) if bias == ANY or not functions * leaves else bias
    return int(found[below(rng, functions) if uniform(rng) < share else last - below(rng, leaves)])


@lean_kernel
def common_region(nodes: Array, a: int, b: int, info: Ints, points: Ints) -> int:
    """List the places that two trees share, where their types agree too; return how many."""
    count, end = 0, a + nodes[a].span
    while a < end:
        one, other = nodes[a].op, nodes[b].op
        points[0, count], points[1, count] = a, b
        count += info[one, TYPE] == info[other, TYPE]
        if info[one, ARITY] == info[other, ARITY]:
            a, b = a + 1, b + 1
        else:
            a, b = a + nodes[a].span, b + nodes[b].span
    return count


@inline
def _shared_type(
    rng: Rng, nodes: Array, a: int, b: int, biases: tuple[float, float], info: Ints, marks: Ints
) -> int:
    """Any type that both trees have below the root; or one that neither has.

    A tree's bias of 1 or 0 counts only its functions, or only its leaves.
    """
    kinds = 1
    for op in range(len(info)):
        kinds = max(kinds, info[op, TYPE] + 1)
    for kind in range(kinds):
        marks[kind] = 0
    for side in range(2):
        root = b if side else a
        for at in range(root + 1, root + nodes[root].span):
            if biases[side] == ANY or biases[side] == (nodes[at].span > 1):
                marks[info[nodes[at].op, TYPE]] |= 1 << side
    chosen, seen = kinds, 0
    for kind in range(kinds):
        if marks[kind] == 3:
            seen += 1
            chosen = kind if below(rng, seen) == 0 else chosen
    return chosen


@lean_kernel
def _fair_donor(rng: Rng, nodes: Array, at: int, donor: int, info: Ints, found: Ints) -> int:
    """Langdon's (2000) rule: equal in size with chance 1 / size, else weighted to balance."""
    removed, kind = nodes[at].span, info[nodes[at].op, TYPE]
    count, smaller, equal, deficit, surplus = 0, 0, 0, 0, 0
    for other in range(donor, donor + nodes[donor].span):
        change = nodes[other].span - removed
        if change <= removed + 1 and info[nodes[other].op, TYPE] == kind:
            found[count] = other
            count, smaller, equal = count + 1, smaller + (change < 0), equal + (change == 0)
            deficit, surplus = deficit + max(-change, 0), surplus + max(change, 0)
    larger, direction = count - smaller - equal, 0
    if smaller and larger and not (equal and uniform(rng) * removed < 1):
        down, up = deficit / smaller, surplus / larger
        direction = 1 if uniform(rng) * (down + up) < down else -1
    elif not equal:
        return -1
    while True:
        other = found[below(rng, count)]
        if (nodes[other].span > removed) - (nodes[other].span < removed) == direction:
            return int(other)


@lean_kernel
def _cross(
    rng: Rng,
    nodes: Array,
    starts: Ints,
    chance: float,
    method: int,
    bias: float,
    info: Ints,
    max_size: int,
    max_depth: int,
    points: Ints,
    out: Array,
    out_starts: Ints,
) -> None:
    found, any_kind = points[0], integer(ANY)
    for first in range(0, len(starts) - 1, 2):
        a, b, end = starts[first], starts[first + 1], starts[first + 2]
        # Each parent's subtree to give up, and the other's that it gets.
        in_a = in_b = for_a = for_b = integer(-1)
        if method == NONE or uniform(rng) >= chance:
            pass
        elif method == SIZE_FAIR:
            in_a = pick_node(rng, nodes, a, b, any_kind, bias, info, found)
            in_b = pick_node(rng, nodes, b, end, any_kind, bias, info, found)
            for_a = _fair_donor(rng, nodes, in_a, b, info, found)
            for_b = _fair_donor(rng, nodes, in_b, a, info, found)
        else:
            if method == COMMON_REGION:
                count = common_region(nodes, a, b, info, points)
                if count:
                    place = below(rng, count)
                    in_a, in_b = points[0, place], points[1, place]
            else:
                skip, biases = int(method != SUBTREE), (bias, bias)
                if method == LEAF_BIASED:
                    biases = (1.0 * (uniform(rng) < bias), 1.0 * (uniform(rng) < bias))
                kind = _shared_type(rng, nodes, a, b, biases, info, found) if skip else any_kind
                in_a = pick_node(rng, nodes, a + skip, b, kind, biases[0], info, found)
                if in_a >= 0:
                    kind = info[nodes[in_a].op, TYPE]
                    in_b = pick_node(rng, nodes, b + skip, end, kind, biases[1], info, found)
            for_a, for_b = in_b, in_a
        for child in range(2):
            root, at, donor = (b, in_b, for_b) if child else (a, in_a, for_a)
            out_starts[first + child + 1] = graft(
                nodes,
                root,
                at if donor >= 0 else -1,
                nodes,
                donor,
                info,
                max_size,
                max_depth,
                out,
                out_starts[first + child],
            )
