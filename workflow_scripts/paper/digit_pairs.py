"""Each pair of digits, and the mean over the pairs (the slides' first table)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from knowclust.experiments.paper.comparison import compare
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import METHOD, NMI, SECONDS, Key, group_runs
from knowclust.experiments.paper.table import PaperTable
from knowclust.experiments.records import Record

DIGITS = Key("variant", "Digits", lambda run: str(run.knowledge).removeprefix("digits_"))
REPETITION = Key("set", "Repetition", lambda run: f"{run.constraint_set}.{run.seed}")


def means_over_pairs(runs: Sequence[Record]) -> Iterator[Record]:
    n_pairs = len({run.knowledge for run in runs})
    for group in group_runs([replace(run, knowledge="Mean") for run in runs], [METHOD, REPETITION]).values():
        if len(group) == n_pairs:
            seconds = fmean(run.seconds for run in group)
            yield replace(group[0], metrics={NMI.name: fmean(NMI.values(group))}, seconds=seconds)


def draw(item: Item) -> PaperTable:
    runs = item.runs()
    table = compare(item, [*runs, *means_over_pairs(runs)], keys=[DIGITS, METHOD], metrics=[NMI, SECONDS])
    sample = [f"Each run draws {run.rows // 2:,} images of each digit; the slides give no number." for run in runs[:1]]
    return replace(table, legend=[*table.legend, *sample])
