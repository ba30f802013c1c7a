"""Scores from cluster centres: distances and Student's t (eq. 4.1 and 4.2)."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from knowclust.arguments import number, one_of
from knowclust.scores.inputs import dense, finite_table

# Beyond 30 the t is as good as Gaussian, but its far tail would round to 0 and make distant clusters tie.
AUTOMATIC_DOFS = (1, 2, 3, 4, 6, 8, 12, 20, 30)
_ROUNDING = 1e-12
_LARGEST_TABLE = 2**20


def distances(X: Any, centres: Any, *, squared: bool = False) -> np.ndarray:
    """The Euclidean distance from each point to each centre.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix of shape (n_points, n_features)
        The points.
    centres : array of shape (n_clusters, n_features)
        The clusters' centres, in the same space.
    squared : bool, default=False
        Square them, which gives k-means's own cost.

    Returns
    -------
    ndarray of shape (n_points, n_clusters)
        A `cost` for `refine`.

    Examples
    --------
    >>> distances([[3.0, 4.0]], [[0.0, 0.0], [3.0, 3.0]]).tolist()
    [[5.0, 1.0]]
    """
    from scipy.spatial.distance import cdist

    X, centres = finite_table("X", X), dense(finite_table("centres", centres))
    if X.shape[1] != centres.shape[1]:
        raise ValueError(f"X has {X.shape[1]} columns and centres has {centres.shape[1]}; give both in one space")
    if sparse.issparse(X):
        squares = (X.multiply(X).sum(axis=1)[:, None] - 2 * (X @ centres.T) + np.square(centres).sum(axis=1)).clip(0)
    else:
        # cdist subtracts first, which keeps the digits that expanding the square loses far from the origin.
        squares = cdist(X, centres, "sqeuclidean")
    if not (finite := np.isfinite(squares).all(axis=1)).all():
        raise ValueError(f"row {finite.argmin()} of X is too far from a centre for float64; scale the data down")
    return squares if squared else np.sqrt(squares)


def nearest_centres(X: Any, centres: np.ndarray) -> np.ndarray:
    """The number of each point's nearest centre. Many points and centres need no table of all their distances."""
    if X.shape[0] * len(centres) <= _LARGEST_TABLE:
        return distances(X, centres).argmin(axis=1)
    if X.shape[1] <= 16 < math.isqrt(len(centres)):  # a tree is then faster
        from scipy.spatial import KDTree

        distinct, first = np.unique(centres, axis=0, return_index=True)
        return first[KDTree(distinct).query(dense(X))[1]]
    step = _LARGEST_TABLE // len(centres) + 1
    return np.concatenate([distances(X[at : at + step], centres).argmin(axis=1) for at in range(0, X.shape[0], step)])


def student_t(X: Any, centres: Any, dof: float | str = 1.0, *, scale: float | None = None) -> np.ndarray:
    """Probabilities in proportion to `(1 + (distance / scale)**2 / dof) ** (-(dof + 1) / 2)`.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix of shape (n_points, n_features)
        The points.
    centres : array of shape (n_clusters, n_features)
        The clusters' centres, in the same space.
    dof : float or "auto", default=1.0
        The degrees of freedom. "auto" takes them and `scale` from `fit_student_t`, so the data's units do not matter.
    scale : float, optional
        The unit of distance. Without it this is eq. 4.1, or eq. 4.2 on codes.

    Returns
    -------
    ndarray of shape (n_points, n_clusters)
        Rows that sum to 1: a `proba` for `refine`.

    Examples
    --------
    >>> student_t([[0.0]], [[0.0], [1.0]]).round(3).tolist()
    [[0.667, 0.333]]
    """
    return np.exp(log_student_t(X, centres, dof, scale=scale))


