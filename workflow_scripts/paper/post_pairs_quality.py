"""NMI and ACC of each method at each number of pairs (Tables 4.2 and 4.3)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, METHOD, NMI, count_key
from knowclust.experiments.paper.table import PaperTable


def draw(item: Item) -> PaperTable:
    return compare(item, item.runs(), keys=[count_key("Pairs"), METHOD], metrics=[NMI, ACC])
