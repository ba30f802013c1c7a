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
from knowclust.experiments.paper.style import MUTED, note_not_run, panels, series_styles, shared_legend, show_missing
from knowclust.wording import counted


def dataset_panels(item: Item, runs: pd.DataFrame, grid: np.ndarray) -> Iterator[tuple[Axes, str, pd.DataFrame]]:
    """Title a panel for each data set, and yield those that have runs."""
    for axes, (dataset, scale) in zip(grid.flat, item.shown.items(), strict=True):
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
    Published numbers get a panel beside each of ours.
    """
    sizes = [len(group) for group in grouped(runs, ["dataset", "method", x]).values()]
    printed = _published_runs(item, runs)
    runs = runs.assign(is_level=runs["run"].isin(item.baseline()["run"]) & runs["knowledge"].eq(""))
    styles = series_styles(method for side in (runs, printed) for method in side["method"][~side["is_level"]])
    shape = len(item.shown), len(metrics), 2 if len(printed) else 1
    columns = 1 if math.prod(shape) % 2 else 2
    figure, grid = panels(math.prod(shape) // columns, columns)
    for block, (dataset, scale) in zip(grid.reshape(shape), item.shown.items(), strict=True):
        sides = [side[side["dataset"] == dataset] for side in (runs, printed)]
        order = sorted({value for side in sides for value in side.get(x, side["count"])[~side["is_level"]]})
        if len(printed):
            for axes, title in zip(block[0], [f"Ours: {scale.title}", f"Published: {scale.paper_title}"], strict=True):
                axes.set_title(title, parse_math=False)
        elif not item.title.endswith(scale.title):
            block[0, 0].set_title(scale.title, loc="left", parse_math=False)
        for pair, metric in zip(block, metrics, strict=True):
            for axes, side, gap in zip(pair, sides, [scale.missing, "not published"], strict=False):
                if not values_of(side, metric.name):
                    show_missing(axes, gap)
                    continue
                own = side[~side["is_level"]]
                _draw_points(axes, own, x, metric.name, order, styles, each_run)
                draw_level(axes, baseline_for(side[side["is_level"]], dataset), metric)
                axes.set(xlabel=x_title + _spacing(order) if len(own) else f"{x_title}: {gap}", ylabel=metric.title)
            if len(pair) == 2 and all(axes.lines for axes in pair):
                _share_y(*pair, is_full_scale=scale.preset == "thesis" or not scale.notes)
                ours, theirs = (set(side["method"][~side["is_level"]]) for side in sides)
                note_not_run(pair[0], theirs - ours if ours else ())
    shown = "Mean, and each run" if each_run else "Mean ± sd"
    shared_legend(figure, f"{shown}\n(ours: {run_counts(sizes)})" if sizes else "")
    return figure


def _spacing(values: Sequence[float]) -> str:
    """What an axis must say if it gives these values equal steps.

    >>> _spacing([1, 2, 3]), _spacing([0.01, 0.1, 1]), _spacing([10, 100, 500])
    ('', ' (log scale)', ' (not to scale)')
    """
    if np.allclose(np.diff(values, 2), 0, atol=1e-12):
        return ""
    return " (log scale)" if min(values) > 0 and np.allclose(np.diff(np.log(values), 2), 0) else " (not to scale)"


def _share_y(ours: Axes, theirs: Axes, *, is_full_scale: bool) -> None:
    """Only shortened runs keep their own axis, and only if the gap to the published would flatten both."""
    limits = np.array([ours.get_ylim(), theirs.get_ylim()])
    if is_full_scale or np.ptp(limits) <= 2 * np.ptp(limits, axis=1).max():
        theirs.sharey(ours)
        ours.set_ylim(limits.min(), limits.max())
    else:
        theirs.set_ylabel(f"{theirs.get_ylabel()} (another range)")


def _published_runs(item: Item, runs: pd.DataFrame) -> pd.DataFrame:
    """Each published mean and sd, as the two runs that have just that mean and sd."""
    level = item.options.get("published_baseline")
    numbers = pd.concat([item.published(), *([item.published(level)] if level else [])])
    methods = {*runs["method"], *item.options.get("published_methods", [])} if len(runs) else set()
    numbers = numbers[numbers["mean"].ne("") & numbers["method"].isin(methods) & numbers["dataset"].isin(item.shown)]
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
    axes.set_xticks(range(len(order)), list(map("{:,.10g}".format, order)))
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
    axes.set(xlabel="Pairs (square-root scale)", ylabel="ACC", xlim=(-0.002 * max(*ticks, 1), 1.1 * max(*ticks, 1)))
