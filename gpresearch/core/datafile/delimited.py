"""Text as rows of cells, split at whichever separator makes a table of it."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from gpresearch.core.datafile.limits import MAX_COLUMNS
from gpresearch.core.datafile.names import folded
from gpresearch.core.datafile.spelling import is_number, is_text
from gpresearch.core.datafile.table import BETWEEN, Format, Record, Sheet, cells_of
from gpresearch.core.errors import SettingsError

_LINE_END = re.compile(r"\r\n?|\n")
_DECLARED_SEPARATOR = re.compile(r'"?sep=([^"\r\n])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 1000, 100_000


class Dialect(NamedTuple):
    separator: str
    format: Format
    prepare: Callable[[str], str] | None = None


def _single_spaced(line: str) -> str:
    # In "# x y", as NumPy writes a header, the "#" is no column.
    return re.sub("^# ", "#", re.sub("[ \t]+", " ", line.strip()))


def _gaps_as_tabs(line: str) -> str:
    return re.sub(r"\s{2,}", "\t", line.strip())


def _lone_cell(line: str) -> str:
    # This is how pandas tells a missing value from an empty line.
    return "NA" if line.strip() == '""' else line


_SEPARATED = [
    Dialect("\t", Format.TABS),
    Dialect(";", Format.OTHER_SEPARATOR),
    Dialect(",", Format.COMMAS),
    Dialect("|", Format.OTHER_SEPARATOR),
]
_ONE_COLUMN = Dialect(BETWEEN, Format.ONE_COLUMN, _lone_cell)
_ALIGNED = [
    Dialect(" ", Format.SPACES, _single_spaced),
    Dialect("\t", Format.SPACES, _gaps_as_tabs),
]


def split_text(text: str, wanted: Sequence[str]) -> Sheet:
    """`wanted` are names that the header is expected to have."""
    if re.match(r'\s*(<[?!]|<(html|table)\b|\{\s*"|\[\s*[{\[]|\{\\rtf)', text, re.IGNORECASE):
        raise SettingsError("this is HTML, XML, JSON or RTF, not a table. Save it as CSV or .xlsx.")
    sample = _sample(text)
    lines, first_line = _lines(text), 1
    if declared := _DECLARED_SEPARATOR.match(text):
        known = (each for each in _SEPARATED if each.separator == declared[1])
        dialect = next(known, Dialect(declared[1], Format.OTHER_SEPARATOR))
        lines, first_line = islice(lines, 1, None), 2
    else:
        keys = set(map(folded, wanted))
        dialects = [*_SEPARATED, _ONE_COLUMN, *_ALIGNED]
        dialect = max(dialects, key=lambda each: _merit(each, sample, keys))
    quoted = 2 * sum(line.startswith('"') for line in sample) > len(sample)
    return Sheet(_records(lines, dialect, first_line), dialect.format, quotes_first_cells=quoted)


def _lines(text: str) -> Iterator[str]:
    """In pieces, so as not to copy the whole text. `splitlines` would also break at form feeds."""
    start = 0
    while start < len(text):
        line_end = _LINE_END.search(text, start + 2**16)
        end = line_end.end() if line_end else len(text)
        piece = text[start:end]
        if "\r" in piece:
            piece = piece.replace("\r\n", "\n").replace("\r", "\n")
        yield from piece.removesuffix("\n").split("\n")
        start = end


def _sample(text: str) -> list[str]:
    sample, size = [], 0
    for line in islice(filter(str.strip, _lines(text)), _SAMPLE_LINES):
        sample.append(line[: 30 * MAX_COLUMNS])
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(sample) >= 10:
            break
    return sample


def _merit(dialect: Dialect, sample: list[str], wanted: set[str]) -> tuple[int, ...]:
    """Best is to find the wanted names, then a header as wide as the data, then clean numbers."""
    separated = dialect in _SEPARATED
    rows = []
    # A quote left open is reported later, and must not count against the right separator.
    with suppress(SettingsError):
        for _, record in _records(sample, dialect):
            rows.append(cells_of(record))
    if separated and all(len(cells) < 2 for cells in rows):
        return (-1,)
    numbers = [[cell for cell in cells if is_number(cell)] for cells in rows]
    weights = Counter[int]()
    for cells, found in zip(rows, numbers, strict=True):
        weights[len(cells)] += len(found)
    width = max(weights, key=weights.__getitem__, default=0)
    if (width == 1) != (dialect is _ONE_COLUMN) and any(numbers) and not separated:
        return (-1,)
    headed = width > separated and any(
        len(cells) == width and not found and any(map(is_text, cells))
        for cells, found in zip(rows, numbers, strict=True)
    )
    # Any title falls apart at its spaces, so there only a row as wide as the data counts.
    possible = [
        cells
        for cells in rows
        if (len(cells) > 1 if separated else any(numbers) and 0 <= width - len(cells) <= 1)
    ]
    named = max((len(wanted.intersection(_keys(cells))) for cells in possible), default=0)
    clutter = sum(len("".join(cells)) for cells in rows) - len("".join(map("".join, numbers)))
    return named, headed and any(numbers), headed and separated, -clutter


def _keys(cells: list[str]) -> Iterator[str]:
    return (folded(each) for cell in cells for each in {cell, cell.lstrip("#")})


def _records(lines: Iterable[str], dialect: Dialect, first_line: int = 1) -> Iterator[Record]:
    separator = dialect.separator
    numbered = enumerate(map(dialect.prepare, lines) if dialect.prepare else lines, first_line)
    above = ""
    for number, line in numbered:
        if '"' in line:
            record = _unquoted(number, line, numbered, separator)
            if "\n" in record and _swallows_rows(record, separator, above.count(BETWEEN) + 1):
                raise _open_quote(number)
        else:
            record = line.replace(separator, BETWEEN)
        yield number, record
        above = record or above


def _unquoted(number: int, line: str, following: Iterator[tuple[int, str]], separator: str) -> str:
    """A quoted cell may go on in the `following` lines, which are then used up."""
    lines = chain([line + "\n"], (text + "\n" for _, text in following))
    try:
        return BETWEEN.join(next(csv.reader(lines, delimiter=separator, skipinitialspace=True)))
    except csv.Error:  # The cell has grown past the library's limit.
        raise _open_quote(number) from None


def _swallows_rows(record: str, separator: str, width: int) -> bool:
    """Whether a row of several lines is really several rows, and not a cell with line breaks."""
    rows = map(cells_of, record.replace(separator, BETWEEN).split("\n"))
    return sum(len(cells) >= width and any(map(is_number, cells)) for cells in rows) > 1


def _open_quote(line: int) -> SettingsError:
    return SettingsError(
        f'a quotation mark (") on line {line} is not closed, and takes in the lines after it. '
        "Close it or remove it."
    )
