"""Running a study's runs, here or on worker processes, and storing them as they finish."""

import json
import warnings
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from functools import lru_cache
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from gpresearch.core.errors import UserCodeError, UserError
from gpresearch.core.jit import clock
from gpresearch.core.tables import Table
from gpresearch.engine.execute import cores, execute
from gpresearch.engine.plan import Plan
from gpresearch.study import store
from gpresearch.study.design import Config, Study
from gpresearch.study.results import Results

# With less work than this, starting workers costs more than it saves.
_SECONDS_WORTH_WORKERS = 5

Progress = Callable[[int, int], None]


class Job(NamedTuple):
    config: Config
    seed: int
    run_id: str


# A run's id, with its summary and tables or with what went wrong.
Outcome = tuple[str, tuple[dict[str, Any], dict[str, Table]] | UserError]


def run_study(
    study: Study, folder: Path, jobs: int | None = None, progress: Progress | None = None
) -> Results:
    """Do the runs that the folder lacks. `progress` hears how many are finished, of how many."""
    cores(-1 if jobs is None else jobs, "--jobs")
    finished = store.prepare(folder, study)
    pending = [
        Job(config, seed, run_id)
        for config in study.configs
        for seed, run_id in zip(study.seeds, study.run_ids(config), strict=True)
        if run_id not in finished
    ]
    done, total = len(finished), len(finished) + len(pending)
    report = progress or (lambda _done, _total: None)
    report(done, total)
    writer = store.PartWriter(folder)
    by_id = {job.run_id: job for job in pending}
    try:
        with closing(_outcomes(study, pending, jobs)) as outcomes:
            for run_id, outcome in outcomes:
                if isinstance(outcome, UserError):
                    label = by_id[run_id].config.label
                    raise UserCodeError(
                        f"configuration '{label}', {outcome}"
                    ) from outcome.__cause__
                writer.add(*outcome)
                report(done := done + 1, total)
    except (UserCodeError, BrokenProcessPool) as error:
        died = "a worker process died, perhaps for lack of memory. Try --jobs 1."
        raise UserCodeError(
            f"{died if isinstance(error, BrokenProcessPool) else error}\n"
            f"{done:,} of {total:,} runs had finished, and are kept in {folder}."
        ) from error.__cause__
    finally:
        writer.flush()
    return Results(folder)


def _rough_seconds(plan: Plan) -> float:
    """A lower guess: nothing says how long a fitness function takes."""
    generations = plan.stop.last_generation(plan.costs) or 1000
    is_slow = plan.runs_user_code or plan.problem.is_costly or plan.kind.has_sizes
    schemata = len(plan.panel.names) if plan.panel else 0
    return generations * (3e-5 + plan.costs.each * (2e-6 if is_slow else 3e-8 + schemata * 2e-9))


def _outcomes(study: Study, pending: list[Job], jobs: int | None) -> Generator[Outcome, None, None]:
    """One for each job, as soon as it is done: a slow run must not hold back finished ones.

    Unless told otherwise, runs are done here until the rest prove to be worth workers.
    """
    workers, waiting, began = cores(jobs or -1), deque(pending), clock()
    ahead = inf if jobs else sum(_rough_seconds(job.config.plan) for job in pending)
    while waiting and (workers == 1 or len(waiting) == 1 or ahead < _SECONDS_WORTH_WORKERS):
        job = waiting.popleft()
        for_islands = workers if len(pending) == 1 and ahead >= _SECONDS_WORTH_WORKERS else 1
        yield _attempt(job.config.plan, job.seed, job.run_id, for_islands)
        if (spent := clock() - began) > 1:
            ahead = max(ahead, spent / (len(pending) - len(waiting)) * len(waiting))
    if waiting:
        yield from _on_workers(study, list(waiting), min(workers, len(waiting)))


def _on_workers(study: Study, pending: list[Job], workers: int) -> Generator[Outcome, None, None]:
    _compile_for(pending)
    shared = {
        config.label: (json.dumps(config.plan.spec()), study.context(config), config.plan.run_id(0))
        for config in study.configs
    }
    attempt = joblib.delayed(_attempt_in_worker)
    calls = (attempt(*shared[job.config.label], job.seed, job.run_id) for job in pending)
    with warnings.catch_warnings():
        # Stopping early is deliberate; joblib would warn of the results that go unused.
        warnings.filterwarnings("ignore", ".*adjusting the input task iterator")
        yield from joblib.Parallel(workers, return_as="generator_unordered", max_nbytes=None)(calls)


def _compile_for(pending: list[Job]) -> None:
    """Fill the kernel cache with one tiny generation, or every worker would compile it all."""
    spec = pending[0].config.plan.spec()
    tiny = {"population": 4, "elites": 0, "immigrants": 0, "islands": None, "polish": None}
    spec["algorithm"] |= tiny | {"replacement": None, "local_search": None}
    with suppress(UserError):  # it will come up again in a real run, with that run's name
        execute(Plan.from_spec(spec | {"stop": {"generations": 1}}), 0, "")


def _attempt(plan: Plan, seed: int, run_id: str, jobs: int = 1) -> Outcome:
    """A failure is returned, not raised, so that the runs sent along with it are not lost."""
    try:
        run = execute(plan, seed, run_id, jobs=jobs)
        summary_and_tables = run.summary(), run.tables
    except UserError as error:
        return run_id, error
    return run_id, summary_and_tables


def _attempt_in_worker(spec: str, context: str, first_id: str, seed: int, run_id: str) -> Outcome:
    plan = _plan_from(spec, first_id)
    if plan.run_id(seed, context) != run_id:
        return run_id, UserError("its code or data changed while the study was running.")
    return _attempt(plan, seed, run_id)


@lru_cache(maxsize=4)
def _plan_from(spec: str, _first_id: str) -> Plan:
    """The id keeps apart two versions of a user's code, as workers outlive a study."""
    return Plan.from_spec(json.loads(spec))
