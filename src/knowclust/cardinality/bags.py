"""Bags: disjoint sets of rows, each with the number of its rows in every cluster, and the E-step for all at once.

Each bag is tilted until its expected counts are the given ones. The tilt's `log_ratio` is the leading term of the
saddle-point approximation to log p(counts), and the tilted rows less the given ones are exactly its gradient.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from knowclust.arguments import one_of
from knowclust.cardinality.counts import (
    METHODS,
    CountStep,
    checked_counts,
    forward_backward,
    refuse_large_table,
    table_size,
)
from knowclust.cardinality.posterior import Posterior, softmax, tilt, tilted_by
from knowclust.compiled import njit
from knowclust.constraints import Size

Bag = tuple[np.ndarray, np.ndarray]  # its rows and its counts

BAG_METHODS = ("auto", *METHODS, "saddle")
# "auto" is exact where the table has no more entries than this for each row, as it then costs about as little.
EXACT_STATES_PER_ROW = 128
_TOLERANCE, _MOST_STEPS = 1e-2, 40


@dataclass(frozen=True)
class Bags:
    rows: np.ndarray  # those of the first bag, then those of the second, and so on
    counts: np.ndarray  # bags x clusters

    @classmethod
    def of(cls, members: Sequence[np.ndarray], counts: Sequence[np.ndarray]) -> Self:
        return cls(np.concatenate(members), np.array(counts))

    @property
    def starts(self) -> np.ndarray:
        """Where each bag begins in `rows`, and where the last one ends."""
        return np.concatenate([[0], self.counts.sum(axis=1).cumsum()])

    def __len__(self) -> int:
        return len(self.counts)

    def __iter__(self) -> Iterator[Bag]:
        return zip(np.split(self.rows, self.starts[1:-1]), self.counts, strict=True)


def gives_counts(constraint: object) -> bool:
    if not isinstance(constraint, Size) or constraint.or_zero:
        return False
    return np.array_equal(constraint.min, constraint.max) and constraint.counts_points


def read_bags(sizes: Iterable[Size], n_points: int, n_clusters: int) -> Bags | None:
    """The bags of valid constraints that pass `gives_counts`; None if they hold no row. No mask is kept."""
    owner, members, all_counts = np.full(n_points, -1), [], []
    for number, size in enumerate(sizes):
        rows = np.flatnonzero(size.point_weights(n_points) > 0)
        name = "Size(exact=...)" if size.weights is None else f"Size number {number} (from 0), within its mask,"
        counts = checked_counts(f"the counts of {name}", np.full(n_clusters, size.min), len(rows), n_clusters)
        if len(shared := rows[owner[rows] >= 0]):
            raise ValueError(
                f"row {shared[0]} is counted by Size number {owner[shared[0]]} and by number {number} (from 0), but "
                "the masks must not overlap. If one lies within the other, take its rows and counts out of the larger"
            )
        owner[rows] = number
        if len(rows):
            members.append(rows)
            all_counts.append(counts)
    return Bags.of(members, all_counts) if members else None


def apportioned(shares: np.ndarray, total: int) -> np.ndarray:
    """Whole numbers in proportion to `shares` that add up to `total`.

    >>> apportioned(np.array([1, 1, 1]), 10).tolist()
    [3, 4, 3]
    """
    return np.diff(np.rint(shares.cumsum() / shares.sum() * total), prepend=0).astype(np.int64)


def held_out(bags: Bags, fraction: float, generator: np.random.Generator) -> tuple[Bags, Bags]:
    """Bags to fit and bags to validate on.

    Whole bags are held out if there are enough. Otherwise each is cut at random, and as nobody knows the counts
    of the parts, they are taken to be in proportion.
    """
    kept: list[Bag] = []
    held: list[Bag] = []
    if (n_held := min(int(fraction * len(bags)), len(bags) - 1)) > 0:
        for place, bag in zip(generator.permutation(len(bags)), bags, strict=True):
            (held if place < n_held else kept).append(bag)
    else:
        for rows, counts in bags:
            shuffled, cut = generator.permutation(rows), int(fraction * len(rows))
            part = apportioned(counts, cut)
            kept.append((shuffled[cut:], apportioned(counts, len(rows) - cut)))
            held += [(shuffled[:cut], part)] if cut else []
    if not held:
        raise ValueError(
            f"validation_fraction={fraction} of {len(bags.rows)} counted rows leaves none to validate on; "
            "raise it, or give one s and one m"
        )
    return Bags.of(*zip(*kept, strict=True)), Bags.of(*zip(*held, strict=True))


class BagStep:
    """Maps log-probabilities, points x clusters, to their posterior given the counts of every bag.

    The gradient of the log-likelihood in the logits is the posterior less the probabilities ("gaussian": nearly).
    Rows in no bag keep their probabilities. The tilts are remembered, which suits the next step of a fit.
    """

    def __init__(self, bags: Bags, method: str = "auto") -> None:
        one_of("method", method, BAG_METHODS)
        self._bags, self._starts, self._shifts = bags, bags.starts, np.zeros(bags.counts.shape)
        self._exact = np.full(len(bags), method == "exact")
        if method == "auto":
            self._exact = np.array([table_size(row) <= EXACT_STATES_PER_ROW * int(row.sum()) for row in bags.counts])
            method = "exact" if self._exact.all() else "gaussian" if len(bags) == 1 else "saddle"
        elif method == "exact":
            refuse_large_table(max(bags.counts, key=table_size))
        self.method = method
        one_by_one = method == "gaussian" or (method == "exact" and len(bags) == 1)
        self._steps = [(rows, CountStep(counts, method)) for rows, counts in bags] if one_by_one else []

    def __call__(self, log_proba: np.ndarray) -> Posterior:
        rows = self._bags.rows
        proba = np.empty(log_proba.shape) if len(rows) == len(log_proba) else np.exp(log_proba)
        if not self._steps:
            proba[rows], log_likelihood = self._batched(log_proba[rows])
            return Posterior(proba, log_likelihood)
        log_likelihood = 0.0
        for rows, step in self._steps:
            proba[rows], of_bag = step(log_proba[rows])
            log_likelihood += of_bag
        return Posterior(proba, log_likelihood)

    def _batched(self, log_proba: np.ndarray) -> Posterior:
        starts, counts = self._starts, self._bags.counts
        proba, log_ratios, met = _tilt_all(log_proba, starts, counts, self._shifts)
        for bag in np.flatnonzero(~met):  # very confident rows, far from their counts
            rows, used = slice(starts[bag], starts[bag + 1]), np.flatnonzero(counts[bag])
            own, positive = log_proba[rows, used], counts[bag, used]
            tilted = tilt(own, positive, tilted_by(self._shifts[bag, used], own, positive))
            self._shifts[bag, used], log_ratios[bag] = tilted.shifts, tilted.log_ratio
            proba[rows, used] = softmax(own, tilted.shifts)[0]
        remainder = _condition(proba, starts, counts, np.flatnonzero(self._exact)) if self._exact.any() else 0.0
        return Posterior(proba, float(log_ratios.sum() + remainder))


@njit(nogil=True)
def _condition(proba: np.ndarray, starts: np.ndarray, counts: np.ndarray, chosen: np.ndarray) -> float:
    """Turn the chosen bags' tilted rows into their exact posterior, and return the tilted log-likelihood."""
    total = 0.0
    for bag in chosen:
        rows = proba[starts[bag] : starts[bag + 1]]
        joint, likelihood = forward_backward(rows, counts[bag])
        for row in range(len(rows)):
            for cluster in range(rows.shape[1]):
                rows[row, cluster] = joint[row, cluster] / likelihood
        total += math.log(likelihood)
    return total


