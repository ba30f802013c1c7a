"""Finding the few constraints that make knowledge impossible: by arithmetic, by known patterns, then by solving."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from knowclust.constraints import Constraint, ConstraintSet, Formula, Overlap, Soft
from knowclust.constraints.base import RowNames
from knowclust.postprocess.conflicts.asking import can_hold, on_own_rows
from knowclust.postprocess.conflicts.errors import InfeasibleError, Reason, as_lines
from knowclust.postprocess.conflicts.index import ConstraintIndex
from knowclust.postprocess.conflicts.islands import island_clash
from knowclust.postprocess.conflicts.patterns import Clash, find_clash
from knowclust.postprocess.conflicts.remedies import Case
from knowclust.postprocess.costs import is_blank
from knowclust.postprocess.deadline import Deadline
from knowclust.wording import counted

_SEARCH_SECONDS = 10.0  # the answer is already known, so its explanation does not get unlimited time
_SECONDS_WITHIN_RULES = 1.5  # once the rules are known, for the rows that matter in them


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
    if not is_blank(cost) and np.isinf(cost).any():
        allowed = np.isfinite(cost).sum(axis=1)
        row, left = int(allowed.argmin()), allowed.min()
        if not left:
            template = "cost is inf in every column of row {}; allow each row some cluster"
            return InfeasibleError(partial(_naming, template, [row]))
        if left < fewest <= n_clusters:
            template = f"infinite costs leave row {{}} only {left} to join"
            return _error(Case(constraints, setting[:1], cost), partial(_naming, template, [row]))
    if most < fewest <= n_clusters:
        template = f"a row cannot join at least {fewest} clusters and at most {most}"
        return _error(Case(constraints, setting, cost), partial(_naming, template, []))
    for constraint in [*setting, *constraints]:
        reason = partial(constraint.why_infeasible, n_points, n_clusters, joins=most)
        if reason(str):
            conflict = [constraint] if isinstance(constraint, Overlap) else [constraint, *setting]
            return _error(Case(constraints, conflict, cost), reason)
    if most == 1 and (clash := island_clash(constraints, n_points, n_clusters)):
        alone = [can_hold([each], cost, False, Deadline(_SECONDS_WITHIN_RULES)) for each in clash[0]]
        if False in alone:
            return _error(Case(constraints, [clash[0][alone.index(False)]], cost), None)
        return _error(Case(constraints, clash[0], cost), clash[1], minimal=all(alone))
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
        self.constraints, self.all_answered = constraints, True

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
        has_fewest_rules = minimal = True
        if not (clash and clash.minimal and not self.setting and not self._meets_infinite_cost(numbers)):
            needed, has_fewest_rules, minimal = self._by_rules_then_singles(numbers)
            if len(needed) < len(numbers):
                clash = self.pattern(ConstraintIndex(self.singles.by_owner(needed)[1]))
            numbers = needed
        whole, parts = self.singles.by_owner(numbers)
        with_any_count = bool(clash and clash.with_any_count)
        case = Case(self.constraints, [*whole, *self.setting], self.cost, self.noise, with_any_count)
        forbidding = clash is None and self._meets_infinite_cost(numbers)
        error = _error(case, clash.reason if clash else None, [*parts, *self.setting], minimal, forbidding)
        error._has_fewest_rules = has_fewest_rules
        error.reword()
        return error

    def _by_rules_then_singles(self, numbers: np.ndarray) -> tuple[np.ndarray, bool, bool]:
        """Singles that still clash, whether each of their rules is proven to be needed, and whether each single is."""
        rules = self.singles.rules()[numbers]
        distinct, has_fewest_rules = np.unique(rules), False
        if len(distinct) < len(numbers):
            needed = self._needed(distinct[:0], distinct, lambda some: self._clashes(numbers[np.isin(rules, some)]))
            numbers = numbers[np.isin(rules, needed)]
            has_fewest_rules = len(needed) == 1 or self._is_complete
            self.deadline, self.all_answered = self.deadline.within(_SECONDS_WITHIN_RULES), True
        numbers = self._narrowed(numbers)
        minimal = len(numbers) == 1 or self._is_complete
        return numbers, has_fewest_rules or minimal, minimal

    @property
    def _is_complete(self) -> bool:
        return self.all_answered and not self.deadline.expired

    def _narrowed(self, suspects: np.ndarray) -> np.ndarray:
        """Suspects that still clash, and are minimal if every question was answered."""
        is_formula = self.singles.is_formula[suspects]
        formulas, others = suspects[is_formula], suspects[~is_formula]
        if formulas.size and (not others.size or self._clashes(formulas)):
            return self._needed(suspects[:0], self._one_component(formulas), self._clashes)
        return self._needed(suspects[:0], np.concatenate([others, formulas]), self._clashes)

    def _one_component(self, formulas: np.ndarray) -> np.ndarray:
        """Formulas that share no point do not affect each other, so one half of the components clashes alone."""
        component = self.singles.components(len(self.cost))[formulas]
        while len(numbers := np.unique(component)) > 1 and not self.deadline.expired:
            first = component < numbers[len(numbers) // 2]
            # The smaller half is the quicker question.
            halves = sorted([first, ~first], key=np.count_nonzero)
            if (half := next((half for half in halves if self._clashes(formulas[half])), None)) is None:
                break
            formulas, component = formulas[half], component[half]
        return formulas

    def _needed(self, kept: np.ndarray, candidates: np.ndarray, clashes: Callable[[np.ndarray], bool]) -> np.ndarray:
        """QuickXplain: the candidates that `kept` needs in order to clash."""
        if len(candidates) <= 1 or self.deadline.expired:
            return candidates
        left, right = np.array_split(candidates, 2)
        with_left = np.concatenate([kept, left])
        if clashes(with_left):
            return self._needed(kept, left, clashes)
        right = self._needed(with_left, right, clashes)
        with_right = np.concatenate([kept, right])
        if clashes(with_right):
            return right
        return np.concatenate([self._needed(with_right, left, clashes), right])

    def _clashes(self, numbers: np.ndarray) -> bool:
        """Whether these singles are proven to clash. Only proof drops one, so narrowing may stop at any time."""
        constraints: Sequence[Constraint] = self.singles.batches(numbers)
        cost = self.cost
        if all(overlap.is_uniform for overlap in self.constraints.overlap):
            constraints, cost = on_own_rows(constraints, cost)
        # A hard question must leave time for the others.
        soon = self.deadline.within(self.deadline.remaining / 3)
        holds = can_hold([*constraints, *self.setting], cost, self.noise, soon)
        self.all_answered &= holds is not None
        return holds is False

    def _meets_infinite_cost(self, numbers: np.ndarray) -> bool:
        if is_blank(self.cost):
            return False
        return bool(np.isinf(on_own_rows(self.singles.batches(numbers), self.cost)[1][:, : self.n_clusters]).any())


def _setting(constraints: ConstraintSet) -> list[Constraint]:
    """The tightest Overlaps, if clusters may overlap. They give the rest its meaning, so every conflict keeps them."""
    overlaps = constraints.overlap
    if not all(overlap.is_uniform for overlap in overlaps):
        return list(dict.fromkeys(overlaps))
    if all(overlap.max == 1 for overlap in overlaps):
        return []
    highest_min = max(overlaps, key=lambda overlap: (overlap.min, -overlap.max))
    lowest_max = min(overlaps, key=lambda overlap: (overlap.max, -overlap.min))
    return list(dict.fromkeys([highest_min, lowest_max]))


def _error(
    case: Case,
    reason: Reason | None,
    parts: Sequence[Constraint] | None = None,
    minimal: bool = True,
    forbidding: bool = False,
) -> InfeasibleError:
    """`parts` are the case's culprits, cut down to the singles that clash."""
    parts = case.culprits if parts is None else parts
    clusters = counted(case.cost.shape[1] - case.noise, "cluster")
    if forbidding:
        clusters += ", less those that an infinite cost forbids"
    counts = [count for _, count in as_lines(parts)]
    noun = "rule" if max(counts) > 1 else "constraint"
    subject = f"this {noun} cannot" if len(counts) == 1 else f"these {len(counts):,} {noun}s cannot all"
    opening = f"With {clusters}, {subject} hold:"
    error = InfeasibleError(partial(_sentence, opening, reason) if reason else opening, parts, minimal)
    error._case = case
    return error


def _naming(template: str, rows: Sequence[int], name: RowNames) -> str:
    return template.format(*map(name, rows))


def _sentence(opening: str, reason: Reason, name: RowNames) -> str:
    return f"{opening} {reason(name)}."
