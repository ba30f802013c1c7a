"""A panel for each of the option `metrics`, against the number of constraints. The baseline is a level line."""

from matplotlib.figure import Figure

from knowclust.experiments.paper.curves import curves
from knowclust.experiments.paper.frames import named_metrics, own_metrics
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> Figure:
    runs = item.runs()
    if len(set(runs["knowledge"]) - {""}) > 1:
        runs["method"] = runs["method"].mask(runs["knowledge"] != "", runs["method"] + ", " + runs["knowledge"])
    metrics = named_metrics(item.options.get("metrics", ["nmi", "acc"]), own_metrics(runs))
    return curves(item, runs, "count", item.options.get("count_title", "Constraints"), metrics)
