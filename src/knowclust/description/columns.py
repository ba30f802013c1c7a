"""Which columns are described, and their values as the user wrote them."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse

from knowclust.encoding import TableEncoder
from knowclust.encoding.words import common_words, word_counts
from knowclust.files import Kind, Table
from knowclust.files.numerals import is_missing

TEXTS_READ = 20_000


def column_encoders(table: Table, encoder: Any, exclude: str | None = None) -> list[Any]:
    """Those of a TableEncoder, fitted or not. Without one, free text is described too."""
    if not isinstance(encoder, TableEncoder):
        names = [name for name in table.columns if name != exclude]
        texts = [name for name in names if table.kind(name) == Kind.TEXT and name not in table.sheet.hidden]
        encoder = TableEncoder(exclude=exclude, text=texts)
    if hasattr(encoder, "encoders_"):
        return encoder.encoders_
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # they advise on fitting
        return encoder.column_encoders(table)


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
    text = f"{value:z{',' * bool(abs(value) >= 10_000)}.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text
