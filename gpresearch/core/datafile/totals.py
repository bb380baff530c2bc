"""Rows that sum up the others, and would pass for observations."""

import re

import numpy as np
import pyarrow.compute as pc

from gpresearch.core.arrays import Array, Floats
from gpresearch.core.datafile.table import Column, Table

_TOTAL = r"(grand )?totals?|totale|sum|summe|gesamt(summe|ergebnis)?|insgesamt|somme|Σ"
_MEAN = r"mean|average|avg|mittelwert|durchschnitt|moyenne"
_SUBTOTAL = r"sub-?total|zwischensumme|sous-total"
_OTHER = r"median|min(imum)?|max(imum)?|count|sd|std|stdev|std\.? dev|standard deviation|variance"
_ENDING = r"( \(.*\))?[ :.]*$"


def without_labelled_totals(table: Table) -> Table:
    rows = np.zeros(len(table.lines), bool)
    worded = [column for column in table.columns if len(column.texts)]
    for column in worded:
        rows[_labelled(column, _SUBTOTAL)] = True
        if column.is_numeric:
            rows[_labelled(column, f"{_TOTAL}|{_MEAN}")] = True
    for column in worded[:2]:
        rows[_closing_summary(column, len(rows))] = True
    return table.without(rows, "totals or other summaries")


def _labelled(column: Column, words: str) -> Array:
    found = pc.match_substring_regex(column.texts, f"^({words}){_ENDING}", ignore_case=True)
    return column.text_rows[found.to_numpy(zero_copy_only=False)]  # type: ignore[no-any-return]


def _closing_summary(column: Column, count: int) -> Array:
    """Labels found in the last rows only. Elsewhere "average" is a category, and Max a name."""
    labelled = _labelled(column, f"{_TOTAL}|{_MEAN}|{_OTHER}")
    closing = labelled[labelled == np.arange(count - len(labelled), count)]
    labels = column.texts[len(column.texts) - len(closing) :].to_pylist()
    telling = any(re.match(f"{_TOTAL}|{_MEAN}", label, re.IGNORECASE) for label in labels)
    earlier = column.texts[: len(column.texts) - len(closing)]
    recurs = len(set(labels)) < len(labels) or any(
        pc.index(earlier, label).as_py() >= 0 for label in labels[:20]
    )
    is_summary = telling and not recurs and len(closing) < count
    return closing if is_summary else closing[:0]  # type: ignore[no-any-return]


def without_unlabelled_total(table: Table) -> Table:
    """Without a last row in which two numbers or more, and all it has, are their columns' sums."""
    rows = np.zeros(len(table.lines), bool)
    # In a short table, such as one of 1, 2, 3, 4 and 10, the sums alone may be chance.
    if len(rows) > (3 if any(map(_ends_unlike_data, table.columns)) else 8):
        filled = [each.values for each in table.columns if np.nan_to_num(each.values[-1])]
        rows[-1] = len(filled) > 1 and all(map(_ends_in_sum, filled))
    return table.without(rows, "the sums of the rows above")


def _ends_unlike_data(column: Column) -> bool:
    """Whether the last cell speaks of a total, or is empty where no other is."""
    last = len(column.values) - 1
    if last in column.text_rows[-1:]:
        return bool(re.search(rf"\b({_TOTAL})\b", column.texts[-1].as_py(), re.IGNORECASE))
    filled = column.number_count + len(column.texts)
    return filled == last and bool(np.isnan(column.values[last]))


def _ends_in_sum(values: Floats) -> bool:
    with np.errstate(all="ignore"):
        return bool(abs(np.nansum(values[:-1]) / values[-1] - 1) < 1e-3)
