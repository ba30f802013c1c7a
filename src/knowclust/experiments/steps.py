"""The units of the pipeline's work, and where their files lie."""

import pickle
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knowclust.experiments.code_identity import Code

_EFFORT = re.compile(r".*epochs|max_iter|n_init|n_heads|hidden_layers")


@dataclass(frozen=True)
class Departure:
    """A setting of a step that is not the papers'."""

    setting: str
    value: str
    usual: str = ""  # empty if the papers have no such setting

    @property
    def change(self) -> str:
        return f"{self.setting.replace('_', ' ')} {self.value}"

    @property
    def shortens(self) -> bool:
        """Whether it gives fewer epochs, starts or units than the papers do, or a limit where they have none."""
        ours, usual = (sum(map(int, re.findall(r"\d+", text))) for text in (self.value, self.usual))
        return bool(_EFFORT.fullmatch(self.setting)) and self.value != "none" and (ours < usual or not usual)

    def __str__(self) -> str:
        return f"{self.change} instead of {self.usual}" if self.usual else self.change


def departure(setting: str, value: Any, papers_value: Any = None) -> Departure:
    return Departure(setting, shown(value), "" if papers_value is None else shown(papers_value))


def shown(value: Any) -> str:
    if isinstance(value, list):
        return "-".join(map(str, value))
    return value if isinstance(value, str) else str(value).lower()


@dataclass(frozen=True)
class View:
    """The rows on which a run works."""

    dataset: str  # the papers' name
    source: str  # what is really read: another name for a stand-in
    rows: int | None  # None for all

    @property
    def name(self) -> str:
        return self.dataset if self.rows is None else f"{self.dataset}-{self.rows}"


@dataclass(frozen=True, kw_only=True)
class Step:
    name: str
    job: str  # steps with the same job run in one process
    stage: str
    view: View
    start: "Run | None"
    departures: list[Departure]
    revision: list[int]  # all the raised ones behind the step
    code: dict[str, Code]  # for each of the user's classes and functions behind the step
    fingerprint: str

    @property
    def notes(self) -> list[str]:
        return list(map(str, self.departures))

    def refuse_edits(self) -> None:
        for code in self.code.values():
            code.refuse_edits()


@dataclass(frozen=True, kw_only=True)
class Draw(Step):
    """Drawing one set of constraints."""

    knowledge: str
    count: int
    constraint_set: int
    generator: str
    options: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Run(Step):
    """Running one method once."""

    method: str  # its name in the configuration
    label: str
    is_own: bool  # the papers lack the method
    source_title: str
    reads_own_table: bool  # its data is a file of the user's, which they may edit
    runner: str
    estimator: str | None
    settings: dict[str, Any]
    init_from: str | None  # the start's array that the estimator gets as `init`
    measures: list[str]
    keep: bool
    seed: int
    draw: Draw | None
    time_limit: float | None = None  # seconds; it changes no result, so the fingerprint leaves it out
    stored: Path | None = None  # a trained model to take in place of running


@dataclass(frozen=True)
class Baseline:
    """What an experiment's methods are tested against: the runs of an experiment, or of one of its methods."""

    experiment: str
    method: str | None = None


@dataclass(frozen=True)
class Layout:
    root: Path

    def data(self, source: str) -> Path:
        return self.root / "data" / f"{source}.npz"

    def records(self, stage: str, job: str) -> Path:
        return self.root / "runs" / stage / f"{job}.jsonl"

    def states(self, stage: str, job: str) -> Path:
        """The folder of what later steps need from a job: constraint sets, or models and their outputs."""
        return self.root / "states" / stage / job

    def checkpoints(self, run: Run) -> Path:
        """Every version of a run, finished or not. Snakemake does not know this folder, so it outlives any job."""
        return self.root / "checkpoints" / run.name

    def state(self, step: Step) -> Path:
        return self.states(step.stage, step.job) / step.name


@contextmanager
def naming_damage(path: Path, to_delete: Path) -> Iterator[None]:
    """Around the reading of a step's file, which is made again once `to_delete` is gone."""
    try:
        yield
    except (ValueError, EOFError, zipfile.BadZipFile, pickle.UnpicklingError) as error:
        raise ValueError(f"{path} cannot be read ({error}); delete {to_delete} and run again") from error
