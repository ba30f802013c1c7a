"""Graphs of neighbours: from a user's matrix, or from places that have no borders."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import numeric_array
from knowclust.constraints.globe import RADIUS, positions

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_DECIMALS = 4  # of a km; places that are nearer are the same
_MOST_CROWDED = 50_000_000  # pairs of neighbours that rows at the same places may make


def edges_of(name: str, graph: Any) -> "csr_array":
    """A copy of the graph without its diagonal, stored zeros and repeats."""
    from scipy.sparse import csr_array, issparse

    if not issparse(graph):
        graph = numeric_array(name, graph)
    if graph.ndim != 2 or graph.shape[0] != graph.shape[1] or not graph.shape[0]:
        raise ValueError(f"{name} must have a row and a column for each point, not the shape {graph.shape}")
    edges = csr_array(graph.astype(np.float32) if graph.dtype == np.float16 else graph, copy=True)
    edges.sum_duplicates()
    rows = np.arange(edges.shape[0], dtype=edges.indices.dtype).repeat(np.diff(edges.indptr))
    edges.data[rows == edges.indices] = 0
    wrong = ~((edges.data >= 0) & np.isfinite(edges.data))
    if wrong.any():
        entry = wrong.argmax()
        raise ValueError(
            f"{name} has {edges.data[entry]} in row {rows[entry]}, column {edges.indices[entry]}; "
            "mark a neighbour with a finite positive number, and any other point with 0"
        )
    edges.eliminate_zeros()
    return edges


def borders_between(degrees: ArrayLike) -> "csr_array":
    """A symmetric graph in one piece, of the places whose nearest land meets within the outline of them all.

    Rows at one place are neighbours, and have the same others.

    >>> borders_between([[50, 0], [50, 2], [50, 1]]).toarray().astype(int).tolist()
    [[1, 0, 1], [0, 1, 1], [1, 1, 1]]
    """
    from scipy import sparse

    points = positions("the places", degrees, "km")
    _, firsts, place = np.unique(points.round(_DECIMALS) + 0.0, axis=0, return_index=True, return_inverse=True)
    pairs, n_places, n_rows = _meeting(_on_a_map(points[firsts])), len(firsts), len(points)
    half = sparse.csr_array((np.ones(len(pairs), bool), pairs.T), shape=(n_places, n_places))
    graph, crowds = half + half.T + sparse.eye_array(n_places, dtype=bool), np.bincount(place.ravel())
    if crowds @ (graph @ crowds) > _MOST_CROWDED:
        raise ValueError(f"up to {crowds.max():,} rows are at one place; make one row of each place, with their totals")
    rows = sparse.csr_array((np.ones(n_rows, bool), (np.arange(n_rows), place.ravel())))
    return rows @ graph @ rows.T


def _on_a_map(points: np.ndarray) -> np.ndarray:
    """A stereographic map, on which circles stay circles, so the same places are nearest as on the globe."""
    directions = points / RADIUS["km"]
    axes = np.linalg.svd(directions.mean(axis=0, keepdims=True))[2]
    height = directions @ axes[0] * (1 if directions.sum(axis=0) @ axes[0] >= 0 else -1)
    return directions @ axes[1:].T / np.maximum(1 + height, 1e-6)[:, None]


def _meeting(points: np.ndarray) -> np.ndarray:
    """The pairs of Delaunay's triangles, without those along the outline whose Voronoi cells meet only beyond it."""
    from scipy.spatial import Delaunay

    points = points - points.mean(axis=0)
    _, spreads, axes = np.linalg.svd(points, full_matrices=False)
    if len(points) < 3 or spreads[1] <= 1e-7 * spreads[0]:
        order = np.argsort(points @ axes[0])
        return np.column_stack([order[:-1], order[1:]])
    mesh = Delaunay(points / spreads[0])
    corners, found = mesh.points[mesh.simplices], [mesh.coplanar[:, [0, 2]]]
    # The cells of a triangle's corners meet at the centre of the circle through them.
    sides = corners[:, 1:] - corners[:, :1]
    centres = corners[:, 0] + (np.linalg.pinv(2 * sides) @ np.square(sides).sum(axis=2, keepdims=True))[..., 0]
    is_inside = mesh.find_simplex(centres) >= 0
    for corner in range(3):
        ends, beyond = np.delete(np.arange(3), corner), mesh.neighbors[:, corner]
        a, b = corners[:, ends[0]], corners[:, ends[1]]
        facing = mesh.simplices[beyond].sum(axis=1) - mesh.simplices[:, ends].sum(axis=1)
        other = mesh.points[np.where(beyond < 0, mesh.simplices[:, corner], facing)]
        # Or they meet halfway between two places, if no third one is nearer there.
        is_clear = ((a - corners[:, corner]) * (b - corners[:, corner])).sum(axis=1) >= 0
        is_clear &= ((a - other) * (b - other)).sum(axis=1) >= 0
        found.append(mesh.simplices[is_inside | is_clear][:, ends])
    return np.concatenate(found)
