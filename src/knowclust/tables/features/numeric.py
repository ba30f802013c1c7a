"""Columns of numbers, put on a common scale."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from knowclust.methods.scaling import are_alike, is_varying
from knowclust.tables.features.blanks import numbers_with_blanks, warn_of_filling
from knowclust.tables.table import Table


@dataclass(eq=False, repr=False)
class NumericEncoder(BaseEstimator):
    """Takes all the numeric columns at once, because some of them may share a factor."""

    kind: ClassVar[str] = "number"
    columns: list[str]
    scale: str = "auto"
    stepped: Sequence[str] = ()  # the columns that mixed groups balance value by value

    def fit_transform(self, table: Table) -> np.ndarray:
        numbers = numbers_with_blanks(table, self.columns)
        known = ~np.isnan(numbers)
        with np.errstate(over="ignore"):
            self.means_: Any = numbers.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
        self.filled_ = self._fill(numbers)
        self.offset_, self.factor_, self.proportional_ = _scaling(numbers, known, self.columns, self.scale)
        return self._scaled(numbers)

    def transform(self, table: Table) -> np.ndarray:
        if self.means_ is None:  # then a blank is an error
            return self._scaled(table.numbers(self.columns))
        numbers = numbers_with_blanks(table, self.columns)
        self._fill(numbers)
        return self._scaled(numbers)

    def get_feature_names_out(self) -> list[str]:
        return self.columns

    def treatments(self) -> dict[str, list[str]]:
        proportional = set(self.proportional_)
        return {
            "standardised": [name for name in self.columns if name not in proportional],
            "in their own proportions": self.proportional_,
        }

    def _fill(self, numbers: np.ndarray) -> str:
        """The mean draws a row towards no cluster in particular."""
        blank = np.isnan(numbers)
        np.copyto(numbers, self.means_, where=blank)
        counts = dict(zip(self.columns, blank.sum(axis=0).tolist(), strict=True))
        return warn_of_filling(counts, "number", "the column's mean")

    def _scaled(self, numbers: np.ndarray) -> np.ndarray:
        numbers -= self.offset_
        numbers *= self.factor_
        return numbers


def _scaling(
    numbers: np.ndarray, known: np.ndarray, names: list[str], scale: str
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each column's offset and factor, and the columns that were not scaled one by one."""
    if scale == "none":
        return np.zeros(len(names)), np.ones(len(names)), names
    with np.errstate(over="ignore", invalid="ignore"):
        mean, spread, span = numbers.mean(axis=0), numbers.std(axis=0), np.ptp(numbers, axis=0)
        spread /= np.sqrt(np.maximum(known.sum(axis=0), 1) / len(known))  # that of the given numbers alone
    if not np.isfinite(spread).all():
        raise ValueError(f"column {names[np.isfinite(spread).argmin()]!r} has numbers too large to square; rescale it")
    varying = is_varying(span, mean) & (spread > 0)
    families = defaultdict(list)
    for column, name in enumerate(names):
        families[re.sub(r"\d+", "0", name.lower())].append(column)
    proportional = []
    for family in families.values() if scale == "auto" else ():
        members = [column for column in family if varying[column]]
        if members[1:] and _share_a_unit(mean[members], spread[members], span[members]):
            spread[members] = np.sqrt(np.square(spread[members]).mean())
            proportional += [names[column] for column in family]
    return mean, np.divide(1, spread, out=np.zeros(len(names)), where=varying), proportional


def _share_a_unit(mean: np.ndarray, spread: np.ndarray, span: np.ndarray) -> bool:
    """Pixels and embeddings have like ranges. Principal components do not, but are centred and in falling order."""
    return are_alike(span) or bool((np.abs(mean) < 0.01 * spread).all() and (np.diff(spread) <= 0).all())
