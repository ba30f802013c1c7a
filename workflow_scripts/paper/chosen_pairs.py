"""Accuracy after each round of suggested pairs, against as many random pairs and more."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knowclust.experiments.paper.accuracy_panels import accuracy_panels, count_axis, draw_curve
from knowclust.experiments.paper.few_pairs import curves_on
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC


def draw(item: Item) -> Figure:
    def draw_panel(axes: Axes, dataset: str) -> None:
        ticks = [0]
        for method, curve in curves_on(dataset, item.runs_except("beyond_graph_asking")).items():
            draw_curve(axes, method, [(count, ACC.values(runs)) for count, runs in curve.items()])
            ticks += curve
        for method, curve in curves_on(dataset, item.runs("beyond_graph_asking")).items():
            rounds: dict[int, list[float]] = {}
            for run in curve[0]:
                for asked, accuracy in zip(run.details["asked"], run.details["acc"], strict=True):
                    rounds.setdefault(asked, []).append(accuracy)
            draw_curve(axes, method, sorted(rounds.items()))
            ticks += [] if any(ticks) else rounds
        count_axis(axes, ticks)

    return accuracy_panels(item, draw_panel, "Mean ± sd; pairs are\nrandom unless chosen")
