"""Cells of a column of numbers that hold no value."""

import warnings
from collections.abc import Sequence

import numpy as np

from knowclust.tables.numerals import is_missing
from knowclust.tables.table import Table
from knowclust.wording import counted, listing


def numbers_with_blanks(table: Table, columns: Sequence[str]) -> np.ndarray:
    """Rows x columns, with NaN for an empty cell or one such as NA. Any other word is an error."""
    matrix = np.empty((len(table), len(columns)))
    for position, name in enumerate(columns):
        column = table.column(name)
        matrix[:, position] = column.numbers
        if (gaps := np.flatnonzero(~np.isfinite(column.numbers))).size:
            words = gaps[~is_missing(column.cells.take(gaps))]
            if words.size:
                raise table.not_a_number(words[0], name)
    return matrix


def warn_of_filling(counts: dict[str, int], noun: str, filling: str) -> str:
    """Say how many blanks each column had, if any. The result is the same in short, for a summary."""
    if not (total := sum(counts.values())):
        return ""
    done = f"{counted(total, f'blank {noun}')} filled with {filling}"
    places = listing([f"{count:,} in {name!r}" for name, count in counts.items() if count], most=6)
    warnings.warn(f"{done}: {places}", stacklevel=1)
    return done
