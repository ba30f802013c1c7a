"""How well a clustering agrees with true classes. Labels may be anything hashable."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from knowclust.constraints.partitions import match_clusters

Labels = Iterable[Hashable]


def accuracy(truth: Labels, labels: Labels) -> float:
    """The share of points that are right under the best one-to-one matching of clusters to classes (ACC).

    Parameters
    ----------
    truth, labels : iterable of hashable
        Each point's class, and its cluster.

    Returns
    -------
    float
        Between 0 and 1.

    Examples
    --------
    >>> accuracy(["cat", "cat", "dog", "dog"], [1, 1, 1, 0])
    0.75
    """
    return _matched(truth, labels)[1]


def best_matching(truth: Labels, labels: Labels) -> dict[Any, Any]:
    """The class that `accuracy` gives each cluster.

    Parameters
    ----------
    truth, labels : iterable of hashable
        Each point's class, and its cluster.

    Returns
    -------
    dict
        From cluster to class. Where clusters outnumber classes, some are left out.

    Examples
    --------
    >>> best_matching(["cat", "cat", "dog", "dog"], [1, 1, 1, 0])
    {1: 'cat', 0: 'dog'}
    """
    return _matched(truth, labels)[0]


def nmi(truth: Labels, labels: Labels) -> float:
    """Normalised mutual information: that of the two labellings, over the arithmetic mean of their entropies.

    Parameters
    ----------
    truth, labels : iterable of hashable
        Each point's class, and its cluster.

    Returns
    -------
    float
        Between 0 and 1. It is 1 if neither side splits the points.

    Examples
    --------
    >>> round(nmi(["cat", "cat", "dog", "dog"], [1, 1, 1, 0]), 3)
    0.344
    """
    from sklearn.metrics import normalized_mutual_info_score

    return min(float(normalized_mutual_info_score(*_paired(truth, labels)[:2])), 1.0)  # rounding can pass 1


def ari(truth: Labels, labels: Labels) -> float:
    """The adjusted Rand index.

    Parameters
    ----------
    truth, labels : iterable of hashable
        Each point's class, and its cluster.

    Returns
    -------
    float
        1 for the same partition, and 0 on average for a random one.

    Examples
    --------
    >>> ari(["cat", "cat", "dog", "dog"], [1, 1, 0, 0])
    1.0
    """
    from sklearn.metrics import adjusted_rand_score

    return float(adjusted_rand_score(*_paired(truth, labels)[:2]))


def _matched(truth: Labels, labels: Labels) -> tuple[dict[Any, Any], float]:
    """The best matching, and its accuracy."""
    class_of, cluster_of, classes, clusters = _paired(truth, labels)
    first, second, shared = match_clusters(cluster_of, class_of, (len(clusters), len(classes)))
    return {clusters[a]: classes[b] for a, b in zip(first, second, strict=True)}, shared / len(class_of)


def _paired(truth: Labels, labels: Labels) -> tuple[np.ndarray, np.ndarray, list[Any], list[Any]]:
    """Each point's class number and cluster number, then the classes and the clusters."""
    (columns, classes), (rows, clusters) = _numbered("truth", truth), _numbered("labels", labels)
    if len(rows) != len(columns):
        raise ValueError(f"truth has {len(columns)} entries and labels has {len(rows)}; give one each for every point")
    return columns, rows, classes, clusters


def _numbered(name: str, values: Any) -> tuple[np.ndarray, list[Any]]:
    """Each value's number, and the distinct values in order of first appearance."""
    if getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} must hold one label for each point, not an array of shape {tuple(values.shape)}")
    entries = values.tolist() if hasattr(values, "tolist") else values
    number_of: dict[Any, int] = {}
    try:
        numbers = np.array([number_of.setdefault(entry, len(number_of)) for entry in entries])
    except TypeError as error:
        raise TypeError(f"{name} must be a flat list of labels such as numbers or strings: {error}") from error
    if not number_of:
        raise ValueError(f"{name} is empty; give a label for each point")
    for label, number in number_of.items():
        # NaN differs from itself, so each one would count as a class of its own.
        if isinstance(label, float | np.floating) and np.isnan(label):
            raise ValueError(f"{name} has NaN in row {np.argmax(numbers == number)}; leave out rows with no label")
    return numbers, list(number_of)
