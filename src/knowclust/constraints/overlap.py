"""Points that join several clusters (thesis 4.3.1)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import whole_number, whole_numbers
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.linear import LinearModel
from knowclust.constraints.parts import Part
from knowclust.constraints.ranges import cluster_range, range_code, range_words, refuse_crossed
from knowclust.wording import counted, listing


class Overlap(Constraint):
    """Let each row join several clusters.

    It changes what other constraints mean: Together is the same clusters, Apart is none shared, and In is at least one
    of its clusters. Compound formulas are refused.

    Parameters
    ----------
    min : int or array-like of shape (n_points,), default=1
        The fewest clusters that a row joins: one number, or one for each row.
    max : int or array-like of shape (n_points,), optional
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

    min: Any  # an int, or an array if the rows differ
    max: Any  # likewise; inf if not given

    def __init__(self, min: ArrayLike = 1, max: ArrayLike | None = None) -> None:
        low, high = _bound("Overlap's min", min), math.inf if max is None else _bound("Overlap's max", max)
        if np.ndim(low) and np.ndim(high) and np.size(low) != np.size(high):
            raise ValueError("Overlap's min and max differ in length; give one for each row")
        row, (lows, highs) = int(np.argmax(low - high)), np.atleast_1d(*np.broadcast_arrays(low, high))
        refuse_crossed("Overlap", lows[row], highs[row], f" in row {row}" if len(lows) > 1 else "")
        self._keep_order_of(min)._keep_order_of(max)._store(min=low, max=high)

    @property
    def is_uniform(self) -> bool:
        """Whether all rows have the same bounds."""
        return not (np.ndim(self.min) or np.ndim(self.max))

    def validate(self, n_points: int, n_clusters: int) -> None:
        """Bounds that the clusters cannot meet are infeasible, not a mistake."""
        for field, bound in ("min", self.min), ("max", self.max):
            if np.ndim(bound):
                self._check_length(field, len(bound), n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([not self._outside(assignment).size])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Part]:
        """Solvers read what holds for every row in `ConstraintSet.joins`."""
        return [] if self.is_uniform else [Joins(np.full(n_points, self.min), np.full(n_points, self.max))]

    def describe(self, name: RowNames = str) -> str:
        if self.is_uniform:
            return f"every row must join {cluster_range(self.min, self.max)}"
        lows, highs = np.broadcast_arrays(self.min, self.max)
        first = [f"{cluster_range(lows[row], highs[row])} for {name(row)}" for row in range(min(len(lows), 3))]
        more = [f"so on for {len(lows) - 3:,} more"] if len(lows) > 3 else []
        return f"each row must join its own number: {listing([*first, *more])}"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        rows = self._outside(assignment).tolist()
        cases = [f"row {name(row)} joins {assignment.members[row].sum()}{self._own(row)}" for row in rows[:3]]
        return listing([*cases, f"{len(rows) - 3:,} more are outside the bounds"] if len(rows) > 3 else cases)

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        if not self.is_uniform:
            row, most = int(np.argmax(self.min)), min(joins, n_clusters)
            needed = np.max(self.min)
            return (
                f"row {name(row)} must join {needed}, but can join only {counted(most, 'cluster')}"
                if needed > most
                else ""
            )
        return f"a row cannot join {self.min} of {counted(n_clusters, 'cluster')}" if self.min > n_clusters else ""

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        return [Bound("min", self.min, 1, False, True), Bound("max", self.max, n_clusters, True, True)]

    def __repr__(self) -> str:
        return f"Overlap({range_code(self.min, self.max)})"

    def _own(self, row: int) -> str:
        low, high = (bound[row] if np.ndim(bound) else bound for bound in (self.min, self.max))
        return "" if self.is_uniform else f" and not {range_words(low, high)}"

    def _outside(self, assignment: Assignment) -> np.ndarray:
        joined = assignment.members.sum(axis=1)
        return np.flatnonzero((joined < self.min) | (joined > self.max))


def _bound(name: str, value: Any) -> Any:
    if not np.ndim(value):
        return whole_number(name, value, 1)
    if not (numbers := whole_numbers(name, value)).size or not numbers.all():
        raise ValueError(f"{name} must be 1 or more for each row, since every row joins a cluster")
    return numbers if np.ptp(numbers) else int(numbers[0])


@dataclass(frozen=True, eq=False)
class Joins(Part):
    """Point i joins between `fewest[i]` and `most[i]` clusters."""

    fewest: np.ndarray
    most: np.ndarray

    def add_rows(self, model: LinearModel) -> None:
        model.add(model.z, 1, self.fewest, self.most)

    def broken(self, assignment: Assignment) -> np.ndarray:
        joined = assignment.members.sum(axis=1)
        return (joined < self.fewest) | (joined > self.most)
