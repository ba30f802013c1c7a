"""How much of each cluster comes back when the rows are resampled, as a mean Jaccard index."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances

from knowclust.results.description.groups import Groups
from knowclust.scores.inputs import dense

_FEWEST_ROWS, _SAMPLED_ROWS, _MOST_CLUSTERS, _RESAMPLES = 20, 1000, 50, 10
_MOST_COLUMNS = 64
_COMPACT = 0.9  # the share of rows that are nearest to their own cluster's centre
_MEANINGS = {
    "reclustering": "how much of each cluster k-means finds again in resampled rows",
    "placing": "how much of each cluster comes back when half of the rows, at random, place the others",
}


@dataclass(frozen=True)
class Stability:
    scores: list[float | None]  # None for a cluster of under two rows
    basis: str

    @property
    def meaning(self) -> str:
        return _MEANINGS[self.basis]


def stability(features: Callable[[Any], Any], groups: Groups, is_taught: bool) -> Stability | None:
    """k-means cannot find clusters again that are not compact or were taught, so those are judged by placing rows."""
    sizes = groups.sizes[:-1]
    used = np.flatnonzero(sizes)
    if not 1 < len(used) <= _MOST_CLUSTERS or sizes.sum() < max(_FEWEST_ROWS, 3 * len(used)):
        return None
    rows = groups.sample(_SAMPLED_ROWS)
    rows = rows[groups.codes[rows] < groups.n_clusters]
    X, labels = np.asarray(dense(features(rows)), float), used.searchsorted(groups.codes[rows])
    if not np.ptp(X, axis=0).any():
        return None
    weights = (sizes[used] / np.bincount(labels))[labels]  # each row stands for its part of the full cluster
    X, rng = _fewer_columns(X - X.mean(axis=0), weights), np.random.default_rng(0)
    centres = _centres(X, labels)
    nearest = euclidean_distances(X, centres).argmin(axis=1)
    if not is_taught and np.average(nearest == labels, weights=weights) >= _COMPACT:
        # The few rows that rules moved do not count against their clusters.
        tables = (_jaccard(nearest, found, weights, len(used)) for found in _reclustered(X, centres, weights, rng))
        basis, scores = "reclustering", np.mean([table.max(axis=1) for table in tables], axis=0)
    else:
        basis, scores = "placing", _placed(X, labels, weights, rng)
    by_cluster = dict(zip(used.tolist(), scores.round(3).tolist(), strict=True))
    return Stability([by_cluster[cluster] if size > 1 else None for cluster, size in enumerate(sizes)], basis)


def _fewer_columns(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if X.shape[1] <= _MOST_COLUMNS:
        return X
    from sklearn.utils.extmath import randomized_svd

    return X @ randomized_svd(X * np.sqrt(weights)[:, None], _MOST_COLUMNS, n_iter=2, random_state=0)[2].T


def _centres(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    members = labels == np.arange(labels.max() + 1)[:, None]
    return members @ X / members.sum(axis=1, keepdims=True)


def _reclustered(
    X: np.ndarray, centres: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Labels of all rows for each bootstrap sample. The clusters' own centres compete with fresh starts."""
    for seed in range(_RESAMPLES):
        drawn = rng.integers(len(X), size=len(X))
        models = KMeans(len(centres), init=centres, n_init=1), KMeans(len(centres), n_init=3, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # rows may repeat
            fitted = [model.fit(X[drawn], sample_weight=weights[drawn]) for model in models]
        yield min(fitted, key=lambda model: model.inertia_).predict(X)


def _placed(X: np.ndarray, labels: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """By the nearest row or by the nearest centre, whichever suits the clusters better. `labels` must be sorted."""
    distances, sizes = euclidean_distances(X), np.bincount(labels)
    is_known = (np.arange(len(X)) - (sizes.cumsum() - sizes)[labels]) % 2 == 0  # half of each cluster
    scores = []
    for _ in range(_RESAMPLES):
        shuffled = np.lexsort((rng.random(len(X)), labels))
        known, others = shuffled[is_known], shuffled[~is_known]
        by_row = labels[known[distances[np.ix_(others, known)].argmin(axis=1)]]
        by_centre = euclidean_distances(X[others], _centres(X[known], labels[known])).argmin(axis=1)
        tables = (_jaccard(labels[others], found, weights[others], len(sizes)) for found in (by_row, by_centre))
        scores.append([table.diagonal() for table in tables])
    return max(np.mean(scores, axis=0), key=np.sum)


def _jaccard(labels: np.ndarray, found: np.ndarray, weights: np.ndarray, n_clusters: int) -> np.ndarray:
    """For each cluster and each found one, the rows in both over the rows in either."""
    both = np.bincount(labels * n_clusters + found, weights, n_clusters**2).reshape(n_clusters, n_clusters)
    return both / np.maximum(both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both, 1e-12)
