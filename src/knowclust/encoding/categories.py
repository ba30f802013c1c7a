"""A column of categories, as a 0/1 feature for each value."""

import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow.compute as pc
from sklearn.base import BaseEstimator

from knowclust.files import Table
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
        self.values_ = sorted(distinct_values(table, self.column)[0])
        return self.transform(table)

    def transform(self, table: Table) -> np.ndarray:
        values, positions = distinct_values(table, self.column)
        feature = {value: position for position, value in enumerate(self.values_)}
        features = np.array([feature.get(value, -1) for value in values])[positions]
        if unseen := [repr(value) for value in values if value not in feature]:
            warnings.warn(
                f"column {self.column!r} has {listing(unseen)} in {counted((features < 0).sum(), 'row')}, "
                "which the model has not seen; they count as none of its categories",
                stacklevel=1,
            )
        return features[:, None] == np.arange(len(self.values_))

    def get_feature_names_out(self) -> list[str]:
        return [f"{self.column}={value}" for value in self.values_]

    def treatments(self) -> dict[str, list[str]]:
        return {"as categories": self.columns}


def distinct_values(table: Table, column: str) -> tuple[list[str], np.ndarray]:
    """The distinct values, whatever their letter case, and which of them each row has."""
    cells = table.column(column).cells
    spellings = pc.unique(cells)
    positions: dict[str, int] = {}
    merged = [positions.setdefault(cell.casefold(), len(positions)) for cell in spellings.to_pylist()]
    return list(positions), np.array(merged)[np.asarray(pc.index_in(cells, spellings))]
