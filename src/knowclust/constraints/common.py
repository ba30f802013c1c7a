"""All the rows of a cluster have something in common, such as a free hour or a language."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from knowclust.arguments import whole_number
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.distinct import ValuesHeld
from knowclust.constraints.value_counts import entries, value_counts
from knowclust.constraints.value_sets import padded, value_table
from knowclust.wording import counted, listing

_MOST_CELLS = 50_000_000  # rows times items


class Common(Constraint):
    """In every cluster, so many items belong to all of its rows. An empty cluster passes.

    Parameters
    ----------
    sets : array-like of length n_points
        For each row a list or set of items; None or NaN has none. Or a boolean matrix, rows x items.
    min : int, default=1
        The number of items. Under `Soft`, each that a cluster lacks costs the weight.
    subject : str, default=""
        Words for the items in messages, such as "free hours".

    Examples
    --------
    >>> import knowclust as kc
    >>> free = [{"Mon", "Tue"}, {"Tue"}, {"Mon", "Wed"}]
    >>> kc.check(kc.Common(free), [0, 0, 1]).ok, kc.check(kc.Common(free), [0, 0, 0]).ok
    (True, False)
    """

    sets: np.ndarray  # points x the most that one has; numbered from 0, and -1 for none
    min: int
    _n_items: int
    takes_noise = True

    def __init__(self, sets: Any, min: int = 1, *, subject: str = "") -> None:
        table, names = value_table("Common's sets", sets)
        is_text = table.shape[1] == 1 and getattr(sets, "ndim", 1) == 1 and any(isinstance(each, str) for each in sets)
        for item in names if is_text else ():
            if mark := re.search("[;|,\n]", item):
                raise ValueError(
                    f"Common's sets holds the text {item!r}; give each row a list, as .str.split({mark[0]!r}) does"
                )
        if len(table) * len(names) > _MOST_CELLS:
            raise ValueError(f"{len(names):,} different items are too many for {len(table):,} rows; drop the rarest")
        self._store(sets=table, min=whole_number("Common's min", min), _n_items=len(names), _subject=str(subject))
        self._keep_order_of(sets)

    def validate(self, n_points: int, n_clusters: int) -> None:
        self._check_length("sets", len(self.sets), n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([not self._short_clusters(assignment)])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[ValuesHeld]:
        """An item is common unless some row lacks it, so this bounds the different items that rows lack."""
        return [ValuesHeld(self._lacked, max(self._n_items - self.min, 0), n_clusters)] if self.min else []

    unrounded = parts  # what Soft asks for

    def describe(self, name: RowNames = str) -> str:
        return f"the rows of every cluster must have at least {self._items(self.min)} in common"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        short = self._short_clusters(assignment).items()
        return listing([f"cluster {self.cluster_name(cluster)} has {count or 'none'}" for cluster, count in short])

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        lengths = (self.sets >= 0).sum(axis=1)
        if (fewest := int(lengths.min())) >= self.min:
            return ""
        rows = [name(row) for row in np.flatnonzero(lengths == fewest).tolist()]
        who = f"rows {listing(rows)} have" if len(rows) > 1 else f"row {rows[0]} has"
        return f"{who} only {self._items(fewest)}" if fewest else f"{who} no {self.subject or 'items'}"

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        return [Bound("min", self.min, 0, False, True)]

    def __repr__(self) -> str:
        return f"Common(<{counted(self._n_items, 'item')}>, min={self.min})"

    @cached_property
    def _lacked(self) -> np.ndarray:
        """If there are fewer items than `min`, every row lacks the rest."""
        if len(self.sets) * self.min > _MOST_CELLS:
            raise ValueError(f"{self.min:,} items cannot be in common, as there are only {self._n_items:,}")
        lacks = np.ones((len(self.sets), max(self._n_items, self.min)), bool)
        lacks[entries(self.sets)] = False
        points, items = np.nonzero(lacks)
        return padded(points, items, len(lacks))

    def _short_clusters(self, assignment: Assignment) -> dict[int, int]:
        """Those that have too few items in common, and how many they have."""
        (clusters, _, counts), sizes = value_counts(self.sets, assignment), assignment.totals()
        common = np.bincount(clusters[counts == sizes[clusters]], minlength=len(sizes))
        return {int(cluster): int(common[cluster]) for cluster in np.flatnonzero((common < self.min) & (sizes > 0))}

    def _items(self, count: int) -> str:
        return counted(count, "item") + (f" of {self.subject}" if self.subject else "")
