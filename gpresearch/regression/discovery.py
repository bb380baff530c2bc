"""One fit: a run of the loop on a table, from its settings to its model."""

import math
import signal
import threading
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Annotated, Any, cast

import joblib
import numpy as np
from pydantic import Field

from gpresearch.algebra.search import Search
from gpresearch.algebra.translation import STANDARD
from gpresearch.core.arrays import Floats
from gpresearch.core.errors import SettingsError
from gpresearch.core.jit import clock
from gpresearch.core.settings import Count, Integer, Number, Settings
from gpresearch.engine.execute import execute
from gpresearch.engine.plan import Plan
from gpresearch.engine.settings import Algorithm, Seed, Stop, Tracking
from gpresearch.engine.state import State
from gpresearch.problems import SymbolicRegression
from gpresearch.regression.model import Member, Model
from gpresearch.trees import Trees
from gpresearch.trees.primitives import Primitive

DEFAULT_SECONDS = 10.0
_SPOILT = 2.0
_ENDLESS = 10**9


class FitSettings(Settings):
    seed: Seed
    max_time: Annotated[Number, Field(gt=0)] | None = None
    max_evaluations: Count | None = None
    max_size: Count | None = None
    n_jobs: Annotated[Integer, Field(ge=-1024, le=256)] | None = 1
    primitives: Any = None

    @property
    def seconds(self) -> float:
        """A budget of evaluations alone is not cut short by the clock."""
        return self.max_time or (math.inf if self.max_evaluations else DEFAULT_SECONDS)


Progress = Callable[[float, int, Search], None]
"""Is told the seconds and the evaluations so far."""


def discover(
    inputs: Floats,
    target: Floats,
    features: Sequence[str],
    settings: FitSettings,
    weights: Floats | None = None,
    progress: Progress | None = None,
) -> Model:
    """After the first generation, Ctrl-C ends the search and still gives the best so far."""
    started = clock()
    if settings.n_jobs == 0:
        raise SettingsError("should be at least 1, or -1 for all cores.", "n_jobs")
    problem = SymbolicRegression(
        X=inputs,
        y=target,
        weights=weights,
        primitives=STANDARD if settings.primitives is None else settings.primitives,
        threads=min(joblib.effective_n_jobs(settings.n_jobs), 256),
    )
    stop = Stop(generations=_ENDLESS, evaluations=settings.max_evaluations)
    try:
        plan = Plan(problem, Algorithm(max_size=settings.max_size), stop, Tracking(track=[]))
    except SettingsError as error:
        key = {"stop.evaluations": "max_evaluations"}.get(error.key, error.key.split(".")[-1])
        raise SettingsError(error.reason.split(", or use")[0].rstrip(".") + ".", key) from None
    deadline = started + settings.seconds - _time_to_finish(*inputs.shape)
    with _Referee(started, deadline, progress) as referee:
        run = execute(plan, settings.seed, "fit", callback=referee)
        search = cast(Search, run.learner)
        trees, chosen = problem.finalists(search)
    front, chosen = _front(trees, problem.losses_on_all_rows(trees), chosen)
    return Model(
        features=list(features),
        primitives=_primitives_of(problem),
        front=front,
        chosen=chosen,
        seed=settings.seed,
        evaluations=run.evaluations,
        max_size=search.limits.size,
        stopped_by=referee.reason or run.stopped_by,
        seconds=clock() - started,
    )


def _front(trees: Trees, losses: Floats, chosen: int) -> tuple[list[Member], int]:
    """With sizes rising and losses falling, through the chosen formula; and that one's place."""
    sizes = trees.sizes
    if not losses.min(initial=np.inf) < np.inf:
        raise SettingsError("no formula has a finite error. Rescale the largest values.")
    # Rows that the search never saw can spoil a formula.
    rival = int(np.argmin(np.where(sizes <= sizes[chosen], losses, np.inf)))
    if not losses[chosen] <= _SPOILT * losses[rival] < np.inf:
        chosen = rival if losses[rival] < np.inf else int(losses.argmin())
    kept: list[int] = []
    for at in np.lexsort((losses, sizes)).tolist():
        displaces = at != chosen and sizes[at] <= sizes[chosen] and losses[at] <= losses[chosen]
        is_better = not kept or (losses[at] < losses[kept[-1]] and sizes[at] > sizes[kept[-1]])
        if is_better and losses[at] < np.inf and not displaces:
            kept.append(at)
    members = [Member(tree=trees.text(at), size=sizes[at], loss=losses[at]) for at in kept]
    return members, kept.index(chosen)


def _primitives_of(problem: SymbolicRegression) -> list[Any]:
    """Ours by their names, however they were given; the user's own as they came."""
    functions = (each.meaning for each in problem.grammar.symbols if each.arguments)
    return [
        function.name if isinstance(function, Primitive) else given
        for function, given in zip(functions, problem.primitives, strict=True)
    ]


def _time_to_finish(rows: int, columns: int) -> float:
    """Refitting the front, and scoring it on every row."""
    return 0.04 + 3e-5 * min(rows, 10_000) + rows * (2e-7 + 8e-9 * columns)


class _Referee:
    """Ends the run between generations, so that a budget of evaluations can repeat it."""

    def __init__(self, started: float, deadline: float, progress: Progress | None) -> None:
        self._started, self._deadline, self._progress = started, deadline, progress
        self._last, self._listening, self.reason = clock(), False, ""

    def __enter__(self) -> "_Referee":
        return self

    def __exit__(self, *_: object) -> None:
        if self._listening:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def __call__(self, state: State) -> bool:
        search, now = cast(Search, state.learner), clock()
        if state.generation == 0 and threading.current_thread() is threading.main_thread():
            self._listening = signal.getsignal(signal.SIGINT) is signal.default_int_handler
            if self._listening:
                signal.signal(signal.SIGINT, self._interrupt)
        if self._progress:
            self._progress(now - self._started, state.evaluations, search)
        if search.is_finished:
            self.reason = self.reason or "exact"
        elif 2 * now - self._last > self._deadline:
            self.reason = self.reason or "seconds"
        self._last = now
        return bool(self.reason)

    def _interrupt(self, _number: int, _frame: FrameType | None) -> None:
        if self.reason == "interrupt":
            raise KeyboardInterrupt
        self.reason = "interrupt"
