"""A bound on how unequal the clusters' sizes or totals are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import non_negative, number
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.parts import Part, ShortPart
from knowclust.constraints.ranges import ALLOWANCE, figure, fraction_from
from knowclust.constraints.rounding import rounding
from knowclust.constraints.totals import Totals
from knowclust.wording import brief, counted

_MOST_PAIRED = 127  # clusters that are compared two by two from the start


class Balance(Constraint):
    """A bound on how unequal the clusters' sizes or totals are. An empty cluster has size 0.

    Parameters
    ----------
    ratio : float
        The least that the smallest size divided by the largest may be, from 0 to 1.
    weights : array-like of shape (n_points,), optional
        Non-negative numbers, such as populations. A cluster's size is then the sum of its members' weights.
    subject : str, default=""
        Words for the weights in messages.

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check(kc.Balance(0.5), [0, 0, 1]).ok
    True
    """

    ratio: float
    weights: np.ndarray | None
    takes_noise = True

    def __init__(self, ratio: float, *, weights: ArrayLike | None = None, subject: str = "") -> None:
        self._keep_order_of(weights)
        if weights is not None and not (weights := non_negative("Balance's weights", weights)).ndim:
            raise ValueError(f"Balance's weights is the one number {weights}; give a number for each point")
        self._store(ratio=number("Balance's ratio", ratio, 0, 1), weights=weights, _subject=str(subject))

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self._store(**fields | {"weights": fields.get("weights")})  # 0.1 pickled none

    def point_weights(self, n_points: int) -> np.ndarray:
        return np.ones(n_points) if self.weights is None else self.weights

    def validate(self, n_points: int, n_clusters: int) -> None:
        if self.weights is not None:
            self._check_length("weights", len(self.weights), n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        sizes = assignment.totals(self.weights)
        return np.array([self._allows(sizes.min(), sizes.max())])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Part]:
        # With weights, half the allowance leaves room for the rounding of the products.
        fraction = fraction_from(self.ratio, n_points) if self.weights is None else (self.ratio - ALLOWANCE / 2, 1)
        if fraction[0] <= 0 or n_clusters == 1 or not self.point_weights(n_points).any():
            return []
        ratio = SizeRatio(fraction[0], fraction[1], n_points, n_clusters, self.weights)
        return [ratio] if n_clusters > _MOST_PAIRED else ratio.listed()

    def unrounded(self, n_points: int, n_clusters: int) -> list[Totals]:
        """The ratio as it is given, so that a part's excess is in rows or in units of weight."""
        weights = self.point_weights(n_points)
        if n_clusters == 1 or not weights.any():
            return []
        return SizeRatio(self.ratio * (1 - rounding(n_points)), 1, n_points, n_clusters, weights).listed()

    def describe(self, name: RowNames = str) -> str:
        if self.weights is not None:
            total = f"total {self.subject or 'weight'}"
            return f"the smallest {total} of a cluster must be at least {brief(self.ratio)} times the largest"
        return f"the smallest cluster must be at least {brief(self.ratio)} times the size of the largest"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        sizes = assignment.totals(self.weights)
        smallest, largest = self.cluster_name(int(sizes.argmin())), self.cluster_name(int(sizes.argmax()))
        return f"cluster {smallest} holds {figure(sizes.min(), 9)} and cluster {largest} holds {figure(sizes.max(), 9)}"

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        if self.weights is not None:
            return self._why_too_heavy(self.weights, n_clusters, name) if joins == 1 < n_clusters else ""
        smallest, spare = divmod(n_points, n_clusters)
        if joins > 1 or not spare or self._allows(smallest, smallest + 1):
            return ""
        return (
            f"the most even split of {counted(n_points, 'point')} into {n_clusters} clusters has sizes "
            f"{smallest:,} and {smallest + 1:,}, a ratio of {smallest / (smallest + 1):.6g}"
        )

    def _why_too_heavy(self, weights: np.ndarray, n_clusters: int, name: RowNames) -> str:
        row = int(weights.argmax())
        others = np.delete(weights, row).sum() / (n_clusters - 1)
        if self._allows(others, weights[row]):
            return ""
        return (
            f"row {name(row)} alone has {figure(weights[row], 9)}, "
            f"and the other clusters cannot all have more than {figure(others, 6)}"
        )

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        return [Bound("ratio", self.ratio, 0, False)]

    def __repr__(self) -> str:
        return f"Balance({brief(self.ratio)}{'' if self.weights is None else f', weights={brief(self.weights)}'})"

    def _allows(self, smallest: float, largest: float) -> bool:
        return smallest >= (self.ratio - ALLOWANCE) * largest


@dataclass(frozen=True, eq=False)
class SizeRatio(ShortPart):
    """Every cluster holds at least `numerator / denominator` times as many points, or as much weight, as any other."""

    numerator: float  # whole, if there are no weights
    denominator: int
    n_points: int
    n_clusters: int
    weights: np.ndarray | None = None

    def broken(self, assignment: Assignment) -> np.ndarray:
        sizes = assignment.totals(self.weights)
        return np.array([self.denominator * sizes.min() < self.numerator * sizes.max()])

    def listed(self) -> list[Totals]:
        pairs = np.argwhere(~np.eye(self.n_clusters, dtype=bool))
        factors = np.tile([float(self.denominator), -float(self.numerator)], (len(pairs), 1))
        low, high = np.zeros(len(pairs)), np.full(len(pairs), np.inf)
        weights = np.ones(self.n_points) if self.weights is None else self.weights.astype(float)
        return [Totals(weights, pairs, factors, low, high, is_ratio=self.weights is None)]

    def stricter(self) -> Totals:
        """One range of sizes around the mean, in which the ratio holds. It serves a search, but no proof."""
        mean, ratio = self.n_points / self.n_clusters, self.numerator / self.denominator
        if self.weights is not None:
            bounds = np.outer([ratio**0.5, ratio**-0.5], np.full(self.n_clusters, mean * self.weights.mean()))
            return Totals.of_each_cluster(self.weights, *bounds)
        least = -(-int(np.ceil(mean)) * self.numerator // self.denominator)
        low = min(max(round(mean * ratio**0.5), least), int(mean))
        bounds = np.outer([low, low * self.denominator // self.numerator], np.ones(self.n_clusters))
        return Totals.of_each_cluster(np.ones(self.n_points), *bounds)
