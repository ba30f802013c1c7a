"""Bounds on what several clusters hold together, such as the projects of one supervisor."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import numeric_array
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, MisfitError, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.ranges import figure, range_code, range_words
from knowclust.constraints.rounding import group_sums
from knowclust.constraints.size import Size
from knowclust.constraints.totals import Totals
from knowclust.wording import brief, counted, listing


class SizeBy(Constraint):
    """Bounds on how much the clusters with the same value hold together.

    Parameters
    ----------
    by : array-like of shape (n_clusters,)
        A value for each cluster, such as its supervisor. A cluster with None, NaN or "" is not counted.
    min, max, exact : float or array-like of shape (n_clusters,), optional
        As for `Size`, but on the totals. Clusters with the same value must have the same bounds, or NaN.
    weights, or_zero, subject : optional
        As for `Size`.
    by_subject : str, optional
        A word for the values in messages, such as "supervisor". By default, the name of a Series.

    Examples
    --------
    >>> import knowclust as kc
    >>> print(kc.check(kc.SizeBy(["Ng", "Ng", "Oz"], max=2), [0, 1, 1, 2]).violated[0].describe())
    the clusters with the same value must together hold at most 2 points
    """

    groups: np.ndarray  # of each cluster, or -1
    min: np.ndarray  # of shape () or (groups,)
    max: np.ndarray
    weights: np.ndarray | None
    or_zero: bool
    takes_noise = True
    _values: tuple[str, ...]
    _by: str

    def __init__(
        self,
        by: ArrayLike,
        min: ArrayLike | None = None,
        max: ArrayLike | None = None,
        *,
        exact: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        or_zero: bool = False,
        subject: str = "",
        by_subject: str = "",
    ) -> None:
        if np.ndim(values := np.asarray(by, object)) != 1:
            raise ValueError(f"SizeBy's by must have a value for each cluster, not the shape {values.shape}")
        numbers: dict[Any, int] = {}
        groups = [-1 if _is_blank(value) else numbers.setdefault(value, len(numbers)) for value in values]
        if not numbers:
            raise ValueError("no cluster has a value to count it by")
        word = by_subject or str(getattr(by, "name", None) or "value")
        self._store(groups=np.array(groups), _values=tuple(map(str, numbers)), _by=word)
        low, high, both = (self._of_each_group(bound) for bound in (min, max, exact))
        size = Size(low, high, exact=both, weights=weights, or_zero=or_zero)
        self._keep_order_of(weights)
        self._store(min=size.min, max=size.max, weights=size.weights, or_zero=size.or_zero, _subject=str(subject))

    def _of_each_group(self, bound: ArrayLike | None) -> Any:
        if bound is None or not np.ndim(bound):
            return bound
        if (given := numeric_array("SizeBy's bounds", bound).astype(float)).shape != self.groups.shape:
            raise ValueError(f"SizeBy has bounds of the shape {given.shape}; give one number, or one for each cluster")
        stated = [np.unique(given[(self.groups == group) & ~np.isnan(given)]) for group in range(len(self._values))]
        for value, own in zip(self._values, stated, strict=True):
            if len(own) != 1:
                fault = f"the bounds {listing(list(map(figure, own)))}" if len(own) else "no bound"
                raise ValueError(f"the clusters with {self._by} {value} have {fault}; give one for all of them")
        return np.concatenate(stated)

    @cached_property
    def _size(self) -> Size:
        """The same demand, if each group were one cluster."""
        return Size(self.min, self.max, weights=self.weights, or_zero=self.or_zero, subject=self.subject)

    def totals(self, assignment: Assignment) -> np.ndarray:
        """What each group holds. Under Overlap, a row counts once for each of its clusters."""
        is_counted = self.groups >= 0
        return group_sums(self.groups[is_counted], assignment.totals(self.weights)[is_counted], len(self._values))

    def clusters_named(self) -> int:
        return len(self.groups)

    def validate(self, n_points: int, n_clusters: int) -> None:
        if len(self.groups) != n_clusters:
            raise MisfitError(
                self, f"has values for {counted(len(self.groups), 'cluster')}, but there are {n_clusters}"
            )
        if self.weights is not None:
            self._check_length("weights", len(self.weights), n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([not self._outside(assignment).size])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Totals]:
        # A Size drops a bound that all the rows cannot pass, but overlapping clusters can.
        parts = self._size.parts(n_points, len(self._values))
        return self._on_clusters(parts) or self.unrounded(n_points, n_clusters)

    def unrounded(self, n_points: int, n_clusters: int) -> list[Totals]:
        return self._on_clusters(self._size.unrounded(n_points, len(self._values)))

    def _on_clusters(self, parts: Sequence[Totals]) -> list[Totals]:
        """The demands of one part have equally many terms, so each size of group gets a part."""
        counts, found = np.bincount(self.groups[self.groups >= 0]), []
        for part in parts:
            for count in np.unique(counts):
                own = np.flatnonzero(counts == count)
                clusters = np.nonzero(self.groups == own[:, None])[1].reshape(len(own), count)
                gap = None if part.gap is None else part.gap[own]
                summed = replace(part, clusters=clusters, factors=np.ones(clusters.shape))
                found.append(replace(summed, low=part.low[own], high=part.high[own], gap=gap))
        return found

    def describe(self, name: RowNames = str) -> str:
        ranges = [self._range_words(group) for group in range(len(self._values))]
        opening = f"the clusters with the same {self._by} must together hold"
        if len(set(ranges)) == 1:
            return f"{opening} {self._size.amount(ranges[0])}"
        each = zip(ranges, self._values, strict=True)
        return f"{opening} {listing([f'{self._size.amount(words)} for {value}' for words, value in each], most=4)}"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        totals = self.totals(assignment)
        form = "those of {} hold {} and not {}" if self.min.ndim or self.max.ndim else "those of {} hold {}"
        return listing(
            [form.format(self._values[g], figure(totals[g]), self._range_words(g)) for g in self._outside(assignment)]
        )

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        low, high = self._size.limits(len(self._values))
        total = math.fsum(self._size.point_weights(n_points).tolist())
        everything = self._size.amount(figure(total))
        if (self.groups >= 0).all() and math.fsum(high) < total:
            return f"the limits by {self._by} leave room for {figure(high.sum(), 12)}, not for {everything}"
        if math.fsum(low) > total * joins:
            return f"the minima by {self._by} need {figure(low.sum(), 12)}, but the data holds only {everything}"
        return ""

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        return self._size.bounds(n_points, len(self._values))

    def __repr__(self) -> str:
        weights = "" if self.weights is None else f", weights={brief(self.weights)}"
        low, high = (bound[self.groups] if bound.ndim else bound for bound in (self.min, self.max))
        bounds = range_code(low, high)
        return f"SizeBy({brief(self.groups)}, {bounds}{weights}{', or_zero=True' if self.or_zero else ''})"

    def _range_words(self, group: int) -> str:
        low, high = (float(bound[group] if bound.ndim else bound) for bound in (self.min, self.max))
        return ("0 or " if self.or_zero and low else "") + range_words(low, high)

    def _outside(self, assignment: Assignment) -> np.ndarray:
        return np.flatnonzero(np.logical_or(*self._size.past_bounds(self.totals(assignment))))


def _is_blank(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or value != value or value == ""  # without loading pandas
