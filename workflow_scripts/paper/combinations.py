"""IDEC-Post with pairs, sizes, both and neither (Table 4.5)."""

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, CHANGES, NMI, SOLVER_SECONDS, Key, Metric, count_key, untimed
from knowclust.experiments.paper.table import PaperTable

VARIANTS = {None: "none", "post_pairs": "pairs", "pairs_and_size": "pairs+size"}
VARIANT = Key("variant", "Constraints", lambda run: VARIANTS.get(run.knowledge) or str(run.knowledge))
POSITIVE_CHANGES = Metric("positive_changes", "Positive changes", decimals=1)


def draw(item: Item) -> PaperTable:
    metrics = [NMI, ACC, CHANGES, POSITIVE_CHANGES, SOLVER_SECONDS]
    runs = [run if run.knowledge else untimed(run) for run in item.runs()]
    return compare(item, runs, keys=[count_key("Pairs"), VARIANT], metrics=metrics)
