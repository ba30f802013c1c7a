"""Bounds on how much each cluster holds (thesis 4.3.1 and 4.3.2)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import non_negative
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, MisfitError, RowNames
from knowclust.constraints.ranges import ALLOWANCE, range_code, range_words, refuse_crossed
from knowclust.constraints.totals import LARGEST_WHOLE_WEIGHT, SCALED_BOUND, Totals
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
        if weights is not None and not (weights := non_negative("Size's weights", weights)).ndim:
            raise ValueError(f"Size's weights is the one number {weights}; give a mask, or a number for each point")
        if not isinstance(or_zero, bool | np.bool_):
            raise TypeError(f"Size's or_zero must be True or False, not {or_zero!r}")
        self._store(min=low, max=high, weights=weights, or_zero=bool(or_zero and low.any()), _subject=str(subject))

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

    def _range(self, n_clusters: int) -> tuple[np.ndarray, np.ndarray]:
        low, high = np.full(n_clusters, self.min * (1 - ALLOWANCE)), np.full(n_clusters, self.max * (1 + ALLOWANCE))
        return (np.ceil(low), np.floor(high)) if self._whole() else (low, high)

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

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Totals]:
        if not self._whole():
            return self._with_zero(*self._scaled_parts(self.point_weights(n_points), n_clusters))
        weights, (low, high) = self.point_weights(n_points), self._range(n_clusters)
        binds = low.any() or (high < weights.sum()).any()
        return self._with_zero(Totals.of_each_cluster(weights, low, high)) if binds else []

    def unrounded(self, n_points: int, n_clusters: int) -> list[Totals]:
        """The bounds as they are given, so that a part's excess is in rows or in units of weight."""
        low, high = np.full(n_clusters, self.min), np.full(n_clusters, self.max)
        return self._with_zero(Totals.of_each_cluster(self.point_weights(n_points), low, high))

    def amount(self, number: str) -> str:
        """A number of what the bounds count, in words."""
        if not self.counts_points:
            return f"a total {self.subject} of {number}" if self.subject else f"a weight of {number}"
        singular = number in ("1", "exactly 1", "at least 1", "at most 1")
        if self.subject:
            return f"{number} row{'' if singular else 's'} with {self.subject}"
        return f"{number} {'point' if self.weights is None else 'member'}{'' if singular else 's'}"

    def describe(self, name: RowNames = str) -> str:
        zero = "0 or " * self.or_zero
        if self.clusters_named():
            bounds = listing([range_words(low, high) for low, high in np.broadcast(self.min, self.max)])
            return f"the clusters must hold, in order, {self.amount(zero + bounds)}"
        return f"every cluster must hold {self.amount(zero + range_words(float(self.min), float(self.max)))}"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        totals = assignment.totals(self.weights)
        return listing([f"cluster {self.cluster_name(h)} holds {totals[h]:,.12g}" for h in self._outside(assignment)])

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        weights, (low, high) = self.point_weights(n_points), self.limits(n_clusters)
        total, clusters = weights.sum(), counted(n_clusters, "cluster")
        everything = self.amount(f"{total:,.12g}")
        if (low > high).any():
            return f"no whole number lies within the bounds of cluster {(low > high).argmax()}"
        if high.sum() < total:
            most = high if self._whole() else np.full(n_clusters, self.max)
            maxima = listing([f"{bound:,.12g}" for bound in (most if self.max.ndim else most[:1])])
            room = f"there is room for {most.sum():,.12g} of {total:,.12g}"
            return f"{clusters} of at most {maxima} cannot hold {everything}: {room}"
        if low.sum() > total * joins or low.max() > total:
            least = low if self._whole() else np.full(n_clusters, self.min)
            minima = listing([f"{bound:,.12g}" for bound in (least if self.min.ndim else least[:1])])
            return f"{everything} cannot cover {clusters} with at least {minima}{'' if self.min.ndim else ' each'}"
        if self.or_zero and total and (reason := self._why_no_split(total, n_clusters, joins)):
            return reason
        if weights.max() > high.max():
            return f"row {name(int(weights.argmax()))} alone weighs {weights.max():,.12g}, more than any cluster holds"
        return ""

    def __repr__(self) -> str:
        bounds = f"exact={brief(self.min)}" if np.array_equal(self.min, self.max) else range_code(self.min, self.max)
        weights = "" if self.weights is None else f", weights={brief(self.weights)}"
        return f"Size({bounds}{weights}{', or_zero=True' * self.or_zero})"

    def _with_zero(self, *parts: Totals) -> list[Totals]:
        return [part.or_zero() if self.or_zero else part for part in parts]

    def _why_no_split(self, total: float, n_clusters: int, joins: int) -> str:
        """Under `or_zero`: so many clusters must be in use that they cannot all have enough."""
        low, high = self._range(n_clusters)
        room, need = np.sort(high)[::-1].cumsum(), np.sort(low).cumsum()
        used, everything = min(int(room.searchsorted(total)) + 1, n_clusters), self.amount(f"{total:,.12g}")
        if need[0] > total:
            return f"a cluster that holds any needs at least {need[0]:,.8g}, but the data holds only {everything}"
        if need[used - 1] <= total * joins:
            return ""
        fewer = f"{counted(used - 1, 'cluster')} can hold at most {room[used - 2]:,.8g}"
        return f"{everything} cannot be shared out: {fewer}, and {used} need at least {need[used - 1]:,.8g}"

    def _whole(self) -> bool:
        return self.weights is None or bool(((self.weights % 1 == 0) & (self.weights <= LARGEST_WHOLE_WEIGHT)).all())

    def _outside(self, assignment: Assignment) -> np.ndarray:
        totals = assignment.totals(self.weights)
        outside = (totals < self.min * (1 - ALLOWANCE)) | (totals > self.max * (1 + ALLOWANCE))
        return np.flatnonzero(outside & (totals > 0) if self.or_zero else outside)

    def _scaled_parts(self, weights: np.ndarray, n_clusters: int) -> Iterator[Totals]:
        """A part for each distinct bound, in a unit where solvers' tolerances fall within the allowance."""
        low, high = np.full(n_clusters, self.min), np.full(n_clusters, self.max)
        for bound in np.union1d(low[low > 0], high[high < weights.sum()]):
            if bound == 0:
                scaled, least, most = (weights > 0).astype(float), 0.0, 0.0
            else:
                scaled = np.minimum(weights, 2 * bound) / bound * SCALED_BOUND  # heavier weights act alike
                least, most = SCALED_BOUND * (1 - ALLOWANCE / 2), SCALED_BOUND * (1 + ALLOWANCE / 2)
            yield Totals.of_each_cluster(
                scaled, np.where(low == bound, least, -np.inf), np.where(high == bound, most, np.inf)
            )
