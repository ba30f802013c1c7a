"""Accuracy after each round of suggested pairs, against as many random pairs and more."""

import pandas as pd
from matplotlib.figure import Figure

from knowclust.experiments.paper.curves import (
    counted_styles,
    dataset_panels,
    draw_curves,
    pairs_axis,
)
from knowclust.experiments.paper.frames import ACC
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import panels, shared_legend


def draw(item: Item) -> Figure:
    figure, grid = panels(1, len(item.scales), height=3.4)
    random, chosen = item.runs(without="beyond_graph_asking"), item.runs("beyond_graph_asking")
    rounds = chosen.assign(
        count=[details["asked"] for details in chosen["details"]], acc=[details["acc"] for details in chosen["details"]]
    ).explode(["count", "acc"])
    runs = pd.concat([random, rounds], ignore_index=True).astype({"count": int, "acc": float})
    styles = counted_styles(runs)
    for axes, _, own in dataset_panels(item, runs, grid):
        draw_curves(axes, own, "count", ACC.name, styles)
        pairs_axis(axes, list(random["count"] if random["count"].any() else own["count"]))
    shared_legend(figure, "Mean ± sd; pairs are\nrandom unless chosen")
    return figure
