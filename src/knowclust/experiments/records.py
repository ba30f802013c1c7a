"""Run records: all that tables and figures may know of a run. A file holds one JSON record a line.

A record holds the method, data set, constraint set, seed, settings, metrics, seconds and notes of one run. It says
where the run comes from: the ``commit``, whether its source was changed, the ``date``, the ``processor``, the ``gpu``,
the ``precision`` and the package versions. ``starts`` names the models that it rests on, with their weights' hashes.
Records of format 2 lack the date and the hardware, and those of format 1 also the commit and the hashes.

``pretrain_acc`` and ``start_acc`` give the accuracy of the stages before the run. Post-processing also records its
``cost`` and the proven ``bound``. A COP-Kmeans run that meets only dead ends has ``gave_up`` and no scores. Some
experiments add more:

- Any with IDEC-LK has ``mean_score``, in the run's formulation.
- ``implications`` has ``held_out_violated``, in percent.
- ``cluster_groups`` has ``test_before_*``, ``test_after_*`` and ``test_removed_*`` (percent), for ``corrected`` and
  ``unmatched``. Its ``details`` have each group's counts, and 200 images in eight grey levels.
- ``digit_pairs`` and ``multiclass`` have the ``steps`` of the best start, and DCCC's ``s`` and ``m`` in ``details``.
- ``short_clauses`` and ``long_clauses`` have means of ``sdd_size``, ``plain_size``, ``plain_seconds`` and ``gave_up``,
  and the same for each clause in ``details``.

``seconds`` leaves out compilation, and the time spent waiting for a core, but not for a GPU. A job makes the first
short run of each of our methods twice, so that imports are left out too. If ``side_by_side`` is above 1, it is the
wall-clock time of a run that shared its device. A run with ``outside_code`` has no ``seconds``.

A job's file in ``results/`` also has a line for each run that ``failed``, with the reason. That is no record.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from knowclust.atomic import write_text
from knowclust.experiments.steps import Departure

FORMAT = 3


@dataclass(frozen=True)
class Start:
    """A model that a run started from."""

    run: str
    method: str  # as tables print it
    model_hash: str
    outside_code: str = ""  # as in its own record


@dataclass(frozen=True, kw_only=True)
class Record:
    run: str  # unique within a preset
    method: str  # as tables print it, such as "IDEC-LK-B"
    method_name: str = ""  # in the configuration, such as "lk_b"
    dataset: str  # the papers' data set whose place the run fills, such as "reuters"
    source: str  # the data that was really read: differs from `dataset` for a stand-in
    source_title: str
    rows: int
    data_hash: str = ""  # of a user's table; the papers' files are checked when they are downloaded
    knowledge: str | None = None  # name of the constraint recipe in the configuration
    count: int = 0  # how many constraints were drawn
    constraint_set: int = 0
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    revision: list[int] = field(default_factory=list)  # all the raised ones behind the run
    code: dict[str, str] = field(
        default_factory=dict
    )  # a hash or a version for each user's class or function behind it
    own_method: bool = False  # true if the papers lack the method
    saw_knowledge: bool = True  # false if the constraints were only measured
    metrics: dict[str, float] = field(default_factory=dict)
    seconds: float | None = 0.0  # None if the time is not knowclust's
    details: dict[str, Any] = field(default_factory=dict)  # what one figure needs beyond numbers
    notes: list[str] = field(default_factory=list)  # every departure from the papers' protocol
    departures: list[Departure] = field(default_factory=list)  # those of the notes that are about a setting
    versions: dict[str, str] = field(default_factory=dict)
    device: str = "cpu"
    precision: str = ""  # of a network's matrix products in training
    fingerprint: str = ""  # of the settings, revisions and `code` behind the run and all that it started from
    commit: str = ""
    source_changed: bool | None = None  # whether the source differed from the commit's; None if that is unknown
    outside_code: str = ""  # what the run used that is not in the repository, such as "a matrix product"
    date: str = field(default="", compare=False)  # when it ended, in ISO 8601
    processor: str = ""  # the CPU's model
    gpu: str = ""  # its name, if the run used one
    threads: int = 0  # torch's, if the run trained a network
    side_by_side: int = 1  # the most runs that its process ran at once
    model_hash: str = ""  # only if other runs may start from this one
    starts: list[Start] = field(default_factory=list)  # the model that it started from, then that one's, and so on
    constraints_from: list[Start] = field(default_factory=list)  # likewise, if a model chose its constraints
    starts_known: bool = True  # if false, having no `starts` does not mean that it began from the data alone

    @property
    def instance(self) -> str:
        """The table of a collection that the run saw, which `rows` then counts; empty for other data sets."""
        return self.details.get("instance", "")

    @property
    def modules(self) -> dict[str, str]:
        return {path.rpartition(".")[0]: identity for path, identity in self.code.items()}

    def has_other_code(self, other: "Record") -> bool:
        """Whether two runs rest on different versions of one of the user's modules."""
        return any(other.modules.get(module, identity) != identity for module, identity in self.modules.items())

    def has_other_data(self, other: "Record") -> bool:
        """Whether two runs on one data set read different sources, versions of a table, or numbers of its rows."""
        if self.data_hash and other.data_hash and self.data_hash != other.data_hash:
            return True
        return self.source != other.source or (self.instance == other.instance and self.rows != other.rows)


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A run that has no result. The fields that a `Record` has too mean the same."""

    run: str
    method: str
    method_name: str
    dataset: str
    knowledge: str  # empty if it had none
    count: int
    constraint_set: int
    seed: int
    fingerprint: str
    reason: str
    out_of_memory: bool

    @property
    def needs_new_process(self) -> bool:
        """Whether later runs in the same process could fail because of this one."""
        return self.out_of_memory or "CUDA" in self.reason


def are_alike(settings: dict[str, Any], others: dict[str, Any]) -> bool:
    """Whether two runs' settings make the same method. The precision, like the processor, only rounds differently."""
    return settings | {"precision": None} == others | {"precision": None}


