"""The ensemble's members: each is a classifier in one space of features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from knowclust.methods.ensemble.classifiers import Classifier, forest, gaussians, ridge
from knowclust.methods.ensemble.spaces import Space, features, graph_space, kernel_space, linear_space


@dataclass(frozen=True)
class Member:
    name: str
    space: str
    classifier: Classifier
    starts: tuple[str, ...]  # the spaces whose k-means it starts from, or "random"; with none it only joins the blend

    @property
    def scores_quickly(self) -> bool:
        return self.space not in _NEIGHBOURS and self.classifier is not forest

    @property
    def holds_means(self) -> bool:
        return self in (K_MEANS, GRAPH, METRIC, OWN_METRICS)


K_MEANS = Member("k-means", "given", gaussians("round"), ("given",))
GRAPH = Member("k-means on the graph", "graph", gaussians("round"), ("graph",))
METRIC = Member("learned metric", "scaled", gaussians("shared", 0.3), ("scaled", "graph"))
OWN_METRICS = Member("a metric for each cluster", "scaled", gaussians("own", 0.7), ("scaled", "graph"))
KERNEL = Member("Gaussian kernel", "gaussian", ridge(1.0), ("scaled", "graph", "random"))
MEMBERS = [
    K_MEANS,
    GRAPH,
    METRIC,
    KERNEL,
    Member("graph of 10 neighbours", "graph", ridge(1.0), ("scaled", "graph", "random")),
    Member("linear classifier", "scaled", ridge(2.0), ("scaled", "graph", "random")),
    Member("Laplace kernel", "laplace", ridge(1.0), ("scaled", "graph", "random")),
    Member("narrow Gaussian kernel", "narrow", ridge(1.0), ("scaled", "graph", "random")),
    Member("graph of 4 neighbours", "sparse graph", ridge(1.0), ("scaled", "sparse graph", "random")),
    OWN_METRICS,
    Member("randomised trees", "scaled", forest, ()),
]

_KERNELS = {"gaussian": ("sqeuclidean", 0.3), "laplace": ("cityblock", 0.3), "narrow": ("sqeuclidean", 0.03)}
_NEIGHBOURS = {"graph": 10, "sparse graph": 4}
_MOST_GRAPH_ROWS, _SAMPLED_GRAPH_ROWS = 80_000, 20_000


class Views:
    """The spaces, and the features of the sampled `rows` in each. Each is made when it is first needed."""

    def __init__(self, X: Any, rows: np.ndarray, n_clusters: int, seed: int) -> None:
        self.X, self.rows, self.seed, self._n_clusters = X, rows, seed, n_clusters
        self.spaces: dict[str, Space] = {}
        self.whole: dict[str, np.ndarray] = {}  # the features of all rows, where they came at no cost
        self.graph_rows: dict[str, np.ndarray] = {}  # the rows that each graph joins
        self._features: dict[str, np.ndarray] = {}
        self._starts: dict[tuple[str, int], np.ndarray] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._features:
            sample, generator = self.X[self.rows], np.random.default_rng(self.seed)
            if name in _NEIGHBOURS:
                self._add_graph(name, generator)
            elif name in _KERNELS:
                self["scaled"]
                self.spaces[name] = kernel_space(sample, self.spaces["scaled"], *_KERNELS[name], generator)
            else:
                self.spaces[name] = linear_space(sample, name == "scaled", self.seed)
            found = self.whole[name][self.rows] if name in self.whole else features(sample, self.spaces[name])
            self._features[name] = found.astype(np.float64)
        return self._features[name]

    def k_means(self, name: str, n_clusters: int) -> np.ndarray:
        """Labels from this space alone."""
        if (name, n_clusters) not in self._starts:
            points = self[name]
            distinct = len(np.unique(points.round(6), axis=0))
            model = KMeans(min(n_clusters, distinct), n_init=4 if n_clusters < 5 else 10, random_state=self.seed)
            self._starts[name, n_clusters] = model.fit_predict(points)
        return self._starts[name, n_clusters]

    def _add_graph(self, name: str, generator: np.random.Generator) -> None:
        n_rows = self.X.shape[0]
        rows = np.arange(n_rows)
        if n_rows <= _MOST_GRAPH_ROWS:
            self.spaces[name], self.whole[name] = graph_space(self.X, _NEIGHBOURS[name], self._n_clusters, self.seed)
        else:
            rows = np.union1d(self.rows, generator.choice(n_rows, _SAMPLED_GRAPH_ROWS, replace=False))
            self.spaces[name] = graph_space(self.X[rows], _NEIGHBOURS[name], self._n_clusters, self.seed)[0]
        self.graph_rows[name] = rows
