"""The one mechanism behind the result tables: our runs, grouped and averaged, beside the published numbers."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.published import PublishedNumber
from knowclust.experiments.paper.quantities import (
    DATASET,
    GAVE_UP,
    SECONDS,
    Key,
    KeyValues,
    Metric,
    baseline_for,
    group_runs,
    independent,
    natural_order,
    start_of,
)
from knowclust.experiments.paper.scale import Scale
from knowclust.experiments.paper.statistics import SIGNIFICANCE, ks_test, mean_and_sd, paired_reference, paired_tests
from knowclust.experiments.paper.table import Cell, Mark, PaperColumn, PaperTable, Row
from knowclust.experiments.records import Record

NOT_PUBLISHED = "\N{EN DASH}"
ABOVE = "↑"
TOO_FEW_RUNS = "†"
_PAIRED_LEGEND = (
    "Paired: p-value of the two-sided t-test on the differences within each constraint set, "
    "with Holm's correction over a data set's rows."
)


def compare(
    item: Item,
    runs: Sequence[Record],
    *,
    keys: Sequence[Key],
    metrics: Sequence[Metric],
    tested: Sequence[Metric] = (),
    baseline: Sequence[Record] = (),
) -> PaperTable:
    """A row for each data set and combination of `keys` that we ran or the paper printed.

    Rows that differ only in the last key form a block. Each of the `tested` metrics, for which higher must be better,
    gets marks for the best of each block and those tied with it, a KS column against the runs in `baseline`, and a
    paired test if the runs share constraint sets. A metric that the paper lacks has no published column.
    The item's `remark` option, if any, ends the legend.
    """
    keys = [DATASET, *keys]
    ours = group_runs([*baseline, *runs], keys)
    published = _group_published(item.published(), keys)
    printed_metrics = [metric for metric in metrics if any(metric.name in row for row in published.values())]
    printed_tests = [metric for metric in tested if any(f"{metric.name}_p" in row for row in published.values())]
    against = _name_of(baseline) or "the baseline"
    ks_metrics = tested if baseline or "baseline" in item.options else []
    reference = paired_reference(runs, baseline)
    paired = {metric: p_values for metric in tested if (p_values := paired_tests(metric, ours, reference))}
    rows = []
    for _, members in groupby(_row_order(item, ours, published), key=lambda values: values[:-1]):
        block = {values: ours.get(values, []) for values in members}
        for position, (values, own) in enumerate(block.items()):
            scale = item.scales[values[0]]
            rivals = [other for other in block.values() if other and other is not own]
            printed = published.get(values, {})
            cells = [
                *_key_cells(keys, values, scale),
                _runs_cell(own),
                *(_mean_cell(metric, own, rivals if metric in tested else None, scale) for metric in metrics),
                *(_test_cell(metric, own, baseline, scale) for metric in ks_metrics),
                *(_paired_cell(metric, p_values.get(values), own, reference) for metric, p_values in paired.items()),
                *(_published_mean_cell(metric, printed) for metric in printed_metrics),
                *(_published_test_cell(metric, printed) for metric in printed_tests),
            ]
            rows.append(Row(scale.dataset, cells, starts_block=position == 0))
    our_titles = [
        "Runs",
        *(metric.title for metric in metrics),
        *(f"KS vs {against}: {metric.title}" for metric in ks_metrics),
        *(f"Paired vs {_name_of(reference)}: {metric.title}" for metric in paired),
    ]
    # The thesis tests against IDEC, whatever our baseline is.
    their_titles = [*(metric.title for metric in printed_metrics), *(f"KS vs IDEC: {m.title}" for m in printed_tests)]
    columns = [
        *(PaperColumn(key.title, "key") for key in keys),
        *(PaperColumn(title, "ours") for title in our_titles),
        *(PaperColumn(title, "published") for title in their_titles),
    ]
    legend = [
        *_legend(item, keys, metrics, rows, is_published=bool(published)),
        *(
            [f"KS: p-value of the two-sided KS test against {against}, {ABOVE} if the mean is higher."]
            if ks_metrics
            else []
        ),
        *([_PAIRED_LEGEND] if paired else []),
        *_what_methods_had([*baseline, *runs]),
        *([item.options["remark"]] if "remark" in item.options else []),
    ]
    return PaperTable(columns, rows, legend)


def _name_of(runs: Sequence[Record]) -> str:
    return " or ".join(sorted({run.method for run in runs}))


def _group_published(
    numbers: Sequence[PublishedNumber], keys: Sequence[Key]
) -> dict[KeyValues, dict[str, PublishedNumber]]:
    groups: dict[KeyValues, dict[str, PublishedNumber]] = {}
    for number in numbers:
        values = tuple(getattr(number, key.name) for key in keys)
        if groups.setdefault(values, {}).setdefault(number.metric, number) is not number:
            raise ValueError(
                f"{number.table} has several {number.metric} for {values}; add a key that tells them apart"
            )
    return groups


def _row_order(item: Item, ours: Mapping[KeyValues, object], published: Mapping[KeyValues, object]) -> list[KeyValues]:
    """Numbers ascend; names come in the paper's order, and those that it lacks follow alphabetically."""
    own = sorted((value for values in ours for value in values if isinstance(value, str)), key=natural_order)
    names = list(dict.fromkeys([*item.scales, *(value for values in published for value in values), *own]))
    return sorted(
        {*ours, *published},
        key=lambda values: [names.index(value) if isinstance(value, str) else value for value in values],
    )


