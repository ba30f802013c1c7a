"""The one way to learn from constraints and then enforce them."""

import numpy as np

from knowclust.constraints import Constraint, ConstraintSet
from knowclust.methods.base import SoftClusterer, is_learnable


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
        if self.enforce and constraints:
            from knowclust.postprocess import refine  # the solvers take a while to load

            result = refine(constraints, cost=-log_proba, time_limit=self._seconds_left())
            self.labels_, self.memberships_ = result.labels, result.memberships
        else:
            self.labels_ = log_proba.argmax(axis=1)
            self.memberships_ = self.labels_[:, None] == np.arange(log_proba.shape[1])
