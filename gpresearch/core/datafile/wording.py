"""Lists of rows and columns, short enough for a sentence."""

from collections.abc import Sequence

import numpy as np

from gpresearch.core.arrays import Array
from gpresearch.core.errors import brief

_SHOWN = 8


def quoted(text: str) -> str:
    return brief(text, 50)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], shown: int = _SHOWN) -> str:
    """As in "'a', 'b' and 3 more"."""
    return _joined([quoted(name) for name in names[:shown]], len(names) - shown)


def columns_called(names: Sequence[str]) -> str:
    return f"column{'' if len(names) == 1 else 's'} {listed(names)}"


def places(unit: str, numbers: Sequence[int] | Array) -> str:
    """As in "lines 2, 5-9 and 40 more". The numbers are in rising order."""
    ends = [*(np.flatnonzero(np.diff(numbers) != 1)[:_SHOWN] + 1), len(numbers)][:_SHOWN]
    parts: list[str] = []
    for start, end in zip([0, *ends], ends, strict=False):
        run = numbers[start:end]
        parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else map(str, run)
    return f"{unit}{'' if len(numbers) == 1 else 's'} {_joined(parts, len(numbers) - ends[-1])}"


def _joined(parts: list[str], more: int) -> str:
    *others, last = [*parts, f"{more:,} more"] if more > 0 else parts
    return f"{', '.join(others)} and {last}" if others else last
