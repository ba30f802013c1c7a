"""Fast paths for lone atoms: sums of products, with nothing subtracted, so that small scores keep their precision."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from knowclust.constraints.shapes import ARITY, Shape
from knowclust.logic.formulas import Formulas
from knowclust.logic.term import Term
from knowclust.logic.weights import Weights, sum_of_others


class ClosedForm(Term):
    """Scores in linear space, and leaves to the circuits only those formulas whose scores come near underflow."""

    arity: ClassVar[int]

    def __init__(self, formulas: Formulas, flags: np.ndarray) -> None:
        self._formulas, self._flags = formulas, flags  # a row of flags for each of the formulas' circuits

    @staticmethod
    def flags_of(shape: Shape, n_clusters: int) -> Sequence[bool]:
        """What `scores` needs to tell this shape from the others that it handles."""
        return ()

    @staticmethod
    @abstractmethod
    def scores(slots: Sequence[Tensor], flags: Tensor) -> Tensor:
        """`slots` has the weights (formulas x clusters) of each slot."""

    @property
    def points(self) -> np.ndarray:
        return self._formulas.points

    @property
    def lengths(self) -> np.ndarray:
        return self._formulas.lengths

    def with_points(self, points: np.ndarray) -> Self:
        return type(self)(self._formulas.with_points(points), self._flags)

    def take(self, singles: np.ndarray) -> Self:
        return type(self)(self._formulas.take(singles), self._flags)

    def log_scores(self, weights: Weights) -> Tensor:
        table = weights.linear
        by_slot = torch.as_tensor(self.points.reshape(-1, self.arity).T.ravel(), device=table.device)
        slots = table.index_select(0, by_slot).chunk(self.arity)
        scores = self.scores(slots, torch.as_tensor(self._flags[self._formulas.kinds], device=table.device))
        least = torch.finfo(table.dtype).tiny ** 0.5
        if scores.detach().min().item() >= least:
            return scores.log()
        small = (scores < least).nonzero()[:, 0]
        exact = self._formulas.take(small.cpu().numpy()).log_scores(weights)
        return scores.clamp_min(least).log().index_copy(0, small, exact)


class Pairs(ClosedForm):
    arity = 2

    @staticmethod
    def flags_of(shape: Shape, n_clusters: int) -> Sequence[bool]:
        return [shape[0] == "together"]

    @staticmethod
    def scores(slots: Sequence[Tensor], flags: Tensor) -> Tensor:
        a, b = slots
        return (a * torch.where(flags, b, sum_of_others(b))).sum(1)


class Triplets(ClosedForm):
    arity = 3

    @staticmethod
    def scores(slots: Sequence[Tensor], flags: Tensor) -> Tensor:
        anchor, positive, negative = slots
        negative_elsewhere = sum_of_others(negative) * positive.sum(1, keepdim=True)
        return (anchor * negative_elsewhere.addcmul(negative, positive)).sum(1)


class Groups(ClosedForm):
    arity = 1

    @staticmethod
    def flags_of(shape: Shape, n_clusters: int) -> Sequence[bool]:
        return [cluster in shape[2] for cluster in range(n_clusters)]

    @staticmethod
    def scores(slots: Sequence[Tensor], flags: Tensor) -> Tensor:
        return (slots[0] * flags).sum(1)


_FORMS: dict[str, type[ClosedForm]] = {"together": Pairs, "apart": Pairs, "triplet": Triplets, "in": Groups}


def closed_form(shape: Shape, n_slots: int) -> type[ClosedForm] | None:
    """The fast path of a shape that is one atom over all of its slots, in order."""
    if ARITY.get(shape[0]) == n_slots and shape[1 : 1 + n_slots] == tuple(range(n_slots)):
        return _FORMS[shape[0]]
    return None
