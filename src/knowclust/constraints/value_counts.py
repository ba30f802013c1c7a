"""The part for demands on how often each value of a column occurs in each cluster."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.parts import ShortPart


@dataclass(frozen=True, eq=False)
class ValueCounts(ShortPart):
    """A value that a cluster holds c times adds `scores(c)` to the cluster's total, which may be at most `high`.

    The search follows the counts, so a new kind needs only `scores`, and `listed` for the exact solver.
    """

    values: np.ndarray  # a number from 0 for each point, or -1 if it has none
    high: float
    n_clusters: int
    penalty: float = np.inf  # for each unit past the bound

    @abstractmethod
    def scores(self, counts: np.ndarray) -> np.ndarray:
        """What a value adds at each of these counts. At 0 it adds nothing."""

    def excess(self, assignment: Assignment) -> np.ndarray:
        clusters, _, counts = value_counts(self.values, assignment)
        return np.maximum(np.bincount(clusters, self.scores(counts), assignment.n_clusters) - self.high, 0)

    def broken(self, assignment: Assignment) -> np.ndarray:
        return self.excess(assignment) > 0

    def paid(self, assignment: Assignment) -> float:
        if self.penalty == np.inf:
            return super().paid(assignment)
        if assignment.overlapping:
            return sum(part.paid(assignment) for part in self.listed())
        return self.penalty * float(self.excess(assignment).sum())


def value_counts(values: np.ndarray, assignment: Assignment) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cluster, the value and the count, for each value that a cluster holds."""
    chosen = assignment.chosen
    points, clusters = np.nonzero(chosen) if assignment.overlapping else (np.arange(len(chosen)), chosen)
    kept, n_values = (values[points] >= 0) & (clusters >= 0), int(values.max(initial=0)) + 1
    cells, counts = np.unique(clusters[kept].astype(np.int64) * n_values + values[points[kept]], return_counts=True)
    return cells // n_values, cells % n_values, counts
