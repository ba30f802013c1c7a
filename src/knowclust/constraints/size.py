"""Bounds on how much each cluster holds (thesis 4.3.1 and 4.3.2)."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import non_negative
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, MisfitError, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.ranges import ALLOWANCE, figure, range_code, range_words, refuse_crossed
from knowclust.constraints.rounding import LARGEST_EXACT, are_whole, rounding
from knowclust.constraints.totals import Totals
from knowclust.wording import brief, counted, listing


class Size(Constraint):
    """Bounds on how much every cluster holds. Without one, clusters may be empty.

    Parameters
    ----------
    min, max : float or array-like, optional
        The least and the most: one number, or one for each cluster.
    exact : float or array-like, optional
        Both bounds at once.
    weights : array-like of shape (n_points,), optional
        A mask or non-negative numbers. The bounds are then on the sum of the members' weights.
    or_zero : bool, default=False
        Whether a cluster may also hold nothing, whatever `min` says: a project runs with enough people or not at all.
    subject : str, default=""
        Words for the mask or the weights in messages, such as "sex = F" or "kg".

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check(kc.Size(min=1, weights=[True, True, False]), [0, 0, 1]).ok
    False
    >>> kc.check(kc.Size(min=2, weights=[True, True, False], or_zero=True), [0, 0, 1]).ok
    True
    """

    min: np.ndarray  # of shape () or (clusters,); 0 if not given
    max: np.ndarray  # likewise; inf if not given
    weights: np.ndarray | None
    or_zero: bool  # False where it would change nothing
    takes_noise = True
    _is_even = False

    def __init__(
        self,
        min: ArrayLike | None = None,
        max: ArrayLike | None = None,
        *,
        exact: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        or_zero: bool = False,
        subject: str = "",
    ) -> None:
        if (exact is None) == (min is None and max is None):
            raise ValueError("Size needs either exact=, or one or both of min= and max=")
        if exact is not None:
            low = high = non_negative("Size's exact", exact)
        else:
            low = non_negative("Size's min", 0 if min is None else min)
            high = non_negative("Size's max", np.inf if max is None else max, infinite=True)
        if 0 in (low.size, high.size):
            raise ValueError("Size has an empty list of bounds; give a number, or one for each cluster")
        if low.ndim and high.ndim and len(low) != len(high):
            raise ValueError(f"Size's min and max have lengths {len(low)} and {len(high)}; give one for each cluster")
        for cluster, (least, most) in enumerate(np.broadcast(low, high)):
            refuse_crossed("Size", least, most, f" for cluster {cluster}" if low.ndim or high.ndim else "")
        self._keep_order_of(weights)
        if weights is not None and not (weights := non_negative("Size's weights", weights)).ndim:
            raise ValueError(f"Size's weights is the one number {weights}; give a mask, or a number for each point")
        if not isinstance(or_zero, bool | np.bool_):
            raise TypeError(f"Size's or_zero must be True or False, not {or_zero!r}")
        self._store(min=low, max=high, weights=weights, or_zero=bool(or_zero and low.any()), _subject=str(subject))

    @classmethod
    def even(cls, n_points: int, n_clusters: int, source: str = "") -> Self:
        """Sizes that differ by at most one. Messages name the `source` that implies them."""
        even = cls(min=n_points // n_clusters, max=-(-n_points // n_clusters))
        even._store(_is_even=True, _source=source)
        return even

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self._store(**fields | {"or_zero": fields.get("or_zero", False)})  # 0.1 pickled none

    @property
    def counts_points(self) -> bool:
        """Whether every weight is 0 or 1."""
        return self.weights is None or bool(((self.weights == 0) | (self.weights == 1)).all())

    def point_weights(self, n_points: int) -> np.ndarray:
        return np.ones(n_points) if self.weights is None else self.weights

    def limits(self, n_clusters: int) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that each cluster may hold, rounded inward where weights are whole."""
        low, high = self._range(n_clusters)
        return np.zeros(n_clusters) if self.or_zero else low, high

    def _range(self, n_clusters: int, share: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        low, high = self._allowed(n_clusters, share)
        return (np.ceil(low), np.floor(high)) if self._whole() else (low, high)

    def _allowed(self, n_clusters: int, share: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """The bounds with a `share` of the allowance for rounding. Sums of whole weights need none."""
        bounds = np.array([np.full(n_clusters, self.min), np.full(n_clusters, self.max)], float)
        finite = np.where(np.isfinite(bounds), bounds, 0)
        allowance = finite * rounding(1 if self.weights is None else len(self.weights))
        low, high = bounds + share * allowance * [[-1], [1]]
        if not self._whole():
            return low, high
        meant = np.where(np.abs(finite - finite.round()) <= np.maximum(allowance, ALLOWANCE), bounds.round(), bounds)
        low, high = np.where(finite < LARGEST_EXACT, meant, [low, high])
        return low, high

    def clusters_named(self) -> int:
        return max((len(bound) for bound in (self.min, self.max) if bound.ndim), default=0)

    def validate(self, n_points: int, n_clusters: int) -> None:
        if self.clusters_named() not in (0, n_clusters):
            raise MisfitError(
                self,
                f"has bounds for {counted(self.clusters_named(), 'cluster')}, but there are {n_clusters}; "
                "give one number, or one for each cluster",
            )
        if self.weights is not None:
            self._check_length("weights", len(self.weights), n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([not self._outside(assignment).size])

    def past_bounds(self, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each cluster's total is too small, and whether it is too large."""
        low, high = self._allowed(len(totals))
        return (totals < low) & ~(self.or_zero & (totals == 0)), totals > high

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Totals]:
        # Half the allowance is kept for the rounding in solvers' own sums.
        weights, (low, high) = self.point_weights(n_points), self._range(n_clusters, share=0.5)
        if not (low.any() or (high < weights.sum()).any()):
            return []
        if not self.counts_points:  # all weights that pass every bound act alike
            largest = max(low.max(), high[high < np.inf].max(initial=0))
            weights = np.minimum(weights, 2 * largest) if largest else (weights > 0).astype(float)
        return self._with_zero(Totals.of_each_cluster(weights, low, high))

    def unrounded(self, n_points: int, n_clusters: int) -> list[Totals]:
        """The bounds as they are given, so that a part's excess is in rows or in units of weight."""
        return self._with_zero(Totals.of_each_cluster(self.point_weights(n_points), *self._allowed(n_clusters)))

    def amount(self, number: str) -> str:
        """A number of what the bounds count, in words."""
        if not self.counts_points:
            return f"a total {self.subject} of {number}" if self.subject else f"a weight of {number}"
        singular = number in ("1", "exactly 1", "at least 1", "at most 1")
        if self.subject:
            return f"{number} row{'' if singular else 's'} with {self.subject}"
        return f"{number} {'point' if self.weights is None else 'member'}{'' if singular else 's'}"

    def describe(self, name: RowNames = str) -> str:
        zero = "0 or " if self.or_zero else ""
        if self.clusters_named() and self._cluster_names:
            ranges = enumerate(np.broadcast(self.min, self.max))
            each = [f"{self.amount(zero + range_words(*bounds))} for {self.cluster_name(h)}" for h, bounds in ranges]
            return f"the clusters must hold {listing(each, most=6)}"
        if self.clusters_named():
            bounds = listing([range_words(low, high) for low, high in np.broadcast(self.min, self.max)])
            return f"the clusters must hold, in order, {self.amount(zero + bounds)}"
        return f"every cluster must hold {self.amount(zero + range_words(float(self.min), float(self.max)))}"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        totals = assignment.totals(self.weights)
        return listing([f"cluster {self.cluster_name(h)} holds {figure(totals[h])}" for h in self._outside(assignment)])

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        weights, (low, high) = self.point_weights(n_points), self.limits(n_clusters)
        total = n_points if self.weights is None else math.fsum(weights.tolist())
        clusters, everything = counted(n_clusters, "cluster"), self.amount(figure(total))
        if (low > high).any():
            return f"no whole number lies within the bounds of cluster {(low > high).argmax()}"
        if math.fsum(high) < total:
            most = high if self._whole() else np.full(n_clusters, self.max)
            maxima = listing([figure(bound) for bound in (most if self.max.ndim else most[:1])])
            room = f"there is room for {figure(most.sum())} of {figure(total)}"
            return f"{clusters} of at most {maxima} cannot hold {everything}: {room}"
        if math.fsum(low) > total * joins or low.max() > total:
            least = low if self._whole() else np.full(n_clusters, self.min)
            minima = listing([figure(bound) for bound in (least if self.min.ndim else least[:1])])
            return f"{everything} cannot cover {clusters} with at least {minima}{'' if self.min.ndim else ' each'}"
        if (
            self.or_zero
            and 0 < total * joins < LARGEST_EXACT
            and (reason := self._why_no_split(total, n_clusters, joins))
        ):
            return reason
        if weights.max() > high.max():
            return (
                f"row {name(int(weights.argmax()))} alone weighs {figure(weights.max())}, more than any cluster holds"
            )
        return ""

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        total, whole = math.fsum(self.point_weights(n_points).tolist()), self._whole()
        return [Bound("min", self.min, 0, False, whole), Bound("max", self.max, total, True, whole)]

    def with_bounds(self, **values: Any) -> Self:
        return super().with_bounds(**values, or_zero=self.or_zero and bool(values.get("min", self.min).any()))

    def for_clusters(self, n_points: int, n_clusters: int) -> Self:
        return self.even(n_points, n_clusters, self._source) if self._is_even else self

    def __repr__(self) -> str:
        bounds = f"exact={brief(self.min)}" if np.array_equal(self.min, self.max) else range_code(self.min, self.max)
        weights = "" if self.weights is None else f", weights={brief(self.weights)}"
        return f"Size({bounds}{weights}{', or_zero=True' if self.or_zero else ''})"

    def _with_zero(self, *parts: Totals) -> list[Totals]:
        return [part.or_zero() if self.or_zero else part for part in parts]

    def _why_no_split(self, total: float, n_clusters: int, joins: int) -> str:
        """Under `or_zero`: so many clusters must be in use that they cannot all have enough."""
        low, high = self._range(n_clusters)
        room, need = np.sort(high)[::-1].cumsum(), np.sort(low).cumsum()
        used, everything = min(int(room.searchsorted(total)) + 1, n_clusters), self.amount(figure(total))
        if need[0] > total:
            return (
                f"a cluster that holds any needs at least {figure(need[0], 12)}, but the data holds only {everything}"
            )
        if need[used - 1] <= total * joins:
            return ""
        fewer = f"{counted(used - 1, 'cluster')} can hold at most {figure(room[used - 2], 12)}"
        return f"{everything} cannot be shared out: {fewer}, and {used} need at least {figure(need[used - 1], 12)}"

    def _whole(self) -> bool:
        return self.weights is None or are_whole(self.weights)

    def _outside(self, assignment: Assignment) -> np.ndarray:
        return np.flatnonzero(np.logical_or(*self.past_bounds(assignment.totals(self.weights))))
