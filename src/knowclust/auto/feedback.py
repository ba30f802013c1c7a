"""Going on from an earlier model, and finding the answers that look wrong."""

import zlib
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from knowclust.constraints.partitions import match_clusters
from knowclust.methods.ensemble.answers import FEWEST_ANSWERS, Answers, Propagation, stack
from knowclust.methods.ensemble.classifiers import features, linear_space
from knowclust.methods.neighbours import search

_NEIGHBOURS, _MOST_ROWS = 10, 10_000


def checksum(X: Any) -> int:
    """Tells whether a later fit is of the same rows."""
    if not sparse.issparse(X):
        return zlib.crc32(np.ascontiguousarray(X, np.float64).data)
    rows = sparse.csr_array(X, dtype=np.float64, copy=True)
    rows.sum_duplicates()  # this sorts the indices too, so that equal rows have one form
    rows.eliminate_zeros()
    places = np.concatenate([rows.shape, rows.indptr, rows.indices], dtype=np.int64)
    return zlib.crc32(rows.data.data, zlib.crc32(places.data))


def numbering(labels: np.ndarray, earlier: np.ndarray, n_clusters: int) -> np.ndarray:
    """For each number, the cluster that should get it, so that most rows keep theirs."""
    kept = earlier < n_clusters
    return match_clusters(earlier[kept], labels[kept], (n_clusters, n_clusters)).second


def count_predicted(pairs: np.ndarray, known: np.ndarray, earlier: np.ndarray) -> tuple[int, int]:
    """How many of the pairs are not among the `known`, and how many of those the earlier labels agree with."""
    new = np.array(list(set(map(tuple, pairs.tolist())) - set(map(tuple, known.tolist()))), int).reshape(-1, 3)
    return len(new), int(((earlier[new[:, 0]] == earlier[new[:, 1]]) == new[:, 2]).sum())


def doubtful_pairs(X: Any, labels: np.ndarray, answers: Answers, seed: int) -> pd.DataFrame:
    """The pairs that are more likely wrong than right, the likeliest first.

    A row is judged by its neighbours' labels, since its own was made to fit the answers. How far the neighbours can be
    trusted, and the share of wrong answers, are both fitted to the answers. So wishes that have nothing to do with the
    features are not listed.
    """
    chances: np.ndarray = np.empty(0)
    rows: np.ndarray = np.empty(0, int)
    if len(answers.pairs) >= FEWEST_ANSWERS and answers.barred.size and len(labels) > 3 * _NEIGHBOURS and labels.any():
        rows = answers.sample(_MOST_ROWS, np.random.default_rng(seed))
        answers = answers.among(rows)
        chances = _chances_of_error(X[rows], labels[rows], answers, seed)
    listed = np.argsort(-chances, kind="stable")[: (chances > 0.5).sum()]
    a, b = rows[answers.pairs[listed]].T
    relation = np.where(answers.together[listed], "together", "apart")
    return pd.DataFrame({"a": a, "b": b, "relation": relation, "chance": chances[listed]})


def _chances_of_error(X: Any, labels: np.ndarray, answers: Answers, seed: int) -> np.ndarray:
    points, named = features(X, linear_space(X, True, seed)), np.flatnonzero(answers.is_named)
    found = search(points, points[named], _NEIGHBOURS + 1, seed)[0]
    weights = (found != named[:, None]) / np.sqrt(np.arange(_NEIGHBOURS + 1).clip(1))
    votes: np.ndarray = np.zeros(answers.barred.shape)
    np.add.at(votes, (named[:, None], labels[found]), weights / weights.sum(axis=1, keepdims=True))
    scores, propagation, start = np.log(votes + 0.01 / votes.shape[-1])[None], Propagation(answers, 0.1), np.ones(1)
    for _ in range(3):
        # Doubtful neighbours and wrong answers explain the same faults, so the fit starts from trusting the neighbours.
        blend = stack(scores, propagation, start, np.full(1, 2.0))
        propagation.fit_noise(blend(scores))
        start = blend.weights
    return propagation.chances_of_error()
