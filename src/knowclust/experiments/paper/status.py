"""figures/status.csv: how far the records reproduce each of the papers' empirical items."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from knowclust.atomic import write_text
from knowclust.experiments.archive import Records, read_preset
from knowclust.experiments.configuration import load_config, load_protocol, shown_sets
from knowclust.experiments.paper.ledger.evidence import is_on_other_data
from knowclust.experiments.plan import Plan
from knowclust.experiments.records import Record, are_alike
from knowclust.experiments.starts import with_one_start
from knowclust.experiments.steps import Run

# The papers' other items are drawings, which no experiment stands behind.
EMPIRICAL = [
    *(f"table_4_{number}" for number in range(2, 9)),
    "figure_4_4",
    *(f"table_5_{number}" for number in range(1, 4)),
    *(f"figure_5_{number}" for number in range(6, 12)),
    *(f"table_a_{number}" for number in range(1, 9)),
    *(f"figure_a_{number}" for number in range(5, 9)),
    "table_dccc_mnist",
    "table_dccc_multiclass",
]


def write_status(path: Path, recorded: Path, *, config: Path) -> None:
    """Set the records in `recorded` against what the `thesis` preset of the folder `config` plans."""
    settings = load_config(config, {"preset": "thesis"})
    plan = Plan(settings, load_protocol(config))
    presets = {folder.name: read_preset(folder) for folder in recorded.glob("*/")}
    rows = [("item", "scale", "data")]
    rows += [(name, *_status(settings["paper"][name], plan, presets)) for name in EMPIRICAL]
    write_text(path, "".join(",".join(row) + "\n" for row in rows))


def _status(spec: Mapping[str, Any], plan: Plan, presets: Mapping[str, Records]) -> tuple[str, str]:
    datasets = set(spec["datasets"])
    if "reuters_attribute" in datasets:  # the author's own inputs are the papers' Reuters, and our runs are an extra
        datasets.discard("reuters")

    def read(preset: str, dataset: str) -> Records:
        own = presets.get(preset, {})
        return {name: [record for record in own.get(name, ()) if record.dataset == dataset] for name in spec["reads"]}

    planned = {name: plan.runs(spec["reads"], [name], shown_sets(spec)) for name in datasets}
    lacking = [name for name in datasets if not _is_full(planned[name], read("thesis", name))]
    if not lacking:
        return "full", "original"
    instead = [record for each in product(presets, lacking) for records in read(*each).values() for record in records]
    data = "stand-in" if any(map(is_on_other_data, instead)) else "original"
    return "part" if len(lacking) < len(datasets) else "shortened" if instead else "not run", data


def _is_full(planned: Mapping[str, Sequence[Run]], records: Mapping[str, Sequence[Record]]) -> bool:
    """Whether all of one data set's runs are recorded as planned, from one start. Unpublished data has no plan."""
    wanted = {(name, run.name): run for name, runs in planned.items() for run in runs}
    places = {
        id(record): (name, record.run)
        for name, own in records.items()
        for record in own
        if (name, record.run) in wanted and _is_as_planned(record, wanted[name, record.run])
    }

    def covered(runs: Sequence[Record]) -> int:
        return len({places[id(run)] for run in runs})

    usable = [record for own in records.values() for record in own if id(record) in places]
    return 0 < len(wanted) == covered(with_one_start(usable, merit=covered))


def _is_as_planned(record: Record, run: Run) -> bool:
    """The notes name each departure of settings or rows from the protocol of the day; it may have changed since."""
    return not record.notes and record.source == run.view.source and are_alike(record.settings, run.settings)
