"""Each seed of SDAE+Kmeans, and their average (Tables A.1 to A.3)."""

import pandas as pd

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, NMI
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> PaperTable:
    runs = item.runs()
    both = [runs.assign(variant=[f"run {seed}" for seed in runs["seed"]]), runs.assign(variant="average")]
    return compare(item, pd.concat(both, ignore_index=True), {"variant": "Run"}, [NMI, ACC])
