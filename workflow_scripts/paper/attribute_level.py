"""IDEC-Post with attribute-level constraints, on the author's inputs and on ours (Table 4.7)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, CHANGES, NMI, SOLVER_SECONDS, Metric, untimed_starts
from knowclust.experiments.paper.item import Item

INVOLVED = Metric("involved", "Involved", decimals=1)
UNSATISFIED_BEFORE = Metric("unsatisfied_before", "Unsatisfied before", decimals=1)


def draw(item: Item) -> PaperTable:
    metrics = [NMI, ACC, INVOLVED, UNSATISFIED_BEFORE, CHANGES, SOLVER_SECONDS]
    return compare(item, untimed_starts(item.runs()), {"count": "Groups"}, metrics)
