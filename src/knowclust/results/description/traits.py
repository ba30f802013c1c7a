"""What sets each cluster apart from the other rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from knowclust.constraints.globe import RADIUS
from knowclust.results.description import columns
from knowclust.results.description.groups import Groups
from knowclust.tables import Table, dates
from knowclust.tables.features.categories import CategoryEncoder, ListEncoder
from knowclust.tables.features.dates import DateEncoder
from knowclust.tables.features.distances import DistanceEncoder
from knowclust.tables.features.location import LocationEncoder, degrees_of
from knowclust.tables.features.text import TextEncoder

MOST_TRAITS, MOST_WORDS = 4, 5
_SMALLEST_GAP = 0.3  # in standard deviations


@dataclass(frozen=True)
class Trait:
    gaps: np.ndarray  # for each group, how far it is from the others; 0 if that is not worth telling
    words: Callable[[int], str]


def traits(table: Table, encoders: list[Any], groups: Groups) -> list[list[str]]:
    """For each group, its strongest traits in words. A column gives at most one."""
    n_columns = sum(len(encoder.columns) for encoder in encoders)
    found = [trait for encoder in encoders for trait in _of(encoder, table, groups, n_columns)]
    gaps = np.array([trait.gaps for trait in found]).reshape(len(found), len(groups.sizes))
    strongest = np.argsort(-gaps.round(9), axis=0, kind="stable")[:MOST_TRAITS].T.tolist()
    return [[found[at].words(group) for at in own if gaps[at, group] > 0] for group, own in enumerate(strongest)]


def _of(encoder: Any, table: Table, groups: Groups, n_columns: int) -> Iterator[Trait]:
    if isinstance(encoder, LocationEncoder):
        yield _place(encoder, table, groups)
    elif isinstance(encoder, TextEncoder):
        yield _words(encoder.column, table, groups)
    elif isinstance(encoder, CategoryEncoder):
        yield _category(encoder, table, groups, n_columns)
    elif isinstance(encoder, DateEncoder):
        yield _number(encoder.column, encoder.days(table), groups, n_columns, are_days=True)
    elif not isinstance(encoder, DistanceEncoder):  # whose axes mean nothing to the user
        yield from (_number(name, columns.numbers(table, name), groups, n_columns) for name in encoder.columns)


def _gaps(excess: np.ndarray, spread: Any, sizes: np.ndarray, n_rows: float, n_tried: int) -> np.ndarray:
    """From a group's mean less that of all rows, to its distance from the other rows in standard deviations.

    A gap counts if it is not small, and if chance would seldom give it in so many tries.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        gaps = np.abs(excess) / spread * n_rows / (n_rows - sizes)
        evidence = gaps * np.sqrt(sizes * (n_rows - sizes) / n_rows)
    needed = min(np.sqrt(2 * np.log(10 * n_tried)), 0.7 * np.sqrt(n_rows))  # the most that there can be is √n
    return np.where((gaps >= _SMALLEST_GAP) & (evidence >= needed) & np.isfinite(gaps), gaps, 0)


def _number(name: str, values: np.ndarray, groups: Groups, n_columns: int, are_days: bool = False) -> Trait:
    known = values[~np.isnan(values)]
    means, counts = groups.means(values)
    mean, spread = (known.mean(), known.std()) if len(known) and np.ptp(known) else (0.0, np.inf)

    def words(group: int) -> str:
        if are_days:
            side = "late" if means[group] > mean else "early"
            return f"{side} {name} (mean {dates.written(means[group])}; overall {dates.written(mean)})"
        own, overall = columns.figure(means[group], spread), columns.figure(mean, spread)
        return f"{'high' if means[group] > mean else 'low'} {name} (mean {own}; overall {overall})"

    return Trait(_gaps(means - mean, spread, counts, len(known), n_columns), words)


def _commoner(marks: sparse.csr_array, groups: Groups, n_columns: int) -> tuple[Any, Any, np.ndarray]:
    """Groups x marks: the gaps where a mark is commoner than elsewhere, and the counts. Then each mark's share."""
    counts, overall = groups.counts(marks).sorted_indices(), marks.sum(axis=0) / marks.shape[0]
    sizes, expected = np.repeat(groups.sizes, np.diff(counts.indptr)), overall[counts.indices]
    excess = np.maximum(counts.data / sizes - expected, 0) * (counts.data >= np.minimum(sizes, 2))
    gaps = _gaps(excess, np.sqrt(expected * (1 - expected)), sizes, marks.shape[0], n_columns + marks.shape[1])
    return sparse.csr_array((gaps, counts.indices, counts.indptr), counts.shape), counts, overall


def _strongest(gaps: sparse.csr_array, group: int, most: int) -> np.ndarray:
    """Positions in the entries of `gaps`."""
    start, stop = gaps.indptr[group : group + 2]
    best = start + np.argsort(-gaps.data[start:stop].round(9), kind="stable")[:most]
    return best[gaps.data[best] > 0]


def _category(encoder: CategoryEncoder, table: Table, groups: Groups, n_columns: int) -> Trait:
    values, marks = encoder.marks(table)
    subject = f"{encoder.column} {'has' if isinstance(encoder, ListEncoder) else '='}"
    gaps, counts, overall = _commoner(marks, groups, n_columns)

    def words(group: int) -> str:
        [entry] = _strongest(gaps, group, 1)
        value, share = gaps.indices[entry], counts.data[entry] / groups.sizes[group]
        return f"{subject} {values[value]} ({share:.0%}; overall {overall[value]:.0%})"

    return Trait(gaps.max(axis=1).toarray().ravel(), words)


def _words(name: str, table: Table, groups: Groups) -> Trait:
    rows = groups.sample(columns.TEXTS_READ)
    found, marks = columns.words(table, name, rows)
    if not found:
        return Trait(np.zeros(len(groups.sizes)), str)
    gaps = _commoner(marks, groups.among(rows), 1)[0]

    def words(group: int) -> str:
        return f"{name} mentions {', '.join(found[at] for at in gaps.indices[_strongest(gaps, group, MOST_WORDS)])}"

    return Trait(gaps.max(axis=1).toarray().ravel(), words)


def _place(encoder: LocationEncoder, table: Table, groups: Groups) -> Trait:
    points = encoder.points(table)
    centres = np.column_stack([groups.means(axis)[0] for axis in points.T])
    degrees = degrees_of(centres)
    centres *= RADIUS["km"] / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-9)
    chords = np.linalg.norm(points - centres[groups.codes], axis=1)
    reach = groups.means(2 * RADIUS["km"] * np.arcsin(np.minimum(chords / (2 * RADIUS["km"]), 1)))[0]

    def words(group: int) -> str:
        latitude, longitude = degrees[group]
        distance = columns.figure(reach[group], max(10 * reach[group], 0.1))
        return f"{', '.join(encoder.columns)} around {latitude:z.4f}, {longitude:z.4f} (on average {distance} km away)"

    reach[-1] = np.nan  # noise has no place, but where a cluster lies is always worth telling
    return Trait(np.where(np.isnan(reach), 0, np.inf), words)
