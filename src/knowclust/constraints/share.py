"""A group's share of every cluster: group fairness (thesis 4.3.2 and eq. 4.14)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import number, numeric_array
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.ranges import ALLOWANCE, fraction_from, range_code, range_words, refuse_crossed
from knowclust.constraints.rounding import rounding
from knowclust.constraints.totals import Totals
from knowclust.wording import brief, counted, listing


class Share(Constraint):
    """Bounds on a group's share of every cluster that is not empty.

    Parameters
    ----------
    mask : array-like of shape (n_points,)
        True for the rows of the group.
    min, max : float, optional
        Shares between 0 and 1.
    subject : str, default=""
        Words for the group in messages, such as "sex = F".

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check(kc.Share([True, False, True, False], min=0.5), [0, 0, 1, 1]).ok
    True
    """

    mask: np.ndarray
    min: float
    max: float
    takes_noise = True

    def __init__(
        self, mask: ArrayLike, min: float | None = None, max: float | None = None, *, subject: str = ""
    ) -> None:
        array = numeric_array("Share's mask", mask)
        wrong = (array != 0) & (array != 1)
        if array.ndim != 1 or wrong.any():
            found = f"an array of shape {array.shape}" if array.ndim != 1 else array[wrong][0]
            raise ValueError(f"Share's mask must hold True or False for each point, not {found}")
        if min is None and max is None:
            raise ValueError("Share needs min=, max= or both, as shares between 0 and 1")
        low = 0.0 if min is None else number("Share's min", min, 0, 1)
        high = 1.0 if max is None else number("Share's max", max, 0, 1)
        refuse_crossed("Share", low, high)
        self._store(mask=array.astype(bool), min=low, max=high, _subject=str(subject))
        self._keep_order_of(mask)

    def validate(self, n_points: int, n_clusters: int) -> None:
        self._check_length("mask", len(self.mask), n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([not self._outside(assignment.totals(self.mask), assignment.totals()).any()])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Totals]:
        parts = []
        for sign, bound in self._sides():
            numerator, denominator = fraction_from(sign * bound, n_points)
            weights = sign * denominator * self.mask - numerator
            parts.append(replace(Totals.not_negative(weights, n_clusters), is_ratio=True))
        return parts

    def unrounded(self, n_points: int, n_clusters: int) -> list[Totals]:
        """The bounds as they are given, so that a part's excess is in members that are lacking or too many."""
        margins = (sign * (self.mask - bound) for sign, bound in self._sides())
        return [Totals.not_negative(margin + rounding(1), n_clusters) for margin in margins]

    def describe(self, name: RowNames = str) -> str:
        share = range_words(self.min, self.max, most=1, digits=6)
        group = f"rows with {self.subject}" if self.subject else f"a group of {counted(self.mask.sum(), 'row')}"
        return f"{group} must make up {share} of every cluster"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        members, sizes = assignment.totals(self.mask), assignment.totals()
        clusters = np.flatnonzero(self._outside(members, sizes)).tolist()
        shares = [f"{_ratio(members[h], sizes[h])} in cluster {self.cluster_name(h)}" for h in clusters]
        return f"{'they make' if self.subject else 'it makes'} up {listing(shares)}"

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        members = self.mask.sum(keepdims=True)
        if joins > 1 or not self._outside(members, np.array([n_points])).any():
            return ""
        side = "below" if members[0] < self.min * n_points else "above"
        return f"the group makes up {_ratio(members[0], n_points)} of all rows, so some cluster is {side} the bound"

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        return [Bound("min", self.min, 0, False), Bound("max", self.max, 1, True)]

    def __repr__(self) -> str:
        return f"Share({brief(self.mask)}, {range_code(self.min, self.max, most=1)})"

    def _sides(self) -> Iterator[tuple[int, float]]:
        """The bounds that bind. An upper bound on the group's share is a lower bound on its negative."""
        if self.min > 0:
            yield 1, self.min
        if self.max < 1:
            yield -1, self.max

    def _outside(self, members: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return (members < (self.min - ALLOWANCE) * sizes) | (members > (self.max + ALLOWANCE) * sizes)


def _ratio(members: float, size: int) -> str:
    return f"{members / size:.6g} ({members:,.0f} of {size:,})"
