"""The time that each method takes to take in the pairs (Table 4.6)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import METHOD, SOLVER_SECONDS, count_key
from knowclust.experiments.paper.table import PaperTable


def draw(item: Item) -> PaperTable:
    return compare(item, item.runs(), keys=[count_key("Pairs"), METHOD], metrics=[SOLVER_SECONDS])
