"""Each method's accuracy against the number of random pairs, with the published points."""

from matplotlib.figure import Figure

from knowclust.experiments.paper.curves import (
    counted_styles,
    dataset_panels,
    draw_curves,
    draw_level,
    pairs_axis,
    run_counts,
)
from knowclust.experiments.paper.few_pairs import few_pairs
from knowclust.experiments.paper.frames import ACC
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import panels, shared_legend


def draw(item: Item) -> Figure:
    figure, grid = panels(1, len(item.shown), height=3.4)
    runs, published, idec = few_pairs(item), item.published(), item.full_scale("idec")
    styles, levels = counted_styles(runs), idec[idec["dataset"].isin(item.scales)].groupby("dataset").size()
    for axes, dataset, own in dataset_panels(item, runs, grid):
        draw_curves(axes, own, "count", ACC.name, styles)
        counts = list(own["count"])
        if not item.scales[dataset].stand_in:
            for method, points in published[published["dataset"] == dataset].groupby("method"):
                label = f"{method} (published)"
                axes.plot(points["count"], points["mean"].astype(float), "k*:", ms=10, mfc="white", label=label)
                counts += list(points["count"])
            if dataset in levels:
                label = f"IDEC, no pairs, full\nschedule ({run_counts(list(levels))})"
                draw_level(axes, idec[idec["dataset"] == dataset], ACC, label)
        pairs_axis(axes, counts)
    shared_legend(figure, "Mean ± sd")
    return figure
