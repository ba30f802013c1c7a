"""Which runs the items of the target `beyond` compare, and at what times."""

from dataclasses import replace
from statistics import fmean

from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.quantities import Key
from knowclust.experiments.records import Record

NO_WRONG_ANSWERS = "none"
WRONG_ANSWERS = Key(
    "variant",
    "Wrong answers",
    lambda run: f"{run.metrics['wrong_share']:.0%}" if run.metrics.get("wrong_share") else NO_WRONG_ANSWERS,
)


def with_whole_times(item: Item) -> list[Record]:
    """All the item's runs. The option `pretraining` maps an experiment to the one whose time its runs do not count."""
    runs = {run.run: run for run in item.runs()}
    for experiment, start in item.options["pretraining"].items():
        for run in item.runs(experiment):
            earlier = [record.seconds for record in item.runs(start) if record.dataset == run.dataset]
            # A time without the pretraining would mislead, so there is none.
            runs[run.run] = replace(run, seconds=run.seconds + fmean(earlier or [float("nan")]))
    return list(runs.values())


def curves_on(dataset: str, runs: list[Record]) -> dict[str, dict[int, list[Record]]]:
    """The runs with true answers, by method and then by rising number of pairs."""
    curves: dict[str, dict[int, list[Record]]] = {}
    for run in sorted(runs, key=lambda run: (run.method, run.count)):
        if run.dataset == dataset and WRONG_ANSWERS.read(run) == NO_WRONG_ANSWERS:
            curves.setdefault(run.method, {}).setdefault(run.count, []).append(run)
    return curves
