"""Among equally good assignments, the one whose sizes are most even: their squares have the least sum."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from knowclust.constraints import ConstraintSet, Size
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.linear import ONE
from knowclust.postprocess import highs
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.programs import solve_program
from knowclust.postprocess.solving import Answer, verified
from knowclust.postprocess.transport import size_bounds

_ROUNDING = 1e-13  # of the costs that are compared
_MOST_OPEN, _MOST_NODES = 5000, 200  # choices and branchings; a larger program would take longer than the assignment


def evened(cost: np.ndarray, knowledge: ConstraintSet, members: np.ndarray, deadline: Deadline) -> Answer:
    """Valid memberships that cost no more than these.

    They are the most even of all under plain bounds on sizes, and under any constraints if the program is small.
    """
    problem = Problem.of(cost, knowledge)
    price = problem.total(Assignment.of_memberships(members)) + _ROUNDING * np.abs(cost[members]).sum()
    is_plain = size_bounds(problem) is not None
    members = _passed_on(problem, members.copy(), math.inf if is_plain else price, deadline)
    if not is_plain and np.ptp(members.sum(axis=0)) > 1 and not deadline.expired:
        members = _programmed(problem, members, price, deadline)
    return verified(problem, SolverResult(Assignment.of_memberships(members)), deadline)


def _passed_on(problem: Problem, members: np.ndarray, price: float, deadline: Deadline) -> np.ndarray:
    """Move rows from large clusters to small ones, along chains of moves that together cost nothing."""
    low, high = _limits(problem.constraints, members.shape[1])
    sizes, is_free = members.sum(axis=0), np.ones(len(members), bool)
    for formula in problem.constraints.formulas:
        is_free[formula.plain.points] = False
    rounding = _ROUNDING * len(sizes) * np.abs(problem.cost[members]).max()
    prices = _prices(problem.cost[is_free], members[is_free], sizes > low, sizes < high, rounding)
    priced = problem.cost - prices
    dearest = np.where(members, priced, -np.inf).max(axis=1, keepdims=True)
    is_tied = (np.abs(priced - dearest) <= rounding) & is_free[:, None]

    def moves(rows: np.ndarray) -> np.ndarray:
        """How many of these rows can go from each cluster to each other one."""
        leave, enter = (sparse.csr_array(is_tied[rows] & side, dtype=int) for side in (members[rows], ~members[rows]))
        return (leave.T @ enter).toarray()

    counts, may_change = moves(np.arange(len(members))), np.abs(prices) <= rounding
    is_done = ~may_change
    while (sources := np.flatnonzero(~is_done & (sizes > low))).size and not deadline.expired:
        source = sources[sizes[sources].argmax()]
        reached, before = breadth_first_order(sparse.csr_array(counts), source)
        targets = reached[(may_change & (sizes < high) & (sizes < sizes[source] - 1))[reached]]
        is_done[source] = True
        if not targets.size:
            continue
        chain = [target := targets[sizes[targets].argmin()]]
        while chain[0] != source:
            chain.insert(0, before[chain[0]])
        room = (sizes[source] - sizes[target]) // 2, sizes[source] - low[source], high[target] - sizes[target]
        most = int(min(*room, counts[chain[:-1], chain[1:]].min()))
        for count in dict.fromkeys([most, 1]):
            able = (is_tied[:, a] & members[:, a] & is_tied[:, b] & ~members[:, b] for a, b in pairwise(chain))
            chosen = [np.flatnonzero(mask)[-count:] for mask in able]
            rows = np.unique(np.concatenate(chosen))
            old, old_moves = members[rows], moves(rows)
            for own, (a, b) in zip(chosen, pairwise(chain), strict=True):
                members[own, a], members[own, b] = False, True
            if price == math.inf or problem.total(Assignment.of_memberships(members)) <= price:
                counts += moves(rows) - old_moves
                sizes[[source, target]] += -count, count
                is_done[source] = False
                break
            members[rows] = old
    return members


def _limits(knowledge: ConstraintSet, n_clusters: int) -> tuple[np.ndarray, np.ndarray]:
    limits = [each.limits(n_clusters) for each in knowledge if isinstance(each, Size) and each.weights is None]
    lows, tops = zip((np.zeros(n_clusters), np.full(n_clusters, np.inf)), *limits, strict=True)
    return np.max(lows, axis=0), np.min(tops, axis=0)


def _prices(
    cost: np.ndarray, members: np.ndarray, may_lose: np.ndarray, may_gain: np.ndarray, rounding: float
) -> np.ndarray:
    """A price for each cluster, less which every row has its cheapest clusters. It is 0 unless a bound binds.

    They are shortest paths over the cheapest moves (Bellman-Ford). Where other constraints bind there may be none.
    """
    n_clusters = cost.shape[1]
    steps = np.full((n_clusters + 1, n_clusters + 1), np.inf)  # the last stands for the bounds on the sizes
    for cluster, rows in enumerate(members.T):
        changes = np.where(members[rows], np.inf, cost[rows]) - cost[rows, cluster, None]
        steps[cluster, :-1] = changes.min(axis=0, initial=np.inf)
    steps[-1, :-1][may_lose] = steps[:-1, -1][may_gain] = 0
    lengths = np.zeros(len(steps))
    for _ in steps:
        shorter = np.minimum(lengths, (lengths[:, None] + steps).min(axis=0))
        if (lengths - shorter).max() <= rounding / n_clusters:
            return shorter[:-1] - shorter[-1]
        lengths = shorter
    return np.zeros(n_clusters)


def _programmed(problem: Problem, members: np.ndarray, price: float, deadline: Deadline) -> np.ndarray:
    """Solve the assignment's program again, with its cost as a constraint and the squared sizes as the objective."""
    cost = problem.cost if problem.joins != (1, 1) else np.where(problem.cost > price, np.inf, problem.cost)
    if (allowed := np.isfinite(cost)).sum() > _MOST_OPEN:
        return members
    model, squares = replace(problem, cost=cost).model(), int(np.square(members.sum(axis=0)).sum())
    places = [model.variables(min(int(count), math.isqrt(squares)), integer=False) for count in allowed.sum(axis=0)]
    for rows, own in zip(model.z.T, places, strict=True):
        model.add(np.append(rows, own)[None], np.repeat([1, -1], [len(rows), len(own)]), 0, 0)
    program = model.program(members, exact=True)
    objective = np.zeros(len(program.cost))
    for own in places:
        objective[own - (ONE + 1)] = 2 * np.arange(len(own)) + 1  # what each further row adds to the square
    spare = max(price - program.offset, 0)
    is_too_dear = program.integer & (program.cost > spare)
    unit = (spare or 1e-9) / 1000  # solvers' tolerances are absolute
    paid = np.where(is_too_dear, 0, np.minimum(program.cost / unit, 1e9))
    program = replace(
        program,
        cost=objective,
        offset=0.0,
        upper=np.where(is_too_dear, 0, program.upper),
        matrix=sparse.csr_array(sparse.vstack([program.matrix, sparse.csr_array(paid[None])])),
        low=np.append(program.low, -np.inf),
        high=np.append(program.high, spare / unit + 1e-6),
    )
    values = solve_program(highs.solve, program, deadline.branch(_MOST_NODES), 0.0).values
    if values is None or np.square((found := model.members(values)).sum(axis=0)).sum() >= squares:
        return members
    return found if problem.total(Assignment.of_memberships(found)) <= price else members
