"""Checking labels against knowledge."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import numeric_array, whole_number, whole_numbers
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, Knowledge, RowNames
from knowclust.constraints.constraint_set import ConstraintSet
from knowclust.constraints.naming import names_ids_and_lines
from knowclust.constraints.noise import refuse_noise
from knowclust.constraints.soft import Soft


class CheckReport:
    """What `check` found.

    Parameters
    ----------
    constraints : list of Constraint
        Already validated.
    assignment : Assignment
        The labels or memberships.

    Attributes
    ----------
    ok : bool
        Whether every hard constraint holds. Soft ones never make it False.
    n_constraints, n_violated : int
        Counts of single constraints, soft ones too.
    soft_cost : float
        What the broken soft constraints cost.

    Examples
    --------
    >>> import knowclust as kc
    >>> print(kc.check(kc.Apart(0, 1), [0, 0]))
    1 of 1 constraints are violated (1 hard, 0 soft at a cost of 0):
      Apart(0, 1): rows 0 and 1 must be apart
    """

    def __init__(self, constraints: Sequence[Constraint], assignment: Assignment) -> None:
        self.assignment = assignment
        self._states = [(constraint, constraint.satisfied(assignment)) for constraint in constraints]
        self.n_constraints = sum(map(len, constraints))
        self.n_violated = sum(int((~met).sum()) for _, met in self._states)
        self.ok = all(met.all() for constraint, met in self._states if not isinstance(constraint, Soft))
        self.soft_cost = float(sum(soft.cost(assignment) for soft in constraints if isinstance(soft, Soft)))

    @cached_property
    def satisfied(self) -> np.ndarray:
        """Whether each single constraint holds, in the order given."""
        return np.concatenate([np.empty(0, bool), *(met for _, met in self._states)])

    @cached_property
    def violated(self) -> list[Constraint]:
        """The single constraints that are broken, in the order given."""
        return [single for constraint, met in self._states for single in _broken(constraint, met)]

    def summary(self, name: RowNames = str, most: int = 10) -> str:
        """The report in words, with `name(row)` for each row, listing at `most` so many constraints."""
        if not self.n_violated:
            return f"All {self.n_constraints:,} constraints hold."
        soft = sum(int((~met).sum()) for constraint, met in self._states if isinstance(constraint, Soft))
        counts = f"{self.n_violated - soft:,} hard, {soft:,} soft at a cost of {self.soft_cost:g}"
        heading = f"{self.n_violated:,} of {self.n_constraints:,} constraints are violated ({counts}):"
        hard_first = sorted(self._states, key=lambda state: isinstance(state[0], Soft))
        shown = [single for constraint, met in hard_first for single in _broken(constraint, met, most)][:most]
        return "\n".join([heading, *constraint_lines(shown, self.n_violated, name, repr, self.assignment)])

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self.summary()


def constraint_lines(
    shown: Sequence[Constraint],
    count: int,
    name: RowNames,
    label: Callable[[Constraint], str],
    assignment: Assignment | None = None,
) -> list[str]:
    """A line for each of the first few of `count` single constraints, with how `assignment` breaks it."""
    lines = []
    for single in shown:
        fault = single.fault(assignment, name) if assignment else ""
        lines.append(f"  {label(single)}: {single.describe(name)}{f', but {fault}' if fault else ''}")
    if count > len(shown):
        lines.append(f"  and {count - len(shown):,} more")
    return lines


def _broken(constraint: Constraint, met: np.ndarray, most: int | None = None) -> list[Constraint]:
    return [constraint.take(position) for position in np.flatnonzero(~met)[:most, None]]


@names_ids_and_lines
def check(constraints: Knowledge, labels: ArrayLike, n_clusters: int | None = None) -> CheckReport:
    """Find which constraints the labels break.

    Parameters
    ----------
    constraints : Constraint, nested lists of them, or None
        The knowledge.
    labels : array-like of shape (n_points,) or (n_points, n_clusters)
        A cluster number for each row or, where clusters overlap, booleans. A row of noise (-1) is in no cluster: it
        is together with no row, and counts in no total. Neighbors, MinSplit and Overlap refuse it.
    n_clusters : int, optional
        Needed only if the last clusters may be empty.

    Returns
    -------
    CheckReport
        True if every hard constraint holds; printing it explains the others.

    Notes
    -----
    Totals and means allow only for the rounding of floats, whatever their unit: by 1e-15 of their size for a few rows,
    and 2e-13 for a million. Whole numbers below 2**53 are exact. Ratios allow 1e-9, and distances 1e-9 of the bound. So
    3 of 10 meets ``min=0.1 + 0.2``, and 1 of 3 meets ``max=1/3`` but not ``max=0.3333``.

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check([kc.Together(0, 1), kc.Apart([0, 1], 2)], [0, 1, 1]).violated
    [Together(0, 1), Apart(1, 2)]
    """
    constraints = ConstraintSet(constraints).in_order_of(labels)
    chosen = _labels_or_memberships(labels)
    shown = chosen.shape[1] if chosen.ndim == 2 else max(int(chosen.max()) + 1, 1)
    if n_clusters is None:
        n_clusters = shown if chosen.ndim == 2 else max(shown, constraints.clusters_named())
    elif whole_number("n_clusters", n_clusters, 1) < shown or (chosen.ndim == 2 and n_clusters != shown):
        raise ValueError(f"labels show {shown} clusters, but n_clusters is {n_clusters}")
    if chosen.ndim == 2 and (chosen.sum(axis=1) == 1).all():
        chosen = chosen.argmax(axis=1)
    constraints.validated(len(chosen), int(n_clusters), overlapping=chosen.ndim == 2)
    if chosen.ndim == 2 and not chosen.any(axis=1).all() and not constraints.overlap:
        raise ValueError(f"labels has no True in row {chosen.any(axis=1).argmin()}, but every point needs a cluster")
    assignment = Assignment(chosen, int(n_clusters))
    if assignment.has_noise:
        refuse_noise(constraints)
    return CheckReport(constraints, assignment)


def _labels_or_memberships(labels: ArrayLike) -> np.ndarray:
    array = numeric_array("labels", labels)
    if array.size == 0:
        raise ValueError("labels is empty; give a cluster number for each point")
    if array.ndim == 2:
        if not np.isin(array, (0, 1)).all():
            raise ValueError("labels is a matrix, so it must hold memberships (True or False); for scores take argmax")
        return array.astype(bool)
    if array.ndim == 1 and (array < 0).any():
        return whole_numbers("labels, apart from -1 for noise,", np.where(array == -1, 0, array)) - (array == -1)
    return whole_numbers("labels", array.astype(int) if array.dtype == bool else array)
