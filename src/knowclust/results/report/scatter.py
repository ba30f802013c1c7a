"""The map: which rows it shows, and where on the page each one goes."""

from typing import Any

import numpy as np

from knowclust.results.report.colours import colours
from knowclust.results.report.layout import place_names
from knowclust.results.report.places import Places, flattened
from knowclust.results.report.projection import cost_features, project
from knowclust.results.report.subject import Subject
from knowclust.wording import counted

MOST_ROWS = 4000
_MOST_MOVED = 150
_FOR_SMALL_CLUSTERS = 1000
_WIDTH, _HEIGHT, _MARGIN = 800, 520, 24
_TALLEST, _LOWEST = 680, 240
_LONGEST_LABEL = 16


def scatter(subject: Subject) -> dict[str, Any] | None:
    rows = _sample(subject)
    view = _of_places(subject, subject.places, rows) if subject.places else _of_features(subject, rows)
    if view is None:
        return None
    rows, places, centres = view.pop("rows"), view.pop("places"), view.pop("centres", {})
    labels, moved = subject.labels[rows], subject.moved[rows]
    clusters: list[dict[str, Any]] = []
    # The largest go first, so that they hide no small one.
    for cluster in sorted({*labels.tolist(), *centres}, key=lambda cluster: (-np.sum(labels == cluster), cluster)):
        own, name = labels == cluster, subject.cluster_name(cluster)
        layers = {
            layer: [(*place, _tip(subject, row)) for place, row in zip(places[mask].tolist(), rows[mask], strict=True)]
            for layer, mask in (("stayed", own & ~moved), ("moved", own & moved))
        }
        name = name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
        anchor = centres[cluster] if cluster in centres else np.median(places[own], axis=0).astype(int).tolist()
        clusters.append({"number": cluster, "name": name, "anchor": anchor, "has_centre": cluster in centres, **layers})
    fonts = (14, 24) if subject.n_clusters <= 30 else (11, 17)  # on a desk and on a phone, where the map shrinks
    if subject.n_clusters <= 30 and all(len(each["name"]) <= 3 or each["number"] < 0 for each in clusters):
        fonts = (20, 28)
    place_names([each for each in clusters if each["number"] >= 0], fonts, (_WIDTH, view["height"]))
    return view | {
        "width": _WIDTH,
        "fonts": fonts,
        "radius": round(float(np.clip(100 / np.sqrt(len(rows)), 2.6, 7)), 1),
        "clusters": clusters,
        "colours": colours(places, labels),
        "has_moved": subject.moved.any(),
        "has_centres": bool(centres),
    }


def _of_features(subject: Subject, rows: np.ndarray) -> dict[str, Any] | None:
    table = subject.cost if subject.X is None else subject.X
    if table is None:
        return None
    places, n_axes = project(cost_features(table[rows]) if subject.X is None else table[rows], subject.labels[rows])
    if not n_axes:
        return None
    what = "scores" if subject.X is None else "features"
    note = f"A flat view of the {what}. Clusters that overlap here may be apart in other directions."
    if n_axes == 1:
        places[:, 1] = np.random.default_rng(0).random(len(rows))
        note = f"The {what} vary in one direction only, left to right. Heights are random, to keep rows apart."
    near, n_far = _pulled_in(places, places[:0])
    steps = np.array([_WIDTH, _HEIGHT]) - 2 * _MARGIN
    pixels = _on_page(near, steps / np.maximum(np.ptp(near, axis=0), 1e-300), _HEIGHT)
    notes = [note, *_notes(subject, rows, n_far)]
    return {"rows": rows, "places": pixels, "height": _HEIGHT, "scale": None, "notes": notes}


def _of_places(subject: Subject, found: Places, sample: np.ndarray) -> dict[str, Any] | None:
    """A kilometre is as long to the north as to the east."""
    is_blank, fixed = np.isnan(found.rows[:, 0]), np.flatnonzero(~np.isnan(found.centres[:, 0]))
    if not len(rows := sample[~is_blank[sample]]):
        return None
    flat, remark = flattened(np.vstack([found.rows[rows], found.centres[fixed]]))
    near, n_far = _pulled_in(flat[: len(rows)], flat[len(rows) :])
    extent = np.maximum(np.ptp(near, axis=0), 0.01)
    margins = 4 * _MARGIN  # with room for the scale and for names
    per_km = min((np.array([_WIDTH, _TALLEST]) - margins) / extent)
    height = max(round(per_km * extent[1]) + margins, _LOWEST)
    pixels = _on_page(near, per_km, height)
    most = _WIDTH / 5 / per_km
    km = max(length for length in np.array([1, 2, 5]) * 10 ** np.floor(np.log10(most)) if length <= most * 1.001)
    notes = [remark, *_notes(subject, sample, n_far)]
    if is_blank.any():
        notes.append(f"It leaves out {counted(is_blank.sum(), 'row')} with no place.")
    return {
        "rows": rows,
        "places": pixels[: len(rows)],
        "centres": dict(zip(fixed.tolist(), pixels[len(rows) :].tolist(), strict=True)),
        "height": height,
        "scale": {"length": round(km * per_km, 1), "words": f"{km:,g} km" if km >= 1 else f"{1000 * km:g} m"},
        "notes": notes,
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


def _pulled_in(places: np.ndarray, fixed: np.ndarray) -> tuple[np.ndarray, int]:
    """Both together, and how many rows lay so far out that they were pulled in to the edge."""
    low, high = np.quantile(places, [0.01, 0.99], axis=0)
    reach = np.where(high > low, high - low, np.inf)
    low, high = np.vstack([low - reach, fixed]).min(axis=0), np.vstack([high + reach, fixed]).max(axis=0)
    near = np.clip(places, low, high)
    return np.vstack([near, fixed]), int((near != places).any(axis=1).sum())


def _on_page(places: np.ndarray, factor: Any, height: int) -> np.ndarray:
    """Whole pixels, counted from the top left."""
    middle = places.min(axis=0) + np.ptp(places, axis=0) / 2
    return ((places - middle) * factor * [1, -1] + [_WIDTH / 2, height / 2]).round().astype(int)


def _tip(subject: Subject, row: int) -> str:
    tip = f"{subject.name(row)}: {subject.place_of(row)}"
    if subject.before is not None and subject.moved[row]:
        tip += f", moved from {subject.cluster_name(subject.before[row])}"
    return tip


def _notes(subject: Subject, rows: np.ndarray, n_far: int) -> list[str]:
    notes = []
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
