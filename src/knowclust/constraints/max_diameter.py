"""A bound on the distance between any two points of one cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import number
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.clauses import APART, Clauses
from knowclust.constraints.distances import Pairs, far_in_matrix, far_pairs, given_distances
from knowclust.constraints.globe import distance_words, length_words, positions, straight
from knowclust.constraints.linear import LinearModel
from knowclust.constraints.parts import LazyPart, Part
from knowclust.constraints.ranges import ALLOWANCE
from knowclust.wording import brief, counted, listing

_MOST_LISTED = 200_000
_PARTNERS = 4


class MaxDiameter(Constraint):
    """No two rows of one cluster are far apart.

    Parameters
    ----------
    X : array-like of shape (n_points, n_features)
        The coordinates of the rows.
    diameter : float
        The largest Euclidean distance that is allowed.
    unit : {"km", "mi"}, optional
        With one, `X` holds latitudes and longitudes in degrees, and distances are along the Earth's surface.
    precomputed : bool, default=False
        `X` is a square matrix of the distances themselves. Of a pair's two directions, the longer counts.

    Notes
    -----
    No matrix of all distances is held, but the program of ``refine(solver="pulp")`` lists every far pair.

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check(kc.MaxDiameter([[0], [1], [5]], 2), [0, 0, 1]).ok
    True
    """

    X: np.ndarray
    diameter: float
    _unit: str | None = None
    _precomputed: bool = False
    takes_noise = True

    def __init__(self, X: ArrayLike, diameter: float, *, unit: str | None = None, precomputed: bool = False) -> None:
        name = "MaxDiameter's X"
        self._store(X=given_distances(name, X, unit, np.maximum) if precomputed else positions(name, X, unit))
        self._store(diameter=number("MaxDiameter's diameter", diameter), _unit=unit, _precomputed=precomputed)
        self._keep_order_of(X)

    def validate(self, n_points: int, n_clusters: int) -> None:
        self._check_length("X", len(self.X), n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([not any(self._lazy.within(assignment))])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Part]:
        return [self._part]

    def describe(self, name: RowNames = str) -> str:
        return f"rows of one cluster must lie within {length_words(self.diameter, self._unit)} of each other"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        for first, second in self._lazy.within(assignment):
            a, b = sorted([int(first[0]), int(second[0])])
            distance = distance_words(self.X, a, b, self._unit, self._precomputed)
            return f"rows {name(a)} and {name(b)} share a cluster at a distance of {distance}"
        return ""

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        """Looks for more mutually far points than clusters, by taking the farthest from those taken so far."""
        from scipy.spatial.distance import cdist

        def from_row(row: int) -> np.ndarray:
            return self.X[row] if self._precomputed else cdist(self.X[[row]], self.X)[0]

        rows = [int(from_row(0).argmax())]
        nearest = np.full(n_points, np.inf)
        for _ in range(n_clusters):
            nearest = np.minimum(nearest, from_row(rows[-1]))
            if nearest.max() <= self._radius:
                return ""
            rows.append(int(nearest.argmax()))
        return (
            f"rows {listing([name(row) for row in sorted(rows)])} are all more than "
            f"{length_words(self.diameter, self._unit)} apart, which takes {counted(len(rows), 'cluster')}"
        )

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        widest = float(np.linalg.norm(np.ptp(self.X, axis=0)))
        return [Bound("diameter", self.diameter, 2 * widest, True)]  # over the globe is longer than straight

    def __repr__(self) -> str:
        if self._unit:
            return f"MaxDiameter(<{counted(len(self.X), 'place')}>, {brief(self.diameter)}, unit={self._unit!r})"
        return f"MaxDiameter(<{self.X.shape[0]:,} x {self.X.shape[1]:,} table>, {brief(self.diameter)})"

    @property
    def _radius(self) -> float:
        return straight(self.diameter, self._unit) * (1 + ALLOWANCE)

    @property
    def _lazy(self) -> "FarApart":
        return FarApart(self.X, self._radius, self._precomputed)

    @cached_property
    def _part(self) -> Part:
        batches, count = [], 0
        for pairs in self._lazy.among(np.arange(len(self.X))):
            batches.append(pairs)
            count += len(pairs[0])
            if count > _MOST_LISTED:
                return self._lazy
        return _apart(batches)


@dataclass(frozen=True, eq=False)
class FarApart(LazyPart):
    """Points more than `radius` from each other share no cluster."""

    X: np.ndarray
    radius: float
    precomputed: bool = False

    def among(self, rows: np.ndarray, partners: int | None = None) -> Iterator[Pairs]:
        return (far_in_matrix if self.precomputed else far_pairs)(self.X, rows, self.radius, partners)

    def within(self, assignment: Assignment, partners: int | None = None) -> Iterator[Pairs]:
        for members in assignment.clusters():
            yield from self.among(members, partners)

    def broken(self, assignment: Assignment) -> np.ndarray:
        return np.array([any(self.within(assignment))])

    def violations(self, assignment: Assignment) -> Clauses:
        return _apart(self.within(assignment, _PARTNERS))

    def add_rows(self, model: LinearModel) -> None:
        for pairs in self.among(np.arange(len(self.X))):
            _apart([pairs]).add_rows(model)


def _apart(batches: Iterable[Pairs]) -> Clauses:
    return Clauses(APART, np.concatenate([np.empty((0, 2), np.int64), *map(np.column_stack, batches)]))
