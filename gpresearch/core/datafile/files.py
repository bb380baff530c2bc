"""Opening a file by what is in it, whatever its extension says."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gpresearch.core.datafile.body import read_sheet
from gpresearch.core.datafile.delimited import split_text
from gpresearch.core.datafile.limits import MAX_FILE_BYTES, check_bytes
from gpresearch.core.datafile.parquet import read_parquet
from gpresearch.core.datafile.table import Table
from gpresearch.core.datafile.totals import without_labelled_totals
from gpresearch.core.datafile.workbook import open_workbook
from gpresearch.core.errors import SettingsError
from gpresearch.core.text import read_text

_REFUSED = {
    (b"\xd0\xcf\x11\xe0",): (
        "this is an old .xls workbook, or one with a password. Save it as plain .xlsx or as CSV."
    ),
    (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): (
        "the file is compressed. Unpack it first."
    ),
    (b"%PDF-", b"\x89PNG", b"\x89HDF", b"\x93NUMPY", b"ARROW1", b"MATLAB 5", b"SQLite format"): (
        "this kind of file is not read. Save the table as CSV, .xlsx or Parquet."
    ),
}


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Whatever goes wrong inside is reported as a fault of this file."""
    try:
        yield
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None
    except FileNotFoundError:
        raise SettingsError(f"{path}: there is no such file. Check the name and folder.") from None
    except OSError as error:
        raise SettingsError(
            f"{path}: the file cannot be read ({error.strerror}). Check its permissions, and "
            "close any program that has it open."
        ) from None
    except MemoryError:
        raise SettingsError(
            f"{path}: the table does not fit in memory. Save a sample of its rows."
        ) from None


def read_table(path: Path, wanted: Sequence[str]) -> Table:
    """The data rows of a file. The `wanted` names help to find its header."""
    size = path.stat().st_size
    if not path.is_file():
        raise SettingsError("this is a folder or a pipe. Give the path of one saved file.")
    check_bytes(size, MAX_FILE_BYTES, "the file")
    with path.open("rb") as file:
        start = file.read(16)
    for signatures, reason in _REFUSED.items():
        if start.startswith(signatures):
            raise SettingsError(reason)
    if start.startswith(b"PAR1\x15"):
        table = read_parquet(path)
    elif start.startswith(b"PK\x03\x04"):
        with open_workbook(path, wanted) as sheet:
            table = read_sheet(sheet, wanted)
    else:
        table = read_sheet(split_text(read_text(path, MAX_FILE_BYTES), wanted), wanted)
    if not len(table.lines) or not table.columns:
        raise SettingsError("the table has no rows of data. It needs numbers below its header.")
    return without_labelled_totals(table)
