"""The share of women in each cluster, by method (Figure 4.4)."""

import numpy as np
from matplotlib.figure import Figure

from knowclust.experiments.paper.bars import cluster_bars
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import MUTED, panels, shared_legend, show_missing


def draw(item: Item) -> Figure:
    figure, grid = panels(len(item.scales), 1)
    figure.set_size_inches(8.2, figure.get_figheight() + 0.6)
    order = {method: place for place, method in enumerate(item.options["order"])}
    for axes, scale in zip(grid[:, 0], item.scales.values(), strict=True):
        runs = [run for run in item.runs() if run.dataset == scale.dataset and run.seed == 0]
        runs.sort(key=lambda run: order.get(run.method, len(order)))
        axes.set_title(scale.title, parse_math=False)
        if not runs:
            show_missing(axes, scale.missing)
            continue
        cluster_bars(axes, {run.method: np.array(run.details["female_shares"], dtype=float) for run in runs})
        low, high = runs[0].details["share_bounds"]
        axes.axhspan(low, high, color=MUTED, alpha=0.25, linewidth=0, zorder=0.8, label=f"Fair: {low:g} to {high:g}")
        axes.set(ylabel="Share of women", xlabel="Cluster (Fairlet's are unrelated to the others')")
    shared_legend(figure, "Seed 0")
    return figure
