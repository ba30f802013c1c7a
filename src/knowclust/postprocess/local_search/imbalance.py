"""How far each cluster is from a fair part of the whole: the squared length of its sum of centred features."""

import numpy as np

from knowclust.compiled import inlined


def imbalance(features: np.ndarray, labels: np.ndarray, n_clusters: int) -> tuple[float, np.ndarray]:
    """The value of these labels, and each cluster's sum of features.

    >>> imbalance(np.array([[-1.0], [1.0], [-2.0], [2.0]]), np.array([0, 1, 0, 1]), 2)[0]
    18.0
    """
    sums = np.zeros((n_clusters, features.shape[1]))
    np.add.at(sums, labels, features)
    return float(np.square(sums).sum()), sums


@inlined
def move_cost(features: np.ndarray, sums: np.ndarray, row: int, partner: int, source: int, target: int) -> float:
    """What the value gains if `row` goes from `source` to `target`, and `partner` the other way."""
    change = 0.0
    for column in range(features.shape[1]):
        moved = features[row, column] - features[partner, column]
        change += 2 * moved * (sums[target, column] - sums[source, column] + moved)
    return change
