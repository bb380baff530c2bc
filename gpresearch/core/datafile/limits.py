"""The largest tables that are read."""

from gpresearch.core.errors import SettingsError

MAX_FILE_BYTES = 2**31
MAX_UNPACKED_BYTES = 2**31
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000


def check_bytes(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise SettingsError(
            f"{what} is larger than the limit of {limit // 2**20:,} MB. Save a sample of its rows."
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise SettingsError(
            f"the table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save only those you need, with one row for each observation."
        )
    if rows * columns > MAX_CELLS:
        raise SettingsError(
            f"the table has more than the limit of {MAX_CELLS:,} cells. Save a sample of its rows."
        )
