"""Scores from a density-based clustering: fuzzy borders (equations 4.4 to 4.6)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from knowclust.arguments import number, numeric_array, whole_numbers
from knowclust.scores.inputs import check_pairwise, chunks, cluster_numbers, finite_table, shares


def fuzzy_borders(
    X: Any,
    labels: Any,
    core: Any,
    *,
    eps_min: float,
    eps_max: float,
    n_clusters: int | None = None,
    metric: Any = "euclidean",
    metric_params: dict[str, Any] | None = None,
) -> np.ndarray:
    """Probabilities from the core points of a density-based clustering (equations 4.4 to 4.6).

    A core point belongs wholly to its cluster. A border point's score for a cluster is its least positive membership
    of a core point there. Noise and points in reach of no core point have no preference.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix of shape (n_points, n_features)
        The points or, with `metric="precomputed"`, their distances.
    labels : array of int of shape (n_points,)
        Each point's cluster, or -1 for noise.
    core : array of int or bool
        The core points, as row numbers or a mask.
    eps_min, eps_max : float
        Membership of a core point falls linearly from 1 at the distance `eps_min` to 0 at `eps_max`.
    n_clusters : int, optional
        By default, the largest label plus 1.
    metric : str or callable, default="euclidean"
        Any of scikit-learn's.
    metric_params : dict, optional
        The metric's own arguments.

    Returns
    -------
    ndarray of shape (n_points, n_clusters)
        Rows that sum to 1: a `proba` for `refine`.

    Notes
    -----
    Most of these scores are exactly 0. `refine` gives a zero a large finite cost, so a core point moves only when
    nothing else satisfies the constraints, and all other clusters then cost it the same.

    Examples
    --------
    >>> fuzzy_borders([[0], [1], [4]], [0, 0, 1], core=[0, 2], eps_min=0, eps_max=5).round(3).tolist()
    [[1.0, 0.0], [0.667, 0.333], [0.0, 1.0]]
    """
    X = finite_table("X", X)
    labels, n_clusters = cluster_numbers(labels, n_clusters, X.shape[0])
    is_core = _core_mask(core, labels)
    if not number("eps_min", eps_min) <= number("eps_max", eps_max) < np.inf:
        raise ValueError(f"eps_max must be finite and at least eps_min={eps_min}, not {eps_max}")
    border = np.flatnonzero(~is_core & (labels >= 0))
    least = np.full((len(labels), n_clusters), np.inf)
    least[is_core, labels[is_core]] = 1
    if metric == "precomputed":
        pairs = _listed_pairs(X, border, is_core, eps_max)
    else:
        pairs = _near_pairs(X, border, is_core, eps_max, metric, metric_params or {})
    for rows, cores, lengths in pairs:
        sloping = (eps_min < lengths) & (lengths < eps_max)
        membership = np.divide(eps_max - lengths, eps_max - eps_min, out=(lengths <= eps_min) * 1.0, where=sloping)
        np.minimum.at(least, (rows, labels[cores]), np.where(membership > 0, membership, np.inf))
    return shares(np.where(np.isinf(least), 0, least))


def _core_mask(core: Any, labels: np.ndarray) -> np.ndarray:
    mask = numeric_array("core", core)
    if mask.dtype != bool:
        rows = whole_numbers("core", mask)
        if rows.size and rows.max() >= len(labels):
            raise ValueError(f"core names row {rows.max()}, but X has {len(labels)} rows")
        mask = np.isin(np.arange(len(labels)), rows)
    if mask.shape != labels.shape:
        raise ValueError(f"as a mask, core must have shape {labels.shape}, not {mask.shape}")
    if not mask.any():
        raise ValueError("core is empty; give the core points, or use from_labels")
    if (noise := mask & (labels < 0)).any():
        raise ValueError(f"row {noise.argmax()} is in core but labelled -1 (noise); a core point needs a cluster")
    return mask


def _near_pairs(
    X: Any, border: np.ndarray, is_core: np.ndarray, radius: float, metric: Any, metric_params: dict[str, Any]
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Border rows, core rows within `radius` of them, and the distances, a chunk at a time."""
    from sklearn.neighbors import NearestNeighbors

    cores, others = np.flatnonzero(is_core), dict(metric_params)
    index = NearestNeighbors(metric=metric, p=others.pop("p", 2), metric_params=others or None).fit(X[cores])
    for chunk in chunks(len(border)):
        rows = border[chunk]
        near = index.radius_neighbors_graph(X[rows], radius, mode="distance").tocoo()
        yield rows[near.row], cores[near.col], near.data


def _listed_pairs(
    X: Any, border: np.ndarray, is_core: np.ndarray, radius: float
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """As `_near_pairs`, from a table of distances. What a sparse table leaves out is far."""
    check_pairwise("with metric='precomputed', X", X, "distances")
    for chunk in chunks(len(border)):
        rows = border[chunk]
        block = X[rows]
        if sparse.issparse(block):
            (at, columns), lengths = block.tocoo().coords, block.data
        else:
            (at, columns), lengths = np.nonzero(block <= radius), block[block <= radius]
        kept = is_core[columns]
        yield rows[at[kept]], columns[kept], lengths[kept]
