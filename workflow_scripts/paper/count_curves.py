"""NMI and ACC against the number of constraints, with IDEC as a level line (Figures 5.6 to 5.8)."""

from matplotlib.figure import Figure

from knowclust.experiments.paper.curves import curves
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, NMI, count_key


def draw(item: Item) -> Figure:
    baseline, runs = item.baseline()
    return curves(
        item,
        runs,
        x=count_key(item.options.get("count_title", "Constraints")),
        metrics=[NMI, ACC],
        baseline=baseline,
    )
