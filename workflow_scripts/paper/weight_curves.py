"""Quality and satisfaction against the weight of the constraints (Figures A.5 to A.8)."""

from dataclasses import replace

from matplotlib.figure import Figure

from knowclust.experiments.paper.curves import curves
from knowclust.experiments.paper.frames import ACC, MEAN_SCORE, NMI, UNSATISFIED
from knowclust.experiments.paper.item import Item

METRICS = [NMI, ACC, replace(MEAN_SCORE, title="Mean score (WMC)"), replace(UNSATISFIED, title="Violated pairs")]


def draw(item: Item) -> Figure:
    runs = item.runs()
    weighted = item.runs(without=item.options["baseline"])
    runs.loc[weighted.index, "method"] = [f"IDEC-LK-{settings['formulation']}" for settings in weighted["settings"]]
    runs["weight"] = [settings.get("constraint_weight", 0) for settings in runs["settings"]]
    pairs = " and ".join(f"{count:,}" for count in sorted(set(weighted["count"])))
    return curves(item, runs, "weight", f"λₑ, the weight of {pairs or 'the'} pairs", METRICS, each_run=True)
