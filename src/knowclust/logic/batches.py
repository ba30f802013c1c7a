"""Passes over a SemanticLoss in batches of constraints, for a plain loop or a DataLoader."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import torch

if TYPE_CHECKING:
    from knowclust.logic.loss import SemanticLoss

Generator = torch.Generator | np.random.Generator | None


class ConstraintBatches:
    """What `SemanticLoss.batches` returns. Each loop over it is a new pass, unless `next` has begun one."""

    def __init__(self, loss: SemanticLoss, size: int, shuffle: bool, generator: Generator, sample: int) -> None:
        self._loss, self._shuffle, self._generator, self._sample = loss, shuffle, generator, sample
        self._starts = range(0, len(loss), size)
        self._first_orders = [self._order()]  # drawn now, so that other draws before the loop do not change it
        self._begun: Iterator[tuple[np.ndarray, SemanticLoss]] | None = None

    @property
    def sampler(self) -> RowSampler:
        """The rows alone, whoever asks: for libraries that wrap a DataLoader's `batch_sampler`."""
        return RowSampler(self)

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[tuple[np.ndarray, SemanticLoss]]:
        # A DataLoader iterates over a batch for its rows, as unpacking does for the pair: only the caller differs.
        if sys._getframe(1).f_globals.get("__name__", "").startswith("torch.utils.data."):
            return iter(self.sampler)  # type: ignore[arg-type]
        begun, self._begun = self._begun, None
        return begun or self._pass()

    def __next__(self) -> tuple[np.ndarray, SemanticLoss]:
        self._begun = self._begun or self._pass()
        return next(self._begun)

    def _order(self) -> np.ndarray:
        return permutation(self._generator, len(self._loss)) if self._shuffle else np.arange(len(self._loss))

    def _pass(self) -> Iterator[tuple[np.ndarray, SemanticLoss]]:
        order = self._first_orders.pop() if self._first_orders else self._order()
        for start in self._starts:
            yield self._loss._batch(order[start : start + self._starts.step], self._sample, self._generator)


class RowSampler:
    """The rows of each of some `ConstraintBatches`, as a list."""

    def __init__(self, batches: ConstraintBatches) -> None:
        self._batches = batches

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[list[int]]:
        return (rows.tolist() for rows, _ in self._batches._pass())


def permutation(generator: Generator, length: int) -> np.ndarray:
    if isinstance(generator, np.random.Generator):
        return generator.permutation(length)
    return torch.randperm(length, generator=generator, device=generator.device if generator else "cpu").cpu().numpy()
