"""The words of free text, in any script."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from knowclust.files import Table
from knowclust.files.numerals import is_missing

MOST_WORDS = 5000
# scikit-learn's list has some words that people do write about.
_FILLERS = ENGLISH_STOP_WORDS - {"amount", "back", "bill", "call", "empty", "fire", "interest", "name", "system"}
# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words, and Hangul none before its endings.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f]+)"
)
_PROSE_WORDS, _PROSE_SAMPLE = 4, 200


def distinct_texts(table: Table, column: str) -> tuple[pa.Array, np.ndarray]:
    """The distinct cells, with "" for those such as NA, and which of them each row has."""
    cells = table.column(column).cells
    texts = pc.unique(cells)
    return pc.if_else(is_missing(texts), "", texts), np.asarray(pc.index_in(cells, texts))


def common_words(texts: pa.Array) -> list[str]:
    """The words that most texts have. One that a single text has makes no two alike."""
    counts = Counter(word for text in _plain(texts) for word in set(_words(text)))
    return sorted((word for word in counts if counts[word] > 1), key=lambda word: (-counts[word], word))[:MOST_WORDS]


def word_counts(texts: pa.Array, words: Sequence[str]) -> sparse.csr_array:
    """Texts x words."""
    if not words:
        return sparse.csr_array((len(texts), 0))
    return sparse.csr_array(CountVectorizer(analyzer=_words, vocabulary=words, dtype=float).transform(_plain(texts)))


def is_prose(table: Table, column: str) -> bool:
    """Whether the cells are sentences that share words, rather than names or codes."""
    texts = pc.unique(table.column(column).cells)[:_PROSE_SAMPLE]
    lengths = [len(text.split()) + len("".join(_UNSPACED.findall(text))) // 2 for text in _plain(texts) if text]
    return bool(lengths and np.mean(lengths) >= _PROSE_WORDS and common_words(texts))


def _plain(texts: pa.Array) -> list[str]:
    """Python's own \\w would cut words at their vowel marks, as in Hindi."""
    lower = pc.utf8_lower(pc.utf8_normalize(texts, "NFKC"))
    spaced = pc.replace_substring_regex(lower, r"[^\pL\pM\pN\p{So}]+", " ")
    return pc.replace_substring_regex(spaced, r"(\p{So})", r" \1 ").to_pylist()  # each emoji is a word


def _words(text: str) -> Iterator[str]:
    for position, part in enumerate(_UNSPACED.split(text)):
        if position % 2:
            yield from (part[start : start + 2] for start in range(max(len(part) - 1, 1)))
        else:
            yield from (word for word in part.split() if word not in _FILLERS and (word[1:] or not word.isascii()))
