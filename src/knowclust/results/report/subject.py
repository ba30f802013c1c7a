"""What the parts of a report share: the summary's labels and knowledge, with names cut to fit a page."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from knowclust.results.report.columns import Columns
from knowclust.results.report.layout import shortened
from knowclust.results.report.places import Places

if TYPE_CHECKING:
    from knowclust.results.summary import Summary


class Subject:
    """`before` holds the labels without the knowledge or, if `is_next_round`, the earlier ones. -1 is no label."""

    def __init__(self, summary: "Summary") -> None:
        self._summary, self.labels, self.n_clusters = summary, summary.labels, summary.n_clusters
        self.constraints, self.report, self.assignment = summary.knowledge, summary.checked, summary.checked.assignment
        self.starts = np.cumsum([0, *map(len, self.constraints)])  # of each constraint, among the single ones
        self.X, self.cost = summary.features(), summary.cost
        self.is_next_round = summary.before is not None
        self.before = summary.before if self.is_next_round else summary.without_knowledge()
        if self.before is None and self.cost is not None:
            self.before = _cheapest(self.cost, self.labels)
        self.moved = np.zeros(len(self.labels), bool) if self.before is None else summary.moved_from(self.before)
        clusters = summary.knowledge.clusters
        self.cluster_table = clusters.table if clusters else None
        self.columns = None if summary.data is None else Columns(summary, summary.data)
        self.places = self.columns and Places.of(self.columns, clusters, self.n_clusters)
        self.ranks = None if self.assignment.overlapping else summary.ranks  # they tell only of each row's best choice

    def members(self) -> sparse.csr_array:
        """Clusters x rows, with noise as the last cluster."""
        if self.assignment.overlapping:
            return sparse.csr_array(np.vstack([self.assignment.members.T, self.labels < 0]), dtype=float)
        n_rows, count = len(self.labels), self.n_clusters + 1
        return sparse.csr_array((np.ones(n_rows), (self.labels % count, np.arange(n_rows))), (count, n_rows))

    def name(self, row: int) -> str:
        return shortened(self._summary.table.ids[row])

    def cluster_name(self, cluster: int) -> str:
        return shortened(self._summary.cluster_name(cluster))

    def cluster_title(self, cluster: int) -> str:
        if cluster < 0:
            return "Noise"
        return self.cluster_name(cluster) if self._summary.names else f"Cluster {cluster}"

    def sources(self, singles: Any) -> list[str]:
        """Where each is written, or "" if it was made in Python."""
        return [origin.label(at, quote="") if origin else "" for origin, at in self.constraints.origins_at(singles)]

    def clusters_of(self, row: int) -> str:
        if not self.assignment.overlapping:
            return self.cluster_name(self.labels[row])
        return " + ".join(map(self.cluster_name, self.assignment.touched(np.array([row])).tolist())) or "noise"

    def place_of(self, row: int) -> str:
        """Such as "cluster 2", "Robotics" or "noise"."""
        is_number = self._summary.names is None and self.labels[row] >= 0
        return f"cluster {self.clusters_of(row)}" if is_number else self.clusters_of(row)


def _cheapest(cost: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Ties go to the row's own cluster, so that a row that lost nothing has not moved."""
    rows, cheapest = np.arange(len(cost)), cost.argmin(axis=1)
    return np.where((labels < 0) | (cost[rows, labels] <= cost[rows, cheapest]), labels, cheapest)
