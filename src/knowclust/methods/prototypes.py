"""Averages of several rows, which stand for the training rows in whatever a model saves."""

from typing import Any

import numpy as np

from knowclust.methods.neighbours import search
from knowclust.scores import distances
from knowclust.scores.centroid import nearest_centres
from knowclust.scores.inputs import cluster_sums, dense

FEWEST_ROWS = 5
_CANDIDATES = 12  # the neighbours among which a row looks for its group
_MOST_SCANS = 64  # small clusters that each look through all the rows
_MOST_CHANGED = 0.005  # the share of the rows whose nearest centre may change


def prototype_groups(points: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
    """A group number for each row. A group is five or more near rows, of one cluster unless that has too few."""
    least = max(2, min(FEWEST_ROWS, len(labels) // len(np.unique(labels))))
    labels = pooled_labels(points, labels, least)
    groups = np.empty(len(labels), int)
    for cluster in np.unique(labels):
        rows = np.flatnonzero(labels == cluster)
        groups[rows] = rows[_leaders(points[rows], seed)]
    return np.unique(groups, return_inverse=True)[1]


def group_means(values: Any, groups: np.ndarray) -> np.ndarray:
    sizes = np.bincount(groups)
    return cluster_sums(values, groups, len(sizes)) / sizes[:, None]


def pooled_labels(points: Any, labels: np.ndarray, least: int) -> np.ndarray:
    """The labels after each cluster of under `least` rows has taken the nearest rows that others can spare.

    If those run out, it joins the nearest other cluster. A row is moved rather than counted twice, or subtracting the
    clusters' sums from the table's would give back a lone row.
    """
    labels = _pooled_nearby(points, labels, least)
    sizes = np.bincount(labels)
    for cluster in np.flatnonzero((sizes > 0) & (sizes < least)):
        centre = points[np.flatnonzero(labels == cluster)].mean(axis=0).reshape(1, -1)
        nearest = distances(points, np.asarray(centre))[:, 0].argsort(kind="stable")
        for row in nearest[sizes[labels[nearest]] > least]:
            if sizes[cluster] >= least:
                break
            if sizes[labels[row]] > least:
                sizes[labels[row]] -= 1
                sizes[cluster] += 1
                labels[row] = cluster
        if sizes[cluster] < least and len(others := nearest[labels[nearest] != cluster]):
            labels[labels == cluster] = labels[others[0]]
            sizes = np.bincount(labels, minlength=len(sizes))
    return labels


def _pooled_nearby(points: Any, labels: np.ndarray, least: int) -> np.ndarray:
    """Where many clusters are small, an index finds their nearest spare rows, in rounds."""
    labels, sizes = labels.copy(), np.bincount(labels)
    while len(small := np.flatnonzero((sizes > 0) & (sizes < least))) > _MOST_SCANS and sizes.max() > least:
        spare = np.flatnonzero(sizes[labels] > least)
        centres = cluster_sums(points, labels, len(sizes))[small] / sizes[small, None]
        found = search(dense(points[spare]), centres, min(4 * FEWEST_ROWS, len(spare)), 0)[0]
        for cluster, rows in zip(small.tolist(), spare[found].tolist(), strict=True):
            for row in rows:
                if sizes[cluster] < least < sizes[labels[row]]:
                    sizes[labels[row]] -= 1
                    sizes[cluster] += 1
                    labels[row] = cluster
    return labels


def has_small_cluster(labels: np.ndarray, n_clusters: int) -> bool:
    return bool(np.bincount(labels, minlength=n_clusters).min() < FEWEST_ROWS)


def pooled_centres(points: Any, labels: np.ndarray, centres: np.ndarray) -> np.ndarray | None:
    """Centres of which none is a training row, or None if there are too few rows for that.

    Small clusters are pooled up to five rows, or to as few as two where more would change the predictions.
    """
    n_clusters, sizes = len(centres), np.bincount(labels, minlength=len(centres))
    if not (distances(points, centres[:1]).any() or np.ptp(centres, axis=0).any()):
        return centres  # there are no features, or all rows are the same
    most = min(FEWEST_ROWS, len(labels) // int(np.count_nonzero(sizes)))
    if most < 2:
        return None
    nearest = nearest_centres(points, centres)
    for least in range(most, 1, -1):
        pooled = pooled_labels(points, labels, least)
        new_sizes = np.bincount(pooled, minlength=n_clusters)[:, None]
        gained = cluster_sums(points, pooled, n_clusters) - cluster_sums(points, labels, n_clusters)
        found = centres + (gained - (new_sizes - sizes[:, None]) * centres) / new_sizes.clip(1)
        if (nearest_centres(points, found) != nearest).mean() <= _MOST_CHANGED:
            break
    for cluster in np.flatnonzero(sizes == 0):
        lengths = distances(points, centres[[cluster]])[:, 0]
        if lengths.min() <= 1e-6 * lengths.max():  # it is still the row that it started from
            found[cluster] = points[lengths.argsort()[:FEWEST_ROWS]].mean(axis=0)
    return found.astype(centres.dtype)


def _leaders(points: np.ndarray, seed: int) -> np.ndarray:
    """For each row, a row of its group. The tightest groups form first, and the last few rows join the nearest."""
    _, first, copy_of, copies = np.unique(points, axis=0, return_index=True, return_inverse=True, return_counts=True)
    leaders = np.where(copies[copy_of] >= FEWEST_ROWS, first[copy_of], -1)
    while len(free := np.flatnonzero(leaders < 0)) >= FEWEST_ROWS:
        found, lengths = search(points[free], points[free], min(_CANDIDATES, len(free)), seed)
        for near in free[found[lengths[:, :FEWEST_ROWS].sum(axis=1).argsort(kind="stable")]]:
            if leaders[near[0]] < 0 and len(members := near[leaders[near] < 0][:FEWEST_ROWS]) == FEWEST_ROWS:
                leaders[members] = near[0]
    if len(free) == len(points):
        return np.zeros(len(points), int)
    if len(free):
        placed = np.flatnonzero(leaders >= 0)
        leaders[free] = leaders[placed[distances(points[placed], points[free]).argmin(axis=0)]]
    return leaders
