"""How one group lies over the clusters, before and after its attribute-level constraint is enforced (Figure 4.3)."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from knowclust.experiments.paper.bars import cluster_bars
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import panels, shared_legend, show_missing


def draw(item: Item) -> Figure:
    figure, grid = panels(1, len(item.scales))
    for axes, scale in zip(grid[0], item.scales.values(), strict=True):
        runs = [run for run in item.runs() if run.dataset == scale.dataset]
        groups = [group for run in runs for group in run.details["groups"].items()]
        axes.set_title(scale.title, parse_math=False)
        if not groups:
            show_missing(axes, scale.missing)
            continue
        name, counts = max(groups, key=lambda group: np.count_nonzero(group[1]["before"]))
        for bars in cluster_bars(axes, {"IDEC": counts["before"], "IDEC-Post": counts["after"]}):
            axes.bar_label(bars, size=8)
        axes.set_xlabel(f"Cluster\nGroup: {name}", parse_math=False)
        axes.set_ylabel("Members of the group")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.margins(y=0.1)
    shared_legend(figure, "The first of the\nmost spread groups")
    return figure
