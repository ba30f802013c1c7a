"""Accuracy against the time of a whole fit. A published result has no time on our machine, so it is a level."""

from itertools import cycle

import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from knowclust.experiments.paper.curves import (
    counted_styles,
    dataset_panels,
    draw_curves,
)
from knowclust.experiments.paper.few_pairs import few_pairs
from knowclust.experiments.paper.frames import (
    ACC,
)
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.scale import about_times
from knowclust.experiments.paper.style import MARKERS, MUTED, panels, shared_legend


def draw(item: Item) -> Figure:
    figure, grid = panels(1, len(item.scales), height=3.4)
    runs, published = few_pairs(item).dropna(subset="seconds"), item.published()
    device = "a shared device" if about_times(list(item.scales.values())) else "one core"
    styles = counted_styles(runs)
    palette = {method: style["color"] for method, style in styles.items()}
    # Shapes tell the numbers of pairs, since labels would overlap where points nearly coincide.
    shapes = dict(zip(sorted(set(runs["count"])), cycle(MARKERS)))
    runs["seconds"] = runs.groupby(["dataset", "method", "count"])["seconds"].transform("mean")
    for axes, dataset, own in dataset_panels(item, runs, grid):
        draw_curves(axes, own.sort_values("count"), "seconds", ACC.name, styles, marker="", sort=False, linewidth=1)
        means = own.groupby(["method", "count"], as_index=False)[["seconds", ACC.name]].mean()
        looks = {"hue": "method", "palette": palette, "style": "count", "markers": shapes, "legend": False}
        sns.scatterplot(means, x="seconds", y=ACC.name, s=55, zorder=3, ax=axes, **looks)
        for level in [] if item.scales[dataset].stand_in else published[published["dataset"] == dataset].itertuples():
            axes.axhline(
                float(level.mean), color="black", linestyle=":", linewidth=1, label=f"{level.method} (published)"
            )
            axes.text(
                1.01, float(level.mean), f"{level.count:,}", va="center", size=7, transform=axes.get_yaxis_transform()
            )
        axes.set(xscale="log", xlabel=f"Seconds on {device}, whole fit", ylabel=ACC.title, xmargin=0.15)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    for count, shape in shapes.items():
        figure.axes[-1].plot([], [], shape, color=MUTED, label=f"{count:,} pairs")
    shared_legend(figure, "Mean ± sd")
    return figure
