"""Islands that cannot be divided into clusters of the sizes that are asked for."""

from functools import partial

import numpy as np

from knowclust.constraints import Balance, Connected, Constraint, ConstraintSet, Size
from knowclust.constraints.base import RowNames
from knowclust.constraints.connected import ISLAND_ADVICE, piece_words
from knowclust.constraints.ranges import figure
from knowclust.postprocess.conflicts.errors import Reason
from knowclust.wording import listing

_MARGIN = 1e-6  # far more than any allowance for rounding, so that the answer is a proof


def island_clash(constraints: ConstraintSet, n_points: int, n_clusters: int) -> tuple[list[Constraint], Reason] | None:
    """For clusters that do not overlap."""
    bounds = [each for each in constraints if isinstance(each, Size | Balance)]
    for connected in (each for each in constraints if isinstance(each, Connected)):
        components = connected.components()
        for bound in bounds if len(components) > 1 else ():
            weights = bound.point_weights(n_points)
            totals = np.array([weights[rows].sum() for rows in components], float)
            if isinstance(bound, Size):
                lows, highs = bound.limits(n_clusters)
                low, high = lows.min(), highs.max()
            else:
                mean = totals.sum() / n_clusters
                low, high = bound.ratio * mean, mean / bound.ratio if bound.ratio else np.inf
            if not high > 0:
                continue
            fewest = np.maximum(np.ceil(totals / high - _MARGIN), 1)
            most = np.floor(totals / low + _MARGIN) if low > 0 else np.full(len(components), np.inf)
            if (misfits := fewest > most).any() or not fewest.sum() <= n_clusters <= most.sum():
                shown = np.flatnonzero(misfits[:-1] if misfits[:-1].any() else np.ones(len(components) - 1))
                return [connected, bound], partial(_reason, [components[i] for i in shown], totals[shown], low, high)
    return None


def _reason(components: list[np.ndarray], totals: np.ndarray, low: float, high: float, name: RowNames) -> str:
    cases = [
        f"{piece_words(rows, name)} has {figure(total, 6)}" for rows, total in zip(components, totals, strict=True)
    ]
    wanted = f"at least {figure(low, 6)}" if high == np.inf else f"{figure(low, 6)} to {figure(high, 6)}"
    return f"an island needs clusters of its own, each with {wanted}, but {listing(cases)}. {ISLAND_ADVICE}"
