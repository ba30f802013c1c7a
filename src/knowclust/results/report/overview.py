"""The table by group: each group's counts and means, in the user's own columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from knowclust.results.description.columns import figure, numbers
from knowclust.results.report.layout import fitting, shortened
from knowclust.results.report.subject import Subject
from knowclust.tables import Table, dates
from knowclust.tables.features.categories import CategoryEncoder
from knowclust.tables.features.dates import DateEncoder
from knowclust.tables.features.numeric import NumericEncoder

_MOST_GROUPS, _MOST_MEASURES, _MOST_VALUES, _MOST_ACROSS, _MOST_RANKS = 200, 60, 8, 8, 5


@dataclass(frozen=True)
class Measure:
    column: str
    detail: str  # such as "mean", or the value that is counted
    cells: list[str]  # for each group, and then for all rows


def overview(subject: Subject) -> dict[str, Any] | None:
    """Few groups stand side by side. Many go down the page, in as many tables as the measures need."""
    n_rows, clusters = len(subject.labels), list(range(min(subject.n_clusters, _MOST_GROUPS)))
    if (subject.labels < 0).any():
        clusters.append(-1)
    inside = sparse.vstack([subject.members()[clusters], np.ones((1, n_rows))], format="csr")
    measures = [Measure("Rows", "", _counts(inside @ np.ones(n_rows))), *_measures(subject, clusters, inside)]
    if len(measures) == 1:
        return None
    count, measures = len(measures), measures[:_MOST_MEASURES]
    names = [*map(subject.cluster_title, clusters), "All rows"]
    labels = [f"{measure.column} {measure.detail}" for measure in measures]
    by_group = [[name, *(measure.cells[at] for measure in measures)] for at, name in enumerate(names)]
    is_across = len(clusters) <= _MOST_ACROSS and len(fitting(labels, by_group)) == 1
    parts = fitting(names, [[label, *measure.cells] for label, measure in zip(labels, measures, strict=True)])
    return {
        "clusters": clusters,
        "is_across": is_across,
        "tables": [measures] if is_across else [measures[part] for part in parts],
        "left_out": count - len(measures),
    }


def _measures(subject: Subject, clusters: list[int], inside: sparse.csr_array) -> Iterator[Measure]:
    if subject.ranks is not None:
        yield from _choices(subject.ranks, inside)
    distances = subject.places.distances(subject.labels) if subject.places else None
    if distances is not None and not subject.assignment.overlapping:
        yield Measure("Distance to centre", "mean km", _figures(_means(distances, inside), 10))
    if own := subject.cluster_table:
        for name in own.columns:
            if name not in own.sheet.hidden and not (subject.places and name in subject.places.centre_columns):
                cells = [shortened(own.text(name)[cluster]) if cluster >= 0 else "" for cluster in clusters]
                yield Measure(shortened(name), "", [*cells, ""])
    if subject.columns:
        weighted = [each.plain for each in subject.constraints if getattr(each.plain, "weights", None) is not None]
        summed = {getattr(each, "subject", "") for each in weighted}
        for name, reader in subject.columns.readers.items():
            yield from _of_column(subject.columns.table, name, reader, inside, name in summed)


def _choices(ranks: np.ndarray, inside: sparse.csr_array) -> Iterator[Measure]:
    rows = {str(rank): ranks == rank for rank in range(1, _MOST_RANKS + 1)}
    for detail, mask in (rows | {"lower": ranks > _MOST_RANKS, "none": ranks == 0}).items():
        if mask.any():
            yield Measure("Got choice", detail, _counts(inside @ mask))


def _of_column(table: Table, name: str, reader: Any, inside: sparse.csr_array, is_summed: bool) -> Iterator[Measure]:
    heading = shortened(name)
    if isinstance(reader, CategoryEncoder):
        spellings, marks = reader.marks(table)
        counts, keys = inside @ marks, reader.entries(table)[0].keys
        filled = [at for at in np.argsort(-marks.sum(axis=0), kind="stable").tolist() if keys[at]]
        if len(filled) > _MOST_VALUES:
            yield Measure(heading, "different values", _counts(counts[:, filled].sign().sum(axis=1)))
        if len(filled) <= 3 * _MOST_VALUES:
            for at in sorted(filled[:_MOST_VALUES], key=keys.__getitem__):
                yield Measure(heading, shortened(spellings[at]), _counts(counts[:, [at]].toarray().ravel()))
    elif isinstance(reader, DateEncoder):
        means = _means(reader.days(table), inside).tolist()
        yield Measure(heading, "mean", ["" if np.isnan(mean) else dates.written(round(mean)) for mean in means])
    elif isinstance(reader, NumericEncoder) and np.isfinite(values := numbers(table, name)).any():
        spread = float(np.nanstd(values))
        yield Measure(heading, "mean", _figures(_means(values, inside), spread))
        if is_summed:
            totals = inside @ np.nan_to_num(values)
            yield Measure(heading, "total", _figures(totals, spread if (totals % 1).any() else 100))


def _means(values: np.ndarray, inside: sparse.csr_array) -> np.ndarray:
    counts = inside @ np.isfinite(values)
    return inside @ np.nan_to_num(values) / np.where(counts, counts, np.nan)


def _counts(counts: np.ndarray) -> list[str]:
    return [f"{count:,.0f}" for count in counts]


def _figures(values: np.ndarray, spread: float) -> list[str]:
    """With the same number of decimals, so that they line up."""
    texts = ["" if np.isnan(value) else figure(value, spread) for value in values]
    if any("e" in text for text in texts):
        return texts
    decimals = max(len(text.partition(".")[2]) for text in texts)
    form = f"z{',' if any(',' in text for text in texts) else ''}.{decimals}f"
    return [text and format(value, form) for text, value in zip(texts, values, strict=True)]
