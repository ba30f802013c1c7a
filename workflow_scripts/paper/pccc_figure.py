"""ARI on the PCCC benchmark: each collection's instances at its fewest pairs, and the means of several counts."""

import re

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.pccc import instance_results
from knowclust.experiments.paper.style import note_not_run, series_styles, shared_legend, show_missing


def draw(item: Item) -> Figure:
    results = instance_results(item)
    stand_ins = [name for name, scale in item.scales.items() if scale.stand_in]
    results = results[~(results["is_published"] & results["dataset"].isin(stand_ins))]
    styles = series_styles(results["method"])
    for method, style in styles.items():
        is_published = results["is_published"][results["method"] == method].any()
        style["label"] = method.replace("$", r"\$")
        if is_published:
            style["label"] += " (published)"
        style |= {"mfc": "none", "markersize": 6, "linestyle": ":"} if is_published else {"zorder": 3}
    figure = Figure(figsize=(10, 3.4 * len(item.scales)))
    grid = figure.add_gridspec(len(item.scales), 3)
    for place, (dataset, scale) in enumerate(item.scales.items()):
        own = results[results["dataset"] == dataset]
        if has_means := int(own["count"].nunique() > 1):
            _draw_means(axes := figure.add_subplot(grid[place, 0]), own, styles)
            axes.set_title(scale.title, parse_math=False)
        axes = figure.add_subplot(grid[place, has_means:])
        if own.empty:
            axes.set_title(scale.title, parse_math=False)
            show_missing(axes, scale.missing)
        else:
            axes.set_title(f"{scale.title}, each instance at {own['count'].min()}%", parse_math=False)
            _draw_instances(axes, own[own["count"] == own["count"].min()], styles)
            note_not_run(axes, set(results["method"][~results["is_published"]]) - set(own["method"]))
    shared_legend(figure, "")
    return figure


def _draw_means(axes: Axes, results: pd.DataFrame, styles: dict[str, dict]) -> None:
    for method, own in results.groupby("method"):
        axes.plot(own.groupby("count")["ari"].mean(), **styles[method])
    axes.set(xticks=sorted(set(results["count"])), xlabel="Pairs (%)", ylabel="Mean ARI")


def _draw_instances(axes: Axes, results: pd.DataFrame, styles: dict[str, dict]) -> None:
    names = list(dict.fromkeys(results["instance"]))
    methods = [method for method in styles if method in set(results["method"])]
    for place, method in enumerate(methods):
        own, shift = results[results["method"] == method], 0.7 * ((place + 0.5) / len(methods) - 0.5)
        style: dict = styles[method] | {"linestyle": "none"}
        axes.plot(own["instance"].map(names.index) + shift, own["ari"], **style)  # side by side, so that none hides
    labels = [re.sub(r"^n(\d+)-k(\d+)$", r"n = \1, k = \2", name).replace("_", " ") for name in names]
    axes.set_xticks(range(len(names)), labels, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)
    for place in range(0, len(names), 2):
        axes.axvspan(place - 0.5, place + 0.5, color="#F2F2F2", linewidth=0, zorder=0)
    axes.set(ylabel="ARI", xlim=(-0.5, len(names) - 0.5))
