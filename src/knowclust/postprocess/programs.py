"""What is the same for every integer-programming solver: trivial programs, the scale of costs, distrust of answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.linear import LinearModel, Program
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem, SolverResult

BLUR = 1e-7  # of a bound, as a share: solvers blur it by 1e-6, on costs that are scaled to a total of 10 or more
_TOLERANCE = 1e-5  # a little above solvers' own
# Costs as a solver sees them. A wider range lets the rounding of the largest costs blur the bound.
_SMALLEST_TOTAL, _TYPICAL_COST, _LARGEST_COST = 10, 1e3, 1e7


@dataclass(frozen=True, eq=False)
class Solution:
    """No values and not `infeasible` means that time ran out."""

    values: np.ndarray | None
    bound: float = -math.inf
    infeasible: bool = False


# Takes a program, a deadline, a relative gap, and values to start from (or None).
Backend = Callable[[Program, Deadline, float, np.ndarray | None], Solution]


def solve_whole(backend: Backend, problem: Problem, deadline: Deadline, gap: float) -> SolverResult:
    """Solve a problem as one program."""
    model = problem.model()
    solution = solve_model(backend, model, deadline, gap, problem.start.members if problem.start else None)
    if solution.values is None:
        return SolverResult(None, max(solution.bound, 0.0), solution.infeasible)
    members = model.members(solution.values)
    chosen = members if model.overlapping else members.argmax(axis=1)
    return SolverResult(Assignment(chosen, members.shape[1]), max(solution.bound, 0.0))


def solve_model(
    backend: Backend, model: LinearModel, deadline: Deadline, gap: float, start: np.ndarray | None = None
) -> Solution:
    """Solve with the model's sums loose and then, if their last digits turn out to matter, exact.

    `start` is memberships.
    """
    if not model.is_loose:
        return solve_program(backend, model.program(start), deadline, gap)
    values, price, bound = None, math.inf, 0.0
    for exact in False, True:
        found = solve_program(backend, model.program(start, exact), deadline, gap)
        if found.infeasible and values is None:
            return found
        if found.values is not None and (paid := model.objective(found.values)) < price:
            values, price = found.values, paid
        bound = max(bound, found.bound)
        if deadline.expired or (values is not None and bound >= price * (1 - max(gap, BLUR / 2))):
            break
    return Solution(values, bound)


def solve_program(backend: Backend, program: Program, deadline: Deadline, gap: float) -> Solution:
    """Solve a program whose costs have any scale. The values returned are known to satisfy it.

    Solvers' tolerances are absolute, so costs are put in a unit that suits them, and huge ones are capped, which keeps
    the bound valid. If the answer shows that the unit was wrong, it gives a better one for another round.
    """
    if program.contradictory:
        return Solution(None, infeasible=True)
    if not program.cost.size:
        return Solution(np.empty(0), program.offset)
    sizes = np.abs(program.cost[program.cost != 0])
    typical = float(np.quantile(sizes, 0.5, method="lower")) if sizes.size else 1.0
    best = Solution(None)
    while not deadline.expired:
        unit = 2.0 ** max(math.floor(math.log2(typical) - math.log2(_TYPICAL_COST)), -1000)
        cap = _LARGEST_COST * unit
        scaled = replace(program, cost=np.minimum(program.cost, cap) / unit, offset=program.offset / unit)
        found = backend(scaled, deadline, gap, best.values)
        values = _verified(program, found.values)
        if values is None:
            return replace(best, infeasible=found.infeasible and best.values is None)
        paid = float(np.abs(program.cost) @ values)
        too_coarse = 0 < paid < _SMALLEST_TOTAL * unit
        capped = bool(values[program.cost > cap].any())
        if best.values is not None and program.cost @ best.values < program.cost @ values:
            values = best.values
        best = Solution(values, best.bound if too_coarse else max(best.bound, found.bound * unit))
        paid = float(np.abs(program.cost) @ values)
        if not (too_coarse or capped) or paid in (0, typical, math.inf):
            break
        typical = paid
    return best


def _verified(program: Program, values: np.ndarray | None) -> np.ndarray | None:
    """The values with integers rounded, or None if they are no solution, as after a time-out they may not be."""
    if values is None:
        return None
    values = np.where(program.integer, np.round(values), values)
    rows = program.matrix @ values
    excess = np.concatenate([program.low - rows, rows - program.high, -values, values - program.upper])
    return values.clip(0, program.upper) if (excess <= _TOLERANCE).all() else None
