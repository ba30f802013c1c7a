"""Reading the records of finished runs, and keeping them in data/recorded/."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from knowclust.experiments.archive import Records, add_records, by_experiment
from knowclust.experiments.records import Failure, read_failures, read_records
from knowclust.experiments.running import state_of
from knowclust.experiments.steps import Layout, Run
from knowclust.experiments.tasks import State


def finished_states(runs: Iterable[Run], layout: Layout) -> dict[str, State]:
    """Those of these runs that are done with today's settings, data and starts, also if their job is not."""
    found: dict[str, State | None] = {}

    def find(run: Run) -> State | None:
        if run.name not in found:
            start = find(run.start) if run.start else None
            has_inputs = layout.data(run.view.source).exists() and (start or not run.start)
            state = state_of(run, start, layout) if has_inputs else None
            found[run.name] = state if state and state.is_finished else None
        return found[run.name]

    return {run.name: state for run in runs if (state := find(run))}


def finished(experiments: Mapping[str, Sequence[Run]], layout: Layout) -> Records:
    states = finished_states((run for runs in experiments.values() for run in runs), layout)
    return by_experiment(experiments, {name: state.record for name, state in states.items()})


def complete(experiments: Mapping[str, Sequence[Run]], layout: Layout) -> Records:
    """The records of all these runs from their jobs' files. Only those that `failed` may be missing."""
    files = _job_files(experiments, layout)
    found = {record.fingerprint: record for path in files for record in read_records(path)}
    ended = found.keys() | {failure.fingerprint for path in files for failure in read_failures(path)}
    for name, runs in experiments.items():
        if missing := [run for run in runs if run.fingerprint not in ended]:
            raise ValueError(
                f"the experiment {name} lacks {len(missing)} of its {len(runs)} runs, such as {missing[0].name}; "
                f"delete {layout.records(missing[0].stage, missing[0].job)} and run again"
            )
    return by_experiment(experiments, {record.run: record for record in found.values()})


def failed(experiments: Mapping[str, Sequence[Run]], layout: Layout) -> dict[str, list[Failure]]:
    """Those of these runs that failed in their job's last attempt, by experiment and with today's labels."""
    found = {each.fingerprint: each for path in _job_files(experiments, layout) for each in read_failures(path)}
    return {
        name: [replace(found[run.fingerprint], method=run.label) for run in runs if run.fingerprint in found]
        for name, runs in experiments.items()
    }


def _job_files(experiments: Mapping[str, Sequence[Run]], layout: Layout) -> list[Path]:
    files = {layout.records(run.stage, run.job) for runs in experiments.values() for run in runs}
    return sorted(filter(Path.exists, files))


def keep(experiments: Mapping[str, Sequence[Run]], layout: Layout, folder: Path) -> tuple[int, int]:
    """Add the finished runs to `folder`, as `add_records` does, and count them and the planned ones."""
    states = finished_states((run for runs in experiments.values() for run in runs), layout)
    add_records([state.record for state in states.values()], experiments, folder)
    return len(states), len({run.name for runs in experiments.values() for run in runs})
