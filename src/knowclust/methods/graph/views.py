"""Two geometries of the same rows: the principal components as they are, and with the minor ones amplified."""

from typing import Any, TypedDict

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from knowclust.methods.scaling import WIDE, are_alike, automatic_scaling, principal_axes
from knowclust.scores.inputs import dense

_PLAIN_COMPONENTS, _COMPONENTS = 50, 100
_MANY_COLUMNS = 50  # from here on, a row's direction says more than its length
_CHUNK_ROWS = 4096


class Projection(TypedDict):
    """The components of X are `prepared(X) @ axes - centre`, and `spreads` are their standard deviations."""

    rooted: bool
    axes: np.ndarray
    centre: np.ndarray
    spreads: np.ndarray


def fit_projection(X: Any, scaled: bool, seed: int) -> Projection:
    rooted = scaled and _holds_amounts(X)
    X = _prepared(X, rooted)
    mean, factor = automatic_scaling(X)
    if rooted or not scaled:
        factor = np.ones_like(factor)
    variances, axes = principal_axes(X, mean, factor, _COMPONENTS, seed)
    unit = np.sqrt(variances.sum()) or 1.0
    spreads = np.sqrt(variances).clip(min=1e-12 * unit) / unit
    return Projection(rooted=rooted, axes=axes / unit, centre=mean @ axes / unit, spreads=spreads)


def views(X: Any, projection: Projection) -> list[np.ndarray]:
    """The rows in both geometries, each with a mean squared length near 1."""
    chunks = (_prepared(X[chunk], projection["rooted"]) for chunk in gen_batches(X.shape[0], _CHUNK_ROWS))
    components = np.concatenate([chunk @ projection["axes"] for chunk in chunks]) - projection["centre"]
    amplified = components / np.sqrt(projection["spreads"] * projection["spreads"].sum())
    if X.shape[1] >= _MANY_COLUMNS:
        amplified = normalize(amplified)
    plain = components[:, :_PLAIN_COMPONENTS]
    return [normalize(plain) if X.shape[1] > WIDE else plain, amplified]


def _holds_amounts(X: Any) -> bool:
    """Whether the rows look like pixels, counts or word weights: many columns, one unit, nothing negative."""
    if X.shape[1] < _MANY_COLUMNS or X.min() < 0 or X.max() == 0:
        return False
    tops = dense(X.max(axis=0)).ravel()
    return X.shape[1] > WIDE or are_alike(tops[tops > 0])


def _prepared(X: Any, rooted: bool) -> Any:
    if not rooted:
        return X
    return normalize(X.sign().multiply(abs(X).sqrt()) if sparse.issparse(X) else np.sign(X) * np.sqrt(abs(X)))
