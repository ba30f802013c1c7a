"""Accuracy and violations in every epoch: a row of panels for each method, and a line for each of its runs."""

from dataclasses import replace

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from knowclust.experiments.paper.frames import ACC, UNSATISFIED, natural_order
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import panels, series_styles, shared_legend, show_missing

VIOLATED = replace(UNSATISFIED, title="Violated (log scale)")


def draw(item: Item) -> Figure:
    runs = item.runs()
    runs = runs.loc[["epochs" in details for details in runs["details"]]]
    if not len(runs):
        figure, grid = panels(1, 1)
        show_missing(grid[0, 0], "no run has scores for each epoch")
        return figure
    # The settings of a sweep share a row, and their label says in brackets what differs.
    labels = runs["method"].str.removesuffix(")").str.partition(" (")
    sets = "constraint set " + (runs["constraint_set"] + 1).astype(str)
    lines = (
        (labels[2] + ", " + sets).str.removeprefix(", ") if sets.nunique() > 1 else labels[2].replace("", sets.iloc[0])
    )
    titles = labels[0] + ", on " + runs["dataset"].map(lambda name: item.scales[name].title)
    ordered = runs.assign(line=lines, title=titles).sort_values("line", key=lambda column: column.map(natural_order))
    rows, styles = ordered.groupby("title"), series_styles(lines)
    figure, grid = panels(len(rows), 2, height=1.9)
    for pair, (title, own) in zip(grid, rows, strict=True):
        pair[0].set_title(title, loc="left", parse_math=False)
        for axes, top, metric in zip(pair, grid[0], (ACC, VIOLATED), strict=True):
            axes.sharey(top)
            for line, details in zip(own["line"], own["details"], strict=True):
                scores = details["epochs"]
                axes.plot(scores["epoch"], scores[metric.name], color=styles[line]["color"], linewidth=1, label=line)
            axes.set(xlabel="Epoch", ylabel=metric.title)
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    grid[0, 1].set_yscale("symlog", linthresh=1, linscale=0.4)
    grid[0, 1].yaxis.set_major_formatter(ScalarFormatter())
    grid[0, 1].set_ylim(bottom=-0.2)
    shared_legend(figure, "Each line is one run")
    return figure
