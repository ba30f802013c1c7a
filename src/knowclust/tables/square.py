"""Tables with the same ids on both sides, which hold a distance or a score for each pair of rows."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from knowclust.arguments import numeric_array
from knowclust.tables.column import Distances
from knowclust.tables.ids import Ids
from knowclust.tables.numerals import is_missing
from knowclust.tables.options import ReadOptions
from knowclust.tables.reading import read_sheet
from knowclust.tables.spelling import quoted
from knowclust.tables.table import Table
from knowclust.tables.typed import read_frame
from knowclust.wording import brief

_FEWEST_ROWS = 3  # a smaller table can look like distances by chance
_ROUNDING = 1e-6  # of the largest distance; computed ones are seldom exactly 0 on the diagonal


class Square:
    """`headings[i]` is the column of the table's row i, or None if it has none."""

    def __init__(self, table: Table) -> None:
        """The ids are the table's own or else its first column, whichever the headings repeat more."""
        first = next(iter(table.sheet.columns))
        options = [table.id_column]
        if table.id_column is None and first not in table.sheet.index_columns:
            options.append(first)
        found = [self._matched(table, id_column) for id_column in options]
        self.id_column, self.ids, self.headings = min(found, key=lambda each: each[2].count(None))
        self.table = table

    @staticmethod
    def _matched(table: Table, id_column: str | None) -> tuple[str | None, list[str], list[str | None]]:
        names = table.ids if id_column == table.id_column else table.text(str(id_column)).tolist()
        ids = Ids(names)
        by_row = {ids.row(name): name for name in reversed(table.columns) if name != id_column}
        return id_column, names, [by_row.get(row) for row in range(len(names))]

    @classmethod
    def of(cls, table: Table, share: float = 1) -> "Square | None":
        """None unless this share of the rows has a column."""
        if len(table.columns) < share * len(table) or len(table) < 2:
            return None
        square = cls(table)
        return square if square.headings.count(None) <= (1 - share) * len(table) else None

    def values(self) -> np.ndarray:
        """Rows x rows, with NaN for a blank. The diagonal may hold any mark."""
        table = self.table
        values = np.empty((len(table), len(table)))
        for row, heading in enumerate(self.headings):
            if heading is None:
                raise ValueError(
                    f"{table.place(row)}: no column is called {quoted(self.ids[row])}; "
                    "a square table has the same ids in its first column and in its header"
                )
            column = table.column(heading)
            values[:, row] = column.numbers
            wrong = ~np.isfinite(values[:, row])
            wrong[row] = False
            if wrong.any() and (wrong := wrong & ~is_missing(column.cells)).any():
                cell = quoted(column.cells[int(wrong.argmax())].as_py())
                raise ValueError(f"{self.place(int(wrong.argmax()), row)}: {cell} is not a finite number")
        return values

    def place(self, row: int, column: int) -> str:
        return f"{self.table.place(row)}, column {quoted(self.ids[column])}"


def mirrored(values: np.ndarray) -> np.ndarray:
    """A blank takes the value of the same pair the other way round. So does a whole triangle of zeros."""
    for upper in values, values.T:
        if not np.triu(np.nan_to_num(upper), 1).any():
            values = np.where(np.tri(len(values), dtype=bool), upper, upper.T)
            break
    return np.where(np.isnan(values), values.T, values)


