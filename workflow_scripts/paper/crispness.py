"""The chance that s draws of a label disagree, beside the label's entropy."""

import numpy as np
from matplotlib.figure import Figure
from scipy.special import entr

from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import MUTED, panels, shared_legend

DRAWS = (2, 3, 5, 10)


def draw(item: Item) -> Figure:
    figure, ((axes,),) = panels(1, 1)
    p = np.linspace(0, 1, 401)
    for s in DRAWS:
        axes.plot(p, 1 - p**s - (1 - p) ** s, label=f"$s = {s}$ draws disagree")
    axes.plot(p, (entr(p) + entr(1 - p)) / np.log(2), color=MUTED, linestyle="--", label="Entropy, in bits")
    axes.set(xlim=(0, 1), ylim=(0, 1.04), xlabel="$p$, the probability of the first class")
    axes.set_ylabel("$1 - p^s - (1 - p)^s$, or entropy")
    shared_legend(figure, "")
    return figure
