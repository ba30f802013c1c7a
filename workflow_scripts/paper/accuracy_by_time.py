"""Accuracy against the time of a whole fit. A published result has no time on our machine, so it is a level."""

from statistics import fmean
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from knowclust.experiments.paper.accuracy_panels import accuracy_panels, draw_curve, published_curves
from knowclust.experiments.paper.few_pairs import curves_on, with_whole_times
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, SECONDS
from knowclust.experiments.paper.style import MUTED

_COUNT_TEXT: dict[str, Any] = {"textcoords": "offset points", "size": 7, "color": MUTED}


def draw(item: Item) -> Figure:
    def draw_panel(axes: Axes, dataset: str) -> None:
        labelled: list[tuple[float, float]] = []
        for method, curve in curves_on(dataset, with_whole_times(item)).items():
            points = {
                count: (fmean(seconds), ACC.values(runs))
                for count, runs in curve.items()
                if (seconds := SECONDS.values(runs))
            }
            draw_curve(axes, method, list(points.values()))
            for count, (time, accuracies) in reversed(points.items()):
                accuracy = fmean(accuracies)
                # Of points that nearly coincide, only the first gets its number.
                if not any(time / 1.5 < x < time * 1.5 and abs(y - accuracy) < 0.009 for x, y in labelled):
                    labelled.append((time, accuracy))
                    axes.annotate(f"{count:,}", (time, accuracy), (5, 0), va="center", **_COUNT_TEXT)
        for label, levels in published_curves(item, dataset).items():
            for count, level in levels.items():
                axes.axhline(level, color="black", linestyle=":", linewidth=1, label=label)
                axes.annotate(f"{count:,}", (1, level), (2, 0), ("axes fraction", "data"), va="center", **_COUNT_TEXT)
        axes.set(xscale="log", xlabel="Seconds on one core, with pretraining or graph", xmargin=0.15)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())

    return accuracy_panels(item, draw_panel, "Mean ± sd; small\nnumbers count the pairs")
