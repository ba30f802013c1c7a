"""Records as a tidy frame: a row for each run, and a column for each of `FIELDS` and each metric."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from knowclust.experiments.configuration import ConfigError, not_among
from knowclust.experiments.records import Failure, Record
from knowclust.wording import listing

FIELDS = [
    *("run", "dataset", "method", "method_name", "knowledge", "count", "constraint_set", "seed"),
    *("settings", "details", "saw_knowledge", "start", "starts_known", "device", "precision"),
]


@dataclass(frozen=True)
class Metric:
    name: str  # in Record.metrics, the frame and the published files
    title: str
    decimals: int = 4

    def values(self, runs: Iterable[Record]) -> list[float]:
        """One value for each record that measured this metric."""
        measured = map(metrics_of, runs)
        return [metrics[self.name] for metrics in measured if not math.isnan(metrics.get(self.name, math.nan))]


NMI = Metric("nmi", "NMI")
ACC = Metric("acc", "ACC")
ARI = Metric("ari", "ARI")
UNSATISFIED = Metric("unsatisfied", "Unsatisfied", decimals=1)
MEAN_SCORE = Metric("mean_score", "Mean score")
SECONDS = Metric("seconds", "Time (s)", decimals=2)
SOLVER_SECONDS = Metric("seconds", "Time (s)", decimals=3)
CHANGES = Metric("changes", "Changes", decimals=1)


def own_metrics(runs: pd.DataFrame) -> list[Metric]:
    """Those that the user's measures gave."""
    names = dict.fromkeys(name for details in runs["details"] for name in details.get("measures", []))
    return [Metric(name, name) for name in names]


def named_metrics(entries: Iterable[str | Mapping[str, Any]], own: Iterable[Metric] = ()) -> list[Metric]:
    """From an item's options, where each names one of those above or of `own`, or has the fields of a `Metric`."""
    known = {metric.name: metric for metric in (NMI, ACC, ARI, UNSATISFIED, MEAN_SCORE, SECONDS, CHANGES, *own)}
    metrics = []
    for entry in entries:
        if isinstance(entry, str) and entry not in known:
            raise not_among(entry, "metrics that need no `title`", known)
        metrics.append(known[entry] if isinstance(entry, str) else Metric(**entry))
    return metrics


def metrics_of(run: Record) -> dict[str, float]:
    """With its seconds, if it has any."""
    return run.metrics if run.seconds is None else {"seconds": run.seconds, **run.metrics}


def frame_of(records: Sequence[Record]) -> pd.DataFrame:
    """`start` is the method whose model a run began from. It and `knowledge` are empty text where there is none."""
    rows = [
        vars(run) | {"knowledge": run.knowledge or "", "start": run.starts[0].method if run.starts else ""}
        for run in records
    ]
    return with_metrics(pd.DataFrame(rows, columns=FIELDS), list(map(metrics_of, records)))


def frame_of_failures(failures: Iterable[Failure]) -> pd.DataFrame:
    return pd.DataFrame(list(map(vars, failures)), columns=[field.name for field in fields(Failure)])


def with_metrics(runs: pd.DataFrame, metrics: Sequence[Mapping[str, float]]) -> pd.DataFrame:
    """The runs with these metrics in place of their own. There is always a column of seconds."""
    names = sorted({SECONDS.name}.union(*metrics) - set(FIELDS))
    return runs[FIELDS].reset_index(drop=True).join(pd.DataFrame(metrics, columns=names, dtype=float))


def values_of(runs: pd.DataFrame, metric: str) -> list[float]:
    return runs[metric].dropna().tolist() if metric in runs else []


def run_names(names: Iterable[str]) -> str:
    """For a cell of a CSV file."""
    return "; ".join(sorted(set(names), key=natural_order))


def untimed_starts(runs: pd.DataFrame) -> pd.DataFrame:
    """For a table of post-processing times, where the training time of the starting model would mislead."""
    return runs.assign(seconds=runs["seconds"].mask(runs["knowledge"] == ""))


def natural_order(label: str) -> list[str | float]:
    """A sort key that puts "k=2" before "k=10"."""
    parts = re.split(r"((?:(?<==)-)?\d+(?:\.\d+)?(?:e-?\d+)?)", label)
    return [float(part) if position % 2 else part for position, part in enumerate(parts)]


def named_baseline(name: str, runs: pd.DataFrame) -> pd.DataFrame:
    """Of a baseline's experiment, the runs of the method with this name if there is one, and else all."""
    named = runs[runs["method_name"] == name]
    return named if len(named) else runs


def baseline_for(baseline: pd.DataFrame, dataset: str, knowledge: str = "", count: int = 0) -> pd.DataFrame:
    """The baseline's runs with this knowledge and count or, if it has none, its runs without knowledge."""
    runs = baseline[baseline["dataset"] == dataset]
    if len(methods := sorted(set(runs["method"]))) > 1:
        raise ConfigError(f"the baseline on {dataset} mixes the methods {listing(methods)}; name one method")
    alike = runs[(runs["knowledge"] == knowledge) & (runs["count"] == count)]
    return alike if len(alike) else runs[runs["knowledge"] == ""]


def grouped(runs: pd.DataFrame, keys: Sequence[str]) -> dict[tuple, pd.DataFrame]:
    """Group runs by these columns, refusing to pool different kinds of knowledge, settings or methods."""
    groups = dict(iter(runs.groupby(list(keys))))
    for group in groups.values():
        for field in ("knowledge", "settings", "method_name"):
            (first, value), *others = zip(group["run"], group[field], strict=True)
            for run, other in others:
                if other != value:
                    raise ConfigError(
                        f"runs {first} and {run} would be averaged, but differ in their {field} "
                        f"({value!r} and {other!r}); "
                        "give each method a `label` of its own, or add a key that tells them apart"
                    )
    return groups
