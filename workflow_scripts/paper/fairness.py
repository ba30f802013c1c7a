"""The price of individual and group fairness (Table 4.8)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import SECONDS, Metric
from knowclust.experiments.paper.item import Item

METRICS = [
    Metric("wcs", "WCS", decimals=2),
    Metric("unfair_instances", "Unfair instances", decimals=1),
    Metric("unfair_clusters", "Unfair clusters", decimals=1),
    SECONDS,
]


def draw(item: Item) -> PaperTable:
    return compare(item, item.runs(), {"method": "Method"}, METRICS)
