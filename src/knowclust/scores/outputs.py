"""Scores from what a classifier or a hard clustering puts out."""

from typing import Any

import numpy as np

from knowclust.arguments import matrix, refuse_entries
from knowclust.scores.inputs import cluster_numbers, shares

_SUM_SLACK = 0.05  # passes half precision, and tables printed to two decimals


def from_probabilities(probabilities: Any) -> np.ndarray:
    """A classifier's probabilities, checked and rid of rounding.

    Parameters
    ----------
    probabilities : array of shape (n_points, n_clusters)
        Refused if an entry is negative, or if a row's sum is more than 0.05 from 1.

    Returns
    -------
    ndarray of shape (n_points, n_clusters)
        Rows that sum to 1: a `proba` for `refine`.

    Examples
    --------
    >>> from_probabilities([[0.49, 0.49]]).tolist()
    [[0.5, 0.5]]
    """
    table = matrix("probabilities", probabilities)
    refuse_entries("probabilities", table, table < 0, "for logits or log-probabilities use from_logits")
    totals = table.sum(axis=1)
    if (wrong := np.abs(totals - 1) > _SUM_SLACK).any():
        raise ValueError(
            f"row {wrong.argmax()} of probabilities sums to {totals[wrong][0]:g}, not 1; "
            "divide each row by its sum, or for logits use from_logits"
        )
    return shares(table)


def from_logits(logits: Any) -> np.ndarray:
    """The softmax of each row.

    Parameters
    ----------
    logits : array of shape (n_points, n_clusters)
        Logits or log-probabilities. -inf stands for probability 0.

    Returns
    -------
    ndarray of shape (n_points, n_clusters)
        Rows that sum to 1: a `proba` for `refine`.

    Examples
    --------
    >>> from_logits([[1000.0, 1000.0, -np.inf]]).tolist()
    [[0.5, 0.5, 0.0]]
    """
    table = matrix("logits", logits)
    highest = table.max(axis=1, keepdims=True)
    refuse_entries("logits", table, np.isinf(highest) & (table == highest), "a row's largest entry must be finite")
    return shares(np.exp(table - highest))


def from_labels(labels: Any, n_clusters: int | None = None) -> np.ndarray:
    """1 for each point's own cluster and 0 for the others. Noise has no preference.

    Parameters
    ----------
    labels : array of int of shape (n_points,)
        Each point's cluster, or -1 for noise.
    n_clusters : int, optional
        By default, the largest label plus 1.

    Returns
    -------
    ndarray of shape (n_points, n_clusters)
        With 1 minus this as its `cost`, `refine` changes as few labels as it can: the thesis's MCM.

    Examples
    --------
    >>> from_labels([1, -1, 0]).tolist()
    [[0.0, 1.0], [0.5, 0.5], [1.0, 0.0]]
    """
    labels, n_clusters = cluster_numbers(labels, n_clusters)
    return shares(labels[:, None] == np.arange(n_clusters))
