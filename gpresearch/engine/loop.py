"""The one loop: select, vary, evaluate, survive."""

from collections.abc import Callable
from typing import Any

import numpy as np
from deap.base import Toolbox

from gpresearch.core.arrays import Ints
from gpresearch.core.population import Brood, Lineage, Population
from gpresearch.core.rng import Rng
from gpresearch.engine.state import State


def look_away(pool: Any, chosen: Ints | None = None) -> None:
    """The watcher of a run that tracks nothing."""


def breed(
    toolbox: Toolbox,
    brood: Brood,
    rng: Rng,
    parents: Population,
    watch: Callable[..., None] = look_away,
) -> tuple[Lineage, Any]:
    """One generation's unscored children, and any immigrants. `watch` sees each stage."""
    count = brood.children
    # Parents come in pairs, so an odd brood has one slot too many until crossover is done.
    lineage = Lineage(parents, toolbox.select(rng, parents, count + count % 2))
    pool = parents.genomes.take(lineage.chosen)
    watch(pool.head(count) if count % 2 else pool, lineage.chosen)
    pool = toolbox.mate(rng, pool, lineage)
    if count % 2:
        pool = pool.head(count)
    watch(pool)
    children = toolbox.mutate(rng, pool, lineage)
    watch(children)
    if brood.immigrants:
        immigrants = toolbox.immigrate(rng, brood.immigrants)
        watch(immigrants)
        children = children.joined(immigrants)
        # Where a later step needs a parent for each slot, any will do for an immigrant.
        stand_ins = np.arange(brood.immigrants) % len(parents)
        lineage.chosen = np.concatenate((lineage.chosen[:count], stand_ins))
    return lineage, children


def advance(state: State, toolbox: Toolbox, watch: Callable[..., None]) -> None:
    """Make the next generation."""
    lineage, children = toolbox.breed(state.rng, state.population, watch)
    offspring = toolbox.evaluate(state.budget, children, lineage)
    state.advance(toolbox.survive(state.rng, lineage, offspring))
