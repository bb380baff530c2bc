"""Nodes that have no effect on a tree's output."""

from collections.abc import Callable, Sequence

import numpy as np

from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.jit import integer, lean_kernel
from gpresearch.trees.nodes import LARGEST_DEPTH, LARGEST_SIZE, NODE, Trees, graft

_NODES_AT_ONCE = 2**20


def count_inactive(
    trees: Trees, stand_ins: Sequence[float], outputs: Callable[[Trees], Array]
) -> Floats:
    """For each tree, the nodes whose subtree can be any of these constants to no effect."""
    _, firsts, which = np.unique(trees.hashes(), return_index=True, return_inverse=True)
    counts = np.zeros(len(firsts))
    literal = len(trees.grammar.symbols) - 1
    for index in range(len(firsts)):
        tree = trees.take(firsts[index : index + 1])
        size, original = len(tree.nodes), outputs(tree)
        for places in np.array_split(np.arange(size), -(-size * size // _NODES_AT_ONCE)):
            for value in stand_ins:
                nodes, starts = (
                    np.empty(len(places) * size, NODE),
                    np.zeros(len(places) + 1, np.int64),
                )
                leaf = np.array([(literal, 0, 1, value)], NODE)
                _each_replaced(tree.nodes, places, leaf, trees.grammar.info, nodes, starts)
                changed = outputs(tree.like(nodes, starts))
                both_nan = (changed != changed) & (original != original)
                places = places[((changed == original) | both_nan).all(axis=1)]
            counts[index] += len(places)
    return counts[which]


@lean_kernel
def _each_replaced(
    nodes: Array, places: Ints, leaf: Array, info: Ints, out: Array, starts: Ints
) -> None:
    root, size, depth = integer(0), integer(LARGEST_SIZE), integer(LARGEST_DEPTH)
    for index in range(len(places)):
        starts[index + 1] = graft(
            nodes, root, places[index], leaf, root, info, size, depth, out, starts[index]
        )
