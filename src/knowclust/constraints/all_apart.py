"""Rows with the same value are in different clusters: many cannot-links as one constraint."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.clauses import APART, Clauses
from knowclust.constraints.formula import Apart
from knowclust.constraints.partitions import pairs_within
from knowclust.constraints.parts import Part, ShortPart
from knowclust.constraints.totals import Totals
from knowclust.constraints.value_counts import ValueCounts, value_counts
from knowclust.wording import brief, counted, listing

_MOST_PAIRED = 32  # rows with one value; the exact solver gets more as one bound for each cluster


class AllApart(Constraint):
    """No two rows with the same value share a cluster. Unlike their `Apart` pairs, it takes memory only for each row.

    Parameters
    ----------
    values : array-like of shape (n_points,)
        Numbers or text. A row with None or NaN is free.
    subject : str, default=""
        Words for the values in messages, such as "family".

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check(kc.AllApart(["F", "F", "M", "M"]), [0, 1, 0, 1]).ok
    True
    >>> kc.check(kc.Soft(kc.AllApart(["F", "F", "F", None]), 2), [0, 0, 0, 0]).soft_cost
    6.0
    """

    values: np.ndarray  # numbered from 0 in the order of their first rows; -1 for none
    takes_noise = True

    def __init__(self, values: ArrayLike, *, subject: str = "") -> None:
        import pandas as pd  # slow to import

        if (cells := np.asarray(values, object)).ndim != 1:
            raise ValueError(f"AllApart's values has the shape {cells.shape}; give one value for each point")
        self._store(values=pd.factorize(cells)[0].astype(np.int64), _subject=str(subject))
        self._keep_order_of(values)

    def pairs(self) -> Apart:
        """Give the same demand as cannot-links."""
        return Apart(*pairs_within(self.values).T)

    def validate(self, n_points: int, n_clusters: int) -> None:
        self._check_length("values", len(self.values), n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([(value_counts(self.values, assignment)[2] < 2).all()])

    def parts(self, n_points: int, n_clusters: int) -> Sequence["EqualPairs"]:
        return [EqualPairs(self.values, 0, n_clusters)]

    unrounded = parts  # what Soft asks for

    def describe(self, name: RowNames = str) -> str:
        if self.values.max(initial=-1) == 0:
            return f"rows {listing([name(row) for row in np.flatnonzero(self.values == 0).tolist()])} must all be apart"
        return f"rows with the same {self.subject or 'value'} must be apart"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        clusters, values, counts = value_counts(self.values, assignment)
        if not (shared := np.flatnonzero(counts > 1)).size:
            return ""
        cluster, rows = int(clusters[shared[0]]), np.flatnonzero(self.values == values[shared[0]])
        inside = assignment.chosen[rows, cluster] if assignment.overlapping else assignment.chosen[rows] == cluster
        text = (
            f"rows {listing([name(row) for row in rows[inside].tolist()])} share cluster {self.cluster_name(cluster)}"
        )
        n_others = len(np.unique(clusters[shared])) - 1
        return f"{text}, and such rows share {counted(n_others, 'other cluster')}" if n_others else text

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        sizes = np.bincount(self.values[self.values >= 0], minlength=1)
        if sizes.max() <= n_clusters:
            return ""
        rows = listing([name(row) for row in np.flatnonzero(self.values == sizes.argmax()).tolist()])
        return f"rows {rows} must all be apart, which takes {counted(int(sizes.max()), 'cluster')}"

    def __repr__(self) -> str:
        return f"AllApart({brief(self.values)})"


@dataclass(frozen=True, eq=False)
class EqualPairs(ValueCounts, ShortPart):
    """A cluster's total is its number of pairs with one value."""

    def scores(self, counts: np.ndarray) -> np.ndarray:
        return counts * (counts - 1) / 2

    def paid(self, assignment: Assignment) -> float:
        if assignment.overlapping and self.penalty < np.inf:  # a pair pays once, however many clusters it shares
            return sum(part.paid(assignment) for part in self.listed())
        return super().paid(assignment)

    def listed(self) -> Sequence[Part]:
        if self.penalty < np.inf:
            pairs = pairs_within(self.values)
            return [Clauses(APART, pairs, np.full(len(pairs), self.penalty))] if len(pairs) else []
        common = np.flatnonzero(np.bincount(self.values[self.values >= 0]) > _MOST_PAIRED)
        pairs = pairs_within(np.where(np.isin(self.values, common), -1, self.values))
        bounds = np.zeros(self.n_clusters), np.ones(self.n_clusters)
        totals = [Totals.of_each_cluster(self.values == value, *bounds) for value in common]
        return [Clauses(APART, pairs), *totals] if len(pairs) else totals
