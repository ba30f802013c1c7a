"""What every kind of constraint provides."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from knowclust.arguments import row_labels
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.bounds import Bound
from knowclust.constraints.parts import Part

RowNames = Callable[[int], str]


class MisfitError(ValueError):
    """A constraint speaks of rows or clusters that do not exist. `fault` says so, without a subject."""

    def __init__(self, constraint: "Constraint", fault: str) -> None:
        super().__init__(constraint, fault)
        self.constraint, self.fault = constraint, fault

    def __str__(self) -> str:
        return f"{self.constraint!r} {self.fault}"


class Constraint(ABC):
    """The base of all knowledge: one or several single constraints of one kind.

    `len` counts the singles, and iterating gives them. Constraints are immutable, and compared by value. A new kind
    implements `validate`, `satisfied`, `parts` and `describe`; with `bounds`, a conflict names its nearest value.

    Examples
    --------
    >>> import knowclust as kc
    >>> [single.describe() for single in kc.Apart([0, 1], 2)]
    ['rows 0 and 2 must be apart', 'rows 1 and 2 must be apart']
    """

    __array_ufunc__ = None  # so that `mask & constraint` is an error and not an array
    shape = (1,)  # or scikit-learn would take as many singles as rows for a value of each row, and split them
    takes_noise: ClassVar[bool] = False  # whether it has a meaning when some rows are in no cluster
    _subject: str = ""
    _source: str = ""  # the one line or setting that it stands for, so that a conflict tells of it once
    _cluster_names: tuple[str, ...] = ()
    _row_labels: Any = None  # the index of the pandas object that gave its rows
    _column: str | None = None  # its name, if that was a Series

    @property
    def subject(self) -> str:
        """The user's words for what it is about, such as "sex = F", or else "". Equality ignores them."""
        return self._subject

    @property
    def plain(self) -> Self:
        """What it demands, without a price: the constraint that a `Soft` wraps, or else this one."""
        return self

    def with_cluster_names(self, names: Iterable[object]) -> Self:
        """An equal constraint whose messages call the clusters by these names."""
        named = copy.copy(self)
        named._store(_cluster_names=tuple(map(str, names)))
        return named

    def cluster_name(self, cluster: int) -> str:
        return self._cluster_names[cluster] if cluster < len(self._cluster_names) else str(cluster)

    @abstractmethod
    def validate(self, n_points: int, n_clusters: int) -> None:
        """Raise a ValueError if the constraint does not fit data of this size."""

    @abstractmethod
    def satisfied(self, assignment: Assignment) -> np.ndarray:
        """Whether each single constraint holds."""

    @abstractmethod
    def parts(self, n_points: int, n_clusters: int) -> Sequence[Part]:
        """The same demand in the few forms that solvers know."""

    @abstractmethod
    def describe(self, name: RowNames = str) -> str:
        """The demand in words."""

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        """How an assignment breaks the constraint, where the demand alone does not show it."""
        return ""

    def why_infeasible(self, n_points: int, n_clusters: int, name: RowNames = str, joins: int = 1) -> str:
        """Why this constraint alone cannot hold, where arithmetic shows it. A point joins at most `joins` clusters."""
        return ""

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        """Its fields that can be loosened."""
        return []

    def with_bounds(self, **values: Any) -> Self:
        """The same demand with other values for the fields of `bounds`."""
        changed = object.__new__(type(self))
        kept = (field for field in self.__dict__ if not isinstance(getattr(type(self), field, None), cached_property))
        changed._store(**{field: self.__dict__[field] for field in kept} | values)
        return changed

    def for_clusters(self, n_points: int, n_clusters: int) -> Self:
        """What it would be with this many clusters. Only one that a setting implies may differ."""
        return self

    def clusters_named(self) -> int:
        """How many clusters there must be for every cluster that the constraint speaks of to exist."""
        return 0

    def __len__(self) -> int:
        return 1

    def take(self, singles: np.ndarray) -> Self:
        """The single constraints at these positions."""
        return self

    def __iter__(self) -> Iterator[Self]:
        return (self.take(position) for position in np.arange(len(self))[:, None])

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self._store(**fields)

    def _keep_order_of(self, rows: Any) -> Self:
        """Remember the index of a Series or DataFrame, for `ConstraintSet.in_order_of`, and a Series' name."""
        if (labels := row_labels(rows)) is not None:
            is_named = rows.ndim == 1 and rows.name is not None
            self._store(_row_labels=labels, _column=str(rows.name) if is_named else None)
        return self

    def _store(self, **fields: Any) -> None:
        for value in fields.values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
        self.__dict__.update(fields)

    def __setattr__(self, field: str, value: Any) -> None:
        raise AttributeError(f"constraints are immutable; make a new {type(self).__name__} instead")

    def __delattr__(self, field: str) -> None:
        self.__setattr__(field, None)

    def _fields(self) -> list[Any]:
        return [value for field, value in self.__dict__.items() if not field.startswith("_")]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Constraint) or type(self) is not type(other):
            return False
        return self is other or all(
            np.array_equal(a, b) if isinstance(a, np.ndarray) or isinstance(b, np.ndarray) else a == b
            for a, b in zip(self._fields(), other._fields(), strict=True)
        )

    def __hash__(self) -> int:
        # A sample of each array will do, and a graph may have millions of entries.
        samples = (
            tuple(value.flat[:: value.size // 256 + 1].tolist()) if isinstance(value, np.ndarray) else value
            for value in self._fields()
        )
        return hash((type(self), *samples))

    def _check_rows(self, rows: np.ndarray, n_points: int) -> None:
        if rows.size and rows.max() >= n_points:
            raise MisfitError(
                self, f"names row {rows.max()}, but the data has {n_points} rows, numbered 0 to {n_points - 1}"
            )

    def _check_length(self, argument: str, length: int, n_points: int) -> None:
        if length != n_points:
            raise ValueError(
                f"{type(self).__name__}'s {argument} has {length} rows, but the data has {n_points}; "
                "give one for each point"
            )


Knowledge = Constraint | Iterable["Knowledge"] | None
