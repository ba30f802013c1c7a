"""The share of women in each cluster, by method (Figure 4.4)."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from knowclust.experiments.paper.curves import (
    dataset_panels,
)
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import MUTED, panels, shared_legend


def draw(item: Item) -> Figure:
    figure, grid = panels(len(item.shown), 1, height=2.9)
    figure.set_figwidth(8.2)
    runs = item.runs()
    for axes, _, own in dataset_panels(item, runs[runs["seed"] == 0], grid):
        shares = {run.method: run.details["female_shares"] for run in own.itertuples()}
        order = [method for method in dict.fromkeys([*item.options["order"], *shares]) if method in shares]
        bars = pd.DataFrame(shares, dtype=float).rename(lambda cluster: cluster + 1).melt(ignore_index=False)
        sns.barplot(
            bars.reset_index(), x="index", y="value", hue="variable", hue_order=order, saturation=1, gap=0.1, ax=axes
        )
        low, high = own["details"].iloc[0]["share_bounds"]
        axes.axhspan(low, high, color=MUTED, alpha=0.25, linewidth=0, zorder=0.8, label=f"Fair: {low:g} to {high:g}")
        axes.set(ylabel="Share of women", xlabel="Cluster (Fairlet's are unrelated to the others')")
    shared_legend(figure, "One run of each")
    return figure
