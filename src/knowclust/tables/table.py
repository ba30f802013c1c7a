"""A table from any format, with errors that say where a bad value is."""

import copy
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from knowclust.constraints.globe import off_the_globe
from knowclust.tables import dates
from knowclust.tables.column import Column, Sheet
from knowclust.tables.ids import Ids, refuse_repeats
from knowclust.tables.kinds import Kind, Reading, places_among, reading_of
from knowclust.tables.numerals import MISSING_WORDS, is_missing, is_quantity
from knowclust.tables.spelling import as_seen, folded, quoted, quoted_list, suggestion, trimmed
from knowclust.tables.summary_rows import summary_rows
from knowclust.tables.typed import read_frame
from knowclust.tables.values import Values, key_of
from knowclust.wording import listing, option

LABEL_HEADING = re.compile(r"(?i)cluster|previous (cluster( \d+)?|in_.+)")  # as `--keep-columns` writes them


class Table:
    """Named columns, and an id for each row. `read_table` and `Table.from_frame` make one.

    Attributes
    ----------
    ids : list of str
        The rows' names as typed, or a DataFrame's index, or else their numbers from 0.
    columns : list of str
        The names of the columns. This leaves out the id column and an index, though `find` and `text` know them.
    path : Path or str
        What messages call the table.

    Examples
    --------
    >>> import pandas as pd
    >>> table = Table.from_frame(pd.DataFrame({"id": ["Ann", "Bo"], "Mark": [7, 9]}), "id")
    >>> table.ids, table.find("mark"), table.aligned_to(["Bo", "Ann"]).numbers("mark").tolist()
    (['Ann', 'Bo'], 'Mark', [9.0, 7.0])
    """

    long_form: "tuple[Table, np.ndarray] | None" = (
        None  # a table with several rows for each of these, and whose each is
    )

    def __init__(self, path: Path | str, sheet: Sheet, id_column: str | None = None) -> None:
        self.path, self.sheet, self.id_column = path, sheet, None
        if not any(sheet.columns):
            raise ValueError(f"{path} has no columns")
        if id_column is not None:
            found = self.find(id_column)
            self.ids = self.column(found).cells.to_pylist()
            refuse_repeats(self.ids, lambda row: f"{self.place(row)}, column {quoted(found)}")
            self.id_column = found
        self.columns = [name for name in sheet.columns if name not in ("", self.id_column, *sheet.index_columns)]
        self._readings: dict[str, Reading] = {}
        self._declared: dict[str, Kind] = {}

    @classmethod
    def from_frame(cls, frame: Any, id_column: str | None = None) -> "Table":
        """The table of a DataFrame, whose dtypes are believed. Without `id_column`, its index gives the ids."""
        if not len(frame):
            raise ValueError("the DataFrame has no rows")
        return without_summaries(cls("the DataFrame", read_frame(frame, "the DataFrame"), id_column))

    def __len__(self) -> int:
        lines = self.sheet.lines
        return len(next(iter(self.sheet.columns.values())).numbers if lines is None else lines)

    def __repr__(self) -> str:
        return f"<Table of {self.path}: {len(self):,} rows, {len(self.columns):,} columns>"

    @cached_property
    def ids(self) -> list[str]:
        if (index := self.sheet.index) is None:
            return list(map(str, range(len(self))))
        if index.nlevels > 1:
            return [" ".join(map(trimmed, labels)) for labels in index]
        return list(map(trimmed, index.astype(str)))

    def find(self, name: str) -> str:
        """The column with this name or, failing that, with this name in another case."""
        wanted = trimmed(name)
        if wanted in self.sheet.columns:
            return wanted
        found = [known for known in self.sheet.columns if folded(known) == folded(wanted)]
        if len(found) == 1:
            return found[0]
        names = list(filter(None, self.sheet.columns))
        hint = suggestion(wanted, names) or f"; its columns are {quoted_list(names)}"
        raise ValueError(f"{self.path} has no column {quoted(wanted)}{hint}")

    def named(self, typed: Any, setting: str) -> set[str]:
        """The columns that the option `setting` names. An entry may hold several between commas, and ``*``."""
        found = set()
        for entry in map(str, entries_of(typed)):
            is_whole = folded(entry) in map(folded, self.columns)
            for word in [entry] if is_whole else filter(None, map(str.strip, entry.split(","))):
                if "*" not in word or word in self.columns:
                    found.add(self.find(word))
                elif matching := [name for name in self.columns if fnmatchcase(name.lower(), word.lower())]:
                    found.update(matching)
                else:
                    fault = f"{option(setting)} {word!r} matches no column of {self.path}"
                    raise ValueError(f"{fault}: {listing(self.columns)}")
        return found

    def declared(self, categories: Any = None, numbers: Any = None) -> Self:
        """The same table, in which these columns are categories and those are numbers."""
        kinds = dict.fromkeys(self.named(categories, "categories"), Kind.CATEGORY)
        for name in sorted(self.named(numbers, "numbers")):
            if kinds.setdefault(name, Kind.NUMBER) != Kind.NUMBER:
                raise ValueError(f"column {name!r} is in both {option('categories')} and {option('numbers')}; choose")
        if not kinds:
            return self
        table = copy.copy(self)
        table._declared = self._declared | kinds
        vars(table).pop("locations", None)
        return table

    def kind(self, column: str) -> Kind:
        """What the column is: "number", "category", "list", "date", "text", "place", "id" or "empty"."""
        return self.reading(column).kind

    def reading(self, column: str) -> Reading:
        """The column's kind, with any reason to leave it out or to doubt it."""
        name = self.find(column)
        if any(name in pair for pair in self.locations):
            return Reading(Kind.PLACE, "it is hidden" if name in self.sheet.hidden else "")
        return self._reading(name)

    def _reading(self, name: str) -> Reading:
        if name in self._declared:
            return Reading(self._declared[name])
        if name not in self.columns and (name == self.id_column or self.sheet.index is None):
            return Reading(Kind.ID, "it names the rows")
        if name not in self._readings:
            reading = reading_of(name, self.sheet.columns[name], lambda: self.ids if self.id_column else ())
            if LABEL_HEADING.fullmatch(name):
                reading = replace(reading, left_out="it holds earlier labels")
            self._readings[name] = replace(reading, left_out="it is hidden") if name in self.sheet.hidden else reading
        return self._readings[name]

    @cached_property
    def locations(self) -> list[tuple[str, str]]:
        """The pairs of columns that are named like a latitude and a longitude, and hold degrees."""
        return [
            pair
            for pair in places_among([name for name in self.columns if name not in self._declared])
            if all(map(self.is_numeric, pair))
            and not off_the_globe(np.column_stack([self.column(name).numbers for name in pair])).any()
        ]

    def refuse_doubt(self, column: str) -> None:
        """Raise a ValueError if the column's kind is ambiguous. Call it before anything depends on that kind."""
        if doubt := self.reading(name := self.find(column)).doubt:
            raise ValueError(
                f"{self.path}, column {quoted(name)} may hold amounts or codes: {doubt}. Say which, with "
                f"{option('numbers', name)} or {option('categories', name)}, or give {option('exclude', name)}"
            )

    def values(self, column: str) -> Values:
        """The distinct values, whatever their letter case, spacing or Unicode form. Ids keep their case."""
        name = self.find(column)
        cells = self.column(name).cells
        if name == self.id_column:
            return Values.of(cells, as_seen)
        if mark := self.reading(name).separator:
            return Values.of(cells, lambda cell: mark.join(sorted(set(map(key_of, cell.split(mark))) - {""})))
        return self.column(name).values

    def date_order(self, column: str, default: str | None = None) -> str | None:
        """ "dmy" or "mdy", or None if no cell depends on it. `default` decides where the cells allow both."""
        cells = self.column(column).cells
        if self.sheet.date_order or len(orders := dates.possible_orders(cells)) < 2:
            return self.sheet.date_order or next(iter(orders), None)
        if default is None:
            row = int(np.argmax(np.abs(dates.parsed(cells, "dmy") - dates.parsed(cells, "mdy")) > 0))
            fix = f"give {option('date_order', 'dmy')} or {option('date_order', 'mdy')}"
            raise ValueError(
                f"{self.place(row)}, column {quoted(self.find(column))}: in {quoted(cells[row].as_py())} and the other "
                f"dates, day and month cannot be told apart; "
                f"{fix if self.sheet.index is None else 'convert the column with pandas.to_datetime'}"
            )
        return default

    def days(self, column: str, default_order: str | None = None) -> np.ndarray:
        """A column of dates as days since 1970, with NaN for a blank."""
        cells = self.column(column).cells
        days = dates.parsed(cells, self.date_order(column, default_order) or "dmy")
        if (wrong := np.isnan(days) & ~is_missing(cells)).any():
            row, name = int(wrong.argmax()), self.find(column)
            raise ValueError(
                f"{self.place(row)}, column {quoted(name)}: {quoted(cells[row].as_py())} is not a date like the "
                f"others; correct it, or give {option('categories', name)} or {option('exclude', name)}"
            )
        return days

    def column(self, name: str) -> Column:
        return self.sheet.columns[self.find(name)]

    def is_numeric(self, column: str) -> bool:
        """Whether most of its values are numbers; `numbers` reports the others."""
        return self.column(column).is_numeric

    def numbers(self, columns: str | Sequence[str]) -> np.ndarray:
        """Finite floats: rows x columns for a list of names, and a vector for one name."""
        if isinstance(columns, str):
            return self.numbers([columns])[:, 0]
        matrix = np.empty((len(self), len(columns)))
        for position, name in enumerate(columns):
            matrix[:, position] = values = self.column(name).numbers
            if not (finite := np.isfinite(values)).all():
                raise self.not_a_number(int(finite.argmin()), name)
        return matrix

    def text(self, column: str) -> np.ndarray:
        """The trimmed cells, as an array of str objects. A missing value is empty."""
        return np.asarray(self.column(column).cells, dtype=object)

    def place(self, row: int) -> str:
        """Words for where a row is, such as "pupils.csv, line 4 (id 'A17')"."""
        where = f"row {row}" if self.sheet.lines is None else f"line {self.sheet.lines[row]}"
        return f"{self.path}, {where}{'' if self.id_column is None else f' (id {quoted(self.ids[row])})'}"

    def not_a_number(self, row: int, name: str) -> ValueError:
        column = self.column(name)
        cell = column.cells[row].as_py()
        if cell.casefold() in MISSING_WORDS:
            fault = f"{quoted(cell)} is a missing value" if cell else "the value is missing"
            fault += "; fill it in or remove the row"
        elif self.kind(name) == Kind.DATE:
            fault = f"{quoted(cell)} is a date, and a number is needed here"
        elif is_quantity(cell) and np.isnan(column.numbers[row]):
            fault = (
                f"{quoted(cell)} is not a plain number; remove units, and if it may have a thousands separator, "
                "state the decimal mark with --decimal . or --decimal , (or decimal=)"
            )
        else:
            fault = f"{quoted(cell)} is not a finite number; correct it, or leave the column out"
            fault += f"; if its values are categories, give {option('categories', self.find(name))}"
        return ValueError(f"{self.place(row)}, column {quoted(self.find(name))}: {fault}")

    def aligned_to(self, ids: Iterable[object]) -> "Table":
        """The same rows in the order of `ids`, which must name each of them once."""
        wanted, known = list(map(trimmed, ids)), Ids(self.ids)
        if wanted == self.ids:
            return self
        refuse_repeats(wanted, "ids[{}]".format)
        rows = known.rows(pa.array(wanted, pa.string()))
        if (rows < 0).any():
            raise ValueError(f"{self.path}: {known.unknown(wanted[rows.argmin()])}")
        if (extra := np.setdiff1d(np.arange(len(self)), rows)).size:
            names = quoted_list([self.ids[row] for row in extra])
            raise ValueError(f"{self.place(extra[0])}: the other input has no row for {names}; give both the same rows")
        aligned = Table(self.path, self.sheet.take(rows), self.id_column)
        aligned._declared = self._declared
        aligned.ids = wanted
        return aligned


def entries_of(setting: Any) -> list[Any]:
    """A setting that may be None, one entry or several."""
    return [] if setting is None else [setting] if np.isscalar(setting) else list(setting)


def without_summaries(table: Table) -> Table:
    columns = [column for name, column in table.sheet.columns.items() if name or not column.is_plain]
    if rows := summary_rows(columns):
        fix = "drop such rows"
        if table.sheet.lines is not None:
            fix = f"leave such rows out with --skip-rows {','.join(map(str, table.sheet.lines[rows]))} (or skip_rows=)"
        raise ValueError(f"{table.place(rows[0])} holds the totals, averages or the like of other rows; {fix}")
    return table
