"""Diffusion coordinates, for GraphLK and PairEnsemble: all that they compute before they read the constraints.

The rows are projected into two geometries. Each gets a neighbour graph, and the slowest modes of a random walk on it
are the coordinates. A summary, with prototypes in place of the rows, places new rows.
"""

from typing import Any, TypedDict

import numpy as np
from scipy import linalg, sparse
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from knowclust.methods.neighbours import nearest_neighbours, search
from knowclust.methods.prototypes import group_means, prototype_groups
from knowclust.methods.scaling import WIDE, are_alike, automatic_scaling, principal_axes
from knowclust.scores.inputs import dense

_PLAIN_COMPONENTS, _COMPONENTS = 50, 100
_MANY_COLUMNS = 50  # from here on, a row's direction says more than its length
_CHUNK_ROWS = 4096
_NEAREST_PROTOTYPES = 10
_DENSE_UP_TO = 1000  # rows; a larger graph's modes are found by iteration
_ROUNDS, _DEGREE = 3, 16  # of that iteration


class Projection(TypedDict):
    """The components of X are `prepared(X) @ axes - centre`, and `spreads` are their standard deviations."""

    rooted: bool
    axes: np.ndarray
    centre: np.ndarray
    spreads: np.ndarray


def fit_projection(X: Any, scaled: bool, seed: int) -> Projection:
    rooted = scaled and _holds_amounts(X)
    X = _prepared(X, rooted)
    mean, factor = automatic_scaling(X)
    if rooted or not scaled:
        factor = np.ones_like(factor)
    variances, axes = principal_axes(X, mean, factor, _COMPONENTS, seed)
    unit = np.sqrt(variances.sum()) or 1.0
    spreads = np.sqrt(variances).clip(min=1e-12 * unit) / unit
    return Projection(rooted=rooted, axes=axes / unit, centre=mean @ axes / unit, spreads=spreads)


def _geometries(X: Any, projection: Projection) -> list[np.ndarray]:
    """The principal components as they are, and with the minor ones amplified: mean squared lengths near 1."""
    chunks = (_prepared(X[chunk], projection["rooted"]) for chunk in gen_batches(X.shape[0], _CHUNK_ROWS))
    components = np.concatenate([chunk @ projection["axes"] for chunk in chunks]) - projection["centre"]
    amplified = components / np.sqrt(projection["spreads"] * projection["spreads"].sum())
    if X.shape[1] >= _MANY_COLUMNS:
        amplified = normalize(amplified)
    plain = components[:, :_PLAIN_COMPONENTS]
    return [normalize(plain) if X.shape[1] > WIDE else plain, amplified]


def _holds_amounts(X: Any) -> bool:
    """Whether the rows look like pixels, counts or word weights: many columns, one unit, nothing negative."""
    if X.shape[1] < _MANY_COLUMNS or X.min() < 0 or X.max() == 0:
        return False
    tops = dense(X.max(axis=0)).ravel()
    return X.shape[1] > WIDE or are_alike(tops[tops > 0])


def _prepared(X: Any, rooted: bool) -> Any:
    if not rooted:
        return X
    return normalize(X.sign().multiply(abs(X).sqrt()) if sparse.issparse(X) else np.sign(X) * np.sqrt(abs(X)))


class Graph(TypedDict):
    """The distinct rows in one geometry, their neighbours, and their diffusion coordinates."""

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
    check: np.ndarray  # the `weighted_sum` of all rows in the last geometry
    seed: int


def embed(X: Any, scaled: bool, n_neighbors: int, n_modes: int, n_clusters: int, seed: int) -> Embedding:
    projection = fit_projection(X, scaled, seed)
    geometries = _geometries(X, projection)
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
    """Each graph's diffusion coordinates, then the last geometry's components: training rows x coordinates."""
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
    geometries, blocks = _geometries(X, embedding["projection"]), []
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
    return np.allclose(weighted_sum(_geometries(X, summary["projection"])[-1]), summary["check"], rtol=0, atol=1e-3)


def edge_weights(distances: np.ndarray) -> np.ndarray:
    """Weights that fall with distance on each row's own scale, and sum to 1 in each row."""
    beyond = distances - distances[:, :1]
    weights = np.exp(-beyond / np.maximum(beyond.mean(axis=1, keepdims=True), 1e-12))
    return weights / weights.sum(axis=1, keepdims=True)


def edges(neighbours: np.ndarray, weights: np.ndarray, n_columns: int) -> sparse.csr_array:
    starts = np.arange(len(neighbours) + 1) * neighbours.shape[1]
    entries = weights.astype(np.float32).ravel(), neighbours.flatten(), starts
    return sparse.csr_array(entries, shape=(len(neighbours), n_columns))


def diffusion_coordinates(directed: sparse.csr_array, count: int, n_clusters: int, seed: int) -> np.ndarray:
    """Where a walk from each row ends, in the basis of the slow modes and scaled to length 1.

    The walk's length is geometric, with a mean at which about half as many modes survive as there are clusters.
    """
    values, modes = slow_modes(directed, count, seed)
    gaps = 1 - values
    stopping = max(gaps[min(n_clusters // 2, len(gaps) - 1)], gaps[-1] / 200, 1e-4)
    return normalize(modes / (gaps + stopping))


def slow_modes(directed: sparse.csr_array, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The walk's `count` largest eigenvalues, and their eigenvectors (rows x count) with mean squares near 1."""
    graph = directed + directed.T
    degrees = graph.sum(axis=1)
    scale = sparse.diags_array(degrees**-0.5)
    symmetric = (scale @ graph @ scale).tocsr()
    if len(degrees) <= max(_DENSE_UP_TO, 2 * count):
        values, vectors = linalg.eigh(symmetric.toarray())
    else:
        values, vectors = _filtered_subspace(symmetric, count + count // 4, np.random.default_rng(seed))
    return values[::-1][:count].clip(0, 1), vectors[:, ::-1][:, :count] * np.sqrt(degrees.sum() / degrees)[:, None]


def _filtered_subspace(
    matrix: sparse.csr_array, width: int, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Chebyshev subspace iteration. Lanczos misses the repeated eigenvalues of a graph that is in pieces."""
    block = generator.standard_normal((matrix.shape[0], width), dtype=np.float32)
    cut = 0.8
    for _ in range(_ROUNDS):
        # The polynomial stays within ±1 on [-1, cut] and grows above it: 2,000-fold at most, for float32's sake.
        doubled = ((4 * matrix + 2 * (1 - cut) * sparse.eye_array(len(block))) / (1 + cut)).astype(np.float32)
        degree = int(min(_DEGREE, np.arccosh(2000) / np.arccosh((3 - cut) / (1 + cut))))
        before, block = block, doubled @ block / 2
        for _ in range(degree - 1):
            before, block = block, doubled @ block - before
        wide = block.astype(np.float64)
        values, rotation = linalg.eigh(wide.T @ (matrix @ block), wide.T @ wide)
        block, cut = block @ rotation.astype(np.float32), float(np.clip(values[0], 0, 0.995))
    return values, block
