"""What the parts of a report share: the summary's labels and knowledge, with names cut to fit a page."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from knowclust.results.summary import Summary

_LONGEST_NAME = 80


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

    def name(self, row: int) -> str:
        return _shortened(self._summary.table.ids[row])

    def cluster_name(self, cluster: int) -> str:
        return _shortened(self._summary.cluster_name(cluster))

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


def _shortened(text: str) -> str:
    """Long ids, such as paths, tend to differ at one end or the other."""
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME // 2]}…{text[-_LONGEST_NAME // 2 :]}"


def _cheapest(cost: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Ties go to the row's own cluster, so that a row that lost nothing has not moved."""
    rows, cheapest = np.arange(len(cost)), cost.argmin(axis=1)
    return np.where((labels < 0) | (cost[rows, labels] <= cost[rows, cheapest]), labels, cheapest)
