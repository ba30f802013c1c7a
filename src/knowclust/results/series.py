"""Long runs of numbered columns, such as pixels and embeddings, which nobody reads one by one."""

import re
from collections import defaultdict

from knowclust.tables import Table

_FEWEST = 10
_MOST_READABLE = 60  # numbered columns of whole numbers, such as a survey's q1 to q30


def series_among(table: Table, names: list[str]) -> list[list[str]]:
    """Numeric columns whose names differ only in their digits, in the order of those numbers."""
    by_stem = defaultdict(list)
    for name in names:
        by_stem[re.sub(r"\d+", "0", name)].append(name)
    return [
        sorted(run, key=lambda name: list(map(int, re.findall(r"\d+", name))))
        for run in by_stem.values()
        if len(run) >= _FEWEST and all(map(table.is_numeric, run))
    ]


def is_embedding(table: Table, series: list[str]) -> bool:
    return len(series) > _MOST_READABLE or all((table.column(name).numbers % 1 > 0).any() for name in series)