def read_distances(source: Any, id_column: str | None = None, **layout: Any) -> Table:
    """Read a square table as the distances between its rows, as ``--distances`` does.

    Parameters
    ----------
    source : path, DataFrame, Table or array of shape (n_rows, n_rows)
        The same ids head its rows and its columns, in any order. Rules can name any further columns. One triangle may
        be blank.
    id_column : str, optional
        By default a DataFrame's index, or the first column.
    **layout
        The options of `read_table`, for a file.

    Returns
    -------
    Table
        The rows, for `AutoClusterer`, `MixedGroups`, `parse_rules`, `read_constraints` and `summarize`.

    Notes
    -----
    Rules and the silhouette use the distances as they are given, which need not be those of any space. Where the two
    directions differ, ``diameter`` takes the longer and ``split`` the shorter. The methods work on coordinates that
    follow the mean of the two (classical scaling, in at most 128 dimensions). Those describe the rows themselves, so
    the model cannot be saved or predict other rows.

    Examples
    --------
    >>> import knowclust as kc
    >>> rows = kc.read_distances([[0, 1, 9], [1, 0, 8], [9, 8, 0]])
    >>> kc.check(kc.parse_rules("diameter <= 5", rows), [0, 0, 1]).ok
    True
    """
    square = Square(_table(source, id_column, layout))
    table, values = square.table, square.values()
    if None not in square.headings and (others := _unmatched(square)):
        raise ValueError(f"{table.path} has {len(table):,} rows, and none for its column {quoted(others[0])}")
    diagonal, values = np.nan_to_num(values.diagonal()), mirrored(values)
    np.fill_diagonal(values, 0)
    if (wrong := np.abs(diagonal) > _ROUNDING * np.nanmax(values)).any():
        row = int(wrong.argmax())
        raise ValueError(
            f"{square.place(row, row)}: a row's distance to itself must be 0, not {brief(diagonal[row])}. "
            "If higher means more alike, subtract each value from the highest"
        )
    if (wrong := ~(values >= 0)).any():
        row, column = np.argwhere(wrong)[0]
        fault = "the distance is missing in both directions; fill it in"
        if values[row, column] < 0:
            fault = f"{brief(values[row, column])} is no distance; a table of signed scores goes with the constraints"
        raise ValueError(f"{square.place(row, column)}: {fault}")
    headings = set(square.headings)
    kept = {name: column for name, column in table.sheet.columns.items() if name not in headings}
    if not any(kept):  # a table has a named column
        kept["id"] = read_frame(pd.DataFrame({"id": square.ids}), str(table.path)).columns["id"]
        square.id_column = "id"
    sheet = replace(table.sheet, columns=kept, distances=Distances(values, np.arange(len(values))))
    return Table(table.path, sheet, square.id_column)


def _unmatched(square: Square) -> list[str]:
    """Columns without a row, in a table whose headings are only numbers: it is then not square, or has no header."""
    names = square.table.columns
    return [name for name in names if name not in set(square.headings)] if all(map(str.isdigit, names)) else []


def _table(source: Any, id_column: str | None, layout: dict[str, Any]) -> Table:
    if isinstance(source, str | PathLike):
        return Table(Path(source), read_sheet(Path(source), ReadOptions(**layout, expected=id_column)), id_column)
    if layout:
        raise TypeError(f"{next(iter(layout))}= is for a file")
    if isinstance(source, Table):
        return source if id_column is None else Table(source.path, source.sheet, id_column)
    name = "the DataFrame"
    if not isinstance(source, pd.DataFrame):
        name, array = "the array", numeric_array("the distances", source)
        if array.ndim != 2 or array.shape[0] != array.shape[1]:
            raise ValueError(f"the distances have the shape {array.shape}; give a row and a column for each point")
        source = pd.DataFrame(array)
    return Table(name, read_frame(source, name), id_column)


def holds_distances(table: Table) -> bool:
    """Whether a table that was not read by `read_distances` has that form."""
    if len(table) < _FEWEST_ROWS or (square := Square.of(table)) is None:
        return False
    values = np.column_stack([table.column(str(heading)).numbers for heading in square.headings]).astype(float)
    is_numbered = square.ids == list(map(str, range(len(table))))  # as any rows and columns without names are
    return look_like_distances(mirrored(values) if is_numbered and np.isnan(values).any() else values, is_numbered)


def look_like_distances(values: np.ndarray, needs_symmetry: bool = True) -> bool:
    if values.shape != (len(values),) * 2 or len(values) < _FEWEST_ROWS:
        return False
    values = np.nan_to_num(values)
    slack = _ROUNDING * values.max()
    if not slack > 0 or values.min() < 0 or values.diagonal().max() > slack:
        return False
    return not needs_symmetry or bool(np.abs(values - values.T).max() <= slack)
