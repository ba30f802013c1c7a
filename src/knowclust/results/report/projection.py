"""Two coordinates for each row, chosen to show the clusters apart."""

from typing import Any

import numpy as np
from scipy import sparse

_NEGLIGIBLE = 1e-6
_POWER_STEPS = 12


def project(X: Any, labels: np.ndarray) -> tuple[np.ndarray, int]:
    """The rows on the plane in which the clusters' centres are most spread, and how many of its axes carry data.

    Where the centres lie on a line, as two always do, the other axis is the one along which the rest varies most.
    The axes are orthonormal, so no gap is shown that the data lacks.
    """
    X = X.astype(float)
    if sparse.issparse(X):
        X = X[:, np.unique(X.indices)]  # hashed features leave most columns empty
    else:
        X = X - X.mean(axis=0)
        if X.shape[1] == 2 and np.ptp(X, axis=0).all():
            return X, 2
    places = np.zeros((len(labels), 2))
    if not X.shape[1] or not (largest := abs(X).max()):
        return places, 0
    X = X / largest
    mean = X.mean(axis=0)
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    centres = sparse.csr_array((1 / sizes[groups], (groups, np.arange(len(groups))))) @ X
    centres = (centres.toarray() if sparse.issparse(centres) else centres) - mean
    # The fourth root lets neither a giant cluster nor a stray row decide the view.
    _, spread, directions = np.linalg.svd(centres * sizes[:, None] ** 0.25, full_matrices=False)
    axes = directions[spread > _NEGLIGIBLE * max(spread[0], _NEGLIGIBLE)][:2]
    while len(axes) < 2 and (axis := _widest_beside(axes, X, mean)) is not None:
        axes = np.vstack([axes, axis])
    places[:, : len(axes)] = X @ axes.T - mean @ axes.T
    return places, len(axes)


def cost_features(cost: np.ndarray) -> np.ndarray:
    """What each cluster costs a row beyond its cheapest, damped so that forbidden clusters do not fill the map."""
    extra = cost - cost.min(axis=1, keepdims=True)
    finite = extra[np.isfinite(extra) & (extra > 0)]
    typical, most = (np.median(finite), finite.max()) if finite.size else (1.0, 1.0)
    damped = np.log1p(np.fmin(extra, most) / typical)
    # An orthonormal basis without the all-ones direction, in which a row's costs tell nothing.
    return damped @ np.linalg.svd(np.ones((1, cost.shape[1])))[2][1:].T


def _widest_beside(axes: np.ndarray, X: Any, mean: np.ndarray) -> np.ndarray | None:
    """By power iteration, which centres sparse data without filling it in."""
    axis = np.random.default_rng(len(axes)).normal(size=X.shape[1])
    for _ in range(_POWER_STEPS):
        axis -= axes.T @ (axes @ axis)
        axis = X.T @ (X @ axis - mean @ axis)
        axis -= axes.T @ (axes @ axis)
        if (length := np.linalg.norm(axis)) < _NEGLIGIBLE**2 * X.shape[0]:
            return None
        axis /= length
    return axis
