"""The time that each method takes to take in the pairs (Table 4.6)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import SOLVER_SECONDS
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> PaperTable:
    return compare(item, item.runs(), {"count": "Pairs", "method": "Method"}, [SOLVER_SECONDS])
