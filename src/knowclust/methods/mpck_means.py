"""MPCK-means (Bilenko, Basu and Mooney 2004), with one diagonal metric for all clusters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.pck_means import Geometry, PairwiseKMeans, PenalisedPairs
from knowclust.scores.inputs import dense

# A column that is constant within each cluster would otherwise get an infinite weight.
_LEAST_SHARE_OF_SCATTER = 1e-6
_BLOCK_ENTRIES = 2**20


class DiagonalMetric(Geometry):
    """A weight for each column. Constant columns get 0 and stay out of the determinant."""

    def __init__(self, X: Any, pairs: PenalisedPairs) -> None:
        super().__init__(X, pairs)
        self.X = X = sparse.csr_array(X) if sparse.issparse(X) else X
        # The bounding box replaces the paper's farthest pair, which moves with the metric and can raise the objective.
        self._squared_ranges = np.square(dense(X.max(axis=0)) - dense(X.min(axis=0))).ravel()
        self._squares = (X * X).sum(axis=0)
        if not (finite := np.isfinite(self._squares + self._squared_ranges)).all():
            raise ValueError(f"the squares of column {finite.argmin()} of X are too large for float64; scale it down")
        scatter = np.maximum(self._squares - X.shape[0] * np.square(X.mean(axis=0)), self._squared_ranges / 2)
        self._least_spread = _LEAST_SHARE_OF_SCATTER * scatter
        self._varies = (self._squared_ranges > 0) & (self._least_spread > X.shape[0] * np.finfo(float).tiny)
        self._set_metric(scatter)

    def scaled(self, table: Any) -> Any:
        return _scaled(table, self.metric)

    def costs(self, centres: np.ndarray) -> np.ndarray:
        weighted = centres * self.metric
        costs = self.X @ (-2 * weighted.T)
        costs += (weighted * centres).sum(axis=1)
        return costs

    def adapt(self, labels: np.ndarray, centres: np.ndarray) -> None:
        spread = self._squares - np.bincount(labels, minlength=len(centres)) @ np.square(centres)
        pairs, broken = self.pairs, np.flatnonzero(self.pairs.broken(labels))
        for block, gaps in self._squared_gaps(broken):
            spread += np.where(pairs.together[block], pairs.weights[block], -pairs.weights[block]) @ gaps
        spread += pairs.weights[broken] @ ~pairs.together[broken] * self._squared_ranges
        self._set_metric(spread)

    def objective(self, labels: np.ndarray, centres: np.ndarray) -> float:
        return super().objective(labels, centres) - len(labels) * float(np.log(self.metric[self._varies]).sum())

    def _set_metric(self, spread: np.ndarray) -> None:
        spread = np.maximum(spread, self._least_spread)
        self.metric = np.divide(self.X.shape[0], spread, out=np.zeros(len(spread)), where=self._varies)
        lengths = np.empty(len(self.pairs.ends))
        for block, gaps in self._squared_gaps(np.arange(len(lengths))):
            lengths[block] = gaps @ self.metric
        shortfalls = (self._squared_ranges @ self.metric - lengths).clip(0)
        self.prices = self.pairs.weights * np.where(self.pairs.together, lengths, shortfalls)

    def _squared_gaps(self, chosen: np.ndarray) -> Iterator[tuple[np.ndarray, Any]]:
        """Blocks of the chosen pairs, each with its pairs x columns table: a closure's whole table may not fit."""
        step = 1 + _BLOCK_ENTRIES * self.X.shape[0] // max(self.X.size, 1)
        for start in range(0, len(chosen), step):
            block = chosen[start : start + step]
            gaps = self.X[self.pairs.ends[block, 0]] - self.X[self.pairs.ends[block, 1]]
            yield block, gaps * gaps


def _scaled(table: Any, metric: np.ndarray) -> Any:
    return table @ sparse.diags_array(np.sqrt(metric)) if sparse.issparse(table) else table * np.sqrt(metric)


@inherit_docs
class MPCKMeans(PairwiseKMeans):
    """PCK-means that also learns a weight for each column, so that the columns' units do not matter.

    A broken Together costs `weight` times the pair's squared distance. A broken Apart costs `weight` times what that
    distance lacks of the squared diagonal of the data's bounding box. The parameters are those of `PairwiseKMeans`.

    Attributes
    ----------
    metric_ : ndarray of shape (n_features,)
        The weight of each column, which `transform` and `predict` use.

    Notes
    -----
    The method is Bilenko, Basu and Mooney's (2004), with one diagonal metric for all clusters, and is fitted as
    `PCKMeans` is. A row costs its squared distance under `metric_`, less the sum of the logs of those weights. The
    metric starts at 1 / variance. A constant column weighs 0, and none weighs more than a million times its start.
    `cluster_centers_` and `inertia_` stay in the units of `X`.

    The bounding box replaces the paper's farthest pair of rows, which moves with the metric and can raise the
    objective. A broken Apart therefore costs more than in the paper, above all with many columns.

    Examples
    --------
    >>> from knowclust import Together
    >>> X = [[0.0, 0], [0.1, 900], [1.0, 100], [1.1, 1000]]
    >>> MPCKMeans(2, random_state=0).fit_predict(X, constraints=Together([0, 2], [1, 3])).tolist()
    [0, 0, 1, 1]
    """

    _geometry = DiagonalMetric

    def _keep(self, geometry: DiagonalMetric, labels: np.ndarray, centres: np.ndarray) -> None:
        super()._keep(geometry, labels, centres)
        self.metric_ = geometry.metric

    def _rows_and_centres(self, X: Any) -> tuple[Any, np.ndarray]:
        return _scaled(self._new_rows(X), self.metric_), _scaled(self.cluster_centers_, self.metric_)
