"""Finding a column of numbers that holds something else than ratings, such as a total or a school year."""

from collections.abc import Iterator, Sequence
from itertools import groupby, product

import numpy as np

from knowclust.preferences import headings

_SAMPLED_ROWS, _FEWEST_ROWS, _MOST_AT_A_SIDE = 500, 3, 3
_NEARLY_ALL, _MANY = 0.9, 0.6  # of the rows, since somebody always fills in a form wrongly


def strays(ratings: np.ndarray, names: Sequence[str], all_columns: Sequence[str]) -> dict[str, str]:
    """Each column that seems not to share the others' scale, and why. Every column must have a number."""
    if len(names) < 2:
        return {}
    sample = ratings[:: len(ratings) // _SAMPLED_ROWS + 1]
    found = dict.fromkeys(filter(headings.describes_a_person, names), "has the heading of a fact about each row")
    if len(sample) >= _FEWEST_ROWS and _share_of_rankings(sample) == 1:
        return found
    for name, reason in (
        *_totals(sample, names),
        *_off_the_scale(ratings, names),
        *_beside_rankings(sample, names),
        *_by_layout(names, all_columns),
    ):
        found.setdefault(name, reason)
    return {name: found[name] for name in names if name in found}


def _share_of_rankings(ratings: np.ndarray) -> float:
    """Of the rows with any number, those that hold 1, 2, ... once each."""
    ordered = np.sort(ratings[~np.isnan(ratings).all(axis=1)], axis=1)
    is_ranking = ((ordered == np.arange(1, ordered.shape[1] + 1)) | np.isnan(ordered)).all(axis=1)
    return float(is_ranking.mean()) if len(ordered) else 0.0


def _totals(ratings: np.ndarray, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    if len(names) < 3:
        return
    sums, counts = np.nansum(ratings, axis=1), (~np.isnan(ratings)).sum(axis=1)
    for name, own in zip(names, ratings.T, strict=True):
        rows = ~np.isnan(own) & (counts > 2)
        rest = sums[rows] - own[rows]
        if rows.sum() >= _FEWEST_ROWS and np.allclose(own[rows], rest, rtol=1e-6, atol=0):
            yield name, "is the sum of the other columns"
        elif len(np.unique(own[rows])) >= _FEWEST_ROWS:
            rounding = 0.1 * np.nanstd(ratings[rows], axis=1).mean()
            if (np.abs(own[rows] - rest / (counts[rows] - 1)) < rounding).all():
                yield name, "is the mean of the other columns"


def _off_the_scale(ratings: np.ndarray, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    lows, highs = np.nanmin(ratings, axis=0), np.nanmax(ratings, axis=0)
    # Those of a middling column, which a few strays do not move.
    low, high = np.quantile(lows, 0.5, method="lower"), np.quantile(highs, 0.5, method="lower")
    fractions = np.nanmean(np.where(np.isnan(ratings), np.nan, ratings % 0.5 != 0), axis=0)
    for position, (name, own) in enumerate(zip(names, ratings.T, strict=True)):
        span = f"{lows[position]:.12g} to {highs[position]:.12g}"
        if np.nanmedian(own) > high + 2 * max(high - low, abs(high) / 2, 5) or 0 < 5 * highs[position] < low - 10:
            yield name, f"holds {span}, where most columns hold about {low:.12g} to {high:.12g}"
        elif len(own) > max(high, len(names), 4) and (np.diff(own) == 1).all():
            yield name, f"counts the rows, from {span}"
        elif len(names) > 2 and len(own) > 4 and fractions[position] > 0.5 and np.count_nonzero(fractions) == 1:
            yield name, "holds fractions, unlike the other columns"


def _beside_rankings(ratings: np.ndarray, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The columns at either end without which the rows are rankings."""
    if len(ratings) < _FEWEST_ROWS or _share_of_rankings(ratings) >= _MANY:
        return
    for left, right in sorted(product(range(_MOST_AT_A_SIDE + 1), repeat=2), key=sum):
        stop = len(names) - right
        if stop - left >= 2 and _share_of_rankings(ratings[:, left:stop]) >= _NEARLY_ALL:
            for name in (*names[:left], *names[stop:]):
                yield name, "is no part of the ranking in the other columns"
            return


def _by_layout(names: Sequence[str], all_columns: Sequence[str]) -> Iterator[tuple[str, str]]:
    for name in headings.outside_the_grid(names):
        yield name, "answers another question than the other columns"
    is_rated = set(names).__contains__
    block = max((list(run) for rated, run in groupby(all_columns, is_rated) if rated), key=len)
    if len(block) > 2 * (len(names) - len(block)):
        for name in names:
            if name not in block:
                yield name, "stands apart from the other columns of numbers"
