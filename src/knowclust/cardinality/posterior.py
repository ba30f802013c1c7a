"""What every E-step takes and gives, and the exponential tilting that they share.

Tilting multiplies each cluster's probabilities by one factor, so that the expected sizes are met. It leaves the
posterior given the sizes unchanged, and moves those sizes from the far tail to the centre. There the exact table cannot
underflow, and the Gaussian approximation is at its best.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import matrix, refuse_entries
from knowclust.compiled import njit

_ROW_SUM_SLACK = 1e-3

_TOLERANCE = 1e-2  # in points or, if they are larger, standard deviations
_STEPS_BEFORE_RESTART, _MOST_STEPS = 15, 200


class Posterior(NamedTuple):
    proba: np.ndarray  # points x clusters
    log_likelihood: float  # of what was observed


def log_probabilities(P: ArrayLike) -> np.ndarray:
    """Logs of rows that sum to 1. A zero counts as the least positive number: very unlikely, but not impossible."""
    table = matrix("P", P)
    if table.min() < 0:
        refuse_entries("P", table, table < 0, "probabilities lie between 0 and 1")
    logs = np.empty(table.shape)
    for rows in chunks(len(table)):
        sums = table[rows] @ np.ones(table.shape[1])
        if (wrong := np.abs(sums - 1) > _ROW_SUM_SLACK).any():
            row = wrong.argmax()
            raise ValueError(f"row {rows.start + row} of P sums to {sums[row]:g}; each row must sum to 1")
        np.log(np.maximum(table[rows] / sums[:, None], np.finfo(float).smallest_subnormal), out=logs[rows])
    return logs


def chunks(n_rows: int) -> list[slice]:
    """Rows that fit the processor's cache, so that time stays linear on large tables."""
    return [slice(start, start + 4096) for start in range(0, n_rows, 4096)]


class Tilt(NamedTuple):
    shifts: np.ndarray  # the logs of the factors
    log_ratio: float  # log p(counts) before the tilt, less the same after it
    missing: np.ndarray  # the counts less the expected sizes
    covariance: np.ndarray  # of the sizes


def tilted_by(shifts: np.ndarray, log_proba: np.ndarray, counts: np.ndarray) -> Tilt:
    log_ratio, products = -shifts @ counts, np.zeros((len(counts), len(counts)))
    for rows in chunks(len(log_proba)):
        proba, log_sums = softmax(log_proba[rows], shifts)
        log_ratio += log_sums.sum()
        products += proba.T @ proba
    sizes = products.sum(axis=0)
    return Tilt(shifts, float(log_ratio), counts - sizes, np.diag(sizes) - products)


def tilt(log_proba: np.ndarray, counts: np.ndarray, start: Tilt) -> Tilt:
    """The tilt that meets `counts`, which are all positive."""
    tilted = _newton(log_proba, counts, start, _STEPS_BEFORE_RESTART)
    if _met(tilted):
        return tilted
    # On very confident rows Newton's method crawls, but the prices of the likeliest labelling are then nearly right.
    from knowclust.postprocess import transport

    solved = transport.solve(-log_proba, counts, counts)
    assert solved is not None  # all costs are finite, and the counts add up
    return _newton(log_proba, counts, tilted_by(-solved[1], log_proba, counts), _MOST_STEPS)


def _met(tilted: Tilt) -> bool:
    return np.abs(tilted.missing).max() < _TOLERANCE * max(1, tilted.covariance.diagonal().min() ** 0.5)


def _newton(log_proba: np.ndarray, counts: np.ndarray, tilted: Tilt, steps: int) -> Tilt:
    """Minimise the convex `log_ratio`, whose gradient is minus what is missing."""
    damping = 0.1
    for _ in range(steps):
        if _met(tilted):
            break
        curvature = tilted.covariance + damping * np.abs(tilted.missing).max() * np.eye(len(counts))
        trial = tilted_by(tilted.shifts + np.linalg.solve(curvature, tilted.missing), log_proba, counts)
        if trial.log_ratio < tilted.log_ratio:
            tilted, damping = trial, max(damping / 4, 1e-6)
        else:
            damping *= 8
    return tilted


def softmax(scores: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The softmax of `scores + shifts` along rows, and each row's log-sum-exp."""
    proba, largest = _below_largest(scores, shifts)
    np.exp(proba, out=proba)  # numpy's is vectorised, and numba's is not
    sums = proba @ np.ones(proba.shape[1])
    proba /= sums[:, None]
    return proba, largest + np.log(sums)


@njit()
def _below_largest(scores: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    below, largest = np.empty(scores.shape), np.full(len(scores), -np.inf)
    for row in range(len(scores)):
        for cluster in range(len(shifts)):
            largest[row] = max(largest[row], scores[row, cluster] + shifts[cluster])
        for cluster in range(len(shifts)):
            # The floor keeps denormal numbers, which are slow, out of later products.
            below[row, cluster] = max(scores[row, cluster] + shifts[cluster] - largest[row], -300.0)
    return below, largest
