"""What was seen of one run of a script, as plain data."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpresearch.core.tables import Labels, Table, row_count, to_frame
from gpresearch.schemata.evidence import Evidence, evidence_of
from gpresearch.schemata.tracker import SOURCES

_PREDICTIONS = (
    "holland",
    "exact",
    "variance",
    "selection_effect",
    "crossover_effect",
    "mutation_effect",
)


@dataclass(frozen=True)
class Recording:
    seed: int
    """Stands for the script's own, which is unknown: equal runs have equal ones."""
    why_no_law: str
    config: dict[str, Any]
    """Fields of a stored configuration."""
    summary: dict[str, Any]
    recorded: dict[str, Table]

    def tables(self, run_id: str, predicted: bool = True) -> dict[str, Table]:
        """A law that fails in one generation is trusted in none."""
        tables = dict(self.recorded)
        if self.why_no_law or not predicted:
            rows = row_count(tables["schemata"])
            blanks: Table = dict.fromkeys(_PREDICTIONS, np.full(rows, np.nan))
            blanks["source"] = Labels(np.full(rows, -1, np.int8), SOURCES)
            tables["schemata"] = tables["schemata"] | blanks
        return {
            name: {"run": Labels.constant(run_id, row_count(table)), **table}
            for name, table in tables.items()
        }

    def evidence(self) -> Evidence:
        return evidence_of(to_frame(self.tables("")["schemata"]))

    @property
    def id(self) -> str:
        """A hash of all that was recorded, as nothing else tells two runs of a script apart."""
        digest = hashlib.sha256(json.dumps([self.seed, self.config, self.why_no_law]).encode())
        for column in (each for table in self.recorded.values() for each in table.values()):
            is_labels = isinstance(column, Labels)
            digest.update(repr(column.names).encode() if is_labels else column.tobytes())  # type: ignore[union-attr]
        return digest.hexdigest()[:16]
