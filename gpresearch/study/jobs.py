"""One attempt at one run, in this process or in a worker, and what can come of it."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from gpresearch.core.environment import environment
from gpresearch.core.errors import SettingsError, UserError
from gpresearch.core.jit import clock, told_of_pauses
from gpresearch.core.parcels import Parcel
from gpresearch.core.tables import Table
from gpresearch.core.userfiles import describe_failure
from gpresearch.core.workers import set_deadline
from gpresearch.engine.checkpoints import Checkpoints
from gpresearch.engine.execute import execute
from gpresearch.engine.plan import Plan
from gpresearch.engine.spread import Reach


class Job(NamedTuple):
    label: str
    seed: int
    run_id: str
    until: int | None = None
    """The last generation, in place of the rules that would end the run."""
    checkpoint: bytes | None = None


class Finished(NamedTuple):
    summary: dict[str, Any]
    tables: dict[str, Table]


class Failed(NamedTuple):
    reason: str


class Paused(BaseException):
    """A run that is to go on from this checkpoint. It must not be taken for an error."""

    def __init__(self, checkpoint: bytes) -> None:
        super().__init__(checkpoint)
        self.checkpoint = checkpoint


Outcome = Finished | Failed | Paused


def checkpoints_for(plan: Plan, job: Job, save: Callable[[bytes], None]) -> Checkpoints | None:
    if plan.problem.learns:
        return None
    with suppress(SettingsError):  # one that is damaged, or of another version, only costs time
        return Checkpoints(save, job.run_id, job.checkpoint)
    return Checkpoints(save, job.run_id)


def attempt(
    plan: Plan, job: Job, checkpoints: Checkpoints | None, reach: Reach
) -> Finished | Failed:
    try:
        plan = plan if job.until is None else plan.until(job.until)
        run = execute(plan, job.seed, job.run_id, reach=reach, checkpoints=checkpoints)
        return Finished(run.summary() | {"environment": _environment()}, run.tables)
    except OSError:
        raise  # a full disk is no fault of this run's
    except UserError as error:
        return Failed(str(error))
    except Exception as error:
        return Failed(f"run {job.run_id} (seed {job.seed}) raised {describe_failure(error)}")


@lru_cache(maxsize=1)
def _environment() -> str:
    return json.dumps(environment())


class Runner:
    """The workers' side. It writes nothing: a long run comes back now and then, to be saved."""

    def __init__(self, plans: Mapping[str, Plan], parcel: Parcel, time_limit: float | None) -> None:
        self._specs = {label: (plan.spec(), plan.run_id(0)) for label, plan in plans.items()}
        self._parcel, self._time_limit = parcel, time_limit
        self._plans: dict[str, Plan] = {}

    def _plan(self, label: str) -> Plan:
        if label not in self._plans:
            spec, first_id = self._specs[label]
            plan = Plan.from_spec(self._parcel.localised(spec))
            if plan.run_id(0) != first_id:
                raise UserError(
                    "a worker found other code, data or defaults than the study began with. Was a "
                    "file edited, or has the worker another version of gpresearch?"
                )
            # For good, and after the user's imports, which may bring another library.
            threadpool_limits(1)
            self._plans = dict(list(self._plans.items())[-3:]) | {label: plan}
        return self._plans[label]

    def __call__(self, job: Job) -> Outcome:
        plan = self._plan(job.label)
        checkpoints = checkpoints_for(plan, job, _pause)
        try:
            with _within(self._time_limit, checkpoints.seconds if checkpoints else 0.0):
                return attempt(plan, job, checkpoints, Reach())
        except Paused as pause:
            return pause


def _pause(checkpoint: bytes) -> None:
    raise Paused(checkpoint)


@contextmanager
def _within(limit: float | None, spent: float) -> Iterator[None]:
    """The worker is killed when the time is up. Compiling does not count."""
    if limit is None:
        yield
        return
    left, since = limit - spent, clock()

    def on_pause(begins: bool) -> None:
        nonlocal left
        if begins:
            left = limit - spent - (clock() - since)
        set_deadline(None if begins else max(left, 0))

    on_pause(False)
    with told_of_pauses(on_pause):
        yield
