"""ARI and time on the PCCC benchmark: means over the instances, or each one under the option `by_instance`."""

from typing import Any

import pandas as pd

from knowclust.experiments.paper.comparison import NOT_PUBLISHED, STAND_IN_WARNING
from knowclust.experiments.paper.formats import KEYS, OURS, PUBLISHED, RESULTS, PaperTable, Row
from knowclust.experiments.paper.frames import run_names
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.pccc import INSTANCE, instance_results

TITLES = {"dataset": "Data", "count": "Pairs (%)", "instance": "Instance"}


def draw(item: Item) -> PaperTable:
    results = instance_results(item).sort_values(["dataset", "count"], kind="stable")
    table = _by_instance(item, results) if item.options.get("by_instance") else _means(item, results)
    if any(scale.stand_in for scale in item.scales.values()):
        table.legend.append(STAND_IN_WARNING)
    return table


def _means(item: Item, results: pd.DataFrame) -> PaperTable:
    groups = results.groupby(["dataset", "count", "method", "is_published"], sort=False)
    data = groups.agg(
        instances=("instance", "size"),
        ari_mean=("ari", "mean"),
        seconds_mean=("seconds", "mean"),
        seconds_max=("seconds", "max"),
        run_names=("run", lambda names: run_names(names.dropna())),
    ).reset_index()
    rows = []
    for (dataset, percent), block in data.groupby(["dataset", "count"]):
        scale = item.scales[dataset]
        has_rivals = len(block) > 1 and not scale.stand_in and block["instances"].nunique() == 1
        for place, row in enumerate(block.itertuples()):
            names = [scale.paper_title if row.is_published else scale.title, str(percent), _name(row)]
            is_best = has_rivals and round(row.ari_mean, 3) == round(block["ari_mean"].max(), 3)
            cells = [(text, "") for text in [*names, str(row.instances)]]
            cells += [(f"{row.ari_mean:.3f}", "best" if is_best else "")]
            cells += [(f"{seconds:.1f}", "") for seconds in (row.seconds_mean, row.seconds_max)]
            rows.append(Row(cells, starts_block=place == 0))
    keys = [(KEYS, title) for title in (TITLES["dataset"], TITLES["count"], "Method")]
    columns = [*keys, *((RESULTS, title) for title in ("Instances", "Mean ARI", "Mean time (s)", "Longest (s)"))]
    has_marks = any(mark for row in rows for _, mark in row.cells)
    return PaperTable(data, columns, rows, ["Bold: the best mean at that percentage."] * has_marks)


def _by_instance(item: Item, results: pd.DataFrame) -> PaperTable:
    methods = results.drop_duplicates("method").sort_values("is_published", kind="stable")
    choosers = list(dict.fromkeys(results["method"][results["chosen"] != ""]))
    rows, block = [], None
    for (dataset, percent, instance), own in results.groupby(INSTANCE, sort=False):
        scale, found = item.scales[dataset], {row.method: row for row in own.itertuples()}
        names = [scale.paper_title if own["is_published"].all() else scale.title, str(percent), instance]
        cells = [(text, "") for text in names]
        for method in methods.itertuples():
            if row := found.get(method.method):
                cells.append((f"{row.ari:.3f} ({row.seconds:.1f})", ""))
            else:
                cells.append((NOT_PUBLISHED if method.is_published else scale.missing, "missing"))
        cells += [(found[name].chosen if name in found else "", "") for name in choosers]
        rows.append(Row(cells, starts_block=block != (block := (dataset, percent))))
    columns = [(KEYS, title) for title in TITLES.values()]
    columns += [(PUBLISHED if method.is_published else OURS, method.method) for method in methods.itertuples()]
    columns += [("Chosen by", name) for name in choosers]
    legend = ["ARI, and seconds in brackets. A dash: no published number is kept here."]
    return PaperTable(results.rename(columns={"run": "run_names"}), columns, rows, legend)


def _name(row: Any) -> str:
    return f"{row.method} (published)" if row.is_published else row.method
