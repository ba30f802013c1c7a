"""The figure that any experiment of a user's gets."""

from matplotlib.figure import Figure

from knowclust.experiments.paper.curves import curves
from knowclust.experiments.paper.frames import ACC, NMI
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> Figure:
    runs = item.runs()
    if len(set(runs["knowledge"]) - {""}) > 1:
        runs["method"] = runs["method"].mask(runs["knowledge"] != "", runs["method"] + ", " + runs["knowledge"])
    return curves(item, runs, "count", "Constraints", [NMI, ACC])