def log_student_t(X: Any, centres: Any, dof: float | str = 1.0, *, scale: float | None = None) -> np.ndarray:
    """The logarithm of `student_t`, which stays finite where a probability would round to 0.

    Parameters
    ----------
    X, centres, dof, scale
        As in `student_t`.

    Returns
    -------
    ndarray of shape (n_points, n_clusters)
        Negated, a `cost` for `refine`.

    Examples
    --------
    >>> log_student_t([[0.0]], [[0.0], [1.0]]).round(3).tolist()
    [[-0.405, -1.099]]
    """
    return log_t_of_squares(distances(X, centres, squared=True), dof, scale)


def log_t_of_squares(squares: np.ndarray, dof: float | str, scale: float | None = None) -> np.ndarray:
    """`log_student_t` from squared distances in any metric, points x clusters."""
    from scipy.special import log_softmax

    if isinstance(dof, str):
        one_of("dof, if not a number,", dof, ["auto"])
        if scale is not None:
            raise ValueError(f"dof='auto' chooses the scale too; leave out scale={scale}, or give dof a number")
        dof, scale = _likeliest_t(squares)
    dof, scale = _positive("dof", dof), _positive("scale", 1.0 if scale is None else scale)
    return log_softmax(-(dof + 1) / 2 * np.log1p(squares / scale**2 / dof), axis=1)


def fit_student_t(X: Any, centres: Any) -> tuple[float, float]:
    """The half-t distribution under which the distances to the nearest centres are likeliest.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix of shape (n_points, n_features)
        The points.
    centres : array of shape (n_clusters, n_features)
        The clusters' centres, in the same space.

    Returns
    -------
    dof : float
        One of `AUTOMATIC_DOFS`: 30 for compact clusters, and less as outliers grow common.
    scale : float
        In the data's units.

    Notes
    -----
    Eq. 4.1 depends on the units of the data, and with these two values the scores do not. ``dof="auto"`` fits them on
    the rows that it is given; to score several batches alike, call this once and pass both to `student_t`. Points that
    sit on their centre are left out of the fit. If all do, `dof` is 1 and `scale` is the root mean square of all the
    distances. The model is of a distance, not of a point in several dimensions, so the scores rank moves and are not
    calibrated.

    Examples
    --------
    >>> dof, scale = fit_student_t([[-2.0], [2.0], [8.0], [12.0]], [[0.0], [10.0]])
    >>> dof, round(scale, 3)
    (30.0, 2.0)
    """
    return _likeliest_t(distances(X, centres, squared=True))


def _likeliest_t(squares: np.ndarray) -> tuple[float, float]:
    # A point on its centre, such as a cluster of one, shows no spread and would make the likelihood unbounded.
    ranked = np.sort(squares, axis=1)
    nearest = ranked[:, 0][ranked[:, 0] > _ROUNDING * ranked[:, :2].max(axis=1)]
    if not nearest.size:
        return 1.0, math.sqrt(squares.mean()) or 1.0
    _, dof, scale = max(_fit_scale(nearest, dof) for dof in AUTOMATIC_DOFS)
    return dof, scale


def _fit_scale(squares: np.ndarray, dof: float) -> tuple[float, float, float]:
    """The greatest mean log-likelihood at this `dof` (less a constant), `dof`, and the scale that reaches it."""
    from scipy.optimize import brentq

    def slope(log_variance: float) -> float:
        return (dof + 1) * np.mean(squares / (dof * math.exp(log_variance) + squares)) - 1

    variance = math.exp(brentq(slope, math.log(squares.min()) - 1, math.log(squares.max()) + 1))
    constant = math.lgamma((dof + 1) / 2) - math.lgamma(dof / 2) - math.log(dof * variance) / 2
    return constant - (dof + 1) / 2 * np.log1p(squares / variance / dof).mean(), float(dof), math.sqrt(variance)


def _positive(name: str, value: Any) -> float:
    if not 0 < number(name, value, -math.inf) < math.inf:
        raise ValueError(f"{name} must be finite and above 0, not {value}")
    return float(value)
