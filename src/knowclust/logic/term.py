"""What `SemanticLoss` asks of each family of constraints that it scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np
from torch import Tensor

from knowclust.logic.weights import Weights

DrawOrder = Callable[[int], np.ndarray]  # a random permutation of so many numbers


class Term(ABC):
    """Single constraints that are scored together."""

    reads_all_rows: ClassVar[bool] = False  # rather than its `points`

    @property
    @abstractmethod
    def points(self) -> np.ndarray:
        """The rows that the constraints name, in one flat array, with repeats."""

    @property
    @abstractmethod
    def lengths(self) -> np.ndarray:
        """How many of `points` each constraint has. They are distinct."""

    @abstractmethod
    def with_points(self, points: np.ndarray) -> Self:
        """The same constraints with their rows renumbered."""

    @abstractmethod
    def take(self, singles: np.ndarray) -> Self:
        """The constraints at these positions, of which there is at least one."""

    def sampled(self, most: int, draw_order: DrawOrder) -> "Term":
        """The same constraints, but that a count over more than `most` rows is judged on a sample of so many."""
        return self

    def within(self, rows: np.ndarray) -> "Term":
        """The same constraints, but that a count is judged on those of its rows that are among `rows`."""
        return self

    @abstractmethod
    def log_scores(self, weights: Weights) -> Tensor:
        """One finite value for each constraint."""
