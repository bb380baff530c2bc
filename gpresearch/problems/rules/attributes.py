"""A column as a few categories, and a set of them in words."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from gpresearch.core.arrays import Floats, Ints

_KEYWORDS = frozenset(["if", "then", "else", "and", "or", "in", "always"])


def written(value: Any) -> str:
    """A number in full, or text, in quotes where it could be taken for part of a rule."""
    if not isinstance(value, str):
        return str(value).removesuffix(".0")
    plain = re.fullmatch(r"[\w?.+/%-]+", value) and value not in _KEYWORDS
    return value if plain else json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class Categories:
    """The labels, or the few numbers, that a column has in the training rows."""

    name: str
    values: list[Any]

    def __len__(self) -> int:
        return len(self.values)

    def codes(self, column: Any) -> Ints:
        """Each row's category. One that training never saw comes after all the others."""
        import pandas as pd

        codes: Ints = pd.Index(self.values).get_indexer(column.to_numpy()) % (len(self) + 1)
        return codes

    def condition(self, allowed: Collection[int]) -> str:
        values = ", ".join(written(self.values[code]) for code in sorted(allowed))
        name = written(self.name)
        return f"{name} = {values}" if len(allowed) == 1 else f"{name} in {{{values}}}"


@dataclass(frozen=True)
class Bins:
    """Ranges of a measured column. A value on a cut belongs to the range below it."""

    name: str
    cuts: list[float]

    def __len__(self) -> int:
        return len(self.cuts) + 1

    def codes(self, column: Any) -> Ints:
        codes: Ints = np.searchsorted(self.cuts, column.to_numpy())
        return codes

    def condition(self, allowed: Collection[int]) -> str:
        runs = groupby(range(len(self)), allowed.__contains__)
        ranges = [self._range(*codes) for inside, codes in runs if inside]
        return ranges[0] if len(ranges) == 1 else f"({' or '.join(ranges)})"

    def _range(self, *codes: int) -> str:
        name, edges = written(self.name), ["", *map(written, self.cuts), ""]
        low, high = edges[codes[0]], edges[codes[-1] + 1]
        if low and high:
            return f"{low} < {name} <= {high}"
        return f"{name} > {low}" if low else f"{name} <= {high}"


Attribute = Categories | Bins


def attribute_of(column: Any, bins: int) -> Attribute:
    """From a column of the training rows."""
    if column.dtype == "category":
        return Categories(column.name, column.cat.categories.tolist())
    values, counts = np.unique(column.to_numpy(), return_counts=True)
    if len(values) <= bins:
        return Categories(column.name, values.tolist())
    return Bins(column.name, _quantile_cuts(values, counts, bins))


def _quantile_cuts(values: Floats, counts: Ints, bins: int) -> list[float]:
    """Each bin takes as near an equal share of the remaining rows as ties allow."""
    below, cuts, first = np.cumsum(counts), [], 0
    for remaining in range(bins, 1, -1):
        taken = below[first - 1] if first else 0
        due = taken + (below[-1] - taken) / remaining
        last = first + int(np.abs(below[first : len(values) - remaining + 1] - due).argmin())
        cuts.append(_short_number(float(values[last]), float(values[last + 1])))
        first = last + 1
    return cuts


def _short_number(low: float, high: float) -> float:
    """A number of few digits near the middle, so that the printed cut is the one in use."""
    middle = low / 2 + high / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((each for each in rounded if abs(each - middle) < high / 4 - low / 4), low)
