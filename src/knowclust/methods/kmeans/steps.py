"""Assignment steps: from the cost of each centre for each point to valid labels."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.methods.kmeans.hints import Hints
from knowclust.postprocess import auto, transport
from knowclust.postprocess.problem import Deadline, Problem, SolverResult

Step = Callable[[np.ndarray, Deadline], SolverResult]


class SizeStep:
    """Meets the size bounds and the bars, starting from the prices of its last answer."""

    def __init__(self, hints: Hints) -> None:
        self._bounds = hints.low, hints.high
        self._barred = hints.barred[hints.group] if hints.barred.any() else None
        self._prices: np.ndarray | None = None

    def __call__(self, costs: np.ndarray, deadline: Deadline) -> SolverResult:
        allowed = costs if self._barred is None else np.where(self._barred, np.inf, costs)
        try:
            solution = transport.solve(allowed, *self._bounds, self._prices, deadline)
        except TimeoutError:
            return SolverResult(None)
        if solution is None:
            return SolverResult(None, infeasible=True)
        labels, self._prices = solution
        return SolverResult(Assignment(labels, costs.shape[1]))


class RefineStep:
    """Meets every constraint, with the solver behind `refine`."""

    def __init__(self, problem: Problem, gap: float) -> None:
        self._problem, self._gap = problem, gap

    def __call__(self, costs: np.ndarray, deadline: Deadline) -> SolverResult:
        if self._problem.joins == (1, 1):
            costs = costs - costs.min(axis=1, keepdims=True)
        return auto.solve(replace(self._problem, cost=costs), deadline, self._gap)
