"""Figures of runs, drawn by seaborn: a curve for each method, and panels for each data set."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knowclust.experiments.paper.frames import Metric, baseline_for, grouped, values_of
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.statistics import mean_and_sd
from knowclust.experiments.paper.style import MUTED, panels, series_styles, shared_legend, show_missing
from knowclust.wording import counted


def dataset_panels(item: Item, runs: pd.DataFrame, grid: np.ndarray) -> Iterator[tuple[Axes, str, pd.DataFrame]]:
    """Title a panel for each data set, and yield those that have runs."""
    for axes, (dataset, scale) in zip(grid.flat, item.scales.items(), strict=True):
        axes.set_title(scale.title, parse_math=False)
        if len(own := runs[runs["dataset"] == dataset]):
            yield axes, dataset, own
        else:
            show_missing(axes, scale.missing)


def curves(
    item: Item, runs: pd.DataFrame, x: str, x_title: str, metrics: Sequence[Metric], *, each_run: bool = False
) -> Figure:
    """Plot mean ± sd, or the mean and each run, at evenly spaced values of `x`.

    The item's baseline makes a level line, unless it has knowledge too.
    Published numbers get a panel beside each of ours. It has its own y axis unless ours followed the papers' protocol,
    since the gap to a shortened run would flatten both sets of curves.
    """
    sizes = [len(group) for group in grouped(runs, ["dataset", "method", x]).values()]
    printed = _published_runs(item, runs)
    runs = runs.assign(is_level=runs["run"].isin(item.baseline()["run"]) & runs["knowledge"].eq(""))
    styles = series_styles(runs["method"][~runs["is_level"]])
    shape = len(item.scales), len(metrics), 2 if len(printed) else 1
    columns = 1 if math.prod(shape) % 2 else 2
    figure, grid = panels(math.prod(shape) // columns, columns)
    for block, (dataset, scale) in zip(grid.reshape(shape), item.scales.items(), strict=True):
        sides = [side[side["dataset"] == dataset] for side in (runs, printed)]
        order = sorted({value for side in sides for value in side.get(x, side["count"])[~side["is_level"]]})
        titles = [f"Ours: {scale.title}" if len(printed) else scale.title, f"Published: {scale.paper_title}"]
        for pair, metric in zip(block, metrics, strict=True):
            if len(pair) == 2 and len(sides[0]) and not scale.notes and not scale.stand_in:
                pair[1].sharey(pair[0])
            for axes, side, title, gap in zip(pair, sides, titles, [scale.missing, "not published"], strict=False):
                axes.set_title(title, parse_math=False)
                if not values_of(side, metric.name):
                    show_missing(axes, gap)
                    continue
                own = side[~side["is_level"]]
                _draw_points(axes, own, x, metric.name, order, styles, each_run)
                draw_level(axes, baseline_for(side[side["is_level"]], dataset), metric)
                axes.set(xlabel=x_title if len(own) else f"{x_title}: {gap}", ylabel=metric.title)
    shown = "Mean, and each run" if each_run else "Mean ± sd"
    shared_legend(figure, f"{shown}\n(ours: {run_counts(sizes)})" if sizes else "")
    return figure


def _published_runs(item: Item, runs: pd.DataFrame) -> pd.DataFrame:
    """Each published mean and sd of our methods, as the two runs that have just that mean and sd."""
    level = item.options.get("published_baseline")
    numbers = pd.concat([item.published(), *([item.published(level)] if level else [])])
    numbers = numbers[numbers["mean"].ne("") & numbers["method"].isin(set(runs["method"]))]
    rows = [
        {"dataset": n.dataset, "method": n.method, "knowledge": "", "count": n.count}
        | {n.metric: float(n.mean) + side * float(n.sd or 0)}
        for n in numbers.itertuples()
        for side in (-1, 1)
    ]
    printed = pd.DataFrame(rows, columns=["dataset", "method", "knowledge", "count", *set(numbers["metric"])])
    return printed.assign(is_level=printed["count"].eq(0))


def _draw_points(axes: Axes, runs: pd.DataFrame, x: str, y: str, order: list, styles: dict, each_run: bool) -> None:
    """Methods are shifted a little, so that their error bars do not hide one another."""
    step = min(0.022, 0.5 / max(len(order) * len(styles), 1)) * len(order)
    shifts = {method: step * (place - (len(styles) - 1) / 2) for place, method in enumerate(styles)}
    runs = runs.assign(place=[order.index(value) + shifts[m] for value, m in zip(runs[x], runs["method"], strict=True)])
    draw_curves(axes, runs, "place", y, styles, **({"errorbar": None} if each_run else {}))
    if each_run and len(runs):
        palette = {method: style["color"] for method, style in styles.items()}
        sns.scatterplot(runs, x="place", y=y, hue="method", palette=palette, s=16, alpha=0.5, legend=False, ax=axes)
    axes.set_xticks(range(len(order)), list(map("{:.10g}".format, order)))
    axes.set_xlim(-0.4, max(len(order), 1) - 0.6)


def draw_curves(axes: Axes, runs: pd.DataFrame, x: str, y: str, styles: dict[str, dict], **options: Any) -> None:
    """The mean of each method at each `x`, with the population sd as in the tables."""
    options = {"errorbar": _spread, "err_style": "bars", "err_kws": {"elinewidth": 1}, "legend": False} | options
    for method, style in styles.items():
        if values_of(own := runs[runs["method"] == method], y):
            sns.lineplot(own, x=x, y=y, ax=axes, **{"label": method.replace("$", r"\$"), "mew": 0} | style | options)


def _spread(values: pd.Series) -> tuple[float, float]:
    mean, sd = values.mean(), values.std(ddof=0)  # the very mean that seaborn plots, or a bar could be negative
    return mean - sd, mean + sd


def draw_level(axes: Axes, runs: pd.DataFrame, metric: Metric, label: str = "") -> None:
    if values := values_of(runs, metric.name):
        mean, sd = mean_and_sd(values)
        axes.use_sticky_edges = False
        axes.axhspan(mean - sd, mean + sd, color=MUTED, alpha=0.12, linewidth=0)
        label = label or runs["method"].iloc[0].replace("$", r"\$")
        axes.axhline(mean, color=MUTED, linestyle="--", linewidth=1.1, label=label, zorder=1.5)


def run_counts(sizes: Sequence[int]) -> str:
    """How many runs the points have.

    >>> run_counts([1, 1]), run_counts([5, 2])
    ('1 run', '2 to 5 runs')
    """
    return counted(max(sizes), "run") if len(set(sizes)) == 1 else f"{min(sizes)} to {max(sizes)} runs"


def counted_styles(runs: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Each method's style, with a label that says how many runs its points average, and any set limit of epochs."""
    styles = series_styles(runs["method"])
    for method, own in runs.groupby("method"):
        sizes = [len(group) for group in grouped(own, ["dataset", "count"]).values()]
        epochs = {f", {settings['max_epochs']} epochs" for settings in own["settings"] if "max_epochs" in settings}
        styles[method]["label"] = f"{method} ({run_counts(sizes)}{''.join(sorted(epochs))})"
    return styles


def pairs_axis(axes: Axes, counts: Sequence[int]) -> None:
    """A square-root scale, which has room for 0 and for the thousands."""
    ticks = sorted({0, *counts})
    axes.set_xscale("function", functions=(lambda x: np.sign(x) * abs(x) ** 0.5, lambda x: x * abs(x)))
    axes.set_xticks(ticks, [f"{count:,}" for count in ticks])
    axes.set(xlabel="Pairs", ylabel="ACC", xlim=(-0.002 * max(*ticks, 1), 1.1 * max(*ticks, 1)))
