"""Joins the exact solver to the local search. An `Effort` says how much work the search gets, and if a proof is wanted.

Work is counted, not timed, so without a time limit a seed repeats its labels. With one, the search goes on in ever
longer rounds until the limit or a proof. The rounds do not depend on the limit, so a longer one cannot do worse.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice
from threading import Event, Lock
from typing import TYPE_CHECKING

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.clauses import Clauses
from knowclust.postprocess import exact
from knowclust.postprocess.deadline import INTERRUPTION, Background, Deadline
from knowclust.postprocess.problem import Problem, SolverResult

if TYPE_CHECKING:
    from knowclust.postprocess.local_search.search import LocalSearch


@dataclass(frozen=True)
class Effort:
    """The work of one round of the search: so much for each entry of the cost table, within limits."""

    work_per_entry: float
    least_work: float
    most_work: float
    proves: bool = False  # whether the exact solver goes on until the gap is proven, however long that takes
    uses_time: bool = False  # whether all of a time limit is spent, where otherwise it only cuts the work short
    is_brief: bool = False  # whether mixing without a time limit ends after its first, short round

    def work(self, n_entries: int) -> float:
        return min(max(self.work_per_entry * n_entries, self.least_work), self.most_work)

    def goes_on(self, deadline: Deadline) -> bool:
        return self.uses_time and deadline.is_timed

    def times(self, factor: float) -> "Effort":
        return Effort(factor * self.work_per_entry, factor * self.least_work, factor * self.most_work)


PROOF = Effort(5000, 3e6, 6e7, proves=True)
STEP = Effort(100, 5e5, 5e6)  # for labels that the next iteration replaces
FINAL = Effort(2000, 1e7, 1e8, uses_time=True)  # for labels that are the result, of a call that must end by itself
MIXING = Effort(300, 6e7, 4e8, uses_time=True)  # an entry counts once for each feature
_REHEATING = Effort(24_000, 1e7, 3e8)  # likewise, where constraints get in the way of mixing

DEFAULT_GAP = 1e-3
_MENDING_WORK = 1e8
_SECONDS_WITHOUT_LABELS = 20.0
_LARGE_CLUSTER = 2000  # rows
_FIRST_NODES = 500
_HEAD_START, _HEAD_START_PER_ENTRY = 0.4, 1.2e-6  # seconds; most problems are solved by then
_GRACE_SECONDS = 0.5
_FIRST_ROUNDS = 1 / 16, 3 / 16, 3 / 4  # shares of the work; the short ones serve a short time limit
_MOST_REHEATS = 12  # in a round
_NO_IMBALANCE = 1e-18  # a random group has about 1
_ROUNDS_WITHOUT_LABELS = 3


class Driver:
    """Solves a problem once or, by `step`, for one cost table after another. It neither verifies nor raises."""

    def __init__(self, problem: Problem, effort: Effort, seed: int = 0, gap: float = DEFAULT_GAP) -> None:
        self._problem, self.effort, self._seed, self._gap = problem, effort, seed, gap
        self.search: LocalSearch | None = None  # once the steps need one
        self.nearest: Assignment | None = None  # to being valid, if no labels were found

    def solve(self, deadline: Deadline) -> SolverResult:
        with INTERRUPTION.listening():
            if self.effort.proves:
                return _Race(self._problem, self.effort, deadline, self._seed, self._gap).run()
            if self._problem.guess:
                return self._improve(self._problem.guess, deadline)
            result = self.step(self._problem.cost, deadline, is_first=True)
            if not (self.search and result.assignment and self.effort.goes_on(deadline)) or deadline.expired:
                return result
            return self._problem.better(result, _Race(self._problem, PROOF, deadline, self._seed, self._gap).run())

    def step(self, cost: np.ndarray, deadline: Deadline, is_first: bool) -> SolverResult:
        """Good labels, without a proof: solved exactly while that takes no branching, and from then on searched."""
        problem = self._problem.with_cost(cost)
        if self.search is None:
            # A large program can take long before it branches at all.
            quickly = deadline.branch(nodes=int(cost.size <= exact.SMALL or self.is_large_and_loose))
            result = exact.solve(problem, quickly, self._gap)
            if result.infeasible or not quickly.expired or deadline.expired:
                return result
            self.search, is_first = _new_search(problem, self._seed), True
        search, had_labels = self.search, self.search.best is not None
        # Annealing goes on from the last labels, unless the table is so large that the prices must do most of the work.
        goes_on = had_labels and self.effort.work_per_entry * cost.size <= self.effort.most_work
        goes_on &= not (is_first and search.has_map)  # regions move slowly
        if not search.start(deadline, problem.cost, goes_on):
            return SolverResult(None, infeasible=True)
        if problem.start and not had_labels:
            search.start_from(problem.start, deadline)
        needs_labels = is_first and not had_labels
        (search.find if needs_labels else search.mend)(_MENDING_WORK, deadline)
        search.anneal(self.effort.work(cost.size), deadline)
        for _ in range(_slowness(search) - 1 if is_first and not problem.start else 0):
            if not deadline.expired and search.start(deadline):  # annealing seldom changes which regions meet
                search.anneal(self.effort.work(cost.size), deadline)
        return self._any_valid(problem, search, deadline) if needs_labels else search.result()

    @cached_property
    def is_large_and_loose(self) -> bool:
        """Large clusters, plain size bounds and few rows in formulas: there the exact solver beats the search."""
        from knowclust.postprocess.transport import size_bounds

        problem, (n_points, n_clusters) = self._problem, self._problem.cost.shape
        n_named = sum(part.points.size for part in problem.parts if isinstance(part, Clauses))
        others = replace(problem, parts=[part for part in problem.parts if not isinstance(part, Clauses)])
        is_large = n_points >= _LARGE_CLUSTER * n_clusters
        return is_large and n_named <= n_points / 2 and size_bounds(others) is not None

    def _improve(self, guess: Assignment, deadline: Deadline) -> SolverResult:
        """Make the guess valid, then lower the imbalance of the problem's features."""
        problem, search = self._problem, _new_search(self._problem, self._seed)
        n_entries = problem.cost.size * search.n_features
        work = self.effort.work(n_entries)
        if not search.start_from(problem.start or guess, deadline):
            return SolverResult(None, infeasible=True)
        search.find(_MENDING_WORK, deadline)
        found = SolverResult(problem.fallback)
        if not found.assignment:
            found = self._any_valid(replace(problem, features=None), search, deadline)
        if not search.best and found.assignment and search.start_from(found.assignment, deadline):
            search.mend(work, deadline)
            search.try_as_hard(_MENDING_WORK, deadline)
        if not search.best:
            return found
        is_hindered = problem.joins[0] > 1 or problem.total(guess) > 0  # the guess broke something
        # A small problem gains more from several short reheats than from a long one.
        enough = _REHEATING.work_per_entry * n_entries / _MOST_REHEATS
        reheating = max(_REHEATING.work(n_entries), min(work, enough))
        n_rounds = 1 if self.effort.is_brief else len(_FIRST_ROUNDS)
        for share in islice(_rounds(deadline), None if self.effort.goes_on(deadline) else n_rounds):
            if search.price <= _NO_IMBALANCE or not search.can_move:
                break
            if problem.compact and search.has_map:
                search.anneal(share * work, deadline)
                continue
            n_reheats = int(np.clip(share * reheating // max(enough, 1), 1, _MOST_REHEATS)) if is_hindered else 1
            for _ in range(n_reheats):
                if is_hindered:
                    search.reheat(share * reheating / n_reheats, deadline)
                search.balance(share * work / n_reheats, deadline)
        return search.result()

    def _any_valid(self, problem: Problem, search: "LocalSearch", deadline: Deadline) -> SolverResult:
        """The search's labels or else the exact solver's, since only that can prove that there are none."""
        if search.best:
            return search.result()
        if problem.start:
            return SolverResult(problem.start)
        if not deadline.is_timed:
            deadline = deadline.within(_SECONDS_WITHOUT_LABELS)
        result = Driver(problem, PROOF, gap=1.0).solve(deadline)
        self.nearest = result.nearest or search.result().nearest
        return replace(result, nearest=self.nearest)


def _rounds(deadline: Deadline) -> Iterator[float]:
    """Each round's share of the usual work. The first rounds add up to 1, and the later ones double."""
    for number in count():
        if deadline.expired:
            return
        yield _FIRST_ROUNDS[number] if number < len(_FIRST_ROUNDS) else 2.0 ** min(number - len(_FIRST_ROUNDS), 20)


def _slowness(search: "LocalSearch") -> int:
    """Regions change only at their borders, so they need more work."""
    return 8 if search.has_map else 1


def _new_search(problem: Problem, seed: int) -> "LocalSearch":
    from knowclust.postprocess.local_search.search import LocalSearch  # it takes a while to load

    return LocalSearch(problem, seed)


class _Race:
    """The exact solver, with the local search beside it once a problem turns out to be hard.

    The exact solver first goes alone, with little branching. If that proves nothing, it starts again from the search's
    labels. Both get a fixed amount of work until then.
    """

    def __init__(self, problem: Problem, effort: Effort, deadline: Deadline, seed: int, gap: float) -> None:
        self.problem, self.deadline, self.gap, self._progress = problem, deadline.branch(), gap, problem.progress
        self._work, self._seed = effort.work(problem.cost.size), seed
        self._is_timed = deadline.is_timed
        self._best, self._price, self._lock = SolverResult(None), math.inf, Lock()
        self._proven: SolverResult | None = None
        self._start = SolverResult(None)
        self._wants_labels, self.handed_over = Event(), Event()

    def run(self) -> SolverResult:
        if self.problem.cost.size > exact.SMALL:
            from knowclust.postprocess.structured import solver  # noqa: F401 (loading must not use up the head start)
        worker = Background(self._solve_exactly)
        head_start = max(_HEAD_START, _HEAD_START_PER_ENTRY * self.problem.cost.size)
        try:
            worker.start()
            worker.wait(min(head_start, self.deadline.remaining / 4), unless=self._wants_labels.is_set)
            if not self.deadline.expired:
                self._search()
            self.handed_over.set()
            worker.wait(math.inf, unless=lambda: self.deadline.expired)
            worker.wait(_GRACE_SECONDS)
            if self._is_timed and self._proven and self._proven.assignment:  # the search may be ahead, within the gap
                return self.problem.better(self._proven, self._best)
            return self._proven or self._best
        finally:
            self.deadline.stop()
            self.handed_over.set()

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
                if not problem.is_settled(start, self.gap):
                    result = exact.solve(replace(problem, start=start.assignment), self.deadline, self.gap)
                    if result.gave_up and self._is_timed:  # the search has the rest of the time
                        return
                else:
                    result = start
                result = problem.better(result, start)
            if result.infeasible or not self.deadline.expired:
                self._proven = result if result.infeasible or result.assignment else None
            if not self._proven or self._progress:
                self._offer(result)
        finally:
            if self._proven or not self._is_timed:
                self.deadline.stop()

    def _search(self) -> None:
        deadline, work, search = self.deadline, self._work, _new_search(self.problem, self._seed)
        if not (search.start_from(self.problem.start, deadline) if self.problem.start else search.start(deadline)):
            return
        work *= _slowness(search)
        search.find(work, deadline)
        self._offer(search.result())
        rounds = _rounds(deadline) if self._is_timed else iter([1.0])
        for share in islice(rounds, len(_FIRST_ROUNDS)):
            search.anneal(share * work, deadline, is_short=share < 0.5)
            self._offer(search.result())
        self._start = search.result()
        self.handed_over.set()
        for round_number in range(10**9 if self._is_timed else _ROUNDS_WITHOUT_LABELS):
            if search.best or deadline.expired:
                break
            for way in search.find_at_any_cost, search.settle:
                if not search.best:
                    way(work * 2 ** min(round_number + 1, 4), deadline)
            self._offer(search.result())
        for share in rounds if search.can_move else ():
            search.anneal(share * work, deadline)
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
