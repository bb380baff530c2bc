"""Rewriting whole populations of trees. The work for a tree is bounded, whatever it holds."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.jit import inline, integer, lean_kernel
from gpresearch.core.rng import below
from gpresearch.forms.reading import EXPAND, FACTOR, FREE_COEFFICIENTS, SHUFFLE, read
from gpresearch.forms.store import LARGEST_TREE, STORE, Store
from gpresearch.forms.writing import write
from gpresearch.trees.grammar import Grammar
from gpresearch.trees.interpreter import interpreter_for
from gpresearch.trees.nodes import NODE, Trees, copy_nodes
from gpresearch.trees.roles import ADDRESS, ARITY, ROLE, ROLE_COUNT, roles_in

# A rewritten tree may be this many nodes larger than the largest that came in.
_ROOM = 160


class Simplifier:
    """`nats` is what each symbol costs, and `positive` which variables are always above zero.

    A tree that cannot be rewritten, for want of room or of a primitive, stays as it is. Several
    threads may share a simplifier.
    """

    def __init__(self, grammar: Grammar, positive: Array, nats: Floats) -> None:
        code, self.ops = roles_in(grammar)
        self._callbacks, self._threads = interpreter_for(grammar).callbacks, threading.local()
        is_positive = np.zeros(len(code), np.int64)
        is_positive[self.ops[ROLE_COUNT:]] = positive
        self._facts = {
            "role": code[:, ROLE],
            "arity": code[:, ARITY],
            "address": code[:, ADDRESS],
            "is_positive": is_positive,
            "nats": nats,
        }

    def shortest(
        self, trees: Trees, tries: int = 0, tolerance: float = 0.0, ops: Ints | None = None
    ) -> Trees:
        """The cheapest way found to write each, in the normal form and by `tries` rewritings.

        Free numbers whose magnitudes differ by a share below `tolerance` may become one. With
        `ops`, only those symbols are written, whatever it costs.
        """
        store = self._store(ops)
        store["tolerance"] = tolerance
        return self._rewritten(store, trees, FACTOR, tries if ops is None else -1)

    def reshaped(self, trees: Trees, modes: Any, variables: Sequence[int] = ()) -> Trees:
        """Each as it is read in its mode. Widening uses those `variables` that are positive."""
        store, symbols = self._store(), self.ops[ROLE_COUNT:][list(variables)]
        symbols = symbols[self._facts["is_positive"][symbols] > 0]
        store["variables"][: len(symbols)], store["variable_count"] = symbols, len(symbols)
        return self._rewritten(store, trees, modes, -1)

    def _store(self, ops: Ints | None = None) -> Store:
        if not hasattr(self._threads, "store"):
            self._threads.store = np.zeros(1, STORE)[0]
            for name, values in self._facts.items():
                self._threads.store[name][: len(values)] = values
        store = self._threads.store
        store["ops"], store["tolerance"] = (self.ops if ops is None else ops)[:ROLE_COUNT], 0.0
        store["rng"] = 0
        return store

    def _rewritten(self, store: Store, trees: Trees, modes: Any, tries: int) -> Trees:
        room = int(trees.sizes.max(initial=1)) + (_ROOM if tries < 0 else _ROOM // 4)
        nodes, starts = np.empty(len(trees) * room, NODE), np.zeros(len(trees) + 1, np.int64)
        modes, draft = (
            np.zeros(len(trees), np.int64) + modes,
            np.empty(min(room, LARGEST_TREE), NODE),
        )
        with self._callbacks:
            _rewrite_all(store, trees.nodes, trees.starts, modes, tries, draft, nodes, starts)
        return trees.like(nodes, starts)


@inline
def _cost(store: Store, nodes: Array) -> float:
    total = 0.0
    for at in range(len(nodes)):
        total += store.nats[nodes[at].op]
    return total


@lean_kernel
def _rewrite_all(
    store: Store,
    nodes: Array,
    starts: Ints,
    modes: Ints,
    tries: int,
    draft: Array,
    out: Array,
    out_starts: Ints,
) -> None:
    """With `tries` below 0, one pass, whose result is kept even if it costs more."""
    start = integer(0)
    for tree in range(len(modes)):
        cursor, given = out_starts[tree], nodes[starts[tree] : starts[tree + 1]]
        best = out[cursor : copy_nodes(given, start, len(given), out, cursor)]
        for attempt in range(max(tries, 0) + 1 if len(given) <= len(draft) else 0):
            mode, size = modes[tree], copy_nodes(best, start, len(best), draft, start)
            if attempt:
                mode = SHUFFLE + EXPAND * (below(store.rng, 3) == 0)
            # Each pass factors one level further in, and the first may only have opened things up.
            for turn in range(1 if tries < 0 else 5):
                before, value = size, read(store, draft[:size], mode)
                size = write(store, value, mode >= FREE_COEFFICIENTS, draft)
                limit = _cost(store, best) + (-1e-9 if attempt else 1e-9)
                if size and (tries < 0 or _cost(store, draft[:size]) < limit):
                    best = out[cursor : copy_nodes(draft, start, size, out, cursor)]
                if not size or (size >= before and mode == FACTOR and (turn or not tries)):
                    break
                mode = FACTOR
        out_starts[tree + 1] = cursor + len(best)
