"""Getting jobs done: here while that is quickest, else by workers, on this machine or a cluster."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from gpresearch.core.jit import clock
from gpresearch.core.parcels import Parcel
from gpresearch.core.pools import Pool, cores, pool_for
from gpresearch.core.workers import TimeIsUp, WorkerLost, opened
from gpresearch.engine.plan import Plan
from gpresearch.engine.spread import Reach, can_spread
from gpresearch.study.jobs import Failed, Finished, Job, Paused, Runner, attempt, checkpoints_for

# With less work than this, starting workers costs more than it saves.
_SECONDS_WORTH_WORKERS = 5
_SECONDS_IN_A_TASK = 0.5
_DEATHS_TO_FAIL = 2
# After Ctrl-C, no more than this is still stored of what has only just arrived.
_BYTES_ON_THE_WAY_OUT = 50_000_000


@dataclass
class Dispatch:
    """`deliver` gets each job's outcome as soon as it is there, and `save` its checkpoints."""

    plans: Mapping[str, Plan]
    deliver: Callable[[Job, Finished | Failed], None]
    jobs: int | None = None
    """By default all cores, up to `most_workers`, if the work repays them."""
    most_workers: float = inf
    scheduler: str | None = None
    files: tuple[Path, ...] = ()
    time_limit: float | None = None
    is_lone: bool = False
    """Whether the study has just one run."""
    save: Callable[[Job, bytes], None] = lambda _job, _checkpoint: None
    saved: Callable[[Job], bytes | None] = lambda _job: None

    def run(self, jobs: list[Job]) -> None:
        workers = int(min(cores(self.jobs or -1), self.most_workers))
        waiting = deque(jobs)
        if (
            self.is_lone
            and jobs
            and not self.time_limit
            and (reach := self._reach(jobs[0], workers))
        ):
            with threadpool_limits(1):
                self._here(waiting.pop(), reach)
        elif not (self.time_limit or self.scheduler):
            self._here_while_quickest(waiting, workers)
        if waiting:
            runner = Runner(
                self.plans, Parcel(self.files if self.scheduler else ()), self.time_limit
            )
            with pool_for(runner, min(workers, len(waiting)), self.scheduler) as pool:
                _Flight(self, pool, waiting).run()

    def _reach(self, job: Job, workers: int) -> Reach | None:
        """A lone run shares out its own work, if it can."""
        plan = self.plans[job.label]
        if self.scheduler:
            spreads = plan.problem.is_costly and can_spread(plan.problem) and not plan.has_islands
            return Reach(1, self.scheduler, self.files) if spreads else None
        if plan.problem.runs_user_code and not self.jobs:
            return None  # in a worker, where a crash does no harm
        is_long = self.jobs or _rough_seconds(plan) >= _SECONDS_WORTH_WORKERS
        return Reach(workers if (is_long if plan.has_islands else plan.problem.is_costly) else 1)

    def _here(self, job: Job, reach: Reach) -> None:
        plan, job = self.plans[job.label], job._replace(checkpoint=self.saved(job))
        checkpoints = checkpoints_for(plan, job, lambda content: self.save(job, content))
        self.deliver(job, attempt(plan, job, checkpoints, reach))

    def _here_while_quickest(self, waiting: deque[Job], workers: int) -> None:
        total, began = len(waiting), clock()
        guesses = {label: _rough_seconds(plan) for label, plan in self.plans.items()}
        ahead = inf if self.jobs else sum(guesses[job.label] for job in waiting)
        # The user's own code may be of any length, or may crash, so by default it gets workers.
        is_known = not any(plan.problem.runs_user_code for plan in self.plans.values())
        with threadpool_limits(1):
            while waiting and (workers == 1 or (is_known and ahead < _SECONDS_WORTH_WORKERS)):
                self._here(waiting.popleft(), Reach())
                if (spent := clock() - began) > 1:
                    ahead = max(ahead, spent / (total - len(waiting)) * len(waiting))


def _rough_seconds(plan: Plan) -> float:
    """A lower guess: nothing says how long a fitness function takes."""
    generations = plan.stop.last_generation(plan.costs) or 1000
    is_slow = plan.runs_user_code or plan.problem.is_costly or plan.kind.has_sizes
    schemata = len(plan.panel.names) if plan.panel else 0
    return generations * (3e-5 + plan.costs.each * (2e-6 if is_slow else 3e-8 + schemata * 2e-9))


class _Flight:
    """Only a few tasks are out at a time, so that memory does not grow with the study."""

    def __init__(self, dispatch: Dispatch, pool: Pool, waiting: deque[Job]) -> None:
        self._dispatch, self._pool, self._waiting = dispatch, pool, waiting
        self._out: dict[Future[Any], list[Job]] = {}
        self._deaths: Counter[str] = Counter()
        self._seconds_each = inf

    def run(self) -> None:
        try:
            while self._waiting or self._out:
                while self._waiting and len(self._out) < 2 * self._pool.size:
                    jobs = self._next_jobs()
                    self._out[self._pool.submit(jobs)] = jobs
                for future in wait(self._out, 0.2, FIRST_COMPLETED).done:
                    self._land(future)
        except KeyboardInterrupt:
            room = _BYTES_ON_THE_WAY_OUT
            for future in [each for each in self._out if each.done()]:
                sizes = [
                    len(each) for each in self._pool.answers(future) if isinstance(each, bytes)
                ]
                if sum(sizes) <= room:
                    room -= sum(sizes)
                    self._land(future)
            raise

    def _next_jobs(self) -> list[Job]:
        """Several short runs of one configuration, where a task has a cost of its own."""
        waiting, pool = self._waiting, self._pool
        fair = len(waiting) / (2 * pool.size)
        most = min(pool.most_in_a_task, _SECONDS_IN_A_TASK / self._seconds_each, fair)
        jobs = [waiting.popleft()]
        while waiting and len(jobs) + 1 <= most and waiting[0].label == jobs[0].label:
            jobs.append(waiting.popleft())
        saved = self._dispatch.saved
        return [job._replace(checkpoint=job.checkpoint or saved(job)) for job in jobs]

    def _land(self, future: "Future[Any]") -> None:
        jobs, answers = self._out.pop(future), self._pool.answers(future)
        self._waiting.extendleft(reversed(jobs[len(answers) :]))
        for job, answer in zip(jobs, answers, strict=False):
            outcome = (
                self._after_loss(job, answer) if isinstance(answer, WorkerLost) else opened(answer)
            )
            self._seconds_each = inf
            if isinstance(outcome, Finished):
                self._seconds_each = outcome.summary["seconds"] + 1e-3
            if isinstance(outcome, Paused):
                self._dispatch.save(job, outcome.checkpoint)
                self._waiting.appendleft(job._replace(checkpoint=outcome.checkpoint))
            elif outcome is None:
                self._waiting.appendleft(job)
            else:
                self._dispatch.deliver(job, outcome)

    def _after_loss(self, job: Job, loss: WorkerLost) -> Failed | None:
        """A first death may be no fault of the run's, so it is tried again."""
        where = f"run {job.run_id} (seed {job.seed})"
        if isinstance(loss, TimeIsUp):
            return Failed(
                f"{where} passed the time_limit of {self._dispatch.time_limit:g} seconds."
            )
        self._deaths[job.run_id] += 1
        return Failed(f"{where}: {loss}") if self._deaths[job.run_id] >= _DEATHS_TO_FAIL else None
