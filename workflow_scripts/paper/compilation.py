"""SDD sizes and compilation times, averaged over clauses (Tables 5.3 and A.8)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import SOLVER_SECONDS, Metric, with_metrics
from knowclust.experiments.paper.item import Item

METRICS = [
    Metric("sdd_size", "SDD size", decimals=1),
    SOLVER_SECONDS,
    Metric("plain_size", "Size, not minimised", decimals=1),
    Metric("plain_seconds", "Time (s), not minimised"),
]


def draw(item: Item) -> PaperTable:
    runs = item.runs()
    runs = runs.assign(details=[details["clauses"] for details in runs["details"]]).explode("details")
    clauses = with_metrics(runs, list(runs["details"]))
    clauses["variant"] = clauses["knowledge"].replace(item.options["lengths"])
    return compare(item, clauses, {"variant": "Clauses", "method": "Method"}, METRICS)
