"""Means, deviations and Kolmogorov-Smirnov tests, as the thesis computes them, and paired tests."""

import math
import statistics
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from knowclust.atomic import write_text
from knowclust.experiments.paper.formats import csv_text, scale_fields
from knowclust.experiments.paper.quantities import (
    ACC,
    ARI,
    DATASET,
    KNOWLEDGE,
    METHOD,
    NMI,
    SECONDS,
    KeyValues,
    Metric,
    baseline_for,
    count_key,
    group_runs,
    independent,
    named_baseline,
    start_of,
)
from knowclust.experiments.paper.scale import scale_of
from knowclust.experiments.records import Record
from knowclust.experiments.steps import Baseline

SIGNIFICANCE = 0.05

_KEYS = (DATASET, METHOD, KNOWLEDGE, count_key())
_FIELDS = [
    *("experiment", *(key.name for key in _KEYS), "metric", "runs", "mean", "sd"),
    *("baseline", "baseline_runs", "ks_p", "ks_enough_runs", "source", "source_title", "rows", "notes"),
    *("start", "paired_with", "paired_holm_p"),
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


def paired_test(metric: Metric, runs: Sequence[Record], others: Sequence[Record]) -> float | None:
    """The p-value of the two-sided paired t-test over the constraint sets that both had; None with fewer than two.

    Runs on one set are not independent, so each set counts once, with its mean over the seeds.
    """
    ours, theirs = (_means_by_set(metric, side) for side in (runs, others))
    differences = [ours[key] - theirs[key] for key in sorted(ours.keys() & theirs.keys())]
    if len(differences) < 2:
        return None
    if statistics.pstdev(differences) < 1e-12:
        return 1.0 if abs(differences[0]) < 1e-12 else None  # the sets made no difference, so they are no replicates
    from scipy.stats import ttest_1samp

    return float(ttest_1samp(differences, 0).pvalue)


def _means_by_set(metric: Metric, runs: Sequence[Record]) -> dict[tuple[str, int, int], float]:
    values: dict[tuple[str, int, int], list[float]] = {}
    for run in runs:
        if run.knowledge:
            values.setdefault((run.knowledge, run.count, run.constraint_set), []).extend(metric.values([run]))
    return {key: statistics.mean(own) for key, own in values.items() if own}


def holm(p_values: Mapping[KeyValues, float]) -> dict[KeyValues, float]:
    """Holm's adjusted p-values, which bound the chance of any false finding among all of them.

    >>> holm({("a",): 0.01, ("b",): 0.04, ("c",): 0.03})
    {('a',): 0.03, ('c',): 0.06, ('b',): 0.06}
    """
    ranked = sorted(p_values, key=p_values.__getitem__)
    scaled = (min(1.0, (len(ranked) - rank) * p_values[key]) for rank, key in enumerate(ranked))
    return dict(zip(ranked, accumulate(scaled, max), strict=True))


def paired_reference(runs: Sequence[Record], baseline: Sequence[Record]) -> list[Record]:
    """What paired tests compare with: the baseline if it had constraint sets, or else the method that sorts first."""
    if shared := [run for run in baseline if run.knowledge]:
        return shared
    first = min((run.method for run in runs if run.knowledge), default=None)
    return [run for run in runs if run.knowledge and run.method == first]


def paired_tests(
    metric: Metric, groups: Mapping[KeyValues, Sequence[Record]], reference: Sequence[Record]
) -> dict[KeyValues, float]:
    """Each group's p-value against the reference, with Holm's correction over the groups of each data set."""
    by_dataset: dict[str, dict[KeyValues, float]] = {}
    for key, runs in groups.items():
        others = [run for run in reference if run.dataset == runs[0].dataset and run.method != runs[0].method]
        if (p := paired_test(metric, runs, others)) is not None:
            by_dataset.setdefault(runs[0].dataset, {})[key] = p
    return {key: p for family in by_dataset.values() for key, p in holm(family).items()}


def write_statistics(
    path: str | Path, records: Mapping[str, Sequence[Record]], baselines: Mapping[str, Baseline]
) -> None:
    """Write a row for each experiment, data set, method, knowledge, count and metric."""
    rows = []
    for experiment, runs in sorted(records.items()):
        name, reference = "", []
        if baseline := baselines.get(experiment):
            name = baseline.method or baseline.experiment
            reference = named_baseline(name, records.get(baseline.experiment, ()))
        rows += [{"experiment": experiment, "baseline": name, **row} for row in _experiment_rows(runs, reference)]
    write_text(path, csv_text(_FIELDS, rows))


def _experiment_rows(records: Sequence[Record], baseline: Sequence[Record]) -> Iterator[dict[str, object]]:
    groups, reference = group_runs(records, _KEYS), paired_reference(records, baseline)
    paired = {metric.name: paired_tests(metric, groups, reference) for metric in (NMI, ACC, ARI)}
    for values, runs in sorted(groups.items()):
        first = runs[0]
        scale_of(first.dataset, [*records, *baseline])  # refuses mixed scales
        shared = {key.name: value for key, value in zip(_KEYS, values, strict=True)}
        shared |= scale_fields(scale_of(first.dataset, runs)) | {"start": start_of(runs)}
        others = [run for run in baseline_for(first.dataset, first.knowledge, first.count, baseline) if run not in runs]
        for name in sorted({SECONDS.name}.union(*(run.metrics for run in runs))):
            metric = Metric(name, name)
            ours = metric.values(runs)
            mean, sd = mean_and_sd(ours)
            row = {**shared, "metric": name, "runs": len(ours), "mean": mean, "sd": sd}
            if theirs := metric.values(independent(others)):
                test = ks_test(metric.values(independent(runs)), theirs)
                row |= {"baseline_runs": len(theirs), "ks_p": test.p, "ks_enough_runs": test.enough_runs}
            if values in paired.get(name, {}):
                row |= {"paired_with": reference[0].method, "paired_holm_p": paired[name][values]}
            yield row
