"""A bound on a sum of the user's numbers, in the two forms that a solver can be trusted with.

Solvers' tolerances are absolute, and they tell apart only the first six digits or so of a row. The `loose` form is one
scaled row that allows a little too much, so what a solver proves of it is true, but its answer must be checked. The
`exact` form is long addition, with a row of small whole numbers for each digit.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from knowclust.constraints.rounding import are_whole

if TYPE_CHECKING:
    from knowclust.constraints.linear import LinearModel

LARGEST_WHOLE_FACTOR = 10_000  # above this, solvers' integrality tolerance could hide a unit
_BASE = 256
_LARGEST_SCALED = 1024
# In the scaled row. A soft row cannot be infeasible, so it needs no more margin than solvers' tolerance.
_SMALLEST_FACTOR, _HARD_MARGIN, _SOFT_MARGIN = 1e-2, 1e-3, 2e-6


def are_small_and_whole(factors: np.ndarray) -> bool:
    """Whether a solver can take these factors as they are."""
    return are_whole(factors) and np.abs(factors).max(initial=0) <= LARGEST_WHOLE_FACTOR


@dataclass(frozen=True, eq=False)
class WeightedSum:
    """`factors @ x[variables] >= least`, for whole variables from 0 to `upper`."""

    variables: np.ndarray
    factors: np.ndarray
    upper: np.ndarray
    least: Fraction
    penalty: float  # for each unit that is lacking; inf if none may

    def lacking(self, values: np.ndarray) -> Fraction:
        """How far the sum is below its bound, exactly, with these values of its variables."""
        return max(self.least - exact_sum(self.factors, values), Fraction(0))

    def paid(self, values: np.ndarray) -> float:
        lacking = self.lacking(values)
        return self.penalty * float(lacking) if lacking else 0.0

    def add_loose(self, model: "LinearModel") -> None:
        factors, least, is_soft = self.factors, float(self.least), self.penalty < math.inf
        most_lacking = float(self.lacking(self.upper * (factors < 0)))
        if not is_soft:  # larger factors meet the bound alone, and would set the scale
            factors = np.minimum(factors, 2 * most_lacking)
        if is_plain := are_small_and_whole(factors) and self.least.denominator == 1:
            unit, margin = 1.0, 0.0
        else:
            unit = 2.0 ** math.frexp(np.abs(factors).max())[1] / _LARGEST_SCALED
            margin = _SOFT_MARGIN if is_soft else _HARD_MARGIN
        factors = factors / unit
        tiny = np.abs(factors) < _SMALLEST_FACTOR
        low = least / unit - margin - np.maximum(factors[tiny], 0) @ self.upper[tiny]
        variables, factors = self.variables[~tiny], factors[~tiny]
        if is_soft:
            most = most_lacking / unit + 1
            slack = model.variables(1, cost=self.penalty * unit, upper=most, integer=is_plain)
            variables, factors = np.append(variables, slack), np.append(factors, 1)
        model.add(variables[None], factors, low=low)

    def add_exact(self, model: "LinearModel") -> None:
        """From the last digit up: a digit's sum and the carry in must cover the bound's digit and the carry out."""
        numbers = [*map(Fraction, self.factors.tolist()), -self.least]
        denominator = max(number.denominator for number in numbers)  # all are powers of 2
        rest = [int(number * denominator) for number in numbers]
        divisor = math.gcd(*rest)
        rest, unit = [number // divisor for number in rest], Fraction(divisor, denominator)
        carry, lowest, highest = np.empty(0, int), 0, 0  # the carry is its variable plus `lowest`
        while any(rest):
            digits = [number % _BASE if number > 0 else -(-number % _BASE) for number in rest]
            rest = [(number - digit) // _BASE for number, digit in zip(rest, digits, strict=True)]
            factors, constant = np.array(digits[:-1], float), digits[-1] + lowest
            least = constant + int(np.minimum(factors, 0) @ self.upper)
            most = constant + int(np.maximum(factors, 0) @ self.upper) + highest - lowest
            variables, factors = np.append(self.variables, carry), np.append(factors, np.ones(len(carry)))
            if self.penalty < math.inf:
                room = _BASE - 1 if any(rest) else max(-least, 0)
                slack = model.variables(1, cost=self.penalty * float(unit), upper=room)
                variables, factors, most = np.append(variables, slack), np.append(factors, 1), most + room
            if any(rest):
                lowest, highest = least // _BASE, most // _BASE
                carry = model.variables(1, upper=highest - lowest)
                variables, factors = np.append(variables, carry), np.append(factors, -_BASE)
                constant -= _BASE * lowest
            model.add(variables[None], factors, low=-constant)
            unit *= _BASE


def exact_sum(factors: np.ndarray, counts: np.ndarray) -> Fraction:
    """`factors @ counts` without rounding, for whole counts."""
    terms, total = np.repeat(factors, counts.astype(int)).tolist(), Fraction(0)
    while leading := math.fsum(terms):
        total += Fraction(leading)
        terms.append(-leading)
    return total
