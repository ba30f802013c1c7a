"""The ways of seeing the rows that the classifiers use. Each is fitted as plain arrays."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import euclidean_distances

from knowclust.methods.graph.embedding import coordinates, embed, training_coordinates
from knowclust.methods.scaling import automatic_scaling, principal_axes
from knowclust.scores.inputs import dense

Space = dict[str, Any]  # its "kind", and what that kind needs

_COMPONENTS, _LANDMARKS, _KERNEL_FEATURES = 100, 400, 200


def linear_space(X: Any, rescaled: bool, seed: int) -> Space:
    """The columns, or the principal components of many, with a mean squared length of 1."""
    mean, factor = automatic_scaling(X)
    factor = factor if rescaled else np.ones(len(mean))
    axes = principal_axes(X, mean, factor, _COMPONENTS, seed)[1] if len(mean) > _COMPONENTS else np.diag(factor)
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
