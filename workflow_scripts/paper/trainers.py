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
    trained = [f"IDEC in {run.precision} on a {DEVICES[run.device]}" for run in runs.itertuples()]
    # A run whose precision was "auto" is the same run as one that named that precision.
    runs = runs.assign(method=runs["method"].where(is_start, trained), method_name="", settings="")
    return compare(item, runs.drop_duplicates(["dataset", "method", "seed"]), {"method": "Model"}, [NMI, ACC, EPOCHS])
