"""What rules speak of: the rows' ids, their columns and their features."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc
from lark import Token

from knowclust.files.ids import Ids
from knowclust.files.rules.syntax import blaming, text_of
from knowclust.files.spelling import as_seen, folded
from knowclust.files.table import Table


class RuleContext:
    def __init__(self, ids: Ids, table: Table | None, features: Callable[[], Any] | None) -> None:
        self.ids, self._table, self._features = ids, table, features
        self._categories: dict[str, tuple[dict[str, int], np.ndarray]] = {}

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
        if not (numeric := list(filter(self.table.is_numeric, self.table.columns))):
            raise ValueError(f"this rule needs distances, but {self.table.path} has no column of numbers")
        return self.table.numbers(numeric)

    def row(self, token: Token) -> int:
        with blaming(token):
            if (row := self.ids.row(text_of(token))) < 0:
                raise ValueError(self.ids.unknown(text_of(token)))
        return row

    def column(self, token: Token) -> str:
        with blaming(token):
            return self.table.find(text_of(token))

    def key(self, column: str, value: str) -> str:
        """Values that differ only in letter case are one value, unless they are ids."""
        return as_seen(value) if column == self.table.id_column else folded(value)

    def categories(self, column: str) -> tuple[dict[str, int], np.ndarray]:
        """A code for the key of each distinct value, and each row's code."""
        if column not in self._categories:
            cells = self.table.column(column).cells
            values = pc.unique(cells)
            codes: dict[str, int] = {}
            merged = [codes.setdefault(self.key(column, value), len(codes)) for value in values.to_pylist()]
            self._categories[column] = codes, np.array(merged)[np.asarray(pc.index_in(cells, values))]
        return self._categories[column]
