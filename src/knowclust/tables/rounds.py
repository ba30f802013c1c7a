"""The labels of an earlier round, for rows of which some may have left and others come."""

import os
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from knowclust.constraints import Moves, from_labels
from knowclust.tables.clusters import Clusters
from knowclust.tables.ids import Ids
from knowclust.tables.kinds import Kind
from knowclust.tables.labels import flags_of, label_columns, with_label_ids
from knowclust.tables.options import ReadOptions
from knowclust.tables.reading import table_with_rows
from knowclust.tables.spelling import folded, quoted, quoted_list, trimmed
from knowclust.tables.table import Table
from knowclust.wording import listing, option


@dataclass(frozen=True, eq=False)
class Round:
    old: Table
    column: str
    rows: np.ndarray  # for each row of `old`, its number in this round, or -1 if it has left
    n_rows: int
    own_columns: list[str]  # those of this round's table that hold earlier labels, and so are no features
    flag: str = ""  # as typed, in the command

    @classmethod
    def read(cls, before: Any, table: Table, options: ReadOptions | None = None) -> "Round":
        """`before` is a column of `table`, or a file, Series or DataFrame of labels. `options` are those of `table`."""
        if isinstance(before, Round):
            return before
        own = label_columns(table)
        is_no_file = isinstance(before, str) and not Path(before).suffix and not os.path.exists(before)
        if is_no_file or (isinstance(before, str) and folded(trimmed(before)) in map(folded, table.columns)):
            column = table.find(before)
            return cls(table, column, np.arange(len(table)), len(table), [*own, column])
        if isinstance(before, str | PathLike):
            old = _each_once(_file(Path(before), options or ReadOptions()), table.id_column)
        elif isinstance(before, pd.Series | pd.DataFrame):
            frame = before.to_frame("cluster") if isinstance(before, pd.Series) else before
            old = _each_once(Table.from_frame(frame), table.id_column)
            old.path = "before"
        else:
            raise TypeError(
                f"before must be a file of labels, a column's name or a Series, not {type(before).__name__}"
            )
        column = old.columns[0] if len(old.columns) == 1 else old.find("cluster")
        return cls(old, column, _matched(old, table), len(table), own)

    def source(self, most: int | None) -> str:
        """What messages call the limit."""
        if self.flag:
            return self.flag if most is None else f"--max-moves {most}"
        return "before" if most is None else f"max_moves={most}"

    @property
    def left(self) -> list[str]:
        return [self.old.ids[row] for row in np.flatnonzero(self.rows < 0)]

    def names(self, n_clusters: int | None = None) -> list[str]:
        """Those of the earlier clusters, which may be their numbers. They are sorted, unless memberships order them."""
        flags, found = flags_of(self.old, self.column), from_labels(self._cells).names
        if not found:
            raise ValueError(f"{self.old.path} has no label in the column {quoted(self.column)}")
        if n_clusters is not None and (count := len(flags or found)) > n_clusters:
            raise ValueError(
                f"{self.old.path} has {count:,} clusters, not {n_clusters:,}; "
                f"say which of them remain, with {option('names')}"
            )
        return list(flags.values()) or list(map(str, from_labels(self._cells, n_clusters).names))

    def moves(self, names: Sequence[str], most: int | None) -> Moves:
        """`names` are those of this round's clusters. The rows of one that is gone are placed like new rows."""
        flags, is_here = flags_of(self.old, self.column), self.rows >= 0
        if flags:
            positions = self._positions(list(flags.values()), names)
            members = self.old.numbers(list(flags)) != 0
            before: np.ndarray = np.zeros((self.n_rows, len(names)), int)
            for column, name in enumerate(flags.values()):
                if name in positions:
                    before[self.rows[is_here], positions[name]] = members[is_here, column]
            own = _by_name(set(self._cells), names)
            for row, cell in zip(self.rows, self._cells, strict=True):
                if row >= 0 and cell in own and not before[row, own[cell]]:
                    raise ValueError(
                        f"the memberships in {self.old.path} do not fit its labels; correct them, or give the "
                        f"clusters in their earlier order with {option('names')}"
                    )
        else:
            positions = self._positions(sorted(set(self._cells) - {"", "-1"}), names)
            before = np.full(self.n_rows, -1)
            before[self.rows[is_here]] = np.array([positions.get(cell, -1) for cell in self._cells])[is_here]
        moves = Moves(before, most).with_cluster_names(names)
        moves._store(_left=tuple(self.left), _is_by_name=not are_numbers(names))
        return moves

    def _positions(self, old_names: list[str], names: Sequence[str]) -> dict[str, int]:
        """By name or, if clusters that had numbers now have names, by number."""
        if not (positions := _by_name(old_names, names)):
            if not old_names or not all(name.isdecimal() and int(name) < len(names) for name in old_names):
                raise ValueError(
                    f"none of the clusters of {self.old.path} ({quoted_list(old_names)}) is among this round's, "
                    f"which are {quoted_list(names)}; give them the same names"
                )
            return {name: int(name) for name in old_names}
        if gone := [quoted(name) for name in old_names if name not in positions]:
            warnings.warn(
                f"this round has no cluster {listing(gone, 'or')}, so the rows that {self.old.path} has there "
                "are placed like new ones, and do not count as moves",
                stacklevel=2,
            )
        return positions

    @cached_property
    def _cells(self) -> list[str]:
        """A column of whole numbers with a gap is often saved as 7.0."""
        return [re.sub(r"^(-?\d+)\.0$", r"\1", cell) for cell in self.old.values(self.column).cells()]


