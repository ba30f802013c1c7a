"""All that GraphLK computes before it reads the constraints, and the summary of it that places new rows."""

from typing import Any, TypedDict

import numpy as np

from knowclust.methods.graph.diffusion import diffusion_coordinates, edge_weights, edges
from knowclust.methods.graph.neighbours import nearest_neighbours, search
from knowclust.methods.graph.views import Projection, fit_projection, views
from knowclust.methods.prototypes import group_means, prototype_groups

_NEAREST_PROTOTYPES = 10


class Graph(TypedDict):
    """The distinct rows in one view, their neighbours, and their diffusion coordinates."""

    points: np.ndarray
    neighbours: np.ndarray
    coordinates: np.ndarray


class Embedding(TypedDict):
    projection: Projection
    graphs: list[Graph]
    node_of: np.ndarray  # each training row's place among the distinct rows
    seed: int


class Summary(TypedDict):
    """An embedding with prototypes in place of the rows, and without their neighbours."""

    projection: Projection
    graphs: list[dict[str, np.ndarray]]
    check: np.ndarray  # the `weighted_sum` of all rows in the last view
    seed: int


def embed(X: Any, scaled: bool, n_neighbors: int, n_modes: int, n_clusters: int, seed: int) -> Embedding:
    projection = fit_projection(X, scaled, seed)
    geometries = views(X, projection)
    # Duplicates are one node, or they would fill each other's lists and fall out of the graph.
    _, first, node_of = np.unique(geometries[-1].round(9), axis=0, return_index=True, return_inverse=True)
    graphs = [_graph(points[first], n_neighbors, n_modes, n_clusters, seed) for points in geometries]
    return Embedding(projection=projection, graphs=graphs, node_of=node_of, seed=seed)


def _graph(points: np.ndarray, n_neighbors: int, n_modes: int, n_clusters: int, seed: int) -> Graph:
    if len(points) > 1:
        neighbours, distances = nearest_neighbours(points, n_neighbors, seed)
    else:
        neighbours, distances = np.zeros((1, 1), np.int64), np.zeros((1, 1))
    graph = edges(neighbours, edge_weights(distances), len(points))
    return Graph(
        points=points.astype(np.float32),
        neighbours=neighbours.astype(np.int32),
        coordinates=diffusion_coordinates(graph, n_modes, n_clusters, seed).astype(np.float32),
    )


def training_coordinates(embedding: Embedding) -> np.ndarray:
    """Each graph's diffusion coordinates, then the last view's components: training rows x coordinates."""
    graphs = embedding["graphs"]
    return np.hstack([*(graph["coordinates"] for graph in graphs), graphs[-1]["points"]])[embedding["node_of"]]


def nearby_rows(embedding: Embedding) -> np.ndarray:
    """For each training row, its neighbours in every graph, and the row itself as often again."""
    node_of = embedding["node_of"]
    row_of = np.unique(node_of, return_index=True)[1]
    others = row_of[np.hstack([graph["neighbours"] for graph in embedding["graphs"]])[node_of]]
    return np.hstack([others, np.indices(others.shape)[0]])


def summarised(embedding: Embedding, labels: np.ndarray) -> Summary:
    """`labels` are the training rows' clusters, which the prototypes do not mix."""
    node_of, seed = embedding["node_of"], embedding["seed"]
    groups = prototype_groups(np.hstack([graph["points"] for graph in embedding["graphs"]])[node_of], labels, seed)

    def averaged(values: np.ndarray) -> np.ndarray:
        return group_means(values[node_of], groups).astype(np.float32)

    graphs = [
        {"points": averaged(graph["points"]), "coordinates": averaged(graph["coordinates"])}
        for graph in embedding["graphs"]
    ]
    check = weighted_sum(embedding["graphs"][-1]["points"][node_of])
    return Summary(projection=embedding["projection"], graphs=graphs, check=check, seed=seed)


def coordinates(X: Any, embedding: Embedding | Summary) -> np.ndarray:
    """The coordinates of any rows, interpolated between the nearest training rows or prototypes."""
    geometries, blocks = views(X, embedding["projection"]), []
    graphs: list[Any] = embedding["graphs"]
    for queries, graph in zip(geometries, graphs, strict=True):
        points = graph["points"]
        count = graph["neighbours"].shape[1] if "neighbours" in graph else min(_NEAREST_PROTOTYPES, len(points))
        found, _ = search(points, queries.astype(np.float32), count, embedding["seed"])
        # The search's own distances are too coarse near zero.
        squares = np.column_stack([np.square(queries - points[column]).sum(axis=1) for column in found.T])
        weights = edge_weights(np.sqrt(squares)) / (squares + 1e-30)
        blocks.append(edges(found, weights / weights.sum(axis=1, keepdims=True), len(points)) @ graph["coordinates"])
    return np.hstack([*blocks, geometries[-1]], dtype=np.float32)


def weighted_sum(points: np.ndarray) -> np.ndarray:
    """It changes with any row and with their order, but unlike a hash it bears rounding."""
    return np.random.default_rng(0).uniform(1, 2, len(points)) @ points


def is_of(X: Any, summary: Summary) -> bool:
    """Whether these are the training rows, in their order."""
    if X.shape[1] != len(summary["projection"]["axes"]):
        return False
    return np.allclose(weighted_sum(views(X, summary["projection"])[-1]), summary["check"], rtol=0, atol=1e-3)
