"""A column of dates, as one number."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from knowclust.tables.features.blanks import warn_of_filling
from knowclust.tables.table import Table


@dataclass(eq=False, repr=False)
class DateEncoder(BaseEstimator):
    """Days, standardised unless `scale` is "none". Later rows that do not show the order of day and month keep it."""

    kind: ClassVar[str] = "number"
    column: str
    scale: str = "auto"

    @property
    def columns(self) -> list[str]:
        return [self.column]

    def fit_transform(self, table: Table) -> np.ndarray:
        self.order_, days = table.date_order(self.column), table.days(self.column)
        self.mean_, spread = np.nanmean(days), np.nanstd(days)
        self.factor_ = 1.0 if self.scale == "none" else 1 / spread if np.nanmax(days) > np.nanmin(days) else 0.0
        features, self.filled_ = self._placed(days)
        return features

    def transform(self, table: Table) -> np.ndarray:
        return self._placed(self.days(table))[0]

    def days(self, table: Table) -> np.ndarray:
        return table.days(self.column, getattr(self, "order_", None))

    def get_feature_names_out(self) -> list[str]:
        return self.columns

    def treatments(self) -> dict[str, list[str]]:
        return {"as dates": self.columns}

    def _placed(self, days: np.ndarray) -> tuple[np.ndarray, str]:
        filled = warn_of_filling({self.column: int(np.isnan(days).sum())}, "date", "the column's mean")
        return np.nan_to_num((days - self.mean_) * self.factor_)[:, None], filled
