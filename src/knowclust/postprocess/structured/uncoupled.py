"""Problems whose demands are all local: elimination where it reaches, and HiGHS on each hard component."""

import itertools

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.postprocess import highs
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.programs import solve_whole
from knowclust.postprocess.structured.components import join
from knowclust.postprocess.structured.factors import touching
from knowclust.postprocess.structured.incumbent import Incumbent
from knowclust.postprocess.structured.presolve import Nodes
from knowclust.postprocess.structured.relaxation import PricedCost, Relaxation
from knowclust.postprocess.structured.repair import repair

_REPAIR_SHARE = 0.1  # of a time limit, kept for mending the labels of an unfinished round


def solve(nodes: Nodes, relaxation: Relaxation, deadline: Deadline, gap: float) -> SolverResult:
    cost = nodes.cost
    best, plain = Incumbent(nodes, relaxation, gap), PricedCost.plain(cost)
    exact_deadline = deadline.within((1 - _REPAIR_SHARE) * deadline.remaining)
    solved: dict[tuple[int, int], SolverResult] = {}  # by root and number of demands, which only grow
    for round_number in itertools.count():
        relaxed = relaxation.solve(plain)
        if relaxed.value == np.inf:
            return SolverResult(None, infeasible=True)
        labels, hard = relaxed.labels, relaxation.hard
        if not hard.any():
            return SolverResult(Assignment(labels, cost.shape[1]), relaxed.value)
        if round_number == 0:
            best.offer(repair(relaxation.factors, cost, labels, deadline))
            best.prove(max(relaxed.value, _forest_bound(relaxation, plain)))
        if best.settled or exact_deadline.expired:
            break

        bound = float(relaxed.values[~hard].sum())
        for root in np.unique(relaxation.component[hard]).tolist():
            inside = relaxation.component == root
            demands = relaxation.active & inside[relaxation.first_nodes]
            key = root, int(demands.sum())
            if key not in solved:
                solved[key] = _solve_component(nodes, relaxation, inside, demands, exact_deadline, gap)
            outcome = solved[key]
            if outcome.infeasible:
                return outcome
            bound += max(outcome.bound, float(relaxed.values[inside].sum()))
            if outcome.assignment is not None:
                labels[inside] = outcome.assignment.chosen
        best.prove(bound)
        best.offer(labels)
        missed = relaxation.broken(labels) & ~relaxation.active
        if not best.settled:
            best.offer(repair(relaxation.factors, cost, labels, deadline))
        if best.settled or exact_deadline.expired or not missed.any():
            break
        # Every round costs a new search by HiGHS, so take in all the demands around the hard components.
        relaxation.activate((missed | touching(relaxation.factors, hard)) & ~relaxation.active)
    return best.outcome()


def _solve_component(
    nodes: Nodes, relaxation: Relaxation, inside: np.ndarray, demands: np.ndarray, deadline: Deadline, gap: float
) -> SolverResult:
    if deadline.expired:
        return SolverResult(None)
    position = np.cumsum(inside) - 1
    parts = [renumbered for part in relaxation.select(demands) for renumbered in part.merged(position, inside.sum())]
    start = None if nodes.start is None else Assignment(nodes.start[inside], relaxation.n_clusters)
    return solve_whole(highs.solve, Problem(nodes.cost[inside], parts, start=start), deadline, gap)


def _forest_bound(relaxation: Relaxation, cost: PricedCost) -> float:
    """A quick bound, from as many of the active demands as form no cycle."""
    factors, active = relaxation.factors, np.flatnonzero(relaxation.active)
    forest = np.zeros(len(relaxation.active), bool)
    forest[active] = join(np.arange(len(cost.base)), factors.starts, factors.nodes, active)
    return Relaxation(relaxation.select(forest), *cost.base.shape).solve(cost).value
