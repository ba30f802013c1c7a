"""Constraints from files, which remember the user's ids and lines."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from knowclust.constraints import Constraint, ConstraintSet, Formula, Knowledge, Moves, Soft
from knowclust.constraints.base import MisfitError
from knowclust.constraints.naming import sources_in
from knowclust.tables.clusters import Clusters
from knowclust.tables.ids import Ids
from knowclust.tables.origin import Origin
from knowclust.wording import option


class KnowledgeFiles(list[Constraint]):
    """The list of constraints that `read_constraints` and `parse_rules` return, which knows their ids and lines.

    Attributes
    ----------
    unanswered : int
        The number of pairs with a blank relation.
    named_columns : set of str
        The columns that rules name.
    partner_columns : list of str
        The columns that rules read as naming other rows. They are no features.
    measures_features : bool
        Whether rules on distances measure scaled or given features, and not the columns in their own units.
    measures_lengths : bool
        Whether a rule states a distance without a unit, which then depends on the features' scale.
    """

    def __init__(self, origins: Sequence[Origin], ids: Ids) -> None:
        super().__init__(origin.constraint for origin in origins)
        self._origins, self._ids, self.unanswered = list(origins), ids, 0
        self.count_source = ""  # the flag that gives the number of clusters, for a conflict to name
        self.clusters: Clusters | None = None  # those of `cluster_table`
        self.named_columns: set[str] = set()
        self.partner_columns: list[str] = []
        self.demand_columns: list[str] = []  # those that `overlap` names, which are no ratings
        self.label_columns: list[str] = []  # those that hold an earlier round's labels, and are no features either
        self.grouping_columns: list[str] = []  # those of `together by` and `apart by`
        self.measures_features = self.measures_lengths = False

    @classmethod
    def joined(cls, knowledge: Knowledge, ids: Ids) -> "KnowledgeFiles":
        """Any constraints as one list. Those that were read keep their lines."""
        parts: list[Any] = list(sources_in(knowledge))
        joined = cls([origin for part in parts for origin in part._origins], ids)
        joined[:] = ConstraintSet(knowledge)
        joined.clusters = Clusters.agreed(None, parts)
        for part in parts:
            joined.unanswered += part.unanswered
            joined.named_columns |= part.named_columns
            joined.partner_columns += part.partner_columns
            joined.demand_columns += part.demand_columns
            joined.label_columns += part.label_columns
            joined.grouping_columns += part.grouping_columns
            joined.measures_features |= part.measures_features
        return joined

    def __add__(self, other: Knowledge) -> "KnowledgeFiles":  # type: ignore[override]
        return self.joined([self, other], self._ids)

    def __radd__(self, other: Knowledge) -> "KnowledgeFiles":
        return self.joined([other, self], self._ids)

    def add(self, constraints: Iterable[Constraint], source: str) -> None:
        """Append constraints that come from no file. Messages name their `source`, such as a flag."""
        for constraint in constraints:
            constraint._store(_source=constraint._source or source)
            self.append(constraint)
            self._origins.append(Origin(constraint, source, 0))
        vars(self).pop("_by_size", None)

    def without_source(self) -> list[Constraint]:
        """Those that were appended as to any list."""
        known = {id(origin.constraint) for origin in self._origins}
        return [constraint for constraint in self if id(constraint) not in known]

    @property
    def has_scores(self) -> bool:
        """Whether any come from signed scores."""
        return any(origin.is_scored for origin in self._origins)

    def name(self, row: int) -> str:
        """The id of the row with the number `row`."""
        return self._ids.name(row)

    def label(self, single: Constraint) -> str:
        """Where a single constraint is written, as file:line and the rule's text; its repr if it is in no file."""
        singles, batches = self._by_size
        if single in singles:
            return singles[single].label(0)
        for origin in batches:
            if len(positions := _positions(origin.constraint, single)):
                return origin.label(positions[0])
        return repr(single)

    def labels(self) -> list[str]:
        """The label of every single constraint, in the order of `CheckReport.satisfied`."""
        origins = {id(origin.constraint): origin for origin in self._origins}
        labels: list[str] = []
        for constraint in self:
            origin = origins.get(id(constraint))
            labels += map(origin.label, range(len(constraint))) if origin else map(self.label, constraint)
        return labels

    def origins_at(self, positions: Any) -> list[tuple[Origin | None, int]]:
        """For these positions in `labels`: the origin, or None if made in Python, and the single's place in it."""
        origins = {id(origin.constraint): origin for origin in self._origins}
        starts = np.cumsum([0, *map(len, self)])
        owners = np.searchsorted(starts, positions, side="right") - 1
        return [(origins.get(id(self[at])), single - starts[at]) for at, single in zip(owners, positions, strict=True)]

    def validate(self, n_rows: int, n_clusters: int) -> None:
        """Raise a ValueError that names the line of a constraint which speaks of other clusters than there are."""
        for constraint in self:
            if _misfit(constraint, n_rows, n_clusters):
                single = next(single for single in constraint if _misfit(single, n_rows, n_clusters))
                raise ValueError(f"{self.label(single)}: {_misfit(single, n_rows, n_clusters)}")

    def refuse_unstated_order(self, whose: str) -> None:
        """For names that were sorted, as the user gave none."""
        for constraint in self:
            if constraint.clusters_named() and not isinstance(constraint.plain, Formula | Moves):
                raise ValueError(
                    f"{self.label(constraint)} goes by the {whose} order; "
                    f"give it with {option('names')} or {option('cluster_table')}"
                )

    def cluster_rules(self) -> list[str]:
        """The rules, as written, that bind whole clusters and name no row. `parse_rules` reads them for other rows."""
        return list(dict.fromkeys(origin.cluster_rule for origin in self._origins if origin.cluster_rule))

    @cached_property
    def _by_size(self) -> tuple[dict[Constraint, Origin], list[Origin]]:
        singles = {origin.constraint: origin for origin in reversed(self._origins) if len(origin.constraint) == 1}
        return singles, [origin for origin in self._origins if len(origin.constraint) > 1]


def _misfit(constraint: Constraint, n_rows: int, n_clusters: int) -> str:
    try:
        constraint.validate(n_rows, n_clusters)
    except ValueError as error:
        return f"this rule {error.fault}" if isinstance(error, MisfitError) else str(error)
    return ""


def _positions(batch: Constraint, single: Constraint) -> np.ndarray:
    if isinstance(batch, Soft) and isinstance(single, Soft):
        positions = _positions(batch.formula, single.formula)
        return positions[batch.weight[positions] == single.weight[0]]
    if isinstance(batch, Formula) and isinstance(single, Formula) and batch.tree == single.tree:
        positions = np.flatnonzero(batch.points[:, 0] == single.points[0, 0])
        return positions[(batch.points[positions] == single.points[0]).all(axis=1)]
    return np.empty(0, int)
