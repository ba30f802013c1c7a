"""Quality and satisfaction against the weight of the constraints (Figures A.5 to A.8)."""

from dataclasses import replace

from matplotlib.figure import Figure

from knowclust.experiments.paper.curves import curves
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, MEAN_SCORE, NMI, UNSATISFIED, Key


def draw(item: Item) -> Figure:
    runs = [replace(run, method=f"IDEC-LK-{run.settings['formulation']}") for run in item.runs()]
    counts = " and ".join(map(str, sorted({run.count for run in runs})))
    weight = Key("weight", f"λe, with {counts} pairs", lambda run: run.settings["constraint_weight"])
    return curves(item, runs, x=weight, metrics=[NMI, ACC, MEAN_SCORE, UNSATISFIED])
