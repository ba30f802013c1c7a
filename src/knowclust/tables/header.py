"""Finding the header among the first rows of a text file or a worksheet."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from knowclust.tables.limits import refuse_past
from knowclust.tables.numerals import MISSING_WORDS, is_quantity
from knowclust.tables.options import ReadOptions
from knowclust.tables.spelling import distinct_names, folded

Record = tuple[int, list[str]]  # the line where a row starts, and its trimmed cells
SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Header:
    path: Path
    line: int
    names: list[str]  # empty for a column without a name
    is_data: bool = False  # the file has no header, and this is its first row

    def misfit(self, line: int, n_cells: int) -> ValueError:
        return ValueError(
            f"{self.path}, line {line}: its {n_cells} cells do not fit the {sum(map(bool, self.names))} "
            f"{'' if self.is_data else 'named '}columns of line {self.line}; name every column and quote cells that "
            f"hold the separator, or give --sep, --header-row or --skip-rows {line}"
        )


def wanted(records: Iterable[Record], options: ReadOptions) -> Iterable[Record]:
    """The rows that are not blank, skipped or above the header that the user named."""
    skipped, first = set(options.skip_rows), options.header_row or 0
    return ((line, cells) for line, cells in records if line >= first and line not in skipped and any(cells))


def find_header(path: Path, records: Sequence[Record], options: ReadOptions) -> Header:
    """`records` are the first of the wanted rows."""
    if options.header_row and (not records or records[0][0] != options.header_row):
        raise ValueError(f"{path}, line {options.header_row} is blank or skipped; --header-row counts lines from 1")
    if not records:
        raise ValueError(f"{path} is empty")
    lines, rows = [line for line, _ in records], [cells[: _extent(cells)] for _, cells in records]
    refuse_past("columns", width := max(map(len, rows)), path)
    if options.header_row == 0:
        return Header(path, lines[0], list(map(str, range(width))), is_data=True)
    index = 0 if options.header_row else _naming(rows, options.expected)
    if index is None:
        index = _first_full(path, lines, rows)
        if _only_numbers(rows[index]) and not _counts_columns(rows[index], rows[index + 1 :]):
            return Header(path, lines[index], list(map(str, range(len(rows[index])))), is_data=True)
        if any(is_quantity(cell) and not cell.isdigit() for cell in rows[index]) and _alike(*rows[index : index + 2]):
            raise ValueError(
                f"{path}, line {lines[index]} looks like data; give --header-row {lines[index]} if it names the "
                "columns, or --header-row 0 if no line does"
            )
    once = ["a", "b", "relation", "weight"] if options.is_pair_file else [options.expected]
    return Header(path, lines[index], distinct_names(rows[index], f"{path}, line {lines[index]}", once))


def _extent(cells: list[str]) -> int:
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1]), 0)


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _naming(rows: list[list[str]], expected: str | None) -> int | None:
    if not expected or is_quantity(name := folded(expected)):  # without a header, columns are called 0, 1, ...
        return None
    least = min(2, _usual_width(rows))
    return next((i for i, row in enumerate(rows) if len(row) >= least and name in map(folded, row)), None)


def _first_full(path: Path, lines: list[int], rows: list[list[str]]) -> int:
    """The first row about as wide as most; what stands above it is a title."""
    width = _usual_width(rows[len(rows) // 2 :])

    def full(row: list[str]) -> bool:
        if row[0].startswith("#") and len(row) != width:  # a comment
            return False
        return len(row) >= width and 2 * sum(map(bool, row)) >= width

    def words(row: list[str]) -> bool:
        return not any(map(is_quantity, row))

    index = next((i for i, row in enumerate(rows) if full(row)), 0)
    # A title may be as wide as the table: "Class list, 2024" or "Exported:, today".
    while index + 2 < len(rows) and full(below := rows[index + 1]) and words(below) and not _only_numbers(below):
        title, data = rows[index], rows[index + 2]
        if words(data) or _only_numbers(title):
            break
        if not title[0].endswith(":") and not title[0].startswith("# "):
            over_numbers = [name for name, cell in zip(below[1:], data[1:], strict=False) if is_quantity(cell)]
            if words(title) or any(name.casefold() in MISSING_WORDS for name in over_numbers):
                break
            if len(title) > 2 and all(title):
                raise ValueError(
                    f"{path}, line {lines[index]} may be a title or the header; give --header-row {lines[index]} if it "
                    f"names the columns, or --header-row {lines[index + 1]} if the next line does"
                )
            doubt = f"{path}, line {lines[index]} is skipped as a title; if it names the columns, give --header-row"
            warnings.warn(f"{doubt} {lines[index]}", stacklevel=2)
        index += 1
    # A header may be too short for its rows. Taking it lets that be reported, where skipping it would lose a row.
    if index and not rows[index - 1][0].startswith(("#", "sep=")) and words(above := rows[index - 1]):
        is_data = _alike(*rows[index : index + 2]) and not _counts_columns(rows[index], rows[index + 1 :])
        if is_data and (len(above) >= max(2, width - 1) or (width == 2 and _only_numbers(rows[index]))):
            return index - 1
    return index


def _alike(row: list[str], below: Sequence[str] = ()) -> bool:
    """Whether two rows have numbers, and in the same places."""
    places = list(map(is_quantity, row))
    return any(places) and places == list(map(is_quantity, below))


def _only_numbers(row: list[str]) -> bool:
    return bool(row[0]) and all(is_quantity(cell) or cell.casefold() in MISSING_WORDS for cell in row)


def _counts_columns(row: list[str], below: list[list[str]]) -> bool:
    """Whether this is 0, 1, 2, ..., the header that pandas gives an array."""
    if len(row) < 2 or row != list(map(str, range(len(row)))):
        return False
    return len(row) > 3 or any(not cell.isdigit() for cells in below for cell in cells)
