"""IDEC-Post with attribute-level constraints, on the author's inputs and on ours (Table 4.7)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, CHANGES, NMI, SOLVER_SECONDS, Metric, count_key, untimed
from knowclust.experiments.paper.table import PaperTable

INVOLVED = Metric("involved", "Involved", decimals=1)
UNSATISFIED_BEFORE = Metric("unsatisfied_before", "Unsatisfied before", decimals=1)


def draw(item: Item) -> PaperTable:
    metrics = [NMI, ACC, INVOLVED, UNSATISFIED_BEFORE, CHANGES, SOLVER_SECONDS]
    runs = [run if run.knowledge else untimed(run) for run in item.runs()]
    return compare(item, runs, keys=[count_key("Groups")], metrics=metrics)
