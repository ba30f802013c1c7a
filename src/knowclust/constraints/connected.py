"""Clusters that are each one piece of a map or a network."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.graphs import borders_between, edges_of
from knowclust.constraints.linear import LinearModel
from knowclust.constraints.parts import Part
from knowclust.wording import counted, listing

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_NAMED = 6  # islands


class Connected(Constraint):
    """Each cluster is one piece: any two of its rows are joined by a chain of neighbours in it. It may be empty.

    Parameters
    ----------
    adjacency : array-like or sparse matrix of shape (n_points, n_points)
        Rows i and j are neighbours if entry (i, j) or (j, i) is not zero. Of libpysal's weights, give ``w.sparse``.

    Notes
    -----
    An island, which no chain joins to the other rows, needs clusters of its own. To let it join one on the mainland,
    make it a neighbour of its nearest port.

    Examples
    --------
    >>> import knowclust as kc
    >>> street = kc.Connected(np.eye(4, k=1))
    >>> kc.check(street, [0, 0, 1, 1]).ok, kc.check(street, [0, 1, 1, 0]).ok
    (True, False)
    """

    starts: np.ndarray  # row i's neighbours are `neighbours[starts[i]:starts[i + 1]]`, in rising order
    neighbours: np.ndarray
    takes_noise = True

    def __init__(self, adjacency: Any) -> None:
        edges = edges_of("Connected's adjacency", adjacency).astype(bool)
        edges = (edges + edges.T).tocsr().sorted_indices()
        self._store(starts=edges.indptr.astype(np.int64), neighbours=edges.indices.astype(np.int64))
        self._keep_order_of(adjacency)

    @classmethod
    def of_places(cls, degrees: ArrayLike) -> Self:
        """For places without borders. Each gets the area that is nearest to it, and those that meet are neighbours.

        Parameters
        ----------
        degrees : array-like of shape (n_points, 2)
            Latitudes and longitudes.
        """
        return cls(borders_between(degrees))._keep_order_of(degrees)

    @property
    def graph(self) -> "csr_array":
        """A new symmetric sparse array with a 1 for each neighbour."""
        from scipy.sparse import csr_array

        ones, n_points = np.ones(len(self.neighbours), np.int32), len(self.starts) - 1
        return csr_array((ones, self.neighbours.copy(), self.starts.copy()), shape=(n_points, n_points))

    @cached_property
    def _component_of(self) -> np.ndarray:
        return piece_numbers(self.graph, np.zeros(len(self.starts) - 1, int))

    def components(self) -> list[np.ndarray]:
        """The rows of each island, the smallest first, and last those of the mainland."""
        return sorted(Assignment(self._component_of, int(self._component_of.max()) + 1).clusters(), key=len)

    def island_words(self, name: RowNames = str) -> str:
        """A clause that names the islands, or "" if there are none."""
        if not (islands := self.components()[:-1]):
            return ""
        names = listing([piece_words(rows, name) for rows in islands], most=_MOST_NAMED)
        return f"{names} {'is an island' if len(islands) == 1 else 'are islands'}, with no neighbour among the rest"

    def validate(self, n_points: int, n_clusters: int) -> None:
        self._check_length("adjacency", len(self.starts) - 1, n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([not Pieces(self.graph, assignment.n_clusters).broken(assignment).any()])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Part]:
        return [Pieces(self.graph, n_clusters)]

    unrounded = parts

    def describe(self, name: RowNames = str) -> str:
        islands = self.island_words(name)
        return f"each cluster must be one piece{f' ({islands})' if islands else ''}"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        graph, cases = self.graph, []
        split = np.flatnonzero(Pieces(graph, assignment.n_clusters).broken(assignment))
        for cluster in split[:3].tolist():
            rows = assignment.clusters()[cluster]
            piece = piece_numbers(graph[rows][:, rows], np.zeros(len(rows), int))
            smallest = piece_words(rows[piece == np.bincount(piece).argmin()], name)
            cases.append(f"cluster {self.cluster_name(cluster)} has {piece.max() + 1:,} pieces ({smallest} is cut off)")
        return listing([*cases, f"{len(split) - 3:,} more"] if len(split) > 3 else cases)

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        if (n_components := int(self._component_of.max()) + 1) <= n_clusters:
            return ""
        return f"{self.island_words(name)}, so it takes {n_components:,} clusters. {ISLAND_ADVICE}"

    def __repr__(self) -> str:
        return f"Connected(<{counted(len(self.starts) - 1, 'row')}, {counted(len(self.neighbours) // 2, 'border')}>)"


ISLAND_ADVICE = "To join an island to the rest, name a neighbour for it, such as its nearest port"


def piece_words(rows: np.ndarray, name: RowNames) -> str:
    first = f"row {name(int(rows[0]))}"
    return first if len(rows) == 1 else f"the group of {len(rows):,} with {first}"


def piece_numbers(graph: "csr_array", labels: np.ndarray) -> np.ndarray:
    """A number for each point, the same where a chain of neighbours with one label joins two."""
    from scipy.sparse.csgraph import connected_components

    within = graph.copy()
    within.data = labels[graph.indices] == labels.repeat(np.diff(graph.indptr))
    within.eliminate_zeros()
    return connected_components(within, directed=False)[1].astype(np.int64)


@dataclass(frozen=True, eq=False)
class Pieces(Part):
    """Demand h: cluster h is at most one piece of the graph. A further cluster, which holds the noise, is free."""

    graph: "csr_array"  # symmetric
    n_clusters: int
    penalty: float = np.inf  # for each further piece

    def counts(self, assignment: Assignment) -> np.ndarray:
        """The number of pieces in each cluster."""
        if assignment.overlapping:
            columns = assignment.members.T
            return np.array([len(np.unique(piece_numbers(self.graph, column)[column])) for column in columns])
        labels = assignment.chosen[np.unique(piece_numbers(self.graph, assignment.chosen), return_index=True)[1]]
        return np.bincount(labels[labels >= 0], minlength=self.n_clusters)[: self.n_clusters]

    def broken(self, assignment: Assignment) -> np.ndarray:
        return self.counts(assignment) > 1

    def paid(self, assignment: Assignment) -> float:
        further = int(np.maximum(self.counts(assignment) - 1, 0).sum())
        return self.penalty * further if further else 0.0

    def add_rows(self, model: LinearModel) -> None:
        """Each member uses up a unit of flow, which starts at a root and passes only through members (Shirabe 2005)."""
        n_points, heads = self.graph.shape[0], self.graph.indices
        points = np.arange(n_points)
        tails = points.repeat(np.diff(self.graph.indptr))
        ones, arc_ones = np.ones(n_points), np.ones(len(heads))

        def add(terms: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> None:
            rows, variables, factors = map(np.concatenate, zip(*terms, strict=True))
            model.add_sparse(n_points, rows, variables, factors, low=0)

        for z in model.z.T[: self.n_clusters]:
            roots, flows = model.variables(n_points), model.variables(len(heads), upper=n_points, integer=False)
            members = points, z, -ones
            add([(heads, flows, arc_ones), (tails, flows, -arc_ones), (points, roots, n_points * ones), members])
            add([(heads, flows, -arc_ones), (points, z, (n_points - 1) * ones)])
            model.add(np.column_stack([z, roots]), [1, -1], low=0)
            # These follow from the flows, but hold the fractional solutions far closer.
            add([(tails, z[heads], arc_ones), (points, roots, ones), members])
            so_far = model.variables(n_points, upper=1 if self.penalty == np.inf else n_points, integer=False)
            model.add(np.column_stack([so_far, np.append(0, so_far[:-1]), roots]), [1, -1, -1], 0, 0)
            model.add(np.column_stack([so_far, z]), [1, -1], low=0)  # the first member is a root
            if self.penalty < np.inf:
                further = model.variables(1, cost=self.penalty, upper=n_points)
                model.add(np.array([[so_far[-1], further[0]]]), [1, -1], high=1)