def _key_cells(keys: Sequence[Key], values: KeyValues, scale: Scale) -> Iterator[Cell]:
    for key, value in zip(keys, values, strict=True):
        yield Cell(scale.title if key is DATASET else str(value), {key.name: value})


def _runs_cell(runs: Sequence[Record]) -> Cell:
    fields = {"runs": len(runs), "start": start_of(runs)}
    if gave_up := int(sum(GAVE_UP.values(runs))):
        return Cell(f"{len(runs)} ({gave_up} gave up)", fields | {GAVE_UP.name: gave_up})
    return Cell(str(len(runs)), fields)


def _mean_cell(metric: Metric, runs: Sequence[Record], rivals: Sequence[Sequence[Record]] | None, scale: Scale) -> Cell:
    """Mean ± sd; marked against `rivals` unless they are None."""
    values = metric.values(runs)
    mean_field, sd_field = f"{metric.name}_mean", f"{metric.name}_sd"
    mark = _mark(values, [metric.values(rival) for rival in rivals or ()])
    mark_field = {} if rivals is None else {f"{metric.name}_mark": mark}
    if not values:
        gap = "" if runs else scale.missing  # blank where the metric does not apply, as to a run without constraints
        return Cell(gap, {mean_field: gap, sd_field: gap, **mark_field}, "missing")
    mean, sd = mean_and_sd(values)
    text = f"{mean:.{metric.decimals}f}" + (f" ± {sd:.{metric.decimals}f}" if len(values) > 1 else "")
    return Cell(text, {mean_field: mean, sd_field: sd, **mark_field}, mark)


def _mark(values: list[float], rivals: list[list[float]]) -> Mark:
    best_rival = max(filter(None, rivals), key=lambda rival: mean_and_sd(rival)[0], default=None)
    if not values or best_rival is None:
        return ""
    if mean_and_sd(values)[0] >= mean_and_sd(best_rival)[0]:
        return "best"
    test = ks_test(values, best_rival)
    # A test that could never be significant would call every method a tie.
    return "tied" if test.enough_runs and test.p > SIGNIFICANCE else ""


def _test_cell(metric: Metric, runs: Sequence[Record], baseline: Sequence[Record], scale: Scale) -> Cell:
    others = baseline_for(scale.dataset, runs[0].knowledge, runs[0].count, baseline) if runs else []
    values, reference = metric.values(independent(runs)), metric.values(independent(others))
    names = [f"{metric.name}_{suffix}" for suffix in ("p", "above_baseline", "enough_runs")]
    named = {"baseline": _name_of(baseline)}
    if runs and runs == others:
        return Cell("", named | dict.fromkeys(names, ""))
    if not values or not reference:
        return Cell(scale.missing, named | dict(zip(names, (scale.missing, "", ""), strict=True)), "missing")
    test = ks_test(values, reference)
    above = mean_and_sd(values)[0] > mean_and_sd(reference)[0]
    text = f"{test.p:.2f}{'' if test.enough_runs else TOO_FEW_RUNS}{f' {ABOVE}' if above else ''}"
    return Cell(text, named | dict(zip(names, (test.p, above, test.enough_runs), strict=True)))


