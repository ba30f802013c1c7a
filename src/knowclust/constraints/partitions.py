"""Partitions of the rows: the one that must-links make, and how the clusters of two correspond."""

from typing import NamedTuple

import numpy as np

_MOST_IN_A_TABLE = 1000  # clusters


def linked_groups(pairs: np.ndarray, n_points: int) -> np.ndarray:
    """Each point's group when the `pairs` (pairs x 2) are joined. Groups are numbered by their first point."""
    from scipy.sparse import coo_array, csgraph  # slow to import

    links = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(n_points, n_points))
    return csgraph.connected_components(links, directed=False)[1].astype(np.int64)


def pairs_within(groups: np.ndarray) -> np.ndarray:
    """Every pair of points that have the same group number, as pairs x 2. The number -1 is no group."""
    rows = np.argsort(groups, kind="stable")[(groups < 0).sum() :]
    later = np.searchsorted(groups[rows], groups[rows], side="right") - np.arange(len(rows)) - 1
    first = np.repeat(np.arange(len(rows)), later)
    steps = np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later) + 1
    return np.column_stack([rows[first], rows[first + steps]])


class Matching(NamedTuple):
    first: np.ndarray  # clusters of the first partition, ascending
    second: np.ndarray  # the partner of each
    shared: float  # the rows that partners have in common


def match_clusters(first: np.ndarray, second: np.ndarray, n_clusters: tuple[int, int] = (0, 0)) -> Matching:
    """Pair the clusters of two partitions one to one, so that partners share the most rows.

    Both are tables of rows x clusters, such as probabilities, or both are labels, with their `n_clusters`.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import

    if first.ndim == 2:
        shared = first.T @ second
    else:
        if n_clusters[0] == n_clusters[1] > _MOST_IN_A_TABLE:
            return _sparse_matching(first, second, n_clusters[0])
        cells = np.ravel_multi_index((first, second), n_clusters)
        shared = np.bincount(cells, minlength=n_clusters[0] * n_clusters[1]).reshape(n_clusters)
    best = linear_sum_assignment(shared, maximize=True)
    return Matching(best[0], best[1], float(shared[best].sum()))


def _sparse_matching(first: np.ndarray, second: np.ndarray, n_clusters: int) -> Matching:
    """A cluster may also take a spare column of its own, and then gets any partner that is left."""
    from scipy import sparse

    shared = sparse.csr_array(
        (np.ones(len(first)), (first.astype(np.int32), second.astype(np.int32))), (n_clusters,) * 2
    )
    gains = sparse.hstack([shared + shared.sign(), sparse.eye_array(n_clusters)], format="csr")
    clusters, partners = sparse.csgraph.min_weight_full_bipartite_matching(gains, maximize=True)
    partners[partners >= n_clusters] = np.setdiff1d(clusters, partners)
    return Matching(clusters, partners, float((partners[first] == second).sum()))
