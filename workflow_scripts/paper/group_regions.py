"""Two groups of made-up points, each confined to some clusters (Figure 5.4)."""

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull

from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import COLOURS, MARKERS, panels
from knowclust.wording import listing

CENTRES = np.array([[1.1, 2.3], [3.3, 2.3], [0.0, 0.0], [2.2, 0.0], [4.4, 0.0]])
GROUPS = [([0, 1], (2.2, 2.1), 3.3), ([2, 3, 4], (2.2, 0.05), -1.4)]  # clusters, middle, height of the caption


def draw(item: Item) -> Figure:
    figure, ((axes,),) = panels(1, 1, height=3.8)
    clouds = CENTRES[:, None] + np.random.default_rng(0).normal(scale=0.3, size=(len(CENTRES), 40, 2))
    for cluster, cloud in enumerate(clouds):
        style = {"color": COLOURS[cluster], "marker": MARKERS[cluster], "linewidths": 0}
        axes.scatter(*cloud.T, s=14, label=f"Cluster {cluster + 1}", zorder=2, **style)
    for clusters, middle, height in GROUPS:
        points = clouds[clusters].reshape(-1, 2)
        members = points[np.hypot(*((points - middle) / (1.15 * len(clusters) - 1, 0.5)).T) < 1]
        axes.fill(*members[ConvexHull(members).vertices].T, color=COLOURS[5], alpha=0.35, zorder=1)
        names = listing([str(cluster + 1) for cluster in clusters])
        caption = f"A {len(clusters)}-cluster group: the {len(members)} shaded points may use only clusters {names}"
        axes.text(middle[0], height, caption, ha="center", va="center")
    axes.set(aspect="equal", ylim=(-1.8, 3.6))
    axes.set_axis_off()
    figure.legend(loc="outside right center", title="Made-up points")
    return figure
