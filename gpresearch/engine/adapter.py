"""The adapter through which DEAP's operators, and any in their style, run in the loop."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from gpresearch.core.arrays import Ints
from gpresearch.core.errors import SettingsError, UserCodeError, brief
from gpresearch.core.population import Lineage, Population, Space
from gpresearch.core.rng import Rng, below, seed_globals, shuffle, uniforms
from gpresearch.core.usercode import UserFunction
from gpresearch.core.userfiles import FAILURES, describe_failure
from gpresearch.engine.individuals import Individuals
from gpresearch.selection import Selection
from gpresearch.trees import Trees

ARITIES = {"crossover": 2, "mutation": 1}


def _call(role: str, function: UserFunction, *arguments: Any) -> Any:
    try:
        return function.call(*arguments)
    except FAILURES as error:
        raise UserCodeError(f"{role} {function} raised {describe_failure(error)}") from error


@dataclass(frozen=True)
class AdaptedSelection:
    """`function(individuals, k)`, which returns k of them."""

    function: UserFunction
    individuals: Individuals
    rescaled_by: Selection | None = None
    """DEAP's wheels fail on zero, negative and minimised fitness, so they get these chances."""

    def __call__(self, rng: Rng, population: Population, count: int) -> Ints:
        seed_globals(rng)
        if self.rescaled_by:
            maximising = Individuals(self.individuals.make, minimize=False)
            candidates = maximising.of(population.genomes, self.rescaled_by.chances(population))
        else:
            # From the scores, as bloat control may have adjusted them.
            values = -population.score if self.individuals.minimize else population.score
            candidates = self.individuals.of(population.genomes, values)
        for index, candidate in enumerate(candidates):
            candidate.population_index = index  # survives cloning
        returned = _call("selection", self.function, candidates, count)
        try:
            picks = [individual.population_index for individual in returned]
        except (TypeError, AttributeError):
            raise UserCodeError(
                f"selection {self.function} should return a list of the individuals it was "
                f"given, but returned {brief(returned)}"
            ) from None
        if len(picks) == len(population) < count:
            # Picking without replacement runs out if the population is odd, or some have failed.
            picks += [picks[below(rng, len(population))] for _ in range(count - len(picks))]
        if len(picks) != count:
            raise UserCodeError(
                f"selection {self.function} was asked for {count} individuals, "
                f"but returned {len(picks)}"
            )
        chosen = np.array(picks, np.int64)
        # Some schemes return their picks in order of fitness, which would mate like with like.
        shuffle(rng, chosen)
        return chosen


@dataclass(frozen=True)
class AdaptedVariation:
    """`function(a, b)` or `function(a)`, which returns as many children."""

    role: str
    function: UserFunction
    individuals: Individuals
    space: Space

    def __call__(self, rng: Rng, pool: Any, lineage: Lineage, chance: float) -> Any:
        seed_globals(rng)
        parents, chosen = lineage.parents, lineage.chosen[: len(pool)]
        unchanged = ~pool.differs(parents.genomes, chosen)
        slots = self.individuals.of(pool, parents.fitness[chosen], unchanged)
        arity, call = ARITIES[self.role], partial(_call, self.role, self.function)
        varied = np.flatnonzero(
            (uniforms(rng, len(slots) // arity) < chance).repeat(arity)
        ).tolist()
        children = children_of(self.role, call, [slots[slot] for slot in varied], self.function)
        # A child over a limit gives way to the parent of its slot, so it goes back to its own.
        homes = {id(slots[slot]): slot for slot in varied}
        places = [homes.get(id(child), -1) for child in children]
        is_in_place = isinstance(pool, Trees) and sorted(places) == varied
        for slot, child in zip(places if is_in_place else varied, children, strict=True):
            slots[slot] = child
        try:
            return self.space.pack(slots, pool)
        except SettingsError as error:
            raise UserCodeError(f"{self.role} {self.function} made a bad child: {error}") from None


def children_of(role: str, function: Any, parents: list[Any], name: object) -> list[Any]:
    """Call a crossover on each pair of neighbours, or a mutation on each individual."""
    arity, children = ARITIES[role], list[Any]()
    for start in range(0, len(parents), arity):
        returned = function(*parents[start : start + arity])
        returned = tuple(returned) if isinstance(returned, Iterator) else returned
        if not isinstance(returned, tuple | list) or len(returned) != arity:
            wanted = "two children: `return a, b`" if arity == 2 else "a tuple: `return a,`"
            raise UserCodeError(
                f"{role} {name} should return {wanted}, but returned {brief(returned)}"
            )
        children += returned
    return children
