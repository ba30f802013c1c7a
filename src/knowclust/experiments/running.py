"""Running the runs of one job, and scoring them. A job takes up the runs that any job has finished before."""

import json
import os
import platform
import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import import_module, metadata
from typing import Any

import numpy as np
from filelock import FileLock

import knowclust
from knowclust import metrics
from knowclust.atomic import atomic_path
from knowclust.constraints import check
from knowclust.experiments.drawing import load_drawn, load_view
from knowclust.experiments.fingerprints import arrays_hash, commit, fingerprint
from knowclust.experiments.records import Record, Start, read_records, write_records
from knowclust.experiments.sizes import check_sizes, checksums, record_sizes, sizes_file
from knowclust.experiments.steps import Layout, Run
from knowclust.experiments.tasks import Result, State, Task

_DISTRIBUTIONS = ("knowclust", "numpy", "scipy", "scikit-learn", "torch", "pysdd", "highspy", "pulp", "numba")


def run_all(runs: Sequence[Run], layout: Layout, device: str) -> None:
    stage, job = runs[0].stage, runs[0].job
    states = []
    for run in runs:
        states.append(state := state_of(run, State(layout.state(run.start)) if run.start else None, layout))
        with FileLock(layout.checkpoints(run) / ".lock"):  # a job may have outlived its Snakemake
            if not (reused := is_finished(state)):
                _run_one(run, state, layout, device)
        print(run.name, "finished earlier" if reused else f"{state.record.seconds:.2f} s", state.record.metrics)
    outputs = layout.states(stage, job)
    with FileLock(outputs.with_name(f".{job}.lock")):
        shutil.rmtree(outputs, ignore_errors=True)
        outputs.mkdir(parents=True)
        for run, state in zip(runs, states, strict=True):
            if run.keep:
                shutil.copytree(state.folder, layout.state(run), copy_function=_link)
        write_records(layout.records(stage, job), [state.record for state in states])
        record_sizes(outputs)
        record_sizes(layout.records(stage, job))
    print("Libraries loaded:", *(name for name in ("sklearn", *_DISTRIBUTIONS) if name in sys.modules))


def state_of(run: Run, start: State | None, layout: Layout) -> State:
    """Where a run is kept. Its fingerprint does not know of an edited table, or of a start that came out anew."""
    data = checksums(layout.data(run.view.source))
    del data["facts.npy"]  # the title and notes; the fingerprint covers the number of clusters
    models = [*([start.arrays_file] if start else []), *([run.stored] if run.stored else [])]
    return State(layout.checkpoints(run) / fingerprint(run.fingerprint, data, [checksums(path) for path in models]))


def is_finished(state: State) -> bool:
    if not (state.folder.exists() and sizes_file(state.folder).exists()):
        return False
    if damage := check_sizes(state.folder):
        print(f"{damage}, so its run is not finished")
    return not damage


def _link(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:  # a file system without hard links
        shutil.copy2(source, destination)


def _run_one(run: Run, state: State, layout: Layout, device: str) -> None:
    state.folder.mkdir(parents=True, exist_ok=True)
    sizes_file(state.folder).unlink(missing_ok=True)
    start = State(layout.state(run.start)) if run.start else None
    checkpoint = state.folder / "training.checkpoint"
    data, drawn = load_view(layout, run.view), load_drawn(run.draw, layout)
    task = Task(run, drawn.seen(data), drawn, start, checkpoint, device)
    runner = import_module(f"knowclust.experiments.runners.{'stored_start' if run.stored else run.runner}")
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    result: Result = runner.run(task)
    if (elapsed := time.perf_counter() - wall) > 1 and result.device == "cpu" and not run.stored:
        # Waiting for a core is not the method's time.
        result.seconds *= min(1, (sum(os.times()[:4]) - cpu) / elapsed)
    finish(task, result, state)
    for leftover in [checkpoint, *state.folder.glob(".*.part*")]:  # a kill leaves half-written files
        leftover.unlink(missing_ok=True)
    record_sizes(state.folder)  # last, as it marks the run as finished


def finish(task: Task, result: Result, state: State) -> None:
    """Score a result, and write its record and whatever later runs start from."""
    result.metrics = {**_scores(task, result), **result.metrics}
    for name in task.run.measures:
        import_module(f"knowclust.experiments.measures.{name}").measure(task, result)
    record = _record(task, result)
    if task.run.keep:
        record = replace(record, model_hash=_keep(result, state))
    if task.run.stored:
        [made] = read_records(task.run.stored.with_suffix(".jsonl"))
        record = replace(record, commit=made.commit, versions=made.versions, starts=made.starts)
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
        "departures": run.departures,
        "fingerprint": run.fingerprint,
    }


def _record(task: Task, result: Result) -> Record:
    start = task.start.record if task.start else None
    return Record(
        **planned_fields(task.run),
        rows=len(task.data.y),
        saw_knowledge=result.saw_knowledge,
        metrics={name: float(value) for name, value in result.metrics.items()},
        seconds=result.seconds,
        details=result.details | ({"instance": task.drawn.instance} if task.drawn.instance else {}),
        notes=list(dict.fromkeys([*task.data.notes, *task.run.notes, *task.drawn.notes, *result.notes])),
        versions=_versions(),
        device=result.device,
        precision=str(getattr(result.model, "precision_", "")),
        commit=commit(),
        starts=[Start(start.run, start.method, start.model_hash), *start.starts] if start else [],
    )


@cache
def _versions() -> dict[str, str]:
    """Of all that is installed: which of them are loaded depends on the runs that share the job."""
    versions = {"python": platform.python_version()}
    for name in _DISTRIBUTIONS:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
