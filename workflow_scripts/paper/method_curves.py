"""The figure that any experiment of a user's gets."""

from dataclasses import replace

from matplotlib.figure import Figure

from knowclust.experiments.paper.curves import curves
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, NMI, count_key


def draw(item: Item) -> Figure:
    baseline, runs = item.baseline()
    if len({run.knowledge for run in item.runs()} - {None}) > 1:
        baseline, runs = (
            [replace(run, method=f"{run.method}, {run.knowledge}") if run.knowledge else run for run in part]
            for part in (baseline, runs)
        )
    return curves(item, runs, x=count_key(), metrics=[NMI, ACC], baseline=baseline)
