"""The clusters' names, and the table that holds their properties, such as capacities and places."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from knowclust.constraints import Constraint
from knowclust.constraints.naming import sources_in
from knowclust.tables.options import ReadOptions, file_and_sheet
from knowclust.tables.reading import table_with_rows
from knowclust.tables.spelling import as_seen, folded, quoted, quoted_list, suggestion, trimmed
from knowclust.tables.table import Table
from knowclust.tables.values import key_of
from knowclust.wording import option

_IN_A_GRID = re.compile(r"(?s).*?(?:\[(.*)\]| - (.*))")  # as forms export it: "Question [Kiln]" or "Question - Kiln"


@dataclass(frozen=True, eq=False)
class Clusters:
    """A name for each cluster, in order. `table` has a row for each, unless only names were given."""

    names: list[str]
    table: Table | None = None

    @classmethod
    def of(cls, names: Any, cluster_table: Any, encoding: str | None = None) -> "Clusters | None":
        """From the arguments of these names, which are at most one. Names in one text have commas between them."""
        if names is not None and cluster_table is not None:
            raise ValueError(f"{option('cluster_table')} names the clusters; leave out {option('names')}")
        if isinstance(cluster_table, Clusters):
            return cluster_table
        if cluster_table is not None:
            table = _table(cluster_table, encoding)
            return cls(_checked(list(table.ids), f"the first column of {table.path}"), table)
        if names is None:
            return None
        return cls(_checked(list(map(trimmed, names.split(",") if isinstance(names, str) else names)), option("names")))

    @classmethod
    def marked_in(cls, rows: Table, column: str, locations: Sequence[Sequence[str]]) -> "Clusters":
        """A cluster for each row that has a name in `column`, at that row's place.

        The rows' other columns are left out, since a saved model holds this table.
        """
        column = rows.find(column)
        places = [rows.find(name) for location in locations or rows.locations for name in location]
        if not places:
            raise ValueError(
                f"{option('cluster_table')} names the column {quoted(column)}, which marks the clusters' centres, but "
                f"{rows.path} has no places; give {option('location')}, or a file with a row for each cluster"
            )
        marked = rows.sheet.take(np.flatnonzero(rows.values(column).filled))
        names = _checked(list(Table(rows.path, marked).text(column)), f"the column {quoted(column)} of {rows.path}")
        kept = replace(marked, columns={name: marked.columns[name] for name in [column, *places]})
        return cls(names, Table(rows.path, kept, column))

    @classmethod
    def agreed(cls, own: "Clusters | None", knowledge: Any) -> "Clusters | None":
        """`own`, or those that the rules were read with. A rule's numbers are in their order, so all must agree."""
        found = [each for each in [own, *(part.clusters for part in sources_in(knowledge))] if each]
        for other in found[1:]:
            if list(map(folded, other.names)) != list(map(folded, found[0].names)):
                raise ValueError(
                    f"the clusters are {quoted_list(found[0].names)}, but rules were read for "
                    f"{quoted_list(other.names)}; give the same names in the same order"
                )
        return next((each for each in found if each.table), found[0] if found else None)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def source(self) -> str:
        """What messages call it."""
        return str(self.table.path) if self.table else option("names")

    def refuse_other_count(self, n_clusters: Any) -> None:
        if n_clusters != len(self):
            given = option("n_clusters", n_clusters) if isinstance(n_clusters, int) else option("n_clusters")
            raise ValueError(f"{self.source} names {len(self):,} clusters; leave out {given}")

    def refuse_other_names(self, constraints: Iterable[Constraint]) -> None:
        """Such as those of `from_labels`, which numbers its labels in sorted order."""
        for names in {each.plain._cluster_names for each in constraints}:
            if list(map(key_of, names)) != list(map(key_of, self.names[: len(names)])):
                raise ValueError(
                    f"constraints call the clusters {quoted_list(names)}, but {self.source} has "
                    f"{quoted_list(self.names)}; give both the same names in the same order"
                )

    def position(self, name: str) -> int | None:
        """Letter case and spacing matter only where they tell two names apart."""
        for spelling in as_seen, key_of:
            if len(found := [h for h, own in enumerate(self.names) if spelling(own) == spelling(name)]) == 1:
                return found[0]
        return None

    def positions(self, headings: Iterable[str]) -> dict[str, int]:
        """The cluster of each heading that names one, also within a form's question."""
        exact, found = {name: position for position, name in enumerate(self.names)}, {}
        for heading in headings:
            position = exact[heading] if heading in exact else self.position(heading)
            if position is None and (inner := _IN_A_GRID.fullmatch(heading)):
                position = self.position(inner[1] or inner[2] or "")
            if position is not None:
                found[heading] = position
        return found

    def columns_among(self, headings: Sequence[str], path: object) -> list[str]:
        """The heading of each cluster, in order. Each must have exactly one."""
        columns: dict[int, str] = {}
        for heading, position in (found := self.positions(headings)).items():
            if columns.setdefault(position, heading) != heading:
                both = quoted_list([columns[position], heading])
                raise ValueError(f"{path}: the columns {both} are both for {quoted(self.names[position])}; keep one")
        for position, name in enumerate(self.names):
            if position not in columns:
                near = suggestion(name, [each for each in headings if each not in found])
                advice = f"{near} Spell them alike" if near else "; add one, or leave that name out"
                raise ValueError(f"{self.source} has {quoted(name)}, but {path} has no column for it{advice}")
        return [columns[position] for position in range(len(self))]

    def unknown(self, name: str) -> str:
        """Words for a name that is not among them."""
        hint = suggestion(name, self.names) or f", which has {quoted_list(self.names)}"
        return f"{quoted(name)} is not in {self.source}{hint}"

    def location(self, like: Sequence[Sequence[str]]) -> tuple[int, tuple[str, str]] | None:
        """Which of the rows' locations the table has places for, and its own two columns for them."""
        if not (table := self.table) or not like:
            return None
        known = set(map(folded, table.columns))
        for number, (latitude, longitude) in enumerate(like):
            if {folded(latitude), folded(longitude)} <= known:
                return number, (table.find(latitude), table.find(longitude))
        if len(like) * len(table.locations) > 1:
            raise ValueError(
                f"it is not clear which places of {table.path} are the centres for which of the rows; "
                f"call its columns {quoted_list(like[0])}, or like those of another location"
            )
        return (0, table.locations[0]) if table.locations else None

    def to_frame(self) -> pd.DataFrame | None:
        """The table as plain numbers and text, for a model to keep."""
        if not (table := self.table):
            return None
        columns: dict[str, Any] = {table.id_column or "": self.names}
        for name in table.columns:
            cells, numbers = table.text(name), table.column(name).numbers
            is_plain = (np.isfinite(numbers) | (cells == "")).all() and not any("%" in cell for cell in cells)
            columns[name] = numbers if is_plain else cells
        return pd.DataFrame(columns)


