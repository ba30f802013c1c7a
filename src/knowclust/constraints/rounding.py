"""How far arithmetic can be trusted on the user's numbers, in any unit, and sums that add no error to theirs."""

import math
from fractions import Fraction

import numpy as np

EPSILON = float(np.finfo(float).eps)
LARGEST_EXACT = 2.0**53  # every whole number below it is a float
_LARGEST_WHOLE_FACTOR = 10_000  # above this, solvers' integrality tolerance could hide a unit


def are_whole(numbers: np.ndarray) -> bool:
    return bool((numbers == np.rint(numbers)).all())


def are_small_and_whole(factors: np.ndarray) -> bool:
    """Whether a solver can take these factors as they are."""
    return are_whole(factors) and np.abs(factors).max(initial=0) <= _LARGEST_WHOLE_FACTOR


def rounding(count: int) -> float:
    """The relative error to allow in a bound that was typed, or worked out from a sum of so many numbers."""
    return EPSILON * (4 + math.sqrt(count))


def group_sums(groups: np.ndarray, weights: np.ndarray, n_groups: int) -> np.ndarray:
    """Like `np.bincount`, but right to the last digit, however many and however unequal the weights are.

    >>> group_sums(np.zeros(3, int), np.array([1e16, 1, -1e16]), 1).tolist()
    [1.0]
    """
    if weights.dtype == bool:
        return np.bincount(groups, weights, n_groups)
    sums, rest = np.zeros(n_groups), weights.astype(float, copy=False)
    while 0 < (size := float(np.abs(rest).sum())) < math.inf:
        # Multiples of this step add up without rounding.
        step = 2 * math.ulp(size)
        leading = np.rint(rest / step) * step
        sums += np.bincount(groups, leading, n_groups)
        rest = rest - leading
    return sums + np.bincount(groups, rest, n_groups) if size else sums


def exact_sum(factors: np.ndarray, counts: np.ndarray) -> Fraction:
    """`factors @ counts` without rounding, for whole counts."""
    terms, total = np.repeat(factors, counts.astype(int)).tolist(), Fraction(0)
    while leading := math.fsum(terms):
        total += Fraction(leading)
        terms.append(-leading)
    return total
