"""Reading the records of finished runs, and keeping them in data/recorded/<preset>/<experiment>/<data set>.jsonl."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from knowclust.experiments.records import Record, are_alike, read_records, write_records
from knowclust.experiments.running import is_finished, state_of
from knowclust.experiments.starts import have_different_starts
from knowclust.experiments.steps import Layout, Run
from knowclust.experiments.tasks import State

Records = dict[str, list[Record]]  # by experiment


def finished_states(runs: Iterable[Run], layout: Layout) -> dict[str, State]:
    """Those of these runs that are done with today's settings, data and starts, also if their job is not."""
    found: dict[str, State | None] = {}

    def find(run: Run) -> State | None:
        if run.name not in found:
            start = find(run.start) if run.start else None
            has_inputs = layout.data(run.view.source).exists() and (start or not run.start)
            state = state_of(run, start, layout) if has_inputs else None
            found[run.name] = state if state and is_finished(state) else None
        return found[run.name]

    return {run.name: state for run in runs if (state := find(run))}


def finished(experiments: Mapping[str, Sequence[Run]], layout: Layout) -> Records:
    states = finished_states((run for runs in experiments.values() for run in runs), layout)
    return _by_experiment(experiments, {name: state.record for name, state in states.items()})


def complete(experiments: Mapping[str, Sequence[Run]], layout: Layout) -> Records:
    """The records of all these runs from their jobs' files, for an output that must not rest on fewer."""
    files = {layout.records(run.stage, run.job) for runs in experiments.values() for run in runs}
    found = {record.fingerprint: record for path in files if path.exists() for record in read_records(path)}
    for name, runs in experiments.items():
        if missing := [run for run in runs if run.fingerprint not in found]:
            raise ValueError(
                f"the experiment {name} lacks {len(missing)} of its {len(runs)} runs, such as {missing[0].name}; "
                f"delete {layout.records(missing[0].stage, missing[0].job)} and run again"
            )
    return _by_experiment(experiments, {record.run: record for record in found.values()})


def _by_experiment(experiments: Mapping[str, Sequence[Run]], records: Mapping[str, Record]) -> Records:
    """Labels and titles are today's, since changing one runs nothing again."""
    return {
        name: [
            replace(records[run.name], method=run.label, source_title=run.source_title)
            for run in runs
            if run.name in records
        ]
        for name, runs in experiments.items()
    }


def keep(experiments: Mapping[str, Sequence[Run]], layout: Layout, folder: Path) -> tuple[int, int]:
    """Merge finished runs into `folder`, and count them and the planned ones."""
    done = finished(experiments, layout)
    for experiment, records in done.items():
        for dataset in {record.dataset for record in records}:
            path = folder / experiment / f"{dataset}.jsonl"
            new = [record for record in records if record.dataset == dataset]
            earlier = read_records(path) if path.exists() else []
            still_true = [old for old in earlier if not any(_replaces(record, old) for record in new)]
            write_records(path, sorted([*still_true, *new], key=lambda record: record.run))
    recorded = {record.run for records in done.values() for record in records}
    return len(recorded), len({run.name for runs in experiments.values() for run in runs})


def _replaces(new: Record, old: Record) -> bool:
    """A run from another start stays beside the new one, as other records may rest on that start too."""
    alike = (old.method_name, old.knowledge) == (new.method_name, new.knowledge)
    changed = alike and not (are_alike(old.settings, new.settings) and old.revision == new.revision)
    return old.has_other_data(new) or changed or (old.run == new.run and not have_different_starts(old, new))
