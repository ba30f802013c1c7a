"""The numbers behind one comparison: ours, from one preset's records, and the published ones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from knowclust.experiments.paper.ledger.claims import Claims, Comparison, Side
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
    effect_over: Sample
    paired: bool  # the values at one position had the same constraints and seed

    @property
    def samples(self) -> tuple[Sample, Sample, Sample]:
        return self.this, self.that, self.effect_over

    @property
    def runs(self) -> list[Record]:
        return [run for sample in self.samples for run in sample.runs]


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
    values = [_values(side, own) if side else {} for side, own in zip(sides, runs, strict=True)]
    shared = values[0].keys() & values[1].keys()
    paired = len(shared) >= listed.rules.fewest_runs and not any(side and side.once for side in sides)
    if paired:
        values[:2] = [{key: measured[key] for key in shared} for measured in values[:2]]
    this, that, effect_over = (
        Sample(
            own,
            [measured[key] for key in sorted(measured)],
            _printed(side, comparison.tables, published, listed.variants) if side else "",
        )
        for side, own, measured in zip(sides, runs, values, strict=True)
    )
    against_published = comparison.that and comparison.that.published
    lacks_change = comparison.relation == "changed_as_printed" and not (this.printed and that.printed)
    if lacks_change or (against_published and not that.printed):
        lacking = comparison.this if that.printed else comparison.that
        raise ValueError(f"{', '.join(comparison.tables)} in {published} has no number for {lacking}")
    if against_published:
        that = replace(that, values=[float(that.printed)])
    return Evidence(this, that, effect_over, paired)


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
        if not math.isnan(value := (_derived(run) | metrics).get(side.metric, math.nan))
    }


def _derived(run: Record) -> dict[str, float]:
    """The metrics that a record holds elsewhere than in `metrics`."""
    derived = {} if run.seconds is None else {"seconds": run.seconds}
    if "female_shares" in run.details:
        fair = fmean(run.details["share_bounds"])
        shares = [share for share in run.details["female_shares"] if share is not None]
        derived["largest_share_gap"] = max(abs(share - fair) for share in shares)
    return derived


def _printed(side: Side, tables: Sequence[str], folder: Path, variants: Mapping[str, str]) -> str:
    """The published mean; where a side pools several counts, the mean of theirs."""
    side = replace(side, **side.printed)
    means = [
        number.mean
        for table in ([side.table] if side.table else tables)
        for number in read_published(folder, table)
        if (number.dataset, number.method, number.metric) == (side.dataset, side.method, side.metric)
        and side.count in (None, number.count)
        and number.variant in ("", variants.get(side.knowledge or ""))
        and number.mean
    ]
    return f"{fmean(map(float, means)):.2f}" if len(means) > 1 else "".join(means)
