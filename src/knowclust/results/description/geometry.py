"""What the features say of the clusters: their typical rows, and how well they stand apart."""

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

SAMPLED_ROWS, MOST_TYPICAL = 5000, 3
_MOST_SCORED, _MOST_DISTANCES = 1000, 10**7
# The bands of Kaufman and Rousseeuw. A low score does not show that there are no groups: the true digits get 0.16.
_READINGS = {
    0.7: "the clusters are clearly apart",
    0.5: "the clusters are fairly well apart",
    0.25: "the clusters overlap somewhat",
    -np.inf: "distances alone hardly separate the clusters; with many columns, that is usual even for real groups",
}


def typical(X: np.ndarray, labels: np.ndarray) -> dict[int, np.ndarray]:
    """The positions of the rows nearest to each cluster's centre. `labels` must be sorted."""
    clusters, starts, sizes = np.unique(labels, return_index=True, return_counts=True)
    centres = np.add.reduceat(X, starts) / sizes[:, None]
    order = np.lexsort((np.square(X - np.repeat(centres, sizes, axis=0)).sum(axis=1).round(9), labels))
    stops = starts + np.minimum((sizes + 1) // 2, MOST_TYPICAL)  # the outer half is not typical
    return {cluster: order[a:b] for cluster, a, b in zip(clusters.tolist(), starts, stops, strict=True)}


def silhouette(
    X: np.ndarray, labels: np.ndarray, full_sizes: np.ndarray, distances: np.ndarray | None = None
) -> float | None:
    """The mean silhouette, from a sample with sorted `labels`. Each row stands for its part of the full cluster.

    A few rows are scored against the whole sample. scikit-learn's sampling would thin out both sides, which leaves
    many small clusters with one row each.
    """
    clusters, starts, own, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    if not 1 < len(clusters) < len(X) or not np.ptp(X, axis=0).any():
        return None
    rows, weights = np.arange(len(X)), (full_sizes[clusters] / sizes)[own]
    if len(X) > _MOST_SCORED:
        n_scored = int(np.clip(_MOST_DISTANCES // len(X), 100, _MOST_SCORED))
        rows = np.searchsorted(np.cumsum(weights), (np.arange(n_scored) + 0.5) / n_scored * weights.sum())
        weights = np.ones(n_scored)
    X, own, at = X - X.mean(axis=0), own[rows], np.arange(len(rows))
    totals = np.add.reduceat(euclidean_distances(X[rows], X) if distances is None else distances[rows], starts, axis=1)
    within = totals[at, own] / np.maximum(sizes[own] - 1, 1)
    totals[at, own] = np.inf
    nearest = (totals / sizes).min(axis=1)
    scores = (nearest - within) / np.maximum(np.maximum(nearest, within), np.finfo(float).tiny) * (sizes[own] > 1)
    return float(np.average(scores, weights=weights))


def reading(score: float) -> str:
    return (
        f"{next(words for least, words in _READINGS.items() if score > least)} (silhouette {score:z.2f}, of at most 1)"
    )
