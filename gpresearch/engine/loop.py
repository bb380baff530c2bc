"""The one loop: select, vary, evaluate, survive."""

from collections.abc import Callable, Sequence
from typing import Any

from deap.base import Toolbox

from gpresearch.core.arrays import Ints
from gpresearch.core.population import Lineage, Population
from gpresearch.core.rng import Rng
from gpresearch.engine.state import State


def look_away(pool: Any, chosen: Ints | None = None) -> None:
    """The watcher of a run that tracks nothing."""


def breed(
    toolbox: Toolbox,
    count: int,
    rng: Rng,
    parents: Population,
    watch: Callable[..., None] = look_away,
) -> tuple[Lineage, Any]:
    """One generation's unscored children. `watch` sees them after each of the three stages."""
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
    return lineage, children


def run_until(
    stop: Callable[[State], str | None],
    state: State,
    toolbox: Toolbox,
    observers: Sequence[Callable[[State], None]],
    watch: Callable[..., None],
) -> str:
    """Advance the state until `stop` gives a reason, and return the reason."""
    while True:
        for observe in observers:
            observe(state)
        if reason := stop(state):
            return reason
        lineage, children = toolbox.breed(state.rng, state.population, watch)
        offspring = toolbox.evaluate(state.budget, children, lineage)
        state.advance(toolbox.survive(state.rng, lineage, offspring))
