"""Assignment steps: from the cost of each centre for each point to valid labels."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.clauses import Clauses
from knowclust.methods.kmeans.hints import Hints
from knowclust.postprocess import auto, exact, transport
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem, SolverResult

if TYPE_CHECKING:
    from knowclust.postprocess.local_search.search import LocalSearch

_WORK_AN_ENTRY, _LEAST_WORK, _MOST_WORK, _MENDING_WORK = 100, 5e5, 5e6, 1e8
_SECONDS_WITHOUT_LABELS = 20.0
_LARGE_CLUSTER = 2000  # rows
LAST_EFFORT = 20  # for the steps whose labels are the result

# Takes the costs, a deadline, and whether this is the first step of a start.
Step = Callable[[np.ndarray, Deadline, bool], SolverResult]


class SizeStep:
    """Meets the size bounds and the bars, starting from the prices of its last answer."""

    def __init__(self, hints: Hints) -> None:
        self._bounds = hints.low, hints.high
        self._barred = hints.barred[hints.group] if hints.barred.any() else None
        self._prices: np.ndarray | None = None

    def __call__(self, costs: np.ndarray, deadline: Deadline, is_first: bool) -> SolverResult:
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
    """Meets every constraint: exactly while that takes no branching, and from then on by local search.

    A step needs good labels, not a proof. Its effort is counted in work, so a seed repeats its labels.
    """

    def __init__(self, problem: Problem, gap: float, seed: int, effort: float = 1.0) -> None:
        self._problem, self._gap, self._seed = problem, gap, seed
        self.search: LocalSearch | None = None
        self.effort = effort
        self.nearest: Assignment | None = None  # to being valid, if no labels were found

    @cached_property
    def is_large_and_loose(self) -> bool:
        """Large clusters, plain size bounds and few rows in formulas: there the exact solver beats the search."""
        problem, (n_points, n_clusters) = self._problem, self._problem.cost.shape
        n_named = sum(part.points.size for part in problem.parts if isinstance(part, Clauses))
        others = replace(problem, parts=[part for part in problem.parts if not isinstance(part, Clauses)])
        is_large = n_points >= _LARGE_CLUSTER * n_clusters
        return is_large and n_named <= n_points / 2 and transport.size_bounds(others) is not None

    def __call__(self, costs: np.ndarray, deadline: Deadline, is_first: bool) -> SolverResult:
        if self._problem.joins == (1, 1):
            costs = costs - costs.min(axis=1, keepdims=True)
        problem = replace(self._problem, cost=costs)
        if self.search is None:
            # A large program can take long before it branches at all.
            quickly = deadline.branch(nodes=int(costs.size <= exact.SMALL or self.is_large_and_loose))
            result = exact.solve(problem, quickly, self._gap)
            if result.infeasible or not quickly.expired or deadline.expired:
                return result
            from knowclust.postprocess.local_search.search import LocalSearch

            self.search, is_first = LocalSearch(problem, self._seed), True
        return self._searched(self.search, problem, deadline, is_first)

    def _searched(self, search: "LocalSearch", problem: Problem, deadline: Deadline, is_first: bool) -> SolverResult:
        work = self.effort * np.clip(_WORK_AN_ENTRY * problem.cost.size, _LEAST_WORK, _MOST_WORK)
        had_labels = search.best is not None
        # Annealing goes on from the last labels, unless the table is so large that the prices must do most of the work.
        goes_on = had_labels and _WORK_AN_ENTRY * problem.cost.size <= _MOST_WORK
        if not search.start(deadline, problem.cost, goes_on):
            return SolverResult(None, infeasible=True)
        (search.find if is_first and not had_labels else search.mend)(_MENDING_WORK, deadline)
        search.anneal(work, deadline)
        if search.best or not is_first or had_labels:
            return search.result()
        # Only the exact solver can prove that there are no labels.
        patience = deadline if deadline.remaining < np.inf else deadline.within(_SECONDS_WITHOUT_LABELS)
        result = auto.solve(problem, patience, gap=1.0)
        self.nearest = result.nearest or search.result().nearest
        return result
