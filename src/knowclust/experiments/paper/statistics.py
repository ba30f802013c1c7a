"""Means, deviations and Kolmogorov-Smirnov tests, as the thesis computes them, and paired tests."""

import math
import statistics
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import pandas as pd

from knowclust.atomic import write_text
from knowclust.experiments.paper.formats import csv_text
from knowclust.experiments.paper.frames import (
    FIELDS,
    baseline_for,
    frame_of,
    grouped,
    named_baseline,
    run_names,
    values_of,
)
from knowclust.experiments.paper.scale import scale_of
from knowclust.experiments.records import Failure, Record
from knowclust.experiments.steps import Baseline

SIGNIFICANCE = 0.05
SUMMARY = [
    *("values", "runs", "mean", "sd", "start", "is_baseline", "baseline_runs", "ks_p", "ks_enough_runs", "ks_above"),
    *("paired_with", "paired_holm_p", "paired_above", "run_names", "baseline_run_names", "paired_run_names"),
]

_KEYS = ["dataset", "method", "knowledge", "count"]
_SET = ["knowledge", "count", "constraint_set"]
_COLUMNS = [
    *("experiment", *_KEYS, "metric", "runs", "mean", "sd"),
    *("baseline", "baseline_runs", "ks_p", "ks_enough_runs", "source", "source_title", "rows", "notes"),
    *("start", "paired_with", "paired_holm_p", "failed"),
]


def mean_and_sd(values: Sequence[float]) -> tuple[float, float]:
    """The mean and the population standard deviation (ddof 0). Sums are exact, so equal means compare equal."""
    return float(statistics.mean(values)), statistics.pstdev(values)


@dataclass(frozen=True)
class KSResult:
    p: float
    enough_runs: bool  # whether even fully separated samples of these sizes would be significant


def ks_test(values: Sequence[float], others: Sequence[float]) -> KSResult:
    """The two-sided, two-sample test."""
    from scipy.stats import ks_2samp  # late: it takes about a second to load

    with warnings.catch_warnings():
        # At the smallest distance the exact sum can round to just over 1; SciPy then warns and approximates it.
        warnings.filterwarnings("ignore", "ks_2samp: Exact calculation unsuccessful", RuntimeWarning)
        p = float(ks_2samp(values, others).pvalue)
    # Of all the ways to interleave the samples, two separate them fully.
    smallest_p = 2 / math.comb(len(values) + len(others), len(values))
    return KSResult(p, enough_runs=smallest_p <= SIGNIFICANCE)


def paired_test(metric: str, runs: pd.DataFrame, others: pd.DataFrame) -> float | None:
    """The p-value of the two-sided paired t-test over the constraint sets that both had; None with fewer than two.

    Runs on one set are not independent, so each set counts once, with its mean over the seeds.
    """
    differences = _differences(metric, runs, others)
    if len(differences) < 2:
        return None
    if statistics.pstdev(differences) < 1e-12:
        return 1.0 if abs(differences[0]) < 1e-12 else None  # the sets made no difference, so they are no replicates
    from scipy.stats import ttest_1samp

    return float(ttest_1samp(differences, 0).pvalue)


def _differences(metric: str, runs: pd.DataFrame, others: pd.DataFrame) -> list[float]:
    ours, theirs = (side.groupby(_SET)[metric].mean() for side in (runs, others))
    return (ours - theirs).dropna().tolist()


def holm(p_values: Mapping[tuple, float]) -> dict[tuple, float]:
    """Holm's adjusted p-values, which bound the chance of any false finding among all of them.

    >>> holm({("a",): 0.01, ("b",): 0.04, ("c",): 0.03})
    {('a',): 0.03, ('c',): 0.06, ('b',): 0.06}
    """
    ranked = sorted(p_values, key=p_values.__getitem__)
    scaled = (min(1.0, (len(ranked) - rank) * p_values[key]) for rank, key in enumerate(ranked))
    return dict(zip(ranked, accumulate(scaled, max), strict=True))


