"""The price of individual and group fairness (Table 4.8)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import METHOD, SECONDS, Metric
from knowclust.experiments.paper.table import PaperTable

METRICS = [
    Metric("wcs", "WCS", decimals=2),
    Metric("unfair_instances", "Unfair instances", decimals=1),
    Metric("unfair_clusters", "Unfair clusters", decimals=1),
    SECONDS,
]


def draw(item: Item) -> PaperTable:
    return compare(item, item.runs(), keys=[METHOD], metrics=METRICS)
