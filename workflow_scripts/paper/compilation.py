"""SDD sizes and compilation times, averaged over clauses (Tables 5.3 and A.8)."""

from dataclasses import replace

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import METHOD, SOLVER_SECONDS, Key, Metric
from knowclust.experiments.paper.table import PaperTable

METRICS = [
    Metric("sdd_size", "SDD size", decimals=1),
    SOLVER_SECONDS,
    Metric("plain_size", "Size, not minimised", decimals=1),
    Metric("plain_seconds", "Time (s), not minimised"),
]


def draw(item: Item) -> PaperTable:
    length = Key("variant", "Clauses", lambda run: item.options["lengths"].get(run.knowledge, str(run.knowledge)))
    clauses = [replace(run, metrics=clause) for run in item.runs() for clause in run.details["clauses"]]
    return compare(item, clauses, keys=[length, METHOD], metrics=METRICS)
