"""Sizes and Shares as terms of the semantic loss."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from knowclust.constraints import Share, Size
from knowclust.logic.saddle import log_probability
from knowclust.logic.tally import Tally, tally_of
from knowclust.logic.term import DrawOrder, Term
from knowclust.logic.weights import Weights
from knowclust.wording import brief


class Counts(Term):
    """Tallies of about the same length, such as bags, are padded and scored in one batch."""

    def __init__(self, tallies: Sequence[Tally]) -> None:
        self._tallies = tallies

    @property
    def points(self) -> np.ndarray:
        return np.concatenate([tally.rows for tally in self._tallies])

    @property
    def lengths(self) -> np.ndarray:
        return np.array([len(tally.rows) for tally in self._tallies])

    def with_points(self, points: np.ndarray) -> "Counts":
        rows = np.split(points, self.lengths.cumsum()[:-1])
        return Counts([replace(tally, rows=own) for tally, own in zip(self._tallies, rows, strict=True)])

    def take(self, singles: np.ndarray) -> "Counts":
        return Counts([self._tallies[single] for single in singles])

    def sampled(self, most: int, draw_order: DrawOrder) -> "Counts":
        if self.lengths.max() <= most:
            return self
        # One order for all, so that tallies over the same rows share their sample.
        priorities = draw_order(int(self.points.max()) + 1)
        return Counts([tally.sampled(priorities[tally.rows], most) for tally in self._tallies])

    def within(self, rows: np.ndarray) -> "Counts":
        return Counts([tally.of_sample(np.flatnonzero(np.isin(tally.rows, rows))) for tally in self._tallies])

    def log_scores(self, weights: Weights) -> Tensor:
        table = weights.log.double()  # sums over thousands of rows need it
        scores = table[:0].sum().repeat(len(self._tallies))  # a tally of no rows holds for certain
        for batch in self._batches:
            singles, rows, present, *demand = (torch.as_tensor(array, device=table.device) for array in batch)
            logs = table[rows]
            masses = logs.logsumexp(2, keepdim=True)
            chances = log_probability(logs - masses, *demand)
            scores = scores.index_copy(0, singles, chances + (masses[..., 0] * present).sum(1))
        return scores.clamp_max(0).to(weights.log.dtype)

    @cached_property
    def _batches(self) -> list[tuple[np.ndarray, ...]]:
        alike = defaultdict(list)
        for single, tally in enumerate(self._tallies):
            if len(tally.rows):
                alike[len(tally.rows).bit_length(), len(tally.low)].append(single)
        return [(np.array(some), *_stacked([self._tallies[single] for single in some])) for some in alike.values()]


def _stacked(tallies: list[Tally]) -> tuple[np.ndarray, ...]:
    """The rows, which of them are no padding, and `log_probability`'s arguments."""
    lengths = np.array([len(tally.rows) for tally in tallies])
    present = np.arange(lengths.max()) < lengths[:, None]
    rows, weights = np.zeros(present.shape, np.int64), np.zeros((*present.shape, len(tallies[0].low)))
    rows[present] = np.concatenate([tally.rows for tally in tallies])
    weights[present] = np.concatenate([tally.weights for tally in tallies])
    steps = 1 / np.sqrt(np.square(weights).sum(axis=1) / lengths[:, None]).clip(1)
    low, high = np.stack([tally.window() for tally in tallies], axis=1)
    each = steps.repeat(low.shape[2], axis=1)
    return (
        rows,
        present,
        weights * steps[:, None],
        low.reshape(each.shape) * each,
        high.reshape(each.shape) * each,
        each,
    )


class OpenSizes(Term):
    """Sizes of all rows, where nothing says how many there are until P comes."""

    reads_all_rows = True

    def __init__(self, sizes: Sequence[Size | Share]) -> None:
        self._sizes = sizes

    @property
    def points(self) -> np.ndarray:
        return np.empty(0, np.int64)

    @property
    def lengths(self) -> np.ndarray:
        return np.zeros(len(self._sizes), np.int64)

    def with_points(self, points: np.ndarray) -> "OpenSizes":
        return self

    def take(self, singles: np.ndarray) -> "OpenSizes":
        return OpenSizes([self._sizes[single] for single in singles])

    def log_scores(self, weights: Weights) -> Tensor:
        return Counts([tally_of(size, *weights.log.shape) for size in self._sizes]).log_scores(weights)


def rows_covered(counts: Sequence[Size | Share], n_clusters: int) -> tuple[int, str] | None:
    """The number of rows and how it follows, if a mask or exact sizes tell it."""
    for count in counts:
        if (mask := count.mask if isinstance(count, Share) else count.weights) is not None:
            return len(mask), f"{count!r} covers {len(mask)}"
    for size in counts:
        if isinstance(size, Size) and (size.min == size.max).all():
            size.validate(0, n_clusters)
            total = round(np.full(n_clusters, size.min).sum())
            terms = " + ".join(map(brief, size.min)) if size.min.ndim else f"{n_clusters} x {brief(size.min)}"
            return total, f"{size!r} adds up to {terms} = {total}"
    return None
