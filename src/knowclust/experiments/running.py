"""Running the runs of one job, and scoring them. A job takes up the runs that any job has finished before."""

import json
import os
import platform
import shutil
import sys
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

import knowclust
from knowclust import metrics
from knowclust.atomic import atomic_path
from knowclust.constraints import check
from knowclust.experiments import user_code
from knowclust.experiments.estimators import find_estimator
from knowclust.experiments.fingerprints import arrays_hash, fingerprint
from knowclust.experiments.origin import Origin, gpu_name, own_origin, processor
from knowclust.experiments.records import Failure, Record, Start, read_records, write_records
from knowclust.experiments.sampling import load_drawn, load_view
from knowclust.experiments.steps import Layout, Run, naming_damage
from knowclust.experiments.tasks import Result, State, Task
from knowclust.experiments.timing import begin
from knowclust.methods.base import ForeignCheckpointError

_DISTRIBUTIONS = ("numpy", "scipy", "scikit-learn", "torch", "pysdd", "highspy", "pulp", "numba")
# What a stored start keeps from the record of its training.
_OF_TRAINING = (
    *("seconds", "starts", "versions", "commit", "source_changed", "outside_code", "date"),
    *("processor", "gpu", "threads", "side_by_side"),
)


def run_all(
    runs: Sequence[Run],
    layout: Layout,
    device: str,
    attempt: Callable[[Run, Layout, str], State | Failure] | None = None,
) -> None:
    """Run a job in this process and write its outputs. An error ends it, unless `attempt` stands in for `run_one`."""
    stage, job = runs[0].stage, runs[0].job
    states = [(attempt or run_one)(run, layout, device) for run in runs]
    outputs = layout.states(stage, job)
    with FileLock(outputs.with_name(f".{job}.lock")):
        shutil.rmtree(outputs, ignore_errors=True)
        outputs.mkdir(parents=True)
        for run, state in zip(runs, states, strict=True):
            if run.keep and isinstance(state, State):
                shutil.copytree(state.folder, layout.state(run), copy_function=_link)
        write_records(layout.records(stage, job), [each.record if isinstance(each, State) else each for each in states])
    print("Libraries loaded:", *(name for name in ("sklearn", *_DISTRIBUTIONS) if name in sys.modules))


def run_one(run: Run, layout: Layout, device: str, origin: Origin | None = None) -> State:
    """Make a run unless it is finished, and return where it is kept. Its data and constraints must be in `layout`.

    A start that no job has written is run first. `origin` is for a copy of the source that git does not know.
    """
    origin = origin or own_origin()

    def earlier(other: Run | None) -> State | None:
        if other and not layout.state(other).exists():
            return run_one(other, layout, device, origin)
        return State(layout.state(other)) if other else None

    start = earlier(run.start)
    state = state_of(run, start, layout)
    with FileLock(layout.checkpoints(run) / ".lock"):  # a job may have outlived its Snakemake
        if not (reused := state.is_finished):
            data, drawn = load_view(layout, run.view), load_drawn(run.draw, layout)
            checkpoint = state.folder / "training.checkpoint"
            chooser = earlier(run.draw.start if run.draw else None)
            data_hash = fingerprint(_data_checksums(run, layout)) if run.reads_own_table else ""
            _run(Task(run, drawn.seen(data), drawn, start, checkpoint, device, origin, chooser, data_hash), state)
    outcome = "finished earlier" if reused else "read" if run.stored else f"{state.record.seconds:.2f} s"
    print(f"{run.name} {outcome} {state.record.metrics}")
    return state


def state_of(run: Run, start: State | None, layout: Layout) -> State:
    """Where a run is kept. Its fingerprint does not know of an edited table, or of a start that came out anew."""
    models = [_checksums(start.arrays_file, start.folder)] if start else []
    if run.stored:
        models.append(_checksums(run.stored))
    return State(layout.checkpoints(run) / fingerprint(run.fingerprint, _data_checksums(run, layout), models))


def _data_checksums(run: Run, layout: Layout) -> dict[str, int]:
    checksums = _checksums(layout.data(run.view.source))
    del checksums["facts.npy"]  # the title and notes; the fingerprint covers the number of clusters
    return checksums


def _checksums(archive: Path, folder: Path | None = None) -> dict[str, int]:
    """What tells one .npz from another. Only its index is read."""
    with naming_damage(archive, folder or archive), zipfile.ZipFile(archive) as opened:
        return {member.filename: member.CRC for member in opened.infolist()}


