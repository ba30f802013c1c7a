"""The table that any experiment of a user's gets."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, ARI, KNOWLEDGE, METHOD, NMI, SECONDS, UNSATISFIED, count_key
from knowclust.experiments.paper.table import PaperTable


def draw(item: Item) -> PaperTable:
    baseline, runs = item.baseline()
    kinds = {run.knowledge for run in item.runs()} - {None}
    keys = [*([KNOWLEDGE] if len(kinds) > 1 else []), *([count_key()] if kinds else []), METHOD]
    metrics = [NMI, ACC, ARI, *([UNSATISFIED] if kinds else []), SECONDS]
    return compare(item, runs, keys=keys, metrics=metrics, tested=[NMI, ACC], baseline=baseline)
