"""Rows of totals, averages and the like, which would be clustered like any other."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knowclust.tables.column import Column
from knowclust.tables.numerals import matches

_Statistics = list[Callable[[np.ndarray], Any]]
_STATISTICS: dict[str, _Statistics] = {
    "(sub-? ?)?totals?|sums?|summe|gesamt|totale|totaal|somme|suma": [np.sum],
    "averages?|avg|means?|overall|durchschnitt|mittelwert|moyenne|promedio|media|gemiddelde": [np.mean],
    "medians?": [np.median],
    r"sd|std|std?\.? ?dev|standard deviation": [np.std, partial(np.std, ddof=1)],
    "count": [len],
    "maximum|highest": [np.max],
    "minimum|lowest": [np.min],
}
_LABELS = {rf"(?i:([^ ]+ ){{0,2}}({words})([ :(].{{0,20}})?)": figures for words, figures in _STATISTICS.items()}
_NAMES_TOO: dict[str, _Statistics] = {"(?i:max)": [np.max], "(?i:min)": [np.min]}  # they count only beside another
_LABEL_COLUMNS, _MOST_TESTED = 3, 200


def summary_rows(columns: list[Column]) -> list[int]:
    """The rows that have a label such as "Average", and that figure of the other rows."""
    texts = [each.cells for each in columns[:_LABEL_COLUMNS] if not each.is_plain and each.dtype != "date"]
    if not texts or len(texts[0]) < 3:
        return []
    labels = pc.coalesce(*(pc.if_else(pc.equal(cells, ""), None, cells) for cells in texts), "")  # each row's first
    known = _LABELS | _NAMES_TOO
    is_labelled = matches(labels, "|".join(known))
    others, found, named = np.flatnonzero(~is_labelled), list[int](), list[int]()
    for row in np.flatnonzero(is_labelled)[-_MOST_TESTED:].tolist() if len(others) > 1 else ():
        label = labels[row].as_py()
        pattern = next((pattern for pattern in known if re.fullmatch(pattern, label)), None)
        # A value that several rows have, such as the ability "average", is no label, unless it heads subtotals.
        if pattern is None or (known[pattern] != [np.sum] and pc.sum(pc.equal(labels, label)).as_py() > 1):
            continue
        start = np.flatnonzero(is_labelled[: others[others < row].max(initial=0)]).max(initial=-1)
        blocks = others, others[(others > start) & (others < row)]  # all rows, or those since the last subtotal
        # A closing row may mix figures. Elsewhere, all of a row's numbers must fit.
        test = any if row > others[-1] else all
        if any(fits and test(fits) for fits in (_fits(columns, row, rows, known[pattern]) for rows in blocks)):
            (named if pattern in _NAMES_TOO else found).append(row)
    if _ends_unlabelled(columns, texts[0]):
        found.append(len(labels) - 1)
    return sorted({*found, *named}) if found or len(named) > 1 else []


def _ends_unlabelled(columns: list[Column], names: pa.Array) -> bool:
    """Whether only the last row lacks a name, and it holds nothing but sums, or means."""
    if len(names) < 4 or names[-1].as_py() or pc.sum(pc.equal(names, "")).as_py() > 1:
        return False
    if any(np.isnan(column.numbers[-1]) and column.cells[-1].as_py() for column in columns):
        return False
    sums, means = (_fits(columns, -1, np.arange(len(names) - 1), [figure]) for figure in (np.sum, np.mean))
    return bool(sums) and (all(sums) or (len(means) > 1 and all(means)))


def _fits(columns: list[Column], row: int, rows: np.ndarray, statistics: _Statistics) -> list[bool]:
    """For each of the row's numbers, whether it is such a figure of these rows, as far as it is rounded."""
    fits = []
    for column in columns:
        if np.isfinite(own := float(column.numbers[row])):
            values = column.numbers[rows].astype(float)
            if len(values := values[np.isfinite(values)]) > 1 and (values != own).any():
                rounding = 0.5001 * 10.0 ** -len(np.format_float_positional(own).partition(".")[2])
                figures = [figure(values) for figure in statistics]
                fits.append(bool(np.isclose(figures, own, rtol=1e-3, atol=rounding).any()))
    return fits
