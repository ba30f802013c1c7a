"""Latitude and longitude, as points in space."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.linalg import helmert
from sklearn.base import BaseEstimator

from knowclust.constraints.globe import off_the_globe, positions
from knowclust.tables.features.blanks import numbers_with_blanks, warn_of_filling
from knowclust.tables.kinds import are_swapped
from knowclust.tables.table import Table
from knowclust.wording import option


@dataclass(eq=False, repr=False)
class LocationEncoder(BaseEstimator):
    """Straight lines through the globe have no seam, and are within 0.1% of the way over it up to 980 km.

    The three features share one factor, and together weigh as much as the two standardised columns would.
    """

    kind: ClassVar[str] = "other"
    latitude: str
    longitude: str
    scale: str = "auto"

    @property
    def columns(self) -> list[str]:
        return [self.latitude, self.longitude]

    def fit_transform(self, table: Table) -> np.ndarray:
        points = self.points(table)
        known = points[~np.isnan(points[:, 0])]
        if not len(known):
            raise ValueError(f"no row of {table.path} has both {self.latitude!r} and {self.longitude!r}")
        self.centre_ = known.mean(axis=0)
        variances, directions = np.linalg.eigh(np.cov(known.T, bias=True))
        spread = np.sqrt(max(variances.sum(), 0) / 2)
        factor = 1 if self.scale == "none" else 1 / spread if spread > 1e-6 else 0
        # Each feature gets an equal part of the widest direction, so no method takes them for mixed units.
        self.axes_ = factor * directions[:, ::-1] @ helmert(3, full=True)
        features, self.filled_ = self._placed(points)
        return features

    def transform(self, table: Table) -> np.ndarray:
        return self._placed(self.points(table))[0]

    def get_feature_names_out(self) -> list[str]:
        return [f"{self.latitude},{self.longitude}:{axis}" for axis in range(3)]

    def treatments(self) -> dict[str, list[str]]:
        return {"as a location in km" if self.scale == "none" else "as a location": self.columns}

    def points(self, table: Table) -> np.ndarray:
        """Rows x 3, in km from the centre of the earth; NaN where either cell is blank."""
        degrees = numbers_with_blanks(table, self.columns)
        self._refuse_impossible(table, degrees)
        blank = np.isnan(degrees).any(axis=1, keepdims=True)
        return np.where(blank, np.nan, positions("location", np.nan_to_num(degrees), "km"))

    def _placed(self, points: np.ndarray) -> tuple[np.ndarray, str]:
        counts = {",".join(self.columns): int(np.isnan(points[:, 0]).sum())}
        filled = warn_of_filling(counts, "location", "the centre of the others")
        return np.nan_to_num(points - self.centre_) @ self.axes_, filled

    def _refuse_impossible(self, table: Table, degrees: np.ndarray) -> None:
        swap = f"the latitude comes first, as in {option('location', [(self.longitude, self.latitude)])}"
        if are_swapped(self.latitude, self.longitude):
            raise ValueError(f"{self.latitude!r} and {self.longitude!r} look swapped; {swap}")
        if len(impossible := np.argwhere(off_the_globe(degrees))):
            row, side = impossible[0]
            rule = ["a latitude lies between -90 and 90", "a longitude lies between -180 and 360"][side]
            advice = "give decimal degrees" if off_the_globe(degrees[:, ::-1]).any() else f"if they are swapped, {swap}"
            cell = f"{table.place(row)}: column {self.columns[side]!r} has {degrees[row, side]:.12g}"
            raise ValueError(f"{cell}, but {rule}; {advice}")


def degrees_of(points: np.ndarray) -> np.ndarray:
    """The latitude and longitude above each point."""
    x, y, z = points.T
    return np.degrees(np.c_[np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