@njit(nogil=True)
def _tilt_all(
    log_proba: np.ndarray, starts: np.ndarray, counts: np.ndarray, shifts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Damped Newton steps from `shifts`, which are updated: the tilted rows, the log ratios, and which bags are met."""
    size = counts.shape[1]
    proba, log_ratios, met = np.zeros(log_proba.shape), np.empty(len(counts)), np.zeros(len(counts), np.bool_)
    missing, covariance, trial = np.empty(size), np.empty((size, size)), np.empty(size)
    for bag in range(len(counts)):
        logs, rows = log_proba[starts[bag] : starts[bag + 1]], proba[starts[bag] : starts[bag + 1]]
        best, damping = _tilt_rows(logs, counts[bag], shifts[bag], rows), 0.1
        for _ in range(_MOST_STEPS):
            largest = 0.0
            for cluster in range(size):
                missing[cluster] = counts[bag, cluster] - rows[:, cluster].sum()
                largest = max(largest, abs(missing[cluster]))
            if largest < _TOLERANCE:
                met[bag] = True
                break
            np.dot(rows.T, rows, covariance)
            for cluster in range(size):
                covariance[cluster, cluster] -= counts[bag, cluster] - missing[cluster] + damping * largest
            _solve_in_place(covariance, missing)  # the matrix is minus the damped covariance
            for cluster in range(size):
                trial[cluster] = shifts[bag, cluster] - missing[cluster]
            log_ratio = _tilt_rows(logs, counts[bag], trial, rows)
            if log_ratio < best:
                best, damping = log_ratio, max(damping / 4, 1e-6)
                for cluster in range(size):
                    shifts[bag, cluster] = trial[cluster]
            else:
                damping *= 8
                _tilt_rows(logs, counts[bag], shifts[bag], rows)
        log_ratios[bag] = best
    return proba, log_ratios, met


@njit(fastmath=True)
def _tilt_rows(log_proba: np.ndarray, counts: np.ndarray, shifts: np.ndarray, tilted: np.ndarray) -> float:
    """Write the tilted rows, but for clusters that count nothing, and return the log ratio."""
    log_ratio = 0.0
    for cluster in range(len(counts)):
        log_ratio -= counts[cluster] * shifts[cluster]
    for row in range(len(log_proba)):
        largest, total = -1e300, 0.0
        for cluster in range(len(counts)):
            if counts[cluster]:
                largest = max(largest, log_proba[row, cluster] + shifts[cluster])
        for cluster in range(len(counts)):
            if counts[cluster]:
                tilted[row, cluster] = math.exp(max(log_proba[row, cluster] + shifts[cluster] - largest, -300.0))
                total += tilted[row, cluster]
        for cluster in range(len(counts)):
            tilted[row, cluster] /= total
        log_ratio += largest + math.log(total)
    return log_ratio


@njit(error_model="numpy")
def _solve_in_place(matrix: np.ndarray, vector: np.ndarray) -> None:
    """For a small definite matrix, where calling LAPACK would cost more than solving."""
    size = len(vector)
    for pivot in range(size):
        for row in range(pivot + 1, size):
            factor = matrix[row, pivot] / matrix[pivot, pivot]
            vector[row] -= factor * vector[pivot]
            for column in range(pivot + 1, size):
                matrix[row, column] -= factor * matrix[pivot, column]
    for row in range(size - 1, -1, -1):
        for column in range(row + 1, size):
            vector[row] -= matrix[row, column] * vector[column]
        vector[row] /= matrix[row, row]
