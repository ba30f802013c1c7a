"""A bound on the distance between points of different clusters."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import number
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.clauses import TOGETHER, Clauses
from knowclust.constraints.distances import Pairs, close_in_matrix, close_pairs, given_distances
from knowclust.constraints.globe import distance_words, length_words, positions, straight
from knowclust.constraints.ranges import ALLOWANCE
from knowclust.wording import brief, counted


class MinSplit(Constraint):
    """Rows that are close share a cluster.

    Parameters
    ----------
    X : array-like of shape (n_points, n_features)
        The coordinates of the rows.
    split : float
        The least Euclidean distance between rows of different clusters.
    unit : {"km", "mi"}, optional
        With one, `X` holds latitudes and longitudes in degrees, and distances are along the Earth's surface.
    precomputed : bool, default=False
        `X` is a square matrix of the distances themselves. Of a pair's two directions, the shorter counts.

    Notes
    -----
    Rows exactly `split` apart may be parted. No matrix of all distances is held. On unclustered data of more than 10
    columns, the time still grows with the square of the rows, and a time limit does not cut that short.

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check(kc.MinSplit([[0], [1], [5]], 2), [0, 1, 1]).ok
    False
    """

    X: np.ndarray
    split: float
    _unit: str | None = None
    _precomputed: bool = False

    def __init__(self, X: ArrayLike, split: float, *, unit: str | None = None, precomputed: bool = False) -> None:
        name = "MinSplit's X"
        self._store(X=given_distances(name, X, unit, np.minimum) if precomputed else positions(name, X, unit))
        self._store(split=number("MinSplit's split", split), _unit=unit, _precomputed=precomputed)
        self._keep_order_of(X)

    def validate(self, n_points: int, n_clusters: int) -> None:
        self._check_length("X", len(self.X), n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([self._separated(assignment) is None])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Clauses]:
        return [Clauses(TOGETHER, self._forest)]

    def describe(self, name: RowNames = str) -> str:
        return f"rows closer than {length_words(self.split, self._unit)} to each other must be together"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        if (pairs := self._separated(assignment)) is None:
            return ""
        a, b = sorted([int(pairs[0][0]), int(pairs[1][0])])
        distance = distance_words(self.X, a, b, self._unit, self._precomputed)
        return f"rows {name(a)} and {name(b)} are not, at a distance of {distance}"

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        return [Bound("split", self.split, 0, False)]

    def __repr__(self) -> str:
        if self._unit:
            return f"MinSplit(<{counted(len(self.X), 'place')}>, {brief(self.split)}, unit={self._unit!r})"
        return f"MinSplit(<{self.X.shape[0]:,} x {self.X.shape[1]:,} table>, {brief(self.split)})"

    @property
    def _radius(self) -> float:
        return straight(self.split, self._unit) * (1 - ALLOWANCE)

    def _close(self, groups: np.ndarray) -> Iterator[Pairs]:
        return (close_in_matrix if self._precomputed else close_pairs)(self.X, self._radius, groups)

    def _separated(self, assignment: Assignment) -> Pairs | None:
        groups = assignment.chosen
        if assignment.overlapping:
            groups = np.unique(groups, axis=0, return_inverse=True)[1].ravel()
        return next(self._close(groups), None)

    @cached_property
    def _forest(self) -> np.ndarray:
        """Fewer pairs than points, which join whatever all the close pairs join."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

        n_points = len(self.X)
        groups, links = np.arange(n_points), [np.empty((0, 2), np.int64)]
        for a, b in self._close(groups):
            keys, firsts = np.unique(groups[a] * n_points + groups[b], return_index=True)
            # Each edge weighs its position plus one, so that the tree tells which pairs it kept.
            ends = tuple(end.astype(np.int32) for end in np.divmod(keys, n_points))
            tree = minimum_spanning_tree(csr_array((firsts + 1.0, ends), shape=(n_points, n_points)))
            links.append(np.column_stack([a, b])[tree.data.astype(np.int64) - 1])
            groups[:] = connected_components(tree, directed=False)[1][groups]
        return np.concatenate(links)
