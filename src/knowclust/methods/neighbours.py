"""Nearest neighbours by Euclidean distance: exact among few rows, from an inverted file among many."""

import math
import sys

import numpy as np
from sklearn.neighbors import NearestNeighbors

EXACT_UP_TO = 10_000
_PROBED_CELLS = 16


def nearest_neighbours(X: np.ndarray, k: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of each row's `k` nearest other rows, nearest first, and their distances: both rows x k.

    `X` is dense. A row is never its own neighbour, but its duplicates are. With `k` rows or fewer, all others are.
    """
    k = min(k, len(X) - 1)
    found, distances = search(X, X, k + 1, seed)
    left_out = found == np.arange(len(X))[:, None]
    left_out[~left_out.any(axis=1), -1] = True  # duplicates can crowd a row out of its own list
    return found[~left_out].reshape(len(X), k), distances[~left_out].reshape(len(X), k)


def search(X: np.ndarray, queries: np.ndarray, k: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the `k` rows of `X` nearest to each query, nearest first, and their distances."""
    # faiss and torch each bundle OpenMP, and on macOS and Windows a second copy aborts the process.
    if len(X) <= EXACT_UP_TO or sys.platform != "linux":
        return _exact(X, queries, k)
    import faiss

    # Unlike a navigable graph, an inverted file comes out the same on any number of threads.
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(X.shape[1]), X.shape[1], 2 * math.isqrt(len(X)))
    index.cp.seed, index.cp.max_points_per_centroid, index.nprobe = seed % 2**31, 64, _PROBED_CELLS
    rows = np.ascontiguousarray(X, dtype=np.float32)
    index.train(rows)
    index.add(rows)
    squares, found = index.search(np.ascontiguousarray(queries, dtype=np.float32), k)
    distances = np.sqrt(squares.clip(min=0), dtype=np.float64)
    if (short := (found < 0).any(axis=1)).any():  # the probed cells held fewer than k rows
        found[short], distances[short] = _exact(X, queries[short], k)
    return found, distances


def _exact(X: np.ndarray, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    distances, found = NearestNeighbors(n_neighbors=k).fit(X).kneighbors(queries)
    return found.astype(np.int64), distances.astype(np.float64)
