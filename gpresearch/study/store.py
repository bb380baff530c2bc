"""Writing a result folder. Whatever is published appears whole, by a rename."""

import os
import platform
import shutil
import subprocess
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import tomli_w

from gpresearch.core.errors import UserError
from gpresearch.core.tables import Table, row_count, to_arrow
from gpresearch.core.text import publish
from gpresearch.core.usercode import with_paths
from gpresearch.study import layout
from gpresearch.study.design import Study
from gpresearch.study.results import Results

# A part is published once it is this large or this old, which bounds memory and loss alike.
ROWS_IN_A_PART = 1_000_000
SECONDS_IN_A_PART = 5.0

_RECORDED_PACKAGES = ("gpresearch", "deap", "numba", "numpy", "pandas", "pyarrow", "scipy")


def prepare(folder: Path, study: Study) -> set[str]:
    """Make the folder ready for the study, and return the ids of its runs that are there already.

    Refuses a folder that holds anything else.
    """
    if study.path == (folder / layout.RESOLVED_STUDY).resolve():
        raise UserError(f"{study.path} is the record of {folder}. Run it into another folder.")
    copies = _copies(study)
    manifest = _manifest(study, copies)
    finished: set[str] = set()
    if (folder / layout.MANIFEST).exists():
        stored = Results(folder)
        finished = set(stored.runs["run"])
        foreign = finished - {run for config in manifest.configs for run in config.runs}
        if foreign:
            raise UserError(
                f"{folder} holds {len(foreign):,} runs of a different study "
                f"({_difference(stored.manifest, manifest)}). Nothing was changed. "
                "Choose another folder with --out, or delete this one."
            )
    elif not is_unused(folder):
        raise UserError(
            f"{folder} exists and is not a result folder. Name a new or empty one with --out."
        )
    publish_manifest(folder, manifest)
    for source, name in copies.items():
        publish(folder / name, source.read_bytes())
    publish(folder / layout.RESOLVED_STUDY, _resolved(study, manifest, copies).encode())
    return finished


def publish_manifest(folder: Path, manifest: layout.Manifest) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    publish(folder / layout.MANIFEST, manifest.model_dump_json(indent=1).encode())


def is_unused(folder: Path) -> bool:
    if not folder.is_dir():
        return not folder.exists()
    return all(entry.name.startswith(".") for entry in folder.iterdir())


def _copies(study: Study) -> dict[Path, str]:
    """Where each of the user's files goes. They keep their places relative to each other."""
    if not study.files:
        return {}
    root = os.path.commonpath([path.parent for path in study.files])
    return {path: f"{layout.CODE}/{path.relative_to(root).as_posix()}" for path in study.files}


def _manifest(study: Study, copies: dict[Path, str]) -> layout.Manifest:
    return layout.Manifest(
        title=study.title,
        seeds=study.seeds,
        level=study.level,
        configs=[
            layout.StoredConfig(
                label=config.label,
                variant=config.variant,
                swept=config.swept,
                settings=with_paths(config.plan.spec(), copies.__getitem__),
                genome=config.plan.kind.name,
                minimize=config.plan.problem.minimizes,
                optimum=config.plan.problem.optimum,
                family=config.plan.problem.family or config.plan.problem.spec()["name"],
                costs=config.plan.costs,
                has_islands=config.plan.has_islands,
                is_relative=config.plan.problem.is_relative,
                measures=config.plan.measures,
                without_law=[each.role for each in config.plan.choices if not each.law],
                audited=config.plan.audited,
                runs=study.run_ids(config),
            )
            for config in study.configs
        ],
        files={copies[path]: digest for path, digest in study.files.items()},
        notes=study.notes,
        **provenance(study.path.parent),
    )


def provenance(folder: Path) -> dict[str, Any]:
    """The manifest's record of the environment, for code that lives in this folder."""
    packages = {package: version(package) for package in _RECORDED_PACKAGES}
    return {
        "versions": {"python": platform.python_version()} | packages,
        "platform": platform.platform(),
        "git_commit": _git_commit(folder),
    }


def _git_commit(folder: Path) -> str | None:
    if not (git := shutil.which("git")):
        return None
    command = [git, "rev-parse", "--verify", "HEAD"]
    answer = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return answer.stdout.strip() or None


def _resolved(study: Study, manifest: layout.Manifest, copies: dict[Path, str]) -> str:
    document = {
        "title": study.title,
        "seeds": study.seeds,
        "level": study.level,
        "files": [copies[path] for path in study.extra_files],
        "variants": [{"name": config.label, **config.settings} for config in manifest.configs],
    }
    heading = "# The study as it was run: a variant for each configuration, with every default.\n"
    return heading + tomli_w.dumps(document)


def _difference(old: layout.Manifest, new: layout.Manifest) -> str:
    changed = [name for name, digest in old.files.items() if new.files.get(name, digest) != digest]
    if changed:
        return f"{changed[0].removeprefix(layout.CODE + '/')} has changed"
    if not set(old.seeds) <= set(new.seeds):
        return "it has other seeds"
    return "its settings differ" if old.title == new.title else f"titled '{old.title}'"


class PartWriter:
    """Gathers finished runs, and publishes them many to a part."""

    def __init__(self, folder: Path) -> None:
        self._parts = folder / layout.PARTS
        self._summaries: list[dict[str, Any]] = []
        self._tables: dict[str, list[pa.Table]] = {}
        self._rows, self._published = 0, time.monotonic()

    def add(self, summary: dict[str, Any], tables: dict[str, Table]) -> None:
        converted = {name: to_arrow(table) for name, table in tables.items()}
        for name, table in converted.items():
            self._tables.setdefault(name, []).append(table)
        self._summaries.append(summary)
        self._rows += sum(map(row_count, tables.values()))
        if self._rows >= ROWS_IN_A_PART or time.monotonic() - self._published > SECONDS_IN_A_PART:
            self.flush()

    def flush(self) -> None:
        if not self._summaries:
            return
        name = self._summaries[0]["run"]
        draft = self._parts / f".{name}.{os.getpid()}"
        draft.mkdir(parents=True, exist_ok=True)
        tables = {
            key: pa.concat_tables(pieces, promote_options="default").unify_dictionaries()
            for key, pieces in self._tables.items()
        }
        columns = dict.fromkeys(key for summary in self._summaries for key in summary)
        tables["runs"] = pa.table(
            {key: [row.get(key) for row in self._summaries] for key in columns}
        )
        for key, table in tables.items():
            repetitive = [each.name for each in table.schema if not pa.types.is_floating(each.type)]
            pq.write_table(
                table,
                draft / f"{key}.parquet",
                compression="zstd",
                use_dictionary=repetitive,
                write_statistics=False,
                write_page_checksum=True,
            )
        self._summaries, self._tables, self._rows = [], {}, 0
        draft.rename(self._parts / name)
        self._published = time.monotonic()
