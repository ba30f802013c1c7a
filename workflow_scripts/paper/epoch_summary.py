"""How training ended, and how steady it was on the way."""

from itertools import pairwise

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, NMI, UNSATISFIED, Metric
from knowclust.experiments.paper.item import Item

SHOWN = Metric("unsatisfied_shown", "Unsatisfied, of those shown", decimals=1)
FALL = Metric("largest_fall", "Largest fall of ACC in an epoch")
EPOCHS = Metric("epochs", "Epochs", decimals=0)


def draw(item: Item) -> PaperTable:
    runs = item.runs()
    scores = [details["epochs"] for details in runs["details"]]
    runs[SHOWN.name] = [own.get(SHOWN.name, own[UNSATISFIED.name])[-1] for own in scores]
    runs[FALL.name] = [max([0.0, *(before - after for before, after in pairwise(own["acc"]))]) for own in scores]
    shown = [SHOWN] if any(SHOWN.name in own for own in scores) else []
    return compare(item, runs, {"method": "Method"}, [NMI, ACC, UNSATISFIED, *shown, FALL, EPOCHS])
