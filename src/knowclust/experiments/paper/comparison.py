"""The one mechanism behind the result tables: a pivot of our runs' summary, beside the published numbers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from knowclust.experiments.paper.formats import KEYS, OURS, PUBLISHED, RESULTS, PaperTable, Row
from knowclust.experiments.paper.frames import SECONDS, Metric, natural_order, run_names
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.scale import FAILED, about_times
from knowclust.experiments.paper.statistics import SIGNIFICANCE, SUMMARY, ks_test, summarise
from knowclust.wording import counted

NOT_PUBLISHED = "\N{EN DASH}"
ABOVE = " ↑"
TOO_FEW_RUNS = "†"
STAND_IN_WARNING = "Published numbers are for the papers' data, so they are not comparable with ours on a stand-in."
_MOST_SIDE_BY_SIDE = 6  # columns of numbers; in a wider table the published ones get rows of their own

Columns = dict[tuple[str, str], list[tuple[str, str]]]  # upper and lower heading -> each row's text and mark


def compare(
    item: Item,
    runs: pd.DataFrame,
    keys: Mapping[str, str],
    metrics: Sequence[Metric],
    *,
    tested: Sequence[Metric] = (),
) -> PaperTable:
    """A row for each data set and combination of `keys` that we ran or the paper printed.

    `keys` maps columns of `runs` to their titles; "method", "count" and "variant" meet the published numbers.
    Rows that differ only in the last key form a block. Each of the `tested` metrics, for which higher must be better,
    gets marks for the best of each block and those tied with it, a KS test against the item's baseline, and a paired
    test if the runs share constraint sets. The item's option `cases` keeps only the blocks that it lists.
    """
    keys, names, baseline = {"dataset": "Data", **keys}, [metric.name for metric in metrics], item.baseline()
    by, to_test, printed = list(keys), [metric.name for metric in tested], item.published()
    if len(printed) and len(twice := printed[printed.duplicated([*by, "metric"])]):
        raise ValueError(f"{item.name} has several published {twice['metric'].iloc[0]} for a row; add a key")
    sizes = runs.assign(gave_up=runs.get("gave_up", 0)).groupby(by)
    sizes = sizes.agg(runs=("run", "size"), start=("start", "max"), gave_up=("gave_up", "sum"))
    printed_rows = [tuple(row[key] for key in by) for row in printed.to_dict("records")]
    failed = _failed_in_rows(item, runs, by)
    order = pd.MultiIndex.from_tuples(_row_order(item, [*sizes.index, *failed], printed_rows), names=by)
    sizes = sizes.reindex(order).fillna({"runs": 0, "gave_up": 0}).astype({"runs": int, "gave_up": int})
    summary = _pivot(summarise(runs, by, names, baseline, to_test, to_test), order, names, SUMMARY)
    missing = pd.Series([FAILED if failed[row] else item.scales[row[0]].missing for row in order], order, object)
    # Blank where a metric does not apply, as to a run without constraints.
    gap = missing.where(sizes["runs"] == 0, "")

    data = sizes[["runs", "start"]].copy()
    if failed:
        data["failed"] = [failed[row] for row in order]
    counts = [_count(n, failed[row], gave_up) for row, (n, _, gave_up) in zip(order, sizes.to_numpy(), strict=True)]
    ours: Columns = {(OURS, "Runs"): [(count, "") for count in counts]}
    for metric in metrics:
        own, digits = summary[metric.name], metric.decimals
        data[f"{metric.name}_mean"], data[f"{metric.name}_sd"] = own["mean"].fillna(gap), own["sd"].fillna(gap)
        marks = [_mark(row, own) if metric in tested else "" for row in order]
        if metric in tested:
            data[f"{metric.name}_mark"] = marks
        ours[OURS, metric.title] = [
            (blank, "missing")
            if pd.isna(n)
            else (f"{mean:.{digits}f}" + (f" ± {sd:.{digits}f}" if n > 1 else ""), mark)
            for n, mean, sd, mark, blank in zip(own["runs"], own["mean"], own["sd"], marks, gap, strict=True)
        ]
    legend = ["Mean ± population standard deviation over the runs."]
    against = " or ".join(sorted(set(baseline["method"])))
    if tested and (against or "baseline" in item.options):
        named = against or "the baseline"
        legend.append(f"KS: p-value of the two-sided KS test against {named},{ABOVE} if the mean is higher.")
        for metric in tested:
            own = summary[metric.name]
            data["baseline"] = against
            data[f"{metric.name}_p"] = own["ks_p"].fillna(missing.mask(own["is_baseline"].eq(True), ""))
            data[f"{metric.name}_above_baseline"] = own["ks_above"]
            data[f"{metric.name}_enough_runs"] = own["ks_enough_runs"]
            ours[f"KS vs {named}", metric.title] = [
                ("" if pd.isna(p) else _marked(f"{p:.2f}", above, enough), "")
                for p, enough, above in own[["ks_p", "ks_enough_runs", "ks_above"]].to_numpy()
            ]
    for metric in tested:
        if partner := " or ".join(sorted(set(summary[metric.name]["paired_with"].dropna()))):
            data["paired_with"], data[f"{metric.name}_paired_holm_p"] = partner, summary[metric.name]["paired_holm_p"]
            ours[f"Paired vs {partner}", metric.title] = [
                ("" if pd.isna(p) else _marked("<0.001" if p < 0.001 else f"{p:.3f}", above), "")
                for p, above in summary[metric.name][["paired_holm_p", "paired_above"]].to_numpy()
            ]
    if "paired_with" in data:
        legend.append(
            "Paired: p-value of the two-sided t-test on the differences within each constraint set, "
            "with Holm's correction over a data set's rows."
        )

    theirs: Columns = {}
    # The thesis tests against IDEC, whatever our baseline is.
    labels = {m.name: (OURS, m.title) for m in metrics} | {f"{m.name}_p": ("KS vs IDEC", m.title) for m in tested}
    for name in filter(set(printed["metric"]).__contains__, labels):
        own = _pivot(printed, order, [name], ["mean", "sd"])[name].fillna("")
        if name in names:
            data[f"published_{name}_mean"], data[f"published_{name}_sd"] = own["mean"], own["sd"]
        else:
            data[f"published_{name}"] = own["mean"]
        dashes = set(printed[printed["metric"].eq(name) & printed["mean"].eq("")][by].itertuples(index=False))
        theirs[labels[name]] = [
            (f"{mean} ± {sd}" if sd else mean or _unpublished(item, row, row in dashes), "")
            for row, (mean, sd) in zip(order, own.to_numpy(), strict=True)
        ]
    if sizes["gave_up"].any():
        data["gave_up"] = sizes["gave_up"].astype(object).replace(0, "")
        legend.append("A run that gave up has no result, so it counts only towards the time.")

    data = data.join(_runs_behind(runs, summary, names))
    columns, rows = _lay_out(item, keys, order, ours, theirs)
    legend += [*_legend(item, list(keys.values()), names, rows, is_published=bool(theirs)), *_what_methods_had(runs)]
    return PaperTable(data.reset_index(), columns, rows, legend)


def _runs_behind(runs: pd.DataFrame, summary: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """Each row's `run_names`. A metric that only some of them have names its own, and so does each test."""
    rows = runs.groupby(list(summary.index.names))
    behind = rows["run"].agg(run_names).reindex(summary.index).to_frame("run_names")
    for metric in metrics:
        if (own := summary[metric, "run_names"]).dropna().ne(behind["run_names"][own.notna()]).any():
            behind[f"{metric}_run_names"] = own
        for test in ("baseline", "paired"):
            if (own := summary[metric, f"{test}_run_names"]).notna().any():
                behind[f"{metric}_{test}_run_names"] = own
    if "timed_with" in runs:
        behind["seconds_added_run_names"] = rows["timed_with"].agg(lambda names: run_names(names.dropna()))
    return behind


