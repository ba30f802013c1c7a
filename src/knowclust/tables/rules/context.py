"""What rules speak of: the rows' ids, their columns and their features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from lark import Token

from knowclust.constraints.globe import off_the_globe
from knowclust.tables.ids import Ids
from knowclust.tables.kinds import Kind
from knowclust.tables.rules.syntax import blaming, text_of, whole_number_of
from knowclust.tables.spelling import as_seen, folded, quoted, quoted_list, suggestion
from knowclust.tables.square import holds_distances
from knowclust.tables.table import Table
from knowclust.tables.values import Values
from knowclust.wording import option


@dataclass(eq=False)
class RuleContext:
    ids: Ids
    _table: Table | None
    _features: Callable[[], Any] | None
    cluster_names: Sequence[str] = ()
    location: Sequence[str] | None = None  # the columns of latitude and longitude
    rereading: bool = False  # the rules were written for other rows, so a value that none of these has is no slip
    scale: str | None = None  # of the features that are made of the table, if none are given
    cluster_table: Table | None = None  # a row for each of `cluster_names`
    partner_columns: list[str] = field(default_factory=list)  # those that rules have read as naming other rows
    demand_columns: list[str] = field(default_factory=list)  # those that say how many clusters each row joins
    grouping_columns: list[str] = field(default_factory=list)  # those of `together by` and `apart by`
    named_columns: set[str] = field(default_factory=set)
    measures_lengths: bool = False  # whether a rule has stated a distance between features
    _values: dict[str, Values] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return len(self.table if self.ids.names is None else self.ids.names)

    @property
    def has_location(self) -> bool:
        return bool(self.location or (self._table and len(self._table.locations) == 1))

    @cached_property
    def degrees(self) -> np.ndarray:
        """Each row's latitude and longitude."""
        if not self.has_location and self.distances is not None:
            raise ValueError("a table of distances has its own unit; give the number without km or mi")
        if not self.has_location:
            raise ValueError(
                "a distance in km or mi needs the columns of latitude and longitude; "
                f"name one pair, as in {option('location', ('lat', 'lon'))}"
            )
        location = self.location or self.table.locations[0]
        degrees = self.table.numbers(list(location))
        if len(wrong := np.argwhere(off_the_globe(degrees))):
            row, side = wrong[0]
            raise ValueError(
                f"{self.table.place(row)}, column {quoted(location[side])}: {degrees[row, side]:g} is no "
                f"{('latitude', 'longitude')[side]}; a location is the latitude and then the longitude, in degrees"
            )
        return degrees

    @property
    def table(self) -> Table:
        if self._table is None:
            raise ValueError("this rule needs the data's columns; give the data (--data, or data=)")
        return self._table

    @cached_property
    def features(self) -> np.ndarray:
        if self._features is not None:
            X = self._features()
            return np.asarray(X.toarray() if hasattr(X, "toarray") else X)
        if self.scale:
            from knowclust.tables.features import TableEncoder  # scikit-learn is slow to load

            encoder = TableEncoder(scale=self.scale, location=self.location)
            if not (X := encoder.fit_transform(self.table)).shape[1]:
                raise ValueError(f"this rule needs distances, but {self.table.path} has no column to measure")
            return X
        if holds_distances(self.table):
            raise ValueError(f"{self.table.path} seems to hold the distances themselves; read it with read_distances")
        readings = {name: self.table.reading(name) for name in self.table.columns}
        numeric = [name for name, it in readings.items() if it.kind in (Kind.NUMBER, Kind.PLACE) and not it.left_out]
        for name in numeric:
            self.table.refuse_doubt(name)
        if not numeric:
            raise ValueError(f"this rule needs distances, but {self.table.path} has no column of numbers")
        return self.table.numbers(numeric)

    @cached_property
    def distances(self) -> np.ndarray | None:
        """Those between the rows, if the table gives them."""
        given = None if self._table is None else self._table.sheet.distances
        return None if given is None else given.matrix()

    def points(self, unit: str | None) -> np.ndarray:
        """What a distance in this unit is between."""
        if unit:
            return self.degrees
        if self.distances is not None:
            return self.distances
        self.measures_lengths = True
        return self.features

    def row(self, token: Token) -> int:
        with blaming(token):
            if (row := self.ids.row(text_of(token))) < 0:
                raise ValueError(self.ids.unknown(text_of(token)))
        return row

    def cluster(self, token: Token) -> int:
        """A name comes first, also one that looks like a number."""
        text, names = text_of(token), self.cluster_names
        for spelling in as_seen, folded:
            if len(found := [h for h, name in enumerate(names) if spelling(name) == spelling(text)]) == 1:
                return found[0]
        # Where names are numbers, a position among them would be taken for a name.
        if token.type == "NUMBER" and (whole_number_of(token) >= len(names) or not any(map(str.isdigit, names))):
            return whole_number_of(token)
        with blaming(token):
            if names:
                hint = suggestion(text, names) or f"; the clusters are {quoted_list(names)}"
                raise ValueError(f"no cluster is called {quoted(text)}{hint}")
            if not text.isdecimal():
                raise ValueError(f"the clusters have no names here; write a number from 0 in place of {quoted(text)}")
        return int(text)

    def column(self, token: Token) -> str:
        with blaming(token):
            self.named_columns.add(name := self.table.find(text_of(token)))
        return name

    def values(self, column: str) -> Values:
        if column not in self._values:
            self._values[column] = self.table.values(column)
        return self._values[column]
