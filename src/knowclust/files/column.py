"""One column of a table, as text and as numbers. Neither form holds a Python object for each cell."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knowclust.files import numerals
from knowclust.files.spelling import PADDING


class Column:
    """`text` makes the cells when they are first needed, since most columns of a large table are only numbers."""

    def __init__(self, text: Callable[[], pa.Array], numbers: np.ndarray | None = None, mark: str = ".") -> None:
        self._text, self._numbers, self.mark = text, numbers, mark

    @classmethod
    def of_text(cls, cells: pa.Array, mark: str) -> "Column":
        return cls(lambda: cells, mark=mark)

    @classmethod
    def of_values(cls, values: pa.Array | np.ndarray) -> "Column":
        """From a format whose columns have types."""
        if isinstance(values, np.ndarray):
            return cls(lambda: _as_text(pa.array(values, from_pandas=True)), values)
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            return cls(lambda: _as_text(values), np.asarray(values))
        cells = _as_text(values)
        return cls.of_text(cells, numerals.decimal_mark(cells[:10_000]))

    @cached_property
    def cells(self) -> pa.Array:
        """The trimmed text; empty where a value is missing."""
        return self._text()

    @cached_property
    def numbers(self) -> np.ndarray:
        """NaN where a cell holds no number."""
        return numerals.parsed(self.cells, self.mark) if self._numbers is None else self._numbers

    @cached_property
    def is_numeric(self) -> bool:
        if np.isfinite(self.numbers).mean() > 0.5:
            return True
        return bool(
            2 * numerals.matches(self.cells, numerals.QUANTITY).sum() > (~numerals.is_missing(self.cells)).sum()
        )

    def take(self, rows: np.ndarray) -> "Column":
        return Column(lambda: self.cells.take(rows), None if self._numbers is None else self._numbers[rows], self.mark)


@dataclass(frozen=True)
class Sheet:
    """What the reader of each format returns."""

    columns: dict[str, Column]
    lines: np.ndarray | None = None  # each row's line in the file, where the format has lines


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):  # whole numbers become floats beside a gap, and would print as 1e+10
        numbers = np.asarray(values)
        known = numbers[~np.isnan(numbers)]
        if ((known == known.round()) & (np.abs(known) < 2.0**53)).all():
            values = pa.array(numbers, from_pandas=True).cast(pa.int64())
    return pc.utf8_trim(pc.fill_null(pc.cast(values, pa.string()), ""), PADDING)
