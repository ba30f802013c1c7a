"""The general model, with whole numbers only where branching on them helps.

The totals cannot tell apart nodes of equal weights that no local demand names. Once it is known how many of such a
kind each cluster takes, placing them is a transport problem. So HiGHS branches on those numbers, not on the nodes.
"""

from collections.abc import Sequence

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.linear import ONE
from knowclust.constraints.parts import LocalPart
from knowclust.constraints.totals import Totals
from knowclust.postprocess import highs, transport
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.programs import solve_model


def solve(
    cost: np.ndarray,
    local: Sequence[LocalPart],
    totals: Sequence[Totals],
    deadline: Deadline,
    gap: float,
    start: np.ndarray | None = None,
) -> SolverResult:
    n_clusters = cost.shape[1]
    weights = np.column_stack([part.weights for part in totals])
    loose = np.isfinite(cost).sum(axis=1) > 1
    for demands in local:
        loose[demands.scopes()[1]] = False
    _, kind_of, sizes = np.unique(weights[loose], axis=0, return_inverse=True, return_counts=True)
    kinds = [np.flatnonzero(loose)[kind_of == kind] for kind in np.flatnonzero(sizes > n_clusters)]

    model = Problem(cost, local).model()
    counts = [model.variables(n_clusters, upper=len(nodes)) for nodes in kinds]
    single = np.ones(len(cost), bool)
    for nodes, count in zip(kinds, counts, strict=True):
        model.add(np.column_stack([model.z[nodes].T, count]), [1] * len(nodes) + [-1], 0, 0)
        single[nodes] = False
    rows = [*np.flatnonzero(single), *(nodes[0] for nodes in kinds)]
    for part in totals:
        part.add_rows_over(model, np.vstack([model.z[single], *counts]), part.weights[rows])
    model.allow_fractions(model.z[~single])

    solution = solve_model(highs.solve, model, deadline, gap, start)
    if solution.values is None:
        return SolverResult(None, max(solution.bound, 0.0), solution.infeasible)
    labels = model.members(solution.values).argmax(axis=1)
    for nodes, count in zip(kinds, counts, strict=True):
        taken = solution.values[count - (ONE + 1)]
        placed = transport.solve(cost[nodes], taken, taken)
        assert placed is not None  # HiGHS has placed them in fractions, and then whole nodes can be placed too
        labels[nodes] = placed[0]
    return SolverResult(Assignment(labels, n_clusters), max(solution.bound, 0.0))
