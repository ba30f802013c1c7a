"""NMI and ACC of each method (Tables 4.4, 5.1 and A.4)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, METHOD, NMI
from knowclust.experiments.paper.table import PaperTable


def draw(item: Item) -> PaperTable:
    return compare(item, item.runs(), keys=[METHOD], metrics=[NMI, ACC])
