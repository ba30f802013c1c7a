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
from knowclust.constraints.distances import Pairs, far_pairs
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
    takes_noise = True

    def __init__(self, X: ArrayLike, diameter: float, *, unit: str | None = None) -> None:
        self._store(
            X=positions("MaxDiameter's X", X, unit), diameter=number("MaxDiameter's diameter", diameter), _unit=unit
        )
        self._keep_order_of(X)

    def validate(self, n_points: int, n_clusters: int) -> None:
        self._check_length("X", len(self.X), n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([not any(_far_within(self.X, self._radius, assignment))])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Part]:
        return [self._part]

    def describe(self, name: RowNames = str) -> str:
        return f"rows of one cluster must lie within {length_words(self.diameter, self._unit)} of each other"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        for first, second in _far_within(self.X, self._radius, assignment):
            a, b = sorted([int(first[0]), int(second[0])])
            distance = distance_words(self.X, a, b, self._unit)
            return f"rows {name(a)} and {name(b)} share a cluster at a distance of {distance}"
        return ""

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        """Looks for more mutually far points than clusters, by taking the farthest from those taken so far."""
        from scipy.spatial.distance import cdist

        rows = [int(cdist(self.X[:1], self.X).argmax())]
        nearest = np.full(n_points, np.inf)
        for _ in range(n_clusters):
            nearest = np.minimum(nearest, cdist(self.X[rows[-1:]], self.X)[0])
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

    @cached_property
    def _part(self) -> Part:
        batches, count = [], 0
        for pairs in far_pairs(self.X, np.arange(len(self.X)), self._radius):
            batches.append(pairs)
            count += len(pairs[0])
            if count > _MOST_LISTED:
                return FarApart(self.X, self._radius)
        return _apart(batches)


@dataclass(frozen=True, eq=False)
class FarApart(LazyPart):
    """Points more than `radius` from each other share no cluster."""

    X: np.ndarray
    radius: float

    def broken(self, assignment: Assignment) -> np.ndarray:
        return np.array([any(_far_within(self.X, self.radius, assignment))])

    def violations(self, assignment: Assignment) -> Clauses:
        return _apart(_far_within(self.X, self.radius, assignment, _PARTNERS))

    def add_rows(self, model: LinearModel) -> None:
        for pairs in far_pairs(self.X, np.arange(len(self.X)), self.radius):
            _apart([pairs]).add_rows(model)


def _far_within(X: np.ndarray, radius: float, assignment: Assignment, partners: int | None = None) -> Iterator[Pairs]:
    for members in assignment.clusters():
        yield from far_pairs(X, members, radius, partners)


def _apart(batches: Iterable[Pairs]) -> Clauses:
    return Clauses(APART, np.concatenate([np.empty((0, 2), np.int64), *map(np.column_stack, batches)]))
