"""The exact solver: find a problem's structure from the input alone, or fall back on the general model."""

from dataclasses import replace

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.clauses import batched
from knowclust.constraints.parts import LazyPart, LocalPart, violations
from knowclust.postprocess import highs
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.programs import solve_whole

# HiGHS solves a table with this few entries in less time than it takes to load compiled code.
SMALL = 400
_MOST_ROUNDS = 10  # under Overlap, after which all demands are taken at once


def solve(problem: Problem, deadline: Deadline, gap: float) -> SolverResult:
    """Lazy parts are left out at first; what a solution breaks of them is added for the next."""
    parts = [part for part in problem.parts if not isinstance(part, LazyPart)]
    while True:
        outcome = _solve_listed(replace(problem, parts=parts), deadline, gap)
        if outcome.assignment is None or not (broken := violations(problem.parts, outcome.assignment)):
            return outcome
        if deadline.expired:
            return SolverResult(None)
        parts = batched([*parts, *broken])


def _solve_listed(problem: Problem, deadline: Deadline, gap: float) -> SolverResult:
    if problem.cost.size <= SMALL:
        return solve_whole(highs.solve, problem, deadline, gap)
    if problem.joins != (1, 1):
        return _solve_overlapping(problem, deadline, gap)
    from knowclust.postprocess.structured import solver

    return solver.solve(problem, deadline, gap)


def _solve_overlapping(problem: Problem, deadline: Deadline, gap: float) -> SolverResult:
    """The general model, on only the demands that some solution breaks and their points."""
    cost, (fewest, most) = problem.cost, problem.joins
    rank = cost.argsort(axis=1, kind="stable").argsort(axis=1)
    members = (rank < fewest) | ((cost < 0) & (rank < most))
    assignment, bound = Assignment(members, cost.shape[1]), 0.0
    local = [part for part in problem.parts if isinstance(part, LocalPart)]
    totals = [part for part in problem.parts if not isinstance(part, LocalPart)]
    active = [np.zeros(len(part.scopes()[0]) - 1, bool) for part in local]
    for _ in range(_MOST_ROUNDS):
        if np.isinf(cost[members]).any() or any(part.broken(assignment).any() for part in totals):
            break
        new = [part.broken(assignment) & ~taken for part, taken in zip(local, active, strict=True)]
        if not any(demands.any() for demands in new):
            return SolverResult(assignment, bound)
        active = [taken | demands for taken, demands in zip(active, new, strict=True)]
        parts = [part.take(np.flatnonzero(taken)) for part, taken in zip(local, active, strict=True) if taken.any()]
        named = np.zeros(len(cost), bool)
        named[np.concatenate([part.scopes()[1] for part in parts])] = True
        parts = [on_named for part in parts for on_named in part.merged(np.cumsum(named) - 1, named.sum())]
        outcome = solve_whole(highs.solve, Problem(cost[named], parts, problem.joins), deadline, gap)
        if outcome.assignment is None:
            return outcome
        members[named], bound = outcome.assignment.members, outcome.bound
    return solve_whole(highs.solve, problem, deadline, gap)
