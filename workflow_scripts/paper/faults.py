"""Each fault of the published experiments beside its correction."""

from dataclasses import replace

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, METHOD, NMI, UNSATISFIED, Key, Metric, count_key
from knowclust.experiments.paper.table import PaperTable
from knowclust.experiments.records import Record

KNOWLEDGE = Key("knowledge", "Knowledge", lambda run: str(run.knowledge).replace("_", " "))
TEST_METRICS = [
    Metric("test_before", "Test violations before", decimals=0),
    Metric("test_after", "Test violations after", decimals=0),
    Metric("test_removed", "Removed (%)", decimals=1),
]
COUNTINGS = {"corrected": "", "unmatched": " (unmatched numbers)"}


def counted(run: Record, counting: str) -> Record:
    own = {name.removesuffix(f"_{counting}"): value for name, value in run.metrics.items()}
    return replace(run, method=run.method + COUNTINGS[counting], metrics=own)


def draw(item: Item) -> PaperTable:
    groups = [counted(run, counting) for run in item.runs("cluster_groups") for counting in COUNTINGS]
    runs = [*item.runs_except("cluster_groups"), *groups]
    keys = [KNOWLEDGE, count_key("Count"), METHOD]
    return compare(item, runs, keys=keys, metrics=[NMI, ACC, UNSATISFIED, *TEST_METRICS])
