"""Carrying out a plan with one seed."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

from gpresearch.core.errors import SettingsError, UserCodeError
from gpresearch.core.rng import globals_preserved, stream
from gpresearch.engine.deme import Deme
from gpresearch.engine.islands.archipelago import Archipelago
from gpresearch.engine.plan import Plan
from gpresearch.engine.run import Run
from gpresearch.engine.state import State, stop_reason


def cores(jobs: int, key: str = "jobs") -> int:
    if jobs < 1 and jobs != -1:
        raise SettingsError(f"should be at least 1, or -1 for all cores, got {jobs}.", key)
    if jobs > 0:
        return jobs
    from joblib import cpu_count

    return int(cpu_count())


def execute(
    plan: Plan,
    seed: int,
    run_id: str,
    initial: Any = None,
    callback: Callable[[State], Any] | None = None,
    trace: bool = False,
    jobs: int = 1,
) -> Run:
    """One run. `initial` is a packed first population; by default it is drawn from the seed.

    Islands are spread over `jobs` processes.
    """
    if trace and not plan.is_plain:
        raise SettingsError("only the plain generational algorithm can be traced.", "trace")
    rules = partial(
        stop_reason, plan.stop, plan.stop.target_score(plan.problem.minimizes), plan.costs.each
    )

    def rules_and_callback(state: State) -> str | None:
        asked = callback and callback(state)
        return rules(state) or ("callback" if asked else None)

    world = (
        Archipelago(plan, seed, jobs, bool(callback))
        if plan.has_islands
        else Deme(plan, seed, trace)
    )
    state, size = world.state, plan.algorithm.population
    with (
        globals_preserved() if plan.uses_globals else nullcontext(),
        state.learner or nullcontext(),
    ):
        try:
            if initial is None:
                initial = plan.kind.space.random(stream(seed, "initial"), size)
            world.start(initial.head(size))
            del initial
            stopped_by = world.run_until(rules_and_callback if callback else rules)
        except UserCodeError as error:
            where = f"run {run_id} (seed {seed}), generation {state.generation + 1}"
            raise UserCodeError(f"{where}: {error}") from error.__cause__
        return Run(run_id, seed, plan, world.toolbox, state, stopped_by, world.ending())
