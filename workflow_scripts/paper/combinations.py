"""IDEC-Post with pairs, sizes, both and neither (Table 4.5)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, CHANGES, NMI, SOLVER_SECONDS, Metric, untimed_starts
from knowclust.experiments.paper.item import Item

VARIANTS = {"": "none", "post_pairs": "pairs", "pairs_and_size": "pairs+size"}
METRICS = [NMI, ACC, CHANGES, Metric("positive_changes", "Positive changes", decimals=1), SOLVER_SECONDS]


def draw(item: Item) -> PaperTable:
    runs = untimed_starts(item.runs())
    runs["variant"] = runs["knowledge"].replace(VARIANTS)
    return compare(item, runs, {"count": "Pairs", "variant": "Constraints"}, METRICS)
