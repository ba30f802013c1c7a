"""A column of categories, or of lists of them, as a feature for each value."""

import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.base import BaseEstimator

from knowclust.tables.table import Table
from knowclust.tables.values import Values, key_of
from knowclust.wording import counted, listing


@dataclass(eq=False, repr=False)
class CategoryEncoder(BaseEstimator):
    """Two categories are as far apart as two random rows of a standardised column."""

    kind: ClassVar[str] = "category"
    column: str

    @property
    def columns(self) -> list[str]:
        return [self.column]

    def fit_transform(self, table: Table) -> np.ndarray:
        self.values_ = sorted(self.entries(table)[0].keys)
        return self.transform(table)

    def transform(self, table: Table) -> np.ndarray:
        cells, rows = self._cells(table)
        spellings = pc.unique(cells)
        # The fitted spelling comes first, since saved models may tell apart what now counts as one value.
        exact = {value: position for position, value in enumerate(self.values_)}
        alike = {key_of(value): position for value, position in exact.items()} | exact
        found = {text: exact.get(text.casefold(), alike.get(key_of(text), -1)) for text in spellings.to_pylist()}
        positions = np.array(list(found.values()), int)[np.asarray(pc.index_in(cells, spellings), int)]
        if unseen := [repr(key) for key in dict.fromkeys(key_of(text) for text in found if found[text] < 0)]:
            n_rows = len(np.unique(rows[positions < 0]))
            warnings.warn(
                f"column {self.column!r} has {listing(unseen)} in {counted(n_rows, 'row')}, "
                "which the model has not seen; they count as none of its categories",
                stacklevel=1,
            )
        features = np.zeros((len(table), len(self.values_)), bool)
        features[rows[positions >= 0], positions[positions >= 0]] = True
        return features

    def entries(self, table: Table) -> tuple[Values, np.ndarray]:
        """The values that occur, and the row of each occurrence."""
        return table.column(self.column).values, np.arange(len(table))

    def marks(self, table: Table) -> tuple[list[str], sparse.csr_array]:
        """Each value as the table spells it, and rows x values."""
        values, rows = self.entries(table)
        marks = sparse.csr_array((np.ones(len(rows)), (rows, values.codes)), (len(table), len(values.keys)))
        return [text if key else "blank" for key, text in zip(values.keys, values.spellings, strict=True)], marks.sign()

    def get_feature_names_out(self) -> list[str]:
        return [f"{self.column}={value}" for value in self.values_]

    def treatments(self) -> dict[str, list[str]]:
        return {"as categories": self.columns}

    def _cells(self, table: Table) -> tuple[pa.Array, np.ndarray]:
        return table.column(self.column).cells, np.arange(len(table))


@dataclass(eq=False, repr=False)
class ListEncoder(CategoryEncoder):
    """The items share a factor, so that the column weighs as much as a standardised one."""

    separator: str = ";"

    def fit_transform(self, table: Table) -> np.ndarray:
        self.values_ = sorted(self.entries(table)[0].keys)
        marks = super().transform(table)
        self.factor_ = 1 / np.sqrt(max(marks.var(axis=0).sum(), 1))
        return marks * self.factor_

    def transform(self, table: Table) -> np.ndarray:
        return super().transform(table) * self.factor_

    def entries(self, table: Table) -> tuple[Values, np.ndarray]:
        return table.column(self.column).items(self.separator)

    def treatments(self) -> dict[str, list[str]]:
        return {"as lists": self.columns}

    def _cells(self, table: Table) -> tuple[pa.Array, np.ndarray]:
        values, rows = self.entries(table)
        return pa.array(values.spellings, pa.string()).take(values.codes), rows
