"""The semantic loss: how unlikely a network's output makes the knowledge."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cached_property, partial

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from knowclust.arguments import numeric_array, one_of, whole_number, whole_numbers
from knowclust.constraints import ConstraintSet, Knowledge
from knowclust.logic.assembly import assemble
from knowclust.logic.compiler import FORMULATIONS
from knowclust.logic.counts import rows_covered
from knowclust.logic.term import Term
from knowclust.logic.weights import Weights, allowed_table, probability_table, widened

Table = Tensor | np.ndarray
Generator = torch.Generator | np.random.Generator | None


class SemanticLoss(torch.nn.Module):
    """Minus the sum of the constraints' log scores, each times its `Soft` weight.

    A score sums, over the assignments of a constraint's points that satisfy it, the product of the points' weights:
    P_ij in formulation B (eq. 5.8), and P_ij * prod(1 - P_il, l != j) in A (eq. 5.7). Each shape of formula is compiled
    once, here. `fast_paths=False` scores even lone pairs, triplets and `In` by their circuits.

    The score of a Size or Share is a saddle-point approximation of that same sum. `n_points` is the number of rows,
    which `batches` needs for a Size that has neither `weights` nor `exact`.

    >>> from knowclust import Apart, Together
    >>> loss = SemanticLoss([Together(0, 1), Apart(0, 1)], n_clusters=3)
    >>> loss.log_scores(torch.tensor([[0.7, 0.2, 0.1], [0.5, 0.3, 0.2]])).exp()
    tensor([0.4300, 0.5700])
    """

    rows: np.ndarray
    _terms: list[Term]
    _term_of: np.ndarray
    _factors: np.ndarray
    _part_rows: int | None = None  # how many rows P must have, in a part of a batch
    _covered: tuple[int, str] | None  # likewise in the whole, and why

    def __init__(
        self,
        constraints: Knowledge,
        n_clusters: int,
        formulation: str = "B",
        *,
        fast_paths: bool = True,
        n_points: int | None = None,
    ) -> None:
        super().__init__()
        self.n_clusters = whole_number("n_clusters", n_clusters, low=1)
        self.formulation = one_of("formulation", formulation, FORMULATIONS)
        constraints = ConstraintSet(constraints)
        if n_points is None:
            self._covered = rows_covered(constraints, self.n_clusters)
        else:
            self._covered = whole_number("n_points", n_points, low=1), f"n_points is {n_points}"
        n_points = self._covered[0] if self._covered else None
        self._hold(*assemble(constraints, self.n_clusters, formulation, fast_paths, n_points))

    def _hold(self, terms: list[Term], term_of: np.ndarray, weights: np.ndarray) -> None:
        """Keep the terms, renumbered to index only `rows`, so that the rest of P costs nothing."""
        points = [term.points for term in terms]
        rows, local = np.unique(np.concatenate([np.empty(0, np.int64), *points]), return_inverse=True)
        renumbered = []
        for term in terms:
            renumbered.append(term.with_points(local[: len(term.points)]))
            local = local[len(term.points) :]
        self._store(rows=rows, _terms=renumbered, _term_of=term_of, _factors=-weights)

    def _store(self, **attributes: object) -> None:
        """Skips Module's search for parameters in each assignment, which every batch would pay for."""
        vars(self).update(attributes)

    @cached_property
    def _places(self) -> np.ndarray:
        """Where each constraint is in the terms' scores laid end to end."""
        places = np.empty(len(self), np.int64)
        places[self._term_of.argsort(kind="stable")] = np.arange(len(self))
        return places

    @cached_property
    def _term_starts(self) -> list[int]:
        counts = np.bincount(self._term_of)
        return (counts.cumsum() - counts).tolist()

    def __len__(self) -> int:
        return len(self._term_of)

    def extra_repr(self) -> str:
        return f"{len(self)} constraints, n_clusters={self.n_clusters}, formulation={self.formulation!r}"

    def forward(self, P: Table, *, log: bool = False, allowed: Table | None = None) -> Tensor:
        """The loss, a scalar. The arguments are those of `log_scores`."""
        scores = self.log_scores(P, log=log, allowed=allowed)
        return scores.dot(torch.as_tensor(self._factors, dtype=scores.dtype, device=scores.device))

    def log_scores(self, P: Table, *, log: bool = False, allowed: Table | None = None) -> Tensor:
        """The log score of each single constraint, in the order given, without `Soft` weights.

        `P` (points x clusters) holds probabilities, or their logs if `log`. Where the mask `allowed` is false, putting
        that point in that cluster is left out of the count (eq. 5.32 and 5.33).
        """
        table = probability_table(P, self.n_clusters, log)
        mask = None if allowed is None else allowed_table(allowed, table)
        self._check_rows(len(table))
        if not self._terms:
            return widened(table[:0, 0])
        device, whole = table.device, (table, log, mask, self.formulation)
        if len(self.rows) < len(table):
            rows = torch.as_tensor(self.rows, device=device)
            table, mask = table.index_select(0, rows), None if mask is None else mask.index_select(0, rows)
        with torch.autocast(device.type, enabled=False) if torch.is_autocast_enabled(device.type) else nullcontext():
            weights = Weights(table, log, mask, self.formulation)
            scores = [term.log_scores(Weights(*whole) if term.reads_all_rows else weights) for term in self._terms]
        if len(scores) == 1:
            return scores[0]
        return torch.cat(scores).index_select(0, torch.as_tensor(self._places, device=device))

    def take(self, positions: ArrayLike | Tensor) -> "SemanticLoss":
        """The loss of the single constraints at these positions (or under this mask). It reads the same P."""
        chosen = numeric_array("positions", positions.cpu() if isinstance(positions, Tensor) else positions)
        if chosen.dtype == bool:
            if chosen.shape != (len(self),):
                raise ValueError(f"positions is a mask of shape {chosen.shape}, but there are {len(self)} constraints")
            chosen = np.flatnonzero(chosen)
        chosen = whole_numbers("positions", chosen)
        if chosen.size and chosen.max() >= len(self):
            raise ValueError(f"positions has {chosen.max()}, but there are {len(self)} constraints, numbered from 0")
        return self._subset(chosen)

    def batches(
        self, size: int, shuffle: bool = False, generator: Generator = None, *, sample: int = 2048
    ) -> Iterator[tuple[np.ndarray, "SemanticLoss"]]:
        """Pairs (rows, part) of at most `size` constraints. A part takes `P[rows]`, and the parts sum to the whole.

        A `generator` implies `shuffle`; without one, shuffling draws from torch's global generator.
        A Size or Share over more than `sample` rows is judged, approximately, on a new random sample of so many.
        """
        size = whole_number("size", size, low=1)
        sample = whole_number("sample", sample, low=1)
        if not isinstance(generator, Generator):
            raise TypeError(f"generator must be a torch.Generator or a numpy Generator, not {generator!r}")
        if any(term.reads_all_rows for term in self._terms):
            raise ValueError("batches cannot tell how many rows a Size covers; give SemanticLoss n_points=len(X)")
        order = _permutation(generator, len(self)) if shuffle or generator is not None else np.arange(len(self))
        return (self._batch(order[start : start + size], sample, generator) for start in range(0, len(self), size))

    def _batch(self, positions: np.ndarray, sample: int, generator: Generator) -> tuple[np.ndarray, "SemanticLoss"]:
        part = self._subset(positions, lambda term: term.sampled(sample, partial(_permutation, generator)))
        rows = part.rows
        part._store(rows=np.arange(len(rows)), _part_rows=len(rows))
        return rows, part

    def _subset(self, positions: np.ndarray, adapted: Callable[[Term], Term] = lambda term: term) -> "SemanticLoss":
        terms: list[Term] = []
        term_of, places = self._term_of[positions], self._places[positions]
        new_term_of = np.empty_like(term_of)
        for number, (term, start) in enumerate(zip(self._terms, self._term_starts, strict=True)):
            if (own := term_of == number).any():
                new_term_of[own] = len(terms)
                terms.append(adapted(term.take(places[own] - start)))
        subset = object.__new__(type(self))
        torch.nn.Module.__init__(subset)
        subset._store(n_clusters=self.n_clusters, formulation=self.formulation, _part_rows=self._part_rows)
        subset._hold(terms, new_term_of, -self._factors[positions])
        subset._store(rows=self.rows[subset.rows], _covered=self._covered)
        return subset

    def _check_rows(self, n_rows: int) -> None:
        if self._part_rows not in (None, n_rows):
            raise ValueError(f"P has {n_rows} rows, but this batch names {self._part_rows}; pass it P[rows] alone")
        if len(self.rows) and self.rows[-1] >= n_rows:
            raise ValueError(f"the constraints name row {self.rows[-1]}, but P has {n_rows} rows, numbered from 0")
        if self._part_rows is None and self._covered and self._covered[0] != n_rows:
            raise ValueError(f"P has {n_rows} rows, but {self._covered[1]}; pass every row, or use batches")


def _permutation(generator: Generator, length: int) -> np.ndarray:
    if isinstance(generator, np.random.Generator):
        return generator.permutation(length)
    return torch.randperm(length, generator=generator, device=generator.device if generator else "cpu").cpu().numpy()
