"""Each fault of the published experiments beside its correction."""

import pandas as pd

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, NMI, UNSATISFIED, Metric
from knowclust.experiments.paper.item import Item

TEST_METRICS = [
    Metric("test_before", "Test: violated before", decimals=0),
    Metric("test_after", "Test: violated after", decimals=0),
    Metric("test_removed", "Removed (%)", decimals=1),
]
COUNTINGS = {"corrected": "", "unmatched": " (unmatched numbers)"}


def draw(item: Item) -> PaperTable:
    groups, parts = item.runs("cluster_groups"), [item.runs(without="cluster_groups")]
    for counting, suffix in COUNTINGS.items():
        counted = groups.rename(columns={f"{metric.name}_{counting}": metric.name for metric in TEST_METRICS})
        parts.append(counted.assign(method=[method + suffix for method in groups["method"]]))
    runs = pd.concat(parts, ignore_index=True)
    runs["knowledge"] = [knowledge.replace("_", " ") for knowledge in runs["knowledge"]]
    keys = {"knowledge": "Knowledge", "count": "Count", "method": "Method"}
    return compare(item, runs, keys, [NMI, ACC, UNSATISFIED, *TEST_METRICS])
