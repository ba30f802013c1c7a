"""The thesis's integer linear program as it is written (4.2.2), for any solver that PuLP can use."""

import copy
import math
from functools import partial

import highspy
import numpy as np
import pulp

from knowclust.constraints.linear import Program
from knowclust.postprocess import highs
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.programs import Solution, solve_whole

# A solver that has used more of its time than this may have been cut short, whatever status PuLP gives.
_TRUSTED_SHARE_OF_TIME = 0.8


def solve(problem: Problem, deadline: Deadline, gap: float, solver: str | pulp.LpSolver) -> SolverResult:
    """Solve with HiGHS if `solver` is "pulp", or with a copy of it that is given this gap and the time left."""
    if isinstance(solver, str):
        return solve_whole(partial(_solve_program, None), problem, deadline, gap)
    if not solver.available():
        raise ValueError(f"solver {solver.name} is not installed; PuLP finds {pulp.listSolvers(onlyAvailable=True)}")
    if not solver.mip:
        raise ValueError(f"solver {solver.name} has mip=False, but labels are whole numbers; give it mip=True")
    return solve_whole(partial(_solve_program, solver), problem, deadline, gap)


def _solve_program(
    solver: pulp.LpSolver | None, program: Program, deadline: Deadline, gap: float, _start: np.ndarray | None
) -> Solution:
    lp, variables = _in_pulp(program)
    if solver is not None and solver.timeLimit is not None:
        deadline = deadline.within(solver.timeLimit)
    if deadline.expired:
        return Solution(None)
    gap *= 0.999  # a bound inferred from the gap must still meet it after rounding
    trusted = Deadline(_TRUSTED_SHARE_OF_TIME * deadline.remaining)
    try:
        lp.solve(_configured(solver or _InterruptibleHighs(deadline), program, deadline, gap))
    except TimeoutError:
        return Solution(None)

    values = np.array([variable.varValue for variable in variables], dtype=float)
    if isinstance(getattr(lp, "solverModel", None), highspy.Highs):
        bound, infeasible = highs.proof(lp.solverModel)
    else:
        optimal = lp.sol_status == pulp.LpSolutionOptimal and not trusted.expired
        infeasible = lp.status == pulp.LpStatusInfeasible and not trusted.expired
        objective = float(program.cost @ np.where(program.integer, values.round(), values))
        bound = objective - gap * abs(objective) if optimal else -math.inf
    return Solution(None if infeasible else values, bound + program.offset, infeasible)


def _in_pulp(program: Program) -> tuple[pulp.LpProblem, list[pulp.LpVariable]]:
    lp = pulp.LpProblem("refine", pulp.LpMinimize)
    variables = [
        lp.add_variable(f"x{number}", 0, upper if upper < math.inf else None, "Integer" if integer else "Continuous")
        for number, (upper, integer) in enumerate(zip(program.upper.tolist(), program.integer.tolist(), strict=True))
    ]
    lp.setObjective(pulp.LpAffineExpression(zip(variables, program.cost.tolist(), strict=True)))
    starts = program.matrix.indptr.tolist()
    terms = list(zip((variables[i] for i in program.matrix.indices), program.matrix.data.tolist(), strict=True))
    for row, (low, high) in enumerate(zip(program.low.tolist(), program.high.tolist(), strict=True)):
        total = pulp.LpAffineExpression(terms[starts[row] : starts[row + 1]])
        if low == high:
            lp += total == low
        if -math.inf < low < high:
            lp += total >= low
        if low < high < math.inf:
            lp += total <= high
    return lp, variables


def _configured(solver: pulp.LpSolver, program: Program, deadline: Deadline, gap: float) -> pulp.LpSolver:
    solver = copy.copy(solver)
    if deadline.remaining < math.inf:
        solver.timeLimit = max(deadline.remaining, 1e-3)  # some solvers read 0 as no limit
    if isinstance(solver, pulp.HiGHS):
        solver.gapRel, solver.gapAbs = gap, 0.0
        solver.optionsDict = {**solver.optionsDict, **highs.options(program)}
    else:
        solver.optionsDict = {**solver.optionsDict, "gapRel": gap}
        solver.optionsDict.pop("gapAbs", None)
    return solver


class _InterruptibleHighs(pulp.HiGHS):
    def __init__(self, deadline: Deadline) -> None:
        super().__init__(msg=False, threads=1)
        self._deadline = deadline

    def callSolver(self, lp: pulp.LpProblem) -> None:
        highs.run(lp.solverModel, self._deadline)
