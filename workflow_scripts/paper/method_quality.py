"""NMI and ACC of each method (Tables 4.4, 5.1 and A.4)."""

from knowclust.report.comparison import compare
from knowclust.report.item import Item
from knowclust.report.quantities import ACC, METHOD, NMI
from knowclust.report.table import Table


def draw(item: Item) -> Table:
    return compare(item, item.runs(), keys=[METHOD], metrics=[NMI, ACC])