def _table(given: Any, encoding: str | None) -> Table:
    if isinstance(given, str | PathLike):
        path, sheet = file_and_sheet(given)
        table = table_with_rows(path, ReadOptions(sheet=sheet, legacy_encoding=encoding, sheet_setting=f"{path}:SHEET"))
        table.path = f"{path}:{sheet}" if sheet else Path(path)
    elif isinstance(given, pd.DataFrame):
        # Numbers without a heading are what is left of the rows' positions, after sorting or filtering.
        has_names = given.index.name is not None or given.index.dtype.kind not in "iu"
        table = Table.from_frame(given.reset_index(names=given.index.name or "cluster name") if has_names else given)
        table = Table("the cluster table", replace(table.sheet, index=None))
    elif isinstance(given, Table):
        table = given
    else:
        raise TypeError(f"cluster_table must be a DataFrame, a Table or a path, not a {type(given).__name__}")
    if table.id_column is not None:
        return table
    unnamed = "" in table.sheet.columns and "" not in table.sheet.index_columns and not table.is_numeric("")
    return Table(table.path, table.sheet, "" if unnamed else table.columns[0])


def _checked(names: list[str], source: str) -> list[str]:
    if not names or not all(names) or "-1" in names or len(set(map(as_seen, names))) < len(names):
        raise ValueError(f"{source} must give each cluster a name of its own, other than -1; not {quoted_list(names)}")
    return names
