"""solver="auto": the exact solver, with the local search beside it once a problem turns out to be hard.

The exact solver first goes alone, with little branching. If that proves nothing, it starts again from the search's
labels. Both get a fixed amount of work until then, so without a time limit the result does not depend on timing.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from threading import Event, Lock

from knowclust.postprocess import exact
from knowclust.postprocess.deadline import INTERRUPTION, Background, Deadline
from knowclust.postprocess.problem import Problem, SolverResult

_FIRST_NODES = 500
_HEAD_START, _HEAD_START_AN_ENTRY = 0.4, 1.2e-6  # seconds; most problems are solved by then
_GRACE_SECONDS = 0.5
_WORK_AN_ENTRY, _LEAST_WORK, _MOST_WORK = 5_000, 3e6, 6e7
_LONGEST_ROUND = 100  # times the first
_ROUNDS_WITHOUT_LABELS = 3

Progress = Callable[[float, float], None]  # takes the best price so far, inf if none, and the bound


def solve(problem: Problem, deadline: Deadline, gap: float, progress: Progress | None = None) -> SolverResult:
    if problem.cost.size > exact.SMALL:
        from knowclust.postprocess.structured import solver  # noqa: F401 (loading it must not use up the head start)
    race = _Race(problem, deadline, gap, progress)
    try:
        with INTERRUPTION.listening():
            return race.run()
    finally:
        race.deadline.stop()
        race.handed_over.set()


class _Race:
    def __init__(self, problem: Problem, deadline: Deadline, gap: float, progress: Progress | None) -> None:
        self.problem, self.deadline, self.gap, self._progress = problem, deadline.branch(), gap, progress
        self._is_timed = deadline.remaining < math.inf
        self._best, self._price, self._lock = SolverResult(None), math.inf, Lock()
        self._proven: SolverResult | None = None
        self._start = SolverResult(None)
        self._wants_labels, self.handed_over = Event(), Event()

    def run(self) -> SolverResult:
        worker = Background(self._solve_exactly)
        worker.start()
        head_start = max(_HEAD_START, _HEAD_START_AN_ENTRY * self.problem.cost.size)
        worker.wait(min(head_start, self.deadline.remaining / 4), unless=self._wants_labels.is_set)
        if not self.deadline.expired:
            self._search()
        self.handed_over.set()
        worker.wait(math.inf, unless=lambda: self.deadline.expired)
        worker.wait(_GRACE_SECONDS)
        return self._proven or self._best

    def _solve_exactly(self) -> None:
        try:
            problem = replace(self.problem, on_bound=lambda bound: self._offer(SolverResult(None, bound)))
            first = self.deadline.branch(_FIRST_NODES)
            result = exact.solve(problem, first, self.gap)
            if first.expired and not self.deadline.expired:
                self._offer(result)
                self._wants_labels.set()
                self.handed_over.wait()
                start = problem.better(result, self._start)
                result = (
                    start
                    if problem.is_settled(start, self.gap)
                    else exact.solve(problem.starting_from(start), self.deadline, self.gap)
                )
                result = problem.better(result, start)
            if result.infeasible or not self.deadline.expired:
                self._proven = result if result.infeasible or result.assignment else None
            if not self._proven or self._progress:
                self._offer(result)
        finally:
            if self._proven or not self._is_timed:
                self.deadline.stop()

    def _search(self) -> None:
        from knowclust.postprocess.local_search.search import LocalSearch

        deadline, search = self.deadline, LocalSearch(self.problem)
        work = min(max(_WORK_AN_ENTRY * self.problem.cost.size, _LEAST_WORK), _MOST_WORK)
        if not search.start(deadline):
            return
        search.find(work, deadline)
        self._offer(search.result())
        search.anneal(work, deadline, seconds=deadline.remaining / 4)
        self._start = search.result()
        self._offer(self._start)
        self.handed_over.set()
        for round_number in range(10**9 if self._is_timed else _ROUNDS_WITHOUT_LABELS):
            if search.best or deadline.expired:
                break
            search.persist(work * 2 ** min(round_number + 1, 4), deadline)
            self._offer(search.result())
        for share in (0.15, 0.95) if self._is_timed and search.best else ():
            search.anneal(share * _LONGEST_ROUND * work, deadline, seconds=share * deadline.remaining)
            self._offer(search.result())

    def _offer(self, result: SolverResult) -> None:
        with self._lock:
            price = self.problem.total(result.assignment)
            assignment = result.assignment if price < self._price else self._best.assignment
            self._price, nearest = min(price, self._price), result.nearest or self._best.nearest
            self._best = SolverResult(
                assignment, min(max(self._best.bound, result.bound), self._price), nearest=nearest
            )
            if self._progress:
                self._progress(self._price, self._best.bound)
            if self._is_timed and assignment and self._best.bound >= self._price * (1 - self.gap):
                self.deadline.stop()