def _unpublished(item: Item, row: tuple, is_printed_dash: bool) -> str:
    """The option `published_dash` says what the paper means by a dash. A data set's second block repeats nothing."""
    if row[0] != item.scales[row[0]].dataset:
        return ""
    return item.options.get("published_dash", NOT_PUBLISHED) if is_printed_dash else NOT_PUBLISHED


def _failed_in_rows(item: Item, runs: pd.DataFrame, by: Sequence[str]) -> Counter[tuple]:
    """A script may select runs and add keys, so a failed run goes to the row of the finished runs of its kind.

    If there are none, it goes by its own keys, where these tell that it belongs in the table. The footnote has all.
    """
    if item.failures.empty:
        return Counter()
    kind = ["dataset", "method_name", "knowledge", "count", *({"constraint_set", "seed"} & set(by))]
    rows = {key: set(own[list(by)].itertuples(index=False, name=None)) for key, own in runs.groupby(kind)}
    finished = set(item.runs()[kind].itertuples(index=False, name=None))
    shown = set(zip(runs["method_name"], runs["knowledge"], strict=True))
    found: Counter[tuple] = Counter()
    for failure in item.failures.to_dict("records"):
        key = tuple(failure[field] for field in kind)
        belongs = "method" in by or (failure["method_name"], failure["knowledge"]) in shown
        if key in rows:
            found.update(rows[key])
        elif key not in finished and belongs and set(by) <= failure.keys():
            found[tuple(failure[field] for field in by)] += 1
    return found


def _count(n_runs: int, n_failed: int, n_gave_up: int) -> str:
    text = f"{n_runs} of {counted(n_runs + n_failed, 'run')}; {n_failed} failed" if n_failed else str(n_runs)
    return f"{text} ({n_gave_up} gave up)" if n_gave_up else text


