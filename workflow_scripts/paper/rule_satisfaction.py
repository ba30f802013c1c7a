"""How far training satisfies implications, and others like them (Table 5.2)."""

from dataclasses import replace

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, MEAN_SCORE, UNSATISFIED, Metric
from knowclust.experiments.paper.item import Item

METRICS = [
    replace(MEAN_SCORE, title="Mean score B"),
    UNSATISFIED,
    ACC,
    Metric("held_out_violated", "Held out, violated (%)", decimals=1),
    Metric("epochs", "Epochs", decimals=0),
]


def draw(item: Item) -> PaperTable:
    return compare(item, item.runs(), {"count": "Rules", "method": "Method"}, METRICS)
