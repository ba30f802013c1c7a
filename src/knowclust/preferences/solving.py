"""The best assignment: the fewest blanks first, and then the best total less the cost of broken soft constraints."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from knowclust.arguments import number
from knowclust.constraints import ConstraintSet, Knowledge, Moves, Soft, check
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.naming import names_ids_and_lines
from knowclust.postprocess import InfeasibleError, RefineResult, refine
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.moving import with_fewest_moves
from knowclust.preferences.evenness import evened
from knowclust.preferences.sheet import Preferences
from knowclust.tables import Table

Progress = Callable[[float, float], None]


@dataclass(frozen=True, eq=False)
class AssignResult:
    """Who gets which choice.

    Parameters
    ----------
    labels : ndarray of shape (n_rows,)
        Each row's choice, as a position in `names`. Under Overlap, the best of its choices.
    memberships : ndarray of bool, shape (n_rows, n_choices)
        All the choices that each row gets.
    names : list of str
        The choices.
    ranks : ndarray of shape (n_rows,)
        1 plus the number of choices that the row rated better than its own; 0 if it left its own blank.
        With `choices`, the place in the row's list.
    total : float
        The sum of the ratings that were granted.
    status : "optimal" or "feasible"
        Whether it is proven that no valid assignment is better.
    unrated : list of int
        The rows that get any choice which they left blank.
    from_lists : bool
        Whether the ratings are places in the rows' lists of `choices`.
    people : Table or None
        With `long`, a row for each person, with the columns in which all their rows agree. `summarize` takes it as `X`.
    ratings : ndarray of shape (n_rows, n_choices)
        As they were read, with NaN for a blank.
    fewest_moves : int, optional
        With a hard `Moves`: no valid assignment has fewer moves.

    Examples
    --------
    >>> from knowclust import assign
    >>> assign([[1, 2], [1, 2]], best="low").ranks.tolist()
    [1, 1]
    """

    labels: np.ndarray
    memberships: np.ndarray
    names: list[str]
    ranks: np.ndarray
    total: float
    status: Literal["optimal", "feasible"]
    unrated: list[int]
    from_lists: bool
    people: Table | None = field(default=None, repr=False)
    ratings: np.ndarray | None = field(default=None, repr=False)
    fewest_moves: int | None = None

    @property
    def choices(self) -> list[str]:
        """The name of each row's choice."""
        return [self.names[label] for label in self.labels]


@names_ids_and_lines
def solve(
    preferences: Preferences, constraints: Knowledge, time_limit: float | None, progress: Progress | None
) -> AssignResult:
    names, given = preferences.names, preferences.ratings
    knowledge = ConstraintSet(each.with_cluster_names(names) for each in ConstraintSet(constraints))
    cost = given if preferences.best == "low" else -given
    deadline = Deadline(None if time_limit is None else number("time_limit", time_limit))
    is_open = any(isinstance(each, Moves) and each.max is None for each in knowledge)
    if knowledge.moves:
        knowledge.validated(*cost.shape)
    knowledge, fewest = with_fewest_moves(knowledge, np.zeros(cost.shape), deadline)
    best, is_proven = _fewest_blanks_first(cost, knowledge, deadline, progress)
    if fewest is not None:
        is_proven &= not is_open or all(each.max == fewest for each in knowledge if isinstance(each, Moves))
        best, knowledge = _without_idle_moves(cost, knowledge, best, fewest, deadline)
    found = evened(_keeping_blanks(cost, knowledge, best), knowledge, best.memberships, deadline)
    own = cost[np.arange(len(cost)), found.labels]
    ranks = np.where(np.isnan(own), 0, own if preferences.are_places else 1 + (cost < own[:, None]).sum(axis=1))
    total = float(np.nansum(given[found.memberships]))
    status: Literal["optimal", "feasible"] = "optimal" if is_proven else "feasible"
    unrated = np.flatnonzero((np.isnan(given) & found.memberships).any(axis=1)).tolist()
    ranks = ranks.astype(np.int64)
    fields = found.labels, found.memberships, names, ranks, total, status, unrated, preferences.are_places
    return AssignResult(*fields, ratings=given, fewest_moves=fewest)


