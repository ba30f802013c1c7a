"""The posterior of each point's cluster, given the sizes of all clusters: exact, or by a Gaussian approximation."""

import math

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import one_of, whole_numbers
from knowclust.cardinality.posterior import Posterior, Tilt, chunks, log_probabilities, softmax, tilt, tilted_by
from knowclust.compiled import njit

METHODS = ("exact", "gaussian")
# Further from the mean than this, a normal curve says little about a count, so the rows are tilted first.
PLAUSIBLE_DEVIATIONS = 5.0

_RIDGE = 1e-6
_BLOCK = 64  # rows factorised side by side, so that the processor's vector units do them at once

MOST_STATES = 100_000_000  # 8 bytes each
_NEGLIGIBLE = 1e-150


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


def deviation(tilted: Tilt) -> float:
    """How many standard deviations the counts lie from their mean (the Mahalanobis distance)."""
    missing, covariance = _moments(tilted)
    return math.sqrt(max(missing @ np.linalg.solve(covariance, missing), 0))


def gaussian_posterior(log_proba: np.ndarray, tilted: Tilt) -> Posterior:
    """The slides' approximation: the counts among all the other points are taken as normal."""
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


def table_size(counts: np.ndarray) -> int:
    return math.prod(int(count) + 1 for count in counts)


def refuse_large_table(counts: np.ndarray) -> None:
    if (states := table_size(counts)) > MOST_STATES:
        raise ValueError(
            f"the exact posterior for {counts.sum():,} points in {len(counts)} clusters needs a table of about "
            f"10^{math.log10(states):.1f} entries (the product of each count + 1), and the limit is "
            f"{MOST_STATES:,}; use the Gaussian approximation, 'gaussian'"
        )


def exact_posterior(log_proba: np.ndarray, tilted: Tilt, counts: np.ndarray) -> Posterior:
    """The exact count posterior, by dynamic programming over count vectors.

    A state is the counts among the first points, so its total says which point comes next.
    """
    joint, likelihood = forward_backward(softmax(log_proba, tilted.shifts)[0], counts)
    return Posterior(joint / joint.sum(axis=1, keepdims=True), tilted.log_ratio + math.log(likelihood))


@njit(nogil=True)
def forward_backward(proba: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, float]:
    """p(label of point i, counts) for each point and label, and p(counts).

    The table is walked in runs along the last cluster's count. The backward pass overwrites the forward values.
    """
    last, run = len(counts) - 1, counts[-1] + 1
    strides = np.ones(len(counts), np.int64)
    for cluster in range(last - 1, -1, -1):
        strides[cluster] = strides[cluster + 1] * (counts[cluster + 1] + 1)
    table = np.zeros(strides[0] * (counts[0] + 1))
    by_cluster, joint = np.ascontiguousarray(proba.T), np.zeros(proba.shape[::-1])
    table[0] = 1.0
    for start in range(0, len(table), run):
        digits = start // strides % (counts + 1)
        point, here = digits.sum(), table[start : start + run]
        for cluster in range(last):
            if digits[cluster]:
                before, chance = table[start - strides[cluster] :], by_cluster[cluster, point - 1 :]
                for step in range(run):
                    here[step] += before[step] * chance[step]
        chance = by_cluster[last, point:]
        for step in range(1, run):
            here[step] = _kept(here[step] + here[step - 1] * chance[step - 1])
        here[0] = _kept(here[0])
    likelihood = table[-1]

    forward = np.empty(run)
    for start in range(len(table) - run, -1, -run):
        digits = start // strides % (counts + 1)
        point, here = digits.sum(), table[start : start + run]
        for step in range(run):
            forward[step], here[step] = here[step], 0.0
        here[-1] = start + run == len(table)
        for cluster in range(last):
            if digits[cluster] < counts[cluster]:
                after, chance = table[start + strides[cluster] :], by_cluster[cluster, point:]
                total = joint[cluster, point:]
                for step in range(run):
                    here[step] += after[step] * chance[step]
                    total[step] += _kept(after[step] * chance[step]) * forward[step]
        chance, total = by_cluster[last, point:], joint[last, point:]
        here[-1] = _kept(here[-1])
        for step in range(run - 2, -1, -1):
            onward = _kept(here[step + 1] * chance[step])
            total[step] += onward * forward[step]
            here[step] = _kept(here[step] + onward)
    return joint.T, likelihood


@njit(inline="always")
def _kept(probability: float) -> float:
    return probability if probability > _NEGLIGIBLE else 0.0
