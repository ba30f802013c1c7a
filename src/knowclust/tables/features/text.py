"""Free text, as a few numbers that are near for texts on one topic."""

import re
import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from knowclust.tables.features.blanks import warn_of_filling
from knowclust.tables.features.words import common_words, distinct_texts, word_counts
from knowclust.tables.table import Table
from knowclust.wording import option

MOST_FEATURES = 32
_MOST_READ = 20_000  # rows from which the words and their weights are learned
_SAME_PHRASE = 0.9  # the cosine between two words' rows
# Earlier releases run code that a model's folder holds or names, despite trust_remote_code=False.
_SAFE_FROM = {"sentence_transformers": (6, 0), "transformers": (5, 5), "torch": (2, 10)}


@dataclass(eq=False, repr=False)
class TextEncoder(BaseEstimator):
    """TF-IDF reduced by SVD, or a sentence-transformers model. The features weigh as two standardised columns."""

    kind: ClassVar[str] = "other"
    column: str
    model: str | None = None

    @property
    def columns(self) -> list[str]:
        return [self.column]

    def fit_transform(self, table: Table) -> np.ndarray:
        texts, rows = distinct_texts(table, self.column)
        if self.model is None:
            self._learn_words(texts.take(np.random.default_rng(0).permutation(rows)[:_MOST_READ]))
        vectors = self._vectors(texts)
        counts = np.bincount(rows) * vectors.any(axis=1)
        if not counts.any():
            raise self._useless("it is empty")
        self.centre_ = np.average(vectors, axis=0, weights=counts)
        variance = np.average(np.square(vectors - self.centre_).sum(axis=1), weights=counts)
        self.factor_ = np.sqrt(2 / variance) if variance > 1e-12 else 0.0
        features, self.filled_ = self._placed(vectors, rows)
        return features

    def transform(self, table: Table) -> np.ndarray:
        texts, rows = distinct_texts(table, self.column)
        return self._placed(self._vectors(texts), rows)[0]

    def get_feature_names_out(self) -> list[str]:
        return [f"{self.column}:{axis}" for axis in range(len(self.centre_))]

    def treatments(self) -> dict[str, list[str]]:
        return {f"as text, by {self.model or 'TF-IDF'}": self.columns}

    def _learn_words(self, texts: pa.Array) -> None:
        self.words_ = common_words(texts)
        if not self.words_:
            raise self._useless("no two of its rows share a word")
        counts = word_counts(texts, self.words_)
        present = counts.sign()
        # Words that always come together count as one, or a greeting or a signature would outweigh the topic.
        unit = normalize(present, axis=0).astype(np.float32)
        phrase_lengths = (unit.T @ unit >= _SAME_PHRASE).sum(axis=0)
        self.weights_ = np.log((len(texts) + 1) / present.sum(axis=0)) / np.sqrt(phrase_lengths)
        _, strengths, axes = randomized_svd(self._tf_idf(counts), min(MOST_FEATURES, *counts.shape), random_state=0)
        self.axes_ = np.ascontiguousarray(axes[strengths > 1e-6 * strengths[0]].T)

    def _tf_idf(self, counts: sparse.csr_array) -> Any:
        return normalize(counts.log1p() @ sparse.diags_array(self.weights_))

    def _vectors(self, texts: pa.Array) -> np.ndarray:
        """Of length 1, or 0 for a text that says nothing."""
        if self.model is None:
            return normalize(self._tf_idf(word_counts(texts, self.words_)) @ self.axes_)
        cells = tuple(texts.to_pylist())
        return normalize(_embedded(self.model, cells)) * np.array(list(map(bool, cells)))[:, None]

    def _placed(self, vectors: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, str]:
        known = np.count_nonzero(vectors, axis=1) > 0
        noun = "text" if self.model else "or unfamiliar text"
        filled = warn_of_filling({self.column: int((~known)[rows].sum())}, noun, "the average text")
        return ((vectors - self.centre_) * self.factor_ * known[:, None])[rows], filled

    def _useless(self, reason: str) -> ValueError:
        return ValueError(f"column {self.column!r} cannot be used, as {reason}; leave it out of {option('text')}")


@lru_cache(maxsize=4)  # a command encodes its table more than once
def _embedded(name: str, texts: tuple[str, ...]) -> np.ndarray:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise ValueError(
            f"the text model {name!r} needs sentence-transformers ({error}); install it with pip install '.[text]' in "
            f"a clone, or fit without {option('text_model')}, by TF-IDF"
        ) from None
    _refuse_unsafe_releases(name)
    try:
        model = SentenceTransformer(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        advice = "give a folder, or a name on the Hugging Face hub such as sentence-transformers/all-MiniLM-L6-v2"
        if "trust_remote_code" in str(error):
            raise ValueError(f"the text model {name!r} needs code of its own, which is never run; {advice}") from None
        raise ValueError(f"the text model {name!r} cannot be loaded; {advice} ({error})") from None
    return np.asarray(model.encode(list(texts), show_progress_bar=False), float)


def _refuse_unsafe_releases(name: str) -> None:
    """The extra's bounds do not bind a package that was installed by itself."""
    for package, safe in _SAFE_FROM.items():
        version = getattr(sys.modules.get(package), "__version__", None)
        if version and tuple(map(int, re.findall(r"\d+", version)[:2])) < safe:
            raise ValueError(
                f"the text model {name!r} is not loaded, as {package.replace('_', '-')} {version} could run code from "
                f"it; upgrade to {safe[0]}.{safe[1]} or later with pip install '.[text]' in a clone"
            )
