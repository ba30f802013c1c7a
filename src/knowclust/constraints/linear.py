"""A solver-neutral integer linear model of assigning points to clusters (thesis 4.2.2)."""

import copy
import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from knowclust.constraints.rounding import are_small_and_whole, exact_sum

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Two variables stand for constants, so that rows are written alike whether or not a choice is still open.
ZERO, ONE = 0, 1
_TOLERANCE = 1e-9
_BASE = 256
_LARGEST_SCALED = 1024
# In the scaled row. A soft row cannot be infeasible, so it needs no more margin than solvers' tolerance.
_SMALLEST_FACTOR, _HARD_MARGIN, _SOFT_MARGIN = 1e-2, 1e-3, 2e-6


@dataclass(frozen=True)
class Program:
    """Minimise `cost @ x + offset` with `low <= matrix @ x <= high` and `0 <= x <= upper`."""

    cost: np.ndarray
    offset: float
    upper: np.ndarray
    integer: np.ndarray
    matrix: "csr_array"
    low: np.ndarray
    high: np.ndarray
    contradictory: bool  # some row cannot hold, whatever the variables are
    hint: tuple[np.ndarray, np.ndarray] | None = None  # some variables, and their values in a known solution
    has_sums: bool = False  # some rows are made of the user's numbers


