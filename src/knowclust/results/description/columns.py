"""Which columns are described, and their values as the user wrote them."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from knowclust.tables import Kind, Table
from knowclust.tables.features import TableEncoder
from knowclust.tables.features.choice import encoders_for
from knowclust.tables.features.table_encoder import side_by_side
from knowclust.tables.features.weights import column_weights, weights_of_features
from knowclust.tables.features.words import common_words, word_counts
from knowclust.tables.numerals import is_missing

TEXTS_READ = _FITTED_ROWS = 20_000


def column_encoders(table: Table, encoder: TableEncoder | None, exclude: str | list[str] | None) -> list[Any]:
    """Those of the encoder, fitted or not. Without one, free text is described too."""
    if not isinstance(encoder, TableEncoder | None):
        raise TypeError(f"encoder must be a TableEncoder or None, not a {type(encoder).__name__}")
    if encoder is None:
        names = set(table.columns) - table.named(exclude, "exclude") - table.sheet.hidden
        if table.sheet.distances:
            names = set()
        encoder = TableEncoder(exclude=exclude, text=[name for name in names if table.kind(name) == Kind.TEXT])
    if hasattr(encoder, "encoders_"):
        return encoder.encoders_
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # they advise on fitting
        return encoders_for(table, encoder)


def encoded(table: Table, encoder: Any, encoders: list[Any], rows: np.ndarray) -> np.ndarray:
    """Only samples are encoded, so that a large table's categories and words never fill the memory."""
    named = column_weights(table, encoder and encoder.weights, encoders)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # they would count the blanks of a sample
        if not hasattr(encoder, "encoders_"):
            encoders = list(map(clone, encoders))
            sample = _part(table, np.sort(np.random.default_rng(0).permutation(len(table))[:_FITTED_ROWS]))
            for each in encoders:
                each.fit_transform(sample)
        part, weights = _part(table, rows), weights_of_features(encoders, named)
        return side_by_side([each.transform(part) for each in encoders]) * np.sqrt(weights)


def _part(table: Table, rows: np.ndarray) -> Table:
    """Messages about its cells give their lines in the file, or else their rows in the whole table."""
    part = Table(table.path, table.sheet.take(rows))
    part.date_order = table.date_order  # type: ignore[method-assign]
    part.place = lambda row: table.place(int(rows[row]))  # type: ignore[method-assign]
    return part


def numbers(table: Table, column: str) -> np.ndarray:
    values = np.asarray(table.column(column).numbers, float)
    return np.where(np.isfinite(values), values, np.nan)


def words(table: Table, column: str, rows: np.ndarray) -> tuple[list[str], sparse.csr_array]:
    """The commonest words first, and which of them each of these rows has."""
    texts = table.column(column).cells.take(rows)
    found = common_words(texts.filter(~is_missing(texts)))
    return found, word_counts(texts, found).sign()


def figure(value: float, spread: float) -> str:
    """With as many decimals as show a difference of a hundredth of `spread`, at most.

    >>> figure(2019.44, 3), figure(80512.3, 30000), figure(0.000123, 0.0001)
    ('2019.44', '80,512', '0.000123')
    """
    decimals = max(0, 2 - int(np.floor(np.log10(spread)))) if 0 < spread < np.inf else 2
    if decimals > 9 or abs(value) >= 1e15:
        return f"{value:.6g}"
    text = f"{value:z{',' if abs(value) >= 10_000 else ''}.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text
