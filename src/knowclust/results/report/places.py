"""Where the rows and the clusters' fixed centres are on the Earth."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from knowclust.constraints.globe import RADIUS
from knowclust.results.report.columns import Columns
from knowclust.tables.clusters import Clusters
from knowclust.tables.features.location import LocationEncoder, degrees_of

_SCALE_HOLDS = 1.05  # from the southern edge to the northern one


@dataclass(frozen=True, eq=False)
class Places:
    """Points in space, as `LocationEncoder.points` gives them, with NaN for a blank."""

    rows: np.ndarray
    centres: np.ndarray  # of each cluster and then of noise, which has none
    centre_columns: tuple[str, ...]

    @classmethod
    def of(cls, columns: Columns, clusters: Clusters | None, n_clusters: int) -> Self | None:
        readers = [each for each in columns.readers.values() if isinstance(each, LocationEncoder)]
        pairs = list(dict.fromkeys(tuple(each.columns) for each in readers))
        if not pairs:
            return None
        try:
            found = clusters.location(pairs) if clusters else None
        except ValueError:  # the job did not need to know which places are the centres
            found = None
        rows = LocationEncoder(*pairs[found[0] if found else 0]).points(columns.table)
        centres = np.full((n_clusters + 1, 3), np.nan)
        if found and clusters and clusters.table:
            centres[: len(clusters)] = LocationEncoder(*found[1]).points(clusters.table)
        return None if np.isnan(rows).all() else cls(rows, centres, found[1] if found else ())

    def distances(self, labels: np.ndarray) -> np.ndarray | None:
        """From each row to its cluster's fixed centre, in km over the surface."""
        chords = np.linalg.norm(self.rows - self.centres[labels], axis=1) / (2 * RADIUS["km"])
        return None if np.isnan(chords).all() else 2 * RADIUS["km"] * np.arcsin(np.minimum(chords, 1))


def flattened(points: np.ndarray) -> tuple[np.ndarray, str]:
    """Km east and north, with north straight up everywhere; and what to say if the scale then varies."""
    latitude, longitude = np.radians(degrees_of(points)).T
    ring = np.unique(longitude)
    west = ring[np.diff(ring, prepend=ring[-1] - 2 * np.pi).argmax()]  # the seam goes through the widest gap
    middle = np.median(latitude)
    flat = RADIUS["km"] * np.column_stack([(longitude - west) % (2 * np.pi) * np.cos(middle), latitude])
    stretch = np.cos(latitude)
    if stretch.max() <= _SCALE_HOLDS * stretch.min():
        return flat, ""
    return flat, f"From east to west, the scale is exact at {abs(np.degrees(middle)):.0f}° {'NS'[int(middle < 0)]}."
