"""Each pair of digits, and the mean over the pairs (the slides' first table)."""

import pandas as pd

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import NMI, SECONDS, grouped, run_names
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> PaperTable:
    runs = item.runs()
    repetitions = grouped(runs.assign(knowledge=""), ["dataset", "method", "constraint_set", "seed"]).values()
    means = [
        own[:1].assign(knowledge="Mean", run=run_names(own["run"]), **own[[NMI.name, SECONDS.name]].mean())
        for own in repetitions
        if len(own) == runs["knowledge"].nunique()
    ]
    runs = pd.concat([runs, *means], ignore_index=True)
    runs["variant"] = [knowledge.removeprefix("digits_") for knowledge in runs["knowledge"]]
    table = compare(item, runs, {"variant": "Digits", "method": "Method"}, [NMI, SECONDS])
    table.legend.extend(
        f"Each run draws {scale.rows // 2:,} images of each digit; the slides give no number."
        for scale in item.scales.values()
        if scale.available
    )
    return table
