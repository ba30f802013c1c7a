"""Finding the few constraints that make knowledge impossible: by arithmetic, by known patterns, then by solving."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from knowclust.constraints import Constraint, ConstraintSet, Formula, Overlap, Soft
from knowclust.constraints.base import RowNames
from knowclust.postprocess.conflicts.index import ConstraintIndex
from knowclust.postprocess.conflicts.infeasible import InfeasibleError, Reason
from knowclust.postprocess.conflicts.narrowing import narrow
from knowclust.postprocess.conflicts.patterns import Clash, find_clash
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.driver import PROOF, Driver
from knowclust.postprocess.problem import Problem
from knowclust.wording import counted

_SEARCH_SECONDS = 30.0  # the answer is already known, so its explanation does not get unlimited time


def precheck(constraints: ConstraintSet, cost: np.ndarray, patterns: bool = True, seconds: float = 0) -> None:
    """Raise an InfeasibleError for a contradiction that shows without solving.

    Arithmetic costs nothing, but looking for `patterns` takes as long as solving an easy problem.
    A solver may spend `seconds` on making the pattern's conflict minimal.
    """
    if error := find_arithmetic_conflict(constraints, cost):
        raise error
    if patterns and (error := find_pattern_conflict(constraints, cost, Deadline(min(seconds, _SEARCH_SECONDS)))):
        raise error


def explain(constraints: ConstraintSet, cost: np.ndarray, deadline: Deadline, noise: bool = False) -> InfeasibleError:
    """The error for constraints that are proven impossible. Its conflict is minimal unless time runs out.

    With `noise`, the last column is the cost of being in no cluster.
    """
    if not noise and (error := find_arithmetic_conflict(constraints, cost)):
        return error
    search = _ConflictSearch(constraints, cost, deadline.within(_SEARCH_SECONDS), noise)
    return search.error(search.pattern(search.singles))


def find_arithmetic_conflict(constraints: ConstraintSet, cost: np.ndarray) -> InfeasibleError | None:
    n_points, n_clusters = cost.shape
    fewest, most = constraints.joins(n_clusters)
    setting = _setting(constraints)
    if np.isinf(cost).any():
        allowed = np.isfinite(cost).sum(axis=1)
        row, left = int(allowed.argmin()), allowed.min()
        if not left:
            return InfeasibleError(
                partial(_naming, "cost is inf in every column of row {}; allow each row some cluster", [row])
            )
        if left < fewest <= n_clusters:
            return _error(
                setting[:1], n_clusters, partial(_naming, f"infinite costs leave row {{}} only {left} to join", [row])
            )
    if most < fewest <= n_clusters:
        return _error(
            setting,
            n_clusters,
            partial(_naming, f"a row cannot join at least {fewest} clusters and at most {most}", []),
        )
    for constraint in [*setting, *constraints]:
        reason = partial(constraint.why_infeasible, n_points, n_clusters, joins=most)
        if reason(str):
            return _error([constraint] + setting * (not isinstance(constraint, Overlap)), n_clusters, reason)
    return None


def find_pattern_conflict(constraints: ConstraintSet, cost: np.ndarray, deadline: Deadline) -> InfeasibleError | None:
    search = _ConflictSearch(constraints, cost, deadline)
    clash = search.pattern(search.singles)
    return None if clash is None else search.error(clash)


class _ConflictSearch:
    def __init__(self, constraints: ConstraintSet, cost: np.ndarray, deadline: Deadline, noise: bool = False) -> None:
        self.noise, self.n_clusters = noise, cost.shape[1] - noise
        self.cost, self.deadline, self.setting = cost, deadline, _setting(constraints)
        self.singles = ConstraintIndex([each for each in constraints if not isinstance(each, Soft | Overlap)])
        self.all_answered = True

    def pattern(self, singles: ConstraintIndex) -> Clash | None:
        if self.noise and not all(
            isinstance(batch, Formula) and np.isinf(self.cost[batch.points, -1]).all()
            for batch, _ in singles.with_numbers()
        ):
            return None  # the patterns count on each row being in a cluster
        return find_clash(singles, len(self.cost), self.n_clusters, overlapping=bool(self.setting))

    def error(self, clash: Clash | None) -> InfeasibleError:
        """Narrow a clash, or else all the constraints, and put the result in words."""
        numbers = np.arange(len(self.singles)) if clash is None else clash.numbers
        if clash and clash.minimal and not self.setting and not self._meets_infinite_cost(numbers):
            return _error(self.singles.listed(numbers), self.n_clusters, clash.reason)
        needed = narrow(self.singles, numbers, len(self.cost), self._clashes, self.deadline)
        minimal = len(needed) == 1 or (self.all_answered and not self.deadline.expired)
        conflict = self.singles.listed(needed)
        if len(needed) < len(numbers):
            clash = self.pattern(ConstraintIndex(conflict))
        forbidding = clash is None and self._meets_infinite_cost(needed)
        reason = None if clash is None else clash.reason
        return _error([*conflict, *self.setting], self.n_clusters, reason, minimal, forbidding)

    def _clashes(self, numbers: np.ndarray) -> bool:
        cost, constraints = self._on_own_rows(numbers)
        problem = Problem.of(cost, [*constraints, *self.setting], self.noise)
        # A gap of 1 stops at the first labels found, while the costs still guide the search.
        outcome = Driver(problem, PROOF, gap=1.0).solve(self.deadline)
        self.all_answered &= outcome.infeasible or outcome.assignment is not None
        return outcome.infeasible

    def _meets_infinite_cost(self, numbers: np.ndarray) -> bool:
        return bool(np.isinf(self._on_own_rows(numbers)[0][:, : self.n_clusters]).any())

    def _on_own_rows(self, numbers: np.ndarray) -> tuple[np.ndarray, Sequence[Constraint]]:
        """These singles and their costs. Formulas need only the rows that they name."""
        constraints = self.singles.batches(numbers)
        formulas = [constraint for constraint in constraints if isinstance(constraint, Formula)]
        if len(formulas) < len(constraints):
            return self.cost, constraints
        named = np.zeros(len(self.cost), bool)
        for formula in formulas:
            named[formula.points] = True
        position = named.cumsum() - 1
        return self.cost[named], [formula.with_points(position[formula.points]) for formula in formulas]


def _setting(constraints: ConstraintSet) -> list[Constraint]:
    """The tightest Overlaps, if clusters may overlap. They give the rest its meaning, so every conflict keeps them."""
    overlaps = constraints.overlap
    if all(overlap.max == 1 for overlap in overlaps):
        return []
    highest_min = max(overlaps, key=lambda overlap: (overlap.min, -overlap.max))
    lowest_max = min(overlaps, key=lambda overlap: (overlap.max, -overlap.min))
    return list(dict.fromkeys([highest_min, lowest_max]))


def _error(
    conflict: Sequence[Constraint],
    n_clusters: int,
    reason: Reason | None,
    minimal: bool = True,
    forbidding: bool = False,
) -> InfeasibleError:
    clusters = counted(n_clusters, "cluster") + ", less those that an infinite cost forbids" * forbidding
    subject = "this constraint cannot" if len(conflict) == 1 else f"these {len(conflict):,} constraints cannot all"
    opening = f"With {clusters}, {subject} hold:"
    return InfeasibleError(partial(_sentence, opening, reason) if reason else opening, conflict, minimal)


def _naming(template: str, rows: Sequence[int], name: RowNames) -> str:
    return template.format(*map(name, rows))


def _sentence(opening: str, reason: Reason, name: RowNames) -> str:
    return f"{opening} {reason(name)}."
