"""Spans over many points, whose linear rows are weak: branch on the set of clusters that each may touch."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from knowclust.constraints.span import GroupSpan
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem, SolverResult

_FEWEST_ENTRIES = 10_000  # points x clusters of a group; HiGHS is quick below it
_MOST_SETS = 1000


def large_spans(problem: Problem) -> list[GroupSpan]:
    """Those that are worth branching on."""
    n_clusters = problem.cost.shape[1]
    return [
        part
        for part in problem.parts
        if isinstance(part, GroupSpan)
        and part.low <= 1 <= part.high
        and len(part.group) * n_clusters >= _FEWEST_ENTRIES
        and math.comb(n_clusters, part.high) <= _MOST_SETS
    ]


def solve(
    problem: Problem, solve_rest: Callable[[Problem, Deadline, float], SolverResult], deadline: Deadline, gap: float
) -> SolverResult:
    """Depth first, cheapest set first. A branch is a cost table in which the other clusters are forbidden."""
    n_clusters, large = problem.cost.shape[1], large_spans(problem)
    rest = [part for part in problem.parts if part not in large]
    options = [np.array(list(itertools.combinations(range(n_clusters), part.high))) for part in large]
    # For the bounds, a point counts in the first group that has it.
    owner = np.full(len(problem.cost), len(large))
    for depth in reversed(range(len(large))):
        owner[large[depth].group] = depth

    def least_costs(rows: np.ndarray, depth: int) -> np.ndarray:
        return np.array([rows[:, clusters].min(axis=1).sum() for clusters in options[depth]])

    best, price, proven = problem.start, problem.total(problem.start), np.inf
    waiting: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]  # a bound, and the set that each group so far takes
    while waiting:
        bound, choices = waiting.pop()
        if bound >= price * (1 - gap) if best else bound == np.inf:
            proven = min(proven, bound)
            continue
        if deadline.expired:
            proven = min([proven, bound, *(other for other, _ in waiting)])
            break
        cost, depth = problem.cost.copy(), len(choices)
        for part, sets, choice in zip(large, options, choices, strict=False):
            cost[np.ix_(part.group, np.setdiff1d(np.arange(n_clusters), sets[choice]))] = np.inf
        if depth < len(large):
            later = sum(least_costs(cost[owner == other], other).min() for other in range(depth + 1, len(large)))
            settled = cost[(owner < depth) | (owner == len(large))].min(axis=1).sum()
            bounds = np.maximum(settled + later + least_costs(cost[owner == depth], depth), bound)
            waiting += [(bounds[choice], (*choices, choice)) for choice in np.argsort(-bounds, kind="stable")]
            continue
        if np.isinf(cost).all(axis=1).any():
            continue
        lowest = cost.min(axis=1, keepdims=True)
        outcome = solve_rest(Problem(cost - lowest, rest), deadline, gap)
        if not outcome.infeasible:
            proven = min(proven, max(bound, outcome.bound + lowest.sum()))
        if outcome.assignment is not None and (found := problem.total(outcome.assignment)) < price:
            best, price = outcome.assignment, found
    return SolverResult(best, proven) if best else SolverResult(None, infeasible=proven == np.inf)
