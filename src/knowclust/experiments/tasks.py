"""What generators, runners and measures are given, and what they give back.

Each of them is a module of its package, found by the name that the configuration uses.
"""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from knowclust.constraints import Constraint
from knowclust.experiments.configuration import ConfigError
from knowclust.experiments.datasets import Dataset
from knowclust.experiments.datasets.collection import instance_of
from knowclust.experiments.origin import Origin, own_origin
from knowclust.experiments.records import Record, read_records
from knowclust.experiments.steps import Run, naming_damage


@dataclass(frozen=True)
class State:
    """The files of one finished run. Its arrays can be read without torch."""

    folder: Path

    @property
    def model_file(self) -> Path:
        return self.folder / "model.knowclust"

    @property
    def arrays_file(self) -> Path:
        return self.folder / "arrays.npz"

    @property
    def record_file(self) -> Path:
        return self.folder / "record.jsonl"

    @property
    def is_finished(self) -> bool:
        return self.record_file.exists()

    @cached_property
    def record(self) -> Record:
        with naming_damage(self.record_file, self.folder):
            return read_records(self.record_file)[0]

    def array(self, name: str) -> np.ndarray:
        with naming_damage(self.arrays_file, self.folder), self.arrays_file.open("rb") as file, np.load(file) as arrays:
            if name in arrays:
                return arrays[name]
            known = ", ".join(arrays)
        raise ConfigError(f"a method needs the {name} of {self.record.method}, which has only {known}")


@dataclass(frozen=True)
class Drawn:
    """What `generate(data, count, constraint_set, start, **settings)` returns."""

    constraints: list[Constraint]
    extras: dict[str, Any] = field(default_factory=dict)  # for runners and measures, such as held-out constraints
    notes: list[str] = field(default_factory=list)
    rows: np.ndarray | None = None  # a sample: runs see only these rows, and the constraints number them from 0
    instance: str = ""  # of a collection: runs see only this table

    def seen(self, data: Dataset) -> Dataset:
        """The part of the data that the constraints are about."""
        if self.instance:
            return instance_of(data, self.instance)
        return data if self.rows is None else data.take(self.rows)

    def of_kind(self, kind: str) -> Any:
        """The one constraint of a kind, such as "Share"."""
        kinds = [type(constraint).__name__ for constraint in self.constraints]
        if kinds.count(kind) != 1:
            raise ConfigError(f"a method needs one {kind} constraint, but its knowledge has {kinds}")
        return self.constraints[kinds.index(kind)]


@dataclass(frozen=True)
class Task:
    run: Run
    data: Dataset
    drawn: Drawn
    start: State | None
    checkpoint: Path
    device: str
    origin: Origin = field(default_factory=own_origin)
    constraints_from: State | None = None  # the model that chose the constraints, if one did
    data_hash: str = ""  # only of a user's table

    @property
    def started_from(self) -> State:
        if self.start is None:
            raise ConfigError(f"the method {self.run.label} needs a `start`")
        return self.start


@dataclass
class Result:
    """What `run(task)` returns. Each `measure(task, result)` then adds to `metrics` and `details`."""

    labels: np.ndarray | None  # None if the run clusters nothing
    seconds: float = 0.0  # left to `timed`, unless the method keeps its own time
    model: Any = None
    arrays: dict[str, np.ndarray] = field(default_factory=dict)  # for the runs that start from this one
    metrics: dict[str, float] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    device: str = "cpu"
    saw_knowledge: bool = True  # false if the method was not given the constraints
