"""The part for demands on how often each value of a column occurs in each cluster."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.parts import Part


@dataclass(frozen=True, eq=False)
class ValueCounts(Part):
    """A value that a cluster holds c times adds `scores(c)` to the cluster's total, which lies from `low` to `high`.

    The search follows the counts, so a new kind needs only `scores`, and its rows for the exact solver.
    """

    values: np.ndarray  # a number from 0 for each point, or -1 if it has none; or a row of those for each
    high: float
    n_clusters: int  # a further one holds noise, and has no bounds
    penalty: float = np.inf  # for each unit past a bound
    low: float = -np.inf

    @abstractmethod
    def scores(self, counts: np.ndarray) -> np.ndarray:
        """What a value adds at each of these counts. At 0 it adds nothing."""

    def for_search(self, n_points: int) -> tuple[np.ndarray, float]:
        """The score of each count up to `n_points`, and `high`. Others that allow the same labels may guide better."""
        return self.scores(np.arange(n_points + 1)), self.high

    def excess(self, assignment: Assignment) -> np.ndarray:
        clusters, _, counts = value_counts(self.values, assignment)
        totals = np.bincount(clusters, self.scores(counts), self.n_clusters)[: self.n_clusters]
        return np.maximum(np.maximum(totals - self.high, self.low - totals), 0)

    def broken(self, assignment: Assignment) -> np.ndarray:
        return self.excess(assignment) > 0

    def paid(self, assignment: Assignment) -> float:
        if self.penalty == np.inf:
            return super().paid(assignment)
        return self.penalty * float(self.excess(assignment).sum())


def entries(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The point and the value, for each value that a point has."""
    filled = values >= 0
    return np.nonzero(filled)[0], values[filled].astype(np.int64)


def value_counts(values: np.ndarray, assignment: Assignment) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cluster, the value and the count, for each value that a cluster holds."""
    chosen, n_values = assignment.chosen, int(values.max(initial=0)) + 1
    points, clusters = np.nonzero(chosen) if assignment.overlapping else (np.arange(len(chosen)), chosen)
    places, held = entries(values[points[clusters >= 0]])
    cells, counts = np.unique(clusters[clusters >= 0][places].astype(np.int64) * n_values + held, return_counts=True)
    return cells // n_values, cells % n_values, counts
