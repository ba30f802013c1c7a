"""Narrowing any constraints that clash to a few that still do, by asking a solver about subsets."""

from collections.abc import Callable

import numpy as np

from knowclust.postprocess.conflicts.index import ConstraintIndex
from knowclust.postprocess.deadline import Deadline

# Whether the singles with these numbers are proven to clash. Only proof drops one, so narrowing may stop at any time.
Clashes = Callable[[np.ndarray], bool]


def narrow(
    singles: ConstraintIndex, suspects: np.ndarray, n_points: int, clashes: Clashes, deadline: Deadline
) -> np.ndarray:
    """Suspects that still clash, and are minimal if every question was answered."""
    formulas, others = suspects[singles.is_formula[suspects]], suspects[~singles.is_formula[suspects]]
    if formulas.size and (not others.size or clashes(formulas)):
        suspects = _one_component(formulas, singles.components(n_points)[formulas], clashes, deadline)
    else:
        suspects = np.concatenate([others, formulas])
    return _needed(suspects[:0], suspects, clashes, deadline)


def _one_component(formulas: np.ndarray, component: np.ndarray, clashes: Clashes, deadline: Deadline) -> np.ndarray:
    """Formulas that share no point do not affect each other, so one half of the components clashes alone."""
    while len(numbers := np.unique(component)) > 1 and not deadline.expired:
        first = component < numbers[len(numbers) // 2]
        # The smaller half is the quicker question.
        halves = sorted([first, ~first], key=np.count_nonzero)
        if (half := next((half for half in halves if clashes(formulas[half])), None)) is None:
            break
        formulas, component = formulas[half], component[half]
    return formulas


def _needed(kept: np.ndarray, candidates: np.ndarray, clashes: Clashes, deadline: Deadline) -> np.ndarray:
    """QuickXplain: the candidates that `kept` needs in order to clash."""
    if len(candidates) <= 1 or deadline.expired:
        return candidates
    left, right = np.array_split(candidates, 2)
    with_left = np.concatenate([kept, left])
    if clashes(with_left):
        return _needed(kept, left, clashes, deadline)
    right = _needed(with_left, right, clashes, deadline)
    with_right = np.concatenate([kept, right])
    if clashes(with_right):
        return right
    return np.concatenate([_needed(with_right, left, clashes, deadline), right])
