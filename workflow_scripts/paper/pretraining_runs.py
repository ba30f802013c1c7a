"""Each seed of SDAE+Kmeans, and their average (Tables A.1 to A.3)."""

from dataclasses import replace

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, NMI, Key
from knowclust.experiments.paper.table import PaperTable

ROW = Key("variant", "Run", lambda run: run.details["row"])


def draw(item: Item) -> PaperTable:
    runs = [replace(run, details={"row": row}) for run in item.runs() for row in (f"run {run.seed}", "average")]
    return compare(item, runs, keys=[ROW], metrics=[NMI, ACC])
