"""The fewest moves that the hard constraints allow, which then bind the job's own objective."""

import math

import numpy as np

from knowclust.constraints import ConstraintSet, Moves, Soft
from knowclust.constraints.assignment import Assignment
from knowclust.postprocess.conflicts import InfeasibleError, precheck
from knowclust.postprocess.conflicts.errors import Remedy
from knowclust.postprocess.deadline import Background, Deadline
from knowclust.postprocess.driver import PROOF, Driver
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.solving import verified
from knowclust.wording import counted

_SECONDS = 60.0  # without a time limit
_BLUR = 1e-4  # of a solver's bound, in moves
_TIE, _TIE_WORK = 1e-7, 1e7  # a move's cost where a random group costs 1, and the work of looking for such gains


def with_fewest_moves(
    constraints: ConstraintSet, cost: np.ndarray, deadline: Deadline, seed: int = 0, noise: bool = False
) -> tuple[ConstraintSet, int | None]:
    """The constraints, in which each hard Moves has a `max` and knows valid labels; and a proven bound on the moves.

    Of `cost`, only the shape and what it forbids count. Of several Moves without a `max`, the first comes first.
    """
    constraints, fewest = ConstraintSet(constraints), None
    for position, moves in enumerate(constraints):
        if isinstance(moves, Moves) and moves._start is None:
            others = ConstraintSet(each for each in constraints if each is not moves and not isinstance(each, Soft))
            constraints[position], bound = _settled(moves, others, cost, deadline, seed, noise)
            fewest = bound if fewest is None else fewest
    return constraints, fewest


def _settled(
    moves: Moves, others: ConstraintSet, cost: np.ndarray, deadline: Deadline, seed: int, noise: bool
) -> tuple[Moves, int]:
    table = np.where(np.isinf(cost), np.inf, 0.0)
    table[moves.points, moves.clusters] -= 1
    if not noise:
        precheck(others, table, patterns=False)
    problem = Problem.of(table, others, noise)
    result = _solved(problem, deadline, seed)
    answer = verified(problem, result, deadline)
    found, start = moves.count(answer.assignment), result.assignment or answer.assignment
    bound = max(found - math.floor(problem.total(start) - answer.bound + _BLUR), 0)
    if moves.max is None or found <= moves.max:
        return moves.with_bounds(max=found if moves.max is None else moves.max, _start=start), bound
    if bound > moves.max:
        reason = f"For the other rules to hold, at least {counted(bound, 'row')} must change cluster:"
        error = InfeasibleError(reason, [moves, *others], minimal=len(others) <= 1)
        error.remedies = [Remedy(moves, moves.with_bounds(max=found), answer.assignment.n_clusters, found == bound)]
        error.reword()
        raise error
    return moves, bound


def _solved(problem: Problem, deadline: Deadline, seed: int) -> SolverResult:
    driver = Driver(problem, PROOF, seed, gap=0)
    if deadline.is_timed:
        result = driver.solve(deadline.within(deadline.remaining / 2))
        return result if result.assignment or result.infeasible else Driver(problem, PROOF, seed, 1.0).solve(deadline)
    # A timed search would let the clock choose among equally good labels, so this one is stopped from outside.
    own, results = deadline.branch(), []
    worker = Background(lambda: results.append(driver.solve(own)))
    worker.start()
    try:
        worker.wait(_SECONDS)
    finally:
        own.stop()
    worker.wait(math.inf)
    return results[0]


def without_idle_moves(problem: Problem, found: Assignment, seed: int) -> Assignment:
    """Send back the rows whose moves do nothing for the imbalance, as when two equal rows have changed places."""
    from knowclust.postprocess.local_search.search import LocalSearch  # it takes a while to load

    if not (moved := [each.plain for each in problem.constraints if isinstance(each.plain, Moves)]):
        return found
    table = np.zeros(problem.cost.shape)
    for moves in moved:
        table[moves.points, moves.clusters] -= _TIE
    search, deadline = LocalSearch(problem.with_cost(table), seed), Deadline()
    if found.overlapping or not search.start_from(found, deadline):
        return found
    search.polish(_TIE_WORK, deadline, _TIE / 10, _TIE / 100)
    return search.best or found
