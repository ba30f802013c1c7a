"""Bounds on each cluster's mean of a column."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import number, numeric_array
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.ranges import figure, range_words, refuse_crossed
from knowclust.constraints.rounding import EPSILON, LARGEST_EXACT, are_small_and_whole, are_whole, rounding
from knowclust.constraints.totals import Totals
from knowclust.wording import brief, listing


class Mean(Constraint):
    """Bounds on the mean of some values in every cluster that is not empty.

    Parameters
    ----------
    values : array-like of shape (n_points,)
        A finite number for each row, of any sign.
    min, max : float, optional
        The least and the most that a cluster's mean may be.
    subject : str, default=""
        A word for the values in messages, such as "mark".

    Examples
    --------
    >>> import knowclust as kc
    >>> marks = kc.Mean([50, 80, 60, 70], min=60, max=70, subject="mark")
    >>> kc.check(marks, [0, 0, 1, 1]).ok, kc.check(marks, [0, 1, 0, 1]).ok
    (True, False)
    >>> marks.describe()
    'every cluster must have a mean mark of between 60 and 70'
    """

    values: np.ndarray
    min: float  # -inf if not given
    max: float  # inf if not given
    takes_noise = True

    def __init__(
        self, values: ArrayLike, min: float | None = None, max: float | None = None, *, subject: str = ""
    ) -> None:
        array = numeric_array("Mean's values", values).astype(np.float64)
        if array.ndim != 1 or not array.size:
            raise ValueError(f"Mean's values must hold a number for each point, not an array of shape {array.shape}")
        if not np.isfinite(array).all():
            row = np.isfinite(array).argmin()
            raise ValueError(f"Mean's values has {array[row]} in row {row}; give a finite number for each point")
        low = -math.inf if min is None else number("Mean's min", min, -math.inf)
        high = math.inf if max is None else number("Mean's max", max, -math.inf)
        if math.isinf(low) and math.isinf(high):
            raise ValueError("Mean needs min=, max= or both, as finite numbers")
        refuse_crossed("Mean", low, high)
        self._store(values=array, min=low, max=high, _subject=str(subject))
        self._keep_order_of(values)

    def validate(self, n_points: int, n_clusters: int) -> None:
        self._check_length("values", len(self.values), n_points)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([not self.outside(assignment).any()])

    def outside(self, assignment: Assignment) -> np.ndarray:
        """Whether each cluster's mean is past a bound."""
        return np.any([assignment.totals(margins + slack) < 0 for margins, slack in self._scaled_margins()], axis=0)

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Totals]:
        # Half the allowance is kept for the rounding in solvers' own sums.
        sides = [margins + slack / 2 for margins, slack in self._scaled_margins()]
        return [Totals.not_negative(margins, n_clusters) for margins in sides if margins.min() < 0]

    def unrounded(self, n_points: int, n_clusters: int) -> list[Totals]:
        """A part's excess is what the members' values lack, or have too much, in all."""
        return [Totals.not_negative(margins + slack, n_clusters) for margins, slack in self._margins()]

    def describe(self, name: RowNames = str) -> str:
        bounds = range_words(self.min, self.max, least=-math.inf)
        return f"every cluster must have a mean {self.subject or 'value'} of {bounds}"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        means = assignment.totals(self.values) / np.maximum(assignment.totals(), 1)
        clusters = np.flatnonzero(self.outside(assignment)).tolist()
        return listing([f"cluster {self.cluster_name(h)} has {self._figure(means[h])}" for h in clusters])

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        if joins > 1 or not self.outside(Assignment(np.zeros(n_points, int), 1)).any():
            return ""
        mean = self.values.mean()
        side = "below" if mean < self.min else "above"
        subject = self.subject or "value"
        return f"the mean {subject} of all rows is {self._figure(mean)}, so some cluster is {side} the bound"

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        return [Bound("min", self.min, self.values.min(), False), Bound("max", self.max, self.values.max(), True)]

    def __repr__(self) -> str:
        bounds = [
            f"{side}={brief(bound)}" for side, bound in [("min", self.min), ("max", self.max)] if math.isfinite(bound)
        ]
        return f"Mean({brief(self.values)}, {', '.join(bounds)})"

    def _figure(self, mean: float) -> str:
        """With the digits that it takes to differ from the bounds."""
        is_near = any(math.isclose(mean, bound, rel_tol=1e-7) for bound in (self.min, self.max))
        return figure(mean, 17 if is_near else 8)

    def _margins(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each bound, how far each value is on its right side, and that value's allowance for rounding.

        A cluster's margins must not add up below 0.
        """
        sizes = np.abs(self.values)
        for sign, bound in (1, self.min), (-1, self.max):
            if math.isfinite(bound):
                margins = sign * (self.values - bound)
                if not are_whole(self.values) or max(np.abs(margins).sum(), sizes.max()) >= LARGEST_EXACT:
                    yield margins, rounding(len(sizes)) * (sizes + abs(bound))
                else:  # whole values are exact, and so is a whole bound
                    yield margins, 4 * EPSILON * (np.abs(margins) + abs(bound)) * (bound % 1 != 0)

    def _scaled_margins(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The same as small whole numbers where they can be, which need no allowance and suit solvers best."""
        for margins, slack in self._margins():
            for scale in 1, 10, 100, 1000:
                whole = np.round(scale * margins)
                if are_small_and_whole(whole) and (np.abs(whole / scale - margins) <= slack.clip(max=1e-6)).all():
                    yield whole, np.zeros(len(whole))
                    break
            else:
                yield margins, slack
