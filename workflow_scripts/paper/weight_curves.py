"""Quality and satisfaction against the weight of the constraints (Figures A.5 to A.8)."""

from matplotlib.figure import Figure

from knowclust.experiments.paper.curves import curves
from knowclust.experiments.paper.frames import ACC, MEAN_SCORE, NMI, UNSATISFIED
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> Figure:
    runs = item.runs()
    runs["method"] = [f"IDEC-LK-{settings['formulation']}" for settings in runs["settings"]]
    runs["weight"] = [settings["constraint_weight"] for settings in runs["settings"]]
    title = f"λe, with {' and '.join(map(str, sorted(set(runs['count']))))} pairs"
    return curves(item, runs, "weight", title, [NMI, ACC, MEAN_SCORE, UNSATISFIED], each_run=True)
