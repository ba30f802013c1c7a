"""Sizes that are as even as the hard constraints allow."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from knowclust.constraints import ConstraintSet, Moves, Size, Soft
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.linear import LinearModel
from knowclust.constraints.value_counts import ValueCounts
from knowclust.postprocess.conflicts import InfeasibleError, precheck
from knowclust.postprocess.costs import no_costs
from knowclust.postprocess.deadline import INTERRUPTION, Deadline
from knowclust.postprocess.driver import MIXING, Driver
from knowclust.postprocess.moving import with_fewest_moves
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.solving import solve
from knowclust.postprocess.structured.presolve import presolve
from knowclust.wording import option

_WORK_A_ROW, _LEAST_WORK, _MOST_WORK = 2e4, 5e6, 1e8
_ROUNDS = 3
_MOST_SLOPE = 30  # so that no move gains as much as the search's penalty for breaking a constraint


def evenest(constraints: ConstraintSet, guess: Assignment, deadline: Deadline, seed: int) -> tuple[Size, Assignment]:
    """A bound on the sizes, and labels that meet it and the hard constraints. No cluster is left empty."""
    shape = len(guess.chosen), guess.n_clusters
    even, cost = Size.even(*shape), no_costs(*shape)
    hard = [each for each in constraints if not isinstance(each, Soft)]
    filled = _filled()
    precheck(ConstraintSet([*hard, filled]), cost, seconds=deadline.remaining)

    problem, found = replace(Problem.of(cost, [*hard, even]), guess=guess), SolverResult(None, infeasible=True)
    if _may_be_even(np.bincount(presolve(problem).node_of), guess.n_clusters):
        found = Driver(problem, MIXING, seed).solve(deadline.within(deadline.remaining / 2))
    if found.assignment:
        return even, found.assignment

    problem = replace(Problem.of(cost, [*hard, filled]), guess=guess)
    valid = solve(problem, MIXING, deadline, seed).assignment
    with INTERRUPTION.listening():
        valid = _evened(problem, valid, deadline.within(deadline.remaining / 2), seed)
    if np.ptp(sizes := valid.totals()) <= 1:
        return even, valid
    if not found.infeasible:
        warnings.warn(
            f"no even sizes were found for these rules, though some may exist; a longer {option('time_limit')} may "
            f"find them, and the rule `size between {even.min:.0f} and {even.max:.0f}` demands them",
            stacklevel=1,
        )
    return Size(exact=sizes), valid


def with_fewest_moves_evenly(
    constraints: ConstraintSet, cost: np.ndarray, deadline: Deadline, seed: int
) -> tuple[ConstraintSet, int | None]:
    """As `with_fewest_moves`, with a bound on the sizes from `evenest`; but none if the limit on moves forbids it."""
    if not any(isinstance(each, Moves) for each in constraints):
        return constraints, None
    others = ConstraintSet(each for each in constraints if not isinstance(each, Moves))
    sizes = evenest(others, Assignment(np.arange(len(cost)) % cost.shape[1], cost.shape[1]), deadline, seed)[1].totals()
    size = Size(sizes.min(), sizes.max())  # which clusters are the larger ones is left to the moves
    try:
        return with_fewest_moves(ConstraintSet([*constraints, size]), cost, deadline, seed)
    except InfeasibleError:
        settled, fewest = with_fewest_moves(ConstraintSet([*constraints, _filled()]), cost, deadline, seed)
        return ConstraintSet(settled[:-1]), fewest


def _filled() -> Size:
    size = Size(min=1)
    size._store(_source="mixed groups")
    return size


def _may_be_even(linked: np.ndarray, n_clusters: int) -> bool:
    """By arithmetic on the sizes of the must-link groups, which saves a search that cannot succeed."""
    (size, rest), step = divmod(int(linked.sum()), n_clusters), np.gcd.reduce(linked)
    return bool(linked.max() <= size + (rest > 0) and (step == 1 or (not rest and size % step == 0)))


def _evened(problem: Problem, valid: Assignment, deadline: Deadline, seed: int) -> Assignment:
    from knowclust.postprocess.local_search.search import LocalSearch  # it takes a while to load

    n_rows, n_clusters = problem.cost.shape
    parts = [*problem.parts, _Unevenness(np.zeros(n_rows, int), 0, n_clusters, penalty=1)]
    search, work = (
        LocalSearch(replace(problem, parts=parts), seed),
        np.clip(_WORK_A_ROW * n_rows, _LEAST_WORK, _MOST_WORK),
    )
    search.start_from(valid, deadline)
    search.mend(work, deadline)
    for _ in range(_ROUNDS if search.best else 0):
        search.reheat(work, deadline)
        search.polish(work, deadline, hot=_MOST_SLOPE, cold=0.1 / n_rows)
    return search.best or valid


@dataclass(frozen=True, eq=False)
class _Unevenness(ValueCounts):
    """All rows have one value, so the counts are the sizes. Moving a row to a smaller cluster lowers the total."""

    def scores(self, counts: np.ndarray) -> np.ndarray:
        return min(len(self.values) / self.n_clusters, _MOST_SLOPE) * counts * np.log(np.maximum(counts, 1))

    def add_rows(self, model: LinearModel) -> None:
        raise TypeError("only the search takes this part")
