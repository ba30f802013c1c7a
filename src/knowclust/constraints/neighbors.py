"""Points that must share a cluster with their neighbours: individual fairness (thesis 4.3.1 and eq. 4.15)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import number, whole_number
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.checking import check
from knowclust.constraints.graphs import edges_of
from knowclust.constraints.linear import LinearModel
from knowclust.constraints.noise import refuse_noise
from knowclust.constraints.parts import LocalPart
from knowclust.constraints.ranges import ALLOWANCE
from knowclust.wording import brief, counted, listing

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_COLUMNS = 32  # clusters, up to which a product with the memberships is the quicker test


class Neighbors(Constraint):
    """Each row's cluster holds enough of that row's neighbours.

    Parameters
    ----------
    graph : array-like or sparse matrix of shape (n_points, n_points)
        The non-zero entries of row i, off the diagonal, are i's neighbours. It need not be symmetric.
    share : float, optional
        The least share of its neighbours that a row is with. A row with none satisfies it.
    count : int, optional
        The least number instead. A row with too few neighbours fails it.

    Examples
    --------
    >>> Neighbors([[0, 1, 1], [1, 0, 0], [1, 0, 0]], share=0.5).unmet([0, 0, 1]).tolist()
    [2]
    """

    share: float | None
    count: int | None
    starts: np.ndarray  # row i's neighbours are `neighbours[starts[i]:starts[i + 1]]`, in rising order
    neighbours: np.ndarray

    def __init__(self, graph: Any, share: float | None = None, *, count: int | None = None) -> None:
        if (share is None) == (count is None):
            raise ValueError("Neighbors needs exactly one of share= (between 0 and 1) and count= (a whole number)")
        share = None if share is None else number("Neighbors' share", share, 0, 1)
        count = None if count is None else whole_number("Neighbors' count", count)
        edges = edges_of("Neighbors' graph", graph)
        self._store(share=share, count=count, starts=edges.indptr, neighbours=edges.indices)
        self._keep_order_of(graph)

    @property
    def graph(self) -> "csr_array":
        """A new sparse array with a 1 for each neighbour."""
        from scipy.sparse import csr_array

        ones, n_points = np.ones(len(self.neighbours), np.int32), len(self.starts) - 1
        return csr_array((ones, self.neighbours.copy(), self.starts.copy()), shape=(n_points, n_points))

    @property
    def need(self) -> np.ndarray:
        """How many of its neighbours each point must be with."""
        degrees = np.diff(self.starts)
        if self.share is None:
            return np.full(len(degrees), self.count, np.int64)
        return np.ceil(self.share * degrees - ALLOWANCE).astype(np.int64)

    def unmet(self, labels: ArrayLike) -> np.ndarray:
        """The rows that are with too few of their neighbours, under labels or memberships."""
        assignment = check(None, labels).assignment
        self.validate(len(assignment.chosen), assignment.n_clusters)
        if assignment.has_noise:
            refuse_noise([self])
        return np.flatnonzero(self._company(assignment) < self.need)

    def validate(self, n_points: int, n_clusters: int) -> None:
        self._check_length("graph", len(self.starts) - 1, n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([(self._company(assignment) >= self.need).all()])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[LocalPart]:
        need = self.need
        if not need.any():
            return []
        support = Support(np.arange(n_points), self.graph, need)
        return [support if need.all() else support.take(np.flatnonzero(need))]

    def describe(self, name: RowNames = str) -> str:
        amount = self.count if self.share is None else f"{100 * self.share:.6g}%"
        return f"every row must be with at least {amount} of its neighbours"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        company, degrees = self._company(assignment), np.diff(self.starts)
        rows = np.flatnonzero(company < self.need).tolist()
        cases = [f"row {name(row)} is with {company[row]:,} of {degrees[row]:,}" for row in rows[:3]]
        return listing([*cases, f"{len(rows) - 3:,} more fall short"] if len(rows) > 3 else cases)

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        degrees = np.diff(self.starts)
        row = int(degrees.argmin())
        if self.count is None or degrees[row] >= self.count:
            return ""
        return f"row {name(row)} has {counted(degrees[row], 'neighbour')}, so it cannot be with {self.count:,}"

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        if self.share is None:
            return [Bound("count", self.count, 0, False, True)]
        return [Bound("share", self.share, 0, False)]

    def __repr__(self) -> str:
        demand = f"count={self.count}" if self.share is None else f"share={brief(self.share)}"
        return f"Neighbors(<{counted(len(self.starts) - 1, 'row')}, {counted(len(self.neighbours), 'edge')}>, {demand})"

    def _company(self, assignment: Assignment) -> np.ndarray:
        """How many of its neighbours each point is with, in the cluster of its own that has fewest."""
        degrees = np.diff(self.starts)
        if assignment.overlapping:
            members = assignment.members
            return np.where(members, self.graph @ members.astype(np.int32), degrees[:, None]).min(axis=1)
        labels = assignment.chosen.astype(np.min_scalar_type(assignment.n_clusters))
        company, listed = np.zeros(len(labels), np.int64), degrees > 0
        same = labels[self.neighbours] == labels.repeat(degrees)
        company[listed] = np.add.reduceat(same, self.starts[:-1][listed], dtype=np.int32)
        return company


@dataclass(frozen=True, eq=False)
class Support(LocalPart):
    """Demand d: in each cluster of point `owners[d]`, the weights in row d of `graph` add up to `need[d]` or more."""

    owners: np.ndarray
    graph: "csr_array"  # demands x points, whole numbers; a row never lists its owner
    need: np.ndarray

    def broken(self, assignment: Assignment) -> np.ndarray:
        if not assignment.overlapping and assignment.n_clusters > _MOST_COLUMNS:
            graph, labels = self.graph, assignment.chosen
            demands = np.repeat(np.arange(len(self.owners)), np.diff(graph.indptr))
            same = labels[graph.indices] == labels[self.owners][demands]
            return np.bincount(demands, graph.data * same, len(self.owners)) < self.need
        members = assignment.members
        company = self.graph @ members.astype(self.graph.dtype)
        return (members[self.owners] & (company < self.need[:, None])).any(axis=1)

    def scopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The owner comes first."""
        starts = self.graph.indptr.astype(np.int64)
        return starts + np.arange(len(starts)), np.insert(self.graph.indices.astype(np.int64), starts[:-1], self.owners)

    def take(self, demands: np.ndarray) -> "Support":
        return Support(self.owners[demands], self.graph[demands], self.need[demands])

    def merged(self, node_of: np.ndarray, n_nodes: int) -> list["Support"]:
        from scipy.sparse import csr_array

        owners, count = node_of[self.owners], len(self.owners)
        rows, nodes = np.repeat(np.arange(count), np.diff(self.graph.indptr)), node_of[self.graph.indices]
        own = nodes == owners[rows]
        need = self.need - np.bincount(rows[own], self.graph.data[own], minlength=count).astype(np.int64)
        graph = csr_array((self.graph.data[~own], (rows[~own], nodes[~own])), shape=(count, n_nodes))
        return [Support(owners, graph, need).take(np.flatnonzero(need > 0))]

    def add_rows(self, model: LinearModel) -> None:
        """Eq. 4.15."""
        count = len(self.owners)
        starts, points = self.scopes()
        rows = np.repeat(np.arange(count), np.diff(starts))
        factors = np.insert(self.graph.data.astype(float), self.graph.indptr[:-1], -self.need)
        for z in model.z.T:
            model.add_sparse(count, rows, z[points], factors, low=0)
