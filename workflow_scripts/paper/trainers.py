"""IDEC by the precision and the device of its training, beside the starting models and the published numbers."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, NMI, Metric
from knowclust.experiments.paper.item import Item

EPOCHS = Metric("epochs", "Epochs", decimals=0)
DEVICES = {"cpu": "CPU", "cuda": "GPU"}


def draw(item: Item) -> PaperTable:
    runs = item.runs()
    is_start = runs["method_name"].isin(["sdae", "idec"]) & (runs["seed"] == 0)
    trained = [f"{run.method} ({run.precision}, {DEVICES[run.device]})" for run in runs.itertuples()]
    runs["method"] = runs["method"].where(is_start, trained)
    return compare(item, runs, {"method": "Model"}, [NMI, ACC, EPOCHS])
