"""Putting raw columns on a common scale, and reducing many of them to their principal components."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from knowclust.arguments import one_of
from knowclust.scores.inputs import dense

WIDE = 1024  # with more columns, the covariance matrix is not formed
_MIXED_UNITS_RATIO = 10
_CHUNK_ROWS, _COVARIANCE_ROWS = 1024, 4096


def chosen_scaling(X: Any, scale: str) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and factors that an estimator's `scale` asks for."""
    if one_of("scale", scale, ("auto", "none")) == "auto":
        return automatic_scaling(X)
    return np.zeros(X.shape[1]), np.ones(X.shape[1])


def automatic_scaling(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """An offset and a factor for each column, which centre the data and make its mean variance 1.

    Columns of like ranges (pixels, embeddings) share one factor, so that a nearly constant one stays unimportant.
    Ranges far apart mean mixed units, and each column is then divided by its range first.
    """
    if sparse.issparse(X):
        mean, variance = mean_variance_axis(X.astype(np.float64), axis=0)
        low, high = min_max_axis(X, axis=0)
    else:
        mean, low, high = X.mean(axis=0, dtype=np.float64), X.min(axis=0), X.max(axis=0)
        variance = sum(np.square(X[chunk] - mean).sum(axis=0) for chunk in gen_batches(len(X), _CHUNK_ROWS)) / len(X)
    spans = high.astype(np.float64) - low
    varying = is_varying(spans, mean)
    factor = varying.astype(np.float64)
    if varying.any():
        if not are_alike(spans[varying]):
            factor[varying] /= spans[varying]
        factor /= np.sqrt(np.mean((variance * factor**2)[varying]))
    return mean, factor


def is_varying(spans: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Whether each column's range is more than rounding error."""
    return spans > 1e-12 * np.abs(mean)


def are_alike(spans: np.ndarray) -> bool:
    """Whether columns with these ranges look as if they had one unit."""
    return bool(spans.max() <= _MIXED_UNITS_RATIO * np.quantile(spans, 0.25, method="lower"))


def leading_axes(X: Any, mean: np.ndarray, factor: np.ndarray, count: int, passes: int, seed: int) -> np.ndarray:
    """Axes (columns x `count`) that take X to about the first components of `(X - mean) * factor`.

    They come from a randomised SVD, which more `passes` make more exact. Sparse data stays sparse, and uncentred.
    """
    if sparse.issparse(X):
        scaled = X @ sparse.diags_array(factor)
    else:
        precision = np.result_type(X, np.float32)
        scaled = (X - mean.astype(precision)) * factor.astype(precision)
    return factor[:, None] * randomized_svd(scaled, count, n_iter=passes, random_state=seed)[2].T


def principal_axes(X: Any, mean: np.ndarray, factor: np.ndarray, most: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest variances of `(X - mean) * factor`, and the axes (columns x components) that take X there.

    Directions without variance are left out, though constant data keeps one. Wide data goes through `leading_axes`.
    """
    if X.shape[1] > WIDE:
        # One more, since the mean of sparse rows takes up a direction.
        basis = leading_axes(X, mean, factor, most + 1, passes=4, seed=seed)
        variances, axes = principal_axes(X @ basis, mean @ basis, np.ones(basis.shape[1]), most, seed)
        return variances, basis @ axes
    covariance = np.zeros((X.shape[1], X.shape[1]))
    for chunk in gen_batches(X.shape[0], _COVARIANCE_ROWS):
        centred = (dense(X[chunk]) - mean) * factor
        covariance += centred.T @ centred / X.shape[0]
    variances, axes = linalg.eigh(covariance)
    count = int(np.clip((variances > 1e-10 * variances[-1]).sum(), 1, most))
    return variances[::-1][:count].clip(min=0), factor[:, None] * axes[:, ::-1][:, :count]
