"""A value for each cluster, as bars that stand side by side for several methods."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.container import BarContainer
from numpy.typing import ArrayLike


def cluster_bars(axes: Axes, methods: Mapping[str, ArrayLike]) -> list[BarContainer]:
    """Clusters are numbered from 1, as in the thesis. A NaN leaves a gap."""
    heights = np.array(list(methods.values()))
    clusters, width = np.arange(1, heights.shape[1] + 1), 0.8 / len(methods)
    axes.set_xticks(clusters)
    return [
        axes.bar(clusters + (place - (len(methods) - 1) / 2) * width, heights[place], 0.9 * width, label=method)
        for place, method in enumerate(methods)
    ]