def _link(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:  # a file system without hard links
        shutil.copy2(source, destination)


def _run(task: Task, state: State) -> None:
    run = task.run
    state.folder.mkdir(parents=True, exist_ok=True)
    # Training that goes on from a checkpoint also rests on the source that wrote the checkpoint.
    changed = state.folder / "source_changed"
    if task.origin.source_changed:
        changed.touch()
    elif changed.exists() and task.checkpoint.exists():
        task = replace(task, origin=replace(task.origin, source_changed=True))
    run.refuse_edits()
    runner = find_runner(run)
    if run.estimator and run.time_limit:
        find_estimator(run.estimator)  # so that importing it takes none of the time
    begin(run)
    try:
        result = runner(task)
    except ForeignCheckpointError:  # the folder is this run's own, so the file is nobody else's
        print(f"{task.checkpoint} cannot be resumed, so {run.name} starts afresh")
        task.checkpoint.unlink()
        result = runner(task)
    finish(task, result, state)
    for leftover in [task.checkpoint, changed, *state.folder.glob(".*.part*")]:  # a kill leaves half-written files
        leftover.unlink(missing_ok=True)


def find_runner(run: Run) -> Callable[[Task], Result]:
    if run.stored:
        return import_module("knowclust.experiments.runners.fit").read_stored
    return import_module(f"knowclust.experiments.runners.{run.runner}").run


def finish(task: Task, result: Result, state: State) -> None:
    """Score a result, and write whatever later runs start from. Its record comes last, and marks it as finished."""
    result.metrics = {**_scores(task, result), **result.metrics}
    for name in task.run.measures:
        if user_code.is_users(name):
            user_code.measure(name, task, result)
        else:
            import_module(f"knowclust.experiments.measures.{name}").measure(task, result)
    task.run.refuse_edits()
    record = _record(task, result)
    if task.run.keep:
        record = replace(record, model_hash=_keep(result, state))
    if task.run.stored:
        [made] = read_records(task.run.stored.with_suffix(".jsonl"))
        record = replace(record, **{name: getattr(made, name) for name in _OF_TRAINING})
    write_records(state.record_file, [record])


def _keep(result: Result, state: State) -> str:
    """Write the run's arrays and model, and return their hash."""
    arrays = {"labels": np.asarray(result.labels), **result.arrays}
    with atomic_path(state.arrays_file) as scratch:
        np.savez(scratch, allow_pickle=False, **arrays)
    model = result.model
    if getattr(knowclust, type(model).__name__, None) is not type(model):  # only our own estimators can be saved
        return arrays_hash(arrays.values())
    knowclust.save(model, state.model_file)
    if not hasattr(model, "network_"):
        return arrays_hash(arrays.values())
    # Rounded, so that a start which was stored in half precision is still known as the same one.
    return arrays_hash(weight.cpu().half().numpy() for weight in model.network_.state_dict().values())


def _scores(task: Task, result: Result) -> dict[str, float]:
    if result.labels is None:
        return {}
    measures = {"nmi": metrics.nmi, "acc": metrics.accuracy, "ari": metrics.ari}
    scores = {name: measure(task.data.y, result.labels) for name, measure in measures.items()}
    if task.drawn.constraints:
        n_clusters = max(task.data.n_clusters, int(result.labels.max()) + 1)
        scores["unsatisfied"] = check(task.drawn.constraints, result.labels, n_clusters).n_violated
    if task.start and task.run.start:
        # So that a poor result can be traced to its stage.
        earlier = task.start.record.metrics
        scores["start_acc"] = earlier["acc"]
        if task.run.start.stage == "pretrain" or "pretrain_acc" in earlier:
            scores["pretrain_acc"] = earlier.get("pretrain_acc", earlier["acc"])
    return scores


def planned_fields(run: Run) -> dict[str, Any]:
    """The fields of a record that the plan alone decides."""
    return {
        "run": run.name,
        "method": run.label,
        "method_name": run.method,
        "dataset": run.view.dataset,
        "source": run.view.source,
        "source_title": run.source_title,
        "knowledge": run.draw.knowledge if run.draw else None,
        "count": run.draw.count if run.draw else 0,
        "constraint_set": run.draw.constraint_set if run.draw else 0,
        "seed": run.seed,
        "settings": json.loads(json.dumps(run.settings, default=str), parse_constant=str),  # JSON has no infinity
        "revision": run.revision,
        "code": {path: code.identity for path, code in run.code.items()},
        "own_method": run.is_own,
        "departures": run.departures,
        "fingerprint": run.fingerprint,
    }


def _record(task: Task, result: Result) -> Record:
    return Record(
        **planned_fields(task.run),
        rows=len(task.data.y),
        data_hash=task.data_hash,
        saw_knowledge=result.saw_knowledge,
        metrics={name: float(value) for name, value in result.metrics.items()},
        seconds=result.seconds,
        details=result.details | ({"instance": task.drawn.instance} if task.drawn.instance else {}),
        notes=list(dict.fromkeys([*task.data.notes, *task.run.notes, *task.drawn.notes, *result.notes])),
        versions=_versions(),
        device=result.device,
        precision=str(getattr(result.model, "precision_", "")),
        commit=task.origin.commit,
        source_changed=task.origin.source_changed,
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        processor=processor(),
        gpu="" if task.run.stored else gpu_name(result.device),
        threads=sys.modules["torch"].get_num_threads() if hasattr(result.model, "network_") else 0,
        starts=_models_behind(task.start),
        constraints_from=_models_behind(task.constraints_from),
    )


def _models_behind(state: State | None) -> list[Start]:
    if state is None:
        return []
    made = state.record
    return [Start(made.run, made.method, made.model_hash, made.outside_code), *made.starts]


@cache
def _versions() -> dict[str, str]:
    """Of all that is installed: which of them are loaded depends on the runs that share the job."""
    # The metadata of an editable install keeps the version that it was installed at.
    versions = {"python": platform.python_version(), "knowclust": knowclust.__version__}
    for name in _DISTRIBUTIONS:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
