"""Reading some runs' rows out of the parts that hold them, in bounded memory."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from gpresearch.study.parts import Part, joined

_KEPT_BYTES = 2**27


class Span(NamedTuple):
    """Where one run's rows of one table are."""

    run: str
    part: Part
    start: int
    stop: int


class RowReader:
    """Runs of one part are seldom asked for all at once, so the last groups of rows are kept."""

    def __init__(self, table: str, columns: Sequence[str] | None) -> None:
        self._table = table
        self._columns = columns and [name for name in dict.fromkeys(columns) if name != "run"]
        self._groups: dict[tuple[Part, int], pa.Table] = {}
        self._bytes = 0

    def frame(self, spans: list[Span]) -> pd.DataFrame:
        pieces = [piece for stretch in _stretches(spans) for piece in self._pieces(*stretch)]
        rows = joined(pieces)
        frame: pd.DataFrame = rows.select([n for n in rows.column_names if n != "run"]).to_pandas()
        codes = np.repeat(np.arange(len(spans)), [span.stop - span.start for span in spans])
        frame.insert(0, "run", pd.Categorical.from_codes(codes, [span.run for span in spans]))
        for name in {"schema", "stage", "measure", "symbol"} & set(frame):
            # A part's list of labels also covers its other runs; keep ours, in order of appearance.
            labels = frame[name].cat
            used = pd.unique(labels.codes)
            frame[name] = labels.set_categories(labels.categories[used[used >= 0]])
        return frame

    def _pieces(self, part: Part, start: int, stop: int) -> Iterator[pa.Table]:
        if start == stop:
            yield part.read(self._table, self._columns, 0).slice(0, 0)
        size = part.group_size(self._table)
        for group in range(start // size, -(-stop // size) if stop > start else 0):
            first = max(start - group * size, 0)
            yield self._group(part, group).slice(first, stop - group * size - first)

    def _group(self, part: Part, group: int) -> pa.Table:
        if (part, group) not in self._groups:
            while self._bytes > _KEPT_BYTES:
                self._bytes -= self._groups.pop(next(iter(self._groups))).nbytes
            rows = self._groups[part, group] = part.read(self._table, self._columns, group)
            self._bytes += rows.nbytes
        return self._groups[part, group]


def _stretches(spans: list[Span]) -> list[tuple[Part, int, int]]:
    """Neighbours as one. If all are empty, one is kept, for the columns."""
    stretches: list[tuple[Part, int, int]] = []
    for _, part, start, stop in [each for each in spans if each.stop > each.start] or spans[:1]:
        if stretches and stretches[-1][::2] == (part, start):
            start = stretches.pop()[1]
        stretches.append((part, start, stop))
    return stretches
