"""Methods that learn from constraints, against each other and against a baseline (Tables A.5 to A.7)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, NMI, SECONDS, UNSATISFIED
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> PaperTable:
    keys = {"count": item.options.get("count_title", "Constraints"), "method": "Method"}
    return compare(item, item.runs(), keys, [NMI, ACC, UNSATISFIED, SECONDS], tested=[NMI, ACC])
