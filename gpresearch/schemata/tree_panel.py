"""Finding the trees that match schemata."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from gpresearch.core.arrays import Array, Ints, Words
from gpresearch.core.intrinsics import ONE
from gpresearch.core.jit import inline, lean_kernel
from gpresearch.trees import Grammar, Trees, text
from gpresearch.trees.nodes import ARITY

if TYPE_CHECKING:
    from gpresearch.schemata.tree_pattern import TreeSchema

# In place of a symbol in a compiled pattern.
_ONE_NODE, _SUBTREE = -1, -2
STEP = np.dtype([("op", np.int32), ("arity", np.int32), ("value", np.float64)])


class TreePanel:
    """The schemata that a run tracks.

    Row s of a *reading* marks the instances of schema s, one bit for each tree. Below those rows,
    the first word of another holds each schema's occurrences, as a tree can match repeatedly.
    """

    def __init__(self, schemata: Sequence["TreeSchema"], grammar: Grammar) -> None:
        self.schemata, self.grammar = schemata, grammar
        self.names = [schema.pattern for schema in schemata]
        self.orders = np.array([schema.order for schema in schemata], np.int64)
        self.defining_lengths = np.array([each.defining_length for each in schemata], np.int64)
        self.steps = np.array([step for each in schemata for step in self._compile(each)], STEP)
        # Schema s owns steps[layout[s, 0]:layout[s, 1]], and may sit anywhere if layout[s, 2].
        ends = np.cumsum([0, *map(len, schemata)])
        anywhere = [schema.anywhere for schema in schemata]
        self.layout = np.column_stack((ends[:-1], ends[1:], anywhere)).astype(np.int64)

    def _compile(self, schema: "TreeSchema") -> list[tuple[int, int, float]]:
        grammar, steps = self.grammar, []
        slots = [None if schema.anywhere else grammar.pset.ret]
        for token in schema.tokens:
            wanted, op, value = slots.pop(), _SUBTREE if token.name == "#" else _ONE_NODE, np.nan
            if token.name not in ("=", "#"):
                op, value = grammar.find(token, wanted, schema.source)
            elif token.arity not in grammar.info[:, ARITY]:
                reason = f"no primitive takes {token.arity} arguments"
                raise text.fault(schema.source, token.place, reason)
            slots.extend(
                reversed(grammar.symbols[op].arguments) if op >= 0 else [None] * token.arity
            )
            steps.append((op, token.arity, value))
        return steps

    def reader(self) -> Callable[[Trees], Words]:
        def read(trees: Trees) -> Words:
            reading = np.zeros((2 * len(self.names), (len(trees) + 63) >> 6), np.uint64)
            found = np.empty(len(trees.nodes) + 1, np.int64)
            _read(
                trees.nodes,
                trees.starts,
                self.steps,
                self.layout,
                self.grammar.info,
                found,
                reading,
            )
            return reading

        return read


@inline
def _matches_at(nodes: Array, at: int, steps: Array, first: int, stop: int, info: Ints) -> bool:
    for index in range(first, stop):
        step, node = steps[np.uint64(index)], nodes[np.uint64(at)]
        if step.op == _SUBTREE:
            at += node.span
            continue
        if step.op == _ONE_NODE:
            if info[np.uint64(node.op), ARITY] != step.arity:
                return False
        elif node.op != step.op or (node.value != step.value and not np.isnan(step.value)):
            return False
        at += 1
    return True


@inline
def is_instance(
    nodes: Array, root: int, steps: Array, layout: Ints, schema: int, info: Ints
) -> bool:
    found = False
    for at in range(root, root + (nodes[root].span if layout[schema, 2] else 1)):
        found = found or _matches_at(nodes, at, steps, layout[schema, 0], layout[schema, 1], info)
    return found


@lean_kernel
def _read(
    nodes: Array, starts: Ints, steps: Array, layout: Ints, info: Ints, found: Ints, reading: Words
) -> None:
    for schema in range(len(layout)):
        first, stop, count = layout[schema, 0], layout[schema, 1], 0
        if layout[schema, 2]:
            # Candidates are listed without a branch, by their own symbol and their first child's.
            own, next_one = steps[first].op, steps[first + 1].op if stop > first + 1 else -1
            for at in range(len(nodes)):
                found[np.uint64(count)] = at
                follower = nodes[np.uint64(min(at + 1, len(nodes) - 1))].op
                count += ((nodes[at].op == own) | (own < 0)) & (
                    (follower == next_one) | (next_one < 0)
                )
        else:
            for count in range(1, len(starts)):
                found[count - 1] = starts[count - 1]
        tree, occurrences = 0, 0
        for index in range(count):
            if _matches_at(nodes, found[index], steps, first, stop, info):
                while starts[np.uint64(tree + 1)] <= found[index]:
                    tree += 1
                reading[schema, tree >> 6] |= ONE << np.uint64(tree & 63)
                occurrences += 1
        reading[len(layout) + schema, 0] = occurrences
