"""Writing a table whole or not at all."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa

from knowclust.atomic import atomic_path
from knowclust.tables.limits import refuse_past
from knowclust.tables.spelling import quoted
from knowclust.wording import counted

_LONGEST_CELL = 32_767
_NOT_IN_WORKBOOK = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # nor in any XML
# Text that a spreadsheet would run: not -5, +47 123 or @ann. Apostrophes count, so that adding one can be undone.
FORMULA = re.compile(r"['\s]*(=|[-+@](?![\w .,]*\Z|[\d.]+[eE][-+]\d+\Z))")
_PERCENTAGE = re.compile(r"\s*[-+][\d.,]+ ?%\s*")  # a number, which an apostrophe would make text


def write_table(path: str | Path, columns: Mapping[str, Iterable[Any]]) -> None:
    """Write a table. A failure leaves an earlier file whole.

    Parameters
    ----------
    path : str or Path
        The file is comma-separated UTF-8, unless this ends in .xlsx or .parquet.
    columns : mapping of str to iterable
        The cells of each column. Text never becomes a formula: in CSV, a cell such as ``=1+1`` gets an apostrophe
        before it, with a warning, and `read_table` takes it off.

    Examples
    --------
    >>> write_table("labels.csv", {"id": ["Ann", "Bo"], "cluster": [0, 1]})
    >>> Path("labels.csv").read_text().split()
    ['id,cluster', 'Ann,0', 'Bo,1']
    """
    path = Path(path)
    lists = {name: cells.tolist() if isinstance(cells, np.ndarray) else list(cells) for name, cells in columns.items()}
    lengths = {name: len(cells) for name, cells in lists.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"the columns for {path} have the lengths {lengths}; give them one length")
    if path.suffix.lower() != ".parquet":
        return write_rows(path, [list(lists), *zip(*lists.values(), strict=True)])
    from pyarrow import parquet

    with _replacing(path) as scratch:
        parquet.write_table(pa.table(lists), scratch)


def write_rows(path: Path, rows: Sequence[Sequence[Any]], delimiter: str = ",", is_marked: bool = False) -> None:
    """To a workbook or a text file. One that `is_marked` begins with a byte order mark."""
    suffix = path.suffix.lower()
    if suffix in (".npy", ".npz", ".xls", ".xlsm", ".ods"):
        raise ValueError(f"{path}: {suffix} files are not written; end the name in .csv, .xlsx or .parquet")
    if suffix == ".xlsx":
        refuse_unfit_for_workbook(path, rows)
    with _replacing(path) as scratch:
        if suffix == ".xlsx":
            _workbook(scratch, rows)
        else:
            _csv(scratch, rows, delimiter, is_marked)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    try:
        with atomic_path(path) as scratch:
            yield scratch
    except OSError as error:
        raise ValueError(f"{path} cannot be written: {error.strerror or error}") from error


def harmless(text: str) -> str:
    """The text as a CSV file holds it, so that no spreadsheet runs it."""
    return f"'{text}" if FORMULA.match(text) else text


def _csv(path: Path, rows: Iterable[Iterable[Any]], delimiter: str, is_marked: bool) -> None:
    formulas = []

    def written(cell: Any) -> Any:
        if isinstance(cell, str) and FORMULA.match(cell) and not _PERCENTAGE.fullmatch(cell):
            formulas.append(cell)
            return harmless(cell)
        return cell

    with path.open("w", encoding="utf-8-sig" if is_marked else "utf-8", newline="") as file:
        # csv quotes a carriage return only if its own line ending has one, so that ending is replaced afterwards.
        lines = SimpleNamespace(write=lambda line: file.write(line.removesuffix("\r\n") + "\n"))
        csv.writer(lines, delimiter=delimiter, lineterminator="\r\n").writerows(map(written, row) for row in rows)
    if formulas:
        warnings.warn(
            f"wrote an apostrophe before {counted(len(formulas), 'cell')} that a spreadsheet would run as a formula, "
            f"such as {quoted(formulas[0])}; knowclust reads them back without it, and .xlsx needs none",
            stacklevel=4,
        )


def refuse_unfit_for_workbook(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    for line, row in enumerate(rows, start=1):
        refuse_past("workbook rows", line, path, "write a .csv file")
        for cell in row:
            if isinstance(cell, str) and (len(escaped(cell)) > _LONGEST_CELL or _NOT_IN_WORKBOOK.search(cell)):
                raise ValueError(f"{path}: a workbook cannot hold the text {quoted(cell)}; write a .csv file")


def escaped(text: str) -> str:
    """As Excel stores a carriage return, which XML would turn into a line feed, and text that looks like its code."""
    return re.sub(r"\r|_(?=x[0-9A-Fa-f]{4}[_\r])", lambda found: f"_x{ord(found[0]):04X}_", text)


def _workbook(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    import openpyxl

    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def cell_of(value: Any) -> Any:
        if not isinstance(value, str | Decimal):
            return value
        cell = openpyxl.cell.WriteOnlyCell(sheet, escaped(value) if isinstance(value, str) else value)
        if isinstance(value, str):
            cell.data_type, cell.number_format = "s", "@"
        elif places := -int(value.as_tuple().exponent):
            cell.number_format = "0." + "0" * places
        return cell

    with path.open("wb") as file:
        for row in rows:
            sheet.append(list(map(cell_of, row)))
        workbook.save(file)
