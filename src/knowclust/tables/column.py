"""One column of a table, as text and as numbers. Neither form holds a Python object for each cell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knowclust.tables import numerals
from knowclust.tables.spelling import PADDING
from knowclust.tables.values import Values


class Column:
    """`text` makes the cells when they are first needed, since most columns of a large table are only numbers.

    `dtype` is what a format with types says: "number", "category", "date", "list", "text", or "digits" for text that
    could have been stored as whole numbers. `mark_is_stated` says that the user gave the decimal mark.
    """

    def __init__(
        self,
        text: Callable[[], pa.Array],
        numbers: np.ndarray | None = None,
        mark: str = ".",
        dtype: str | None = None,
        mark_is_stated: bool = False,
    ) -> None:
        self.mark_is_stated = mark_is_stated
        self._text, self._numbers, self.mark, self.dtype = text, numbers, mark, dtype

    @classmethod
    def of_text(cls, cells: pa.Array, mark: str, dtype: str | None = None, mark_is_stated: bool = False) -> "Column":
        return cls(lambda: cells, None, mark, dtype, mark_is_stated)

    @classmethod
    def of_values(cls, values: pa.Array | np.ndarray) -> "Column":
        """From a format whose columns have types."""
        if isinstance(values, np.ndarray):
            return cls(lambda: _as_text(pa.array(values, from_pandas=True)), values, dtype="number")
        if pa.types.is_duration(values.type):
            values = pa.array(np.asarray(values) / np.timedelta64(1, "s"), from_pandas=True)
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            return cls(lambda: _as_text(values), np.asarray(values), dtype="number")
        if hasattr(values.type, "value_field"):
            return cls.of_text(_as_text(pc.binary_join(values.cast(pa.list_(pa.string())), ";")), ".", "list")
        cells, dtype = _as_text(values), "text"
        if pa.types.is_dictionary(values.type):
            dtype = "category"
        elif pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
            dtype = "date"
        elif pa.types.is_decimal(values.type):
            dtype = "number"
        elif numerals.matches(cells, r"\d+").sum() == len(values) - values.null_count:
            dtype = "digits"
        return cls.of_text(cells, numerals.decimal_mark(cells[:10_000]), dtype)

    @property
    def is_plain(self) -> bool:
        """Whether the numbers say all that the cells do, so that the text need not be made."""
        return self._numbers is not None

    @cached_property
    def cells(self) -> pa.Array:
        """The trimmed text; empty where a value is missing."""
        return self._text()

    @cached_property
    def numbers(self) -> np.ndarray:
        """NaN where a cell holds no number."""
        if self._numbers is not None:
            return self._numbers
        numbers = numerals.parsed(self.cells, self.mark, self.mark_is_stated)
        if np.isnan(numbers).all() and (bare := numerals.without_unit(self.cells, self.mark)) is not self.cells:
            return numerals.parsed(bare, self.mark)
        return numbers

    @cached_property
    def is_numeric(self) -> bool:
        if np.isfinite(self.numbers).mean() > 0.5:
            return True
        return bool(
            2 * numerals.matches(self.cells, numerals.QUANTITY).sum() > (~numerals.is_missing(self.cells)).sum()
        )

    @cached_property
    def values(self) -> Values:
        return Values.of(self.cells)

    def items(self, separator: str) -> tuple[Values, np.ndarray]:
        """The items of all cells as lists, one after the other, and the row of each."""
        lists = pc.split_pattern(self.cells, separator)
        items, rows = pc.utf8_trim(pc.list_flatten(lists), PADDING), np.asarray(pc.list_parent_indices(lists))
        kept = ~numerals.is_missing(items)
        return Values.of(items.filter(kept)), rows[kept]

    def take(self, rows: np.ndarray) -> "Column":
        numbers = None if self._numbers is None else self._numbers[rows]
        return Column(lambda: self.cells.take(rows), numbers, self.mark, self.dtype, self.mark_is_stated)


@dataclass(frozen=True, eq=False)
class Layout:
    """Where a table lies in its file, so that the file can be written again with more columns."""

    stamp: tuple[int, int] | None
    line: int = 0  # of the header, if there is one
    names: Sequence[str] = ()  # of the file's columns; empty for one without a name
    delimiter: str = ","
    encoding: str = "utf-8"
    part: str = ""  # a workbook's sheet, as its archive names it
    rows: np.ndarray | None = None  # of the file, if the table has them in another order


def stamp_of(path: Path) -> tuple[int, int] | None:
    """It changes when the file does."""
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else None


@dataclass(frozen=True, eq=False)
class Distances:
    """Those between some `rows` of a square table."""

    whole: np.ndarray
    rows: np.ndarray

    def take(self, rows: np.ndarray) -> "Distances":
        return Distances(self.whole, self.rows[rows])

    def matrix(self) -> np.ndarray:
        return self.whole[np.ix_(self.rows, self.rows)]


@dataclass(frozen=True)
class Sheet:
    """What the reader of each format returns."""

    columns: dict[str, Column]
    lines: np.ndarray | None = None  # each row's line in the file, where the format has lines
    hidden: frozenset[str] = frozenset()  # the columns that a workbook does not show
    index: pd.Index | None = None  # a DataFrame's
    index_columns: frozenset[str] = frozenset()  # its levels, which rules can name
    date_order: str | None = None  # as the user stated it
    row_shape: tuple[int, ...] = ()  # of an array's rows, before they were flattened into columns
    layout: Layout | None = None
    distances: Distances | None = None  # between the rows, in place of features

    def take(self, rows: np.ndarray) -> "Sheet":
        layout = self.layout
        return replace(
            self,
            layout=layout and replace(layout, rows=rows if layout.rows is None else layout.rows[rows]),
            columns={name: column.take(rows) for name, column in self.columns.items()},
            lines=None if self.lines is None else self.lines[rows],
            index=None if self.index is None else self.index[rows],
            distances=self.distances and self.distances.take(rows),
        )


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):  # whole numbers become floats beside a gap, and would print as 1e+10
        numbers = np.asarray(values)
        known = numbers[~np.isnan(numbers)]
        if ((known == known.round()) & (np.abs(known) < 2.0**53)).all():
            values = pa.array(numbers, from_pandas=True).cast(pa.int64())
    return pc.utf8_trim(pc.fill_null(pc.cast(values, pa.string()), ""), PADDING)
