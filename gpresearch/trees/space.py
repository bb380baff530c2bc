"""All the trees that a grammar allows within limits, and packing trees that come from outside."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from deap import gp

from gpresearch.core.errors import SettingsError, brief
from gpresearch.core.rng import Rng
from gpresearch.trees import text
from gpresearch.trees.grammar import Grammar, name_of
from gpresearch.trees.growth import Initialization, RampedHalfAndHalf
from gpresearch.trees.nodes import LARGEST_DEPTH, NODE, Limits, Trees, measure_all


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
        rows: list[tuple[int, int, int, float]] = []
        starts = [0]
        for individual in individuals:
            rows.extend(self._nodes(individual))
            starts.append(len(rows))
        trees = Trees(np.array(rows, NODE), np.array(starts), self.grammar, self.limits)
        measure_all(trees.nodes, 0, len(rows), self.grammar.info)
        over = np.flatnonzero((trees.sizes > self.limits.size) | (trees.depths > self.limits.depth))
        if len(over) and fallback is None:
            raise SettingsError(
                f"tree {over[0]} has {trees.sizes[over[0]]:,} nodes and depth "
                f"{trees.depths[over[0]]:,}, but max_size is {self.limits.size:,} and max_depth "
                f"{self.limits.depth:,}. Raise them."
            )
        return trees.replaced(over, fallback.take(over)) if fallback and len(over) else trees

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
