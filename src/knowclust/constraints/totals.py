"""Linear bounds on what the clusters hold in all: the part behind Size, Share, Mean and Balance."""

from dataclasses import dataclass, replace

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.linear import LinearModel
from knowclust.constraints.parts import Part

TOLERANCE = 1e-7  # parts are scaled so that a real violation is far larger
LARGEST_WHOLE_WEIGHT = 10_000  # above this, solvers' integrality tolerance could hide a unit
SCALED_BOUND = 4e4  # half the allowance on this is more than any solver's tolerance


@dataclass(frozen=True, eq=False)
class Totals(Part):
    """With T the sum of `weights` in each cluster, demand r is `low[r] <= factors[r] @ T[clusters[r]] <= high[r]`."""

    weights: np.ndarray  # one a point; not negative where a demand has several terms
    clusters: np.ndarray  # demands x terms
    factors: np.ndarray  # demands x terms
    low: np.ndarray
    high: np.ndarray
    penalty: float = np.inf  # for each unit past a bound
    # Demand r also forbids the values between 0 and `gap[r]`. Only for plain sums of weights that are not negative.
    gap: np.ndarray | None = None

    @classmethod
    def of_each_cluster(cls, weights: np.ndarray, low: np.ndarray, high: np.ndarray) -> "Totals":
        return cls(weights.astype(float), np.arange(len(low))[:, None], np.ones((len(low), 1)), low, high)

    @classmethod
    def not_negative(cls, weights: np.ndarray, n_clusters: int) -> "Totals":
        return cls.of_each_cluster(weights, np.zeros(n_clusters), np.full(n_clusters, np.inf))

    def or_zero(self) -> "Totals":
        """The same bounds on plain sums, but a sum of 0 meets them too."""
        gap = np.where(self.low <= self.high, np.maximum(self.low, 0), 0)
        high = np.where(self.low <= self.high, self.high, 0)
        return replace(self, low=np.zeros(len(gap)), high=high, gap=gap if gap.any() else None)

    @property
    def is_soft(self) -> bool:
        return self.penalty < np.inf

    def excess(self, assignment: Assignment) -> np.ndarray:
        values = (assignment.totals(self.weights)[self.clusters] * self.factors).sum(axis=1)
        excess = np.maximum(np.maximum(self.low - values, values - self.high), 0)
        if self.gap is None:
            return excess
        # The way to the nearer end of the gap; but for a hard demand even the smallest weight is not nothing.
        to_zero = values if self.is_soft else np.where(values > 0, np.inf, 0)
        return np.maximum(excess, np.minimum(to_zero, self.gap - values))

    def broken(self, assignment: Assignment) -> np.ndarray:
        return self.excess(assignment) > (0 if self.is_soft else TOLERANCE)

    def paid(self, assignment: Assignment) -> float:
        return self.penalty * float(self.excess(assignment).sum()) if self.is_soft else super().paid(assignment)

    @property
    def most_excess(self) -> float:
        """More than any demand can be past its bounds."""
        bounds = np.abs(np.concatenate([self.low, self.high, [] if self.gap is None else self.gap]))
        return float(
            np.abs(self.factors).sum(axis=1).max() * np.abs(self.weights).sum() + bounds[bounds < np.inf].max(initial=0)
        )

    def merged(self, node_of: np.ndarray, n_nodes: int) -> "Totals":
        return replace(self, weights=np.bincount(node_of, self.weights, minlength=n_nodes))

    def add_rows(self, model: LinearModel) -> None:
        self.add_rows_over(model, model.z, self.weights)

    def add_rows_over(self, model: LinearModel, z: np.ndarray, weights: np.ndarray) -> None:
        """A row of `z` may count several points, each of that row's weight."""
        z, weights = z[weights != 0].T, weights[weights != 0]
        if self.clusters.shape[1] == 1:
            variables, factors = z[self.clusters[:, 0]], self.factors * weights
        else:
            # A variable for each total keeps the rows that compare clusters short.
            totals = model.variables(len(z), upper=self.weights.sum(), integer=bool((weights % 1 == 0).all()))
            model.add(np.column_stack([z, totals]), np.append(weights, -1), 0, 0)
            variables, factors = totals[self.clusters], self.factors
        if self.is_soft:
            slack = model.variables(2 * len(variables), cost=self.penalty, upper=self.most_excess, integer=False)
            variables = np.column_stack([variables, slack.reshape(-1, 2)])
            factors = np.column_stack([factors, np.tile([1, -1], (len(factors), 1))])
        if self.gap is None:
            model.add(variables, factors, self.low, self.high)
            return
        # A cluster is open, and then within its bounds, or it is closed and holds nothing.
        is_open = model.variables(len(variables))
        terms = np.column_stack([variables, is_open])
        most = np.minimum(self.high, np.maximum(self.weights.sum(), self.gap))  # slack may carry a sum up to the gap
        model.add(terms, np.column_stack([factors, -self.gap]), low=0)
        model.add(terms, np.column_stack([factors, -most]), high=0)
        if not self.is_soft and (weights < 1).any():  # such weights could hide in a solver's tolerance
            model.add(terms, [1] * len(weights) + [-np.count_nonzero(self.weights)], high=0)
