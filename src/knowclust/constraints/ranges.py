"""Bounds on counts and ratios: their allowance for rounding, and their words."""

import numpy as np

from knowclust.constraints.rounding import LARGEST_EXACT
from knowclust.wording import brief

ALLOWANCE = 1e-9  # so that 3 of 10 meets a bound typed as 0.1 + 0.2


def fraction_from(ratio: float, largest_denominator: int) -> tuple[int, int]:
    """The least fraction that reaches `ratio`, less the allowance, as a numerator and a denominator.

    Ratios of counts up to that denominator reach both or neither. Rows built on the fraction have whole factors, so
    a broken one is off by 1 or more, which no solver's tolerance can hide.

    >>> fraction_from(0.33, 10)
    (1, 3)
    """
    denominators = np.arange(1, largest_denominator + 1)
    numerators = np.ceil((ratio - ALLOWANCE) * denominators)
    best = (numerators / denominators).argmin()
    return int(numerators[best]), int(denominators[best])


def refuse_crossed(kind: str, low: float, high: float, place: str = "") -> None:
    if low > high:
        raise ValueError(f"{kind}'s min is {low:.12g}{place}, above its max of {high:.12g}; lower min or raise max")


def figure(number: float, digits: int = 15) -> str:
    """A whole number in full, so that a total which is too large by 1 does not read like its bound."""
    return f"{number:,.0f}" if abs(number) < LARGEST_EXACT and number % 1 == 0 else f"{number:,.{digits}g}"


def range_words(
    low: float, high: float, least: float = 0, most: float = np.inf, unit: str = "", digits: int = 12
) -> str:
    """A bound at `least` or `most` asks for nothing, so it is left out."""
    lower, upper = figure(low, digits) + unit, figure(high, digits) + unit
    if low == high:
        return f"exactly {lower}"
    if high == most:
        return f"at least {lower}"
    return f"at most {upper}" if low == least else f"between {lower} and {upper}"


def range_code(low: float | np.ndarray, high: float | np.ndarray, most: float = np.inf) -> str:
    """The same as keyword arguments."""
    if np.all(high == most):
        return f"min={brief(low)}"
    return f"min={brief(low)}, max={brief(high)}" if np.any(low) else f"max={brief(high)}"


def cluster_range(low: int, high: float) -> str:
    """A range of numbers of clusters, such as "at most 1 cluster"."""
    last = low if high == np.inf else high
    return f"{range_words(low, high)} {'cluster' if last == 1 else 'clusters'}"
