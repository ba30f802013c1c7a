"""Data sets of many classes (the slides' second table), and how to supply those that are missing."""

from dataclasses import replace

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import METHOD, NMI, SECONDS
from knowclust.experiments.paper.table import PaperTable


def draw(item: Item) -> PaperTable:
    table = compare(item, item.runs(), keys=[METHOD], metrics=[NMI, SECONDS])
    advice = [
        f"To supply {scale.paper_title}, name a feature table in the configuration (see docs/data.md): "
        f"datasets: {{{scale.dataset}: {{loader: table, path: FILE}}}}."
        for scale in item.scales.values()
        if not scale.available and not scale.obtainable
    ]
    return replace(table, legend=[*table.legend, *advice])
