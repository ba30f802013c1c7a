"""People's preferences as read from a table, and the marks that stand for no answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from knowclust.tables import Table
from knowclust.tables.numerals import is_missing
from knowclust.tables.spelling import folded, quoted
from knowclust.wording import option


@dataclass(frozen=True, eq=False)
class Preferences:
    """`ratings` has a row for each person and a column for each of `names`, with NaN for a blank."""

    ratings: np.ndarray
    names: list[str]
    best: Literal["high", "low"]
    columns: list[str]  # of the table, that were read
    are_places: bool = False  # a rating is the place in the row's list of choices
    has_order: bool = True  # the user has put the names in this order; otherwise they are sorted


@dataclass(frozen=True)
class Blanks:
    """The marks that stand for an empty cell, beside the usual ones such as N/A."""

    words: frozenset[str]
    numbers: tuple[float, ...]

    @classmethod
    def of(cls, marks: Any) -> Self:
        entries: Iterable[Any] = [] if marks is None else [marks] if np.isscalar(marks) else marks
        words = frozenset(folded(word) for entry in entries for word in str(entry).split(","))
        return cls(words, tuple(number for number in map(_number, words) if number is not None))

    @property
    def settles_numbers(self) -> bool:
        """Whether the user has said which numbers, if any, are such marks."""
        return bool(self.numbers) or "none" in self.words

    def among(self, table: Table, name: str) -> np.ndarray:
        column = table.column(name)
        is_blank = np.isin(column.numbers, self.numbers)
        if (rows := np.flatnonzero(~np.isfinite(column.numbers))).size:
            cells = column.cells.take(rows)
            is_blank[rows] = is_missing(cells)
            if self.words:
                is_blank[rows] |= [folded(cell) in self.words for cell in cells.to_pylist()]
        return is_blank


def _number(word: str) -> float | None:
    try:
        return float(word)
    except ValueError:
        return None


def doubtful_mark(table: Table, row: int, column: str, mark: float, meaning: str) -> ValueError:
    return ValueError(
        f"{table.place(row)}, column {quoted(column)}: is {mark:g} a {meaning}, or does it stand for a blank? "
        f"Add {option('blank', f'{mark:g}')} for a blank, or {option('blank', 'none')} for a {meaning}"
    )
