"""Compiles formulas to SDDs: once for each shape, and without risk to the process."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache

from knowclust.arguments import one_of, whole_number
from knowclust.constraints import Constraint, Formula, Soft
from knowclust.constraints.constraint_set import is_formula
from knowclust.constraints.shapes import Shape, by_repeats, shape_of
from knowclust.logic.builder import Builder, TooLargeError, variable_orders
from knowclust.logic.diagram import Diagram

FORMULATIONS = ("A", "B")
MAX_VARIABLES = 4096
_STACK_BASE, _STACK_PER_VARIABLE = 16 << 20, 128 << 10  # bytes; reserved, and touched only as far as needed
_stack_size_lock = threading.Lock()


def compile_formula(
    formula: Formula | Soft, n_clusters: int, formulation: str = "B", *, minimize: bool = False, cache: bool = False
) -> Diagram:
    """Compile one formula to a sentential decision diagram (SDD).

    Parameters
    ----------
    formula : Formula or Soft
        A single constraint made of Together, Apart, Triplet and In.
    n_clusters : int
        The number of clusters.
    formulation : {"B", "A"}, default="B"
        As in `SemanticLoss`.
    minimize : bool, default=False
        Add PySDD's vtree search, which is slow and which `SemanticLoss` does without.
    cache : bool, default=False
        Reuse an earlier result for the same shape. Leave it off to time the compiler.

    Returns
    -------
    Diagram
        Its slots are the formula's distinct points, in the order that they first appear.

    Examples
    --------
    >>> from knowclust import Together
    >>> compile_formula(Together(3, 8), n_clusters=2).size
    2
    """
    n_clusters = whole_number("n_clusters", n_clusters, low=1)
    one_of("formulation", formulation, FORMULATIONS)
    if not isinstance(formula, Constraint) or not is_formula(formula):
        raise TypeError(f"formula must be made of Together, Apart, Triplet and In, not {formula!r}")
    formula = formula.plain
    if len(formula) != 1:
        raise ValueError(f"formula holds {len(formula)} constraints; iterate over it and compile one at a time")
    formula.validate(int(formula.points.max()) + 1, n_clusters)
    [(shape, points, _)] = by_repeats(shape_of(formula.tree, n_clusters), formula.points)
    try:
        return (_cached if cache else compile_shape)(shape, points.shape[1], n_clusters, formulation, minimize)
    except TooLargeError:
        raise refusal(formula, points.shape[1], n_clusters, formulation) from None


def refusal(constraint: Constraint, n_slots: int, n_clusters: int, formulation: str) -> TooLargeError:
    text = repr(constraint)
    return TooLargeError(
        f"{text if len(text) <= 200 else text[:200] + ' ...'} is too large to compile ({n_slots} points, "
        f"{n_clusters} clusters, formulation {formulation}); split it into smaller constraints, "
        + ("try formulation='B', " if formulation == "A" else "")
        + "or enforce it with refine"
    )


def compile_shape(shape: Shape, n_slots: int, n_clusters: int, formulation: str, minimize: bool) -> Diagram:
    def in_order(order: list[int]) -> Diagram:
        builder = Builder(order, n_clusters)
        sdd = builder.build(shape, formulation)
        if minimize:
            sdd.ref()
            builder.manager.minimize_limited()
        return Diagram.of(sdd, n_slots, n_clusters)

    def in_either_order() -> Diagram:
        likely, other = variable_orders(shape, n_slots, n_clusters, formulation)
        with suppress(TooLargeError):
            return in_order(likely)
        return in_order(other)

    if n_slots * n_clusters > MAX_VARIABLES:
        raise TooLargeError
    return _with_stack(_STACK_BASE + _STACK_PER_VARIABLE * n_slots * n_clusters, in_either_order)


_cached = lru_cache(maxsize=128)(compile_shape)


def _with_stack(n_bytes: int, job: Callable[[], Diagram]) -> Diagram:
    """PySDD recurses in C, a large frame for each variable, and overflows an ordinary stack at 100 clusters."""
    with ThreadPoolExecutor(max_workers=1) as pool:
        with _stack_size_lock:
            usual = threading.stack_size(n_bytes)
            try:
                result = pool.submit(job)
            finally:
                threading.stack_size(usual)
        return result.result()
