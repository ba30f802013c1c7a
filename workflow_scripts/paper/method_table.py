"""The table that any experiment of a user's gets."""

from knowclust.report.comparison import compare
from knowclust.report.item import Item
from knowclust.report.quantities import ACC, ARI, KNOWLEDGE, METHOD, NMI, SECONDS, UNSATISFIED, count_key
from knowclust.report.table import Table


def draw(item: Item) -> Table:
    baseline, runs = item.baseline()
    kinds = {run.knowledge for run in item.runs()} - {None}
    keys = [*([KNOWLEDGE] if len(kinds) > 1 else []), *([count_key()] if kinds else []), METHOD]
    metrics = [NMI, ACC, ARI, *([UNSATISFIED] if kinds else []), SECONDS]
    return compare(item, runs, keys=keys, metrics=metrics, tested=[NMI, ACC], baseline=baseline)
