"""Each method's quality and whole time, for every number of pairs or for the option `cases` alone."""

from dataclasses import replace

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.few_pairs import WRONG_ANSWERS, with_whole_times
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import ACC, METHOD, NMI, SECONDS, count_key
from knowclust.experiments.paper.table import PaperTable, Row


def draw(item: Item) -> PaperTable:
    keys, metrics = [count_key("Pairs"), WRONG_ANSWERS, METHOD], [ACC, NMI, replace(SECONDS, decimals=0)]
    table = compare(item, with_whole_times(item), keys=keys, metrics=metrics)
    if "cases" not in item.options:
        return table
    return replace(table, rows=[row for row in table.rows if _case(row) in item.options["cases"]])


def _case(row: Row) -> list[object]:
    """The data set, the number of pairs and the share of wrong answers."""
    return [value for cell in row.cells[:3] for value in cell.fields.values()]
