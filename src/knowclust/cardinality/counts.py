"""The posterior of each point's cluster, given the sizes of all clusters."""

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import one_of, whole_numbers
from knowclust.cardinality.exact import exact_posterior, refuse_large_table
from knowclust.cardinality.gaussian import deviation, gaussian_posterior
from knowclust.cardinality.posterior import Posterior, log_probabilities
from knowclust.cardinality.tilting import tilt, tilted_by

METHODS = ("exact", "gaussian")
# Further from the mean than this, a normal curve says little about a count, so the rows are tilted first.
PLAUSIBLE_DEVIATIONS = 5.0


def count_posterior(P: ArrayLike, counts: ArrayLike, method: str = "exact") -> np.ndarray:
    """Each point's probabilities, given the sizes of all clusters.

    Parameters
    ----------
    P : array of shape (n_points, n_clusters)
        Each point's probabilities, from which it draws independently. Rows sum to 1.
    counts : array of int of shape (n_clusters,)
        The sizes, which add up to `n_points`.
    method : {"exact", "gaussian"}, default="exact"
        "exact" takes time and memory in proportion to the product of each count + 1, which may be 100 million at most.
        "gaussian" is an approximation that is linear in the number of points, and best when there are many.

    Returns
    -------
    ndarray of shape (n_points, n_clusters)
        p(point i is in cluster c | the clusters' sizes are `counts`).

    Examples
    --------
    >>> count_posterior([[0.9, 0.1], [0.6, 0.4]], [1, 1]).round(3).tolist()
    [[0.857, 0.143], [0.143, 0.857]]
    """
    log_proba = log_probabilities(P)
    return CountStep(checked_counts("counts", counts, *log_proba.shape), method)(log_proba).proba


def checked_counts(name: str, counts: ArrayLike, n_points: int, n_clusters: int) -> np.ndarray:
    counts = whole_numbers(name, counts)
    if len(counts) != n_clusters:
        raise ValueError(f"{name} has {len(counts)} entries, but there are {n_clusters} clusters; give one for each")
    if counts.sum() != n_points:
        arithmetic = f"{' + '.join(map(str, counts))} = {counts.sum()}"
        raise ValueError(f"{name} add up to {arithmetic}, but there are {n_points} points; they must count each once")
    return counts


class CountStep:
    """The E-step for one set of counts. It remembers its last tilt, which suits the next step of a fit."""

    def __init__(self, counts: np.ndarray, method: str) -> None:
        self.method = one_of("method", method, METHODS)
        self._used = np.flatnonzero(counts)
        self._counts, self._shifts = counts[self._used], np.zeros(len(self._used))
        if method == "exact" and len(self._used) > 1:
            refuse_large_table(self._counts)

    def __call__(self, log_proba: np.ndarray) -> Posterior:
        if len(self._used) == log_proba.shape[1]:
            return self._on_used(log_proba)
        found, proba = self._on_used(log_proba[:, self._used]), np.zeros(log_proba.shape)
        proba[:, self._used] = found.proba
        return Posterior(proba, found.log_likelihood)

    def _on_used(self, log_proba: np.ndarray) -> Posterior:
        counts = self._counts
        if len(counts) == 1:
            return Posterior(np.ones(log_proba.shape), float(log_proba.sum()))
        if self.method == "gaussian":
            plain = tilted_by(np.zeros(len(counts)), log_proba, counts)
            if deviation(plain) <= PLAUSIBLE_DEVIATIONS:
                return gaussian_posterior(log_proba, plain)
        tilted = tilt(log_proba, counts, tilted_by(self._shifts, log_proba, counts))
        self._shifts = tilted.shifts
        if self.method == "exact":
            return exact_posterior(log_proba, tilted, counts)
        return gaussian_posterior(log_proba, tilted)
