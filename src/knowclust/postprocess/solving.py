"""The one way from a problem to labels that are verified, or to the error that says why there are none."""

from dataclasses import dataclass

import numpy as np

from knowclust.constraints import check
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.noise import with_noise
from knowclust.postprocess.conflicts import NoLabelsFoundError, explain, precheck
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.driver import DEFAULT_GAP, Driver, Effort
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.transport import quick_labels


@dataclass(frozen=True, eq=False)
class Answer:
    labels: np.ndarray  # under Overlap, each row's cheapest cluster among its own; -1 for noise
    assignment: Assignment
    soft_cost: float
    bound: float  # proven, on the price

    @property
    def memberships(self) -> np.ndarray:
        """Boolean, points x clusters."""
        return self.assignment.members


def solve(problem: Problem, effort: Effort, deadline: Deadline, seed: int = 0, gap: float = DEFAULT_GAP) -> Answer:
    """The cheapest valid labels that this effort finds. Raises as `verified` does."""
    return verified(problem, Driver(problem, effort, seed, gap).solve(deadline), deadline)


def verified(problem: Problem, result: SolverResult, deadline: Deadline) -> Answer:
    """A solver's labels, once `check` agrees. Without labels, raises InfeasibleError or NoLabelsFoundError."""
    constraints, cost = problem.constraints, problem.cost

    def as_given(assignment: Assignment | None) -> Assignment | None:
        return with_noise(assignment) if assignment and problem.noise else assignment

    if result.infeasible:
        raise explain(constraints, cost, deadline, problem.noise)
    if (found := as_given(result.assignment or problem.start or quick_labels(problem))) is None:
        if not problem.noise:
            precheck(constraints, cost)
        raise NoLabelsFoundError(constraints, as_given(result.nearest), deadline.limit)
    report = check(constraints, found.chosen, found.n_clusters)
    if not report.ok:
        raise RuntimeError(f"the solver returned labels that break the constraints. {report.summary()}")
    labels = np.where(found.members, cost, np.inf).argmin(axis=1) if found.overlapping else found.chosen
    return Answer(labels.astype(np.int64), found, report.soft_cost, result.bound)
