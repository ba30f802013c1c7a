"""The recorded runs that rest on another pretraining than the stored one."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, NMI, UNSATISFIED
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> PaperTable:
    return compare(item, item.runs(), {"count": "Constraints", "method": "Method"}, [NMI, ACC, UNSATISFIED])
