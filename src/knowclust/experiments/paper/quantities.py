"""What is read from a record: keys, which tell rows apart, and metrics, which are averaged within a row."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from knowclust.experiments.configuration import ConfigError
from knowclust.experiments.records import Record
from knowclust.wording import listing

KeyValues = tuple[Any, ...]


@dataclass(frozen=True)
class Key:
    name: str  # to meet published numbers, one of their columns: "method", "count" or "variant"
    title: str
    read: Callable[[Record], str | float]


@dataclass(frozen=True)
class Metric:
    name: str  # in Record.metrics and in the published files
    title: str
    decimals: int = 4

    def values(self, runs: Iterable[Record]) -> list[float]:
        """One value for each run that measured this metric."""
        measured = ({"seconds": run.seconds, **run.metrics} for run in runs)
        return [metrics[self.name] for metrics in measured if not math.isnan(metrics.get(self.name, math.nan))]


DATASET = Key("dataset", "Data", lambda run: run.dataset)
METHOD = Key("method", "Method", lambda run: run.method)
KNOWLEDGE = Key("knowledge", "Knowledge", lambda run: run.knowledge or "")

NMI = Metric("nmi", "NMI")
ACC = Metric("acc", "ACC")
ARI = Metric("ari", "ARI")
UNSATISFIED = Metric("unsatisfied", "Unsatisfied", decimals=1)
MEAN_SCORE = Metric("mean_score", "Mean score")
SECONDS = Metric("seconds", "Time (s)", decimals=2)
SOLVER_SECONDS = replace(SECONDS, decimals=3)
CHANGES = Metric("changes", "Changes", decimals=1)
GAVE_UP = Metric("gave_up", "Gave up")  # 1 for a run that ended without a result


def untimed(run: Record) -> Record:
    """For the starting model in a table of post-processing times, where its training time would mislead."""
    return replace(run, seconds=math.nan)


def natural_order(label: str) -> list[str | float]:
    """A sort key that puts "k=2" before "k=10"."""
    parts = re.split(r"((?:(?<==)-)?\d+(?:\.\d+)?(?:e-?\d+)?)", label)
    return [float(part) if position % 2 else part for position, part in enumerate(parts)]


def independent(runs: Sequence[Record]) -> list[Record]:
    """A method that was not shown the constraints made one fit for each seed, however many sets it was scored on."""
    return list({run.seed if not run.saw_knowledge else -1 - place: run for place, run in enumerate(runs)}.values())


def named_baseline(name: str, runs: Sequence[Record]) -> list[Record]:
    """Of a baseline's experiment, the runs of the method with this name if there is one, and else all."""
    return [run for run in runs if run.method_name == name] or list(runs)


def start_of(runs: Sequence[Record]) -> str:
    """The method whose model these runs started from; empty if there is none, or their records do not say."""
    return next((run.starts[0].method for run in runs if run.starts), "")


def count_key(title: str = "Constraints") -> Key:
    return Key("count", title, lambda run: run.count)


def baseline_for(dataset: str, knowledge: str | None, count: int, baseline: Iterable[Record]) -> list[Record]:
    """The baseline's runs with this knowledge and count or, if it has none, its runs without knowledge."""
    runs = [run for run in baseline if run.dataset == dataset]
    if len(methods := sorted({run.method for run in runs})) > 1:
        raise ConfigError(f"the baseline on {dataset} mixes the methods {listing(methods)}; name one method")
    alike = [run for run in runs if (run.knowledge, run.count) == (knowledge, count)]
    return alike or [run for run in runs if run.knowledge is None]


def group_runs(runs: Iterable[Record], keys: Sequence[Key]) -> dict[KeyValues, list[Record]]:
    """Group runs by their keys, refusing to pool different kinds of knowledge, or different settings."""
    groups: dict[KeyValues, list[Record]] = {}
    for run in runs:
        group = groups.setdefault(tuple(key.read(run) for key in keys), [])
        for field in ("knowledge", "settings", "method_name") if group else ():
            if getattr(group[0], field) != getattr(run, field):
                raise ConfigError(
                    f"runs {group[0].run} and {run.run} would be averaged, but differ in their {field} "
                    f"({getattr(group[0], field)!r} and {getattr(run, field)!r}); "
                    "give each method a `label` of its own, or add a key that tells them apart"
                )
        group.append(run)
    return groups
