"""With no schema named, a run follows a few frequent fragments, picked again from time to time."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from gpresearch.core.arrays import Ints
from gpresearch.core.population import Generation
from gpresearch.core.tables import Table, concatenated, head
from gpresearch.schemata.tracker import SchemaTracker
from gpresearch.schemata.tree_panel import TreePanel
from gpresearch.schemata.tree_pattern import ANYWHERE, TreeSchema
from gpresearch.trees import Grammar, Trees, text

FRAGMENTS = 3
GENERATIONS_FOR_A_PICK = 20
_SAMPLED_TREES = 50


def frequent_fragments(trees: Trees) -> TreePanel:
    """The commonest pairs of a function and its first argument, in a sample of the trees.

    The pick looks at this generation alone, so the counts that follow are a fair test.
    """
    sample, symbols = trees.head(min(len(trees), _SAMPLED_TREES)), trees.grammar.symbols
    ops, functions = sample.nodes["op"], np.flatnonzero(sample.nodes["span"] > 1)
    pairs = Counter(zip(ops[functions].tolist(), ops[functions + 1].tolist(), strict=True))
    patterns = []
    for parent, child in (pair for pair, _ in pairs.most_common() if symbols[pair[1]].name):
        outer, inner = (len(symbols[op].arguments) for op in (parent, child))
        nodes = [(symbols[parent].name, outer), (symbols[child].name, inner)]
        patterns.append(ANYWHERE + text.write([*nodes, *[("#", 0)] * (inner + outer - 1)]))
        if len(patterns) == FRAGMENTS:
            break
    return TreePanel([TreeSchema(each) for each in patterns or ["="]], trees.grammar)


class RollingTracker:
    """A tracker for each pick. The generation of a new pick closes the last one's ledger."""

    STATE = ("_generation", "_picks", "_trackers")

    def __init__(self, tracker_for: Callable[[TreePanel], SchemaTracker], grammar: Grammar) -> None:
        self._tracker_for, self._grammar = tracker_for, grammar
        self._trackers: list[SchemaTracker] = []
        self._patterns: list[list[str]] = []
        self._generation = 0

    @property
    def _picks(self) -> list[list[str]]:
        return self._patterns

    @_picks.setter
    def _picks(self, picks: list[list[str]]) -> None:
        for patterns in picks:
            self._follow(TreePanel(list(map(TreeSchema, patterns)), self._grammar))

    def _follow(self, panel: TreePanel) -> None:
        self._trackers.append(self._tracker_for(panel))
        self._patterns.append(list(panel.names))

    def watch(self, pool: Any, chosen: Ints | None = None) -> None:
        self._trackers[-1].watch(pool, chosen)

    def observe(self, now: Generation) -> None:
        if self._trackers:
            self._trackers[-1].observe(now)
        if self._generation % GENERATIONS_FOR_A_PICK == 0:
            self._follow(frequent_fragments(now.population.genomes))
            self._trackers[-1].observe(now)
        self._generation += 1

    def tables(self) -> dict[str, Table]:
        pieces: dict[str, list[Table]] = {}
        for index, tracker in enumerate(self._trackers):
            width = len(self._patterns[index])
            for name, table in tracker.tables().items():
                table["generation"] = (
                    np.asarray(table["generation"]) + index * GENERATIONS_FOR_A_PICK
                )
                pieces.setdefault(name, []).append(head(table, width * GENERATIONS_FOR_A_PICK))
        return {name: concatenated(tables) for name, tables in pieces.items()}
