"""Bounds on how many different values a cluster holds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from knowclust.arguments import whole_number
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.linear import LinearModel
from knowclust.constraints.ranges import range_code, range_words, refuse_crossed
from knowclust.constraints.value_counts import ValueCounts, entries, value_counts
from knowclust.constraints.value_sets import value_table
from knowclust.wording import counted, listing


class Distinct(Constraint):
    """Bounds on how many different values every cluster holds. An empty cluster holds none.

    Parameters
    ----------
    values : array-like of length n_points
        For each row a value, a list or set of values, or None or NaN for none. Or a boolean matrix, rows x values.
    min, max : int, optional
        Numbers of values. Under `Soft`, each value too many or too few in a cluster costs the weight.
    subject : str, default=""
        Words for the values in messages, such as "project".

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check(kc.Distinct(["a", "a", "b", None], max=1), [0, 0, 1, 1]).ok
    True
    >>> kc.check(kc.Soft(kc.Distinct(["a", "b", "c", "c"], max=1), 2), [0, 0, 0, 1]).soft_cost
    4.0
    """

    values: np.ndarray  # points x the most that one has; numbered from 0, and -1 for none
    min: int
    max: float  # inf if not given
    _names: tuple[str, ...]
    takes_noise = True

    def __init__(self, values: Any, min: int | None = None, max: int | None = None, *, subject: str = "") -> None:
        if min is None and max is None:
            raise ValueError("Distinct needs min=, max= or both, as numbers of values")
        low = 0 if min is None else whole_number("Distinct's min", min)
        high = math.inf if max is None else whole_number("Distinct's max", max)
        refuse_crossed("Distinct", low, high)
        table, names = value_table("Distinct's values", values)
        self._store(values=table, min=low, max=high, _names=names, _subject=str(subject))
        self._keep_order_of(values)

    def validate(self, n_points: int, n_clusters: int) -> None:
        self._check_length("values", len(self.values), n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        parts = self.parts(len(self.values), assignment.n_clusters)
        return np.array([not any(part.broken(assignment).any() for part in parts)])

    def parts(self, n_points: int, n_clusters: int) -> Sequence["ValuesHeld"]:
        most = [ValuesHeld(self.values, self.max, n_clusters)] if self.max < len(self._names) else []
        return most + ([ValuesHeld(self.values, np.inf, n_clusters, low=self.min)] if self.min else [])

    unrounded = parts  # what Soft asks for

    def describe(self, name: RowNames = str) -> str:
        noun = "value" if (self.min if self.max == math.inf else self.max) == 1 else "different values"
        return f"every cluster must hold {range_words(self.min, self.max)} {noun}{self._of}"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        clusters, values, _ = value_counts(self.values, assignment)
        totals = np.bincount(clusters, minlength=assignment.n_clusters)
        wrong = np.flatnonzero((totals < self.min) | (totals > self.max)).tolist()
        faults = [f"cluster {self.cluster_name(cluster)} holds {totals[cluster]}" for cluster in wrong]
        if wrong and totals[wrong[0]]:
            faults[0] += f" ({listing([repr(self._names[value]) for value in values[clusters == wrong[0]]])})"
        return listing(faults)

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        holders, lengths = np.bincount(entries(self.values)[1]), (self.values >= 0).sum(axis=1)
        n_values, clusters = int((holders > 0).sum()), counted(n_clusters, "cluster")
        if lengths.max() > self.max:
            return f"row {name(int(lengths.argmax()))} alone has {counted(int(lengths.max()), 'value')}{self._of}"
        if n_values > self.max * n_clusters:
            return f"{n_values:,} values{self._of} need at least {math.ceil(n_values / self.max):,} clusters"
        if n_values < self.min:
            return f"the rows have only {counted(n_values, 'value')}{self._of}"
        if np.minimum(holders * joins, n_clusters).sum() < self.min * n_clusters:
            return f"too few rows have the rarer values{self._of} to give {self.min:,} to each of {clusters}"
        return ""

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        return [Bound("min", self.min, 0, False, True), Bound("max", self.max, len(self._names), True, True)]

    def __repr__(self) -> str:
        return f"Distinct(<{counted(len(self._names), 'value')}>, {range_code(self.min, self.max)})"

    @property
    def _of(self) -> str:
        return f" of {self.subject}" if self.subject else ""


@dataclass(frozen=True, eq=False)
class ValuesHeld(ValueCounts):
    """A cluster's total is its number of different values. Only one of the two bounds is finite."""

    def scores(self, counts: np.ndarray) -> np.ndarray:
        return (counts > 0).astype(float)

    def for_search(self, n_points: int) -> tuple[np.ndarray, float]:
        """A value leaves a cluster only with its last row, so under a hard bound each row before that gains a little.

        Those gains add up to less than one value.
        """
        scores, high = super().for_search(n_points)
        if self.penalty < np.inf or high == np.inf:
            return scores, high
        scores[1:] += 0.9 / max(high, 1) * np.log(np.arange(1, n_points + 1)) / np.log(n_points + 1)
        return scores, high + 0.95

    def add_rows(self, model: LinearModel) -> None:
        points, values = entries(self.values)
        values = np.unique(values, return_inverse=True)[1]
        n_points, n_values = len(self.values), int(values.max(initial=-1)) + 1
        is_most = self.high < np.inf
        if (need := int(n_values - self.high if is_most else self.low)) <= 0:
            return
        # A point's own values exclude so many of those that the cluster could do without.
        reach = np.minimum(np.bincount(points, minlength=n_points), need)
        for z in model.z.T[: self.n_clusters]:
            chosen = model.variables(n_values)  # `need` values that the cluster lacks or, under `low`, holds
            is_soft = self.penalty < np.inf
            missing = model.variables(int(is_soft), cost=self.penalty, upper=need)
            model.add(np.append(chosen, missing)[None], 1, need, need)
            if is_most:
                rows, factors = np.append(points, np.arange(n_points)), np.append(np.ones(len(points)), reach)
                model.add_sparse(n_points, rows, np.append(chosen[values], z), factors, high=reach)
            else:
                rows, factors = np.append(values, np.arange(n_values)), np.repeat([1, -1], [len(points), n_values])
                model.add_sparse(n_values, rows, np.append(z[points], chosen), factors, low=0)
