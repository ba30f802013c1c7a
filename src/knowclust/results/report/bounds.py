"""The table of clusters: their sizes, shares and means, against the bounds on them."""

from typing import Any

import numpy as np

from knowclust.constraints import Mean, Share, Size, Soft
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.ranges import ALLOWANCE, figure, range_words
from knowclust.results.report.subject import Subject
from knowclust.wording import counted

MOST_CLUSTERS = 200
MOST_COLUMNS, _SIDE_BY_SIDE = 24, 6
_IN_VIEW = 30


def bounds_table(subject: Subject) -> dict[str, Any]:
    """A column for the size, and one for each other Size, Share and Mean. Broken bounds are the last cut."""
    sizes = subject.assignment.totals()
    plain, plain_at, groups = [], [], []
    for single, constraint in zip(subject.starts.tolist(), subject.constraints, strict=False):
        if isinstance(constraint, Size) and constraint.weights is None:
            plain.append(constraint)
            plain_at.append(single)
        elif isinstance(constraint.plain, Size | Share | Mean):
            groups.append((single, constraint))
    groups.sort(key=lambda group: bool(subject.report.satisfied[group[0]]))

    sources = ", ".join(filter(None, subject.sources(plain_at[:3])))
    columns: list[dict[str, Any]] = [_amounts("Rows", sizes, plain) | {"source": sources, "soft": False}]
    for single, constraint in sorted(groups[: MOST_COLUMNS - 1], key=lambda group: group[0]):
        soft = isinstance(constraint, Soft)
        column = _column(subject, constraint.plain, sizes)
        columns.append(column | {"source": subject.sources([single])[0], "soft": soft})
    broken = np.any([[bool(cell["fault"]) for cell in column["cells"]] for column in columns], axis=0)
    is_folded = len(sizes) > _IN_VIEW
    listed = np.argsort(~broken & is_folded, kind="stable")[:MOST_CLUSTERS].tolist()
    return {
        "tables": [columns[start : start + _SIDE_BY_SIDE] for start in range(0, len(columns), _SIDE_BY_SIDE)],
        "clusters": {"count": len(listed), "entries": listed},
        "in_view": _IN_VIEW,
        "broken_first": is_folded and broken.any(),
        "columns_left_out": len(groups) + 1 - len(columns),
        "bounded": bool(plain or groups),
        "n_empty": int((sizes == 0).sum()),
    }


def _column(subject: Subject, bound: Any, sizes: np.ndarray) -> dict[str, Any]:
    if isinstance(bound, Share):
        return _shares(bound, subject.assignment.totals(bound.mask), sizes)
    if isinstance(bound, Mean):
        return _means(bound, subject.assignment, sizes)
    if bound.weights is None:
        heading = "Rows"
    elif not bound.counts_points:
        heading = f"Total {bound.subject or 'weight'}"
    elif bound.subject:
        heading = f"Rows with {bound.subject}"
    else:
        heading = f"Members of a group of {counted(bound.weights.sum(), 'row')}"
    return _amounts(heading, subject.assignment.totals(bound.weights), [bound])


def _amounts(heading: str, totals: np.ndarray, bounds: list[Size]) -> dict[str, Any]:
    """The bounds are on the same totals, so they are shown as one."""
    low, high = np.zeros(len(totals)), np.full(len(totals), np.inf)
    may_be_zero = np.ones(len(totals), bool)
    for bound in bounds:
        low, high = np.maximum(low, bound.min), np.minimum(high, bound.max)
        may_be_zero &= (bound.min == 0) | bound.or_zero
    words = [
        ("0 or " if zero and a else "") + range_words(a, b) if a > 0 or b < np.inf else ""
        for a, b, zero in zip(low, high, may_be_zero, strict=True)
    ]
    alike = len(set(words)) == 1
    under, over = np.zeros((2, len(totals)), bool)
    for too_small, too_large in (bound.past_bounds(totals) for bound in bounds):
        under, over = under | too_small, over | too_large
    cells = [
        {"value": figure(total, 9), "detail": "" if alike else limits, **bar}
        for total, limits, bar in zip(totals, words, _bars(totals, low, high, under, over), strict=True)
    ]
    return {"heading": heading, "bound": words[0] if alike else "", "cells": cells}


def _means(mean: Mean, assignment: Assignment, sizes: np.ndarray) -> dict[str, Any]:
    values, outside = assignment.totals(mean.values) / np.maximum(sizes, 1), mean.outside(assignment)
    # A mean has no natural zero, so its bars start a little below all that is shown.
    shown = np.append(values[sizes > 0], [limit for limit in (mean.min, mean.max) if np.isfinite(limit)])
    start = shown.min() - (np.ptp(shown) / 2 or 1)
    low, high = np.full(len(sizes), max(mean.min - start, 0)), np.full(len(sizes), mean.max - start)
    under = outside & (values < mean.min)
    bars = _bars(np.where(sizes, values - start, 0), low, high, under, outside & ~under)
    cells = [
        {"value": _mean_words(value, mean, out) if size else "empty", "detail": "", **bar}
        for value, size, out, bar in zip(values, sizes, outside, bars, strict=True)
    ]
    bound = range_words(mean.min, mean.max, least=-np.inf)
    return {"heading": f"Mean {mean.subject or 'value'}", "bound": bound, "cells": cells}


def _mean_words(value: float, mean: Mean, is_outside: bool) -> str:
    """Short, unless rounding would hide that it is past its bound."""
    looks_inside = mean.min <= float(f"{value:.4g}") <= mean.max
    return f"{value:z,.{9 if abs(value) >= 1000 or looks_inside == is_outside else 4}g}"


def _shares(share: Share, members: np.ndarray, sizes: np.ndarray) -> dict[str, Any]:
    values = members / np.maximum(sizes, 1)
    under, over = members < (share.min - ALLOWANCE) * sizes, members > (share.max + ALLOWANCE) * sizes
    low, high = np.full(len(sizes), share.min), np.full(len(sizes), share.max if share.max < 1 else np.inf)
    cells = [
        {"value": f"{value:.1%}" if size else "empty", "detail": f"{count:,.0f} of {size:,}" if size else "", **bar}
        for value, count, size, bar in zip(values, members, sizes, _bars(values, low, high, under, over), strict=True)
    ]
    group = f"with {share.subject}" if share.subject else f"of a group of {counted(share.mask.sum(), 'row')}"
    return {
        "heading": f"Share {group}",
        "bound": range_words(100 * share.min, 100 * share.max, most=100, unit="%", digits=4),
        "cells": cells,
    }


def _bars(
    values: np.ndarray, low: np.ndarray, high: np.ndarray, under: np.ndarray, over: np.ndarray
) -> list[dict[str, Any]]:
    """Lengths as percentages of the cell. A bound far above every value runs off its end."""
    reach = max(values.max(), low.max())
    end = 1.08 * max(reach, high[high <= 3 * reach].max(initial=0)) or 1.0
    lengths, starts, stops = (np.minimum(100 * array / end, 100).round(1).tolist() for array in (values, low, high))
    return [
        {
            "length": lengths[cluster],
            "band": (starts[cluster], round(100 - stops[cluster], 1))
            if low[cluster] or high[cluster] < np.inf
            else None,
            "fault": "too low" if under[cluster] else "too high" if over[cluster] else "",
        }
        for cluster in range(len(values))
    ]
