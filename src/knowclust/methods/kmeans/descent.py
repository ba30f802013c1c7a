"""Lloyd's iteration around any assignment step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils.extmath import row_norms

from knowclust.constraints import Soft
from knowclust.constraints.assignment import Assignment
from knowclust.methods.kmeans.centres import assignment_costs
from knowclust.methods.kmeans.hints import Hints
from knowclust.methods.kmeans.steps import Step
from knowclust.postprocess.deadline import Deadline
from knowclust.scores.inputs import cluster_sums, dense


class NoLabelsExist(Exception):
    """The assignment step proved its constraints impossible."""


@dataclass(frozen=True, eq=False)
class Iterate:
    assignment: Assignment
    centres: np.ndarray  # the means of the clusters
    objective: float  # squared distances plus the weights of broken soft constraints
    n_iter: int


@dataclass(frozen=True, eq=False)
class Descent:
    X: Any
    hints: Hints
    step: Step
    soft: Sequence[Soft]
    max_iter: int
    tol: float

    def run(
        self, centres: np.ndarray, deadline: Deadline, report: Callable[[Iterate], None] = lambda _: None
    ) -> Iterate | None:
        """Improve on `centres` until they settle or time runs out. None if it ran out before the first labels."""
        last = None
        for n_iter in range(1, self.max_iter + 1):
            costs = assignment_costs(self.X, centres)
            costs += self._squared_lengths[:, None]  # under Overlap, each further cluster costs its whole distance
            outcome = self.step(costs, deadline, last is None)
            if outcome.infeasible:
                raise NoLabelsExist
            # A step that stops at its gap or its deadline may give worse labels than the last ones.
            found = outcome.assignment
            if found is None or (last and self._paid(costs, found) >= self._paid(costs, last.assignment)):
                break
            last = self._recentred(found, centres, n_iter)
            report(last)
            if np.square(last.centres - centres).sum() <= self._least_shift or deadline.expired:
                break
            centres = last.centres
        return last

    @cached_property
    def _squared_lengths(self) -> np.ndarray:
        return row_norms(self.X, squared=True)

    @cached_property
    def _least_shift(self) -> float:
        """As in scikit-learn, `tol` is relative to the mean variance of the columns."""
        variance = self._squared_lengths.mean() - np.square(np.asarray(self.X.mean(axis=0))).sum()
        return self.tol * max(variance, 0.0) / self.X.shape[1]

    def _paid(self, costs: np.ndarray, assignment: Assignment) -> float:
        chosen = assignment.chosen if assignment.overlapping else (np.arange(len(costs)), assignment.chosen)
        return float(costs[chosen].sum()) + self._soft_cost(assignment)

    def _soft_cost(self, assignment: Assignment) -> float:
        return float(sum(soft.cost(assignment) for soft in self.soft))

    def _recentred(self, assignment: Assignment, centres: np.ndarray, n_iter: int) -> Iterate:
        sizes = assignment.totals()
        if assignment.overlapping:
            sums = (self.X.T @ assignment.members.astype(float)).T
        else:
            sums = cluster_sums(self.X, assignment.chosen, len(sizes))
        centres = np.divide(sums, sizes[:, None], out=centres.copy(), where=sizes[:, None] > 0)
        inertia = max(assignment.totals(self._squared_lengths).sum() - (sums * centres).sum(), 0.0)
        if not sizes.all():
            self._reseed(centres, np.flatnonzero(sizes == 0), assignment)
        return Iterate(assignment, centres, float(inertia) + self._soft_cost(assignment), n_iter)

    def _reseed(self, centres: np.ndarray, empty: np.ndarray, assignment: Assignment) -> None:
        """Put each empty cluster on the must-link group that gains most by moving there."""
        hints = self.hints
        _, leaders = np.unique(hints.group, return_index=True)
        means = hints.group_means(self.X, np.arange(len(leaders)))
        own = np.where(assignment.members[leaders], assignment_costs(means, centres), np.inf).min(axis=1)
        gains = hints.group_sizes * (own + row_norms(means, squared=True))
        for cluster in empty:
            group = np.where(hints.barred[:, cluster], -np.inf, gains).argmax()
            centres[cluster], gains[group] = dense(means[[group]])[0], -np.inf
