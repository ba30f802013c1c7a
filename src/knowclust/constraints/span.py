"""Bounds on how many clusters a group of points touches: the attribute-level constraint (thesis 4.3.2)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import numeric_array, whole_number, whole_numbers
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.clauses import Clauses
from knowclust.constraints.linear import LinearModel
from knowclust.constraints.parts import LocalPart
from knowclust.constraints.ranges import cluster_range, range_code, refuse_crossed
from knowclust.constraints.shapes import FALSE
from knowclust.wording import brief, counted, listing


class Span(Constraint):
    """Bounds on how many different clusters a group of rows lies in.

    Parameters
    ----------
    points : array-like
        Row numbers or a boolean mask.
    min, max : int, optional
        Numbers of clusters.

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check(kc.Span([0, 1, 2], max=2), [0, 1, 2, 0]).ok
    False
    """

    points: np.ndarray
    min: int
    max: float  # inf if not given
    _mask_length: int | None
    takes_noise = True

    def __init__(self, points: ArrayLike, min: int | None = None, max: int | None = None) -> None:
        if min is None and max is None:
            raise ValueError("Span needs min=, max= or both, as numbers of clusters")
        low = 0 if min is None else whole_number("Span's min", min)
        high = math.inf if max is None else whole_number("Span's max", max)
        refuse_crossed("Span", low, high)
        array = numeric_array("Span's points", points)
        is_mask = array.dtype == bool and array.ndim == 1
        rows = np.flatnonzero(array) if is_mask else np.unique(whole_numbers("Span's points", array))
        if not is_mask and array.size > 2 and rows[-1] <= 1:
            raise ValueError(
                f"Span's points is {brief(array)}, which as row numbers names only rows 0 and 1; "
                "for a mask pass booleans"
            )
        self._store(points=rows, min=low, max=high, _mask_length=len(array) if is_mask else None)
        self._keep_order_of(points if is_mask else None)

    def validate(self, n_points: int, n_clusters: int) -> None:
        if self._mask_length is not None:
            self._check_length("mask", self._mask_length, n_points)
        self._check_rows(self.points, n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([self.min <= len(assignment.touched(self.points)) <= self.max])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[LocalPart]:
        if not self.points.size:
            return [Clauses(FALSE, np.zeros((1, 1), np.int64))] if self.min else []
        if self.min <= 1 and self.max >= n_clusters:
            return []
        return [GroupSpan(self.points, self.min, int(min(self.max, n_clusters)))]

    def describe(self, name: RowNames = str) -> str:
        rows = [name(row) for row in self.points.tolist()]
        subject = f"{'rows' if len(rows) > 1 else 'row'} {listing(rows)}" if rows else "an empty group"
        return f"{subject} must span {cluster_range(self.min, self.max)}"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        clusters = assignment.touched(self.points)
        names = listing(list(map(self.cluster_name, clusters))) if self._cluster_names else brief(clusters)
        return f"the group spans {len(clusters)}: {names}"

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        if self.min > n_clusters:
            return f"a group cannot span {self.min} clusters out of {n_clusters}"
        if self.min > len(self.points) * joins:
            return f"{counted(len(self.points), 'member')} cannot cover {counted(self.min, 'cluster')}"
        return "every row is in some cluster" if self.points.size and self.max == 0 else ""

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        return [Bound("min", self.min, 0, False, True), Bound("max", self.max, n_clusters, True, True)]

    def __repr__(self) -> str:
        return f"Span({brief(self.points)}, {range_code(self.min, self.max)})"


@dataclass(frozen=True, eq=False)
class GroupSpan(LocalPart):
    """One demand: the points of `group` touch between `low` and `high` clusters."""

    group: np.ndarray
    low: int
    high: int

    def broken(self, assignment: Assignment) -> np.ndarray:
        return np.array([not self.low <= len(assignment.touched(self.group)) <= self.high])

    def scopes(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array([0, len(self.group)]), self.group

    def take(self, demands: np.ndarray) -> "GroupSpan":
        return self

    def merged(self, node_of: np.ndarray, n_nodes: int) -> list["GroupSpan"]:
        return [replace(self, group=np.unique(node_of[self.group]))]

    def add_rows(self, model: LinearModel) -> None:
        z = model.z[self.group]
        touched = model.variables(z.shape[1])
        if self.low > 1:
            model.add(np.column_stack([z.T, touched]), [1] * len(z) + [-1], low=0)
        if self.high < z.shape[1]:
            model.add(np.stack(np.broadcast_arrays(z, touched), axis=-1), [1, -1], high=0)
        model.add(touched[None], 1, self.low, self.high)
