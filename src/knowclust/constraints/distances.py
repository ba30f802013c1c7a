"""Finding the pairs of points that are far or close, a block at a time, so that no matrix of all distances is made."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import matrix, numeric_array, refuse_entries

Pairs = tuple[np.ndarray, np.ndarray]

_BLOCK = 512  # a block of distances then stays in the processor's cache
_TREE_DIMENSIONS = 10  # with more, a KD-tree visits most points anyway
_NEAREST = 8


def coordinates(name: str, X: ArrayLike) -> np.ndarray:
    """A new float array with a row for each point; a flat list is points on a line."""
    array = numeric_array(name, X.toarray() if hasattr(X, "toarray") else X)
    array = np.array(matrix(name, array[:, None] if array.ndim == 1 else array), order="C")
    refuse_entries(name, array, np.isinf(array), "coordinates must be finite")
    return array


def given_distances(name: str, X: ArrayLike, unit: str | None, either: np.ufunc) -> np.ndarray:
    """A symmetric matrix: `either` chooses between the two directions of a pair."""
    array = coordinates(name, X)
    if unit is not None or array.shape[0] != array.shape[1]:
        raise ValueError(f"with precomputed=True, {name} needs a row and a column for each point, and takes no unit")
    refuse_entries(name, array, (array < 0) | np.diag(array.diagonal() > 0), "distances are from 0 up, and 0 to itself")
    return either(array, array.T)


def far_in_matrix(
    distances: np.ndarray, rows: np.ndarray, radius: float, partners: int | None = None
) -> Iterator[Pairs]:
    """As `far_pairs`, for `given_distances`."""
    rng = np.random.default_rng(0)
    for block in _blocks(rows):
        far = (distances[np.ix_(block, rows)] > radius) & (block[:, None] < rows)
        if partners is not None:
            lots = np.where(far, rng.random(far.shape, np.float32), 1)
            far &= lots <= np.sort(lots, axis=1)[:, :partners][:, -1:]
        i, j = np.nonzero(far)
        if i.size:
            yield block[i], rows[j]


def close_in_matrix(distances: np.ndarray, radius: float, groups: np.ndarray) -> Iterator[Pairs]:
    """As `close_pairs`, for `given_distances`."""
    for block in _blocks(np.arange(len(distances))):
        i, j = np.nonzero(distances[block] < radius)
        yield from _across(block[i], j, groups)


def far_pairs(X: np.ndarray, rows: np.ndarray, radius: float, partners: int | None = None) -> Iterator[Pairs]:
    """Batches, none empty, of the pairs among `rows` that are more than `radius` apart.

    With `partners`, only some: each row is paired with up to that many of those that lie farther from the centroid.
    """
    if len(rows) < 2:
        return
    centre = X[rows].mean(axis=0)
    reach = np.concatenate([np.linalg.norm(X[block] - centre, axis=1) for block in _blocks(rows)])
    order = np.argsort(-reach, kind="stable")
    rows, reach = rows[order], reach[order] * (1 + 1e-12)
    wanting, rng = np.ones(len(rows), bool), np.random.default_rng(0)
    for outer in _blocks(np.arange(len(rows))):
        # Two points are no farther apart than the sum of their distances to the centroid.
        candidates = np.flatnonzero(wanting & (reach + reach[outer[0]] > radius))
        for inner in _blocks(candidates[candidates > outer[0]]):
            far = _squared_distances(X[rows[inner]], X[rows[outer]], radius) > radius**2
            if inner[0] <= outer[-1]:
                far &= inner[:, None] > outer
            if not far.any():
                continue
            if partners is not None:
                wanting[inner[far.any(axis=1)]] = False
                # Drawn at random, or every row would name the same few outliers.
                lots = np.where(far, rng.random(far.shape, np.float32), 1)
                far &= lots <= np.sort(lots, axis=1)[:, :partners][:, -1:]
            i, j = np.nonzero(far)
            yield rows[outer[j]], rows[inner[i]]


def close_pairs(X: np.ndarray, radius: float, groups: np.ndarray) -> Iterator[Pairs]:
    """Batches, none empty, of some pairs from different groups that are less than `radius` apart; none if none exist.

    To go past the first batch, merge each batch's groups in place. At the end no close pair spans two groups.
    """
    if radius > 0:
        yield from (_close_by_tree if X.shape[1] <= _TREE_DIMENSIONS else _close_by_blocks)(X, radius, groups)


def _close_by_blocks(X: np.ndarray, radius: float, groups: np.ndarray) -> Iterator[Pairs]:
    blocks = [(rows, X[rows], X[rows].mean(axis=0)) for rows in _compact_blocks(X)]
    margin = radius + 1e-12 * X.shape[1] * max(X.max(), -X.min())
    for number, (rows, a, a_centre) in enumerate(blocks):
        for columns, b, b_centre in blocks[number:]:
            if not np.ptp(groups[np.concatenate([rows, columns])]):
                continue
            # Close points are close along any line, and the line between the blocks parts them best.
            line = (b_centre - a_centre) / (np.linalg.norm(b_centre - a_centre) or 1)
            along_a, along_b = a @ line, b @ line
            near_a, near_b = along_a >= along_b.min() - margin, along_b <= along_a.max() + margin
            if near_a.any() and near_b.any():
                close = _squared_distances(a[near_a], b[near_b], radius) < radius**2
                if close.any():
                    i, j = np.nonzero(close)
                    yield from _across(rows[near_a][i], columns[near_b][j], groups)


def _compact_blocks(X: np.ndarray) -> Iterator[np.ndarray]:
    """All rows, in blocks of nearby points: cut across the direction of most spread, and cut the halves again."""
    pending = [np.arange(len(X))]
    while pending:
        rows = pending.pop()
        if len(rows) <= _BLOCK:
            yield rows
            continue
        centred = X[rows] - X[rows].mean(axis=0)
        along = centred @ centred[0]
        for _ in range(3):
            along = centred @ (np.sign(along) @ centred)
        cut = np.clip(np.count_nonzero(along < 0), len(rows) // 8, len(rows) - len(rows) // 8)
        pending += np.split(rows[np.argsort(along)], [cut])


def _close_by_tree(X: np.ndarray, radius: float, groups: np.ndarray) -> Iterator[Pairs]:
    from scipy.spatial import KDTree

    def nearest(seekers: np.ndarray, sought: np.ndarray, count: int) -> Pairs:
        lengths, found = KDTree(X[sought]).query(X[seekers], k=range(1, count + 1), distance_upper_bound=radius)
        close = lengths < radius
        return seekers.repeat(close.sum(axis=1)), sought[found[close]]

    # A tree cannot split coincident points, and is slow on many of them.
    _, distinct, copy_of = np.unique(X, axis=0, return_index=True, return_inverse=True)
    yield from _across(distinct[copy_of.ravel()], np.arange(len(X)), groups)
    a, b = nearest(distinct, distinct, _NEAREST)
    yield from _across(a, b, groups)

    # Only pairs of points that both filled their lists can have been missed. Any two groups differ in some bit.
    crowded = np.flatnonzero(np.bincount(a) == _NEAREST)
    searching = bool(crowded.size)
    while searching:
        searching = False
        numbers = np.unique(groups[crowded], return_inverse=True)[1]
        for bit in range(int(numbers.max()).bit_length()):
            ones = numbers >> bit & 1 == 1
            for side in ones, ~ones:
                for pairs in _across(*nearest(crowded[side], crowded[~side], 1), groups):
                    searching = True
                    yield pairs


def _across(a: np.ndarray, b: np.ndarray, groups: np.ndarray) -> Iterator[Pairs]:
    differ = groups[a] != groups[b]
    if differ.any():
        yield a[differ], b[differ]


def _squared_distances(a: np.ndarray, b: np.ndarray, radius: float) -> np.ndarray:
    """By a matrix product, except where its rounding could put a distance on the wrong side of `radius`."""
    centre = a.mean(axis=0)
    left, right = a - centre, b - centre
    left_norms, right_norms = np.einsum("ij,ij->i", left, left), np.einsum("ij,ij->i", right, right)
    squared = left @ (-2 * right.T)
    squared += left_norms[:, None]
    squared += right_norms
    error = 4 * (a.shape[1] + 4) * np.finfo(float).eps * (left_norms.max() + right_norms.max())
    doubtful = ((squared >= radius**2 - error) & (squared <= radius**2 + error)).any(axis=1)
    if doubtful.any():
        from scipy.spatial.distance import cdist

        squared[doubtful] = cdist(a[doubtful], b, "sqeuclidean")
    return squared


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK)]
