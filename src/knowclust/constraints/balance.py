"""A bound on how unequal the clusters' sizes are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knowclust.arguments import number
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.parts import Part, ShortPart
from knowclust.constraints.ranges import ALLOWANCE, fraction_from
from knowclust.constraints.totals import Totals
from knowclust.wording import brief, counted

_MOST_PAIRED = 127  # clusters that are compared two by two from the start


class Balance(Constraint):
    """A bound on how unequal the clusters' sizes are. An empty cluster has size 0.

    Parameters
    ----------
    ratio : float
        The least that the smallest size divided by the largest may be, from 0 to 1.

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check(kc.Balance(0.5), [0, 0, 1]).ok
    True
    """

    ratio: float
    takes_noise = True

    def __init__(self, ratio: float) -> None:
        self._store(ratio=number("Balance's ratio", ratio, 0, 1))

    def validate(self, n_points: int, n_clusters: int) -> None:
        """A ratio fits any data."""

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        sizes = assignment.totals()
        return np.array([self._allows(sizes.min(), sizes.max())])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Part]:
        numerator, denominator = fraction_from(self.ratio, n_points)
        if numerator == 0 or n_clusters == 1:
            return []
        ratio = SizeRatio(numerator, denominator, n_points, n_clusters)
        return [ratio] if n_clusters > _MOST_PAIRED else ratio.listed()

    def describe(self, name: RowNames = str) -> str:
        return f"the smallest cluster must be at least {brief(self.ratio)} times the size of the largest"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        sizes = assignment.totals()
        smallest, largest = self.cluster_name(int(sizes.argmin())), self.cluster_name(int(sizes.argmax()))
        return f"cluster {smallest} holds {sizes.min():,} and cluster {largest} holds {sizes.max():,}"

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        smallest, spare = divmod(n_points, n_clusters)
        if joins > 1 or not spare or self._allows(smallest, smallest + 1):
            return ""
        return (
            f"the most even split of {counted(n_points, 'point')} into {n_clusters} clusters has sizes "
            f"{smallest:,} and {smallest + 1:,}, a ratio of {smallest / (smallest + 1):.6g}"
        )

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        return [Bound("ratio", self.ratio, 0, False)]

    def __repr__(self) -> str:
        return f"Balance({brief(self.ratio)})"

    def _allows(self, smallest: int, largest: int) -> bool:
        return smallest >= (self.ratio - ALLOWANCE) * largest


@dataclass(frozen=True, eq=False)
class SizeRatio(ShortPart):
    """Every cluster holds at least `numerator / denominator` times as many points as any other."""

    numerator: int
    denominator: int
    n_points: int
    n_clusters: int

    def broken(self, assignment: Assignment) -> np.ndarray:
        sizes = assignment.totals()
        return np.array([self.denominator * int(sizes.min()) < self.numerator * int(sizes.max())])

    def listed(self) -> list[Totals]:
        pairs = np.argwhere(~np.eye(self.n_clusters, dtype=bool))
        factors = np.tile([float(self.denominator), -float(self.numerator)], (len(pairs), 1))
        low, high = np.zeros(len(pairs)), np.full(len(pairs), np.inf)
        return [Totals(np.ones(self.n_points), pairs, factors, low, high, is_ratio=True)]

    def stricter(self) -> Totals:
        """One range of sizes around the mean, in which the ratio holds. It serves a search, but no proof."""
        mean, ratio = self.n_points / self.n_clusters, self.numerator / self.denominator
        least = -(-int(np.ceil(mean)) * self.numerator // self.denominator)
        low = min(max(round(mean * ratio**0.5), least), int(mean))
        bounds = np.outer([low, low * self.denominator // self.numerator], np.ones(self.n_clusters))
        return Totals.of_each_cluster(np.ones(self.n_points), *bounds)
