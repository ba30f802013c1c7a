"""NMI and ACC of each method at each number of pairs (Tables 4.2 and 4.3)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, NMI
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> PaperTable:
    return compare(item, item.runs(), {"count": "Pairs", "method": "Method"}, [NMI, ACC])
