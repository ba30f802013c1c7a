"""Knowledge as one flat list, with the few questions that all its users ask of it."""

from collections.abc import Iterable, Iterator
from typing import Any, Self, TypeGuard

import numpy as np

from knowclust.arguments import refuse_other_order, row_labels
from knowclust.constraints.base import Constraint, Knowledge
from knowclust.constraints.formula import Formula
from knowclust.constraints.moves import Moves
from knowclust.constraints.overlap import Overlap
from knowclust.constraints.shapes import ARITY
from knowclust.constraints.share import Share
from knowclust.constraints.size import Size
from knowclust.constraints.soft import Soft


def is_formula(constraint: Constraint) -> TypeGuard[Formula | Soft]:
    """Whether it is a logical statement about particular rows, hard or soft."""
    return isinstance(constraint.plain, Formula)


def is_count(constraint: Constraint) -> TypeGuard[Size | Share]:
    """Whether it is a hard bound that keeps what each cluster holds within one unbroken range."""
    return isinstance(constraint, Share) or (isinstance(constraint, Size) and not constraint.or_zero)


class ConstraintSet(list[Constraint]):
    """A flat list of constraints, which also gives them by kind.

    Parameters
    ----------
    knowledge : Constraint, nested lists of them, or None
        The constraints.

    Examples
    --------
    >>> import knowclust as kc
    >>> knowledge = kc.ConstraintSet([kc.Apart(0, 1), [kc.Size(min=2)]])
    >>> knowledge.formulas, knowledge.counts
    ([Apart(0, 1)], [Size(min=2)])
    """

    def __init__(self, knowledge: Knowledge = None) -> None:
        super().__init__(_flattened(knowledge))
        self._valid_for: tuple[int, int, list[Constraint]] | None = getattr(knowledge, "_valid_for", None)

    @property
    def formulas(self) -> list[Formula | Soft]:
        """The logical statements about particular rows, hard or soft."""
        return [each for each in self if is_formula(each)]

    @property
    def formula_weights(self) -> np.ndarray:
        """The weight of each single statement in `formulas`. A hard one has 1."""
        weights = (each.weight if isinstance(each, Soft) else np.ones(len(each)) for each in self.formulas)
        return np.concatenate([np.empty(0), *weights])

    @property
    def counts(self) -> list[Size | Share]:
        """The hard bounds on what each cluster holds, but for those with `or_zero`."""
        return [each for each in self if is_count(each)]

    @property
    def expects_empty_clusters(self) -> bool:
        """Whether a Size says in so many words that a cluster may stay empty."""
        return any(isinstance(size := each.plain, Size) and size.or_zero and size.weights is None for each in self)

    @property
    def soft(self) -> list[Soft]:
        return [each for each in self if isinstance(each, Soft)]

    @property
    def overlap(self) -> list[Overlap]:
        """The bounds on how many clusters a row joins. Without any, it joins one."""
        return [each for each in self if isinstance(each, Overlap)]

    @property
    def moves(self) -> Moves | None:
        """The first Moves, hard or soft, which says that this is a next round."""
        return next((each.plain for each in self if isinstance(each.plain, Moves)), None)

    def joins(self, n_clusters: int) -> tuple[int, int]:
        """The fewest and the most clusters that a row joins. Every Overlap holds, so the two may cross."""
        overlaps = self.overlap or [Overlap(1, 1)]
        fewest = max(np.min(each.min) for each in overlaps)
        return int(fewest), int(min(n_clusters, *(np.max(each.max) for each in overlaps)))

    def fewest_joins(self, n_points: int) -> np.ndarray:
        """The fewest clusters that each row joins."""
        return np.max([np.full(n_points, each.min) for each in [Overlap(), *self.overlap]], axis=0)

    def clusters_named(self) -> int:
        """How many clusters there must be for all that the constraints speak of to exist."""
        return max((each.clusters_named() for each in self), default=0)

    def in_order_of(self, *tables: Any) -> Self:
        """Raise a ValueError if a constraint was made from a Series or DataFrame whose rows are in another order.

        Parameters
        ----------
        *tables
            What the rows are given as. If none has an index, the constraints must agree with each other.
        """
        rows = next((labels for labels in map(row_labels, tables) if labels is not None), None)
        tested = None
        for constraint in self:
            if (labels := constraint._row_labels) is not None and labels is not tested:
                rows, tested = labels if rows is None else rows, labels
                refuse_other_order(f"the values given to {type(constraint).__name__}", labels, rows)
        return self

    def validated(self, n_points: int, n_clusters: int, overlapping: bool = False) -> Self:
        """Raise a ValueError unless the constraints fit data of this size. Asking again costs almost nothing."""
        if self._valid_for != (n_points, n_clusters, self):
            for constraint in self:
                constraint.validate(n_points, n_clusters)
            self._refuse_other_order_of_names()
            self._valid_for = n_points, n_clusters, list(self)
        if overlapping or min((np.max(each.max) for each in self.overlap), default=1) > 1:
            self._refuse_compound_formulas()
        return self

    def _refuse_other_order_of_names(self) -> None:
        if (moves := self.moves) and moves._is_by_name:
            for names in {each.plain._cluster_names for each in self}:
                if any(own != other for own, other in zip(moves._cluster_names, names, strict=False)):
                    raise ValueError(
                        f"Moves has the clusters {list(moves._cluster_names)}, but other constraints have "
                        f"{list(names)}; give all the same names in the same order"
                    )

    def _refuse_compound_formulas(self) -> None:
        for constraint in self.formulas:
            if (formula := constraint.plain).tree[0] not in ARITY:
                raise ValueError(
                    f"{formula!r} is a compound formula, which has no meaning where clusters overlap; "
                    "with Overlap use plain Together, Apart, Triplet and In"
                )


def _flattened(knowledge: Knowledge) -> Iterator[Constraint]:
    if isinstance(knowledge, Constraint):
        yield knowledge
    elif isinstance(knowledge, Iterable) and not isinstance(knowledge, str | bytes):
        for entry in knowledge:
            yield from _flattened(entry)
    elif knowledge is not None:
        raise TypeError(
            f"constraints must be objects such as Together(0, 1) or Size(min=5), or a list of them, not {knowledge!r}"
        )
