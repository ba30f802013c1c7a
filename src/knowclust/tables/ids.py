"""Turning ids into row numbers."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knowclust.tables.numerals import matches
from knowclust.tables.spelling import as_seen, quoted, suggestion

_ROW_NUMBER = "0|[1-9][0-9]{0,14}"
_AS_FLOAT = r"\.00?$"  # a column of whole numbers with a gap is often saved as 7.0, while 7.000 may be thousands


def refuse_repeats(ids: Sequence[str], place: Callable[[int], str]) -> None:
    if len(set(ids)) == len(ids) and all(ids):
        return
    first: dict[str, int] = {}
    for row, name in enumerate(ids):
        if not name:
            raise ValueError(f"{place(row)}: the id is empty; fill it in, or leave the row out (--skip-rows)")
        if first.setdefault(name, row) != row:
            raise ValueError(f"{place(row)}: the id {quoted(name)} is already used at {place(first[name])}; rename one")


class Ids:
    """The rows' names. Without any, a row's name is its number. `left` are those of earlier rows that are gone."""

    def __init__(self, names: Sequence[str] | None, left: Sequence[str] = ()) -> None:
        self.names, self.left = names, Ids(left) if left else None

    def has_left(self, name: str) -> bool:
        return self.left is not None and self.row(name) < 0 <= self.left.row(name)

    def name(self, row: int) -> str:
        return str(row) if self.names is None else self.names[row]

    def row(self, name: str) -> int:
        """The row of this id, or -1."""
        if self.names is None:
            return int(self.rows(pa.array([name]))[0])
        if self._are_whole_numbers:
            name = re.sub(_AS_FLOAT, "", name)
        return self._exact[name] if name in self._exact else self._by_look.get(as_seen(name), -1)

    def rows(self, names: pa.Array) -> np.ndarray:
        """The row of each id. Where there are unknown ids, the first of them has -1."""
        if self.names is None:
            names = pc.replace_substring_regex(names, _AS_FLOAT, "")
            return np.asarray(pc.if_else(matches(names, _ROW_NUMBER), names, "-1").cast(pa.int64()))
        rows = np.array(pc.fill_null(pc.index_in(names, pa.array(self.names, pa.string())), -1), dtype=np.int64)
        if len(self._exact) < len(self.names):
            rows[:] = -1  # some ids are shared, so look each one up
        for position in np.flatnonzero(rows < 0):
            rows[position] = self.row(names[position].as_py())
            if rows[position] < 0:
                break
        return rows

    def unknown(self, name: str) -> str:
        """What to say of an id that no row has."""
        if not name:
            return "the id is empty; fill it in"
        if self.has_left(name):
            return f"{quoted(name)} has left since the earlier round; take that id out"
        if name in self._exact:
            return f"several rows have the id {quoted(name)}; make the index unique, or name the ids with id_column="
        if self.names is None or all(known == str(row) for row, known in enumerate(self.names)):
            last = "" if self.names is None else f" to {len(self.names) - 1}"
            return (
                f"no row has the id {quoted(name)}: ids are the row numbers from 0{last}, "
                "unless you name the data's id column (--id, or id_column=)"
            )
        hint = suggestion(name, self.names) or f"; ids look like {quoted(self.names[0])}"
        return f"no row has the id {quoted(name)}{hint}"

    @cached_property
    def _are_whole_numbers(self) -> bool:
        return all(map(str.isdecimal, self.names or ()))

    @cached_property
    def _exact(self) -> dict[str, int]:
        """-1 for a label that a DataFrame's index repeats."""
        rows: dict[str, int] = {}
        for row, name in enumerate(self.names or ()):
            rows[name] = -1 if name in rows else row
        return rows

    @cached_property
    def _by_look(self) -> dict[str, int]:
        rows: dict[str, int] = {}
        for row, look in enumerate(map(as_seen, self.names or ())):
            rows[look] = -1 if look in rows else row
        return rows
