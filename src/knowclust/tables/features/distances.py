"""A table of distances, as coordinates."""

import zlib
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from knowclust.tables.table import Table
from knowclust.wording import counted

_MOST_AXES, _MOST_ROWS_FOR_ALL_AXES = 128, 1500


@dataclass(eq=False, repr=False)
class DistanceEncoder(BaseEstimator):
    """Classical scaling. Like a location, the distances weigh as two standardised columns, unless `scale` is "none"."""

    kind: ClassVar[str] = "other"
    columns: ClassVar[list[str]] = ["distances"]
    scale: str = "auto"

    def fit_transform(self, table: Table) -> np.ndarray:
        assert table.sheet.distances is not None
        whole = table.sheet.distances.whole
        points, self.checksum_ = _coordinates(whole), _checksum(whole)
        spread = np.sqrt(points.var(axis=0).sum() / 2)
        self.points_ = points if self.scale == "none" or not spread else points / spread
        return self.transform(table)

    def transform(self, table: Table) -> np.ndarray:
        distances = table.sheet.distances
        if distances is None or _checksum(distances.whole) != self.checksum_:
            raise ValueError("this model was fitted on a table of distances, so it knows only the rows of that table")
        return self.points_[distances.rows]

    def get_feature_names_out(self) -> list[str]:
        return [f"axis {number + 1}" for number in range(self.points_.shape[1])]

    def treatments(self) -> dict[str, list[str]]:
        return {f"laid out in {counted(self.points_.shape[1], 'dimension')}": self.columns}


def _checksum(distances: np.ndarray) -> int:
    return zlib.crc32(np.ascontiguousarray(distances).data)


def _coordinates(distances: np.ndarray) -> np.ndarray:
    from scipy.sparse.linalg import eigsh

    if not (unit := distances.max()):
        return np.zeros((len(distances), 1))
    products = -np.square((distances + distances.T) / (2 * unit)) / 2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    if len(products) <= _MOST_ROWS_FOR_ALL_AXES:
        values, vectors = np.linalg.eigh(products)
    else:
        start = np.random.default_rng(0).normal(size=len(products))
        values, vectors = eigsh(products, _MOST_AXES, which="LA", v0=start, tol=1e-6)
    order = np.argsort(-values)[:_MOST_AXES]
    kept = order[values[order] > 1e-10 * values.max()]  # negative ones stand for what no space can hold
    return unit * vectors[:, kept] * np.sqrt(values[kept])
