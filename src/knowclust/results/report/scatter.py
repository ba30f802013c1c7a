"""The map: which rows it shows, and where on the page each one goes."""

from typing import Any

import numpy as np

from knowclust.results.report.projection import cost_features, project
from knowclust.results.report.subject import Subject
from knowclust.wording import counted

MOST_ROWS = 4000
_MOST_MOVED = 150
_FOR_SMALL_CLUSTERS = 1000
_WIDTH, _HEIGHT, _MARGIN = 800, 520, 24
_LONGEST_LABEL, _HALF_LETTER = 16, 9
_NUMBER_ROOM = (24, 18)  # a cluster's number that is nearer to another shows only when the cluster is chosen


def scatter(subject: Subject) -> dict[str, Any] | None:
    table = subject.cost if subject.X is None else subject.X
    if table is None:
        return None
    rows = _sample(subject)
    labels = subject.labels[rows]
    features = cost_features(table[rows]) if subject.X is None else table[rows]
    places, n_axes = project(features, labels)
    if not n_axes:
        return None
    if n_axes == 1:
        places[:, 1] = np.random.default_rng(0).random(len(rows))
    places, n_far = _on_page(places)

    clusters: list[dict[str, Any]] = []
    numbered = np.empty((0, 2))
    # The largest go first, so that they hide no small one.
    for cluster in sorted(np.unique(labels).tolist(), key=lambda cluster: -np.sum(labels == cluster)):
        own, moved = labels == cluster, subject.moved[rows]
        middle = np.median(places[own], axis=0).astype(int)
        name = subject.cluster_name(cluster)
        name = name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
        middle[0] = np.clip(middle[0], _HALF_LETTER * len(name), _WIDTH - _HALF_LETTER * len(name))
        crowded = (abs(numbered - middle) < _NUMBER_ROOM).all(axis=1).any()
        numbered = numbered if crowded else np.vstack([numbered, middle])
        layers = {
            layer: [(*place, _tip(subject, row)) for place, row in zip(places[mask].tolist(), rows[mask], strict=True)]
            for layer, mask in (("stayed", own & ~moved), ("moved", own & moved))
        }
        clusters.append({"number": cluster, "name": name, "middle": middle, "crowded": crowded, **layers})
    return {
        "width": _WIDTH,
        "height": _HEIGHT,
        "radius": round(float(np.clip(110 / np.sqrt(len(rows)), 2.6, 7)), 1),
        "clusters": clusters,
        "has_moved": subject.moved.any(),
        "notes": _notes(subject, rows, n_axes, n_far),
    }


def _sample(subject: Subject) -> np.ndarray:
    """A random sample, in which moved rows and small clusters are sure of a place."""
    n_rows = len(subject.labels)
    if n_rows <= MOST_ROWS:
        return np.arange(n_rows)
    order = np.random.default_rng(0).permutation(n_rows)
    labels = (subject.labels[order] + 1).astype(np.min_scalar_type(subject.n_clusters))  # noise is -1
    sizes = np.bincount(labels)
    rank = np.arange(n_rows) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    sure = np.zeros(n_rows, bool)
    sure[np.argsort(labels, kind="stable")[rank < np.clip(_FOR_SMALL_CLUSTERS // len(sizes), 1, 30)]] = True
    sure[np.flatnonzero(subject.moved[order])[:_MOST_MOVED]] = True
    return np.sort(order[np.argsort(~sure, kind="stable")[:MOST_ROWS]])


def _on_page(places: np.ndarray) -> tuple[np.ndarray, int]:
    """Whole pixels, and how many rows lay so far out that they were pulled in to the edge."""
    low, high = np.quantile(places, [0.01, 0.99], axis=0)
    reach = np.where(high > low, high - low, np.inf)
    near = np.clip(places, low - reach, high + reach)
    unit = (near - near.min(axis=0)) / np.maximum(np.ptp(near, axis=0), np.finfo(float).tiny)
    unit[:, 1] = 1 - unit[:, 1]
    pixels = _MARGIN + unit * [_WIDTH - 2 * _MARGIN, _HEIGHT - 2 * _MARGIN]
    return pixels.round().astype(int), int((near != places).any(axis=1).sum())


def _tip(subject: Subject, row: int) -> str:
    tip = f"{subject.name(row)}: {subject.place_of(row)}"
    if subject.before is not None and subject.moved[row]:
        tip += f", moved from {subject.cluster_name(subject.before[row])}"
    return tip


def _notes(subject: Subject, rows: np.ndarray, n_axes: int, n_far: int) -> list[str]:
    what = "scores" if subject.X is None else "features"
    if n_axes == 1:
        notes = [f"The {what} vary in one direction only, left to right. Heights are random, to keep rows apart."]
    else:
        notes = [f"A flat view of the {what}. Clusters that overlap here may be apart in other directions."]
    if len(rows) < len(subject.labels):
        shown = f"It shows a sample of {len(rows):,} of the {len(subject.labels):,} rows"
        if subject.moved.any():
            shown += f", with {subject.moved[rows].sum():,} of the {subject.moved.sum():,} that moved"
        notes.append(f"{shown}.")
    if n_far:
        notes.append(f"The edge holds {counted(n_far, 'row')} from far outside.")
    if subject.assignment.overlapping:
        notes.append("A row in several clusters is drawn in its cheapest.")
    return notes
