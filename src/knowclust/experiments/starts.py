"""Starting models: storing them for other clones, and keeping apart the runs that began from different ones."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from knowclust.experiments.configuration import ConfigError
from knowclust.experiments.records import Record, read_records, write_records
from knowclust.experiments.steps import Run
from knowclust.experiments.tasks import State


def stored_model(folder: Path, run: Run) -> Path | None:
    """The file in `folder` that holds the model which `run` would train, if there is one."""
    if not folder.is_dir():
        raise ConfigError(f"starts is {folder}, which is not a folder")
    path = folder / f"{run.name}.knowclust"
    if not path.exists():
        return None
    if read_records(path.with_suffix(".jsonl"))[0].fingerprint != run.fingerprint:
        raise ConfigError(
            f"{path} was trained on other data, or with other settings or revisions; "
            "use the preset that made it, or leave `starts` out"
        )
    return path


def store_models(starts: Iterable[State], folder: Path) -> list[Path]:
    """Write the networks among these finished runs in half precision, each beside its record."""
    from knowclust.storage import load, save

    written = []
    for state in starts:
        if state.model_file.exists() and hasattr(model := load(state.model_file), "network_"):
            model.network_.half()
            if not all(weight.isfinite().all() for weight in model.network_.parameters()):
                raise ValueError(f"{state.record.run} has weights that are too large for half precision")
            written.append(folder / f"{state.record.run}.knowclust")
            save(model, written[-1])
            write_records(written[-1].with_suffix(".jsonl"), [state.record])
    return written


def have_different_starts(a: Record, b: Record) -> bool:
    """Whether the two rest on models of the same name that came out differently, as on two processors."""
    if a.dataset != b.dataset:
        return False
    ours, theirs = _models(a), _models(b)
    if any(theirs.get(run, model_hash) != model_hash for run, model_hash in ours.items()):
        return True
    return _may_differ(a, theirs) or _may_differ(b, ours)


def with_one_start(records: Sequence[Record], merit: Callable[[list[Record]], Any] = len) -> list[Record]:
    """For each data set, the best set of runs that may be compared. A tie goes to those whose starts are known."""
    chosen: list[Record] = []
    for dataset in {record.dataset for record in records}:
        own = sorted((record for record in records if record.dataset == dataset), key=lambda run: not _models(run))
        families, covered = [], set()
        for first in own:
            if id(first) not in covered:
                families.append(_comparable_with(first, own))
                covered |= set(map(id, families[-1]))
        chosen += max(families, key=merit)
    kept = set(map(id, chosen))
    return [record for record in records if id(record) in kept]


def _comparable_with(first: Record, records: Sequence[Record]) -> list[Record]:
    family = [first]
    for record in records:
        if record is not first and not any(have_different_starts(record, member) for member in family):
            family.append(record)
    return family


def _models(record: Record) -> dict[str, str]:
    own = {record.run: record.model_hash} if record.model_hash else {}
    return own | {start.run: start.model_hash for start in record.starts}


def _may_differ(record: Record, models: dict[str, str]) -> bool:
    """A record of format 1 names no model, so it is never taken to share one with a later record."""
    return bool(models) and not _models(record) and ("start_acc" in record.metrics or record.run in models)
