"""Rows that each have any number of values, as a table of numbers: a row's values come first, and then -1."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np


def value_table(argument: str, given: Any) -> tuple[np.ndarray, tuple[str, ...]]:
    """The table, and the values that its numbers stand for.

    A row gives one value, a collection of them, or None or NaN. A matrix of marks has a column for each value.

    >>> table, names = value_table("sets", [["a", "b", "a"], None, "b"])
    >>> table.tolist(), names
    ([[0, 1], [-1, -1], [1, -1]], ('a', 'b'))
    """
    import pandas as pd  # slow to import

    if isinstance(given, str | bytes | dict | set | frozenset) or not isinstance(given, Iterable):
        raise TypeError(f"{argument} must have an entry for each point, in order, not {given!r}")
    headings = getattr(given, "columns", None)
    given = given.toarray() if hasattr(given, "toarray") else given
    is_matrix = getattr(given, "ndim", 1) == 2
    rows = [_collection(cell) for cell in (np.asarray(given).tolist() if is_matrix else given)]
    lengths, cells = np.array(list(map(len, rows)), int), list(chain.from_iterable(rows))
    are_marks = all(isinstance(cell, bool | np.bool_) or (is_matrix and cell in (0, 1)) for cell in cells)
    if cells and are_marks and not np.ptp(lengths) and (is_matrix or lengths[0] > 1):
        names = range(lengths[0]) if headings is None else headings
        points, values = np.nonzero(np.reshape(cells, (len(rows), -1)))
        return padded(points, values, len(rows)), tuple(map(str, names))
    codes, names = pd.factorize(np.fromiter(cells, object, len(cells)))
    return padded(np.repeat(np.arange(len(rows)), lengths), codes, len(rows)), tuple(map(str, names))


def padded(points: np.ndarray, values: np.ndarray, n_points: int) -> np.ndarray:
    """The table in which these points have these values. Repeats and -1 are dropped."""
    n_values = int(values.max(initial=0)) + 1
    points, values = np.divmod(np.unique((points * n_values + values)[values >= 0]), n_values)
    places = np.arange(len(points)) - np.searchsorted(points, points)
    table = np.full((n_points, places.max(initial=0) + 1), -1, np.int32)
    table[points, places] = values
    return table


def _collection(cell: Any) -> list[Any]:
    if isinstance(cell, set | frozenset):
        return sorted(cell, key=repr)  # a set's own order differs from run to run
    return list(cell) if isinstance(cell, list | tuple | range | np.ndarray) else [cell]
