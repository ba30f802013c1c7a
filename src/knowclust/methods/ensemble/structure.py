"""What the rows alone say: whether their groups are compact, or are told apart only by who is near whom."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from knowclust.methods.ensemble.members import GRAPH, K_MEANS, Member, Views
from knowclust.methods.graph.neighbours import nearest_neighbours

_FEWEST_ROWS, _SAMPLED_ROWS = 100, 5000
_NEIGHBOURS, _CLEAR_GAIN, _LEAST_CUT, _MOST_FLAGS = 10, 0.6, 0.01, 0.2


@dataclass(frozen=True)
class Structure:
    """Each cut is the share of neighbours that the clusters separate, over the share that chance would."""

    k_means_cut: float
    graph_cut: float

    @property
    def member(self) -> Member:
        """The graph's clusters are made to cut little, so they must win clearly."""
        is_clear = self.k_means_cut > _LEAST_CUT and self.graph_cut < _CLEAR_GAIN * self.k_means_cut
        return GRAPH if is_clear else K_MEANS


def structure_of(X: Any, n_clusters: int, seed: int) -> Structure:
    rows = np.sort(np.random.default_rng(seed).permutation(X.shape[0])[:_SAMPLED_ROWS])
    return structure_in(Views(X[rows], np.arange(len(rows)), n_clusters, seed), n_clusters)


def structure_in(views: Views, n_clusters: int) -> Structure:
    """Both cuts are NaN where a neighbour graph would mislead."""
    if len(views.rows) < max(_FEWEST_ROWS, 10 * n_clusters) or n_clusters < 2 or _has_many_flags(views):
        return Structure(np.nan, np.nan)
    points, first = np.unique(views["given"], axis=0, return_index=True)
    if len(points) < _FEWEST_ROWS:
        return Structure(np.nan, np.nan)
    neighbours = nearest_neighbours(points, _NEIGHBOURS, views.seed)[0]

    def cut(space: str) -> float:
        labels = views.k_means(space, n_clusters)[first]
        chance = 1 - np.square(np.bincount(labels) / len(labels)).sum()
        return float((labels[neighbours] != labels[:, None]).mean() / chance) if chance else 1.0

    k_means_cut = cut("given")
    return Structure(k_means_cut, cut("graph") if k_means_cut > _LEAST_CUT else np.nan)


def _has_many_flags(views: Views) -> bool:
    """Columns with a few values, such as categories, break the graph into pieces, of which any union cuts nothing."""
    sample = views.X[views.rows[:: len(views.rows) // 500 + 1]]
    if not isinstance(sample, np.ndarray):
        return False
    n_values = 1 + (np.diff(np.sort(sample, axis=0), axis=0) != 0).sum(axis=0)
    spread = sample.var(axis=0)
    return bool(spread[n_values <= 4].sum() > _MOST_FLAGS * spread.sum())
