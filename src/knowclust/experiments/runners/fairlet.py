"""Fairlet: split the data into fairlets by the column `female`, then cluster their medoids by k-medians.

The split is the quadtree decomposition of Backurs, Indyk, Onak, Schieber, Vakilian and Wagner (2019).
Points have one of two colours. With a balance (p, q), p <= q, a set is balanced if its rarer colour has at least p
points for every q of the other. A fairlet is a balanced set of at most p + q points.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import kmeans_plusplus

from knowclust.experiments.tasks import Result, Task
from knowclust.experiments.timing import timed

_DEEPEST = 40  # below this, cells are too small for distances within them to matter
_ROUNDS = 300  # of k-medians
_TOLERANCE = 1e-6  # of its cost
_NEAREST = 1e-9  # a point that lies on its centre would get an infinite weight


def fair_clusters(
    X: np.ndarray, colour: np.ndarray, n_clusters: int, seed: int, *, balance: Sequence[int], n_init: int
) -> tuple[np.ndarray, np.ndarray]:
    """Labels and centres. Each cluster is a union of fairlets, so it is as balanced as they are."""
    rng = np.random.default_rng(seed)
    fairlets = decompose(X, colour, balance, rng)
    if len(fairlets) < n_clusters:
        raise ValueError(f"balance={list(balance)} leaves {len(fairlets)} fairlets for {n_clusters} clusters; lower it")
    medoids = [rows[cdist(X[rows], X[rows]).sum(axis=1).argmin()] for rows in fairlets]
    sizes = np.array([len(rows) for rows in fairlets])
    clusters, centres = k_medians(X[medoids].astype(float), sizes, n_clusters, n_init, rng)
    labels = np.empty(len(X), dtype=np.int64)
    labels[np.concatenate(fairlets)] = np.repeat(clusters, sizes)
    return labels, centres


def run(task: Task) -> Result:
    data, female = task.data, task.data.column("female")

    def cluster() -> Result:
        labels, centres = fair_clusters(data.X, female, data.n_clusters, task.run.seed, **task.run.settings)
        return Result(labels, arrays={"centres": centres})

    return timed(task, cluster)


def decompose(X: np.ndarray, colour: np.ndarray, balance: Sequence[int], rng: np.random.Generator) -> list[np.ndarray]:
    """Split the rows into fairlets, each made as deep in a randomly shifted quadtree as balance allows."""
    p, q = balance
    if not 1 <= p <= q:
        raise ValueError(f"balance={list(balance)} must be two whole numbers p and q with 1 <= p <= q")
    colour = np.asarray(colour, dtype=bool)
    fewer, more = sorted(np.bincount(colour, minlength=2))
    if fewer * q < more * p:
        raise ValueError(f"balance={list(balance)} is more even than the data, which has {fewer} to {more}; lower it")
    offsets = np.asarray(X, dtype=float) - X.min(axis=0)
    position = (offsets / (offsets.max() or 1) + rng.random(X.shape[1])) / 2  # within the root cell, [0, 1)

    fairlets: list[np.ndarray] = []
    waiting = [(np.arange(len(X)), 1)]
    while waiting:
        rows, depth = waiting.pop()
        if len(rows) > 2 and depth <= _DEEPEST and (position[rows] != position[rows[0]]).any():
            children = [[cell[~colour[cell]], cell[colour[cell]]] for cell in _cells(rows, position, depth)]
            kept = _kept_counts(np.array([[len(side) for side in child] for child in children]), p, q)
            heavy = []
            for child, counts in zip(children, kept, strict=True):
                heavy += [side[count:] for side, count in zip(child, counts, strict=True)]
                if counts.any():
                    waiting.append((np.concatenate([child[0][: counts[0]], child[1][: counts[1]]]), depth + 1))
            rows = np.concatenate(heavy)
        fairlets.extend(_any_fairlets(rows[~colour[rows]], rows[colour[rows]], p, q))
    return fairlets


def _cells(rows: np.ndarray, position: np.ndarray, depth: int) -> list[np.ndarray]:
    """The rows of each occupied child of a cell."""
    corners = np.packbits(np.floor(position[rows] * 2**depth) % 2 == 1, axis=1)
    order = np.lexsort(corners.T)
    return np.split(rows[order], np.flatnonzero(np.diff(corners[order], axis=0).any(axis=1)) + 1)


def _kept_counts(counts: np.ndarray, p: int, q: int) -> np.ndarray:
    """Children x colours: how many points each child keeps, so that it and the heavy points left over are balanced."""
    kept = np.minimum(counts, counts[:, ::-1] * q // p)
    heavy = (counts - kept).sum(axis=0)
    rare, common = np.argsort(heavy)

    def lacking() -> int:
        return _divided_up(heavy[common] * p, q) - heavy[rare]

    # First the points of the rare colour that a child can spare, then each child's one fairlet that is not full.
    for child in kept:
        spare = max(0, min(lacking(), child[rare] - _divided_up(child[common] * p, q)))
        child[rare] -= spare
        heavy[rare] += spare
    for child in kept:
        if lacking() > 0:
            full = child[common] // q
            heavy += child
            child[rare], child[common] = full * p, full * q
            heavy -= child
    return kept


def _any_fairlets(first: np.ndarray, second: np.ndarray, p: int, q: int) -> Iterator[np.ndarray]:
    """Fairlets from the two colours of a balanced set, as small as they can be, whatever the distances."""
    rare, common = sorted([first, second], key=len)
    while excess := min(len(common) - len(rare), q - p):
        count = _divided_up(excess * p, q - p)
        yield np.concatenate([rare[:count], common[: count + excess]])
        rare, common = rare[count:], common[count + excess :]
    yield from np.column_stack([rare, common])


def _divided_up(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)


def k_medians(
    points: np.ndarray, weights: np.ndarray, n_clusters: int, n_init: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The labels and centres of the best of `n_init` local minima of the weighted sum of unsquared distances."""
    starts = (
        kmeans_plusplus(points, n_clusters, sample_weight=weights, random_state=seed)[0]
        for seed in rng.integers(2**31, size=n_init)
    )
    _, centres = min((_descend(points, weights, start) for start in starts), key=lambda found: found[0])
    return cdist(points, centres).argmin(axis=1), centres


def _descend(points: np.ndarray, weights: np.ndarray, centres: np.ndarray) -> tuple[float, np.ndarray]:
    """Alternate assignment with a step of Weiszfeld's iteration towards each cluster's geometric median."""
    cost = np.inf
    for step in range(_ROUNDS):
        distances = cdist(points, centres)
        labels, nearest = distances.argmin(axis=1), distances.min(axis=1)
        cost, before = float(weights @ nearest), cost
        if step > 1 and before - cost <= _TOLERANCE * cost:
            break
        # The first step goes to the means, as Weiszfeld's cannot leave a start that is itself a point.
        pull = weights / np.maximum(nearest, _NEAREST) if step else weights
        for cluster in np.unique(labels):
            members = labels == cluster
            centres[cluster] = np.average(points[members], axis=0, weights=pull[members])
    return cost, centres
