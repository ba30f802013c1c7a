"""The ensemble's members, each a classifier in one space of features, and which of them the rows alone speak for.

For new rows a member is fitted again to averages of rows, so that a saved ensemble holds no training row.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from knowclust.methods.diffusion import summarised, training_coordinates
from knowclust.methods.ensemble.classifiers import (
    Classifier,
    Model,
    Space,
    features,
    forest,
    gaussians,
    graph_space,
    kernel_space,
    linear_space,
    ridge,
    scores,
    trees,
)
from knowclust.methods.neighbours import nearest_neighbours
from knowclust.methods.prototypes import FEWEST_ROWS, group_means, pooled_labels, prototype_groups

_FEWEST_ROWS, _SAMPLED_ROWS = 100, 5000  # for judging the structure
_CUT_NEIGHBOURS, _CLEAR_GAIN, _LEAST_CUT, _MOST_FLAGS = 10, 0.6, 0.01, 0.2
_COPYING_PENALTY = 1e-3  # the scores that are copied have no noise


@dataclass(frozen=True)
class Member:
    name: str
    space: str
    classifier: Classifier | None  # None if it is not self-trained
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
HEAD = Member("GraphLK", "graph and components", None, ())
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
MANY_ROWS = 80_000  # with more, scoring them all by a graph or a forest would cost more than the training
_SAMPLED_GRAPH_ROWS = 20_000


class SampledRows:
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
            X, generator = self.X[self.rows], np.random.default_rng(self.seed)
            if name in _NEIGHBOURS:
                self._add_graph(name, generator)
            elif name == HEAD.space:
                self["graph"]
                self.whole[name] = training_coordinates(self.spaces["graph"]["embedding"]) / np.float32(np.sqrt(2))
                self.spaces[name] = self.spaces["graph"] | {"width": self.whole[name].shape[1]}
                self.graph_rows[name] = self.graph_rows["graph"]
            elif name in _KERNELS:
                self["scaled"]
                self.spaces[name] = kernel_space(X, self.spaces["scaled"], *_KERNELS[name], generator)
            else:
                self.spaces[name] = linear_space(X, name == "scaled", self.seed)
            found = self.whole[name][self.rows] if name in self.whole else features(X, self.spaces[name])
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
        if n_rows <= MANY_ROWS:
            self.spaces[name], self.whole[name] = graph_space(self.X, _NEIGHBOURS[name], self._n_clusters, self.seed)
        else:
            rows = np.union1d(self.rows, generator.choice(n_rows, _SAMPLED_GRAPH_ROWS, replace=False))
            self.spaces[name] = graph_space(self.X[rows], _NEIGHBOURS[name], self._n_clusters, self.seed)[0]
        self.graph_rows[name] = rows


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
    return structure_in(SampledRows(X[rows], np.arange(len(rows)), n_clusters, seed), n_clusters)


def structure_in(sample: SampledRows, n_clusters: int) -> Structure:
    """Both cuts are NaN where a neighbour graph would mislead."""
    if len(sample.rows) < max(_FEWEST_ROWS, 10 * n_clusters) or n_clusters < 2 or _has_many_flags(sample):
        return Structure(np.nan, np.nan)
    points, first = np.unique(sample["given"], axis=0, return_index=True)
    if len(points) < _FEWEST_ROWS:
        return Structure(np.nan, np.nan)
    neighbours = nearest_neighbours(points, _CUT_NEIGHBOURS, sample.seed)[0]

    def cut(space: str) -> float:
        labels = sample.k_means(space, n_clusters)[first]
        chance = 1 - np.square(np.bincount(labels) / len(labels)).sum()
        return float((labels[neighbours] != labels[:, None]).mean() / chance) if chance else 1.0

    k_means_cut = cut("given")
    return Structure(k_means_cut, cut("graph") if k_means_cut > _LEAST_CUT else np.nan)


def _has_many_flags(sample: SampledRows) -> bool:
    """Columns with a few values, such as categories, break the graph into pieces, of which any union cuts nothing."""
    some = sample.X[sample.rows[:: len(sample.rows) // 500 + 1]]
    if not isinstance(some, np.ndarray):
        return False
    n_values = 1 + (np.diff(np.sort(some, axis=0), axis=0) != 0).sum(axis=0)
    spread = some.var(axis=0)
    return bool(spread[n_values <= 4].sum() > _MOST_FLAGS * spread.sum())


def summarised_members(
    models: dict[Member, dict[str, Any]], sample: SampledRows, labels: np.ndarray
) -> tuple[list[dict[str, Any]], dict[str, Space]]:
    """The members and their spaces. `labels` are those of all rows."""
    spaces = {member.space: _space(member.space, sample, labels) for member in models}
    return [
        own | {"model": _model(member, own["model"], spaces[member.space], sample)} for member, own in models.items()
    ], spaces


def _space(name: str, sample: SampledRows, labels: np.ndarray) -> Space:
    space = sample.spaces[name]
    if space["kind"] == "graph":
        return space | {"embedding": summarised(space["embedding"], labels[sample.graph_rows[name]])}
    if space["kind"] == "kernel":
        groups = prototype_groups(sample["scaled"], labels[sample.rows], sample.seed)
        prototypes, generator = group_means(sample.X[sample.rows], groups), np.random.default_rng(sample.seed)
        return kernel_space(prototypes, space["linear"], space["metric"], space["quantile"], generator)
    return space


def _model(member: Member, model: Model, space: Space, sample: SampledRows) -> Model:
    """A kernel or a forest is fitted again, to the scores that it gave to the sampled rows."""
    seen, everyone = sample[member.space], np.ones(len(sample.rows), bool)
    given = scores(seen, model)
    if space["kind"] == "kernel":
        return ridge(_COPYING_PENALTY)(features(sample.X[sample.rows], space), everyone, sample.seed)(given)[0]
    if model["kind"] == "forest":
        votes = np.exp(given) - 0.1 / given.shape[1]
        return trees(seen, votes, sample.seed, min_samples_leaf=FEWEST_ROWS)[0]
    labels = given.argmax(axis=1)
    least = max(2, min(FEWEST_ROWS, len(labels) // given.shape[1]))
    if member.holds_means and (labels != (pooled := pooled_labels(seen, labels, least))).any():
        assert member.classifier is not None
        return member.classifier(seen, everyone, sample.seed)(np.eye(given.shape[1])[pooled])[0]
    return model
