"""The semantic loss: how unlikely a network's output makes the knowledge."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cached_property, partial

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy import sparse
from torch import Tensor

from knowclust.arguments import numeric_array, one_of, whole_number, whole_numbers
from knowclust.constraints import ConstraintSet, Knowledge
from knowclust.logic.assembly import assemble
from knowclust.logic.compiler import FORMULATIONS
from knowclust.logic.counts import Counts, rows_covered
from knowclust.logic.term import Term
from knowclust.logic.weights import Weights, allowed_table, probability_table, widened

Table = Tensor | np.ndarray
Indices = ArrayLike | Tensor

Generator = torch.Generator | np.random.Generator | None


class SemanticLoss(torch.nn.Module):
    """Minus the sum of the constraints' log scores, each times its `Soft` weight.

    A score sums, over the assignments of a constraint's points that satisfy it, the product of the points' weights.
    That of a Size or Share is a saddle-point approximation. Each shape of formula is compiled once, here.

    Parameters
    ----------
    constraints : Constraint or list of them
        Formulas over Together, Apart, Triplet and In, hard or Soft; and Size and Share.
    n_clusters : int
        The number of columns of `P`.
    formulation : {"B", "A"}, default="B"
        B weighs point i in cluster j by P_ij (eq. 5.8). A weighs it by P_ij * prod(1 - P_il, l != j) (eq. 5.7),
        which also pushes rows towards one-hot.
    fast_paths : bool, default=True
        Score lone pairs, triplets and In by closed forms instead of circuits. The values agree.
    n_points : int, optional
        The number of rows in the data. With it, a batch that comes without `rows` is refused. Batches need it for a
        Size of all rows, unless a mask or `exact` among the constraints tells it.
    reduction : {"sum", "mean", "none"}, default="sum"
        The sum of the scored constraints' losses, that sum over their number (0 if there is none), or each loss.
    partial_counts : {"auto", "warn", "skip", "sample"}, default="auto"
        For a Size or Share with only some of its rows in `rows`. "auto" leaves it out if `batches` has made a batch
        that holds all its rows, and otherwise raises a ValueError. The others leave it out with a warning, leave it
        out silently, or take those rows for a random sample and score them on scaled, widened bounds.

    Attributes
    ----------
    rows : ndarray of int
        The rows that the constraints name, sorted.

    Notes
    -----
    **Batches.** With ``rows=``, the constraints that lie wholly inside the batch are scored, and `positions` says
    which. If there is none, the loss is a 0 on which ``backward`` works. Of a row that appears twice, the first is
    scored. The parts that `batches` yields score each constraint once, so they add up to the whole loss. A batch
    without ``rows=`` is taken for all the rows, in order. That is a ValueError if `n_points` differs, a named row is
    missing, or the number of rows changes between calls. If a library wraps the ``batch_sampler``, pass
    ``batches(...).sampler``.

    **Numbers.** The log of a probability of 0 counts as -1000, and with ``log=True`` so does any log below -1e7, as in
    masked logits. An assignment that is not allowed loses 1000 too, so a constraint with none left is costly but keeps
    its gradient. float16 and bfloat16 are scored in float32, and the gradient is clipped to a quarter of the type's
    range; in float16 that weakens it for probabilities below 6e-5, so pass logs. Rows that do not sum to 1 are counted
    as they are, but a count's log score is capped at 0. In A, 1 - P of an entry above 0.999 is taken as the sum of the
    row's other entries, which keeps its precision. A formula that always holds scores 1 in B, and in A the product of
    its points' total weights. Second derivatives and ``torch.func`` are not available through circuits, and second
    derivatives of counts are not exact.

    **A ValueError** meets a formula that can never hold, bounds that arithmetic rules out, an entry that is NaN or
    outside 0 to 1, and other kinds of constraint, `Mean` and ``or_zero`` among them. Enforce those with `refine`.

    **Counts.** A Size or Share has one log score: the log-probability that independent draws from the rows meet it. The
    rows are tilted until the expected totals are within the bounds, and a normal law for the tilted totals, with a
    continuity correction, gives the remaining factor. The gradient in the logits is the tilted less the plain
    probabilities, so it stays within ±1. It is computed in float64, and counts of similar length are scored in one
    batch. The approximation is poor for a Share of clusters with a handful of points. Weights with no common step are
    resolved to a twentieth of their mean.

    **Long counts.** `batches` gives a count of more than ``sample`` rows a new random sample of that many in each call.
    The bounds are scaled to the sample and widened by three standard deviations of the sampling noise. A miss within
    that slack goes unseen: about ±20% for a cluster with a tenth of 60,000 rows, at the default. Raise ``sample``, or
    end with `refine`. ``partial_counts="sample"`` has the same slack, and suits only batches that are drawn at random.

    **Circuits.** PySDD compiles each shape of formula on a right-linear vtree, with the variables ordered by cluster or
    by point, whichever is estimated to be smaller. Evaluation runs layer by layer in log space. A formula is refused if
    its points times the clusters exceed 4,096, or if both orders pass 100,000 decision nodes; list the parts of a long
    conjunction as separate constraints. ``knowclust.logic.compile_formula`` gives one formula's SDD as plain data.

    Examples
    --------
    >>> from knowclust import Apart, Together
    >>> loss = SemanticLoss([Together(0, 1), Apart(1, 2)], n_clusters=2)
    >>> P = torch.tensor([[0.9, 0.1], [0.8, 0.2], [0.5, 0.5]])
    >>> loss(P)  # -log 0.74 - log 0.5
    tensor(0.9943)
    >>> loss(P[[2, 1]], rows=[2, 1])  # only the Apart is inside this batch
    tensor(0.6931)
    """

    rows: np.ndarray
    reduction = "sum"  # these two defaults serve pickles from 0.1
    partial_counts = "warn"
    _terms: list[Term]
    _term_of: np.ndarray
    _factors: np.ndarray
    _part_rows: int | None = None  # how many rows P must have, in a part of a batch
    _covered: tuple[int, str] | None  # likewise in the whole, and why
    _last_rows: int | None = None  # how many it had in the last call
    _batched_up_to = 0  # the rows of the longest count that `batches` keeps whole

    def __init__(
        self,
        constraints: Knowledge,
        n_clusters: int,
        formulation: str = "B",
        *,
        fast_paths: bool = True,
        n_points: int | None = None,
        reduction: str = "sum",
        partial_counts: str = "auto",
    ) -> None:
        super().__init__()
        self.n_clusters = whole_number("n_clusters", n_clusters, low=1)
        self.formulation = one_of("formulation", formulation, FORMULATIONS)
        self.reduction = one_of("reduction", reduction, ("sum", "mean", "none"))
        self.partial_counts = one_of("partial_counts", partial_counts, ("auto", "warn", "skip", "sample"))
        constraints = ConstraintSet(constraints)
        if n_points is None:
            self._covered = rows_covered(constraints.counts, self.n_clusters)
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

    @cached_property
    def _index(self) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        """The constraints on each of `rows`, how many rows each constraint names, and those that name none."""
        nothing = np.empty(0, np.int64)
        points = np.concatenate([nothing, *(term.points for term in self._terms)])
        lengths = np.concatenate([nothing, *(term.lengths for term in self._terms)])
        entries = np.ones(len(points), bool), (points, self._places.argsort().repeat(lengths))
        lengths = lengths[self._places]
        return sparse.csr_array(entries, shape=(len(self.rows), len(self))), lengths, np.flatnonzero(lengths == 0)

    def __len__(self) -> int:
        return len(self._term_of)

    def extra_repr(self) -> str:
        return f"{len(self)} constraints, n_clusters={self.n_clusters}, formulation={self.formulation!r}"

    def forward(
        self, P: Table, *, rows: Indices | None = None, log: bool = False, allowed: Table | None = None
    ) -> Tensor:
        """The loss of all rows, or of a batch.

        Parameters
        ----------
        P : tensor or array of shape (n_rows, n_clusters)
            Each row's probabilities.
        rows : tensor or array of int of shape (n_rows,), optional
            The row of the data that each row of `P` belongs to. Only the constraints wholly inside them are scored,
            and a repeated row is read where it first appears. By default `P` holds all rows, in order.
        log : bool, default=False
            `P` holds log-probabilities. Prefer it: a softmax that rounds to 0 has no gradient.
        allowed : tensor or array of bool, of the shape of `P`, optional
            Where false, putting that point in that cluster is left out of the count (eq. 5.32 and 5.33).

        Returns
        -------
        Tensor
            A scalar or, with `reduction="none"`, one loss for each scored constraint, in the order given. It is on
            `P`'s device, in float64 if `P` is and otherwise in float32.

        Examples
        --------
        >>> from knowclust import In, Soft
        >>> loss = SemanticLoss([In(7, [0]), Soft(In(40, [1]), weight=2)], n_clusters=2, reduction="none")
        >>> loss(torch.full((2, 2), 0.5), rows=[40, 7])
        tensor([0.6931, 1.3863])
        """
        part = self if rows is None else self._on_rows(rows)
        scores = part.log_scores(P, log=log, allowed=allowed)
        factors = torch.as_tensor(part._factors, dtype=scores.dtype, device=scores.device)
        if self.reduction == "none":
            return scores * factors
        return scores.dot(factors) if self.reduction == "sum" else scores.dot(factors) / max(len(part), 1)

    def log_scores(
        self, P: Table, *, rows: Indices | None = None, log: bool = False, allowed: Table | None = None
    ) -> Tensor:
        """The log score of each single constraint, without `Soft` weights.

        Parameters
        ----------
        P, rows, log, allowed
            As in `forward`.

        Returns
        -------
        Tensor
            One value for each scored constraint, in the order given.

        Examples
        --------
        >>> from knowclust import Apart, Together
        >>> loss = SemanticLoss([Together(0, 1), Apart(0, 1)], n_clusters=3)
        >>> loss.log_scores(torch.tensor([[0.7, 0.2, 0.1], [0.5, 0.3, 0.2]])).exp()
        tensor([0.4300, 0.5700])
        """
        if rows is not None:
            return self._on_rows(rows).log_scores(P, log=log, allowed=allowed)
        table = probability_table(P, self.n_clusters, log)
        mask = None if allowed is None else allowed_table(allowed, table)
        self._check_rows(len(table))
        if not self._terms:
            return widened(table[:0, 0])
        device, whole = table.device, (table, log, mask, self.formulation)
        if len(self.rows) < len(table):
            named = torch.as_tensor(self.rows, device=device)
            table, mask = table.index_select(0, named), None if mask is None else mask.index_select(0, named)
        with torch.autocast(device.type, enabled=False) if torch.is_autocast_enabled(device.type) else nullcontext():
            weights = Weights(table, log, mask, self.formulation)
            scores = [term.log_scores(Weights(*whole) if term.reads_all_rows else weights) for term in self._terms]
        if len(scores) == 1:
            return scores[0]
        return torch.cat(scores).index_select(0, torch.as_tensor(self._places, device=device))

    def positions(self, rows: Indices) -> np.ndarray:
        """Which single constraints a batch is scored on.

        Parameters
        ----------
        rows : tensor or array of int
            As in `forward`.

        Returns
        -------
        ndarray of int
            Their positions, ascending: one for each value of `log_scores(P, rows=rows)`.

        Examples
        --------
        >>> from knowclust import Together
        >>> SemanticLoss(Together([0, 2, 4], [1, 3, 5]), n_clusters=2).positions([5, 2, 4, 0, 1]).tolist()
        [0, 2]
        """
        return self._scored(self._checked_batch(rows))[0]

    def take(self, positions: Indices) -> "SemanticLoss":
        """The loss of some of the single constraints.

        Parameters
        ----------
        positions : tensor or array of int or bool
            Their positions in the order given, or a mask.

        Returns
        -------
        SemanticLoss
            It reads the same `P`, and nothing is compiled again.

        Examples
        --------
        >>> from knowclust import Together
        >>> SemanticLoss(Together([0, 2, 4], [1, 3, 5]), n_clusters=2).take([2]).rows.tolist()
        [4, 5]
        """
        chosen = _array("positions", positions)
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
    ) -> "ConstraintBatches":
        """Batches of rows that hold whole constraints, each constraint in one of them.

        Parameters
        ----------
        size : int
            The most constraints in a batch.
        shuffle : bool, default=False
            Draw a new order for each pass.
        generator : torch.Generator or numpy.random.Generator, optional
            Implies `shuffle`. The default is torch's global generator.
        sample : int, default=2048
            A Size or Share over more rows is judged, approximately, on a new random sample of so many.

        Returns
        -------
        ConstraintBatches
            A loop over it gets pairs `(rows, part)`, where `part` is a loss that takes `P[rows]`. A DataLoader that
            has it as `batch_sampler` gets the rows alone. It has a length, and serves any number of epochs.

        Examples
        --------
        >>> from knowclust import Together
        >>> batches = SemanticLoss(Together([0, 2, 4], [1, 3, 5]), n_clusters=2).batches(2)
        >>> [(rows.tolist(), len(part)) for rows, part in batches]
        [([0, 1, 2, 3], 2), ([4, 5], 1)]
        >>> list(torch.utils.data.DataLoader(range(6), batch_sampler=batches))
        [tensor([0, 1, 2, 3]), tensor([4, 5])]
        """
        size = whole_number("size", size, low=1)
        sample = whole_number("sample", sample, low=1)
        if not isinstance(generator, Generator):
            raise TypeError(f"generator must be a torch.Generator or a numpy Generator, not {generator!r}")
        self._refuse_open_sizes()
        self._store(_batched_up_to=sample)
        return ConstraintBatches(self, size, shuffle or generator is not None, generator, sample)

    def _refuse_open_sizes(self) -> None:
        if any(term.reads_all_rows for term in self._terms):
            raise ValueError("a batch cannot tell how many rows a Size covers; give SemanticLoss n_points=len(X)")

    def _checked_batch(self, rows: Indices) -> np.ndarray:
        if self._part_rows is not None:
            raise ValueError("a part from batches knows its rows; leave out rows=, or pass it to the whole loss")
        self._refuse_open_sizes()
        batch = whole_numbers("rows", _array("rows", rows))
        if self._covered and batch.max(initial=-1) >= self._covered[0]:
            raise ValueError(f"rows has {batch.max()}, but {self._covered[1]}, and rows are numbered from 0")
        return batch

    def _scored(self, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions to score, and the batch as places in `rows`. The work does not grow with other constraints."""
        by_row, lengths, rowless = self._index
        before, after = (self.rows.searchsorted(batch, side) for side in ("left", "right"))
        present = np.unique(before[before < after])
        touched, n_present = np.unique(by_row[present].indices, return_counts=True)
        scored = n_present == lengths[touched]
        is_count = np.array([isinstance(term, Counts) for term in self._terms], bool)[self._term_of[touched]]
        if self.partial_counts == "sample":
            scored |= is_count
        elif self.partial_counts == "auto" and (lengths[touched[is_count & ~scored]] > self._batched_up_to).any():
            raise ValueError(
                "the batch holds only some of the rows of a Size or Share, which would never be scored. Take the "
                "batches from loss.batches(size, sample=len(X)), or give SemanticLoss partial_counts='sample' if they "
                "are drawn at random, or 'skip' if it is scored elsewhere"
            )
        elif self.partial_counts == "warn" and not scored[is_count].all():
            warnings.warn(
                "a Size or Share is left out, as the batch holds only some of its rows. Give SemanticLoss "
                "partial_counts='sample' if the batches are drawn at random, or 'skip' if it is scored elsewhere",
                stacklevel=2,
            )
        return np.union1d(touched[scored], rowless), present

    def _on_rows(self, rows: Indices) -> "SemanticLoss":
        """The part that is scored on this batch, renumbered to read the batch's P."""
        batch = self._checked_batch(rows)
        positions, present = self._scored(batch)
        part = self._subset(positions, lambda term: term.within(present))
        distinct, first = np.unique(batch, return_index=True)
        places = first[distinct.searchsorted(part.rows)]
        part._hold([term.with_points(places[term.points]) for term in part._terms], part._term_of, -part._factors)
        part._store(_part_rows=len(batch))
        return part

    def _batch(self, positions: np.ndarray, sample: int, generator: Generator) -> tuple[np.ndarray, "SemanticLoss"]:
        part = self._subset(positions, lambda term: term.sampled(sample, partial(permutation, generator)))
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
        subset._store(reduction=self.reduction, partial_counts=self.partial_counts, _batched_up_to=self._batched_up_to)
        subset._hold(terms, new_term_of, -self._factors[positions])
        subset._store(rows=self.rows[subset.rows], _covered=self._covered)
        return subset

    def _check_rows(self, n_rows: int) -> None:
        if self._part_rows not in (None, n_rows):
            raise ValueError(f"P has {n_rows} rows, but this batch names {self._part_rows}; pass P[rows] alone")
        if self._part_rows is not None:
            return
        advice = "pass every row in order, or for a batch say which rows it holds: loss(P, rows=indices)"
        if len(self.rows) and self.rows[-1] >= n_rows:
            raise ValueError(f"the constraints name row {self.rows[-1]}, but P has {n_rows} rows; {advice}")
        if self._covered and self._covered[0] != n_rows:
            raise ValueError(f"P has {n_rows} rows, but {self._covered[1]}; {advice}")
        if len(self.rows) and self._last_rows not in (None, n_rows):
            raise ValueError(
                f"P has {n_rows} rows, and had {self._last_rows} in the last call. If these are batches, the "
                f"constraints would be scored on the wrong rows; {advice}"
            )
        self._store(_last_rows=n_rows)


def _array(name: str, value: Indices) -> np.ndarray:
    return numeric_array(name, value.detach().cpu() if isinstance(value, Tensor) else value)


class ConstraintBatches:
    """What `SemanticLoss.batches` returns. Each loop over it is a new pass, unless `next` has begun one."""

    def __init__(self, loss: SemanticLoss, size: int, shuffle: bool, generator: Generator, sample: int) -> None:
        self._loss, self._shuffle, self._generator, self._sample = loss, shuffle, generator, sample
        self._starts = range(0, len(loss), size)
        self._first_orders = [self._order()]  # drawn now, so that other draws before the loop do not change it
        self._begun: Iterator[tuple[np.ndarray, SemanticLoss]] | None = None

    @property
    def sampler(self) -> "RowSampler":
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
