"""SCAN-LK and k-means on given features, with and without pairs."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, NMI, SECONDS
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> PaperTable:
    return compare(item, item.runs(), {"count": "Pairs", "method": "Method"}, [ACC, NMI, SECONDS])
