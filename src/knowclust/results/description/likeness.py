"""How alike mixed groups are, beside groups of the same sizes that are drawn at random."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from knowclust.results.description import columns
from knowclust.results.description.groups import Groups
from knowclust.tables import Table, dates
from knowclust.tables.features.categories import CategoryEncoder
from knowclust.tables.features.dates import DateEncoder
from knowclust.tables.features.distances import DistanceEncoder
from knowclust.tables.features.location import LocationEncoder, degrees_of
from knowclust.tables.features.text import TextEncoder
from knowclust.wording import listing

FIELDS = ["column", "value", "measure", "overall", "lowest", "highest", "spread", "random_spread"]
_WORDS_COMPARED = 5
_ALIKE = 0.7  # up to this share of the spread of random groups


def likeness(table: Table, encoders: list[Any], groups: Groups) -> pd.DataFrame:
    """A row for each numeric column, category, common word and direction of a location."""
    rows = np.flatnonzero(groups.codes < groups.n_clusters)
    lines = [line for encoder in encoders for line in _lines(encoder, table, groups, rows)] if len(rows) else []
    return pd.DataFrame(lines, columns=FIELDS)


def share_of_random(lines: pd.DataFrame) -> float | None:
    """The spread over that of random groups, as a root mean square in which each column counts once."""
    shares = _shares_by_column(lines)
    return float(np.sqrt(np.square(shares).mean())) if len(shares) else None


def reading(lines: pd.DataFrame) -> str:
    """The groups are called alike only if they are so in every column."""
    if (share := share_of_random(lines)) is None:
        return ""
    shares = _shares_by_column(lines).sort_values(ascending=False)
    amount, unlike = f"they differ {_amount(share)} as much as random groups would", shares[shares > _ALIKE]
    if share > _ALIKE:
        return (
            f"the groups are {'about as alike as' if share <= 1.3 else 'less alike than'} chance makes them: {amount}"
        )
    if len(unlike):
        columns = listing([f"{name} ({_amount(own)})" for name, own in unlike.items()], most=3)
        return f"the groups are only partly alike: {amount}, but more in {columns}"
    return f"the groups are {'very alike' if share <= 0.25 else 'alike'}: {amount}"


def _amount(share: float) -> str:
    return f"{share:.0%}" if share < 2 else f"{share:,.1f} times"


def _shares_by_column(lines: pd.DataFrame) -> pd.Series:
    spreads = np.square(lines[["spread", "random_spread"]].astype(float))
    squares = spreads.groupby([lines["column"], lines["measure"]]).sum()  # means and shares have different units
    squares = squares[squares["random_spread"] > 0]
    return np.sqrt((squares["spread"] / squares["random_spread"]).groupby("column").mean())


def _lines(encoder: Any, table: Table, groups: Groups, rows: np.ndarray) -> Iterator[tuple[Any, ...]]:
    among = groups.among(rows)
    if isinstance(encoder, LocationEncoder):
        for direction, values in _offsets(encoder.points(table)[rows]).items():
            yield from _means(", ".join(encoder.columns), direction, values, among)
    elif isinstance(encoder, DistanceEncoder):
        points = encoder.transform(table) if hasattr(encoder, "points_") else encoder.fit_transform(table)
        for axis, values in zip(encoder.get_feature_names_out(), points[rows].T, strict=True):
            yield from _means("position", axis, values, among)
    elif isinstance(encoder, TextEncoder):
        rows = np.intersect1d(rows, groups.sample(columns.TEXTS_READ))
        words, marks = columns.words(table, encoder.column, rows)
        yield from _shares(
            encoder.column, [f"mentions {w}" for w in words[:_WORDS_COMPARED]], marks, groups.among(rows)
        )
    elif isinstance(encoder, CategoryEncoder):
        names, marks = encoder.marks(table)
        yield from _shares(encoder.column, names, marks[rows], among)
    elif isinstance(encoder, DateEncoder):
        days = encoder.days(table)[rows]
        if np.isfinite(days).any():
            yield from _means(
                encoder.column, f"days after {dates.written(np.nanmin(days))}", days - np.nanmin(days), among
            )
    else:
        for name in encoder.columns:
            values = columns.numbers(table, name)[rows]
            yield from _means(name, "", values, among)
            if name in encoder.stepped:
                steps = np.unique(values[~np.isnan(values)])
                marks = sparse.csr_array(values[:, None] == steps, dtype=float)
                yield from _shares(name, [f"{step:.15g}" for step in steps], marks, among)


def _offsets(points: np.ndarray) -> dict[str, np.ndarray]:
    """From the centre of all rows, which spares the date line."""
    if np.isnan(points).all():
        return {}
    centre = np.nanmean(points, axis=0)
    up, along = np.radians(degrees_of(centre[None])[0])
    north = [-np.sin(up) * np.cos(along), -np.sin(up) * np.sin(along), np.cos(up)]
    return {"km north": (points - centre) @ north, "km east": (points - centre) @ [-np.sin(along), np.cos(along), 0]}


def _means(column: str, value: str, values: np.ndarray, groups: Groups) -> Iterator[tuple[Any, ...]]:
    if len(known := values[~np.isnan(values)]):
        yield column, value, "mean", *_compared(*groups.means(values), known.var() if np.ptp(known) else 0)


def _shares(column: str, values: list[str], marks: sparse.csr_array, groups: Groups) -> Iterator[tuple[Any, ...]]:
    for value, counts in zip(values, groups.counts(marks[:, : len(values)]).T.toarray(), strict=True):
        share = counts.sum() / marks.shape[0]
        shares = counts / np.maximum(groups.sizes, 1)
        yield column, value, "share", *_compared(shares, groups.sizes, share * (1 - share))


def _compared(means: np.ndarray, sizes: np.ndarray, variance: float) -> tuple[float, ...]:
    """The chance figure is exact: the variance of a mean of rows drawn without replacement."""
    means, sizes, n_rows = means[sizes > 0], sizes[sizes > 0], sizes.sum()
    overall = np.average(means, weights=sizes)
    by_chance = variance * np.mean((n_rows - sizes) / sizes) / max(n_rows - 1, 1)
    return overall, means.min(), means.max(), np.sqrt(np.mean((means - overall) ** 2)), np.sqrt(by_chance)
