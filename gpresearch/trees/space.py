"""All the trees that a grammar allows within limits, and packing trees that come from outside."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
from deap import gp

from gpresearch.core.arrays import Array
from gpresearch.core.errors import SettingsError, brief
from gpresearch.core.rng import Rng
from gpresearch.trees import text
from gpresearch.trees.grammar import Grammar, name_of
from gpresearch.trees.growth import Initialization, RampedHalfAndHalf
from gpresearch.trees.nodes import (
    ARGUMENTS,
    ARITY,
    LARGEST_DEPTH,
    NODE,
    TYPE,
    Limits,
    Trees,
    measure_all,
)


@dataclass(frozen=True)
class TreeSpace:
    grammar: Grammar
    limits: Limits = field(default_factory=Limits)
    initialization: Initialization = field(default_factory=RampedHalfAndHalf)

    def random(self, rng: Rng, count: int) -> Trees:
        return self.initialization(rng, self.grammar, self.limits, count)

    def pack(self, individuals: Any, fallback: Trees | None = None) -> Trees:
        """Trees from text or from DEAP. One over a limit gives way to its slot in `fallback`."""
        if isinstance(individuals, Trees):
            individuals = individuals.lists()
        trees = self._of_own_nodes(individuals) or self._read(individuals)
        over = np.flatnonzero((trees.sizes > self.limits.size) | (trees.depths > self.limits.depth))
        if len(over) and fallback is None:
            raise SettingsError(
                f"tree {over[0]} has {trees.sizes[over[0]]:,} nodes and depth "
                f"{trees.depths[over[0]]:,}, but max_size is {self.limits.size:,} and max_depth "
                f"{self.limits.depth:,}. Raise them."
            )
        return trees.replaced(over, fallback.take(over)) if fallback and len(over) else trees

    def _measured(self, nodes: Array, sizes: Iterable[int]) -> Trees:
        measure_all(nodes, 0, len(nodes), self.grammar.info)
        return Trees(nodes, np.cumsum([0, *sizes]), self.grammar, self.limits)

    def _of_own_nodes(self, individuals: Any) -> Trees | None:
        """Sound trees of the set's own nodes, which need no reading; None for any others."""
        grammar = self.grammar
        try:
            nodes, sizes = list(chain.from_iterable(individuals)), list(map(len, individuals))
            names = map(attrgetter("name"), nodes)
            packed = np.zeros(len(nodes), NODE)
            ops = np.fromiter(
                map(grammar.ops_by_deap_name.__getitem__, names), np.int64, len(nodes)
            )
            values = grammar.values[ops]
            drawn = np.flatnonzero(np.isnan(values)).tolist()
            values[drawn] = [nodes[at].value for at in drawn]
        except (AttributeError, KeyError, TypeError, ValueError):
            return None
        if not 0 < min(sizes, default=0) <= max(sizes) <= LARGEST_DEPTH or np.isnan(values).any():
            return None
        # In prefix order a tree ends where, and only where, it has no open place left.
        closed = np.cumsum(1 - grammar.info[ops, ARITY])
        ends = np.searchsorted(np.maximum.accumulate(closed), np.arange(1, len(sizes) + 1))
        if not np.array_equal(ends + 1, np.cumsum(sizes)):
            return None
        packed["op"], packed["value"] = ops, values
        trees = self._measured(packed, sizes)
        return trees if not grammar.is_typed or _types_fit(trees) else None

    def _read(self, individuals: Any) -> Trees:
        rows = [self._nodes(individual) for individual in individuals]
        return self._measured(np.array(list(chain.from_iterable(rows)), NODE), map(len, rows))

    def _nodes(self, individual: Any) -> list[tuple[int, int, int, float]]:
        grammar = self.grammar
        if isinstance(individual, str):
            source, tokens = individual, text.parse(individual)
            nodes: list[Any] = [None] * len(tokens)
        else:
            nodes = list(individual) if np.iterable(individual) else [None]
            if not all(isinstance(node, gp.Primitive | gp.Terminal) for node in nodes):
                raise SettingsError(f"{brief(individual)} is neither a DEAP tree nor its text.")
            source = "a DEAP tree"
            tokens = [text.Token(name_of(each), each.arity) for each in nodes]
        rows, slots = [], [(grammar.pset.ret, 0)]
        for token, node in zip(tokens, nodes, strict=True):
            if not slots:
                break
            wanted, depth = slots.pop()
            if (
                isinstance(type(node), gp.MetaEphemeral)
                and (op := grammar.op_named(name_of(type(node)))) is not None
            ):
                value = float(node.value)
            else:
                op, value = grammar.find(token, wanted, source)
            if math.isnan(value):
                raise text.fault(source, token.place, "a constant needs its value")
            if depth > LARGEST_DEPTH:
                raise SettingsError(f"a tree is deeper than the limit of {LARGEST_DEPTH:,}.")
            slots.extend((each, depth + 1) for each in reversed(grammar.symbols[op].arguments))
            rows.append((op, 0, 0, value))
        if slots or len(rows) < len(tokens):
            raise SettingsError("a DEAP tree's nodes do not make one complete tree.")
        return rows


def _types_fit(trees: Trees) -> bool:
    info = trees.grammar.info[trees.nodes["op"]]
    wanted, parents = np.zeros(len(info), np.int64), np.arange(len(info))
    children = parents + 1
    for argument in range(info.shape[1] - ARGUMENTS):
        has_one = info[parents, ARITY] > argument
        parents, children = parents[has_one], children[has_one]
        wanted[children] = info[parents, ARGUMENTS + argument]
        children = children + trees.nodes["span"][children]
    return bool(trees.grammar.fits[info[:, TYPE], wanted].all())
