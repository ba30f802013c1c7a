"""Clustering on a neighbour graph, with logical knowledge: diffusion coordinates and a head on the semantic loss."""

import sys
import time
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax
from sklearn.utils.validation import check_is_fitted

from knowclust.arguments import one_of, whole_number
from knowclust.constraints import ConstraintSet
from knowclust.methods.base import TransformingClusterer
from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.enforce import EnforceMixin
from knowclust.methods.graph.embedding import (
    Embedding,
    coordinates,
    embed,
    is_of,
    nearby_rows,
    summarised,
    training_coordinates,
)
from knowclust.methods.graph.search import best_head


@inherit_docs
@dataclass(eq=False, repr=False)
class GraphLK(TransformingClusterer, EnforceMixin):
    """Trains a linear softmax head on the diffusion coordinates of a neighbour graph.

    It learns from formulas, hard or Soft, and from Size and Share, and outvotes a few wrong formulas. It also takes
    `enforce` from `EnforceMixin`.

    Parameters
    ----------
    init : fitted GraphLK or None
        One fitted on the same rows, in the same order. It lends its graphs and coordinates, which are most of the work,
        so the next three settings have no effect. Its head is not used. A saved model holds no graphs, so the first fit
        from it builds the same ones again.
    scale : {"auto", "none"}
        "auto" takes roots of amounts such as pixels or counts, and evens out mixed units. "none" only centres.
    n_neighbors : int
        The edges from each row.
    n_components : int
        The diffusion coordinates from each graph; at least twice `n_clusters` are kept.
    n_init : int
        The restarts of the head.
    max_iter : int
        The Adam steps in each stage of training.
    verbose : bool
        Print the time of the graph and of the head.

    Attributes
    ----------
    coef_ : ndarray of shape (n_clusters, n_coordinates)
        The head.
    embedding_ : dict
        The projection, and the prototypes with their coordinates. Each averages five near rows or more.
    graph_settings_ : dict
        What the graphs were built with, here or in `init`.
    log_proba_ : ndarray of shape (n_samples, n_clusters)
        For the training rows, from their own coordinates. `save` leaves it out.
    n_iter_ : int
        The steps in each stage.
    pretrain_seconds_, fit_seconds_ : float
        The time of the graphs and coordinates, here or in `init`, and of the head, without `refine`.

    Notes
    -----
    **Features.** Data counts as amounts if no entry is negative, and it has 50 or more columns of like ranges, or over
    1,024 of any. Amounts get square roots, and then rows of length 1. Other data is scaled as in `SDAEKMeans`. Up to
    100 principal components are kept, by a truncated SVD beyond 1,024 columns. One graph is built on the first 50, by
    angle beyond 1,024 columns. Another is built on all, each divided by the square root of its standard deviation, by
    angle from 50 columns. The head reads both graphs' coordinates and the latter components. A new row's coordinates
    are interpolated between its nearest prototypes, so on a boundary `predict` can differ from `labels_`.

    **Neighbours** are exact up to 10,000 distinct rows, and come from a faiss inverted file beyond that. On macOS and
    Windows, where faiss and torch cannot share a process, they are always exact, in a time that grows with the square
    of the rows. A graph may be in pieces.

    **The loss** of a formula with score s is -log(d + (1 - 2d) s), times its Soft weight. It is bounded, so the data
    and the other constraints can outvote a wrong one, even a hard one. The doubt d is 0.05 in the restarts, and then
    1.5 times the share of the formulas that the best restart breaks, within 0.05 to 0.25. A prior adds weight decay,
    and rewards confident rows and clusters of like size.

    **Training** has four stages, on the CPU. One head starts from spectral clustering and the others from k-means, and
    the one with the lowest objective goes on. Given four formulas or more, it goes on under six priors, each weighted
    by how well it predicts held-out formulas in four folds. A head is trained under each prior on all formulas, and the
    heads are averaged with those weights. Until then, each constrained row is replaced by a random neighbour half of
    the time, which spreads the constraints along the graphs. The average finally learns the formulas on their own rows,
    and any Size and Share. Clusters are renumbered to suit `In`, or else a Size with bounds for each cluster.

    **Limits.** With few formulas or none, the prior prefers clusters of like size. The head is smooth, so a single
    constraint against the data usually stays violated without `enforce`. Counts over more than 2,048 rows are sampled,
    and met only within the slack that `SemanticLoss` describes.

    Examples
    --------
    >>> from knowclust import In
    >>> X = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]
    >>> GraphLK(2, n_neighbors=2, max_iter=20, random_state=0).fit_predict(X, constraints=In(0, [1])).tolist()
    [1, 1, 1, 0, 0, 0]
    """

    n_clusters: int = 8
    _: KW_ONLY
    init: "GraphLK | None" = None
    enforce: bool = False
    scale: str = "auto"
    n_neighbors: int = 10
    n_components: int = 100
    n_init: int = 8
    max_iter: int = 100
    verbose: bool = False
    random_state: int | np.random.RandomState | None = None

    _graphs = None  # of the training rows, so they are never saved

    def _fit(self, X: Any, constraints: ConstraintSet, seed: int) -> None:
        n_init, steps = whole_number("n_init", self.n_init, 1), whole_number("max_iter", self.max_iter, 1)
        learned = self._learned(constraints, X.shape[0])
        self._graphs, self.graph_settings_, self.pretrain_seconds_ = self._embedding(X, seed)
        self._say(f"graph and coordinates took {self.pretrain_seconds_:.1f} s")

        began = time.perf_counter()
        features, generator = training_coordinates(self._graphs), np.random.default_rng(seed)
        nearby = nearby_rows(self._graphs)
        self.coef_ = best_head(features, nearby, learned, int(self.n_clusters), n_init, steps, generator)
        self.log_proba_ = self._log_proba(features)
        self.embedding_ = summarised(self._graphs, self.log_proba_.argmax(axis=1))
        self.fit_seconds_, self.n_iter_ = time.perf_counter() - began, steps
        self._say(f"the head took {self.fit_seconds_:.1f} s")
        self._set_labels(self.log_proba_, constraints)

    def transform(self, X: Any) -> np.ndarray:
        return coordinates(self._new_rows(X), self.embedding_)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return self._log_proba(np.asarray(self.transform(X)))

    def _beliefs(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and coordinates for `suggest_pairs`. The graphs show a single row's doubt, so they go first."""
        places = coordinates(self._new_rows(X), self._graphs or self.embedding_)
        return np.exp(self._log_proba(places)), places

    def _embedding(self, X: Any, seed: int) -> tuple[Embedding, dict[str, Any], float]:
        """The graphs and coordinates, their settings, and the seconds that they took, here or in `init`."""
        if self.init is None:
            settings, began = self._graph_settings(seed), time.perf_counter()
            return embed(X, **settings), settings, time.perf_counter() - began
        if not isinstance(self.init, GraphLK):
            raise TypeError(f"init must be a fitted GraphLK or None, not a {type(self.init).__name__}")
        check_is_fitted(self.init, msg="init must be fitted already: pass GraphLK(...).fit(X)")
        if X.shape[0] != len(self.init.labels_) or not is_of(X, self.init.embedding_):
            raise ValueError("init was fitted on other rows than X; give the same rows in the same order, or no init")
        if self.init._graphs is None:
            self.init._graphs = embed(X, **self.init.graph_settings_)
        return self.init._graphs, self.init.graph_settings_, self.init.pretrain_seconds_

    def _graph_settings(self, seed: int) -> dict[str, Any]:
        return {
            "scaled": one_of("scale", self.scale, ("auto", "none")) == "auto",
            "n_neighbors": whole_number("n_neighbors", self.n_neighbors, 1),
            "n_modes": max(whole_number("n_components", self.n_components, 1), 2 * int(self.n_clusters)),
            "n_clusters": int(self.n_clusters),
            "seed": seed,
        }

    def _log_proba(self, features: np.ndarray) -> np.ndarray:
        return log_softmax(features @ self.coef_.T.astype(np.float64), axis=1)

    def _say(self, news: str) -> None:
        if self.verbose:
            print(f"GraphLK: {news}", file=sys.stderr)

    @property
    def _n_features_out(self) -> int:
        return self.coef_.shape[1]