def write_records(path: str | Path, records: Iterable[Record | Failure]) -> None:
    lines = ({"failed": asdict(record)} if isinstance(record, Failure) else asdict(record) for record in records)
    write_text(path, "".join(json.dumps({"format": FORMAT, **line}, allow_nan=False) + "\n" for line in lines))


def read_records(path: str | Path) -> list[Record]:
    """Read a file's finished runs; a damaged one raises a ValueError that names the line."""
    return [line for line in _read(path) if isinstance(line, Record)]


def read_failures(path: str | Path) -> list[Failure]:
    if b'"failed"' not in Path(path).read_bytes():  # most files have none, and some are large
        return []
    return [line for line in _read(path) if isinstance(line, Failure)]


def _read(path: str | Path) -> list[Record | Failure]:
    records: list[Record | Failure] = []
    for number, line in enumerate(Path(path).read_bytes().splitlines(), start=1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            version = fields.pop("format")
            if reader := _READERS.get(version):
                records.append(Failure(**fields["failed"]) if "failed" in fields else reader(fields))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"{path}, line {number}: not a whole run record ({error})") from error
        if reader is None:
            raise ValueError(f"{path}, line {number}: record format {version!r} is unknown; upgrade knowclust")
    if not records:
        raise ValueError(f"{path} holds no run record")
    return records


def _from_format_3(fields: dict[str, Any]) -> Record:
    departures = [Departure(**departure) for departure in fields.pop("departures")]
    for name in ("starts", "constraints_from"):
        fields[name] = [Start(**start) for start in fields[name]]
    return Record(**fields, departures=departures)


def _from_format_2(fields: dict[str, Any]) -> Record:
    """It marked changes in src/ after the commit, and did not look at the rest of the source."""
    commit, mark, _ = fields.pop("commit", "").partition("-dirty")
    return _from_format_3(fields | {"commit": commit, "source_changed": True if mark else None, "constraints_from": []})


def _from_format_1(fields: dict[str, Any]) -> Record:
    """It had the method's name and the changed settings only as text, and no hashes of models."""
    departures = []
    for note in fields.get("notes", []):
        if change := re.fullmatch(r"([a-z ]+) (\S+) instead of (\S+)", note):
            departures.append(Departure(change[1].replace(" ", "_"), change[2], change[3]))
    method_name = "".join(fields["run"].split(".")[1:2])
    return Record(**fields, method_name=method_name, departures=departures, starts_known=False)


_READERS = {1: _from_format_1, 2: _from_format_2, 3: _from_format_3}
