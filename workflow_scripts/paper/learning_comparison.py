"""Methods that learn from constraints, against each other and against a baseline (Tables A.5 to A.7)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, METHOD, NMI, SECONDS, UNSATISFIED, count_key
from knowclust.experiments.paper.table import PaperTable


def draw(item: Item) -> PaperTable:
    baseline, runs = item.baseline()
    return compare(
        item,
        runs,
        keys=[count_key(item.options.get("count_title", "Constraints")), METHOD],
        metrics=[NMI, ACC, UNSATISFIED, SECONDS],
        tested=[NMI, ACC],
        baseline=baseline,
    )
