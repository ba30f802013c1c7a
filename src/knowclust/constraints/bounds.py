"""The numbers in a constraint that can be loosened, so that a conflict can name the nearest that could hold."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Bound:
    """Labels that meet the bound must also meet any value nearer to `loosest`, which asks for nothing."""

    field: str
    value: Any  # a number, or one for each cluster
    loosest: float
    is_upper: bool
    is_whole: bool = False  # whether only whole values make a difference

    @property
    def binds(self) -> bool:
        return bool(np.any(self.value < self.loosest if self.is_upper else self.value > self.loosest))

    @property
    def step(self) -> float:
        """Other than whole numbers get three digits."""
        sizes = np.abs(np.ravel(self.value))
        scale = sizes[np.isfinite(sizes)].max() or abs(self.loosest)
        return 1 if self.is_whole else 10.0 ** (math.floor(math.log10(scale) - 1e-9) - 2)

    @property
    def n_steps(self) -> int:
        """So many reach `loosest`."""
        gaps = (self.loosest - np.ravel(self.value)) * (1 if self.is_upper else -1)
        return math.ceil(gaps.max() / self.step) + 1

    def loosened(self, steps: int) -> Any:
        """The round value so many steps on, of the same type."""
        sign = 1 if self.is_upper else -1
        values = sign * np.asarray(self.value, float)
        grid = values / self.step
        moved = np.floor(np.where(np.isclose(grid, grid.round(), rtol=1e-13, atol=0), grid.round(), grid)) + steps
        moved = np.vectorize(lambda number: float(f"{number:.15g}"))(moved * self.step) if self.step != 1 else moved
        found = sign * np.maximum(values, np.minimum(moved, sign * self.loosest)) + 0.0
        return np.asarray(found) if isinstance(self.value, np.ndarray) else type(self.value)(found)
