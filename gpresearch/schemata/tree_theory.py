"""What the operators' laws predict for schemata over trees; docs/trees.md has the formulas."""

from dataclasses import dataclass

import numpy as np

from gpresearch.core.arrays import Array, Floats, Ints, Words
from gpresearch.core.jit import integer, lean_kernel
from gpresearch.core.population import Population
from gpresearch.core.schedules import Rate, rate_at
from gpresearch.schemata import counting
from gpresearch.schemata.tracker import Predict
from gpresearch.schemata.tree_panel import TreePanel, is_instance
from gpresearch.selection.ranked import NOBODY
from gpresearch.trees import Trees
from gpresearch.trees.crossover import (
    ANY,
    BELOW_ROOT,
    COMMON_REGION,
    NONE,
    SUBTREE,
    TreeCrossover,
    common_region,
)
from gpresearch.trees.mutation import TreeMutation
from gpresearch.trees.nodes import NODE, graft

# The exact sum builds every possible child. Past these sizes a generation is replayed instead.
MOST_DISTINCT_TREES = 400
MOST_DISTINCT_NODES = 700


@dataclass(frozen=True)
class TreeLaws:
    """How trees are varied. `None` stands for an operator that declares no law."""

    crossover: TreeCrossover | None
    crossover_rate: Rate
    mutation: TreeMutation | None
    mutation_rate: Rate
    universal: bool
    sums: bool
    """Whether exact sums, which are costly, are wanted."""


class TreeTheory:
    complete, newcomer = False, np.nan

    def __init__(self, panel: TreePanel, laws: TreeLaws) -> None:
        self._panel, self._laws = panel, laws
        self._method = laws.crossover.method if laws.crossover else None
        self._spared = np.array([self._spares(each.order) for each in panel.schemata])
        self._spared[[not each.has_fixed_shape for each in panel.schemata]] = np.nan
        links = np.array([max(len(each) - 1, 1) for each in panel.schemata])
        self._fragility = panel.defining_lengths / links
        self._shapes = None
        typed, one_point = panel.grammar.is_typed, self._method == COMMON_REGION
        if one_point and not (typed or laws.universal or np.isnan(self._spared).all()):
            self._shapes = TreePanel([each.shape for each in panel.schemata], panel.grammar)
        self._crosses = bool(laws.crossover_rate) and self._method != NONE
        by_points = self._method in (SUBTREE, BELOW_ROOT) and not typed
        self._has_formula = (
            laws.sums
            and not (laws.universal or laws.mutation_rate)
            and (one_point or by_points or not self._crosses)
        )

    def _spares(self, order: int) -> float:
        """The chance that a mutated instance is still one."""
        laws = self._laws
        spared = laws.mutation.spares(order) if laws.mutation else None
        if not laws.mutation_rate:
            return 1.0
        return np.nan if spared is None else spared

    def predictor(self) -> Predict:
        return self._predict

    def _predict(
        self, population: Population, reading: Words, chances: Floats | None, out: Floats
    ) -> None:
        out[counting.OCCURRENCES] = reading[out.shape[1] :, 0]
        if chances is None or not (self._shapes or self._has_formula):
            return
        rate = rate_at(self._laws.crossover_rate, population.generation)
        mass = self._mass(reading, population, chances)
        if self._shapes:
            same_shape = self._mass(self._shapes.reader()(population.genomes), population, chances)
            disruption = 1 - same_shape + self._fragility * (same_shape - mass)
            mutating = rate_at(self._laws.mutation_rate, population.generation)
            out[counting.SURVIVAL] = (1 - mutating * (1 - self._spared)) * (1 - rate * disruption)
        if self._has_formula:
            crossed = self._sum(population.genomes, chances) if self._crosses else (mass, mass**2)
            if crossed is not None:
                out[counting.UNCROSSED] = mass
                out[counting.CHILD] = mass + rate * (crossed[0] - mass)
                out[counting.BOTH] = mass**2 + rate * (crossed[1] - mass**2)

    def _mass(self, reading: Words, population: Population, chances: Floats) -> Floats:
        record = np.empty((counting.FIELDS, len(self._panel.names)))
        counting.describe(reading, population.fitness, chances, NOBODY, record)
        mass: Floats = record[counting.MASS]
        return mass

    def _sum(self, trees: Trees, chances: Floats) -> Floats | None:
        """For a crossed pair: the chance that a child, and that both, are instances."""
        _, firsts, which = np.unique(trees.hashes(), return_index=True, return_inverse=True)
        masses = np.bincount(which, chances).astype(float)
        trees, masses = trees.take(firsts[masses > 0]), masses[masses > 0]
        one_point = self._method == COMMON_REGION
        if len(trees) > MOST_DISTINCT_TREES or (
            len(trees.nodes) > MOST_DISTINCT_NODES and not one_point
        ):
            return None
        largest, panel = int(trees.sizes.max()), self._panel
        sums = np.zeros((3, len(panel.names)))
        _enumerate(
            trees.nodes,
            trees.starts,
            masses,
            self._method or 0,
            self._point_chances(trees),
            panel.grammar.info,
            *trees.limits,
            panel.steps,
            panel.layout,
            np.empty((2, largest), np.int64),
            np.empty(4 * largest, NODE),
            sums,
        )
        sums[:2] /= sums[2]
        return sums[:2]

    def _point_chances(self, trees: Trees) -> Floats:
        """The chance of each node to be its tree's crossover point."""
        assert self._laws.crossover is not None
        bias, is_function = self._laws.crossover.bias, trees.nodes["span"] > 1
        sizes = np.repeat(trees.sizes, trees.sizes)
        if self._method == BELOW_ROOT:
            chances = 1 / np.maximum(sizes - 1, 1)
            chances[trees.starts[:-1]] = 0
            return chances
        if bias == ANY:
            return 1 / sizes
        functions = np.repeat(
            np.add.reduceat(is_function, trees.starts[:-1], dtype=int), trees.sizes
        )
        for_leaves = np.where(functions > 0, 1 - bias, 1) / (sizes - functions)
        by_class: Floats = np.where(is_function, bias / np.maximum(functions, 1), for_leaves)
        return by_class