def _marked(p_value: str, is_above: bool, has_enough_runs: bool = True) -> str:
    if not has_enough_runs:
        p_value += TOO_FEW_RUNS
    if is_above:
        p_value += ABOVE
    return p_value


def _row_order(item: Item, ours: Sequence[tuple], printed: Sequence[tuple]) -> list[tuple]:
    """Numbers ascend; names come in the paper's order, and those that it lacks follow alphabetically."""
    own = sorted((value for row in ours for value in row if isinstance(value, str)), key=natural_order)
    names = list(dict.fromkeys([*item.scales, *(value for row in printed for value in row), *own]))
    rows = list({*ours, *printed})
    if "cases" in item.options:
        rows = [row for row in rows if [item.scales[row[0]].dataset, *row[1:-1]] in item.options["cases"]]
    return sorted(rows, key=lambda row: [names.index(value) if isinstance(value, str) else value for value in row])


def _pivot(tidy: pd.DataFrame, order: pd.MultiIndex, metrics: Sequence[str], values: Sequence[str]) -> pd.DataFrame:
    """The rows of `order`, and under each metric a column for each of `values`."""
    wide = tidy.pivot(index=order.names, columns="metric", values=values).swaplevel(axis="columns")
    return wide.reindex(index=order, columns=pd.MultiIndex.from_product([metrics, values])).astype(object)


def _mark(row: tuple, summary: pd.DataFrame) -> str:
    means = {other: mean for other, mean in summary["mean"].dropna().items() if other[:-1] == row[:-1]}
    if (mean := means.pop(row, None)) is None or not means:
        return ""
    if mean >= means[best := max(means, key=means.__getitem__)]:
        return "best"
    samples = dict(summary["values"].items())
    test = ks_test(samples[row], samples[best])
    # A test that could never be significant would call every method a tie.
    return "tied" if test.enough_runs and test.p > SIGNIFICANCE else ""


def _lay_out(
    item: Item, keys: Mapping[str, str], order: Sequence[tuple], ours: Columns, theirs: Columns
) -> tuple[list[tuple[str, str]], list[Row]]:
    if len(ours) + len(theirs) <= _MOST_SIDE_BY_SIDE:
        ours, theirs = ours | {(PUBLISHED, title): cells for (_, title), cells in theirs.items()}, {}
    labels, rows = list(ours | theirs), []
    for place, row in enumerate(order):
        names = [(str(name), "") for name in (item.scales[row[0]].title, *row[1:])]
        own, printed = (
            [side[label][place] if label in side else ("", "") for label in labels] for side in (ours, theirs)
        )
        rows.append(Row([*names, *own], starts_block=place == 0 or order[place - 1][:-1] != row[:-1]))
        if any(text not in ("", NOT_PUBLISHED) for text, _ in printed):
            rows.append(Row([*names[:-1], ("published", ""), *printed], published=True))
    if theirs:  # the columns then hold both sides
        labels = [(RESULTS if group == OURS else group, title) for group, title in labels]
    return [*((KEYS, title) for title in keys.values()), *labels], rows


def _legend(
    item: Item, keys: Sequence[str], metrics: Sequence[str], rows: Sequence[Row], *, is_published: bool
) -> Iterator[str]:
    texts, marks = ({cell[part] for row in rows for cell in row.cells} for part in (0, 1))
    if any(row.published for row in rows):
        yield "A published row holds the paper's numbers for the row above it, which is ours."
    if NOT_PUBLISHED in texts:
        yield "A dash: the published table has no such number."
    if is_published and any(scale.stand_in for scale in item.scales.values()):
        yield STAND_IN_WARNING
    if SECONDS.name in metrics and (caveat := about_times(list(item.scales.values()))):
        yield caveat
    if "best" in marks:
        yield f"Bold: our best mean among the rows with the same {' and '.join(keys[:-1])}."
    if "tied" in marks:
        yield f"Italic: not told apart from the best by the KS test at {SIGNIFICANCE}."
    if any(TOO_FEW_RUNS in text for text in texts):
        yield f"{TOO_FEW_RUNS} Too few runs for the test to be able to reach {SIGNIFICANCE}."


def _what_methods_had(runs: pd.DataFrame) -> Iterator[str]:
    """What each method started from, where its records say, and which methods were not shown the constraints."""
    for start, own in runs[runs["starts_known"].eq(True)].groupby("start"):
        methods = "all methods" if len(own) == len(runs) else _listed(own["method"])
        yield f"Started from {f'the model of {start}' if start else 'the data alone'}: {methods}."
    if blind := _listed(runs["method"][runs["knowledge"].ne("") & runs["saw_knowledge"].eq(False)]):
        yield f"Not shown the constraints, only scored on them: {blind}."


def _listed(methods: pd.Series) -> str:
    """For the end of a sentence, whose full stop also serves a name such as "Post-Ind."."""
    return "; ".join(sorted(set(methods))).removesuffix(".")
