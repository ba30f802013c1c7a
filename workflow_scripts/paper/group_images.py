"""The images of one m-cluster group, with their clusters before and after training (Figures 5.9 and 5.10)."""

import math

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import COLOURS, show_missing
from knowclust.experiments.thumbnails import unpack

COLUMNS = 10
ROW_HEIGHT = 1.15  # in column widths
OUTCOMES = {"Satisfied throughout": "black", "Repaired": COLOURS[2], "Violated afterwards": COLOURS[1]}


def draw(item: Item) -> Figure:
    figure = Figure(figsize=(6.8, 8.2))
    axes = figure.subplots()
    (scale,) = item.scales.values()
    groups = [details["groups"].get(item.options["group"], {}) for details in item.runs()["details"]]
    if not groups or "training" not in groups[0]:
        figure.set_figheight(2.5)
        show_missing(axes, scale.missing)
        return figure
    group = groups[0]["training"]
    images, allowed = unpack(group["images"]), group["allowed"]
    counts = dict.fromkeys(OUTCOMES, 0)
    satisfied, repaired, violated = OUTCOMES
    for place, (truth, before, after) in enumerate(zip(group["truth"], group["before"], group["after"], strict=True)):
        x, y = place % COLUMNS, place // COLUMNS * ROW_HEIGHT
        outcome = violated if after not in allowed else satisfied if before in allowed else repaired
        counts[outcome] += 1
        extent = (x - 0.38, x + 0.38, y + 0.76, y)
        axes.imshow(images[place], extent=extent, cmap="gray_r", vmin=0, vmax=1, interpolation="none")
        colour, weight = OUTCOMES[outcome], "normal" if outcome == satisfied else "bold"
        axes.text(
            x, y + 0.8, f"{truth} {before} {after}", ha="center", va="top", size="small", color=colour, weight=weight
        )
    axes.set(xlim=(-0.5, COLUMNS - 0.5), ylim=(math.ceil(len(images) / COLUMNS) * ROW_HEIGHT, 0))
    axes.set_axis_off()
    axes.set_title(
        f"{scale.title}: clusters {' and '.join(map(str, allowed))} are allowed\n"
        "Under each image: its class, its cluster in IDEC, and in IDEC-LK-B",
        parse_math=False,
    )
    patches = [Patch(color=colour, label=f"{outcome}: {counts[outcome]}") for outcome, colour in OUTCOMES.items()]
    axes.legend(handles=patches, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=len(patches))
    return figure
