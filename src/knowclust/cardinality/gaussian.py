"""The slides' Gaussian approximation: the counts among all the other points are taken as normal."""

import math

import numpy as np

from knowclust.cardinality.posterior import Posterior, chunks
from knowclust.cardinality.tilting import Tilt, softmax
from knowclust.compiled import njit

_RIDGE = 1e-6
_BLOCK = 64  # rows factorised side by side, so that the processor's vector units do them at once


def deviation(tilted: Tilt) -> float:
    """How many standard deviations the counts lie from their mean (the Mahalanobis distance)."""
    missing, covariance = _moments(tilted)
    return math.sqrt(max(missing @ np.linalg.solve(covariance, missing), 0))


def gaussian_posterior(log_proba: np.ndarray, tilted: Tilt) -> Posterior:
    missing, covariance = _moments(tilted)
    posterior = np.empty(log_proba.shape)
    for rows in chunks(len(log_proba)):
        proba = softmax(log_proba[rows], tilted.shifts)[0]
        proba *= np.exp(_log_densities(proba, missing, covariance))
        np.divide(proba, (proba @ np.ones(proba.shape[1]))[:, None], out=posterior[rows])
    # No spread makes a whole count likelier than certain.
    volume = np.log(np.maximum(2 * np.pi * np.linalg.eigvalsh(covariance), 1)).sum()
    return Posterior(posterior, float(tilted.log_ratio - (deviation(tilted) ** 2 + volume) / 2))


def _moments(tilted: Tilt) -> tuple[np.ndarray, np.ndarray]:
    """The last cluster is left out, as the rest determine it."""
    return tilted.missing[:-1], tilted.covariance[:-1, :-1] + _RIDGE * np.eye(len(tilted.missing) - 1)


@njit(nogil=True, error_model="numpy")
def _log_densities(proba: np.ndarray, missing: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """For each point and cluster, the log density of what the others must count, less the row's largest."""
    size = len(missing)
    result = np.empty(proba.shape)
    own, distances = np.zeros((size, _BLOCK)), np.empty((size + 1, _BLOCK))
    # The others' covariance, and beside it the vector to solve for with each cluster.
    system = np.empty((size, 2 * size + 1, _BLOCK))
    factor, inverse = np.empty(_BLOCK), np.empty(_BLOCK)
    for first in range(0, len(proba), _BLOCK):
        count = min(_BLOCK, len(proba) - first)
        own[:, :count] = proba[first : first + count, :size].T
        for i in range(size):
            for j in range(i, size):
                for row in range(_BLOCK):
                    system[i, j, row] = covariance[i, j] + own[i, row] * (own[j, row] - (i == j))
            for cluster in range(size + 1):
                for row in range(_BLOCK):
                    system[i, size + cluster, row] = missing[i] + own[i, row] - (i == cluster)
        distances[:] = 0
        for i in range(size):  # Gaussian elimination
            for row in range(_BLOCK):
                inverse[row] = 1 / max(system[i, i, row], _RIDGE / 2)
            for cluster in range(size + 1):
                for row in range(_BLOCK):
                    distances[cluster, row] += system[i, size + cluster, row] ** 2 * inverse[row]
            for below in range(i + 1, size):
                for row in range(_BLOCK):
                    factor[row] = system[i, below, row] * inverse[row]
                for j in range(below, 2 * size + 1):
                    changed, pivot = system[below, j], system[i, j]
                    for row in range(_BLOCK):
                        changed[row] -= factor[row] * pivot[row]
        for row in range(count):
            least = distances[:, row].min()
            for cluster in range(size + 1):
                result[first + row, cluster] = max((least - distances[cluster, row]) / 2, -400.0)
    return result
