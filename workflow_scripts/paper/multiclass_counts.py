"""Data sets of many classes (the slides' second table), and how to supply those that are missing."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import NMI, SECONDS
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> PaperTable:
    table = compare(item, item.runs(), {"method": "Method"}, [NMI, SECONDS])
    table.legend.extend(
        f"To supply {scale.paper_title}, name a feature table in the configuration (see docs/data.md): "
        f"datasets: {{{scale.dataset}: {{loader: table, path: FILE}}}}."
        for scale in item.scales.values()
        if not scale.available and not scale.obtainable
    )
    return table
