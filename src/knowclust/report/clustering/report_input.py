"""What a report is about: its arguments, checked against each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from knowclust.arguments import whole_numbers
from knowclust.constraints import ConstraintSet, Knowledge, check

_LONGEST_NAME = 80


class ReportInput:
    def __init__(
        self,
        ids: Sequence[Any] | np.ndarray,
        labels: ArrayLike,
        n_clusters: int,
        constraints: Knowledge,
        sources: Sequence[str] | np.ndarray | None,
        X: Any,
        cost: ArrayLike | None,
        memberships: ArrayLike | None,
        before: ArrayLike | None,
        names: Sequence[str] | None,
    ) -> None:
        noise = np.asarray(labels) == -1
        self.labels = whole_numbers("labels", np.where(noise, 0, labels)) - noise
        self.n_clusters = n_clusters
        self.constraints = ConstraintSet(constraints)
        self.X = None if X is None else _features(X)
        self.cost = None if cost is None else np.asarray(cost)
        self.before = None if before is None else np.asarray(before, np.int64)
        self._names = None if names is None else list(map(str, names))
        self._ids: Any = getattr(ids, "iloc", ids)
        self._sources: Any = getattr(sources, "iloc", sources)

        n_rows = len(self.labels)
        _expect("ids", (len(ids),), (n_rows,), "one for each label")
        if names is not None:
            _expect("names", (len(names),), (n_clusters,), "one for each cluster")
        if self.X is not None:
            _expect("X", self.X.shape, (n_rows, self.X.shape[-1]), "a row for each label")
        for argument, table in ("cost", cost), ("memberships", memberships):
            if table is not None:
                _expect(argument, np.shape(table), (n_rows, n_clusters), "a row a label and a column a cluster")
        if self.before is not None:
            _expect("before", self.before.shape, (n_rows,), "one for each label")
            if (wrong := (self.before < -1) | (self.before >= n_clusters)).any():
                raise ValueError(f"before has {self.before[wrong][0]}; give clusters 0 to {n_clusters - 1}, or -1")
        self.report = check(self.constraints, self.labels if memberships is None else memberships, n_clusters)
        self.assignment = self.report.assignment
        if sources is not None:
            _expect("sources", (len(sources),), (self.report.n_constraints,), "one for each single constraint")

        self.starts = np.cumsum([0, *map(len, self.constraints)])  # of each constraint, among the single ones
        if self.before is None and self.cost is not None:
            self.before = _cheapest(self.cost, self.labels)
        self.moved = self._moved()

    def name(self, row: int) -> str:
        return _shortened(str(self._ids[row]))

    def cluster_name(self, cluster: int) -> str:
        return "noise" if cluster < 0 else _shortened(self._names[cluster]) if self._names else str(cluster)

    def cluster_title(self, cluster: int) -> str:
        return "Noise" if cluster < 0 else self.cluster_name(cluster) if self._names else f"Cluster {cluster}"

    def source(self, single: int) -> str:
        return "" if self._sources is None else str(self._sources[single])

    def clusters_of(self, row: int) -> str:
        if not self.assignment.overlapping:
            return self.cluster_name(self.labels[row])
        return " + ".join(map(self.cluster_name, self.assignment.touched(np.array([row])).tolist())) or "noise"

    def place_of(self, row: int) -> str:
        """Such as "cluster 2", "Robotics" or "noise"."""
        return f"{'cluster ' * bool(self._names is None and self.labels[row] >= 0)}{self.clusters_of(row)}"

    def _moved(self) -> np.ndarray:
        """A mask of the rows that are no longer in the cluster that they preferred."""
        if self.before is None:
            return np.zeros(len(self.labels), bool)
        if self.assignment.overlapping:
            return (self.before >= 0) & ~self.assignment.members[np.arange(len(self.labels)), self.before]
        return (self.before >= 0) & (self.before != self.labels)


def _shortened(text: str) -> str:
    """Long ids, such as paths, tend to differ at one end or the other."""
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME // 2]}…{text[-_LONGEST_NAME // 2 :]}"


def _features(X: Any) -> Any:
    table: Any = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
    if table.dtype.kind != "f":
        table = table.astype(float)
    values = table.data if sparse.issparse(table) else table
    if values.size and not np.isfinite([values.min(), values.max()]).all():
        raise ValueError("X holds NaN or an infinity, which has no place on a map; fill it in, or leave X out")
    return table


def _cheapest(cost: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Ties go to the row's own cluster, so that a row that lost nothing has not moved."""
    rows, cheapest = np.arange(len(cost)), cost.argmin(axis=1)
    return np.where((labels < 0) | (cost[rows, labels] <= cost[rows, cheapest]), labels, cheapest)


def _expect(argument: str, shape: tuple[int, ...], wanted: tuple[int, ...], rule: str) -> None:
    if shape != wanted:
        raise ValueError(f"{argument} has the shape {shape}, not {wanted}; give {rule}")
