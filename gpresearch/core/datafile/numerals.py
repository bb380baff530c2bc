"""A column of cells as numbers. Arrow converts them, and rounds as Python's `float` does."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.datafile import spelling
from gpresearch.core.datafile.table import Column
from gpresearch.core.datafile.wording import quoted

_COMMON_MISSING = pa.array(["", "NA", "N/A", "#N/A", "n/a", "NULL", "null"])


class Cell(NamedTuple):
    row: int
    text: str


@dataclass(frozen=True)
class Reading:
    """A column in which numbers such as 1.234 and 1,234 are, for now, taken as decimals.

    Both mappings are keyed by "." and ",". `two_way` has the rows of those numbers, and
    `witnesses` a cell that can be read only with that mark as the decimal one.
    """

    column: Column
    two_way: dict[str, Ints] = field(default_factory=dict)
    witnesses: dict[str, Cell] = field(default_factory=dict)


def read_cells(name: str, heading: str, cells: pa.ChunkedArray) -> Reading:
    reading = _read_numbers(name, heading, cells)
    return replace(reading, column=replace(reading.column, written=cells))


def _read_numbers(name: str, heading: str, cells: pa.ChunkedArray) -> Reading:
    cells = pc.utf8_trim_whitespace(cells.combine_chunks())
    cells = _blanked(cells, _mask(pc.is_in(cells, _COMMON_MISSING)))
    try:
        values = _floats(cells)
    except pa.ArrowInvalid:
        return _read_mixed(name, heading, cells)
    # No cell has a comma, so one decimal unlike 1.234 settles all. It is seldom far down.
    for searched in (cells[:100], cells):
        pointed = np.flatnonzero(_mask(pc.match_substring(searched, ".")))
        telling = pointed[~_matches(cells.take(pointed), spelling.WITH_COMMA)]
        if len(telling):
            return Reading(Column(name, heading, values), {}, {".": _cell(cells, telling[0])})
    return Reading(Column(name, heading, values), {".": pointed} if len(pointed) else {})


def _read_mixed(name: str, heading: str, written: pa.Array) -> Reading:
    cells, notes = _undressed(written, name)
    with_point, with_comma = (
        _matches(cells, p) for p in (spelling.WITH_POINT, spelling.WITH_COMMA)
    )
    either = np.flatnonzero(with_point & with_comma)
    two_way = {mark: either[_mask(pc.match_substring(cells.take(either), mark))] for mark in ".,"}
    only = {".": with_point & ~with_comma, ",": with_comma & ~with_point}
    witnesses = {mark: _cell(written, rows.argmax()) for mark, rows in only.items() if rows.any()}

    with_point[two_way[","]] = False
    with_comma &= ~with_point
    values = np.full(len(cells), np.nan)
    values[with_point] = _floats(pc.replace_substring(cells.filter(with_point), ",", ""))
    ungrouped = pc.replace_substring(cells.filter(with_comma), ".", "")
    values[with_comma] = _floats(pc.replace_substring(ungrouped, ",", "."))

    text_rows = _read_words(written, values)
    column = Column(name, heading, values, text_rows, written.take(text_rows), notes=notes)
    return Reading(column, {mark: rows for mark, rows in two_way.items() if len(rows)}, witnesses)


def _undressed(cells: pa.Array, name: str) -> tuple[pa.Array, tuple[str, ...]]:
    """The cells with dressed numbers made plain, and notes on what that took for granted."""
    dressed = _matches(cells, r"[^0-9.,eE+-]|-$")
    dressed[dressed] = _matches(cells.filter(dressed), spelling.DRESSED)
    if not dressed.any():
        return cells, ()
    encoded = cells.filter(dressed).dictionary_encode()
    originals = encoded.dictionary.to_pylist()
    plain = [spelling.undress(cell) for cell in originals]
    numbers = [each for each in plain if spelling.is_number(each.digits)]
    units = {each.unit for each in numbers}
    # Among 12% and 15, or $3 and €4, there is no one scale, so those with a sign stay text.
    unsigned = "" in units or _matches(cells.filter(~dressed), "^[^a-zA-Z]*[1-9]").any()
    consistent = len(units - {""}) <= 1 and not ("%" in units and unsigned)
    digits = [
        each.digits if consistent or not each.unit else original
        for each, original in zip(plain, originals, strict=True)
    ]
    notes = []
    if consistent and "%" in units:
        notes.append(f"In column {quoted(name)}, percentages are read as fractions: 5% is 0.05.")
    if any(each.bracketed for each in numbers):
        notes.append(f"In column {quoted(name)}, numbers in brackets are read as negative.")
    replacements = pa.array(digits, cells.type).take(encoded.indices)
    return pc.replace_with_mask(cells, pa.array(dressed), replacements), tuple(notes)


def _read_words(cells: pa.Array, values: Floats) -> Ints:
    """Fill in infinities and truth values. Returns the rows that are left as text."""
    rows = np.flatnonzero(np.isnan(values) & _mask(cells.is_valid()))
    words = pc.utf8_lower(cells.take(rows))

    def among(known: list[str]) -> Array:
        return _mask(pc.is_in(words, pa.array(known, words.type)))

    infinite = among(list(spelling.INFINITE))
    is_text = ~(infinite | among(list(spelling.MISSING)))
    numbers = values[~np.isnan(values)]
    if np.isin(numbers, (0, 1)).all():
        # Beside "maybe", "yes" and "no" are categories, so there every word must be one of them.
        for truths, share in ((spelling.TRUE_FALSE, 0.5), (spelling.YES_NO, 1)):
            known = among(list(truths))
            if known.sum() >= share * is_text.sum():
                values[rows[known]] = among([word for word in truths if truths[word]])[known]
                is_text &= ~known
    values[rows[infinite]] = np.inf
    return rows[is_text]


def _floats(cells: pa.Array) -> Floats:
    # A failing cast goes on to the last cell, slowly, so the first few are tried alone.
    cells[:100].cast(pa.float64())
    return np.array(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))


def _blanked(cells: pa.Array, rows: Array) -> pa.Array:
    return pc.if_else(rows, None, cells) if rows.any() else cells


def _cell(cells: pa.Array, row: int | np.integer) -> Cell:
    return Cell(int(row), cells[int(row)].as_py())


def _matches(cells: pa.Array, pattern: str) -> Array:
    return _mask(pc.match_substring_regex(cells, pattern))


def _mask(flags: pa.Array) -> Array:
    return np.array(flags.fill_null(False).to_numpy(zero_copy_only=False))
