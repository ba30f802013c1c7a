"""The exact solver: find a problem's structure from the input alone, or fall back on the general model."""

from dataclasses import replace

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.clauses import batched
from knowclust.constraints.connected import Pieces
from knowclust.constraints.moves import Stays
from knowclust.constraints.parts import LazyPart, LocalPart, all_listed, violations
from knowclust.constraints.value_counts import ValueCounts
from knowclust.postprocess import highs
from knowclust.postprocess.costs import is_blank
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.programs import solve_whole

# HiGHS solves a table with this few entries in less time than it takes to load compiled code.
SMALL = 400
_MOST_ROUNDS = 10  # under Overlap, after which all demands are taken at once
# Variables. Past the first, a proof of the optimum may take hours; past the second, so may any labels.
_MOST_FLOWS_FOR_A_PROOF, _MOST_FLOWS = 1500, 100_000
_MOST_VALUE_TERMS = 5e6  # in the rows for Distinct and Common; a larger program would take gigabytes
_MOST_FILLED_IN = 2e6  # entries of a blank table; a larger program would take gigabytes


def solve(problem: Problem, deadline: Deadline, gap: float) -> SolverResult:
    """Lazy parts are left out at first; what a solution breaks of them is added for the next."""
    if is_blank(problem.cost):
        if problem.cost.size > _MOST_FILLED_IN:
            return SolverResult(None, infeasible=_local_demands_clash(problem, deadline))
        problem = replace(problem, cost=np.zeros(problem.cost.shape))
    parts = [part for part in all_listed(problem.parts) if not isinstance(part, LazyPart)]
    while True:
        outcome = _solve_listed(replace(problem, parts=parts), deadline, gap)
        if outcome.assignment is None or not (broken := violations(problem.parts, outcome.assignment)):
            return outcome
        if deadline.expired:
            return SolverResult(None)
        parts = batched([*parts, *broken])


def _local_demands_clash(problem: Problem, deadline: Deadline) -> bool:
    """Whether that is proven, if they name few points. Those keep every cluster, so a proof holds for the whole."""
    parts = [part for part in problem.parts if isinstance(part, LocalPart)]
    if not parts:
        return False
    named, parts = _on_named_points(parts, len(problem.cost))
    shape = int(named.sum()), problem.cost.shape[1]
    return shape[0] * shape[1] <= _MOST_FILLED_IN and solve(Problem(np.zeros(shape), parts), deadline, 1.0).infeasible


def _on_named_points(parts: list[LocalPart], n_points: int) -> tuple[np.ndarray, list[LocalPart]]:
    """A mask of the points that the parts concern, and the parts with only those points numbered."""
    named = np.zeros(n_points, bool)
    named[np.concatenate([part.scopes()[1] for part in parts])] = True
    return named, [on_named for part in parts for on_named in part.merged(np.cumsum(named) - 1, int(named.sum()))]


def _solve_listed(problem: Problem, deadline: Deadline, gap: float) -> SolverResult:
    slow = [part for part in problem.parts if isinstance(part, Pieces | ValueCounts)]
    if slow and (problem.cost.size > SMALL or any(isinstance(part, Pieces) for part in slow)):
        return _solve_with_slow_parts(problem, slow, deadline, gap)
    if problem.cost.size <= SMALL:
        return solve_whole(highs.solve, problem, deadline, gap)
    if problem.joins != (1, 1):
        return _solve_overlapping(problem, deadline, gap)
    if any(isinstance(part, Stays) for part in problem.parts):
        return _solve_with_stays(problem, deadline, gap)
    from knowclust.postprocess.structured import solver

    return solver.solve(problem, deadline, gap)


def _solve_with_slow_parts(
    problem: Problem, slow: list[Pieces | ValueCounts], deadline: Deadline, gap: float
) -> SolverResult:
    """Without them first. That gives a bound, and may settle the problem without their large program."""
    n_flows = sum(part.graph.nnz * part.n_clusters for part in slow if isinstance(part, Pieces))
    is_large = n_flows > _MOST_FLOWS_FOR_A_PROOF
    if is_large and problem.start:
        return SolverResult(None, gave_up=True)
    soon = deadline.branch(nodes=0) if is_large else deadline
    relaxed = _solve_listed(replace(problem, parts=[part for part in problem.parts if part not in slow]), soon, gap)
    is_met = relaxed.assignment is not None and not any(part.paid(relaxed.assignment) for part in slow)
    if relaxed.infeasible or (is_met and not soon.expired):
        return relaxed
    found = relaxed if problem.total(relaxed.assignment) < np.inf else SolverResult(None, relaxed.bound)
    if problem.on_bound:
        problem.on_bound(relaxed.bound)
    if deadline.nodes is not None and (is_large or problem.cost.size > SMALL):  # even its first nodes take long
        deadline.stop()
    n_terms = sum(part.values.size * part.n_clusters for part in slow if isinstance(part, ValueCounts))
    if deadline.expired or n_flows > _MOST_FLOWS or n_terms > _MOST_VALUE_TERMS:
        return replace(found, gave_up=True)
    whole = solve_whole(highs.solve, problem, deadline, 1.0 if is_large else gap)
    return whole if whole.infeasible else problem.better(whole, found)


def _solve_with_stays(problem: Problem, deadline: Deadline, gap: float) -> SolverResult:
    """The structured solver does not know them, so it serves only where they do not bind."""
    stays = [part for part in problem.parts if isinstance(part, Stays)]
    others = [part for part in problem.parts if not isinstance(part, Stays)]
    free = _solve_listed(replace(problem, parts=others, start=None), deadline.branch(nodes=0), gap)
    if free.infeasible or (
        problem.is_settled(free, gap) and free.assignment and not any(part.lacking(free.assignment) for part in stays)
    ):
        return free
    if deadline.nodes == 0:
        deadline.stop()
        return SolverResult(None)
    return solve_whole(highs.solve, problem, deadline, gap)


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
        named, parts = _on_named_points(parts, len(cost))
        outcome = solve_whole(highs.solve, Problem(cost[named], parts, problem.joins), deadline, gap)
        if outcome.assignment is None:
            return outcome
        members[named], bound = outcome.assignment.members, outcome.bound
    return solve_whole(highs.solve, problem, deadline, gap)
