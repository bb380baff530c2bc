"""Carrying out a plan with one seed: the loop, with its probes attached."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

from gpresearch.core.errors import UserCodeError
from gpresearch.core.jit import clock
from gpresearch.core.population import Population
from gpresearch.core.rng import globals_preserved, stream
from gpresearch.engine import loop
from gpresearch.engine.kind import Chances
from gpresearch.engine.plan import Plan
from gpresearch.engine.probes import Champions, History
from gpresearch.engine.run import Run
from gpresearch.engine.state import Budget, State, stop_reason
from gpresearch.engine.trace import Trace
from gpresearch.schemata.fragments import RollingTracker
from gpresearch.schemata.replay import Replay
from gpresearch.schemata.tracker import Panel, SchemaTracker, empty_tables


def execute(
    plan: Plan,
    seed: int,
    run_id: str,
    initial: Any = None,
    callback: Callable[[State], Any] | None = None,
    trace: bool = False,
) -> Run:
    """One run. `initial` is a packed first population; by default it is drawn from the seed."""
    state = State(stream(seed, "breeding"), Budget(stream(seed, "fitness")), clock())
    state.learner = plan.problem.learner(plan.kind.space)
    algorithm, toolbox = plan.algorithm, plan.toolbox(learner=state.learner)
    history, champions = History(), Champions(algorithm.hall_of_fame)
    chances = plan.selection_law and _once_a_generation(plan.selection_law.chances)
    profile, tracker = plan.kind.profile(plan.tracking, chances), _tracker(plan, seed, chances)
    observers: list[Callable[[State], None]] = [
        history.observe,
        champions.observe,
        profile.observe,
    ]
    if tracker:
        observers.append(tracker.observe)
    tracer = Trace(toolbox, plan) if trace else None
    if tracer:
        observers.append(tracer.observe)

    rules = partial(stop_reason, plan.stop, plan.problem.minimizes, algorithm.children)

    def rules_and_callback(state: State) -> str | None:
        asked = callback and callback(state)
        return rules(state) or ("callback" if asked else None)

    uses_globals = plan.runs_user_code or plan.kind.uses_globals
    with globals_preserved() if uses_globals else nullcontext(), state.learner or nullcontext():
        try:
            if initial is None:
                initial = plan.kind.space.random(stream(seed, "initial"), algorithm.population)
            state.advance(toolbox.evaluate(state.budget, initial))
            del initial
            stopped_by = loop.run_until(
                rules_and_callback if callback else rules,
                state,
                toolbox,
                observers,
                tracker.watch if tracker else loop.look_away,
            )
        except UserCodeError as error:
            where = f"run {run_id} (seed {seed}), generation {state.generation + 1}"
            raise UserCodeError(f"{where}: {error}") from error.__cause__

    tables = profile.tables() | (tracker.tables() if tracker else empty_tables())
    tables["generations"] = history.table() | tables["generations"]
    if tracer:
        tables["trace"] = tracer.table()
    return Run(run_id, seed, plan, toolbox, state, stopped_by, champions.population, tables)


def _once_a_generation(chances_of: Chances) -> Chances:
    """Several probes ask about the same generation."""
    last: list[Any] = [None, None]

    def chances(population: Population) -> Any:
        if population.score is not last[0]:
            last[:] = population.score, chances_of(population)
        return last[1]

    return chances


def _tracker(
    plan: Plan, seed: int, chances: Chances | None
) -> SchemaTracker | RollingTracker | None:
    if plan.panel is None:
        return None
    algorithm, rng = plan.algorithm, stream(seed, "replay")

    def tracker_for(panel: Panel) -> SchemaTracker:
        theory, replay = plan.theory if panel is plan.panel else plan.theory_for(panel), None
        if plan.replays and not (chances and theory.complete):
            replay = Replay(plan.toolbox(by_law=True).breed, plan.replays, rng)
        return SchemaTracker(
            panel,
            theory.predictor(),
            chances,
            replay,
            algorithm.population,
            algorithm.elites,
        )

    return tracker_for(plan.panel) if plan.panel.names else RollingTracker(tracker_for)
