"""A table from any format, with errors that say where a bad value is."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knowclust.files.column import Column, Sheet
from knowclust.files.delimited import read_delimited
from knowclust.files.ids import Ids, refuse_repeats
from knowclust.files.limits import existing_file
from knowclust.files.numerals import MISSING_WORDS, is_quantity
from knowclust.files.options import ReadOptions
from knowclust.files.spelling import folded, quoted, quoted_list, suggestion, trimmed
from knowclust.files.typed import read_arrays, read_frame, read_parquet

_TOTAL_WORDS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal")


class Table:
    """Named columns, and an id for each row. `read_table` and `Table.from_frame` make one.

    Attributes
    ----------
    ids : list of str
        The rows' names as typed, or else their numbers from 0.
    columns : list of str
        The names of the columns. This leaves out the id column, though `find` and `text` know it.
    path : Path or str
        What messages call the table.

    Examples
    --------
    >>> import pandas as pd
    >>> table = Table.from_frame(pd.DataFrame({"id": ["Ann", "Bo"], "Mark": [7, 9]}), "id")
    >>> table.ids, table.find("mark"), table.aligned_to(["Bo", "Ann"]).numbers("mark").tolist()
    (['Ann', 'Bo'], 'Mark', [9.0, 7.0])
    """

    def __init__(self, path: Path | str, sheet: Sheet, id_column: str | None = None) -> None:
        self.path, self.sheet, self.id_column = path, sheet, None
        if not any(sheet.columns):
            raise ValueError(f"{path} has no columns")
        if id_column is not None:
            found = self.find(id_column)
            self.ids = self.column(found).cells.to_pylist()
            refuse_repeats(self.ids, lambda row: f"{self.place(row)}, column {quoted(found)}")
            self.id_column = found
        self.columns = [name for name in sheet.columns if name and name != self.id_column]

    @classmethod
    def from_frame(cls, frame: Any, id_column: str | None = None) -> "Table":
        """The table of a DataFrame. `id_column` may also name its index."""
        if not len(frame):
            raise ValueError("the DataFrame has no rows")
        return cls("the DataFrame", read_frame(frame, "the DataFrame"), id_column)

    def __len__(self) -> int:
        lines = self.sheet.lines
        return len(next(iter(self.sheet.columns.values())).numbers if lines is None else lines)

    def __repr__(self) -> str:
        return f"<Table of {self.path}: {len(self):,} rows, {len(self.columns):,} columns>"

    @cached_property
    def ids(self) -> list[str]:
        return list(map(str, range(len(self))))

    def find(self, name: str) -> str:
        """The column with this name or, failing that, with this name in another case."""
        wanted = trimmed(name)
        if wanted in self.sheet.columns:
            return wanted
        found = [known for known in self.sheet.columns if folded(known) == folded(wanted)]
        if len(found) == 1:
            return found[0]
        names = list(filter(None, self.sheet.columns))
        hint = suggestion(wanted, names) or f"; its columns are {quoted_list(names)}"
        raise ValueError(f"{self.path} has no column {quoted(wanted)}{hint}")

    def column(self, name: str) -> Column:
        return self.sheet.columns[self.find(name)]

    def is_numeric(self, column: str) -> bool:
        """Whether most of its values are numbers; `numbers` reports the others."""
        return self.column(column).is_numeric

    def numbers(self, columns: str | Sequence[str]) -> np.ndarray:
        """Finite floats: rows x columns for a list of names, and a vector for one name."""
        if isinstance(columns, str):
            return self.numbers([columns])[:, 0]
        matrix = np.empty((len(self), len(columns)))
        for position, name in enumerate(columns):
            matrix[:, position] = values = self.column(name).numbers
            for row in np.flatnonzero(~np.isfinite(values))[:1]:
                raise self.not_a_number(row, name)
        return matrix

    def text(self, column: str) -> np.ndarray:
        """The trimmed cells, as an array of str objects. A missing value is empty."""
        return np.asarray(self.column(column).cells, dtype=object)

    def place(self, row: int) -> str:
        """Words for where a row is, such as "pupils.csv, line 4 (id 'A17')"."""
        where = f"row {row}" if self.sheet.lines is None else f"line {self.sheet.lines[row]}"
        return f"{self.path}, {where}{'' if self.id_column is None else f' (id {quoted(self.ids[row])})'}"

    def not_a_number(self, row: int, name: str) -> ValueError:
        column = self.column(name)
        cell = column.cells[row].as_py()
        if cell.casefold() in MISSING_WORDS:
            fault = f"{quoted(cell)} is a missing value" if cell else "the value is missing"
            fault += "; fill it in or remove the row"
        elif is_quantity(cell) and np.isnan(column.numbers[row]):
            fault = (
                f"{quoted(cell)} is not a plain number; the decimal mark is read as {column.mark!r}, "
                "so remove thousands separators and units, or give the other mark with --decimal (or decimal=)"
            )
        else:
            fault = f"{quoted(cell)} is not a finite number; correct it, or leave the column out"
        return ValueError(f"{self.place(row)}, column {quoted(self.find(name))}: {fault}")

    def aligned_to(self, ids: Iterable[object]) -> "Table":
        """The same rows in the order of `ids`, which must name each of them once."""
        wanted, known = list(map(trimmed, ids)), Ids(self.ids)
        if wanted == self.ids:
            return self
        refuse_repeats(wanted, "ids[{}]".format)
        rows = known.rows(pa.array(wanted, pa.string()))
        for position in np.flatnonzero(rows < 0)[:1]:
            raise ValueError(f"{self.path}: {known.unknown(wanted[position])}")
        if (extra := np.setdiff1d(np.arange(len(self)), rows)).size:
            names = quoted_list([self.ids[row] for row in extra])
            raise ValueError(f"{self.place(extra[0])}: the other input has no row for {names}; give both the same rows")
        columns = {name: column.take(rows) for name, column in self.sheet.columns.items()}
        lines = None if self.sheet.lines is None else self.sheet.lines[rows]
        aligned = Table(self.path, Sheet(columns, lines), self.id_column)
        aligned.ids = wanted
        return aligned


def read_table(
    path: str | Path,
    id_column: str | None = None,
    *,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    skip_rows: Collection[int] = (),
    sheet: str | None = None,
) -> Table:
    """Read a table as people save it. The options override what is detected in text files and workbooks.

    Parameters
    ----------
    path : str or Path
        Delimited text such as CSV, or an xlsx, Parquet, npy or npz file.
    id_column : str, optional
        The column that names the rows; "" is an unnamed first one. By default rows are numbered from 0.
    encoding : str, optional
        Any that Python knows, such as "cp1251". UTF-8, UTF-16, UTF-32 and Windows-1252 are detected.
    sep : str, optional
        The character between cells.
    decimal : {".", ","}, optional
        The decimal mark.
    header_row : int, optional
        The line that names the columns, counted from 1 as in an editor. 0 means none: they are "0", "1", ...
    skip_rows : collection of int, default=()
        The lines of rows to leave out, counted from 1.
    sheet : str, optional
        The name of a workbook's sheet. By default, the first visible one that has the id column or is not empty.

    Returns
    -------
    Table

    Raises
    ------
    ValueError
        If the file is faulty or ambiguous. The message names the line, and the option that settles it.

    Notes
    -----
    **Text files.** Lines may end in LF, CRLF or CR. The separator is a comma, semicolon, tab or bar, or spaces in
    ``.txt`` files and tables of numbers. The decimal mark is the one that most of the first 200,000 cells show; if none
    does, it is a comma between semicolons and otherwise a point. ``1 234``, ``1'234``, ``1,234.5`` and ``1.234,5`` are
    read. ``1,234`` where the mark is a point, and ``1.234`` where it is a comma, are errors. pandas parses the file
    with its Arrow engine. Past 1 MiB, Arrow is called directly and in blocks, which is faster. A block with ragged
    rows, line breaks in cells or padded quotes goes through the `csv` module, which can tell each row's line and limits
    a cell to 131,072 characters.

    **Workbooks.** 7 in the format ``000`` is ``007``. A merged cell's value counts for every row and named column that
    it covers. Formulas give their stored values, and one without is an error.

    **Other formats.** Parquet gives every column and a named index; a column ``v`` of equally long lists becomes
    ``v.0``, ``v.1`` and so on. An npy file has the columns ``0``, ``1`` and so on, with further axes flattened. An npz
    file gives the array ``X``, or its only matrix, and a column for each other array with a value for each row. Nothing
    is unpickled.

    **The header** is the first line that names the id column, or else the first as wide as the table, within 200 lines.
    Titles above it, blank rows, padding and an unnamed first column of row names are skipped. A header made only of
    numbers, such as years, is read as data, except for the ``0,1,2,...`` that pandas writes. A row with too many or too
    few cells is an error, and so is a closing ``Total`` row of sums. A column is numeric if most of its filled cells
    are numbers.

    **Lines that may or may not be data** get a message that names the line and the option:

    - Under the header, different words where the rows below have numbers or dates (``m,kg``) are an error, or a warning
      if `header_row` is given.
    - The same with only one word or only dashes is read as data, with a warning. So is a row of each column's largest
      number, with no label or one such as ``Max``.
    - Above the header, a line as wide as the table with a number in it is skipped as a title, with a warning.

    A row of descriptions in a table with no column of numbers or dates is not noticed.

    Examples
    --------
    >>> _ = Path("trees.csv").write_text("tree;height;girth\\n;m;cm\\n007;1,5;20\\n7;2;31\\n")
    >>> trees = read_table("trees.csv", "tree", skip_rows=[2])
    >>> trees.ids, trees.numbers("height").tolist()
    (['007', '7'], [1.5, 2.0])
    """
    expected = None if id_column is None else str(id_column)
    return table_with_rows(path, ReadOptions(encoding, sep, decimal, header_row, skip_rows, sheet, expected), id_column)


def table_with_rows(path: str | Path, options: ReadOptions, id_column: str | None = None) -> Table:
    table = Table(Path(path), read_sheet(path, options), id_column)
    if not len(table):
        raise ValueError(f"{path} has no rows under its header")
    _refuse_totals(table)
    return table


def _refuse_totals(table: Table) -> None:
    """A spreadsheet's closing row of sums would be clustered like any other."""
    if table.sheet.lines is None or len(table) < 3:
        return
    columns = list(table.sheet.columns.values())
    words = [column.cells[-1].as_py() for column in columns[:2] if np.isnan(column.numbers[-1])]
    if any(folded(word).rstrip(":") in _TOTAL_WORDS for word in words) and any(
        column.numbers[-1] and np.isclose(column.numbers[-1], np.nansum(column.numbers[:-1]), rtol=1e-3)
        for column in columns
    ):
        fix = f"leave it out with --skip-rows {table.sheet.lines[-1]} (or skip_rows=)"
        raise ValueError(f"{table.place(len(table) - 1)} holds the totals of the rows above it; {fix}")


def read_sheet(path: str | Path, options: ReadOptions) -> Sheet:
    path = existing_file(path)
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".pkl", ".pickle", ".gz", ".zip"):
        raise ValueError(f"{path}: {path.suffix} files are not read; save it as CSV, xlsx, Parquet, npy or npz")
    if suffix in (".xlsx", ".xlsm"):
        from knowclust.files.workbook import read_workbook  # openpyxl is slow to import

        return read_workbook(path, options)
    if options.sheet is not None:
        raise ValueError(f"{path} is not a workbook; leave out --sheet")
    if suffix not in (".parquet", ".pq", ".npy", ".npz"):
        return read_delimited(path, options)
    if options.header_row is not None or len(options.skip_rows):
        raise ValueError(f"{path} has no lines; --header-row and --skip-rows are for text files and workbooks")
    return read_arrays(path) if suffix.startswith(".np") else read_parquet(path)
