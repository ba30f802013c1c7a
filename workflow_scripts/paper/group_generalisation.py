"""How many test images satisfy each m-cluster group, before and after training (Figure 5.11)."""

import numpy as np
from matplotlib.figure import Figure

from knowclust.arguments import one_of
from knowclust.experiments.paper.frames import values_of
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import COLOURS, panels, shared_legend, show_missing

COUNTINGS = {"corrected": "", "unmatched": "\nCounted as published, with unmatched cluster numbers before training"}


def draw(item: Item) -> Figure:
    counting = one_of("counting", item.options["counting"], tuple(COUNTINGS))
    figure, ((axes,),) = panels(1, 1)
    figure.set_size_inches(7.5, 3.8)
    (scale,) = item.scales.values()
    details = item.runs()["details"]
    groups = [group for group in details.iloc[0]["groups"].values() if "test" in group] if len(details) else []
    if not groups:
        show_missing(axes, scale.missing)
        return figure
    violated = np.array([group["test"][counting] for group in groups])  # groups x (before, after)
    satisfied = np.array([[group["test"]["images"]] for group in groups]) - violated
    places = (np.arange(len(groups))[:, None] + [-0.2, 0.2]).ravel()
    axes.bar(places, satisfied.ravel(), 0.36, color=COLOURS[0], label="Satisfied")
    tops = axes.bar(places, violated.ravel(), 0.36, satisfied.ravel(), color=COLOURS[4], label="Violated")
    axes.bar_label(tops, violated.ravel().astype(str), size="small")
    axes.set_xticks(places, ["before", "after"] * len(groups), minor=True, size="small")
    axes.set_xticks(range(len(groups)), [f"\nG({','.join(map(str, group['classes']))})" for group in groups])
    axes.tick_params(axis="x", which="both", length=0)
    axes.set(xlabel="Group, by its two classes", ylabel="Test images", ylim=(0, 1.1 * (satisfied + violated).max()))
    before, after = violated.sum(axis=0)
    change = f" ({(after - before) / before:+.1%})" if before else ""
    # A run that has not even met its own constraints says little about generalising from them.
    left = sum(values_of(item.runs()[:1], "unsatisfied"))
    unmet = f"\nTraining ended with {left:.0f} of its own constraints violated" if left else ""
    title = f"{scale.title}: from {before} to {after} violations{change}{unmet}{COUNTINGS[counting]}"
    for removed in item.published()["mean"]:
        title += f"\nThe thesis reports {removed}% fewer, counted with unmatched cluster numbers"
    axes.set_title(title, parse_math=False)
    shared_legend(figure, "Before: IDEC\nAfter: IDEC-LK-B")
    return figure
