"""Formulas that may be broken, at a price."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import non_negative
from knowclust.constraints.all_apart import AllApart
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.balance import Balance
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.clauses import Clauses
from knowclust.constraints.common import Common
from knowclust.constraints.connected import Connected
from knowclust.constraints.distinct import Distinct
from knowclust.constraints.formula import Formula
from knowclust.constraints.mean import Mean
from knowclust.constraints.moves import Moves
from knowclust.constraints.parts import Part
from knowclust.constraints.share import Share
from knowclust.constraints.size import Size
from knowclust.constraints.size_by import SizeBy
from knowclust.wording import brief

_KINDS = Formula | AllApart | Size | SizeBy | Share | Mean | Balance | Connected | Moves | Distinct | Common


class Soft(Constraint):
    """A constraint that may be broken, at a cost.

    Parameters
    ----------
    formula : Formula, AllApart, Size, SizeBy, Share, Mean, Balance, Connected, Moves, Distinct or Common
        One statement or several, or a bound on every cluster.
    weight : float or array-like, default=1
        In the units of `refine`'s costs. For a formula, what breaking a statement costs: one number, or one for
        each. For a Size or a Share, the cost of each row, or unit of weight, by which a cluster is past its bound;
        with `or_zero`, the way to 0 counts if it is shorter. For a Mean, the cost of each unit that a cluster's values
        lack, or have too much, in all. For an AllApart, the cost of each pair that shares a cluster.
        For a Balance, the cost of each row or unit that a cluster lacks, against each other one. For Connected, the
        cost of each piece beyond a cluster's first.
        For Moves, the cost of each move past its `max`.
        For Distinct and Common, the cost of each value or item by which a cluster is past its bound.

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check([kc.Soft(kc.Apart(0, 1), 0.5), kc.Soft(kc.Size(max=1), 2)], [0, 0, 0, 1]).soft_cost
    4.5
    """

    formula: Any
    weight: np.ndarray
    takes_noise = True

    def __init__(self, formula: Constraint, weight: ArrayLike = 1.0) -> None:
        if not isinstance(formula, _KINDS):
            raise TypeError(
                "Soft takes a formula over Together, Apart, Triplet and In, an AllApart, a Size, a Share, a Mean, "
                f"a Balance, Connected, Moves, Distinct or Common, not {formula!r}"
            )
        if isinstance(formula, Moves) and formula.max is None:
            raise ValueError("a soft Moves needs max=; with max=0, every move costs the weight")
        weights = non_negative("Soft's weight", weight)
        if weights.size not in (1, len(formula)):
            raise ValueError(f"Soft has {weights.size} weights for {len(formula)} constraints; give one, or one each")
        self._store(formula=formula, weight=np.full(len(formula), weights), _row_labels=formula._row_labels)

    @property
    def subject(self) -> str:
        return self.formula.subject

    @property
    def plain(self) -> Any:
        return self.formula

    def with_cluster_names(self, names: Iterable[object]) -> "Soft":
        return Soft(self.formula.with_cluster_names(names), self.weight)

    def cluster_name(self, cluster: int) -> str:
        return self.formula.cluster_name(cluster)

    def __len__(self) -> int:
        return len(self.formula)

    def take(self, singles: np.ndarray) -> "Soft":
        return Soft(self.formula.take(singles), self.weight[singles])

    def validate(self, n_points: int, n_clusters: int) -> None:
        self.formula.validate(n_points, n_clusters)

    def clusters_named(self) -> int:
        return self.formula.clusters_named()

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return self.formula.satisfied(assignment)

    def cost(self, assignment: Assignment) -> float:
        """What these labels pay."""
        if isinstance(self.formula, Formula):
            return float(self.weight[~self.satisfied(assignment)].sum())
        return sum(part.paid(assignment) for part in self.parts(len(assignment.chosen), assignment.n_clusters))

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        return self.formula.fault(assignment, name)

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Part]:
        if not isinstance(self.formula, Formula):
            return [
                replace(part, penalty=float(self.weight[0])) for part in self.formula.unrounded(n_points, n_clusters)
            ]
        return [Clauses(part.shape, part.points, self.weight) for part in self.formula.parts(n_points, n_clusters)]

    def describe(self, name: RowNames = str) -> str:
        return f"{self.formula.describe(name)} (soft, weight {self._weights()})"

    def __repr__(self) -> str:
        return f"Soft({self.formula!r}, weight={self._weights()})"

    def _weights(self) -> str:
        return brief(self.weight[0] if len(np.unique(self.weight)) == 1 else self.weight)
