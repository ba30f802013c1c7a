"""Metrics against a setting: a block of panels for each data set, a curve for each method."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import DATASET, METHOD, Key, Metric, baseline_for, group_runs
from knowclust.experiments.paper.statistics import mean_and_sd
from knowclust.experiments.paper.style import MUTED, panels, series_styles, shared_legend, show_missing
from knowclust.experiments.records import Record

_DODGE = 0.022  # of the panel's width, so that error bars do not hide one another


def curves(
    item: Item, runs: Sequence[Record], *, x: Key, metrics: Sequence[Metric], baseline: Sequence[Record] = ()
) -> Figure:
    """Plot mean ± sd at evenly spaced values of `x`; a baseline makes a level line, unless it has knowledge too."""
    runs = [*runs, *(run for run in baseline if run.knowledge)]
    baseline = [run for run in baseline if not run.knowledge]
    width = 2 if len(item.scales) == 1 and len(metrics) % 2 == 0 else 1  # a lone column would be too tall
    figure, grid = panels(len(metrics) // width, width * len(item.scales))
    styles = series_styles(run.method for run in runs)
    for block, scale in zip(np.hsplit(grid, len(item.scales)), item.scales.values(), strict=True):
        own = [run for run in runs if run.dataset == scale.dataset]
        reference = baseline_for(scale.dataset, None, 0, baseline)
        for axes in block[0]:
            axes.set_title(scale.title, parse_math=False)
        for axes, metric in zip(block.flat, metrics, strict=True):
            if metric.values([*own, *reference]):
                axes.set_ylabel(metric.title)
                _draw_curves(axes, own, x, metric, styles)
                _draw_level(axes, reference, metric)
            else:
                show_missing(axes, scale.missing)
        for axes in block[-1] if own or reference else ():
            axes.set_xlabel(x.title if own else f"{x.title}: {scale.missing}")
    _add_legend(figure, [*group_runs(runs, [DATASET, METHOD, x]).values(), *group_runs(baseline, [DATASET]).values()])
    return figure


def _draw_curves(
    axes: Axes, runs: Sequence[Record], x: Key, metric: Metric, styles: Mapping[str, Mapping[str, Any]]
) -> None:
    groups = group_runs(runs, [METHOD, x])
    ticks = sorted({value for _, value in groups})
    for number, (method, style) in enumerate(styles.items()):
        shift = min(_DODGE, 0.5 / len(ticks) / len(styles)) * len(ticks) * (number - (len(styles) - 1) / 2)
        points = [
            (position + shift, *mean_and_sd(values))
            for position, tick in enumerate(ticks)
            if (values := metric.values(groups.get((method, tick), ())))
        ]
        if points:
            positions, means, sds = zip(*points, strict=True)
            axes.errorbar(positions, means, yerr=sds, label=method, elinewidth=1, **style)
    axes.set_xticks(range(len(ticks)), [str(tick) for tick in ticks])
    axes.set_xlim(-0.4, max(len(ticks), 1) - 0.6)


def _draw_level(axes: Axes, runs: Sequence[Record], metric: Metric) -> None:
    if values := metric.values(runs):
        mean, sd = mean_and_sd(values)
        axes.use_sticky_edges = False
        axes.axhspan(mean - sd, mean + sd, color=MUTED, alpha=0.12, linewidth=0)
        axes.axhline(mean, color=MUTED, linestyle="--", linewidth=1.1, label=runs[0].method, zorder=1.5)


def _add_legend(figure: Figure, groups: Sequence[Sequence[Record]]) -> None:
    if not groups:
        return
    fewest, most = min(map(len, groups)), max(map(len, groups))
    runs = str(most) if fewest == most else f"{fewest} to {most}"
    shared_legend(figure, "One run" if most == 1 else f"Mean ± sd\nof {runs} runs")
