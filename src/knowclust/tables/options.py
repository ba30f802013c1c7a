"""What a user may say about how a table is laid out."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path


@dataclass(frozen=True)
class ReadOptions:
    """The first eight are those of `read_table`."""

    encoding: str | None = None
    sep: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    skip_rows: Collection[int] = ()
    sheet: str | None = None
    date_order: str | None = None
    hidden_rows: str | None = None
    expected: str | None = None  # a column that the header should name
    legacy_encoding: str | None = None  # see `encoding_of`
    other_sheet: str | None = None  # one that is read as another table
    sheet_setting: str = "--sheet"  # how the user names a sheet, for messages
    is_pair_file: bool = False  # its rows may leave off their last cells, and its columns hold ids

    def __post_init__(self) -> None:
        for name in filter(None, [self.encoding, self.legacy_encoding]):
            try:
                "a".encode(name)
            except (LookupError, TypeError, UnicodeError):
                raise ValueError(f"encoding={name!r} is unknown; give a name such as cp1251 or shift_jis") from None
        if self.sep is not None and (len(str(self.sep).encode()) != 1 or self.sep in ('"', "\n", "\r", "\0")):
            raise ValueError(f"sep={self.sep!r} must be one ASCII character, and no quote or line break")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal={self.decimal!r} must be '.' or ','")
        if self.date_order not in (None, "dmy", "mdy"):
            raise ValueError(f"date_order={self.date_order!r} must be 'dmy' or 'mdy'")
        if self.hidden_rows not in (None, "keep", "skip"):
            raise ValueError(f"hidden_rows={self.hidden_rows!r} must be 'keep' or 'skip'")
        if self.header_row is not None and not _counts_from(0, self.header_row):
            raise ValueError(f"header_row={self.header_row!r} must be a line number from 1, or 0 for no header")
        if not isinstance(self.skip_rows, Collection) or not all(_counts_from(1, line) for line in self.skip_rows):
            raise ValueError(f"skip_rows={self.skip_rows!r} must be a list of line numbers from 1, such as [2, 3]")


def file_and_sheet(source: str | PathLike) -> tuple[Path, str | None]:
    """Split "book.xlsx:Sheet". Any other path has no sheet."""
    found = re.fullmatch(r"(?is)(.*\.xls[xm]):([^:/\\]+)", str(source))
    return (Path(found[1]), found[2]) if found else (Path(source), None)


def _counts_from(least: int, value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= least