def _paired_cell(metric: Metric, p: float | None, runs: Sequence[Record], reference: Sequence[Record]) -> Cell:
    fields = {"paired_with": _name_of(reference), f"{metric.name}_paired_holm_p": "" if p is None else p}
    if p is None:
        return Cell("", fields)
    others = baseline_for(runs[0].dataset, runs[0].knowledge, runs[0].count, reference)
    above = mean_and_sd(metric.values(runs))[0] > mean_and_sd(metric.values(others))[0]
    return Cell(f"{'<0.001' if p < 0.001 else f'{p:.3f}'}{f' {ABOVE}' if above else ''}", fields)


def _published_mean_cell(metric: Metric, printed: Mapping[str, PublishedNumber]) -> Cell:
    number = printed.get(metric.name)
    mean, sd = (number.mean, number.sd) if number else ("", "")
    fields = {f"published_{metric.name}_mean": mean, f"published_{metric.name}_sd": sd}
    return Cell(f"{mean} ± {sd}" if sd else mean or NOT_PUBLISHED, fields)


def _published_test_cell(metric: Metric, printed: Mapping[str, PublishedNumber]) -> Cell:
    number = printed.get(f"{metric.name}_p")
    p = number.mean if number else ""
    return Cell(p or NOT_PUBLISHED, {f"published_{metric.name}_p": p})


def _legend(
    item: Item, keys: Sequence[Key], metrics: Sequence[Metric], rows: Sequence[Row], *, is_published: bool
) -> Iterator[str]:
    cells = [cell for row in rows for cell in row.cells]
    yield "Mean ± population standard deviation over the runs."
    if any(cell.text == NOT_PUBLISHED for cell in cells):
        yield "A dash: the published table has no such number."
    if any(GAVE_UP.name in cell.fields for cell in cells):
        yield "A run that gave up has no result, so it counts only towards the time."
    if any(scale.stand_in for scale in item.scales.values()) and is_published:
        yield "Published numbers are for the papers' data, so they are not comparable with ours on a stand-in."
    if any(scale.gpu for scale in item.scales.values()) and any(metric.name == SECONDS.name for metric in metrics):
        yield "A time on a GPU includes waiting for the other jobs on it, so it does not rank the methods."
    if any(cell.mark == "best" for cell in cells):
        yield f"Bold: our best mean among the rows with the same {' and '.join(key.title for key in keys[:-1])}."
    if any(cell.mark == "tied" for cell in cells):
        yield f"Italic: not told apart from the best by the KS test at {SIGNIFICANCE}."
    if any(TOO_FEW_RUNS in cell.text for cell in cells):
        yield f"{TOO_FEW_RUNS} Too few runs for the test to be able to reach {SIGNIFICANCE}."


def _what_methods_had(runs: Sequence[Record]) -> Iterator[str]:
    """What each method started from, and which were not shown the constraints. Records of format 1 do not say."""
    by_start: dict[str, set[str]] = {}
    for run in runs:
        if run.starts or "start_acc" not in run.metrics:
            by_start.setdefault(f"the model of {start_of([run])}" if run.starts else "the data alone", set()).add(
                run.method
            )
    if any(run.starts for run in runs) or not any("start_acc" in run.metrics for run in runs):
        for start, methods in sorted(by_start.items()):
            yield f"Started from {start}: {'all methods' if len(by_start) == 1 else '; '.join(sorted(methods))}."
    if blind := sorted({run.method for run in runs if run.knowledge and not run.saw_knowledge}):
        yield f"Not shown the constraints, only scored on them: {'; '.join(blind)}."