def summarise(
    runs: pd.DataFrame,
    keys: Sequence[str],
    metrics: Sequence[str],
    baseline: pd.DataFrame,
    tested: Collection[str] = (),
    paired: Collection[str] = (),
) -> pd.DataFrame:
    """A row for each group of runs and each metric that it measured, with `keys`, "metric" and the `SUMMARY`.

    The first key is "dataset". The `tested` metrics get a KS test against the baseline. The `paired` ones are tested
    against it too if it had constraint sets, and else against the method that sorts first.
    """
    partners = baseline[baseline["knowledge"] != ""]
    if partners.empty:
        partners = runs[runs["knowledge"] != ""]
        partners = partners[partners["method"] == min(partners["method"], default="")]
    rows: dict[tuple, dict[str, object]] = {}
    families: dict[tuple, dict[tuple, float]] = defaultdict(dict)
    for key, own in grouped(runs, keys).items():
        first = own.iloc[0]
        setting = first["dataset"], first["knowledge"], first["count"]
        others = baseline_for(baseline, *setting) if tested else baseline
        is_baseline = first["run"] in set(others["run"])
        partner = partners[(partners["dataset"] == key[0]) & (partners["method"] != first["method"])]
        for metric in metrics:
            if not (values := values_of(own, metric)):
                continue
            mean, sd = mean_and_sd(values)
            row = rows[*key, metric] = {"values": values, "runs": len(values), "mean": mean, "sd": sd}
            row |= {"start": max(own["start"]), "is_baseline": is_baseline}
            row["run_names"] = run_names(own["run"][own[metric].notna()])
            if metric in tested and not is_baseline and (theirs := values_of(_independent(others), metric)):
                test = ks_test(ours := values_of(_independent(own), metric), theirs)
                row |= {"baseline_runs": len(theirs), "ks_p": test.p, "ks_enough_runs": test.enough_runs}
                row["baseline_run_names"] = run_names(_independent(others).dropna(subset=metric)["run"])
                row["ks_above"] = statistics.mean(ours) > statistics.mean(theirs)
            if metric in paired and metric in partner and (p := paired_test(metric, own, partner)) is not None:
                families[key[0], metric][*key, metric] = p
                row["paired_with"] = partner["method"].iloc[0]
                shared = partner.dropna(subset=metric).merge(own.dropna(subset=metric)[_SET])
                row["paired_run_names"] = run_names(shared["run"])
                row["paired_above"] = statistics.mean(_differences(metric, own, partner)) > 0
    for family in families.values():
        for key, p in holm(family).items():
            rows[key]["paired_holm_p"] = p
    labels = [*keys, "metric"]
    labelled = [dict(zip(labels, key, strict=True)) | row for key, row in rows.items()]
    return pd.DataFrame(labelled, columns=[*labels, *SUMMARY], dtype=object)


def _independent(runs: pd.DataFrame) -> pd.DataFrame:
    """A method that was not shown the constraints made one fit for each seed, however many sets it was scored on."""
    return runs[runs["saw_knowledge"] | ~runs["seed"].duplicated(keep="last")] if len(runs) else runs


def write_statistics(
    path: str | Path,
    records: Mapping[str, Sequence[Record]],
    baselines: Mapping[str, Baseline],
    failed: Mapping[str, Sequence[Failure]] | None = None,
) -> None:
    """Write a row for each experiment, data set, method, knowledge, count and metric, or one if all runs failed."""
    rows = []
    for experiment, own in sorted(records.items()):
        baseline = baselines.get(experiment, Baseline(""))
        name, offered = baseline.method or baseline.experiment, records.get(baseline.experiment, ())
        runs, reference = frame_of(own), named_baseline(name, frame_of(offered))
        for dataset in set(runs["dataset"]):
            scale_of(dataset, [*own, *(run for run in offered if run.run in set(reference["run"]))])  # refuses a mix
        scales = {
            key: scale_of(key[0], [own[place] for place in places]).fields
            for key, places in runs.groupby(_KEYS).indices.items()
        }
        lost = Counter(tuple(getattr(run, key) for key in _KEYS) for run in (failed or {}).get(experiment, ()))
        metrics = runs.columns.difference(FIELDS)
        for row in summarise(runs, _KEYS, metrics, reference, set(metrics), {"nmi", "acc", "ari"}).to_dict("records"):
            row |= {"experiment": experiment, "baseline": name, **scales[tuple(row[key] for key in _KEYS)]}
            row["failed"] = lost[tuple(row[key] for key in _KEYS)]
            rows.append({column: row[column] for column in _COLUMNS})
        for key in sorted(lost.keys() - scales.keys()):
            known = dict(zip(_KEYS, key, strict=True)) | {"experiment": experiment, "runs": 0, "failed": lost[key]}
            rows.append(dict.fromkeys(_COLUMNS, "") | known)
    write_text(path, csv_text(_COLUMNS, rows))
