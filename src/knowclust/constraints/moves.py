"""A limit on how far labels may depart from those of an earlier round."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from knowclust.arguments import whole_number
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, MisfitError, RowNames
from knowclust.constraints.bounds import Bound
from knowclust.constraints.formula import In
from knowclust.constraints.known_labels import from_labels
from knowclust.constraints.linear import LinearModel
from knowclust.constraints.parts import Part
from knowclust.wording import counted, listing


class Moves(Constraint):
    """At most so many rows leave the cluster that they had before.

    Parameters
    ----------
    before : array-like of shape (n_points,) or (n_points, n_clusters)
        Each row's earlier cluster, as a number from 0 or a name. -1, None and NaN mark a new row, which goes anywhere.
        It may also be a matrix of memberships; each cluster that a row leaves then counts as a move.
    max : int, optional
        Without it, `refine`, `assign`, `AutoClusterer` and `MixedGroups` move as few rows as the hard constraints
        allow, and their usual objective decides among those ways. `check` then has nothing to test.
    names : list of str, optional
        The clusters in order, if `before` holds names. By default they are sorted; `assign` finds its choices by name.

    Notes
    -----
    ``parse_rules(..., before=)`` makes one from an earlier output, whose rows it finds by their ids.

    Without a time limit, the search for the fewest moves gets a minute, and otherwise half of the time. A result's
    `fewest_moves` is the proven bound, and the summary calls the moves the fewest only if they reach it.

    Examples
    --------
    >>> import knowclust as kc
    >>> cost = [[5, 0], [3, 0], [1, 0]]
    >>> kc.refine(kc.Moves([0, 0, -1], max=1), cost=cost).labels.tolist()
    [1, 0, 1]
    >>> kc.refine([kc.Moves([0, 0, 0]), kc.Size(min=1)], cost=cost).labels.tolist()
    [1, 0, 0]
    """

    takes_noise = True
    n_points: int
    points: np.ndarray  # with `clusters`, the places that rows had, in the order of the rows
    clusters: np.ndarray
    max: int | None
    _is_by_name = False
    _left: tuple[str, ...] = ()  # the ids of the earlier rows that are gone
    _start: Assignment | None = None  # labels that are known to meet it and the other hard constraints

    def __init__(self, before: Any, max: int | None = None, *, names: Iterable[object] | None = None) -> None:
        words: list[Any] = []
        if np.ndim(before) == 2:
            if not np.isin(members := np.asarray(before), (0, 1)).all():
                raise ValueError("Moves' before is a matrix, so it must hold memberships; for scores take argmax")
            points, clusters = np.nonzero(members)
        elif np.ndim(before) == 1:
            labels, known = np.full(len(before), -1), from_labels(before)
            if not all(type(name) is int and name >= 0 for name in known.names):
                words = known.names
            if any(not isinstance(name, str) and (name < 0 or name % 1) for name in words):
                raise ValueError("Moves' before must hold names, or whole numbers from 0 with -1 for a new row")
            for each in known:
                position = each.clusters_named() - 1
                labels[each.points[:, 0]] = position if words else known.names[position]
            points, clusters = np.flatnonzero(labels >= 0), labels[labels >= 0]
        else:
            raise ValueError(f"Moves' before must hold each row's earlier cluster, not {before!r}")
        most = None if max is None else whole_number("Moves' max", max, 0)
        self._store(n_points=len(before), points=points, clusters=clusters, max=most)
        self._store(_cluster_names=tuple(map(str, words)), _is_by_name=bool(words))
        self._keep_order_of(before)
        if names is not None:
            self._store(**vars(self.with_cluster_names(names)))

    def with_cluster_names(self, names: Iterable[object]) -> Self:
        named = super().with_cluster_names(names)
        if self._is_by_name:
            old, new = self._cluster_names, {name: number for number, name in enumerate(named._cluster_names)}
            if gone := [old[cluster] for cluster in np.unique(self.clusters) if old[cluster] not in new]:
                raise ValueError(
                    f"Moves' before has the cluster {gone[0]!r}, which is not among {listing(list(new))}; "
                    "mark its rows as new"
                )
            named._store(clusters=np.array([new.get(name, -1) for name in old])[self.clusters])
        return named

    def validate(self, n_points: int, n_clusters: int) -> None:
        self._check_length("before", self.n_points, n_points)
        if (named := self.clusters_named()) > n_clusters:
            raise MisfitError(
                self,
                f"has rows in cluster {self.cluster_name(named - 1)}, but there are only "
                f"{counted(n_clusters, 'cluster')}, numbered from 0",
            )

    def clusters_named(self) -> int:
        return int(self.clusters.max(initial=-1)) + 1

    def lost(self, assignment: Assignment) -> np.ndarray:
        """For each of the earlier places, whether its row has left it."""
        return _lost(self.points, self.clusters, assignment)

    def count(self, assignment: Assignment) -> int:
        """The number of moves."""
        return int(self.lost(assignment).sum())

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return np.array([self.max is None or self.count(assignment) <= self.max])

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Part]:
        if self.max != 0:
            return self.unrounded(n_points, n_clusters)
        kept = (In(self.points[self.clusters == cluster], int(cluster)) for cluster in np.unique(self.clusters))
        return [part for each in kept for part in each.parts(n_points, n_clusters)]

    def unrounded(self, n_points: int, n_clusters: int) -> list["Stays"]:
        fewest = 0 if self.max is None else len(self.points) - self.max
        return [Stays(self.points, self.clusters, fewest)] if fewest > 0 else []

    def bounds(self, n_points: int, n_clusters: int) -> Sequence[Bound]:
        return [] if self.max is None else [Bound("max", self.max, len(self.points), is_upper=True, is_whole=True)]

    def describe(self, name: RowNames = str) -> str:
        if self.max is None:
            return "as few rows as possible leave their cluster"
        return f"at most {counted(self.max, 'row')} may change cluster" if self.max else "no row may change cluster"

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        rows = self.points[self.lost(assignment)].tolist()
        return f"{len(rows):,} moved: {listing(list(map(name, dict.fromkeys(rows))))}" if rows else ""

    def __repr__(self) -> str:
        return f"Moves(<{counted(self.n_points, 'row')}>{'' if self.max is None else f', max={self.max}'})"


@dataclass(frozen=True, eq=False)
class Stays(Part):
    """At least `low` of the `points` are in their `clusters`."""

    points: np.ndarray
    clusters: np.ndarray
    low: int
    penalty: float = np.inf  # for each that is lacking

    def lacking(self, assignment: Assignment) -> int:
        return max(self.low - int((~_lost(self.points, self.clusters, assignment)).sum()), 0)

    def broken(self, assignment: Assignment) -> np.ndarray:
        return np.array([self.lacking(assignment) > 0])

    def paid(self, assignment: Assignment) -> float:
        return self.penalty * lacking if (lacking := self.lacking(assignment)) else 0.0

    def add_rows(self, model: LinearModel) -> None:
        kept = model.z[self.points, self.clusters][None]
        model.add_sums(kept, np.ones(kept.shape), self.low, np.inf, self.penalty)


def _lost(points: np.ndarray, clusters: np.ndarray, assignment: Assignment) -> np.ndarray:
    chosen = assignment.chosen
    return ~chosen[points, clusters] if assignment.overlapping else chosen[points] != clusters
