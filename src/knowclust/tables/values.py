"""Which cells hold the same value. Rules, features, labels and descriptions all compare in this way."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knowclust.tables.numerals import MISSING_WORDS
from knowclust.tables.spelling import folded

_WHOLE = re.compile(r"(-?\d+)\.0+")  # a column of whole numbers with a gap is often saved as 2.0
_REGIONS = {"eu", "emea", "apac", "latam"}


def key_of(text: str) -> str:
    """One form for all spellings of a value, and "" for a blank.

    >>> key_of("New  York"), key_of("N/A"), key_of("2.0")
    ('new york', '', '2')
    """
    key = folded(text)
    if key in MISSING_WORDS:
        return ""
    return whole[1] if (whole := _WHOLE.fullmatch(key)) else key


@dataclass(frozen=True, eq=False)
class Values:
    """A column's distinct values, in the order in which they first occur."""

    keys: list[str]  # "" is the blank
    spellings: list[str]  # the commonest of each
    codes: np.ndarray  # each cell's value, as a position in these lists
    key: Callable[[str], str]

    @classmethod
    def of(cls, cells: pa.Array, key: Callable[[str], str] | None = None) -> "Values":
        distinct = pc.unique(cells)
        texts, which = distinct.to_pylist(), np.asarray(pc.index_in(cells, distinct), np.int64)
        key = key or _key_among(texts)
        positions: dict[str, int] = {}
        merged = np.array([positions.setdefault(key(text), len(positions)) for text in texts], np.int64)
        by_count = np.argsort(-np.bincount(which, minlength=len(texts)), kind="stable")
        commonest = by_count[np.unique(merged[by_count], return_index=True)[1]]
        return cls(list(positions), [texts[position] for position in commonest], merged[which], key)

    @property
    def filled(self) -> np.ndarray:
        return self.codes != (self.keys.index("") if "" in self.keys else -1)

    def equal_to(self, text: str) -> np.ndarray:
        key = self.key(text)
        return self.codes == (self.keys.index(key) if key in self.keys else -1)

    def cells(self) -> list[str]:
        """Each cell in its value's commonest spelling, and "" for a blank."""
        return [self.spellings[code] if self.keys[code] else "" for code in self.codes.tolist()]


def _key_among(texts: list[str]) -> Callable[[str], str]:
    """Beside "+", a dash is a result, and beside "EU", NA is a region."""
    lower = set(map(str.lower, texts))
    meant = {word for word, beside in [("-", {"+"}), ("na", _REGIONS)] if beside & lower}
    return (lambda text: folded(text) if folded(text) in meant else key_of(text)) if meant else key_of
