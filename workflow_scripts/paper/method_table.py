"""The table that any experiment of a user's gets."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, ARI, NMI, SECONDS, UNSATISFIED, own_metrics
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> PaperTable:
    runs = item.runs()
    kinds = set(runs["knowledge"]) - {""}
    keys = ({"knowledge": "Knowledge"} if len(kinds) > 1 else {}) | ({"count": "Constraints"} if kinds else {})
    metrics = [NMI, ACC, ARI, *([UNSATISFIED] if kinds else []), *own_metrics(runs), SECONDS]
    return compare(item, runs, keys | {"method": "Method"}, metrics, tested=[NMI, ACC])
