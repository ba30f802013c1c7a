"""What the search minimises of the features: the imbalance or, for compact clusters, the squared distances.

The imbalance says how far each cluster is from a fair part of the whole: the squared length of its sum of centred
features. The squared distances to a cluster's mean follow from the same sum, so neither needs a table of costs.
"""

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


def inertia(features: np.ndarray, labels: np.ndarray, n_clusters: int) -> float:
    """The sum of the squared distances to the clusters' means.

    >>> inertia(np.array([[-1.0], [1.0], [-2.0], [2.0]]), np.array([0, 1, 0, 1]), 2)
    1.0
    """
    means = imbalance(features, labels, n_clusters)[1] / np.bincount(labels, minlength=n_clusters).clip(1)[:, None]
    return float(np.square(features - means[labels]).sum())


@inlined
def inertia_change(features: np.ndarray, sums: np.ndarray, row: int, partner: int, source: int, target: int) -> float:
    """As `move_cost`. The last column counts points; each cluster saves its sum's squared length over its count."""
    last = features.shape[1] - 1
    old_source = old_target = new_source = new_target = 0.0
    for column in range(last):
        moved = features[row, column] - features[partner, column]
        left, joined = sums[source, column], sums[target, column]
        old_source += left * left
        old_target += joined * joined
        new_source += (left - moved) * (left - moved)
        new_target += (joined + moved) * (joined + moved)
    moved, left, joined = features[row, last] - features[partner, last], sums[source, last], sums[target, last]
    change = old_source / max(left, 1.0) - new_source / max(left - moved, 1.0)
    return change + (old_target / max(joined, 1.0) - new_target / max(joined + moved, 1.0))


@inlined
def move_cost(features: np.ndarray, sums: np.ndarray, row: int, partner: int, source: int, target: int) -> float:
    """What the value gains if `row` goes from `source` to `target`, and `partner` the other way."""
    change = 0.0
    for column in range(features.shape[1]):
        moved = features[row, column] - features[partner, column]
        change += 2 * moved * (sums[target, column] - sums[source, column] + moved)
    return change
