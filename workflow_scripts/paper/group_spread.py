"""How one group lies over the clusters, before and after its attribute-level constraint is enforced (Figure 4.3)."""

import re
from typing import cast

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from knowclust.experiments.paper.curves import dataset_panels
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import panels, shared_legend
from knowclust.wording import listing


def draw(item: Item) -> Figure:
    figure, grid = panels(1, len(item.shown), height=2.6)
    for axes, _, own in dataset_panels(item, item.runs(), grid):
        groups = [group for details in own["details"] for group in details["groups"].items()]
        name, counts = max(groups, key=lambda group: np.count_nonzero(group[1]["before"]))
        bars = pd.DataFrame({"Before (IDEC)": counts["before"], "After (IDEC-Post)": counts["after"]}).rename(
            lambda cluster: cluster + 1
        )
        bars = bars.melt(ignore_index=False).reset_index()
        sns.barplot(bars, x="index", y="value", hue="variable", saturation=1, gap=0.1, ax=axes)
        for container in cast(list[BarContainer], axes.containers):
            axes.bar_label(container, size="small")
        has_words = not re.match(r"(set|feature) \d", name)  # data without a vocabulary only numbers its groups
        words = f"\nThey have the words {listing(name.split(' + '))}" if has_words else ""
        axes.set_xlabel(f"Cluster{words}", parse_math=False)
        axes.set_ylabel(f"Documents, of the group's {sum(counts['before']):,}")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.margins(y=0.1)
    shared_legend(figure, "")
    return figure
