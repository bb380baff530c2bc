"""Reading a result folder. Nothing here runs any code of the study's."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gpresearch.core.errors import UserError
from gpresearch.schemata import evidence
from gpresearch.schemata.verdicts import verdict_table
from gpresearch.study.layout import part_folders, read_manifest

ROWS_IN_A_CHUNK = 500_000

_RUN_COLUMNS = ("best", "best_fitness", "evaluations", "generations", "stopped_by", "seconds")


def load(folder: str | Path) -> "Results":
    """Open the results that `gpresearch run` left in a folder."""
    return Results(Path(folder))


class Results:
    """A study's finished runs, in the study's order. Each table is read when first used."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        self.title = self.manifest.title
        self._parts = part_folders(folder)

    def __repr__(self) -> str:
        return f"<Results {self.title!r}: {len(self.runs):,} of {self.planned_runs:,} runs>"

    @property
    def planned_runs(self) -> int:
        return len(self.manifest.configs) * len(self.manifest.seeds)

    @cached_property
    def _summaries(self) -> dict[str, tuple[Path, dict[str, Any]]]:
        return {
            row["run"]: (part, row)
            for part in self._parts
            for row in _read(part / "runs.parquet").to_pylist()
        }

    @cached_property
    def runs(self) -> pd.DataFrame:
        """One row for each finished run."""
        from gpresearch.study.document import as_text

        configs = self.manifest.configs
        swept = {key: [config.swept[key] for config in configs] for key in configs[0].swept}
        for key, values in swept.items():
            if not all(isinstance(value, int | float) for value in values):
                swept[key] = [as_text(value) for value in values]
        rows = [
            {"run": run, "config": config.label, "variant": config.variant, "seed": seed}
            | {key: values[index] for key, values in swept.items()}
            | self._summaries[run][1]
            for index, config in enumerate(configs)
            for seed, run in zip(self.manifest.seeds, config.runs, strict=True)
            if run in self._summaries
        ]
        columns = ["run", "config", "variant", "seed", *swept, *_RUN_COLUMNS]
        return pd.DataFrame(rows, columns=None if rows else columns)

    @cached_property
    def generations(self) -> pd.DataFrame:
        """Fitness and diversity, one row for each run and generation."""
        return self._whole("generations")

    @cached_property
    def schemata(self) -> pd.DataFrame:
        """Counts and predictions, one row for each run, generation and tracked schema."""
        return self._whole("schemata")

    @cached_property
    def ledger(self) -> pd.DataFrame:
        """Instances selected, lost and gained on the way from each generation to the next."""
        return self._whole("ledger")

    @cached_property
    def audit(self) -> pd.DataFrame:
        """For each run, what each operator with a claimed law did, and what that law expects."""
        return self._whole("audit")

    @cached_property
    def islands(self) -> pd.DataFrame:
        """The rows of `generations` for each island, where there are any."""
        return self._whole("islands")

    @cached_property
    def island_schemata(self) -> pd.DataFrame:
        """The same for `schemata`."""
        return self._whole("island_schemata")

    @cached_property
    def alleles(self) -> pd.DataFrame:
        """The frequency of ones by run, generation and locus."""
        return self._whole("alleles")

    @cached_property
    def sizes(self) -> pd.DataFrame:
        """How many trees of each size every run had in each generation."""
        return self._whole("sizes")

    @cached_property
    def depths(self) -> pd.DataFrame:
        """The same for depths."""
        return self._whole("depths")

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """Each configuration's test against Holland's bound, and against the exact expectation."""
        found: dict[str, Any] = {config.label: None for config in self.manifest.configs}
        # Each island breeds, and is replayed, on its own, so its own rows are what is tested.
        whole = {config.label for config in self.manifest.configs if not config.has_islands}
        for label, rows in chain(
            self.chunks("schemata", evidence.COLUMNS, whole),
            self.chunks("island_schemata", evidence.COLUMNS),
        ):
            more = evidence.evidence_of(rows)
            found[label] = more if found[label] is None else found[label] + more
        for label, rows in self.chunks("audit"):
            found[label] = replace(found[label], audit=pd.concat([found[label].audit, rows]))
        return verdict_table(found, self.manifest.level)

    def schema(self, pattern: str, config: str | None = None) -> pd.DataFrame:
        """The rows of `schemata` for a schema that was not tracked, found by rerunning each seed.

        A schema chosen after the runs describes them, but cannot test the theorem. Unlike the
        rest of this class, this runs the copy of the study's code that is in the folder.
        """
        from gpresearch.study.hindsight import follow

        return follow(self, pattern, config)

    def to_iohanalyzer(self, path: str | Path) -> Path:
        """Write each finished run's best fitness so far as IOHanalyzer's CSV."""
        from gpresearch.study.export import export_study

        return export_study(self, Path(path))

    def chunks(
        self,
        table: str,
        columns: Sequence[str] | None = None,
        labels: Collection[str] | None = None,
    ) -> Iterator[tuple[str, pd.DataFrame]]:
        """A table too large for memory, in pieces: a configuration's label, and whole runs of it.

        The pieces do not depend on how the runs happened to be stored.
        """
        held: list[pa.Table] = []
        current, rows = "", 0
        for label, piece in self._pieces(table, columns, labels):
            if rows and (label != current or rows >= ROWS_IN_A_CHUNK):
                yield current, _frame(held)
                held, rows = [], 0
            if len(piece):
                held.append(piece)
                current, rows = label, rows + len(piece)
        if rows:
            yield current, _frame(held)

    def first_run(self, table: str, columns: Sequence[str], label: str) -> pd.DataFrame:
        """The rows of a configuration's first finished run."""
        return _frame([next(self._pieces(table, columns, [label]))[1]])

    def _whole(self, table: str) -> pd.DataFrame:
        pieces = [piece for _, piece in self._pieces(table, None)]
        return _frame(pieces) if pieces else pd.DataFrame({"run": []})

    def _pieces(
        self, table: str, columns: Sequence[str] | None, labels: Collection[str] | None = None
    ) -> Iterator[tuple[str, pa.Table]]:
        """Each run's rows, with its configuration's label."""

        @lru_cache(maxsize=4)
        def part_by_run(part: Path) -> tuple[pa.Table, dict[str, tuple[int, int]]]:
            rows = _read(part / f"{table}.parquet", columns and ["run", *set(columns) - {"run"}])
            run = rows["run"].combine_chunks()
            starts = np.flatnonzero(np.diff(run.indices.to_numpy(), prepend=-1))
            spans = zip(starts, np.diff(starts, append=len(rows)), strict=True)
            return rows, dict(zip(run.take(starts).to_pylist(), spans, strict=True))

        for config in self.manifest.configs:
            if table not in config.tables or (labels is not None and config.label not in labels):
                continue
            for run in filter(self._summaries.__contains__, config.runs):
                rows, spans = part_by_run(self._summaries[run][0])
                yield config.label, rows.slice(*spans.get(run, (0, 0)))


def _read(path: Path, columns: Any = None) -> pa.Table:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return file.read(columns)
    except (OSError, pa.ArrowException) as error:
        raise UserError(
            f"{path} is damaged or missing ({str(error).splitlines()[0]}). Delete the folder "
            f"{path.parent}, and run the study again to replace its runs."
        ) from None


def _frame(pieces: list[pa.Table]) -> pd.DataFrame:
    frame: pd.DataFrame = pa.concat_tables(pieces, promote_options="default").to_pandas()
    for name in {"run", "schema"} & set(frame):
        # A part's list of labels also covers its other runs; keep ours, in order of appearance.
        labels = frame[name].cat
        frame[name] = labels.set_categories(labels.categories[pd.unique(labels.codes)])
    return frame
