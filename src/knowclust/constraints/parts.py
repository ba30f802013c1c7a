"""The forms in which solvers see constraints. A new kind of constraint is usually a new way to make these."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.linear import LinearModel


class Part(ABC):
    """A batch of like demands."""

    @abstractmethod
    def add_rows(self, model: LinearModel) -> None: ...

    @abstractmethod
    def broken(self, assignment: Assignment) -> np.ndarray:
        """Whether each demand is broken."""

    def paid(self, assignment: Assignment) -> float:
        """The penalties of the broken demands: inf if a hard one is among them."""
        return np.inf if self.broken(assignment).any() else 0.0


class LocalPart(Part):
    """Each demand concerns some of the points, so that a solver can leave it aside until it is broken."""

    @abstractmethod
    def scopes(self) -> tuple[np.ndarray, np.ndarray]:
        """`starts` and `points`: demand d concerns `points[starts[d]:starts[d + 1]]`, which are at least one."""

    @abstractmethod
    def take(self, demands: np.ndarray) -> Self:
        """The demands at these positions. A part that is one demand is only ever asked for that one."""

    @abstractmethod
    def merged(self, node_of: np.ndarray, n_nodes: int) -> Sequence["LocalPart"]:
        """The same demands on nodes, whose points are known to be together. In the result no scope repeats a node.

        `node_of` is read only at the points in the scopes.
        """


class ShortPart(Part):
    """Stands for other parts, which can take far more memory. The search needs only the short form."""

    @abstractmethod
    def listed(self) -> Sequence[Part]:
        """The same demands as those parts."""

    def add_rows(self, model: LinearModel) -> None:
        for part in self.listed():
            part.add_rows(model)


def all_listed(parts: Iterable[Part]) -> Iterator[Part]:
    for part in parts:
        yield from part.listed() if isinstance(part, ShortPart) else [part]


class LazyPart(Part):
    """Stands for more local demands than should be listed."""

    @abstractmethod
    def violations(self, assignment: Assignment) -> LocalPart:
        """Some of the demands that the assignment breaks: at least one, if it breaks any."""


def violations(parts: Sequence[Part], assignment: Assignment) -> list[LocalPart]:
    """Some demands from each lazy part that the assignment breaks."""
    found = (part.violations(assignment) for part in parts if isinstance(part, LazyPart))
    return [part for part in found if part.broken(assignment).any()]
