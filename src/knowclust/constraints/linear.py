"""A solver-neutral integer linear model of assigning points to clusters (thesis 4.2.2)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Two variables stand for constants, so that rows are written alike whether or not a choice is still open.
ZERO, ONE = 0, 1
_TOLERANCE = 1e-9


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

    def program(self, start: np.ndarray | None = None) -> Program:
        """The model as arrays, without the constants and the rows that cannot be broken. `start` is memberships."""
        from scipy.sparse import csr_array

        cost, upper, integer = map(np.concatenate, zip(*self._variables, strict=True))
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
