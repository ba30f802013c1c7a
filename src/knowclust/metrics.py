"""How well a clustering agrees with true classes. Labels may be anything hashable."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

Labels = Iterable[Hashable]


def accuracy(truth: Labels, labels: Labels) -> float:
    """The share of points that are right under the best one-to-one matching of clusters to classes (ACC).

    >>> accuracy(["cat", "cat", "dog", "dog"], [1, 1, 1, 0])
    0.75
    """
    counts, _, _ = _contingency(truth, labels)
    return float(counts[_matched(counts)].sum() / counts.sum())


def best_matching(truth: Labels, labels: Labels) -> dict[Any, Any]:
    """The class that `accuracy` gives each cluster. Where clusters outnumber classes, some are left out.

    >>> best_matching(["cat", "cat", "dog", "dog"], [1, 1, 1, 0])
    {1: 'cat', 0: 'dog'}
    """
    counts, clusters, classes = _contingency(truth, labels)
    return {clusters[row]: classes[column] for row, column in zip(*_matched(counts), strict=True)}


def nmi(truth: Labels, labels: Labels) -> float:
    """Mutual information over the arithmetic mean of the two entropies; 1 if neither side splits the points."""
    counts, _, _ = _contingency(truth, labels)
    if counts.size == 1:
        return 1.0
    entropies = _entropy(counts.sum(axis=0)) + _entropy(counts.sum(axis=1))
    return float(np.clip(2 * (entropies - _entropy(counts)) / entropies, 0, 1))


def ari(truth: Labels, labels: Labels) -> float:
    """The adjusted Rand index: 1 for the same partition, and 0 on average for a random one.

    >>> ari(["cat", "cat", "dog", "dog"], [1, 1, 0, 0])
    1.0
    """
    from sklearn.metrics import adjusted_rand_score

    return float(adjusted_rand_score(_numbered("truth", truth)[0], _numbered("labels", labels)[0]))


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def _matched(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.optimize import linear_sum_assignment  # slow to import, and nmi does without it

    return linear_sum_assignment(counts, maximize=True)


def _contingency(truth: Labels, labels: Labels) -> tuple[np.ndarray, list[Any], list[Any]]:
    """Counts (clusters x classes), the clusters and the classes."""
    columns, classes = _numbered("truth", truth)
    rows, clusters = _numbered("labels", labels)
    if len(rows) != len(columns):
        raise ValueError(f"truth has {len(columns)} entries and labels has {len(rows)}; give one each for every point")
    counts = np.bincount(rows * len(classes) + columns, minlength=len(clusters) * len(classes))
    return counts.reshape(len(clusters), len(classes)), clusters, classes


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
