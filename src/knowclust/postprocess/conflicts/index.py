"""Single constraints by number, so that subsets of many thousands are quick to form."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from knowclust.constraints import Constraint, Formula
from knowclust.constraints.partitions import linked_groups
from knowclust.constraints.shapes import Shape, Tree, shape_of


class ConstraintIndex:
    """Numbers the single constraints in the order given, and keeps formulas that are written alike in one batch."""

    def __init__(self, constraints: Sequence[Constraint]) -> None:
        lengths = np.array([len(constraint) for constraint in constraints], int)
        self._given, self._starts = constraints, lengths.cumsum() - lengths
        self._owner = np.arange(len(constraints)).repeat(lengths)
        alike: dict[Tree, list[int]] = defaultdict(list)
        self._batches: list[Constraint] = []
        batch_of = np.empty(len(constraints), int)
        for number, constraint in enumerate(constraints):
            if isinstance(constraint, Formula):
                alike[constraint.tree].append(number)
            else:
                batch_of[number] = len(self._batches)
                self._batches.append(constraint)
        n_others = len(self._batches)
        for numbers in alike.values():
            formulas = [each for number in numbers if isinstance(each := constraints[number], Formula)]
            batch_of[numbers] = len(self._batches)
            self._batches.append(formulas[0].with_points(np.concatenate([each.points for each in formulas])))
        self._batch = batch_of.repeat(lengths)
        ends = np.bincount(self._batch, minlength=len(self._batches)).cumsum()
        self._numbers = np.split(np.argsort(self._batch, kind="stable"), ends)[:-1]  # of the singles in each batch
        self.is_formula = self._batch >= n_others

    def __len__(self) -> int:
        return len(self._batch)

    def batches(self, numbers: np.ndarray) -> list[Constraint]:
        """These singles, in as few constraints as can hold them."""
        wanted = np.zeros(len(self), bool)
        wanted[numbers] = True
        return [
            self._batches[batch].take(np.flatnonzero(wanted[self._numbers[batch]]))
            for batch in np.unique(self._batch[numbers])
        ]

    def listed(self, numbers: np.ndarray) -> list[Constraint]:
        """These singles one by one, in the order given."""
        numbers = np.unique(numbers)
        return [
            self._batches[batch].take(self._numbers[batch].searchsorted([number]))
            for number, batch in zip(numbers, self._batch[numbers], strict=True)
        ]

    def by_owner(self, numbers: np.ndarray) -> tuple[list[Constraint], list[Constraint]]:
        """The given constraints that hold these singles, and each of them cut down to those."""
        numbers = np.unique(numbers)
        owners, firsts = np.unique(self._owner[numbers], return_index=True)
        whole = [self._given[owner] for owner in owners]
        positions = np.split(numbers - self._starts[self._owner[numbers]], firsts[1:])
        return whole, [each.take(own) for each, own in zip(whole, positions, strict=False)]

    def rules(self) -> np.ndarray:
        """A number for each single. Those of one line or setting get the same one."""
        first: dict[str, int] = {}
        shared = [first.setdefault(each._source, at) if each._source else -1 for at, each in enumerate(self._given)]
        rules = np.array(shared, int)[self._owner]
        return np.where(rules < 0, len(self._given) + np.arange(len(self)), rules)

    def with_numbers(self) -> Iterator[tuple[Constraint, np.ndarray]]:
        return zip(self._batches, self._numbers, strict=True)

    def shaped(self, n_clusters: int) -> Iterator[tuple[Shape, np.ndarray, np.ndarray]]:
        """The shape, the points and the numbers of each batch of formulas."""
        for batch, numbers in self.with_numbers():
            if isinstance(batch, Formula):
                yield shape_of(batch.tree, n_clusters), batch.points, numbers

    def components(self, n_points: int) -> np.ndarray:
        """A number for each single. Formulas that share a point get the same one."""
        formulas = [(batch, numbers) for batch, numbers in self.with_numbers() if isinstance(batch, Formula)]
        singles = np.concatenate([numbers.repeat(batch.points.shape[1]) for batch, numbers in formulas])
        points = np.concatenate([batch.points.ravel() for batch, _ in formulas]) + len(self)
        return linked_groups(np.column_stack([singles, points]), len(self) + n_points)[: len(self)]
