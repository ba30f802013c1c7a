"""Methods that learn from constraints, against each other and against a baseline (Tables A.5 to A.7)."""

from knowclust.report.comparison import compare
from knowclust.report.item import Item
from knowclust.report.quantities import ACC, METHOD, NMI, SECONDS, UNSATISFIED, count_key
from knowclust.report.table import Table


def draw(item: Item) -> Table:
    baseline, runs = item.baseline()
    return compare(
        item,
        runs,
        keys=[count_key(item.options.get("count_title", "Constraints")), METHOD],
        metrics=[NMI, ACC, UNSATISFIED, SECONDS],
        tested=[NMI, ACC],
        baseline=baseline,
    )
