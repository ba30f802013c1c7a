"""The table of clusters: their sizes and shares, against the bounds on them."""

from typing import Any

import numpy as np

from knowclust.constraints import Share, Size
from knowclust.constraints.ranges import ALLOWANCE, range_words
from knowclust.report.clustering.report_input import ReportInput
from knowclust.wording import counted

MOST_CLUSTERS = 200
MOST_COLUMNS = 8
_IN_VIEW = 10


def bounds_table(subject: ReportInput) -> dict[str, Any]:
    """A column for the size, and one for each Size with weights and each Share. Broken bounds are the last cut."""
    sizes = subject.assignment.totals()
    low, high = np.zeros(len(sizes)), np.full(len(sizes), np.inf)
    size_sources, groups = [], []
    for single, constraint in zip(subject.starts.tolist(), subject.constraints, strict=False):
        if isinstance(constraint, Size) and constraint.weights is None:
            low, high = np.maximum(low, constraint.min), np.minimum(high, constraint.max)
            size_sources.append(subject.source(single))
        elif isinstance(constraint, Size | Share):
            groups.append((single, constraint))
    groups.sort(key=lambda group: bool(subject.report.satisfied[group[0]]))

    columns = [_amounts("Rows", ", ".join(filter(None, size_sources[:3])), sizes, low, high)]
    for single, constraint in sorted(groups[: MOST_COLUMNS - 1], key=lambda group: group[0]):
        columns.append(_group_column(subject, constraint, subject.source(single), sizes))
    broken = np.any([[bool(cell["fault"]) for cell in column["cells"]] for column in columns], axis=0)
    scrolls = len(sizes) > _IN_VIEW
    return {
        "columns": columns,
        "clusters": np.argsort(~broken & scrolls, kind="stable")[:MOST_CLUSTERS].tolist(),
        "scrolls": scrolls,
        "broken_first": scrolls and broken.any(),
        "columns_left_out": len(groups) + 1 - len(columns),
        "bounded": bool(size_sources or groups),
        "n_empty": int((sizes == 0).sum()),
    }


def _group_column(subject: ReportInput, constraint: Size | Share, source: str, sizes: np.ndarray) -> dict[str, Any]:
    if isinstance(constraint, Share):
        return _shares(constraint, source, subject.assignment.totals(constraint.mask), sizes)
    totals = subject.assignment.totals(constraint.weights)
    members = counted(constraint.point_weights(len(subject.labels)).sum(), "row")
    heading = f"Members of a group of {members}" if constraint.counts_points else "Total weight"
    return _amounts(heading, source, totals, np.full(len(sizes), constraint.min), np.full(len(sizes), constraint.max))


def _amounts(heading: str, source: str, totals: np.ndarray, low: np.ndarray, high: np.ndarray) -> dict[str, Any]:
    words = [range_words(a, b) if a > 0 or b < np.inf else "" for a, b in zip(low, high, strict=True)]
    alike = len(set(words)) == 1
    under, over = totals < low * (1 - ALLOWANCE), totals > high * (1 + ALLOWANCE)
    cells = [
        {"value": f"{total:,.9g}", "detail": "" if alike else bound, **bar}
        for total, bound, bar in zip(totals, words, _bars(totals, low, high, under, over), strict=True)
    ]
    return {"heading": heading, "bound": words[0] if alike else "", "source": source, "cells": cells}


def _shares(share: Share, source: str, members: np.ndarray, sizes: np.ndarray) -> dict[str, Any]:
    values = members / np.maximum(sizes, 1)
    under, over = members < (share.min - ALLOWANCE) * sizes, members > (share.max + ALLOWANCE) * sizes
    low, high = np.full(len(sizes), share.min), np.full(len(sizes), share.max if share.max < 1 else np.inf)
    cells = [
        {"value": f"{value:.1%}" if size else "empty", "detail": f"{count:,.0f} of {size:,}" if size else "", **bar}
        for value, count, size, bar in zip(values, members, sizes, _bars(values, low, high, under, over), strict=True)
    ]
    return {
        "heading": f"Share of a group of {counted(share.mask.sum(), 'row')}",
        "bound": range_words(100 * share.min, 100 * share.max, most=100, unit="%"),
        "source": source,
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
