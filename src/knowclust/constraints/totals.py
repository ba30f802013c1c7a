"""Linear bounds on what the clusters hold in all: the part behind Size, Share, Mean and Balance."""

from dataclasses import dataclass, replace

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.linear import LinearModel
from knowclust.constraints.parts import Part
from knowclust.constraints.rounding import are_small_and_whole, are_whole, group_sums, rounding


@dataclass(frozen=True, eq=False)
class Totals(Part):
    """With T the sum of `weights` in each cluster, demand r is `low[r] <= factors[r] @ T[clusters[r]] <= high[r]`.

    The numbers are in any unit, and are meant exactly: whoever makes the part includes the allowance for rounding.
    """

    weights: np.ndarray  # one a point; not negative where a demand has several terms
    clusters: np.ndarray  # demands x terms
    factors: np.ndarray  # demands x terms
    low: np.ndarray
    high: np.ndarray
    penalty: float = np.inf  # for each unit past a bound
    # Demand r also forbids the values between 0 and `gap[r]`. Only for plain sums of weights that are not negative.
    gap: np.ndarray | None = None
    is_ratio: bool = False  # a hard ratio of counts, whose whole factors have no unit and need no scaling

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

    @property
    def is_plain_sum(self) -> bool:
        return bool((self.factors == 1).all())

    def excess(self, assignment: Assignment) -> np.ndarray:
        values = (assignment.totals(self.weights)[self.clusters] * self.factors).sum(axis=1)
        excess = np.maximum(np.maximum(self.low - values, values - self.high), 0)
        if self.gap is None:
            return excess
        # The way to the nearer end of the gap; but for a hard demand even the smallest weight is not nothing.
        to_zero = values if self.is_soft else np.where(values > 0, np.inf, 0)
        return np.maximum(excess, np.minimum(to_zero, self.gap - values))

    def broken(self, assignment: Assignment) -> np.ndarray:
        return self.excess(assignment) > 0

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
        return replace(self, weights=group_sums(node_of, self.weights, n_nodes))

    def add_rows(self, model: LinearModel) -> None:
        self.add_rows_over(model, model.z, self.weights)

    def add_rows_over(self, model: LinearModel, z: np.ndarray, weights: np.ndarray) -> None:
        """A row of `z` may count several points, each of that row's weight."""
        z, weights = z[weights != 0].T, weights[weights != 0]
        n_terms = self.clusters.shape[1]
        if n_terms == 1 or not self.is_ratio:  # sums of any numbers are exact only over the choices themselves
            shape = len(self.low), n_terms * len(weights)
            variables, factors = z[self.clusters].reshape(shape), (self.factors[..., None] * weights).reshape(shape)
        else:
            # A variable for each total keeps the rows that compare clusters short.
            totals = model.variables(len(z), upper=self.weights.sum(), integer=are_whole(weights))
            model.add(np.column_stack([z, totals]), np.append(weights, -1), 0, 0)
            variables, factors = totals[self.clusters], self.factors
        if self.is_ratio:
            model.add(variables, factors, self.low, self.high)
            return
        if self.gap is None:
            model.add_sums(variables, factors, self.low, self.high, self.penalty)
            return
        # A cluster is open, and then within its bounds, or it is closed and holds nothing.
        terms = np.column_stack([variables, model.variables(len(variables))])
        everything = self.weights.sum() * (n_terms if model.overlapping else 1)
        if not are_small_and_whole(self.weights):
            everything *= 1 + rounding(len(self.weights))
        model.add_sums(terms, np.column_stack([factors, -self.gap]), 0, np.inf, self.penalty)
        model.add_sums(terms, np.column_stack([factors, -np.minimum(self.high, everything)]), -np.inf, 0, self.penalty)
