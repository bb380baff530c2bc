"""Choosing the input columns, when the user has not."""

import re
from collections import defaultdict

import numpy as np

from gpresearch.core.arrays import Array, Floats
from gpresearch.core.datafile.table import Column, Table
from gpresearch.core.datafile.wording import columns_called

_MADE_UP_HEADING = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|level_0|\.\.\.1|rownames")
_IDENTIFIER = re.compile(r"(?i:(.*[ _.-])?id|id[ _.-].*)|.*[a-z]I[dD]")
_INDEX = re.compile(r"index|idx|row[ _.]?(index|names?|number|num|no|nr)\.?", re.IGNORECASE)
# These are also names of quantities, so they must count the rows.
_COUNTER = re.compile(
    r"#|№|(.+[ _.])?(no|nr)\.?|row|line|obs|observation|record|sample|case|serial|s/n",
    re.IGNORECASE,
)
_DATE = re.compile(r"(.*[ _.])?(date|datum)([ _.].*)?", re.IGNORECASE)
_CONSTANT = "the same value in every row"


def choose_inputs(table: Table, target: Column) -> tuple[list[Column], list[str]]:
    """The columns worth fitting to, and notes on the others."""
    rows = np.isfinite(target.values)
    left_out: dict[str, list[str]] = defaultdict(list)

    def keep(column: Column, objection: str) -> bool:
        if objection:
            left_out[objection].append(column.name)
        return not objection

    others = [column for column in table.columns if column is not target]
    inputs = [each for each in others if keep(each, _objection(each, table, rows))]
    sparse, rows = _too_sparse(inputs, rows)
    inputs = [each for each in inputs if keep(each, sparse.get(each.name, ""))]
    inputs = [each for each in inputs if keep(each, _CONSTANT * _is_constant(each.values[rows]))]
    notes = [f"Left out {columns_called(names)}: {why}." for why, names in left_out.items()]
    return inputs, notes


def _objection(column: Column, table: Table, rows: Array) -> str:
    if not column.is_numeric:
        return column.contents()
    if column.doubt:
        return ""
    numbers = column.values[np.isfinite(column.values)]
    if len(numbers) and _labels_rows(column, numbers, table):
        return "an index or identifier"
    if len(numbers) and _DATE.fullmatch(column.heading) and _are_day_numbers(numbers):
        return "dates written as numbers"
    used = column.values[rows & np.isfinite(column.values)]
    return _CONSTANT if 2 * len(used) >= rows.sum() and _is_constant(used) else ""


def _labels_rows(column: Column, numbers: Floats, table: Table) -> bool:
    heading = column.heading
    if heading.startswith("__index_level_"):
        return True
    # Such as a refractive index, or the drain current Id.
    if (numbers != np.rint(numbers)).any():
        return False
    if not heading:
        return table.has_header and column is table.columns[0]
    if _MADE_UP_HEADING.fullmatch(heading) or _IDENTIFIER.fullmatch(heading):
        return True
    if _INDEX.fullmatch(heading):
        return len(np.unique(numbers)) == len(numbers)
    if _COUNTER.fullmatch(heading) and len(numbers) > 1:
        steps = np.diff(numbers)
        return bool((steps > 0).all() and np.median(steps) == 1)
    return False


def _are_day_numbers(numbers: Floats) -> bool:
    """A spreadsheet's count of days since 1900, or digits such as 20240131."""
    low, high = numbers.min(), numbers.max()
    return bool(10_000 < low <= high < 80_000 or 19_000_000 < low <= high < 22_000_000)


def _is_constant(values: Floats) -> bool:
    return len(values) > 1 and bool((values == values[0]).all())


def _too_sparse(inputs: list[Column], rows: Array) -> tuple[dict[str, str], Array]:
    """Give up the emptiest columns until half of the rows are complete. Also those rows."""
    gaps = {each.name: np.flatnonzero(rows & ~np.isfinite(each.values)) for each in inputs}
    gaps_in_row = np.zeros(len(rows), np.int32)
    for where in gaps.values():
        gaps_in_row[where] += 1
    total, sparse = int(rows.sum()), {}
    for name in sorted(gaps, key=lambda each: -len(gaps[each])):
        if 2 * np.count_nonzero(gaps_in_row) <= total:
            break
        gaps_in_row[gaps[name]] -= 1
        mostly = 2 * len(gaps[name]) > total
        sparse[name] = (
            "no number in most rows"
            if mostly
            else "gaps that, with those of other columns, would cost most of the rows"
        )
    return sparse, rows & (gaps_in_row == 0)
