"""A row for each value of the option `rows`, and a column for each of `metrics`. Those in `tested` get tests."""

from knowclust.experiments.configuration import ConfigError, not_among
from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.formats import PaperTable
from knowclust.experiments.paper.frames import named_metrics, own_metrics
from knowclust.experiments.paper.item import Item


def draw(item: Item) -> PaperTable:
    titles = {"knowledge": "Knowledge", "count": item.options.get("count_title", "Constraints"), "method": "Method"}
    if not item.options.get("rows") or not item.options.get("metrics"):
        raise ConfigError("a table needs the options `rows` and `metrics`")
    if unknown := [key for key in item.options["rows"] if key not in titles]:
        raise not_among(unknown[0], "`rows` of a table", titles)
    own = own_metrics(item.runs())
    metrics, tested = (named_metrics(item.options.get(option, []), own) for option in ("metrics", "tested"))
    if not set(tested) <= set(metrics):
        raise ConfigError("what is `tested` must be among the `metrics`")
    return compare(item, item.runs(), {key: titles[key] for key in item.options["rows"]}, metrics, tested=tested)
