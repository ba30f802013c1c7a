"""A colour for each cluster, so that neighbours on the map differ."""

import numpy as np
from scipy.spatial import Delaunay

# Okabe and Ito's colour-blind safe palette.
PALETTE = ["0072b2", "d55e00", "009e73", "cc79a7", "e69f00", "56b4e9", "666666"]
_ALIKE = np.eye(len(PALETTE))
_ALIKE[[0, 5, 1, 4], [5, 0, 4, 1]] = 1e-4  # two blues and two oranges, which are better apart too


def colours(places: np.ndarray, labels: np.ndarray) -> dict[int, int]:
    """Positions in `PALETTE`. Neighbours always differ if each cluster is one piece, or there are at most seven."""
    places, labels = places[labels >= 0], labels[labels >= 0]
    clusters, codes = np.unique(labels, return_inverse=True)
    if len(clusters) <= len(PALETTE):
        return {cluster: at for at, cluster in enumerate(clusters.tolist())}
    corners = codes[Delaunay(places, qhull_options="QJ").simplices]
    borders = np.zeros((len(clusters), len(clusters)), np.float32)
    np.add.at(borders, (corners, np.roll(corners, 1, axis=1)), 1)
    borders += borders.T.copy()
    np.fill_diagonal(borders, 0)

    # The cluster with the fewest neighbours goes last. On a plane it has at most five, so a colour is left for it.
    degrees, order = (borders > 0).sum(axis=1).astype(float), []
    for _ in clusters:
        order.append(last := int(degrees.argmin()))
        degrees -= borders[last] > 0
        degrees[last] = np.inf
    chosen = np.zeros((len(clusters), len(PALETTE)), np.float32)
    middles = np.column_stack([np.bincount(codes, axis) for axis in places.T]) / np.bincount(codes)[:, None]
    for at in reversed(order):
        clashes = borders[at] @ chosen @ _ALIKE
        nearness = 1 / (1 + np.square(middles - middles[at]).sum(axis=1)) @ chosen
        chosen[at, np.lexsort((nearness, clashes))[0]] = 1
    return dict(zip(clusters.tolist(), chosen.argmax(axis=1).tolist(), strict=True))
