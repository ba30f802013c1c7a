"""Formulas that may be broken, at a price."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import non_negative
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.clauses import Clauses
from knowclust.constraints.formula import Formula
from knowclust.wording import brief


class Soft(Constraint):
    """A formula that may be broken, at a cost.

    Parameters
    ----------
    formula : Formula
        One statement or several.
    weight : float or array-like, default=1
        What breaking a statement costs, in the units of `refine`'s costs: one number, or one for each.

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check(kc.Soft(kc.Apart(0, 1), 2.5), [0, 0]).soft_cost
    2.5
    """

    formula: Formula
    weight: np.ndarray

    def __init__(self, formula: Formula, weight: ArrayLike = 1.0) -> None:
        if not isinstance(formula, Formula):
            raise TypeError(f"Soft takes a formula over Together, Apart, Triplet and In, not {formula!r}")
        weights = non_negative("Soft's weight", weight)
        if weights.size not in (1, len(formula)):
            raise ValueError(f"Soft has {weights.size} weights for {len(formula)} constraints; give one, or one each")
        self._store(formula=formula, weight=np.full(len(formula), weights))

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

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Clauses]:
        return [Clauses(part.shape, part.points, self.weight) for part in self.formula.parts(n_points, n_clusters)]

    def describe(self, name: RowNames = str) -> str:
        return f"{self.formula.describe(name)} (soft, weight {self._weights()})"

    def __repr__(self) -> str:
        return f"Soft({self.formula!r}, weight={self._weights()})"

    def _weights(self) -> str:
        return brief(self.weight[0] if len(np.unique(self.weight)) == 1 else self.weight)
