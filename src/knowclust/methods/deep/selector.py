"""Which knowledge an epoch learns from: without the suspected noise (5.3.2), and within the restriction (5.3.3)."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from knowclust.constraints import Constraint, ConstraintSet
from knowclust.constraints.constraint_set import is_formula
from knowclust.logic import SemanticLoss
from knowclust.logic.weights import LOG_ZERO
from knowclust.methods.kmeans.pair_closure import closed_if_possible


class ConstraintSelector:
    """Every choice follows from the present log S alone, so a resumed fit makes the same ones."""

    def __init__(
        self,
        constraints: Sequence[Constraint],
        n_points: int,
        n_clusters: int,
        formulation: str,
        close: bool,
        drop_share: float,
        epsilon: float,
    ) -> None:
        self._formulas = ConstraintSet(constraints).formulas
        self._others = [constraint for constraint in constraints if not is_formula(constraint)]
        self._n_points, self._close, self._epsilon = n_points, close, epsilon
        self._given = SemanticLoss(self._formulas, n_clusters, formulation)
        self.rows = self._given.rows
        self._n_dropped = int(round(drop_share * len(self._given), 6))  # 0.29 * 100 is a little under 29
        self._trusted = np.zeros(len(self._given), bool)
        if not self._n_dropped:  # otherwise closing waits, as noise may well contradict the rest
            self._teach(~self._trusted)

    @property
    def is_fixed(self) -> bool:
        """Whether every epoch learns from the same knowledge."""
        return not self._n_dropped and not self._epsilon

    def loss(self, log_assigned: Tensor) -> SemanticLoss:
        """The loss of the trusted constraints, which `taught` then lists; the same object until they change."""
        trusted = self._trust(log_assigned)
        if (trusted != self._trusted).any():
            self._teach(trusted)
        return self._loss

    def allowed(self, log_assigned: Tensor, loss: SemanticLoss) -> Tensor | None:
        """Where S reaches epsilon. The points of a constraint that this would make impossible may go anywhere."""
        if not self._epsilon:
            return None
        allowed = (log_assigned.exp() >= self._epsilon) | (log_assigned == log_assigned.amax(dim=1, keepdim=True))
        fall = loss.log_scores(log_assigned, log=True, allowed=allowed) - loss.log_scores(log_assigned, log=True)
        allowed[loss.take(fall < LOG_ZERO / 2).rows] = True
        return allowed

    def split(self, log_assigned: Tensor) -> tuple[list[Constraint], list[Constraint]]:
        """All constraints that are kept, and the single ones that are dropped, as they were given."""
        trusted = self._trust(log_assigned)
        dropped = [single for formula in self._chosen(~trusted) for single in formula]
        return [*self._chosen(trusted), *self._others], dropped

    def _trust(self, log_assigned: Tensor) -> np.ndarray:
        trusted = np.ones(len(self._given), bool)
        if self._n_dropped:
            scores = self._given.log_scores(log_assigned, log=True).cpu().numpy()
            trusted[scores.argsort(kind="stable")[: self._n_dropped]] = False
        return trusted

    def _chosen(self, mask: np.ndarray) -> list[Constraint]:
        masks = np.split(mask, np.cumsum([len(formula) for formula in self._formulas]))
        pairs = zip(self._formulas, masks, strict=False)
        return [formula if own.all() else formula.take(np.flatnonzero(own)) for formula, own in pairs if own.any()]

    def _teach(self, trusted: np.ndarray) -> None:
        self._trusted, self.taught = trusted, self._chosen(trusted)
        if self._close:
            self.taught = closed_if_possible(self.taught, self._n_points)
            self._loss = SemanticLoss(self.taught, self._given.n_clusters, self._given.formulation)
        else:
            self._loss = self._given.take(trusted)
