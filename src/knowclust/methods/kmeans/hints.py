"""What hard constraints say that needs no search: who is linked, who is barred from where, and size bounds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from knowclust.constraints.clauses import TOGETHER, Clauses
from knowclust.constraints.partitions import linked_groups
from knowclust.constraints.totals import Totals
from knowclust.postprocess.problem import Problem
from knowclust.postprocess.transport import size_bounds


@dataclass(frozen=True, eq=False)
class Hints:
    group: np.ndarray  # each point's must-link group
    barred: np.ndarray  # groups x clusters, boolean
    low: np.ndarray  # bounds on each cluster's size
    high: np.ndarray

    @classmethod
    def of(cls, problem: Problem) -> Self:
        group, n_clusters = must_link_groups(problem), problem.cost.shape[1]
        barred = np.zeros((group.max() + 1, n_clusters), bool)
        for clauses in _hard_clauses(problem):
            if clauses.shape[0] == "in":
                _, slot, clusters = clauses.shape
                barred[group[clauses.points[:, slot]]] |= ~np.isin(np.arange(n_clusters), clusters)
        return cls(group, barred, *size_limits(problem))

    @cached_property
    def group_sizes(self) -> np.ndarray:
        return np.bincount(self.group)

    def group_means(self, X: Any, groups: np.ndarray) -> Any:
        """A row for each of `groups`; sparse if `X` is."""
        shares = (1 / self.group_sizes[self.group], (self.group, np.arange(len(self.group))))
        return sparse.csr_array(shares)[groups] @ X

    def sample(self, X: Any, rows: np.ndarray) -> tuple[Any, "Hints"]:
        """A small problem like this one. Each row moves to its group's mean, which keeps groups together at no cost."""
        groups, which = np.unique(self.group[rows], return_inverse=True)
        means = self.group_means(X, groups)
        # The means of large groups fill in, and a copy for each row could outgrow the sparse data many times.
        too_dense = sparse.issparse(X) and np.diff(means.indptr)[which].sum() > 10 * X.nnz
        share = len(rows) / len(self.group)
        bounds = np.floor(self.low * share), np.ceil(self.high * share)
        hints = Hints(np.arange(len(rows)), self.barred[self.group[rows]], *bounds)
        return X[rows] if too_dense else means[which], hints


def must_link_groups(problem: Problem) -> np.ndarray:
    pairs = (part.points for part in _hard_clauses(problem) if part.shape == TOGETHER)
    return linked_groups(np.concatenate([np.empty((0, 2), int), *pairs]), len(problem.cost))


def size_limits(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    n_points, n_clusters = problem.cost.shape
    low, high = np.zeros(n_clusters), np.full(n_clusters, float(n_points))
    for part in problem.parts:
        unbroken = replace(part, gap=None) if isinstance(part, Totals) else part  # the upper bounds still hold
        if bounds := size_bounds(replace(problem, parts=[unbroken])):
            low, high = np.maximum(low, bounds[0]), np.minimum(high, bounds[1])
    return low, high


def _hard_clauses(problem: Problem) -> list[Clauses]:
    return [part for part in problem.parts if isinstance(part, Clauses) and part.weights is None]