def are_numbers(names: Sequence[str]) -> bool:
    """Whether the clusters are called by their numbers."""
    return list(names) == list(map(str, range(len(names))))


def _by_name(old_names: Iterable[str], names: Sequence[str]) -> dict[str, int]:
    clusters = Clusters(list(names))
    exact = {name: position for position, name in enumerate(names)}
    found = {name: exact[name] if name in exact else clusters.position(name) for name in old_names}
    return {name: position for name, position in found.items() if position is not None}


def _file(path: Path, options: ReadOptions) -> Table:
    """A plain output needs no options, but the user's own sheet needs those that it needed before."""
    try:
        return table_with_rows(
            path, ReadOptions(expected="cluster", hidden_rows="keep", legacy_encoding=options.encoding)
        )
    except ValueError:
        if options == ReadOptions():
            raise
    return table_with_rows(path, replace(options, expected="cluster", encoding=None, legacy_encoding=options.encoding))


def _each_once(old: Table, id_column: str | None) -> Table:
    """With its ids. A long table repeats each with the same label."""
    columns = {folded(name): name for name in old.columns}
    if id_column and folded(id_column) in columns and "cluster" in columns:
        pairs = pd.DataFrame({"id": old.text(id_column), "cluster": old.values("cluster").codes})
        old = Table(old.path, old.sheet.take(np.flatnonzero(~pairs.duplicated())))
    return with_label_ids(old, id_column, required=False)


def _matched(old: Table, table: Table) -> np.ndarray:
    numbers = list(map(str, range(len(table))))
    is_numbered = table.id_column is None and table.ids == numbers and table.sheet.index is None
    if (is_numbered or (old.id_column is None and old.sheet.index is None)) and old.ids != numbers:
        raise ValueError(
            f"the rows of {old.path} cannot be matched with those of {table.path}; "
            "both need a column of ids, which --id (or a DataFrame's index) names"
        )
    if old.id_column is None and old.sheet.index is None:
        if _has_other_rows(old, table):
            raise ValueError(
                f"{old.path} has other rows than {table.path}, or another order; to match them, "
                "both need a column of ids, which --id (or a DataFrame's index) names"
            )
        return np.arange(len(table))
    ids = Ids(table.ids)
    rows = np.array([ids.row(name) for name in old.ids])
    if (rows < 0).all():
        raise ValueError(f"no row of {old.path} is in {table.path}: {ids.unknown(old.ids[0])}")
    found, counts = np.unique(rows[rows >= 0], return_counts=True)
    if counts.max() > 1:
        raise ValueError(
            f"{old.path} has several rows for the id {quoted(table.ids[found[counts.argmax()]])}; keep one"
        )
    return rows


def _has_other_rows(old: Table, table: Table) -> bool:
    """Whether the columns that both have show that rows were sorted or replaced. Other cells may have been edited."""
    shared = [name for name in old.columns if name in table.sheet.columns and name not in label_columns(old)]
    cells = [(old.text(name), table.text(name)) for name in shared]
    for name, (before, now) in zip(shared, cells, strict=True):
        if (before != now).any() and len(set(before)) == len(old) and old.kind(name) in (Kind.ID, Kind.CATEGORY):
            return True
    earlier, later = (list(zip(*(pair[side] for pair in cells), strict=True)) for side in (0, 1))
    return earlier != later and sorted(earlier) == sorted(later)