@lean_kernel
def _enumerate(
    nodes: Array,
    starts: Ints,
    masses: Floats,
    method: int,
    point_chances: Floats,
    info: Ints,
    max_size: int,
    max_depth: int,
    steps: Array,
    layout: Ints,
    points: Ints,
    children: Array,
    sums: Floats,
) -> None:
    """Add up, over all mates and points, the weight of one child matching, of both, and of all."""
    start, one_point, spares_roots = integer(0), method == COMMON_REGION, method == BELOW_ROOT
    for one in range(len(masses)):
        for other in range(one + 1):
            a, b = starts[one], starts[other]
            mates = masses[one] * masses[other] * (1 if one == other else 2)
            if one_point:
                ways = common_region(nodes, a, b, info, points)
            else:
                stuck = spares_roots and min(nodes[a].span, nodes[b].span) == 1
                ways = 0 if stuck else nodes[a].span * nodes[b].span
            for way in range(max(ways, 1)):
                if ways == 0:
                    in_a, in_b, weight = -1, -1, mates
                elif one_point:
                    in_a, in_b, weight = points[0, way], points[1, way], mates / ways
                else:
                    in_a, in_b = a + way // nodes[b].span, b + way % nodes[b].span
                    weight = mates * point_chances[in_a] * point_chances[in_b]
                second = graft(
                    nodes, a, in_a, nodes, in_b, info, max_size, max_depth, children, start
                )
                graft(nodes, b, in_b, nodes, in_a, info, max_size, max_depth, children, second)
                for schema in range(len(layout)):
                    first_in = is_instance(children, start, steps, layout, schema, info)
                    second_in = is_instance(children, second, steps, layout, schema, info)
                    sums[0, schema] += weight * (first_in + second_in) / 2
                    sums[1, schema] += weight * (first_in and second_in)
                    sums[2, schema] += weight
