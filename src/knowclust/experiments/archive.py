"""The records that a repository keeps, in data/recorded/<preset>/<experiment>/.

Recording only adds files, named <data set>.<number>-<hash>.jsonl, so git merges any two clones. The files are read by
rising number, and <data set>.jsonl comes first. A later record takes the place of an earlier one of the same run and
start, or of one whose method has since run with other data, settings, code or revisions. The earlier one stays in its
file, and no table reads it.

A run is refused if it, or one that it starts from, began while ``src/``, ``config/``, ``rules/``, ``workflow_scripts/``
or the ``Snakefile`` differed from the commit. The others are still recorded. Where git does not know the source, the
commit is empty and the run is accepted.

``add_records(records, plan.experiments, folder)`` records a list of records that another machine made.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from knowclust.experiments.fingerprints import fingerprint
from knowclust.experiments.origin import SOURCE_PATHS
from knowclust.experiments.records import Record, are_alike, read_records, write_records
from knowclust.experiments.starts import have_different_starts
from knowclust.experiments.steps import Run

Records = dict[str, list[Record]]  # by experiment

# Where `read_preset` puts the runs that do not rest on a data set's stored start.
SECOND_PRETRAINING = "second_pretraining"


class ChangedSourceError(ValueError):
    """Some runs cannot be repeated from any commit. `runs` are their names."""

    def __init__(self, runs: Sequence[str]) -> None:
        self.runs = runs
        super().__init__(
            f"Refused {len(runs)} run(s), which were made while the source ({', '.join(SOURCE_PATHS)}) "
            f"differed from its commit, or start from one that was: {', '.join(runs)}"
        )


def read_experiment(folder: Path) -> list[Record]:
    """The records of one experiment that are not out of date, by name."""
    current: list[Record] = []
    for path in sorted(folder.glob("*.jsonl"), key=lambda path: (_number(path), path.name)):
        added = read_records(path)
        current = [*(old for old in current if not any(_replaces(new, old) for new in added)), *added]
    return sorted(current, key=lambda record: record.run)


def read_preset(folder: Path) -> Records:
    """A preset's records. Once a data set has runs from its stored start, those from any other are set apart.

    Otherwise each table would take the start with most of its own runs, and two tables would disagree on one model.
    """
    found = {path.name: read_experiment(path) for path in sorted(folder.glob("*/"))}
    every = [record for records in found.values() for record in records]
    paths = (folder.parent.parent / "starts" / folder.name).glob("*.jsonl")
    stored = [record for path in paths for record in read_records(path)]
    used = {start.model_hash for record in every for start in record.starts}
    settled = {start.dataset for start in stored if start.model_hash in used}
    apart = {
        id(record): record
        for record in every
        if record.dataset in settled and any(have_different_starts(record, start) for start in stored)
    }
    kept = {name: [record for record in records if id(record) not in apart] for name, records in found.items()}
    return kept | ({SECOND_PRETRAINING: list(apart.values())} if apart else {})


def add_records(records: Iterable[Record], experiments: Mapping[str, Sequence[Run]], folder: Path) -> list[Path]:
    """Record each run under every experiment that plans it, unless it is there already, and return the new files.

    `folder` is a preset's. A run that is not planned with these settings raises a ValueError, and nothing is written.
    Runs from changed source raise a `ChangedSourceError`, after the others are written.
    """
    given = {record.run: record for record in records}
    planned = {run.name: run.fingerprint for runs in experiments.values() for run in runs}
    if unplanned := [name for name, record in given.items() if planned.get(name) != record.fingerprint]:
        raise ValueError(f"no experiment plans these runs with their settings and data: {', '.join(unplanned)}")
    refused = from_changed_source(given.values())
    written = []
    for experiment, own in by_experiment(experiments, {k: v for k, v in given.items() if k not in refused}).items():
        earlier = read_experiment(folder / experiment) if own else []
        new = [record for record in own if not any(_is_recorded_as(record, old) for old in earlier)]
        for dataset in sorted({record.dataset for record in new}):
            added = sorted((record for record in new if record.dataset == dataset), key=lambda record: record.run)
            # New code outdates the records of every data set, so its file must come after all of theirs.
            rivals = "*.jsonl" if any(record.code for record in added) else f"{dataset}.*jsonl"
            number = 1 + max(map(_number, (folder / experiment).glob(rivals)), default=0)
            name = f"{dataset}.{number}-{fingerprint(list(map(asdict, added)))[:8]}.jsonl"
            write_records(folder / experiment / name, added)
            written.append(folder / experiment / name)
    if refused:
        raise ChangedSourceError(refused)
    return written


def from_changed_source(records: Iterable[Record]) -> list[str]:
    """The names of those that were made from changed source, or rest on one of these that was."""
    records = list(records)
    changed = {record.run for record in records if record.source_changed}
    return sorted(
        record.run
        for record in records
        if not changed.isdisjoint([record.run, *(model.run for model in [*record.starts, *record.constraints_from])])
    )


def by_experiment(experiments: Mapping[str, Sequence[Run]], records: Mapping[str, Record]) -> Records:
    """Labels and titles are today's, since changing one runs nothing again."""
    return {
        name: [
            replace(records[run.name], method=run.label, own_method=run.is_own, source_title=run.source_title)
            for run in runs
            if run.name in records
        ]
        for name, runs in experiments.items()
    }


def _number(path: Path) -> int:
    match = re.search(r"\.(\d+)-[0-9a-f]+$", path.stem)
    return int(match[1]) if match else 0


def _is_recorded_as(new: Record, old: Record) -> bool:
    """Another clone's later run with the same result stands for ours, or two clones would take turns for ever."""
    fields = ("run", "fingerprint", "data_hash", "method", "source_title", "metrics")
    is_same = all(getattr(new, name) == getattr(old, name) for name in fields)
    return is_same and old.date >= new.date and not have_different_starts(old, new)


def _replaces(new: Record, old: Record) -> bool:
    """A run from another start stays beside the new one, as other records may rest on that start too."""
    alike = (old.method_name, old.knowledge) == (new.method_name, new.knowledge)
    if old.has_other_code(new) or (alike and old.code != new.code):
        return True
    if old.dataset != new.dataset:
        return False
    changed = alike and not (are_alike(old.settings, new.settings) and old.revision == new.revision)
    return old.has_other_data(new) or changed or (old.run == new.run and not have_different_starts(old, new))
