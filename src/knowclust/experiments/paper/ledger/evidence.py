"""The numbers behind one comparison: ours, from one preset's records, and the published ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from knowclust.experiments.paper.frames import Metric
from knowclust.experiments.paper.ledger.claims import Comparison, Side
from knowclust.experiments.paper.published import read_published
from knowclust.experiments.records import Record
from knowclust.experiments.starts import with_one_start

Records = Mapping[str, Sequence[Record]]  # by experiment


@dataclass(frozen=True)
class Sample:
    runs: Sequence[Record] = ()
    values: Sequence[float] = ()
    printed: str = ""  # the published mean, with its printed digits


@dataclass(frozen=True)
class Evidence:
    this: Sample
    that: Sample
    paired: bool  # the values at one position had the same constraints and seed

    @property
    def runs(self) -> list[Record]:
        return [*self.this.runs, *self.that.runs]


def _selected(side: Side | None, records: Records) -> list[Record]:
    if side is None or side.published:
        return []
    wanted = {name: getattr(side, name) for name in ("dataset", "method", "count", "knowledge", "seed")}
    return [
        run
        for run in records.get(side.experiment, ())
        if all(value is None or getattr(run, name) == value for name, value in wanted.items())
    ]


def was_run(comparison: Comparison, records: Records) -> bool:
    return all(_selected(side, records) for side in (comparison.this, comparison.that) if side and not side.published)


def gather(comparison: Comparison, records: Records, published: Path, variants: Mapping[str, str]) -> Evidence:
    sides = comparison.this, comparison.that
    runs = _from_one_start([_selected(side, records) for side in sides])
    values = [_values(side, own) if side else {} for side, own in zip(sides, runs, strict=True)]
    shared = values[0].keys() & values[1].keys()
    paired = bool(shared) and not any(side and side.once for side in sides)
    this, that = (
        Sample(
            own,
            [measured[key] for key in sorted(shared if paired else measured)],
            _printed(side, comparison.tables, published, variants) if side else "",
        )
        for side, own, measured in zip(sides, runs, values, strict=True)
    )
    if comparison.that and comparison.that.published:
        if not that.printed:
            raise ValueError(f"{', '.join(comparison.tables)} in {published} has no number for {comparison.that}")
        that = replace(that, values=[float(that.printed)])
    return Evidence(this, that, paired)


def _from_one_start(sides: Sequence[Sequence[Record]]) -> list[list[Record]]:
    def split(runs: Sequence[Record]) -> list[list[Record]]:
        kept = set(map(id, runs))
        return [[run for run in side if id(run) in kept] for side in sides]

    every_run = [run for side in sides for run in side]
    return split(with_one_start(every_run, merit=lambda runs: (sum(map(bool, split(runs))), len(runs))))


def _values(side: Side, runs: Sequence[Record]) -> dict[tuple[object, ...], float]:
    """Each value, by the conditions that it was measured in. A run that gave up may have none."""
    return {
        (run.knowledge or "", run.count, run.constraint_set, run.seed, position): value
        for run in runs
        for position, metrics in enumerate(run.details["clauses"] if side.per_clause else [run.metrics])
        for value in Metric(side.metric, "").values([replace(run, metrics=metrics)])
    }


def _printed(side: Side, tables: Sequence[str], folder: Path, variants: Mapping[str, str]) -> str:
    """The published mean; where a side pools several counts, the mean of theirs."""
    side = replace(side, **side.printed)
    means = [
        number.mean
        for table in tables
        for number in read_published(folder, table)
        if (number.dataset, number.method, number.metric) == (side.dataset, side.method, side.metric)
        and side.count in (None, number.count)
        and number.variant in ("", variants.get(side.knowledge or ""))
        and number.mean
    ]
    return f"{fmean(map(float, means)):.2f}" if len(means) > 1 else "".join(means)
