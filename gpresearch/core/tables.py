"""Recorded rows, and their conversion to pandas and Arrow."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gpresearch.core.arrays import Array

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


class Labels(NamedTuple):
    """A column of few distinct texts, each stored once. The code -1 marks a missing value."""

    codes: Array
    names: Sequence[str]

    @classmethod
    def constant(cls, name: str, rows: int) -> "Labels":
        return cls(np.zeros(rows, np.int32), [name])


Table = dict[str, Array | Labels]


def row_count(table: Table) -> int:
    first = next(iter(table.values()))
    return len(first.codes if isinstance(first, Labels) else first)


def head(table: Table, rows: int) -> Table:
    return {
        name: Labels(each.codes[:rows], each.names) if isinstance(each, Labels) else each[:rows]
        for name, each in table.items()
    }


def concatenated(tables: Sequence[Table]) -> Table:
    def column(pieces: list[Any]) -> Array | Labels:
        if not isinstance(pieces[0], Labels):
            return np.concatenate(pieces)
        codes: dict[str, int] = {}
        recoded = [
            np.array([*(codes.setdefault(name, len(codes)) for name in each.names), -1])[each.codes]
            for each in pieces
        ]
        return Labels(np.concatenate(recoded), list(codes))

    return {name: column([table[name] for table in tables]) for name in tables[0]}


@lru_cache(maxsize=16)
def _index(names: tuple[str, ...]) -> "pd.Index":
    import pandas as pd

    return pd.Index(names, dtype=str)


@lru_cache(maxsize=4)
def _categories(names: tuple[str, ...]) -> "pd.CategoricalDtype":
    import pandas as pd

    return pd.CategoricalDtype(pd.Index(pd.array(list(names), dtype="str")))


def to_frame(table: Table) -> "pd.DataFrame":
    """A copy of the table. The usual constructor would take as long as a small run does."""
    import pandas as pd
    from pandas.api.internals import create_dataframe_from_blocks

    def block(values: Array | Labels) -> Any:
        if isinstance(values, Labels):
            kind = _categories(tuple(values.names))
            return pd.Categorical.from_codes(values.codes, dtype=kind, validate=False)
        return pd.array(values, dtype="str") if values.dtype.kind == "U" else values[None].copy()

    places = np.arange(len(table))[:, None]
    return create_dataframe_from_blocks(
        list(zip(map(block, table.values()), places, strict=True)),
        index=pd.RangeIndex(row_count(table)),
        columns=_index(tuple(table)).view(),
    )


def to_arrow(table: Table) -> "pa.Table":
    import pyarrow as pa

    def column(values: Array | Labels) -> Any:
        if isinstance(values, Labels):
            codes = values.codes.astype(np.int32, copy=False)
            return pa.DictionaryArray.from_arrays(
                codes, pa.array(values.names, pa.string()), mask=codes < 0
            )
        return pa.array(values)

    return pa.table({name: column(values) for name, values in table.items()})


class Rows:
    """A log of equally shaped rows that grows in blocks, so that kernels can write into it."""

    STATE = ("_rows",)

    def __init__(self, shape: tuple[int, ...], dtype: Any = np.float64, fill: float = 0) -> None:
        self._block_shape = (max(1, 2**12 // max(1, prod(shape))), *shape)
        self._dtype, self._fill = dtype, fill
        self._blocks: list[Array] = [np.empty((0, *shape), dtype)]
        self._unused: Iterator[Array] = iter(())
        self.count = 0

    def add(self) -> Array:
        """A new row, for the caller to fill."""
        row: Array | None = next(self._unused, None)
        if row is None:
            self._blocks.append(np.full(self._block_shape, self._fill, self._dtype))
            self._unused = iter(self._blocks[-1])
            row = next(self._unused)
        self.count += 1
        return row

    def stacked(self) -> Array:
        """All rows so far."""
        return np.concatenate(self._blocks)[: self.count]

    @property
    def _rows(self) -> Array:
        return self.stacked()

    @_rows.setter
    def _rows(self, rows: Array) -> None:
        self._blocks, self._unused, self.count = [rows], iter(()), len(rows)

    def field(self, index: int) -> Array:
        """Entry `index` of every row, end to end."""
        if len(self._blocks) > 1:
            self._blocks, self._unused = [self.stacked()], iter(())
        return self._blocks[0][:, index].flatten()
