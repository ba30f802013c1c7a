"""The exact solver: find a problem's structure from the input alone, or fall back on the general model."""

from dataclasses import replace

from knowclust.constraints.clauses import batched
from knowclust.constraints.parts import LazyPart
from knowclust.postprocess import highs, overlapping
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.programs import solve_whole

# HiGHS solves a table with this few entries in less time than it takes to load compiled code.
SMALL = 400


def solve(problem: Problem, deadline: Deadline, gap: float) -> SolverResult:
    """Lazy parts are left out at first; what a solution breaks of them is added for the next."""
    lazy = [part for part in problem.parts if isinstance(part, LazyPart)]
    parts = [part for part in problem.parts if not isinstance(part, LazyPart)]
    while True:
        outcome = _solve_listed(replace(problem, parts=parts), deadline, gap)
        if (assignment := outcome.assignment) is None:
            return outcome
        violations = [found for part in lazy if (found := part.violations(assignment)).broken(assignment).any()]
        if not violations:
            return outcome
        if deadline.expired:
            return SolverResult(None)
        parts = batched([*parts, *violations])


def _solve_listed(problem: Problem, deadline: Deadline, gap: float) -> SolverResult:
    if problem.cost.size <= SMALL:
        return solve_whole(highs.solve, problem, deadline, gap)
    if problem.joins != (1, 1):
        return overlapping.solve(problem, deadline, gap)
    from knowclust.postprocess.structured import solver

    return solver.solve(problem, deadline, gap)
