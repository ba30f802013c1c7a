"""The one way to learn from constraints and then enforce them."""

import numpy as np

from knowclust.constraints import Constraint, ConstraintSet, Knowledge
from knowclust.methods.base import SoftClusterer, is_learnable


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


class EnforceMixin(SoftClusterer):
    """For an estimator on the semantic loss. With `enforce` it takes every kind, and ends with `refine`."""

    enforce: bool

    def _can_use(self, constraint: Constraint) -> bool:
        return self.enforce or is_learnable(constraint)

    def _set_labels(self, log_proba: np.ndarray, constraints: list[Constraint]) -> None:
        self.labels_, self.memberships_ = enforce(constraints if self.enforce else None, -log_proba)
