"""NMI and ACC against the number of constraints, with IDEC as a level line (Figures 5.6 to 5.8)."""

from matplotlib.figure import Figure

from knowclust.experiments.paper.curves import curves
from knowclust.experiments.paper.frames import ACC, NMI
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> Figure:
    return curves(item, item.runs(), "count", item.options.get("count_title", "Constraints"), [NMI, ACC])
