"""Classifiers that train on probabilities, and the spaces of features that they read. Both are plain arrays.

A classifier's `fit` gives a model, and scores for the training rows. Where a model could learn a row by heart, that
row's score comes from the other rows alone.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import euclidean_distances

from knowclust.methods.diffusion import coordinates, embed, training_coordinates
from knowclust.methods.scaling import automatic_scaling, leading_axes
from knowclust.scores.inputs import dense

Model = dict[str, Any]  # its "kind", and what that kind needs
Fit = Callable[[np.ndarray], tuple[Model, np.ndarray]]
Classifier = Callable[[np.ndarray, np.ndarray, int], Fit]  # takes the features, the mask of named rows and a seed
Space = dict[str, Any]  # its "kind", and what that kind needs

_TREES = 60
_COMPONENTS, _LANDMARKS, _KERNEL_FEATURES = 100, 400, 200


def gaussians(shape: str, shrinkage: float = 0.0) -> Classifier:
    """Fitted to all rows, with a covariance that is "round" as in k-means, "shared", or each cluster's "own"."""

    def prepare(features: np.ndarray, named: np.ndarray, seed: int) -> Fit:
        n_rows, width = features.shape
        moments = None if shape == "round" else features.T @ features
        floor = (1e-3 * features.var(axis=0).mean() or 1.0) * np.eye(width)

        def shrunk(covariance: np.ndarray) -> np.ndarray:
            return (1 - shrinkage) * covariance + shrinkage * np.diag(covariance.diagonal()) + floor

        def fit(proba: np.ndarray) -> tuple[Model, np.ndarray]:
            sizes = proba.sum(axis=0) + 1e-3
            means = proba.T @ features / sizes[:, None]
            if moments is None:
                model = {"kind": "linear", "slopes": means.T, "offsets": -np.square(means).sum(axis=1) / 2}
                return model, scores(features, model)
            shared = shrunk((moments - (means.T * sizes) @ means) / n_rows)
            if shape == "shared":
                slopes = np.linalg.solve(shared, means.T)
                model = {
                    "kind": "linear",
                    "slopes": slopes,
                    "offsets": np.log(sizes) - (means.T * slopes).sum(axis=0) / 2,
                }
                return model, scores(features, model)
            roots = []
            for mean, size, weights in zip(means, sizes, proba.T, strict=True):
                own = shrunk((features.T * weights) @ features / size - np.outer(mean, mean))
                roots.append(np.linalg.inv(np.linalg.cholesky((size * own + 2 * shared) / (size + 2))).T)
            offsets = np.log(sizes) + np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
            model = {"kind": "quadratic", "means": means, "roots": np.array(roots), "offsets": offsets}
            return model, scores(features, model)

        return fit

    return prepare


def ridge(penalty: float) -> Classifier:
    """Ridge regression on the rows that the answers name."""

    def prepare(features: np.ndarray, named: np.ndarray, seed: int) -> Fit:
        middle = features[named].mean(axis=0)
        known = features[named] - middle
        gram = known.T @ known
        gram[np.diag_indices_from(gram)] += penalty * (gram.trace() / len(known) or 1)
        inverse = linalg.solve(gram, known.T, assume_a="pos")
        leverage = np.minimum((known * inverse.T).sum(axis=1) + 1 / len(known), 0.999)[:, None]

        def fit(proba: np.ndarray) -> tuple[Model, np.ndarray]:
            targets = proba[named]
            slopes = inverse @ targets
            model = {"kind": "linear", "slopes": slopes, "offsets": targets.mean(axis=0) - middle @ slopes}
            predicted = scores(features, model)
            predicted[named] = (predicted[named] - leverage * targets) / (1 - leverage)
            return model, predicted

        return fit

    return prepare


def forest(features: np.ndarray, named: np.ndarray, seed: int) -> Fit:
    """Randomised trees on the rows that the answers name."""

    def fit(proba: np.ndarray) -> tuple[Model, np.ndarray]:
        model, samples = trees(features[named], proba[named], seed, bootstrap=True)
        unseen = np.ones((len(features), _TREES))
        for tree, drawn in enumerate(samples):
            unseen[np.flatnonzero(named)[drawn], tree] = 0
        return model, _votes(features, model, unseen + 1e-9)

    return fit


def trees(features: np.ndarray, proba: np.ndarray, seed: int, **settings: Any) -> tuple[Model, list[np.ndarray]]:
    """Randomised trees as plain arrays, and the rows that each was grown on."""
    from sklearn.ensemble import ExtraTreesRegressor  # slow to import, and most fits grow none

    share = 0.5 if features.shape[1] <= 16 else "sqrt"
    grown = ExtraTreesRegressor(_TREES, max_features=share, random_state=seed, **settings)
    grown.fit(features, proba.squeeze())
    names = "children_left", "children_right", "feature", "threshold"
    parts = [tree.tree_ for tree in grown.estimators_]
    model: Model = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    model["values"] = np.concatenate([part.value[:, :, 0] for part in parts]).astype(np.float32)
    model |= {"kind": "forest", "roots": np.cumsum([0, *(part.node_count for part in parts[:-1])])}
    return model, grown.estimators_samples_


