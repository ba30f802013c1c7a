"""Each method's quality and whole time, for every number of pairs or for the option `cases` alone."""

from dataclasses import replace

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.few_pairs import few_pairs
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import ACC, NMI, SECONDS
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> PaperTable:
    keys = {"count": "Pairs", "variant": "Wrong answers", "method": "Method"}
    return compare(item, few_pairs(item, wrong_answers=True), keys, [ACC, NMI, replace(SECONDS, decimals=0)])
