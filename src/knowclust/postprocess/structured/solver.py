"""Choosing the stages that a problem needs."""

from dataclasses import replace

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.postprocess import transport
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.structured import coupled, spans, uncoupled
from knowclust.postprocess.structured.presolve import Nodes, presolve
from knowclust.postprocess.structured.relaxation import PricedCost, Relaxation


def solve(problem: Problem, deadline: Deadline, gap: float) -> SolverResult:
    """For a problem without overlap or lazy parts."""
    if spans.large_spans(problem):
        return spans.solve(problem, solve, deadline, gap)
    if bounds := transport.size_bounds(problem):
        return transport.solve_problem(problem, bounds, deadline)
    nodes = presolve(problem)
    outcome = _solve_nodes(nodes, deadline, gap)
    if outcome.assignment is None:
        return outcome
    return replace(outcome, assignment=Assignment(outcome.assignment.chosen[nodes.node_of], problem.cost.shape[1]))


def _solve_nodes(nodes: Nodes, deadline: Deadline, gap: float) -> SolverResult:
    cost = nodes.cost
    relaxation = Relaxation(nodes.local, *cost.shape)
    if not nodes.totals:
        return uncoupled.solve(nodes, relaxation, deadline, gap)

    # Totals often do not bind, as when they only forbid empty clusters.
    def meets_totals(assignment: Assignment) -> bool:
        return not any(part.broken(assignment).any() for part in nodes.totals)

    relaxed = relaxation.solve(PricedCost.plain(cost))
    if relaxed.value == np.inf:
        return SolverResult(None, infeasible=True)
    if meets_totals(Assignment(relaxed.labels, cost.shape[1])):
        outcome = uncoupled.solve(replace(nodes, totals=[]), relaxation, deadline, gap)
        if outcome.assignment is None or meets_totals(outcome.assignment):
            return outcome
    if deadline.nodes == 0:  # prices alone seldom give labels
        deadline.stop()
        return SolverResult(None)
    return coupled.solve(nodes, relaxation, deadline, gap)
