"""A Size or a Share as bounds on weighted sums over each cluster's members."""

from dataclasses import dataclass, replace

import numpy as np

from knowclust.constraints import Share, Size
from knowclust.constraints.ranges import ALLOWANCE, fraction_from

SAMPLING_DEVIATIONS = 3.0  # of slack on each side of a sample's bounds
_RESOLUTION = 0.05  # of the mean weight: stands in for the step of weights that have none


@dataclass(frozen=True, eq=False)
class Tally:
    """For each sum s and cluster c, the members' `weights[:, s]` add up to between `low[s, c]` and `high[s, c]`.

    The unit is the step between the values that a sum can take.
    """

    rows: np.ndarray
    weights: np.ndarray  # rows x sums
    low: np.ndarray  # sums x clusters
    high: np.ndarray
    is_share: bool

    def sampled(self, priorities: np.ndarray, most: int) -> "Tally":
        """The demand on the `most` rows of lowest priority."""
        return self if len(self.rows) <= most else self.of_sample(np.sort(priorities.argpartition(most)[:most]))

    def of_sample(self, chosen: np.ndarray) -> "Tally":
        """The demand on the rows at these places, with slack for the luck of a random draw."""
        if len(chosen) == len(self.rows):
            return self
        weights, n_clusters = self.weights[chosen], self.low.shape[1]
        variance = (1 - len(chosen) / len(self.rows)) * np.square(weights).sum(axis=0)[:, None]
        if self.is_share:
            slack = SAMPLING_DEVIATIONS * np.sqrt(variance / n_clusters)  # that of a cluster of the mean size
            even = weights.sum(axis=0)[:, None] / n_clusters  # keeps the unluckiest sample possible
            low, high = np.minimum(self.low - slack, even), np.maximum(self.high + slack, even)
        else:
            shares = (np.stack([self.low, self.high]) / self.weights.sum()).clip(0, 1)
            centres, slacks = shares * weights.sum(), SAMPLING_DEVIATIONS * np.sqrt(variance * shares * (1 - shares))
            low, high = centres[0] - slacks[0], centres[1] + slacks[1]
        return replace(self, rows=self.rows[chosen], weights=weights, low=np.floor(low), high=np.ceil(high))

    def window(self) -> tuple[np.ndarray, np.ndarray]:
        """The same bounds without what they say twice or need not say, which the approximation would count."""
        low, high, totals = self.low, self.high, self.weights.sum(axis=0)[:, None]
        least, most = (part(self.weights, 0).sum(axis=0)[:, None] for part in (np.minimum, np.maximum))
        low, high = np.maximum(low, least), np.minimum(high, most)
        low = np.where(high.sum(axis=1, keepdims=True) <= totals, high, low)
        high = np.where(low.sum(axis=1, keepdims=True) >= totals, low, high)
        if low.shape[1] == 2:  # the first cluster's sum settles the second's
            low, high = np.maximum(low, totals - high[:, ::-1]), np.minimum(high, totals - low[:, ::-1])
            low[:, 1], high[:, 1] = -np.inf, np.inf
        ranged = low < high
        return np.where(ranged & (low <= least), -np.inf, low), np.where(ranged & (high >= most), np.inf, high)


def tally_of(constraint: Size | Share, n_points: int, n_clusters: int) -> Tally:
    constraint.validate(n_points, n_clusters)
    if obstacle := constraint.why_infeasible(n_points, n_clusters):
        raise ValueError(f"{constraint!r} can never hold: {obstacle}; correct it or leave it out")
    if isinstance(constraint, Size):
        return _of_size(constraint, n_points, n_clusters)
    return _of_share(constraint, n_clusters)


def _of_size(size: Size, n_points: int, n_clusters: int) -> Tally:
    weights = size.point_weights(n_points)
    rows = np.flatnonzero(weights)
    weights = weights[rows].astype(float)
    low, high = np.full((1, n_clusters), size.min, float), np.full((1, n_clusters), size.max, float)
    step = _step(weights)
    if step is None:
        unit = _RESOLUTION * weights.mean()
        return Tally(rows, weights[:, None] / unit, low / unit, high / unit, is_share=False)
    weights = np.rint(weights / step)
    low, high = np.ceil(low / step * (1 - ALLOWANCE)), np.floor(high / step * (1 + ALLOWANCE))
    if (low > high).any() or not low.sum() <= weights.sum() <= high.sum():
        raise ValueError(
            f"{size!r} can never hold: every cluster's weight is a multiple of {step:.12g}, and no such multiples "
            f"within the bounds add up to {weights.sum() * step:,.12g}; correct it or leave it out"
        )
    return Tally(rows, weights[:, None], low, high, is_share=False)


def _step(weights: np.ndarray) -> float | None:
    """The number of which all weights are whole multiples, where they plainly have one."""
    for unit in weights.min() if weights.size else 1.0, 1.0:
        multiples = weights / unit
        if (multiples < 1e6).all() and np.allclose(multiples, np.rint(multiples), rtol=ALLOWANCE / 10, atol=0):
            return unit * max(np.gcd.reduce(np.rint(multiples).astype(np.int64)), 1)
    return None


def _of_share(share: Share, n_clusters: int) -> Tally:
    """members / size >= a / b is a sum of b * mask - a that is at least 0."""
    n_points = len(share.mask)
    fractions: list[tuple[int, int, float, float]] = []  # a, b and the bounds on that sum
    if share.min > 0 or share.max == 1:
        fractions.append((*fraction_from(share.min, n_points), 0, np.inf))
    if share.max < 1:
        numerator, denominator = fraction_from(-share.max, n_points)
        fractions.append((-numerator, denominator, -np.inf, 0))
    if len(fractions) == 2 and fractions[0][:2] == fractions[1][:2]:
        fractions = [(*fractions[0][:2], 0, 0)]
    numerators, denominators, low, high = np.array(fractions, float).T
    low, high = (bound[:, None].repeat(n_clusters, axis=1) for bound in (low, high))
    return Tally(np.arange(n_points), share.mask[:, None] * denominators - numerators, low, high, is_share=True)
