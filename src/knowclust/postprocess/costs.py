"""The cost of each cluster for each point, from whichever form the user has it in."""

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import matrix, refuse_entries, whole_number
from knowclust.scores.inputs import cluster_numbers

_ROUNDING = 1e-5  # float32 probabilities can pass 1 a little
MANY_CLUSTERS = 128  # from here on, a problem that has no costs is solved without a table


def no_costs(n_points: int, n_clusters: int) -> np.ndarray:
    """A table of zeros. For many clusters it is blank: it has the shape, but takes no memory."""
    shape = n_points, n_clusters
    return np.broadcast_to(0.0, shape) if n_clusters >= MANY_CLUSTERS else np.zeros(shape)


def is_blank(cost: np.ndarray) -> bool:
    """Whether this is such a table, of which nobody should read every entry."""
    return cost.strides == (0, 0) and cost.size > 0 and cost[0, 0] == 0


def cost_matrix(
    proba: ArrayLike | None, cost: ArrayLike | None, labels: ArrayLike | None, n_clusters: int | None, named: int
) -> np.ndarray:
    """Points x clusters. `named` is how many clusters the constraints speak of."""
    given = [name for name, value in {"proba": proba, "cost": cost, "labels": labels}.items() if value is not None]
    if len(given) != 1:
        raise ValueError(f"give exactly one of proba=, cost= and labels=; got {' and '.join(given) or 'none'}")
    if n_clusters is not None:
        n_clusters = whole_number("n_clusters", n_clusters, 1)
    if labels is not None:
        return _changes(labels, n_clusters, named)
    if proba is not None:
        proba = matrix("proba", proba)
        outside = (proba < 0) | (proba > 1 + _ROUNDING)
        refuse_entries("proba", proba, outside, "probabilities lie between 0 and 1; pass other scores as cost=")
        table = -np.log(np.maximum(proba, np.finfo(float).smallest_subnormal))
    else:
        table = matrix("cost", cost)
        refuse_entries("cost", table, np.isneginf(table), "to force a cluster use In, or give the others cost inf")
    if n_clusters not in (None, table.shape[1]):
        raise ValueError(f"{given[0]} has {table.shape[1]} columns, but n_clusters is {n_clusters}; leave it out")
    return table


def with_noise_column(table: np.ndarray, labels: ArrayLike) -> np.ndarray:
    """The costs of changing `labels`, and last that of being noise: free for the rows that are, forbidden to others."""
    is_noise = np.asarray(labels) == -1
    return np.column_stack([table + is_noise[:, None], np.where(is_noise, 0, np.inf)])


def _changes(labels: ArrayLike, n_clusters: int | None, named: int) -> np.ndarray:
    """Leaving one's cluster costs 1; noise (-1) goes anywhere for nothing."""
    clusters, shown = cluster_numbers(labels, n_clusters)
    own = clusters[:, None]
    return ((own != np.arange(n_clusters or max(shown, named))) & (own >= 0)).astype(float)
