"""A panel of accuracy for each data set, as the figures of the target `beyond` draw it."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC
from knowclust.experiments.paper.statistics import mean_and_sd
from knowclust.experiments.paper.style import panels, series_styles, shared_legend, show_missing

# These keep their colours whichever of them have been run.
_METHODS = ("GraphLK", "GraphLK, chosen pairs", "IDEC-LK", "DCC", "SCAN-LK (PCA)", "SDAE+Kmeans")


def accuracy_panels(item: Item, draw_panel: Callable[[Axes, str], None], legend_title: str) -> Figure:
    """`draw_panel(axes, dataset)` fills the panel of each data set that has runs."""
    figure, grid = panels(1, len(item.scales))
    figure.set_size_inches(figure.get_figwidth() + 1, 3.8)
    for axes, scale in zip(grid.flat, item.scales.values(), strict=True):
        axes.set_title(scale.title, parse_math=False)
        if scale.available:
            axes.set_ylabel(ACC.title)
            draw_panel(axes, scale.dataset)
        else:
            show_missing(axes, scale.missing)
    shared_legend(figure, legend_title)
    return figure


def draw_curve(axes: Axes, method: str, points: Sequence[tuple[float, Sequence[float]]]) -> None:
    """Mean ± sd of the accuracies at each position."""
    if points:
        means, sds = zip(*(mean_and_sd(list(values)) for _, values in points), strict=True)
        style = series_styles([*_METHODS, method])[method]
        axes.errorbar([position for position, _ in points], means, yerr=sds, label=method, elinewidth=1, **style)


def count_axis(axes: Axes, counts: Sequence[int]) -> None:
    """A square-root scale, which has room for 0 and for the thousands."""
    axes.set_xscale("function", functions=(lambda x: np.sign(x) * abs(x) ** 0.5, lambda x: x * abs(x)))
    axes.set_xticks(sorted(set(counts)), [f"{count:,}" for count in sorted(set(counts))])
    axes.set(xlabel="Pairs", xlim=(-0.002 * max(*counts, 1), 1.1 * max(*counts, 1)))


def published_curves(item: Item, dataset: str) -> Mapping[str, Mapping[int, float]]:
    """Each published method's label and accuracies by count. None stand beside a stand-in."""
    curves: dict[str, dict[int, float]] = {}
    for number in item.published():
        if number.dataset == dataset and not item.scales[dataset].stand_in:
            curves.setdefault(f"{number.method}\n(published; on a GPU)", {})[number.count] = float(number.mean)
    return curves
