"""Lagrangian prices on the totals, by cutting planes within a box that follows the best prices.

At any prices, the relaxation's optimum less the prices of the bounds is a lower bound on the problem.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import highspy
import numpy as np

from knowclust.constraints.totals import Totals
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.structured.relaxation import PricedCost, Relaxation, Relaxed

_MOST_STEPS_A_ROW, _FEWEST_STEPS, _MOST_STEPS = 15, 100, 3000
_NO_SLOPE = 1e-7  # in nodes
_ROUNDING = 1e-14  # of the terms that cancel in a bound


class Coupling:
    """The totals as rows `matrix @ totals.ravel() <= limits`, or `==` where `exact`. Each row gets a multiplier."""

    def __init__(self, cost: np.ndarray, parts: Sequence[Totals]) -> None:
        self.cost, n_clusters = cost, cost.shape[1]
        quantities = {part.weights.tobytes(): part.weights for part in parts}
        self.weights = np.column_stack(list(quantities.values()))
        blocks, limits, exact, highest = [], [], [], []
        for part in parts:
            rows = np.zeros((len(part.low), len(quantities), n_clusters))
            quantity = list(quantities).index(part.weights.tobytes())
            rows[np.arange(len(rows))[:, None], quantity, part.clusters] = part.factors
            # In units of a node's weight, so that all multipliers are on the scale of the costs.
            unit = np.abs(part.weights[part.weights != 0]).mean() if part.weights.any() else 1.0
            unit *= np.abs(part.factors).max()
            equal = (part.low == part.high) & (not part.is_soft)
            for sign, side, wanted in (
                (1, part.high, np.isfinite(part.high)),
                (-1, part.low, np.isfinite(part.low) & ~equal),
            ):
                blocks.append(sign * rows[wanted].reshape(-1, rows[0].size) / unit)
                limits.append(sign * side[wanted] / unit)
                exact.append(equal[wanted])
                highest.append(np.full(wanted.sum(), part.penalty * unit))  # past it, breaking a soft bound is cheaper
        self.matrix, self.limits, self.exact, self.highest = map(np.concatenate, (blocks, limits, exact, highest))
        reach = np.abs(self.weights).sum(axis=0).repeat(n_clusters)
        self._rounding = _ROUNDING * (np.abs(self.matrix) @ reach + np.abs(self.limits))
        self.most_penalty = sum(part.penalty * part.most_excess * len(part.low) for part in parts if part.is_soft)

    def priced(self, multipliers: np.ndarray) -> PricedCost:
        return PricedCost(self.cost, self.weights, (multipliers @ self.matrix).reshape(-1, self.cost.shape[1]))

    def bound(self, relaxed: Relaxed, multipliers: np.ndarray) -> float:
        """Large prices round small costs away, so the bound gives up what rounding could have added."""
        return relaxed.value - float(multipliers @ self.limits + np.abs(multipliers) @ self._rounding)

    def excess(self, labels: np.ndarray) -> np.ndarray:
        totals = [np.bincount(labels, weights, minlength=self.cost.shape[1]) for weights in self.weights.T]
        excess = self.matrix @ np.concatenate(totals) - self.limits
        return np.where(np.abs(excess) < _NO_SLOPE, 0.0, excess)


@dataclass(frozen=True, eq=False)
class Prices:
    multipliers: np.ndarray
    bound: float  # inf if the totals cannot be met
    mix: list[tuple[np.ndarray, float]]  # multipliers whose solutions, in these shares, meet the totals near the bound


def find_prices(
    coupling: Coupling,
    relaxation: Relaxation,
    start: np.ndarray,
    radius: float,
    precision: float,
    deadline: Deadline,
) -> Prices:
    """Raise the bound until less than a share `precision` of it is left to gain."""
    finite = np.where(np.isfinite(coupling.cost), coupling.cost, 0)
    penalties = relaxation.factors.penalties
    dearest = finite.max(axis=1).sum() + penalties[np.isfinite(penalties)].sum() + coupling.most_penalty
    planes = _Planes(coupling.exact, coupling.highest, unit=radius)
    centre, bound, trial, hoped = start, -np.inf, start, np.inf
    for _ in range(min(_FEWEST_STEPS + _MOST_STEPS_A_ROW * len(start), _MOST_STEPS)):
        relaxed = relaxation.solve(coupling.priced(trial))
        value = coupling.bound(relaxed, trial)
        if value > 2 * dearest + planes.unit:  # more than any labels cost, by far more than rounding
            return Prices(trial, np.inf, [])
        planes.add(trial, value, coupling.excess(relaxed.labels))
        if value > bound:
            if value - bound > 0.5 * (hoped - bound) and np.abs(trial - centre).max() > 0.99 * radius:
                radius *= 2
            centre, bound = trial, value
        elif bound - value > hoped - bound:
            radius *= 0.8
        trial, hoped, at_edge = planes.highest(centre, radius)
        enough = precision * max(bound, 0) + 1e-9 * planes.unit
        if deadline.expired or (hoped - bound <= enough and not at_edge):
            break
        if hoped - bound <= enough:
            radius *= 2
    return Prices(centre, bound, planes.supporting())


class _Planes:
    """The linear program over the planes that bound the dual function from above."""

    def __init__(self, free: np.ndarray, highest: np.ndarray, unit: float) -> None:
        self.unit, self._lowest, self._highest = unit, np.where(free, -np.inf, 0.0), highest
        self._points: list[np.ndarray] = []
        self._weights = np.empty(0)
        self._columns = np.arange(len(free) + 1, dtype=np.int32)
        self._highs = highspy.Highs()
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("threads", 1)
        self._highs.setOptionValue("presolve", "off")
        self._highs.addVars(len(free) + 1, np.full(len(free) + 1, -np.inf), np.full(len(free) + 1, np.inf))
        self._highs.changeColCost(len(free), -1.0)

    def add(self, point: np.ndarray, value: float, slope: np.ndarray) -> None:
        self._points.append(point)
        height = (value - slope @ point) / self.unit
        self._highs.addRow(-np.inf, height, len(self._columns), self._columns, np.append(-slope, 1.0))

    def highest(self, centre: np.ndarray, radius: float) -> tuple[np.ndarray, float, bool]:
        """The best point in the box, its height, and whether a larger box would give a higher one."""
        low, high = np.maximum(centre - radius, self._lowest), np.minimum(centre + radius, self._highest)
        self._highs.changeColsBounds(len(centre), self._columns[:-1], low / self.unit, high / self.unit)
        self._highs.run()
        if self._highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return centre, -np.inf, False  # ends the search; the bound so far stays valid
        solution = self._highs.getSolution()
        values, pull = np.array(solution.col_value) * self.unit, np.array(solution.col_dual)[:-1]
        self._weights = np.abs(solution.row_dual)
        at_edge = ((pull < -1e-6) & (high < self._highest)) | ((pull > 1e-6) & (low > self._lowest))
        return np.clip(values[:-1], low, high), float(values[-1]), bool(at_edge.any())

    def supporting(self) -> list[tuple[np.ndarray, float]]:
        return [(self._points[number], self._weights[number]) for number in np.flatnonzero(self._weights > 1e-9)]
