"""Accuracy beside the time of a whole fit, with a line for each method and number of pairs."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from knowclust.experiments.paper.curves import counted_styles
from knowclust.experiments.paper.few_pairs import few_pairs
from knowclust.experiments.paper.frames import ACC, SECONDS
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.scale import about_times
from knowclust.experiments.paper.statistics import mean_and_sd
from knowclust.experiments.paper.style import shared_legend, show_missing

PUBLISHED = {"color": "black", "marker": "*", "markersize": 9, "mfc": "white"}


def draw(item: Item) -> Figure:
    runs, printed = few_pairs(item).dropna(subset="seconds"), item.published()
    styles = counted_styles(runs)
    # A published result has no time on our machine.
    printed = printed[printed["dataset"].isin(set(runs["dataset"])) & printed["variant"].eq("none")]
    printed = printed[~printed["dataset"].isin([name for name, scale in item.scales.items() if scale.stand_in])]
    styles |= {method: PUBLISHED | {"label": f"{method} (published)"} for method in printed["method"]}
    runs = pd.concat([runs, printed.assign(acc=printed["mean"].astype(float))], ignore_index=True)

    labels: list[str] = []
    places = {}
    for count, own in runs.groupby("count"):
        labels.append(f"{count:,} pairs" if count else "No pairs")
        for method in filter(set(own["method"]).__contains__, styles):
            places[count, method] = len(labels)
            labels.append(method)

    figure = Figure(figsize=(3.7 * len(item.shown) + 3.2, 0.19 * len(labels) + 1.5))
    grid = figure.subplots(1, 2 * len(item.shown), sharey=bool(labels)).reshape(-1, 2)
    device = "a shared device" if about_times(list(item.scales.values())) else "one core"
    for (accuracy, time), (dataset, scale) in zip(grid, item.shown.items(), strict=True):
        accuracy.set_title(scale.title, loc="left", parse_math=False)
        if not len(own := runs[runs["dataset"] == dataset]):
            show_missing(accuracy, scale.missing)
            show_missing(time, scale.missing)
            continue
        for (count, method), group in own.groupby(["count", "method"]):
            for axes, metric in ((accuracy, ACC), (time, SECONDS)):
                if values := group[metric.name].dropna().tolist():
                    mean, sd = mean_and_sd(values)
                    axes.errorbar(mean, places[count, method], xerr=sd or None, linestyle="none", **styles[method])
        accuracy.set(xlabel=ACC.title, xmargin=0.1)
        time.set(xscale="log", xlabel=f"Seconds on {device}\n(log scale)", xmargin=0.1)
        time.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        time.xaxis.set_major_formatter("{x:g}")
        time.xaxis.set_minor_formatter(NullFormatter())
    if labels:
        grid[0, 0].set_yticks(range(len(labels)), labels, parse_math=False)
        grid[0, 0].set_ylim(len(labels) - 0.4, -0.6)
        for place, label in enumerate(grid[0, 0].get_yticklabels()):
            label.set_fontweight("normal" if place in places.values() else "bold")
    shared_legend(figure, "Mean ± sd")
    return figure
