"""Watched runs as a result folder, with its report."""

import hashlib
import json
import warnings
from itertools import count
from pathlib import Path
from typing import Any

from gpresearch.bridge.watched import WatchedRun
from gpresearch.core.errors import SettingsError, UserError
from gpresearch.core.usercode import find_function
from gpresearch.engine.operators import unwrap
from gpresearch.engine.predictions import verdicts
from gpresearch.report.page import write_report
from gpresearch.study import layout, store
from gpresearch.study.results import Results


def write_folder(runs: list[WatchedRun], wanted: Path, title: str, level: float) -> Path:
    why = " ".join(set(verdicts(runs, level).get("note", [])))
    settings = _settings(runs[0])
    if any(_settings(run) != settings for run in runs):
        raise SettingsError("these runs differ in their settings. Report on each kind by itself.")
    stored = {_run_id(run): run for run in runs}
    first, folder = runs[0], _free(wanted, set(stored))
    size = settings["algorithm"]["population"]
    config = layout.StoredConfig(
        label="script",
        variant="default",
        swept={},
        settings=settings,
        genome=first.kind.name,
        minimize=first.problem.minimizes,
        optimum=None,
        family="script",
        costs=(size, first.laws.children or size - first.laws.elites),
        without_law=first.without_law,
        runs=list(stored),
    )
    manifest = layout.Manifest(
        title=title,
        seeds=list(range(len(runs))),
        level=level,
        configs=[config],
        is_watched=True,
        why_no_verdict=why,
        **store.provenance(Path.cwd()),
    )
    finished = set(Results(folder).runs["run"]) if (folder / layout.MANIFEST).exists() else set()
    store.publish_manifest(folder, manifest)
    writer = store.PartWriter(folder)
    for run_id in (each for each in stored if each not in finished):
        run = stored[run_id]
        writer.add({"run": run_id, **run.summary()}, run.tables(run_id, predicted=not why))
    writer.flush()
    write_report(Results(folder))
    return folder / "report.html"


def _settings(run: WatchedRun) -> dict[str, Any]:
    evaluate = unwrap(getattr(run.laws.toolbox, "evaluate", None))[0]
    return {
        "problem": {"name": find_function(evaluate).reference if evaluate else "unknown"},
        "algorithm": {"population": run.size, **run.laws.spec()},
        "stop": {},
        "schemata": {"replays": run.replays},
    }


def _run_id(run: WatchedRun) -> str:
    """Of all that was recorded, as nothing else tells two runs of a script apart."""
    digest = hashlib.sha256(json.dumps([run.seed, _settings(run), run.why_no_law]).encode())
    for table in run.tables("").values():
        for column in table.values():
            digest.update(
                repr(column.names).encode() if isinstance(column, tuple) else column.tobytes()
            )
    return digest.hexdigest()[:16]


def _free(wanted: Path, run_ids: set[str]) -> Path:
    """To refuse would lose the runs, which exist only in the script's memory."""
    for number in count(1):
        folder = (
            wanted.resolve().with_name(f"{wanted.resolve().name}-{number}")
            if number > 1
            else wanted
        )
        try:
            if store.is_unused(folder) or set(Results(folder).runs["run"]) <= run_ids:
                break
        except UserError:
            continue
    if folder != wanted:
        warnings.warn(f"{wanted} holds something else, so {folder} is used.", stacklevel=1)
    return folder
