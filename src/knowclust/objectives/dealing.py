"""Labels of low imbalance in one pass, which is all that a very large table needs and a good start for the others."""

import numpy as np
from scipy.optimize import linear_sum_assignment

_MOST_IN_A_ROUND = 256  # an assignment takes cubic time


def deal(features: np.ndarray, sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Hand out the rows in rounds, the most unusual first, so that the later ones can make up for them.

    Each round gives about one row to each cluster, by the assignment that adds least to the imbalance.

    >>> deal(np.array([[-2.0], [2.0], [-1.0], [1.0]]), np.array([2, 2]), np.random.default_rng(0)).sum().item()
    2
    """
    n_rows, n_clusters = len(features), len(sizes)
    shuffled = rng.permutation(n_rows)
    rows = shuffled[np.argsort(-np.square(features[shuffled]).sum(axis=1), kind="stable")]
    # Each cluster's turns are spread evenly over the rounds, whatever its size.
    turns = np.repeat(np.arange(n_clusters), sizes)
    moments = np.concatenate([(np.arange(size) + 0.5) / max(size, 1) for size in sizes])
    turns = turns[np.argsort(moments, kind="stable")]
    labels, sums = np.empty(n_rows, np.int64), np.zeros((n_clusters, features.shape[1]))
    step = min(n_clusters, _MOST_IN_A_ROUND)
    for first in range(0, n_rows, step):
        dealt, clusters = rows[first : first + step], turns[first : first + step]
        labels[dealt] = clusters[linear_sum_assignment(features[dealt] @ sums[clusters].T)[1]]
        np.add.at(sums, labels[dealt], features[dealt])
    return labels
