"""Points that join several clusters (thesis 4.3.1)."""

import math
from collections.abc import Sequence

import numpy as np

from knowclust.arguments import whole_number
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.parts import Part
from knowclust.constraints.ranges import cluster_range, range_code, refuse_crossed
from knowclust.wording import counted, listing


class Overlap(Constraint):
    """Let each row join several clusters.

    It changes what other constraints mean: Together is the same clusters, Apart is none shared, and In is at least one
    of its clusters. Compound formulas are refused.

    Parameters
    ----------
    min : int, default=1
        The fewest clusters that a row joins.
    max : int, optional
        The most; by default, as many as there are.

    Notes
    -----
    `Triplet` and `Neighbors` hold in each cluster, and a row counts towards the totals of each of its clusters. A row
    pays for every cluster that it joins, so it joins more than `min` only if a constraint needs that or the cost is not
    positive. Several Overlaps all hold. The estimators that learn counts only enforce them under Overlap.

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check(kc.Overlap(max=2), [[True, True, False], [False, False, True]]).ok
    True
    """

    min: int
    max: float  # inf if not given

    def __init__(self, min: int = 1, max: int | None = None) -> None:
        low = whole_number("Overlap's min", min, 1)
        high = math.inf if max is None else whole_number("Overlap's max", max, 1)
        refuse_crossed("Overlap", low, high)
        self._store(min=low, max=high)

    def validate(self, n_points: int, n_clusters: int) -> None:
        """Bounds that the clusters cannot meet are infeasible, not a mistake."""

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([not self._outside(assignment).size])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Part]:
        """None: solvers read `ConstraintSet.joins`."""
        return []

    def describe(self, name: RowNames = str) -> str:
        return f"every row must join {cluster_range(self.min, self.max)}"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        rows = self._outside(assignment).tolist()
        cases = [f"row {name(row)} joins {assignment.members[row].sum()}" for row in rows[:3]]
        return listing([*cases, f"{len(rows) - 3:,} more are outside the bounds"] if len(rows) > 3 else cases)

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        return f"a row cannot join {self.min} of {counted(n_clusters, 'cluster')}" if self.min > n_clusters else ""

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        return [Bound("min", self.min, 1, False, True), Bound("max", self.max, n_clusters, True, True)]

    def __repr__(self) -> str:
        return f"Overlap({range_code(self.min, self.max)})"

    def _outside(self, assignment: Assignment) -> np.ndarray:
        joined = assignment.members.sum(axis=1)
        return np.flatnonzero((joined < self.min) | (joined > self.max))
