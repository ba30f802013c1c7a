"""k-means for many small clusters, with no table of rows x clusters.

Lloyd's iteration hardly moves there, as each row draws its own centre towards itself. So the rows are cut into groups
of valid sizes, and the local search swaps them among their neighbours' clusters, by the true change in the objective.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from knowclust.constraints import ConstraintSet
from knowclust.constraints.all_apart import EqualPairs
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.totals import Totals
from knowclust.methods.kmeans.hints import must_link_groups, size_limits
from knowclust.methods.neighbours import nearest_neighbours
from knowclust.methods.prototypes import group_means
from knowclust.postprocess.costs import MANY_CLUSTERS
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.driver import Driver, Effort
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.transport import fitted_sizes
from knowclust.scores.centroid import nearest_centres
from knowclust.scores.inputs import cluster_sums, dense

_LARGEST_SMALL, _LARGEST_TABLE = 32, 2e7  # rows in a cluster; and entries, past which clusters of any size count
_NEIGHBOURS = 12
_WORK_A_ROW, _LEAST_WORK, _MOST_WORK = 40_000, 5e7, 1.5e9
_OFTEN_BROKEN = 0.25  # of the clusters


def has_small_groups(X: Any, n_clusters: int, constraints: ConstraintSet) -> bool:
    """Whether k-means takes this way. It needs dense rows, which must not be larger than the table would be."""
    n_rows, n_columns = X.shape
    if n_clusters < MANY_CLUSTERS or constraints.overlap or (sparse.issparse(X) and n_columns > n_clusters):
        return False
    return n_rows <= _LARGEST_SMALL * n_clusters or n_rows * n_clusters > _LARGEST_TABLE


def search_groups(
    X: Any, problem: Problem, centres: np.ndarray | None, deadline: Deadline, seed: int, uses_time: bool
) -> SolverResult:
    """`problem` has no costs. The search starts from the `centres`, if there are any."""
    X, work = dense(X), float(np.clip(_WORK_A_ROW * X.shape[0], _LEAST_WORK, _MOST_WORK))
    guess, effort = first_groups(X, problem, seed), Effort(0, work, work, uses_time=uses_time)
    if centres is not None and not deadline.expired:
        nearest = Assignment(nearest_centres(X, centres), len(centres))
        found = _improved(X, replace(problem, guess=nearest), effort, deadline, seed)
        if found.assignment or found.infeasible:
            return found
    if deadline.expired and problem.total(guess) < np.inf:
        return SolverResult(guess)
    return _improved(X, replace(problem, guess=guess), effort, deadline, seed)


def _improved(X: np.ndarray, problem: Problem, effort: Effort, deadline: Deadline, seed: int) -> SolverResult:
    X = X - X.mean(axis=0)
    problem = replace(problem, features=X, compact=True, neighbours=nearest_neighbours(X, _NEIGHBOURS, seed)[0])
    return Driver(problem, effort, seed).solve(deadline)


def first_groups(X: Any, problem: Problem, seed: int) -> Assignment:
    """Compact clusters that meet any plain bounds on their sizes, at once. Other constraints may be broken."""
    (n_rows, n_clusters), generator = problem.cost.shape, np.random.default_rng(seed)
    even = np.diff(np.arange(n_clusters + 1) * n_rows // n_clusters)
    sizes = fitted_sizes(even, *size_limits(problem))
    sizes, linked = even if sizes is None else sizes, must_link_groups(problem)
    if sparse.issparse(X):
        X = X @ generator.normal(size=(X.shape[1], 16))
    X = group_means(X, linked)[linked]
    plain = Assignment(_cut(X, sizes, np.zeros(n_rows, int), generator), n_clusters)
    strata = _strata(problem, plain)
    return Assignment(_cut(X, sizes, strata, generator), n_clusters) if strata.any() else plain


def _strata(problem: Problem, plain: Assignment) -> np.ndarray:
    """A number for each row, by the common values that the clusters must share out and that `plain` does not."""
    columns = [np.zeros(len(plain.chosen))]
    for part in problem.parts:
        if isinstance(part, Totals | EqualPairs) and part.broken(plain).mean() > _OFTEN_BROKEN:
            values = part.weights if isinstance(part, Totals) else part.values
            _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
            columns.append(np.where(counts[codes] > _OFTEN_BROKEN * plain.n_clusters, codes, -1))
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()


def _cut(X: np.ndarray, sizes: np.ndarray, strata: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Halve the rows across their widest direction, again and again. Each stratum is divided in the same proportion."""
    ends, order = np.append(0, np.cumsum(sizes)), np.arange(len(X))
    borders = np.array([0, len(sizes)])  # each cell is a range of clusters, and holds that range of `order`
    while len(borders) <= len(sizes):
        cell = np.repeat(np.arange(len(borders) - 1), np.diff(ends[borders]))
        _, block, counts = np.unique(cell * (strata.max() + 1) + strata[order], return_inverse=True, return_counts=True)
        centred = X[order] - group_means(X[order], block)[block]
        along = centred @ generator.normal(size=X.shape[1])
        for _ in range(4):  # power iterations
            direction = cluster_sums(centred * along[:, None], cell, len(borders) - 1)
            direction /= np.abs(direction).max(axis=1, keepdims=True).clip(np.finfo(float).tiny)
            along = np.einsum("ij,ij->i", centred, direction[cell])
        rank = np.empty(len(X))
        rank[np.lexsort((along, block))] = np.arange(len(X)) - np.repeat(np.cumsum(counts) - counts, counts)
        order = order[np.lexsort(((rank + 0.5) / counts[block], cell))]
        borders = np.union1d(borders, (borders[:-1] + borders[1:]) // 2)
    return np.repeat(np.arange(len(sizes)), sizes)[np.argsort(order)]
