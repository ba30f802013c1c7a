"""Cutting free text into words, in any script."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words, and Hangul none before its endings.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f]+)"
)
_PROSE_WORDS, _PROSE_SAMPLE = 4, 200


def is_prose(cells: pa.Array) -> bool:
    """Whether the cells are sentences that share words, rather than names or codes."""
    texts = pc.unique(cells)[:_PROSE_SAMPLE]
    lengths = [len(text.split()) + len("".join(_UNSPACED.findall(text))) // 2 for text in texts.to_pylist() if text]
    counts = Counter(word for text in plain(texts) for word in set(words_of(text)))
    return bool(lengths and np.mean(lengths) >= _PROSE_WORDS and max(counts.values(), default=0) > 1)


def plain(texts: pa.Array) -> list[str]:
    """Python's own \\w would cut words at their vowel marks, as in Hindi."""
    lower = pc.utf8_lower(pc.utf8_normalize(texts, "NFKC"))
    spaced = pc.replace_substring_regex(lower, r"[^\pL\pM\pN\p{So}]+", " ")
    return pc.replace_substring_regex(spaced, r"(\p{So})", r" \1 ").to_pylist()  # each emoji is a word


def words_of(text: str) -> Iterator[str]:
    for position, part in enumerate(_UNSPACED.split(text)):
        if position % 2:
            yield from (part[start : start + 2] for start in range(max(len(part) - 1, 1)))
        else:
            yield from (word for word in part.split() if word[1:] or not word.isascii())
