"""Putting raw columns on a common scale."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from knowclust.arguments import one_of

MIXED_UNITS_RATIO = 10
_CHUNK_ROWS = 1024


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
    varying = spans > 1e-12 * np.abs(mean)  # less is rounding error
    factor = varying.astype(np.float64)
    if varying.any():
        if spans.max() > MIXED_UNITS_RATIO * np.quantile(spans[varying], 0.25, method="lower"):
            factor[varying] /= spans[varying]
        factor /= np.sqrt(np.mean((variance * factor**2)[varying]))
    return mean, factor
