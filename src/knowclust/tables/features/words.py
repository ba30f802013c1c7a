"""Counting the words of free text."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from knowclust.tables.numerals import is_missing
from knowclust.tables.table import Table
from knowclust.tables.words import plain, words_of

MOST_WORDS = 5000
# scikit-learn's list has some words that people do write about.
_FILLERS = ENGLISH_STOP_WORDS - {"amount", "back", "bill", "call", "empty", "fire", "interest", "name", "system"}


def distinct_texts(table: Table, column: str) -> tuple[pa.Array, np.ndarray]:
    """The distinct cells, with "" for those such as NA, and which of them each row has."""
    cells = table.column(column).cells
    texts = pc.unique(cells)
    return pc.if_else(is_missing(texts), "", texts), np.asarray(pc.index_in(cells, texts))


def common_words(texts: pa.Array) -> list[str]:
    """The words that most texts have. One that a single text has makes no two alike."""
    counts = Counter(word for text in plain(texts) for word in set(words_of(text)) - _FILLERS)
    return sorted((word for word in counts if counts[word] > 1), key=lambda word: (-counts[word], word))[:MOST_WORDS]


def word_counts(texts: pa.Array, words: Sequence[str]) -> sparse.csr_array:
    """Texts x words."""
    if not words:
        return sparse.csr_array((len(texts), 0))
    return sparse.csr_array(CountVectorizer(analyzer=words_of, vocabulary=words, dtype=float).transform(plain(texts)))
