"""Each method's accuracy against the number of random pairs, with the published points."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knowclust.experiments.paper.accuracy_panels import accuracy_panels, count_axis, draw_curve, published_curves
from knowclust.experiments.paper.few_pairs import curves_on
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC


def draw(item: Item) -> Figure:
    def draw_panel(axes: Axes, dataset: str) -> None:
        ours, published = curves_on(dataset, item.runs()), published_curves(item, dataset)
        for method, curve in ours.items():
            draw_curve(axes, method, [(count, ACC.values(runs)) for count, runs in curve.items()])
        for label, points in published.items():
            axes.plot(list(points), list(points.values()), "k*:", markersize=10, markerfacecolor="white", label=label)
        count_axis(axes, [0, *(count for curve in [*ours.values(), *published.values()] for count in curve)])

    return accuracy_panels(item, draw_panel, "Mean ± sd")
