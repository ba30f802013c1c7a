"""Student's t scores of some points in three made-up clusters (Figure 4.2)."""

import numpy as np
from matplotlib.figure import Figure

from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import COLOURS, MARKERS, panels
from knowclust.scores import student_t

CENTRES = np.array([[0.0, 0.0], [2.4, 0.2], [1.3, 1.9]])
SCORED = {"A": (-0.3, 0.1), "B": (0.8, 0.55), "C": (1.95, 0.95), "D": (1.2, 2.15)}


def draw(item: Item) -> Figure:
    figure, ((plane, bars),) = panels(1, 2)
    clouds = CENTRES[:, None] + np.random.default_rng(0).normal(scale=0.4, size=(len(CENTRES), 30, 2))
    scored = np.array(list(SCORED.values()))
    scores = student_t(scored, CENTRES)
    for cluster, (cloud, share) in enumerate(zip(clouds, scores.T, strict=True)):
        plane.scatter(*cloud.T, s=10, color=COLOURS[cluster], marker=MARKERS[cluster], alpha=0.6, linewidths=0)
        left = scores[:, :cluster].sum(axis=1)
        parts = bars.barh(list(SCORED), share, left=left, color=COLOURS[cluster], label=f"Cluster {cluster + 1}")
        bars.bar_label(parts, [f"{value:.0%}" for value in share], label_type="center", color="white", size="small")
    plane.scatter(*CENTRES.T, color="black", marker="+", s=60, label="Centre")
    plane.scatter(*scored.T, color="black", marker="*", s=70, label="Scored point")
    for name, point in SCORED.items():
        plane.annotate(name, point, xytext=(-11, 4), textcoords="offset points", weight="bold")
    plane.set(xticks=[], yticks=[], aspect="equal", title="Made-up points")
    bars.set(xlim=(0, 1), title="Scores, with one degree of freedom")
    bars.grid(False)
    bars.invert_yaxis()
    figure.legend(loc="outside right center")
    return figure
