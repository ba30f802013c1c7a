"""Sorts constraints into the terms that score them."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import cast

import numpy as np

from knowclust.constraints import Constraint, ConstraintSet, Share, Size
from knowclust.constraints.clauses import Clauses
from knowclust.constraints.constraint_set import is_count, is_formula
from knowclust.constraints.shapes import Shape, by_repeats
from knowclust.logic.closed_forms import ClosedForm, closed_form
from knowclust.logic.compiler import TooLargeError, compile_shape, refusal
from knowclust.logic.counts import Counts, OpenSizes
from knowclust.logic.diagram import FALSE_NODE
from knowclust.logic.formulas import Formulas
from knowclust.logic.programme import Circuit
from knowclust.logic.tally import tally_of
from knowclust.logic.term import Term

# For each shape and number of slots: blocks of points, and their formulas' positions among the single constraints.
_Blocks = dict[tuple[Shape, int], list[tuple[np.ndarray, np.ndarray]]]
_ANY_ROWS = sys.maxsize  # rows are checked against P, which comes later


def assemble(
    constraints: ConstraintSet, n_clusters: int, formulation: str, fast_paths: bool, n_points: int | None
) -> tuple[list[Term], np.ndarray, np.ndarray]:
    """The terms, and each single constraint's term and weight. A term keeps its constraints in the order given."""
    starts = np.cumsum([0, *map(len, constraints)])
    weights = np.ones(starts[-1])
    formulas: _Blocks = defaultdict(list)
    counts: dict[int, Size | Share] = {}
    for constraint, start in zip(constraints, starts.tolist(), strict=False):
        if is_count(constraint):
            constraint.validate(n_points or 0, n_clusters)
            counts[start] = constraint
            continue
        if not is_formula(constraint):
            raise ValueError(
                f"SemanticLoss cannot learn from {constraint!r}: it takes formulas over Together, Apart, Triplet "
                "and In, and Size (without or_zero) and Share. Leave it out here and enforce it with refine"
            )
        constraint.validate(_ANY_ROWS, n_clusters)
        [clauses] = cast(list[Clauses], constraint.parts(_ANY_ROWS, n_clusters))
        positions = np.arange(start, start + len(constraint))
        formulas[clauses.shape, clauses.points.shape[1]].append((clauses.points, positions))
        if clauses.weights is not None:
            weights[positions] = clauses.weights

    def single(position: int) -> Constraint:
        number = int(starts.searchsorted(position, side="right")) - 1
        return constraints[number].take(np.array([position - starts[number]]))

    terms: list[Term] = []
    term_of = np.empty(len(weights), dtype=np.int8)
    for term, positions in _formula_terms(formulas, n_clusters, formulation, fast_paths, single):
        term_of[positions] = len(terms)
        terms.append(term)
    if counts:
        term_of[list(counts)] = len(terms)
        if n_points is None:
            terms.append(OpenSizes(list(counts.values())))
        else:
            terms.append(Counts([tally_of(count, n_points, n_clusters) for count in counts.values()]))
    return terms, term_of, weights


def _formula_terms(
    formulas: _Blocks, n_clusters: int, formulation: str, fast_paths: bool, single: Callable[[int], Constraint]
) -> Iterator[tuple[Term, np.ndarray]]:
    families: dict[type[ClosedForm] | None, _Blocks] = defaultdict(lambda: defaultdict(list))
    for (written, _), blocks in formulas.items():
        all_points, positions = map(np.concatenate, zip(*blocks, strict=True))
        for shape, points, some in by_repeats(written, all_points):
            key = shape, points.shape[1]
            families[closed_form(*key) if fast_paths else None][key].append((points, positions[some]))

    for form, family in families.items():
        circuits: list[Circuit] = []
        columns = []
        for (shape, n_slots), blocks in family.items():
            points, positions = map(np.concatenate, zip(*blocks, strict=True))
            try:
                circuit = _circuit(shape, n_slots, n_clusters, formulation)
            except TooLargeError:
                raise refusal(single(positions[0]), n_slots, n_clusters, formulation) from None
            if circuit.root == FALSE_NODE:
                raise ValueError(
                    f"{single(positions[0])!r} can never hold with n_clusters={n_clusters}; correct it or leave it out"
                )
            count = len(positions)
            columns.append((np.full(count, len(circuits)), np.full(count, n_slots), points.ravel(), positions))
            circuits.append(circuit)
        kinds, sizes, points, positions = map(np.concatenate, zip(*columns, strict=True))
        term = Formulas(circuits, kinds, sizes, points).take(positions.argsort())
        if form is None:
            yield term, positions
        else:
            yield form(term, np.array([form.flags_of(shape, n_clusters) for shape, _ in family], dtype=bool)), positions


@lru_cache(maxsize=1024)
def _circuit(shape: Shape, n_slots: int, n_clusters: int, formulation: str) -> Circuit:
    return Circuit(compile_shape(shape, n_slots, n_clusters, formulation, minimize=False))
