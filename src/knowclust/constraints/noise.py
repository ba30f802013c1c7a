"""Rows that may be in no cluster. Solvers see one more cluster, the last, which no bound counts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, MisfitError
from knowclust.constraints.clauses import Clauses
from knowclust.constraints.constraint_set import is_formula
from knowclust.constraints.linear import LinearModel
from knowclust.constraints.parts import LazyPart, LocalPart, Part, all_listed
from knowclust.constraints.shapes import Shape, renamed
from knowclust.constraints.span import Span


def refuse_noise(constraints: Iterable[Constraint]) -> None:
    for constraint in constraints:
        if not constraint.takes_noise:
            raise MisfitError(
                constraint, "needs every row in a cluster, but some are -1 (noise); refine can place them"
            )


def noisy_parts(constraints: Iterable[Constraint], may_be_noise: np.ndarray, n_clusters: int) -> Iterator[Part]:
    """The parts for a problem in which cluster number `n_clusters` holds the noise."""
    for constraint in constraints:
        refuse_noise([constraint])
        if isinstance(constraint, Span) and may_be_noise[constraint.points].any():
            raise MisfitError(constraint, "holds a row that is -1, so it cannot be enforced while noise is kept")
        for part in all_listed(constraint.parts(len(may_be_noise), n_clusters + is_formula(constraint))):
            if isinstance(part, Clauses):
                # Only two rows that are both noise could be mistaken for a pair in one cluster.
                at_risk = may_be_noise[part.points].sum(axis=1) > 1
                yield part.take(np.flatnonzero(~at_risk))
                yield _clauses(part.take(np.flatnonzero(at_risk)), n_clusters)
            else:
                yield _Lazy(part, n_clusters) if isinstance(part, LazyPart) else part


def with_noise(assignment: Assignment) -> Assignment:
    """A solver's labels, with -1 in place of the last cluster."""
    last = assignment.n_clusters - 1
    return Assignment(np.where(assignment.chosen == last, -1, assignment.chosen), last)


def _clauses(part: Clauses, noise: int) -> Clauses:
    return replace(part, shape=renamed(_shape(part.shape, noise), range(part.points.shape[1])))


def _shape(shape: Shape, noise: int) -> Shape:
    match shape:
        case ("together", a, _):
            return ("and", shape, ("in", a, tuple(range(noise))))
        case ("apart", a, _):
            return ("or", shape, ("in", a, (noise,)))
        case ("triplet", anchor, _, _):
            return ("or", shape, ("in", anchor, (noise,)))
        case ("in", _, _):
            return shape
    return (shape[0], *(_shape(child, noise) for child in shape[1:]))


@dataclass(frozen=True, eq=False)
class _Lazy(LazyPart):
    part: LazyPart
    n_clusters: int

    def broken(self, assignment: Assignment) -> np.ndarray:
        return self.part.broken(with_noise(assignment))

    def violations(self, assignment: Assignment) -> LocalPart:
        found = self.part.violations(with_noise(assignment))
        assert isinstance(found, Clauses)
        return _clauses(found, self.n_clusters)

    def add_rows(self, model: LinearModel) -> None:
        every, model.z = model.z, model.z[:, : self.n_clusters]
        self.part.add_rows(model)
        model.z = every
