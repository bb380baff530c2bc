"""`evolve`: one run, from Python."""

import hashlib
import inspect
import secrets
from collections.abc import Callable, Iterable, Mapping, Sized
from pathlib import Path
from typing import Any

from deap.base import Toolbox

from gpresearch.core.errors import SettingsError, suggest
from gpresearch.core.pools import cores
from gpresearch.core.settings import Integer, Settings, at_key
from gpresearch.engine import toolboxes
from gpresearch.engine.checkpoints import header_of, in_file
from gpresearch.engine.execute import execute
from gpresearch.engine.plan import Plan
from gpresearch.engine.run import Run
from gpresearch.engine.settings import TABLES, Algorithm, Seed, Stop, Tracking
from gpresearch.engine.spread import Reach
from gpresearch.engine.state import State
from gpresearch.problems import PROBLEMS
from gpresearch.problems.iohprofiler import adopted


class _Call(Settings):
    seed: Seed | None
    jobs: Integer
    scheduler: str | None
    checkpoint: Path | None


def evolve(
    problem: Any = None,
    *,
    seed: int | None = None,
    schemata: Any = None,
    initial: Iterable[Any] | None = None,
    toolbox: Toolbox | None = None,
    callback: Callable[[State], Any] | None = None,
    trace: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    checkpoint: str | Path | None = None,
    **settings: Any,
) -> Run:
    """Run an evolutionary algorithm once, with its instruments on.

    Args:
        problem: A problem from `gpresearch.problems`, its name or table, or one of ioh's. It
            may be left out if the toolbox has `evaluate`.
        seed: Fixes everything random. By default a fresh one, kept as `run.seed`.
        schemata: The patterns to track; `[]` turns tracking off. Or a dict of the keys of
            `[schemata]`.
        initial: The first population, as text or as sequences.
        toolbox: A DEAP toolbox, whose `select`, `mate`, `mutate` and `population` are used
            wherever no keyword says otherwise.
        callback: Called with the state after each generation; a true result ends the run.
        trace: Record every individual's parent and cuts, as `run.trace`.
        jobs: Processes to spread islands over, or else costly evaluations; -1 is all cores.
        scheduler: The address of a Dask scheduler, to spread evaluations over its workers.
        checkpoint: A file that the run is saved to, and goes on from if it exists. None of these
            three changes the result.
        settings: Any keys of a study file's `[algorithm]`, `[stop]` and `[schemata]`.

    Raises:
        SettingsError: Before the run starts, for any mistake in the above.
        UserCodeError: If a function of yours raises, or returns something unusable.
    """
    call = _Call(seed=seed, jobs=jobs, scheduler=scheduler, checkpoint=checkpoint)  # type: ignore[arg-type]
    reach, file = Reach(cores(call.jobs), call.scheduler), call.checkpoint
    seed = _fresh_seed(file) if call.seed is None else call.seed
    if schemata is not None:
        settings |= schemata if isinstance(schemata, Mapping) else {"track": schemata}
    if toolbox is not None:
        settings = toolboxes.operators_in(toolbox) | settings
    first: Any = initial if initial is None or isinstance(initial, Sized) else list(initial)
    if first is not None and not len(first):
        raise SettingsError("needs at least one individual.", "initial")
    if first is not None and len(first) != settings.setdefault("population", len(first)):
        raise SettingsError(
            f"has {len(first)} individuals, but population is {settings['population']}.", "initial"
        )
    algorithm, stop, tracking = split_keywords(settings)
    if first is None and toolbox is not None:
        first = toolboxes.first_population(toolbox, algorithm.population, seed)
        algorithm = algorithm.model_copy(update={"population": len(first)}) if first else algorithm
    sample = next(iter(first)) if isinstance(first, Iterable) else None
    if problem is None:
        problem = toolboxes.problem_in(toolbox, sample)
    with at_key("problem"):
        problem = PROBLEMS.build(adopted(problem))
    plan = Plan(problem, algorithm, stop, tracking, toolboxes.class_of(sample, problem))

    genomes, digest = None, hashlib.sha256()
    if first is not None:
        with at_key("initial"):
            genomes = plan.kind.space.pack(first)
        for index in range(len(genomes)):
            digest.update(genomes.text(index).encode())
    context = digest.hexdigest()
    checkpoints = in_file(file, plan, seed, f"{context}/{trace}") if file else None
    run_id = plan.run_id(seed, context)
    return execute(plan, seed, run_id, genomes, callback, trace, reach, checkpoints)


def _fresh_seed(checkpoint: Path | None) -> int:
    if checkpoint and checkpoint.exists():
        return int(header_of(checkpoint.read_bytes())["seed"])
    return secrets.randbits(32)


def split_keywords(settings: Mapping[str, Any]) -> tuple[Algorithm, Stop, Tracking]:
    """Deal keywords out to the tables that they belong to."""
    known = {key for model in TABLES.values() for key in model.model_fields}
    for key in settings:
        if key not in known:
            others = inspect.signature(evolve).parameters.keys() - {"settings"}
            raise SettingsError(f"unknown keyword. {suggest(key, known.union(others))}", key)

    def keys_of(model: type[Settings]) -> dict[str, Any]:
        return {key: value for key, value in settings.items() if key in model.model_fields}

    return Algorithm(**keys_of(Algorithm)), Stop(**keys_of(Stop)), Tracking(**keys_of(Tracking))
