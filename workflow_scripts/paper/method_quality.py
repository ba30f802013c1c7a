"""NMI and ACC of each method (Tables 4.4, 5.1 and A.4)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, NMI
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> PaperTable:
    return compare(item, item.runs(), {"method": "Method"}, [NMI, ACC])
