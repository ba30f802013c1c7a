"""How often each cluster holds each value of the ValueCounts parts. Only counts above 0 take memory."""

import numpy as np

from knowclust.compiled import in_place, inlined
from knowclust.postprocess.local_search.state import Rows


def recount(rows: Rows, labels: np.ndarray, totals: np.ndarray) -> None:
    """Count from these labels, and add to `totals`, which are quantities x clusters."""
    if len(rows.scores):
        rows.cells[:] = 0
        _count(rows, labels, totals)


@in_place
def _count(rows: Rows, labels: np.ndarray, totals: np.ndarray) -> None:
    for node in range(len(labels)):
        for quantity in range(len(totals)):
            if rows.columns[quantity] >= 0:
                change = total_change(rows, rows.columns[quantity], labels[node], node, len(labels))
                totals[quantity, labels[node]] += change
        tally(rows, node, labels[node], 1)


@inlined
def total_change(rows: Rows, column: int, cluster: int, entering: int, leaving: int) -> float:
    """What a cluster's total gains if one node enters and another leaves. Either may be nobody."""
    starts, entries, change = rows.value_starts, rows.values, 0.0
    new, old = starts[column, entering], starts[column, leaving]
    new_end, old_end = starts[column, entering + 1], starts[column, leaving + 1]
    while new < new_end or old < old_end:  # both lists are sorted by value
        comes = old == old_end or (new < new_end and entries[new, 0] <= entries[old, 0])
        value, amount = entries[new if comes else old, 0], 0
        if comes:
            amount, new = entries[new, 1], new + 1
        if old < old_end and entries[old, 0] == value:
            amount, old = amount - entries[old, 1], old + 1
        if amount:
            count = rows.cells[_slot(rows.cells, value * len(rows.starts) + cluster), 1]
            change += rows.scores[column, count + amount] - rows.scores[column, count]
    return change


@inlined
def tally(rows: Rows, node: int, cluster: int, sign: int) -> None:
    """Add a node's values to a cluster's counts or, with a sign of -1, take them away."""
    cells, entries = rows.cells, rows.values
    for column in range(len(rows.value_starts)):
        for entry in range(rows.value_starts[column, node], rows.value_starts[column, node + 1]):
            key = entries[entry, 0] * len(rows.starts) + cluster
            slot = _slot(cells, key)
            cells[slot, 0] = key
            cells[slot, 1] += sign * entries[entry, 1]
            if cells[slot, 1] == 0:
                _close_gap(cells, slot)


@inlined
def _slot(cells: np.ndarray, key: int) -> int:
    """Where the key is, or else the free slot where it would go."""
    last = len(cells) - 1
    slot = np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) & last
    while cells[slot, 1] and cells[slot, 0] != key:
        slot = (slot + 1) & last
    return int(slot)


@inlined
def _close_gap(cells: np.ndarray, freed: int) -> None:
    """A free slot ends a search, so the keys just after it are put in again."""
    slot = (freed + 1) & (len(cells) - 1)
    while cells[slot, 1]:
        key, count = cells[slot, 0], cells[slot, 1]
        cells[slot, 1] = 0
        place = _slot(cells, key)
        cells[place, 0], cells[place, 1] = key, count
        slot = (slot + 1) & (len(cells) - 1)
