"""k-means for clusters that must each be one piece.

Rows can only cross a border, so a region follows a new centre slowly. Instead of Lloyd's iteration, the local search
moves them by the true change in the objective, starting from Ward's merging of neighbours.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering

from knowclust.constraints import Connected, ConstraintSet
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.connected import Pieces, piece_numbers
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.driver import Driver, Effort
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.scores.centroid import nearest_centres
from knowclust.scores.inputs import dense

_WORK_A_ROW, _MOST_WORK = 2e5, 1.5e9
_FEW_COLUMNS, _MOST_SPARSE_COLUMNS = 16, 500


def has_regions(X: Any, constraints: ConstraintSet) -> bool:
    """Whether k-means takes this way. It needs dense rows, and no rows in given clusters."""
    if any(each.clusters_named() for each in constraints.formulas):
        return False
    is_too_wide = sparse.issparse(X) and X.shape[1] > _MOST_SPARSE_COLUMNS
    return any(isinstance(each.plain, Connected) for each in constraints) and not (constraints.overlap or is_too_wide)


def search_regions(
    X: Any, problem: Problem, centres: np.ndarray | None, deadline: Deadline, seed: int, uses_time: bool
) -> SolverResult:
    """`problem` has no costs. The search starts from the `centres`, if there are any."""
    X, n_clusters = dense(X), problem.cost.shape[1]
    graph = next(part.graph for part in problem.parts if isinstance(part, Pieces))
    labels = _merged(X, graph, n_clusters) if centres is None else nearest_centres(X, centres)
    work = min(_WORK_A_ROW * len(X) * max(X.shape[1] / _FEW_COLUMNS, 1), _MOST_WORK)
    problem = replace(problem, guess=Assignment(labels, n_clusters), features=X - X.mean(axis=0), compact=True)
    return Driver(problem, Effort(0, work, work, uses_time=uses_time), seed).solve(deadline)


def _merged(X: np.ndarray, graph: sparse.csr_array, n_clusters: int) -> np.ndarray:
    """Islands are chained together for this, since the search will share out the clusters among them."""
    if len(X) == 1:
        return np.zeros(1, int)
    firsts = np.unique(piece_numbers(graph, np.zeros(len(X), int)), return_index=True)[1]
    links = sparse.csr_array((np.ones(len(firsts) - 1), (firsts[:-1], firsts[1:])), shape=graph.shape)
    return AgglomerativeClustering(n_clusters, connectivity=graph + links).fit_predict(X).astype(np.int64)