class LinearModel:
    """`z[i, h]` is the number of the variable that says whether point i is in cluster h.

    An infinite cost forbids a choice. A point joins between `joins[0]` and `joins[1]` clusters.
    """

    def __init__(self, cost: np.ndarray, joins: tuple[int, int] = (1, 1)) -> None:
        self.overlapping = joins != (1, 1)
        self._variables: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._entries: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._bounds: list[tuple[np.ndarray, np.ndarray]] = []
        self._n_variables, self._n_rows = 2, 0
        self._sums: list[WeightedSum] = []
        self._fractional = np.empty(0, int)

        allowed = np.isfinite(cost)
        settled = allowed & (allowed.sum(axis=1, keepdims=True) <= joins[0])
        undecided = allowed & ~settled
        self._offset = float(cost[settled].sum())
        self.z = np.where(settled, ONE, ZERO)
        self.z[undecided] = self.variables(int(undecided.sum()), cost=cost[undecided])
        self.add(self.z[settled.sum(axis=1) != joins[0]], 1, *joins)

    def variables(self, count: int, *, cost: ArrayLike = 0, upper: ArrayLike = 1, integer: bool = True) -> np.ndarray:
        """The numbers of `count` new variables."""
        self._variables.append((np.full(count, cost, float), np.full(count, upper, float), np.full(count, integer)))
        self._n_variables += count
        return np.arange(self._n_variables - count, self._n_variables)

    def add(
        self, variables: np.ndarray, factors: ArrayLike, low: ArrayLike = -np.inf, high: ArrayLike = np.inf
    ) -> None:
        """Add rows of equal length: the last axis of `variables` lists the terms of one row."""
        factors = np.broadcast_to(factors, variables.shape)
        count = int(np.prod(variables.shape[:-1]))
        rows = np.repeat(np.arange(count), variables.shape[-1])
        self.add_sparse(count, rows, variables.ravel(), factors.ravel(), low, high)

    def add_sparse(
        self,
        count: int,
        rows: np.ndarray,
        variables: np.ndarray,
        factors: np.ndarray,
        low: ArrayLike = -np.inf,
        high: ArrayLike = np.inf,
    ) -> None:
        """Add `count` rows, given term by term."""
        constant = np.bincount(rows, factors * (variables == ONE), minlength=count)
        kept = (variables > ONE) & (factors != 0)
        self._entries.append((rows[kept] + self._n_rows, variables[kept] - 2, factors[kept].astype(float)))
        self._bounds.append((np.subtract(low, constant), np.subtract(high, constant)))
        self._n_rows += count

    def add_sums(
        self, variables: np.ndarray, factors: np.ndarray, low: ArrayLike, high: ArrayLike, penalty: float = np.inf
    ) -> None:
        """Like `add`, for whole variables and factors of any size. Each unit past a bound costs `penalty`."""
        if penalty == np.inf and are_small_and_whole(factors):
            self.add(variables, factors, np.ceil(low), np.floor(high))
            return
        upper = np.concatenate([[0, 1], *(upper for _, upper, _ in self._variables)])
        for sign, bounds in (1, low), (-1, high):
            for terms, row, bound in zip(variables, sign * factors, np.broadcast_to(bounds, len(factors)), strict=True):
                if penalty and np.isfinite(bound):
                    least = sign * Fraction(float(bound)) - exact_sum(row, terms == ONE)
                    kept = (terms > ONE) & (row != 0)
                    self._add_sum(WeightedSum(terms[kept], row[kept], upper[terms[kept]], least, penalty))

    def _add_sum(self, demand: "WeightedSum") -> None:
        """What must be lacking in any case is settled here, so that a far bound does not set the row's scale."""
        if lacking := demand.lacking(demand.upper * (demand.factors > 0)):
            if demand.penalty == np.inf:
                self.add(np.array([[ZERO]]), 1, low=1)
                return
            self._offset += demand.penalty * float(lacking)
            demand = replace(demand, least=demand.least - lacking)
        if demand.lacking(demand.upper * (demand.factors < 0)):
            self._sums.append(demand)

    def allow_fractions(self, variables: np.ndarray) -> None:
        self._fractional = np.append(self._fractional, variables[variables > ONE])

    @property
    def is_loose(self) -> bool:
        """Whether `program` may allow more than was asked, unless it is `exact`."""
        return bool(self._sums)

    def objective(self, solution: np.ndarray) -> float:
        """What the values of a program's variables truly cost: inf if they break a hard sum."""
        values = np.concatenate([[0, 1], solution])
        cost = np.concatenate([cost for cost, _, _ in self._variables])
        paid = sum(demand.paid(values[demand.variables]) for demand in self._sums)
        return self._offset + float(cost @ solution[: len(cost)]) + paid

    def program(self, start: np.ndarray | None = None, exact: bool = False) -> Program:
        """The model as arrays, without the constants and the rows that cannot be broken. `start` is memberships."""
        model = copy.copy(self)
        model._variables, model._entries, model._bounds = [*self._variables], [*self._entries], [*self._bounds]
        for demand in self._sums:
            (demand.add_exact if exact else demand.add_loose)(model)
        return replace(model._arrays(start), has_sums=self.is_loose)

    def _arrays(self, start: np.ndarray | None) -> Program:
        from scipy.sparse import csr_array

        cost, upper, integer = map(np.concatenate, zip(*self._variables, strict=True))
        integer[self._fractional - (ONE + 1)] = False
        rows, columns, factors = map(np.concatenate, zip(*self._entries, strict=True))
        low, high = map(np.concatenate, zip(*self._bounds, strict=True))
        reach = factors * upper[columns]
        least = np.bincount(rows, np.minimum(reach, 0), minlength=self._n_rows)
        most = np.bincount(rows, np.maximum(reach, 0), minlength=self._n_rows)
        contradictory = bool(((least > high + _TOLERANCE) | (most < low - _TOLERANCE) | (low > high)).any())
        needed = (least < low - _TOLERANCE) | (most > high + _TOLERANCE)
        matrix = csr_array((factors, (rows, columns)), shape=(self._n_rows, len(cost)))[needed]
        matrix.eliminate_zeros()
        hint = None if start is None else (self.z[self.z > ONE] - (ONE + 1), start[self.z > ONE].astype(float))
        return Program(cost, self._offset, upper, integer, matrix, low[needed], high[needed], contradictory, hint)

    def members(self, solution: np.ndarray) -> np.ndarray:
        """Read points x clusters booleans from the values of a program's variables."""
        return np.concatenate([[0, 1], solution])[self.z] > 0.5


@dataclass(frozen=True, eq=False)
class WeightedSum:
    """`factors @ x[variables] >= least`, for whole variables from 0 to `upper`, in two forms for a solver.

    Solvers' tolerances are absolute, and they tell apart only the first six digits or so of a row. The `loose` form is
    one scaled row that allows a little too much, so what a solver proves of it is true, but its answer must be checked.
    The `exact` form is long addition, with a row of small whole numbers for each digit.
    """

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

    def add_loose(self, model: LinearModel) -> None:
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

    def add_exact(self, model: LinearModel) -> None:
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
