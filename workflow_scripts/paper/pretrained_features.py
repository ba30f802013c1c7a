"""SCAN-LK and k-means on given features, with and without pairs."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, METHOD, NMI, SECONDS, count_key
from knowclust.experiments.paper.table import PaperTable


def draw(item: Item) -> PaperTable:
    return compare(item, item.runs(), keys=[count_key("Pairs"), METHOD], metrics=[ACC, NMI, SECONDS])
