"""The clusters in the user's words: what sets them apart or how alike they are, and who is in them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from knowclust.report.clustering.report_input import ReportInput

if TYPE_CHECKING:
    from knowclust.description import Description

MOST_PORTRAITS, MOST_LINES, MOST_MEMBERS = 60, 40, 600


def portraits(description: "Description | None") -> dict[str, Any] | None:
    if description is None or not any(entry["sets_apart"] or entry["typical"] for entry in description.clusters):
        return None
    entries = [entry for entry in description.clusters if entry["size"]]
    return {"count": len(entries), "entries": entries[:MOST_PORTRAITS]}


def likeness(description: "Description | None") -> dict[str, Any] | None:
    if description is None or description.lines is None or description.lines.empty:
        return None
    entries = description.worded_lines(MOST_LINES)
    end = 1.08 * max(1, *(entry["ratio"] for entry in entries))
    bars = [entry | {"length": round(100 * entry["ratio"] / end, 1)} for entry in entries]
    return {"count": len(description.lines), "entries": bars, "chance": round(100 - 100 / end, 1)}


def members(subject: ReportInput) -> list[dict[str, Any]]:
    """For a table that is small enough to print."""
    if len(subject.labels) > MOST_MEMBERS:
        return []
    inside = subject.assignment.members
    masks = {cluster: inside[:, cluster] for cluster in np.flatnonzero(inside.any(axis=0)).tolist()}
    masks[-1] = subject.labels < 0
    return [
        {"cluster": cluster, "names": list(map(subject.name, np.flatnonzero(mask).tolist()))}
        for cluster, mask in masks.items()
        if mask.any()
    ]
