"""Formulas of any mix of shapes, scored by their circuits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from knowclust.logic.programme import Circuit, Programme
from knowclust.logic.term import Term
from knowclust.logic.weights import Weights

CHUNK_NODES = 1 << 20  # evaluated at once, which bounds the working memory
# A shape gets a pass of its own once its layers hold this many nodes, enough to outweigh the cost of the torch calls.
OWN_PASS_WIDTH = 512


@dataclass(frozen=True, eq=False)
class _Pass:
    programme: Programme
    singles: np.ndarray  # positions of its formulas
    slots: np.ndarray  # positions of their points
    batched: bool  # one circuit for all of them, rather than one each


class Formulas(Term):
    """Formula i has the circuit `circuits[kinds[i]]`, and the next `sizes[i]` of `points`, which are distinct."""

    def __init__(self, circuits: list[Circuit], kinds: np.ndarray, sizes: np.ndarray, points: np.ndarray) -> None:
        self.circuits, self.kinds, self._sizes, self._points = circuits, kinds, sizes, points

    @property
    def points(self) -> np.ndarray:
        return self._points

    @property
    def lengths(self) -> np.ndarray:
        return self._sizes

    def with_points(self, points: np.ndarray) -> "Formulas":
        return Formulas(self.circuits, self.kinds, self._sizes, points)

    def take(self, singles: np.ndarray) -> "Formulas":
        return Formulas(self.circuits, self.kinds[singles], self._sizes[singles], self._points[self._slots(singles)])

    def log_scores(self, weights: Weights) -> Tensor:
        literals, factors = weights.literals
        points = torch.as_tensor(self._points, device=literals.device)
        owners = torch.as_tensor(np.arange(len(self.kinds)).repeat(self._sizes), device=literals.device)
        scores = _LogCounts.apply(literals.index_select(0, points), owners, self._passes)
        return scores if factors is None else scores.index_add(0, owners, factors.index_select(0, points))

    @cached_property
    def _ends(self) -> np.ndarray:
        return self._sizes.cumsum()

    def _slots(self, singles: np.ndarray) -> np.ndarray:
        sizes = self._sizes[singles]
        shifts = (self._ends[singles] - sizes.cumsum()).repeat(sizes)
        return shifts + np.arange(len(shifts))

    @cached_property
    def _passes(self) -> list[_Pass]:
        passes = []
        rare: list[int] = []
        order = self.kinds.argsort(kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(self.kinds[order])) + 1)
        for singles in groups:
            circuit = self.circuits[self.kinds[singles[0]]]
            n_nodes = len(singles) * circuit.n_nodes
            if len(groups) > 1 and (len(singles) < 8 or n_nodes < OWN_PASS_WIDTH * circuit.depth):
                rare += singles.tolist()
                continue
            for chunk in np.array_split(singles, min(len(singles), 1 + n_nodes // CHUNK_NODES)):
                passes.append(_Pass(circuit.programme, chunk, self._slots(chunk), batched=True))
        if rare:
            filled = np.cumsum([self.circuits[kind].n_nodes for kind in self.kinds[rare]]) // CHUNK_NODES
            for chunk in np.split(np.array(rare), np.flatnonzero(np.diff(filled)) + 1):
                union = Programme([self.circuits[kind] for kind in self.kinds[chunk]])
                passes.append(_Pass(union, chunk, self._slots(chunk), batched=False))
        return passes


class _LogCounts(torch.autograd.Function):
    """Each formula has one output, so its gradient is found on the way forward, and no inner node is kept."""

    @staticmethod
    def forward(context: Any, literals: Tensor, owners: Tensor, passes: list[_Pass]) -> Tensor:
        scores = literals.new_empty(sum(len(step.singles) for step in passes))
        slopes = torch.empty_like(literals) if context.needs_input_grad[0] else None
        for step in passes:
            slots = torch.as_tensor(step.slots, device=literals.device)
            inputs = literals.index_select(0, slots)
            inputs = inputs.view(len(step.singles), -1).T if step.batched else inputs.view(-1)
            counts, gradient = step.programme.run(inputs, with_gradient=slopes is not None)
            scores.index_copy_(0, torch.as_tensor(step.singles, device=literals.device), counts.view(-1))
            if slopes is not None and gradient is not None:
                slopes.index_copy_(0, slots, gradient.t().reshape(len(slots), -1))
        context.save_for_backward(slopes, owners)
        return scores

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        slopes, owners = context.saved_tensors
        return slopes * gradient.index_select(0, owners)[:, None], None, None
