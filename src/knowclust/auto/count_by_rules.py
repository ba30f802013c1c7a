"""Numbers of clusters that follow from the constraints: the fewest, or that with the least soft cost."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from knowclust.auto.cluster_count import allowed_counts
from knowclust.constraints import (
    AllApart,
    Common,
    Connected,
    Constraint,
    ConstraintSet,
    Distinct,
    Formula,
    MaxDiameter,
    Mean,
    MinSplit,
    Neighbors,
    Share,
    Size,
    Soft,
    Span,
)
from knowclust.constraints.assignment import Assignment
from knowclust.postprocess.conflicts import InfeasibleError, NoLabelsFoundError, precheck
from knowclust.postprocess.costs import is_blank, no_costs
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.driver import STEP, Driver
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.solving import verified
from knowclust.wording import listing

_SECONDS_A_TRIAL, _MOST_UNSETTLED = 8.0, 6
_MOST_COMPARED = 20


@dataclass(frozen=True, eq=False)
class Count:
    """Valid labels, and why they have so many clusters."""

    assignment: Assignment
    reason: str
    fewest_possible: int | None = None  # every smaller number is proven impossible


def wants_fewest(n_clusters: object) -> bool:
    return isinstance(n_clusters, str) and n_clusters == "fewest"


def fewest_clusters(n_rows: int, constraints: ConstraintSet, deadline: Deadline, seed: int) -> Count:
    hard = ConstraintSet([each for each in constraints if not isinstance(each, Soft)])
    lasting = ConstraintSet([each for each in hard if _ignores_empty_clusters(each)])
    counts = _by_sizes(n_rows, constraints)
    low = _first(counts, lambda count: not _conflict(n_rows, count, lasting))
    trials = _Trials(n_rows, hard, deadline, seed)
    counts = range(min(low, counts[-1]), counts.stop)
    if len(lasting) == len(hard):  # then what is impossible is so with fewer clusters too
        _first(counts, trials.has_labels)
        possible = max([counts[0], *(count + 1 for count in trials.impossible)])
    else:
        next(filter(trials.has_labels, counts), None)
        possible = next((count for count in counts if count not in trials.impossible), counts.stop)
    if not trials.found:
        # With one-sided bounds the most clusters are the easiest case. Otherwise tell of the nearest miss.
        raise trials.error(counts[-1] if len(lasting) == len(hard) else counts[0])
    count = min(trials.found)
    if possible < count:
        unsettled = f"{possible:,}" if possible == count - 1 else f"{possible:,} to {count - 1:,}"
        reason = (
            f"the smallest number for which labels were found; {unsettled} may also be possible"
            f"{', but no fewer' if possible > 1 else ''}, and more time may settle that"
        )
    else:
        reason = "the fewest that the hard rules allow" + (" (proven)" if count > 1 else "; none of them asks for more")
    return Count(trials.found[count], reason, possible)


class _Trials:
    def __init__(self, n_rows: int, hard: ConstraintSet, deadline: Deadline, seed: int) -> None:
        self._n_rows, self._hard, self._deadline, self._seed = n_rows, hard, deadline, seed
        self.found, self.impossible = dict[int, Assignment](), set[int]()
        self._unsettled: list[Assignment | None] = []  # the nearest labels

    def has_labels(self, count: int) -> bool:
        if self._deadline.expired or (len(self._unsettled) >= _MOST_UNSETTLED and self.found):
            return False
        if _conflict(self._n_rows, count, self._hard):
            self.impossible.add(count)
            return False
        seconds = self._deadline.remaining / 4 if self._deadline.is_timed else _SECONDS_A_TRIAL
        problem = _problem(self._n_rows, count, self._hard)
        if is_blank(problem.cost):
            problem = replace(problem, guess=Assignment(np.arange(self._n_rows) % count, count))
        result = Driver(problem, STEP, self._seed).solve(self._deadline.branch().within(seconds))
        if result.assignment:
            self.found[count] = verified(problem, result, self._deadline).assignment
        elif result.infeasible:
            self.impossible.add(count)
        else:
            self._unsettled.append(result.nearest)
            if len(self._unsettled) > 2 * _MOST_UNSETTLED and not self._deadline.is_timed:
                raise self.error(count)
        return count in self.found

    def error(self, count: int) -> Exception:
        if self._unsettled or self._deadline.expired:
            return NoLabelsFoundError(self._hard, next(reversed(self._unsettled), None), self._deadline.limit)
        try:
            precheck(self._hard.validated(self._n_rows, count), no_costs(self._n_rows, count))
            verified(_problem(self._n_rows, count, self._hard), SolverResult(None, infeasible=True), self._deadline)
        except InfeasibleError as error:
            error.introduce("No number of clusters can meet the hard rules.")
            return error
        except ValueError as error:
            return error
        raise AssertionError


def _first(counts: range, holds: Callable[[int], bool]) -> int:
    """The first for which it holds, or one past the last, if it then holds for all later ones. Steps double."""
    start, end = 0, 0
    while not holds(counts[end]):
        if end == len(counts) - 1:
            return counts.stop
        start, end = end + 1, min(2 * end + 1, len(counts) - 1)
    return counts[bisect_left(counts, True, start, end, key=holds)]


def _conflict(n_rows: int, count: int, constraints: ConstraintSet) -> bool:
    try:
        precheck(constraints.validated(n_rows, count), no_costs(n_rows, count))
    except ValueError:  # an InfeasibleError, or a rule that names other clusters
        return True
    return False


def _problem(n_rows: int, count: int, constraints: ConstraintSet) -> Problem:
    return Problem.of(no_costs(n_rows, count), constraints.validated(n_rows, count))


def _ignores_empty_clusters(constraint: Constraint) -> bool:
    """Whether one more cluster, left empty, is sure to change nothing."""
    if isinstance(plain := constraint.plain, Size):
        return not plain.clusters_named() and (plain.or_zero or not plain.min.any())
    if isinstance(plain, Distinct):
        return not plain.min
    return isinstance(
        plain, Formula | AllApart | Common | Connected | MaxDiameter | MinSplit | Neighbors | Span | Share | Mean
    )


def _by_sizes(n_rows: int, constraints: ConstraintSet) -> range:
    """The numbers that the plain bounds on sizes leave. If they leave none, one that shows the conflict."""
    low, high = max(constraints.clusters_named(), 1), n_rows * min(constraints.joins(n_rows)[0], n_rows)
    for each in () if constraints.overlap else constraints:
        if isinstance(each, Size) and each.weights is None and not each.clusters_named():
            least, most = (bound[0] for bound in each.limits(1))
            low, high = max(low, math.ceil(n_rows / max(most, 1))), min(high, int(n_rows // max(least, 1)))
    return range(low, max(low, min(high, n_rows)) + 1)


def cheapest_clusters(
    n_rows: int, wanted: Sequence[int] | None, constraints: ConstraintSet, deadline: Deadline, seed: int
) -> Count:
    """Without features: the labels with the least soft cost, among the `wanted` numbers of clusters or any."""
    from knowclust.postprocess.linking import link  # the search takes a while to load

    by_sizes, free = _by_sizes(n_rows, constraints), _for_any_number(constraints)
    has_few = len(by_sizes) <= _MOST_COMPARED and not all(map(_ignores_empty_clusters, constraints))
    if wanted is None and free is not None and not has_few and draws_rows_together(constraints):
        n_clusters = n_rows + constraints.clusters_named()
        precheck(free.validated(n_rows, n_clusters), no_costs(n_rows, n_clusters))
        problem = _problem(n_rows, n_clusters, free)
        labels = verified(problem, link(problem, deadline, seed, is_free=True), deadline).labels
        assignment = Assignment(labels, max(int(labels.max()) + 1, constraints.clusters_named()))
        return Count(
            assignment, f"the number at which the search found the least soft cost, of any from 1 to {n_rows:,}"
        )
    counts = allowed_counts(by_sizes if wanted is None and has_few else wanted, n_rows, constraints)
    costs, best, error = dict[int, float](), None, None
    for number, count in enumerate(counts):
        soon = deadline.branch().within(deadline.remaining / (len(counts) - number))
        try:
            answer = verified(problem := _problem(n_rows, count, constraints), link(problem, soon, seed), deadline)
        except (InfeasibleError, TimeoutError) as found:
            error = error if isinstance(error, TimeoutError) else found
            continue
        if answer.soft_cost < min(costs.values(), default=np.inf) * (1 - 1e-12):
            best = answer.assignment
        costs[count] = answer.soft_cost
        if not answer.soft_cost or deadline.expired:
            break
    if best is None:
        raise error or AssertionError
    tried = listing([f"{count:,}: {cost:g}" for count, cost in costs.items()], most=_MOST_COMPARED)
    return Count(best, f"the number at which the search found the least soft cost, of {len(costs)} tried ({tried})")


def cheapest_labels(
    n_rows: int, count: int, constraints: ConstraintSet, deadline: Deadline, seed: int, valid: Assignment | None = None
) -> Assignment:
    """The same for one number of clusters."""
    from knowclust.postprocess.linking import link

    problem = replace(_problem(n_rows, count, constraints), guess=valid)
    return verified(problem, link(problem, deadline, seed), deadline).assignment


def _for_any_number(constraints: ConstraintSet) -> ConstraintSet | None:
    """The same demands on the clusters that are not empty, or None if they depend on the number of clusters."""
    free = ConstraintSet()
    for each in constraints:
        if not _ignores_empty_clusters(each):
            if not isinstance(size := each.plain, Size) or constraints.clusters_named():
                return None
            size = Size(size.min, size.max, weights=size.weights, or_zero=True, subject=size.subject)
            each = Soft(size, each.weight) if isinstance(each, Soft) else size
        free.append(each)
    return free


def draws_rows_together(constraints: ConstraintSet) -> bool:
    """Whether a soft pair does."""
    return any(isinstance(each.plain, Formula) and each.plain.tree[0] == "together" for each in constraints.soft)
