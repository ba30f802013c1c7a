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
    figure, grid = panels(1, len(item.shown), height=3.4)
    random, chosen = item.runs(without="beyond_graph_asking"), item.runs("beyond_graph_asking")
    rounds = chosen.assign(
        count=[details["asked"] for details in chosen["details"]], acc=[details["acc"] for details in chosen["details"]]
    ).explode(["count", "acc"])
    runs = pd.concat([random, rounds], ignore_index=True).astype({"count": int, "acc": float})
    styles = counted_styles(runs)
    figure.set_figwidth(4.2 * len(item.shown) + 1.6)
    for axes, _, own in dataset_panels(item, runs, grid):
        draw_curves(axes, own, "count", ACC.name, styles)
        first_round = rounds["count"][rounds["count"] > 0].sort_values()[:1]
        pairs_axis(axes, [*first_round, *(random["count"] if random["count"].any() else own["count"])])
    shared_legend(figure, "Mean ± sd; pairs are\nrandom unless chosen")
    return figure
