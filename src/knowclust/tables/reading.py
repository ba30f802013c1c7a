"""Reading a file as a table, by the reader of its format."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from knowclust.tables.column import Layout, Sheet, stamp_of
from knowclust.tables.delimited import read_delimited
from knowclust.tables.limits import existing_file
from knowclust.tables.options import ReadOptions
from knowclust.tables.table import Table, without_summaries
from knowclust.tables.typed import read_arrays, read_parquet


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
    date_order: str | None = None,
    hidden_rows: str | None = None,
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
    date_order : {"dmy", "mdy"}, optional
        Whether the day or the month comes first in 01/02/2024. It is needed only if no date of a column shows that.
    hidden_rows : {"keep", "skip"}, optional
        What to do with the rows that a workbook hides or filters out. It is needed only if there are any.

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
    read. ``1,234`` where the mark is a point, and ``1.234`` where it is a comma, are errors unless `decimal` is given.
    A column in which every number has the same ``%`` or currency sign is read without it.

    **Workbooks.** 7 in the format ``000`` is ``007``. A merged cell's value counts for every row and named column that
    it covers. Formulas give their stored values, and one without is an error.

    **Other formats.** Parquet gives every column and a named index; a column ``v`` of equally long lists becomes
    ``v.0``, ``v.1`` and so on. An npy file has the columns ``0``, ``1`` and so on, with further axes flattened. An npz
    file gives the array ``X``, or its only matrix, and a column for each other array with a value for each row. Nothing
    is unpickled.

    **The header** is the first line that names the id column, or else the first as wide as the table, within 200 lines.
    Titles above it, blank rows, padding and an unnamed first column of row names are skipped. A header made only of
    numbers, such as years, is read as data, except for the ``0,1,2,...`` that pandas writes. A row with too many or too
    few cells is an error, and so is a row of totals or averages. A column is numeric if most of its filled cells
    are numbers.

    **Lines that may or may not be data** get a message that names the line and the option:

    - Under the header, a row of units, descriptions or maxima is an error, unless `header_row` is given. That is a row
      with different words where the rows below have numbers or dates (``m,kg``), or one with no label, or a label such
      as ``Max``, over one word, dashes or each column's largest number.
    - Above the header, a line as wide as the table with a number in it may be a title. That is an error if it has
      three cells or more, and is otherwise skipped with a warning.

    A row of descriptions in a table with no column of numbers or dates is not noticed.

    Examples
    --------
    >>> _ = Path("trees.csv").write_text("tree;height;girth\\n;m;cm\\n007;1,5;20\\n7;2;31\\n")
    >>> trees = read_table("trees.csv", "tree", skip_rows=[2])
    >>> trees.ids, trees.numbers("height").tolist()
    (['007', '7'], [1.5, 2.0])
    """
    expected = None if id_column is None else str(id_column)
    options = ReadOptions(encoding, sep, decimal, header_row, skip_rows, sheet, date_order, hidden_rows, expected)
    return table_with_rows(path, options, id_column)


def table_with_rows(path: str | Path, options: ReadOptions, id_column: str | None = None) -> Table:
    table = Table(Path(path), read_sheet(path, options), id_column)
    if not len(table):
        raise ValueError(f"{path} has no rows under its header")
    return without_summaries(table)


def read_sheet(path: str | Path, options: ReadOptions) -> Sheet:
    path = existing_file(path)
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".pkl", ".pickle", ".gz", ".zip"):
        raise ValueError(f"{path}: {path.suffix} files are not read; save it as CSV, xlsx, Parquet, npy or npz")
    if suffix in (".xlsx", ".xlsm"):
        from knowclust.tables.workbook import read_workbook  # openpyxl is slow to import

        return read_workbook(path, options)
    if options.sheet is not None:
        raise ValueError(f"{path} is not a workbook; leave out --sheet")
    if suffix not in (".parquet", ".pq", ".npy", ".npz"):
        return read_delimited(path, options)
    if options.header_row is not None or len(options.skip_rows):
        raise ValueError(f"{path} has no lines; --header-row and --skip-rows are for text files and workbooks")
    sheet = read_arrays(path) if suffix.startswith(".np") else read_parquet(path)
    return replace(sheet, date_order=options.date_order, layout=Layout(stamp_of(path)))
