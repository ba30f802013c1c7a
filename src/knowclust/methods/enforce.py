"""The one way to learn from constraints and then enforce them."""

import numpy as np

from knowclust.constraints import Constraint, ConstraintSet, Knowledge, check
from knowclust.methods.base import SoftClusterer, is_learnable
from knowclust.postprocess.deadline import INTERRUPTION, Deadline


def enforce(constraints: Knowledge, cost: np.ndarray, time_limit: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The cheapest labels that break no hard constraint, and their boolean memberships, points x clusters.

    Under Overlap the memberships are the answer, and a row's label is the cheapest of its clusters.
    """
    if not ConstraintSet(constraints):
        labels = cost.argmin(axis=1)
        return labels, labels[:, None] == np.arange(cost.shape[1])
    from knowclust.postprocess import refine  # the solvers take a while to load

    result = refine(constraints, cost=cost, time_limit=time_limit)
    return result.labels, result.memberships


def enforce_promptly(
    constraints: ConstraintSet, cost: np.ndarray, seed: int, deadline: Deadline, time_limit: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """As `enforce`, but it always ends: where a proof would take branching, a local search finds the labels."""
    from knowclust.methods.kmeans.steps import LAST_EFFORT, RefineStep
    from knowclust.postprocess.conflicts import NoLabelsFoundError, explain
    from knowclust.postprocess.problem import Problem

    step = RefineStep(Problem.of(cost, constraints), 1e-3, seed, effort=LAST_EFFORT)
    with INTERRUPTION.listening():
        result = step(cost, deadline, True)
    if result.infeasible:
        raise explain(constraints, cost, deadline)
    if result.assignment is None:
        raise NoLabelsFoundError(constraints, step.nearest or result.nearest, time_limit)
    if not (report := check(constraints, result.assignment.chosen, cost.shape[1])).ok:
        raise RuntimeError(f"the solver returned labels that break the constraints. {report.summary()}")
    members = result.assignment.members
    return np.where(members, cost, np.inf).argmin(axis=1), members


class EnforceMixin(SoftClusterer):
    """For an estimator on the semantic loss, which learns from formulas, hard or Soft, and from Size and Share.

    Parameters
    ----------
    enforce : bool
        Learning may leave constraints violated. If True, the fit ends with `refine(constraints, cost=-log_proba)`, so
        that no hard one is. Kinds that cannot be learned, such as Span, are then accepted, and only enforced.

    Attributes
    ----------
    memberships_ : boolean ndarray of shape (n_samples, n_clusters)
        The clusters of each training row. Under Overlap this is the result, and `labels_` has each row's likeliest.
    """

    enforce: bool

    def _can_use(self, constraint: Constraint) -> bool:
        return self.enforce or is_learnable(constraint)

    def _learned(self, constraints: ConstraintSet, n_points: int) -> ConstraintSet:
        """What the loss takes. Under Overlap, Sizes and Shares count memberships, so they are only enforced."""
        if constraints.overlap:
            return ConstraintSet(constraints.formulas)
        for count in constraints.counts:
            if reason := count.why_infeasible(n_points, self.n_clusters):
                from knowclust.postprocess import InfeasibleError

                raise InfeasibleError(reason, [count])
        return ConstraintSet(each for each in constraints if is_learnable(each))

    def _set_labels(self, log_proba: np.ndarray, constraints: list[Constraint]) -> None:
        self.labels_, self.memberships_ = enforce(constraints if self.enforce else None, -log_proba)
