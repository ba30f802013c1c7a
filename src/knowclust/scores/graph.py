"""Scores from a similarity graph (equation 4.3)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from knowclust.scores.inputs import check_pairwise, chunks, cluster_numbers, cluster_sums, finite_table, shares


def connectivity(affinity: Any, labels: Any, n_clusters: int | None = None) -> np.ndarray:
    """The share of each point's similarity to other points that goes to each cluster (equation 4.3).

    The diagonal and edges to noise do not count, and a point with no other edge has no preference.

    Parameters
    ----------
    affinity : array or sparse matrix of shape (n_points, n_points)
        Similarities of 0 or more. Row i holds point i's edges.
    labels : array of int of shape (n_points,)
        Each point's cluster, or -1 for noise.
    n_clusters : int, optional
        By default, the largest label plus 1.

    Returns
    -------
    ndarray of shape (n_points, n_clusters)
        Rows that sum to 1: a `proba` for `refine`.

    Examples
    --------
    >>> connectivity([[9, 3, 1], [3, 9, 0], [1, 0, 9]], labels=[0, 0, 1]).tolist()
    [[0.75, 0.25], [1.0, 0.0], [1.0, 0.0]]
    """
    affinity = finite_table("affinity", affinity)
    check_pairwise("affinity", affinity, "similarities")
    labels, n_clusters = cluster_numbers(labels, n_clusters, affinity.shape[0])
    return shares(np.concatenate([cluster_sums(rows.T, labels, n_clusters).T for rows in _without_diagonal(affinity)]))


def _without_diagonal(affinity: Any) -> Iterator[Any]:
    """Blocks of rows. Taking the diagonal off the sums instead would round away a remote point's faint edges."""
    if sparse.issparse(affinity):
        yield sparse.triu(affinity, 1) + sparse.tril(affinity, -1)
        return
    for chunk in chunks(len(affinity)):
        rows = affinity[chunk].copy()
        np.fill_diagonal(rows[:, chunk], 0)
        yield rows
