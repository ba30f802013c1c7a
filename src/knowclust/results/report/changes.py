"""What the knowledge changed: the rows that moved, and what that cost."""

from typing import Any

import numpy as np
from scipy import sparse

from knowclust.results.report.subject import Subject

MOST_LISTED = 500
_CHUNK_ENTRIES = 2**20


def moves(subject: Subject) -> dict[str, Any] | None:
    if subject.before is None:
        return None
    rows = np.flatnonzero(subject.moved)
    extra = None
    if subject.cost is not None:
        extra = subject.cost[rows, subject.labels[rows]] - subject.cost[rows, subject.before[rows]]
    listed = np.arange(len(rows)) if extra is None else np.argsort(-extra, kind="stable")
    entries = [
        {
            "name": subject.name(int(rows[at])),
            "origin": subject.cluster_name(subject.before[rows[at]]),
            "target": subject.clusters_of(rows[at]),
            "extra": "" if extra is None else _number(extra[at]),
        }
        for at in listed[:MOST_LISTED]
    ]
    share = len(rows) / len(subject.labels)
    return {"count": len(rows), "share": _percent(share), "entries": entries, "priced": extra is not None}


def prices(subject: Subject) -> list[dict[str, str]]:
    """Each measure of cost that the arguments allow, without the knowledge and with it."""
    lines = []
    if subject.cost is not None:
        placed = np.flatnonzero(subject.labels >= 0)
        chosen = subject.assignment.members if subject.assignment.overlapping else (placed, subject.labels[placed])
        floor, total = subject.cost.min(axis=1)[placed].sum(dtype=float), subject.cost[chosen].sum(dtype=float)
        lines.append(_price("Assignment cost", "against every row in its cheapest cluster", floor, total))
    free = None if subject.is_next_round else subject.before
    if subject.X is not None and free is not None and min(free.min(), subject.labels.min()) >= 0:
        spreads = (_spread(subject.X, labels, subject.n_clusters) for labels in (free, subject.labels))
        lines.append(_price("Spread within clusters", "squared distances from the rows to their centres", *spreads))
    if subject.report.soft_cost:
        added = _number(subject.report.soft_cost)
        lines.append({"name": "Soft constraints", "meaning": "the weights of the broken ones", "added": added})
    return lines


def _price(name: str, meaning: str, without: float, total: float) -> dict[str, str]:
    change = total - without
    relative = f" ({_percent(abs(change) / without)})" if without > 0 and change else ""
    return {
        "name": name,
        "meaning": f"{meaning}: from {_number(without)} to {_number(total)}",
        "added": f"{'+' if change > 0 else ''}{_number(change)}{relative}",
    }


def _spread(X: Any, labels: np.ndarray, n_clusters: int) -> float:
    """The k-means objective, in chunks, so that large data is never copied whole."""
    is_sparse = sparse.issparse(X)
    step = len(labels) if is_sparse else _CHUNK_ENTRIES // max(X.shape[1], 1) + 1
    squares, sums = 0.0, 0
    for start in range(0, len(labels), step):
        own = labels[start : start + step]
        # Measuring from one of the rows keeps a large offset from swamping the differences.
        chunk = X.astype(float) if is_sparse else np.subtract(X[start : start + step], X[0], dtype=float)
        values = chunk.data if is_sparse else chunk.ravel("K")
        squares += values @ values
        sums += sparse.csc_array((np.ones(len(own)), own, np.arange(len(own) + 1)), (n_clusters, len(own))) @ chunk
    sizes = np.maximum(np.bincount(labels, minlength=n_clusters), 1)
    return max(float(squares - np.sum((sums * sums) / sizes[:, None])), 0.0)


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def _percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:,.1%}"
