"""The numbers behind one comparison: ours, from one preset's records, and the published ones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, pstdev

from knowclust.experiments.datasets.dataset import OTHER_MSRCV2
from knowclust.experiments.paper.ledger.claims import Claims, Comparison, Side
from knowclust.experiments.paper.published import PublishedNumber, read_published
from knowclust.experiments.records import Record
from knowclust.experiments.starts import with_one_start

Records = Mapping[str, Sequence[Record]]  # by experiment


@dataclass(frozen=True)
class Sample:
    runs: Sequence[Record] = ()
    values: Sequence[float] = ()
    printed: Sequence[PublishedNumber] = ()  # several where the side pools counts


@dataclass(frozen=True)
class Evidence:
    this: Sample
    that: Sample
    paired: bool  # the values at one position had the same constraints and seed

    @property
    def samples(self) -> tuple[Sample, Sample]:
        return self.this, self.that

    @property
    def runs(self) -> list[Record]:
        return [run for sample in self.samples for run in sample.runs]


def is_on_other_data(run: Record) -> bool:
    """Whether it read a stand-in, or another version of the papers' data set."""
    return run.source != run.dataset or any(note.startswith(OTHER_MSRCV2) for note in run.notes)


def _selected(side: Side | None, records: Records) -> list[Record]:
    if side is None or side.published:
        return []
    wanted = {name: getattr(side, name) for name in ("method", "count", "knowledge", "seed")}
    return [
        run
        for run in records.get(side.experiment, ())
        if run.dataset == side.dataset and all(value in (None, getattr(run, name)) for name, value in wanted.items())
    ]


def was_run(comparison: Comparison, records: Records) -> bool:
    return all(_selected(side, records) for side in comparison.sides if side and not side.published)


def gather(comparison: Comparison, records: Records, published: Path, listed: Claims) -> Evidence:
    sides = comparison.sides
    runs = _from_one_start([_selected(side, records) for side in sides])
    values = [_values(side, own, listed.rules.same_sets) if side else {} for side, own in zip(sides, runs, strict=True)]
    shared = values[0].keys() & values[1].keys()
    paired = len(shared) >= listed.rules.fewest_runs and not any(side and side.once for side in sides)
    if paired:
        values = [{key: measured[key] for key in shared} for measured in values]
    this, that = (
        Sample(
            own,
            [measured[key] for key in sorted(measured)],
            _printed(side, comparison.tables, published, listed.variants) if side else (),
        )
        for side, own, measured in zip(sides, runs, values, strict=True)
    )
    if comparison.that and comparison.that.published:
        if not that.printed:
            raise ValueError(f"{', '.join(comparison.tables)} in {published} has no number for {comparison.that}")
        that = replace(that, values=[fmean(float(number.mean) for number in that.printed)])
    return Evidence(this, that, paired)


def as_printed(evidence: Evidence, n_runs: int) -> Evidence:
    """The paper's side of a comparison: `n_runs` values with each printed mean and deviation, or the mean alone."""
    steps = [(place - (n_runs - 1) / 2) / pstdev(range(n_runs)) for place in range(n_runs)]

    def values(number: PublishedNumber) -> list[float]:
        return [float(number.mean) + step * float(number.sd) for step in steps] if number.sd else [float(number.mean)]

    this, that = (
        Sample(values=[value for number in sample.printed for value in values(number)], printed=sample.printed)
        for sample in evidence.samples
    )
    return Evidence(this, that, paired=False)


def _from_one_start(sides: Sequence[Sequence[Record]]) -> list[list[Record]]:
    def split(runs: Sequence[Record]) -> list[list[Record]]:
        kept = set(map(id, runs))
        return [[run for run in side if id(run) in kept] for side in sides]

    every_run = [run for side in sides for run in side]
    return split(with_one_start(every_run, merit=lambda runs: (sum(map(bool, split(runs))), len(runs))))


def _values(side: Side, runs: Sequence[Record], same_sets: Mapping[str, str]) -> dict[tuple[object, ...], float]:
    """Each value, by the conditions that it was measured in. A run that gave up may have none."""
    return {
        (
            same_sets.get(run.knowledge or "", run.knowledge or ""),
            run.count,
            run.constraint_set,
            run.seed,
            position,
        ): value
        for run in runs
        for position, metrics in enumerate(run.details["clauses"] if side.per_clause else [run.metrics])
        if not math.isnan(value := (_seconds(run, side) | metrics).get(side.metric, math.nan))
    }


def _seconds(run: Record, side: Side) -> dict[str, float]:
    return {} if run.seconds is None or side.per_clause else {"seconds": run.seconds}


def _printed(side: Side, tables: Sequence[str], folder: Path, variants: Mapping[str, str]) -> list[PublishedNumber]:
    side = replace(side, **side.printed)
    return [
        number
        for table in ([side.table] if side.table else tables)
        for number in read_published(folder, table)
        if (number.dataset, number.method, number.metric) == (side.dataset, side.method, side.metric)
        and side.count in (None, number.count)
        and number.variant in ("", variants.get(side.knowledge or ""))
        and number.mean
    ]