def _without_idle_moves(
    cost: np.ndarray, knowledge: ConstraintSet, best: RefineResult, fewest: int, deadline: Deadline
) -> tuple[RefineResult, ConstraintSet]:
    """Of the assignments that are as good as `best`, one with the fewest moves; and the constraints with that limit."""
    moves = next(each for each in knowledge if isinstance(each, Moves))

    def limited(most: int) -> ConstraintSet:
        return ConstraintSet(moves.with_bounds(max=most) if each is moves else each for each in knowledge)

    def paid(found: RefineResult) -> tuple[int, float]:
        chosen = cost[found.memberships]
        return int(np.isnan(chosen).sum()), np.nansum(chosen) + check(knowledge, found.memberships).soft_cost

    low = moves.count(moves._start) if moves._start else fewest
    high = moves.count(Assignment.of_memberships(best.memberships))
    most, (n_blanks, total) = high - 1, paid(best)  # mostly every move gains, which one question shows
    while low < high and not deadline.expired:
        try:
            found = _fewest_blanks_first(cost, limited(most), deadline, None)[0]
        except (TimeoutError, InfeasibleError):
            break
        if paid(found) <= (n_blanks, total + 1e-12 * np.nansum(np.abs(cost[best.memberships]))):
            best, high = found, moves.count(Assignment.of_memberships(found.memberships))
        else:
            low = most + 1
        most = (low + high) // 2
    return best, limited(high)


def _price_of_a_blank(cost: np.ndarray, knowledge: ConstraintSet) -> tuple[float, float]:
    """The worst rating, and how much more a blank must cost so that the other rows cannot gain by it."""
    low, high, (fewest, most) = np.nanmin(cost), np.nanmax(cost), knowledge.joins(cost.shape[1])
    if fewest < most:  # a row may also go without a choice, at no cost
        low, high = min(low, 0), max(high, 0)
    return high, ((high - low) or 1) * (len(cost) * most + 1)


def _keeping_blanks(cost: np.ndarray, knowledge: ConstraintSet, found: RefineResult) -> np.ndarray:
    """Costs at which an assignment that is no dearer than `found` has no more blanks."""
    blank, (high, gain) = np.isnan(cost), _price_of_a_blank(cost, knowledge)
    if not blank[found.memberships].any():
        return np.where(blank, np.inf, cost)
    paid = check(knowledge, found.memberships, cost.shape[1]).soft_cost if knowledge.soft else 0
    return np.where(blank, high + gain + paid, cost)


def _fewest_blanks_first(
    cost: np.ndarray, knowledge: ConstraintSet, deadline: Deadline, progress: Progress | None
) -> tuple[RefineResult, bool]:
    """`cost` is NaN for a blank. The second result says whether the first is proven to be the best."""
    blank, fewest, (high, gain) = np.isnan(cost), knowledge.fewest_joins(len(cost)), _price_of_a_blank(cost, knowledge)

    def solved(constraints: ConstraintSet, price: float, shown: Progress | None) -> RefineResult:
        seconds = max(deadline.remaining, 1e-6) if deadline.is_timed else None
        return refine(constraints, cost=np.where(blank, high + price, cost), gap=0, time_limit=seconds, progress=shown)

    def n_blanks(result: RefineResult) -> int:
        return int(blank[result.memberships].sum())

    found = solved(knowledge, gain, progress)
    if not knowledge.soft or n_blanks(found) == np.maximum(fewest - (~blank).sum(axis=1), 0).sum():
        return found, found.status == "optimal"
    # A heavy soft constraint may have bought a blank.
    best, hard = found, ConstraintSet(each for each in knowledge if not isinstance(each, Soft))
    try:
        plain = solved(hard, gain, None)
        if n_blanks(plain) < n_blanks(found):
            best, overlaps = plain, bool(knowledge.overlap)
            paid = check(knowledge, plain.memberships if overlaps else plain.labels, cost.shape[1]).soft_cost
            found = solved(knowledge, gain + paid, progress)
            if found.status != "optimal" and found.cost - paid * n_blanks(found) > plain.cost + paid:
                return plain, False
    except TimeoutError:
        return best, False
    if n_blanks(found) > n_blanks(plain):  # time ran out
        return plain, False
    return found, found.status == plain.status == "optimal"
