"""Formulas of one shape as a solver sees them, and their linear rows."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.linear import ZERO, LinearModel
from knowclust.constraints.parts import LocalPart, Part
from knowclust.constraints.shapes import TRUE, Shape, by_repeats, holds

TOGETHER: Shape = ("together", 0, 1)
APART: Shape = ("apart", 0, 1)


@dataclass(frozen=True, eq=False)
class Clauses(LocalPart):
    shape: Shape
    points: np.ndarray  # formulas x slots
    weights: np.ndarray | None = None  # the cost of breaking each; None where they are hard

    def broken(self, assignment: Assignment) -> np.ndarray:
        return ~holds(self.shape, self.points, assignment)

    def paid(self, assignment: Assignment) -> float:
        return super().paid(assignment) if self.weights is None else float(self.weights[self.broken(assignment)].sum())

    def scopes(self) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(len(self.points) + 1) * self.points.shape[1], self.points.ravel()

    def take(self, demands: np.ndarray) -> "Clauses":
        return Clauses(self.shape, self.points[demands], None if self.weights is None else self.weights[demands])

    def merged(self, node_of: np.ndarray, n_nodes: int) -> list[LocalPart]:
        return [
            Clauses(shape, points, None if self.weights is None else self.weights[positions])
            for shape, points, positions in by_repeats(self.shape, node_of[self.points])
            if shape != TRUE
        ]

    def add_rows(self, model: LinearModel) -> None:
        count = len(self.points)
        waived = np.full(count, ZERO) if self.weights is None else model.variables(count, cost=self.weights)
        _demand(model, self.shape, model.z[self.points], waived)


def _demand(model: LinearModel, shape: Shape, z: np.ndarray, waived: np.ndarray) -> None:
    """Make each formula hold unless its `waived` variable is 1. `z` is formulas x slots x clusters."""

    def for_each_cluster(factors: list[int], high: int) -> None:
        terms = np.broadcast_arrays(*(z[:, slot] for slot in shape[1:]), waived[:, None])
        model.add(np.stack(terms, axis=-1), [*factors, -1], high=high)

    match shape[0]:
        case "together":
            for_each_cluster([1, -1], 0)
            for_each_cluster([-1, 1], 0)
        case "apart":
            for_each_cluster([1, 1], 1)
        case "triplet":
            for_each_cluster([1, -1, 1], 1)
        case "in":
            model.add(np.column_stack([z[:, shape[1], list(shape[2])], waived]), 1, low=1)
        case "and":
            for child in shape[1:]:
                _demand(model, child, z, waived)
        case "or":
            options = [model.variables(len(z)) for _ in shape[1:]]
            model.add(np.column_stack([*options, waived]), [1] * len(options) + [-1], high=len(options) - 1)
            for child, option in zip(shape[1:], options, strict=True):
                _demand(model, child, z, option)


def batched(parts: Iterable[Part]) -> list[Part]:
    """Join clauses of one shape into one part."""
    alike: dict[tuple[Shape, int, bool], list[Clauses]] = defaultdict(list)
    others = []
    for part in parts:
        if not isinstance(part, Clauses):
            others.append(part)
        elif len(part.points):
            alike[part.shape, part.points.shape[1], part.weights is None].append(part)
    joined = [
        Clauses(
            shape,
            np.concatenate([part.points for part in group]),
            None if hard else np.concatenate([part.weights for part in group if part.weights is not None]),
        )
        for (shape, _, hard), group in alike.items()
    ]
    return [*joined, *others]