def scores(features: np.ndarray, model: Model) -> np.ndarray:
    """Rows x clusters, on the model's own scale; higher is likelier."""
    if model["kind"] == "linear":
        return features @ model["slopes"] + model["offsets"]
    if model["kind"] == "quadratic":
        whitened = ((features - mean) @ root for mean, root in zip(model["means"], model["roots"], strict=True))
        return model["offsets"] - np.column_stack([np.einsum("ij,ij->i", rows, rows) for rows in whitened]) / 2
    return _votes(features, model, np.ones((len(features), len(model["roots"]))))


def _votes(features: np.ndarray, model: Model, weights: np.ndarray) -> np.ndarray:
    """The log of the trees' mean answer, with a weight for each row and tree."""
    roots, features = model["roots"], features.astype(np.float32)
    nodes = np.tile(roots, (len(features), 1))
    rows, trees = np.nonzero(model["children_left"][nodes] >= 0)
    while len(rows):
        at = nodes[rows, trees]
        is_left = features[rows, model["feature"][at]] <= model["threshold"][at]
        at = nodes[rows, trees] = roots[trees] + np.where(
            is_left, model["children_left"][at], model["children_right"][at]
        )
        rows, trees = rows[inner := model["children_left"][at] >= 0], trees[inner]
    votes = np.einsum("it,itk->ik", weights, model["values"][nodes]) / weights.sum(axis=1, keepdims=True)
    return np.log(votes + 0.1 / votes.shape[1])


def linear_space(X: Any, rescaled: bool, seed: int) -> Space:
    """The columns, or the principal components of many, with a mean squared length of 1."""
    mean, factor = automatic_scaling(X)
    factor = factor if rescaled else np.ones(len(mean))
    is_wide = len(mean) > _COMPONENTS
    axes = leading_axes(X, mean, factor, _COMPONENTS, passes=3, seed=seed) if is_wide else np.diag(factor)
    space = {"kind": "linear", "mean": mean, "axes": axes}
    return space | {"axes": axes / (np.sqrt(features(X, space).var(axis=0).sum()) or 1)}


def kernel_space(X: Any, linear: Space, metric: str, quantile: float, generator: np.random.Generator) -> Space:
    """Nyström features of exp(-distance / width), where the width is this quantile of the distances."""
    landmarks = np.unique(features(X[generator.permutation(X.shape[0])[:_LANDMARKS]], linear), axis=0)
    distances = _distances(landmarks, landmarks, metric)
    width = np.quantile(distances[np.triu_indices(len(landmarks), 1)], quantile) if len(landmarks) > 1 else 1.0
    values, vectors = linalg.eigh(np.exp(-distances / (width or 1)))
    kept = np.flatnonzero(values > 1e-4 * values[-1])[-_KERNEL_FEATURES:]
    axes = vectors[:, kept] / np.sqrt(values[kept])
    return {
        "kind": "kernel",
        "linear": linear,
        "landmarks": landmarks,
        "metric": metric,
        "quantile": quantile,
        "width": width or 1,
        "axes": axes,
    }


def graph_space(X: Any, n_neighbors: int, n_clusters: int, seed: int) -> tuple[Space, np.ndarray]:
    """GraphLK's diffusion coordinates, and those of `X` itself, which need no search."""
    embedding = embed(X, True, n_neighbors, max(min(100, X.shape[0] // 6), 2 * n_clusters), n_clusters, seed)
    width = sum(graph["coordinates"].shape[1] for graph in embedding["graphs"])
    space = {"kind": "graph", "embedding": embedding, "width": width}
    return space, training_coordinates(embedding)[:, :width] / np.sqrt(2)


def features(X: Any, space: Space) -> np.ndarray:
    if space["kind"] == "graph":
        return coordinates(X, space["embedding"])[:, : space["width"]] / np.sqrt(2)
    if space["kind"] == "kernel":
        distances = _distances(features(X, space["linear"]), space["landmarks"], space["metric"])
        return np.exp(-distances / space["width"]) @ space["axes"]
    if sparse.issparse(X):
        return dense(X @ space["axes"]) - space["mean"] @ space["axes"]
    return (X - space["mean"]) @ space["axes"]


def _distances(rows: np.ndarray, landmarks: np.ndarray, metric: str) -> np.ndarray:
    if metric == "sqeuclidean":
        return euclidean_distances(rows, landmarks, squared=True)
    return cdist(rows, landmarks, metric)
