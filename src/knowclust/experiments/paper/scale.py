"""What the runs on one data set really used, and the sentences that say so in every output."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from knowclust.experiments.records import Record
from knowclust.experiments.steps import Departure, shown

NOT_AVAILABLE = "not available"
NOT_RUN = "not run"
FAILED = "failed"

DATASET_TITLES = {
    "mnist": "MNIST",
    "fashion": "Fashion",
    "reuters": "Reuters",
    "reuters_attribute": "Reuters (author's inputs)",
    "cifar10": "CIFAR10",
    "cifar10_dinov2": "CIFAR10 (DINOv2 features)",
    "adult": "Adult",
    "birdsong": "HJA bird song",
    "msrcv2": "MSRCv2",
    "voc12": "Voc12",
    "pccc_col1": "COL1",
    "pccc_col3": "COL3",
}


class Note(NamedTuple):
    """A departure from the papers' protocol, in the parts that footnotes merge."""

    text: str
    usual: str = ""  # the papers' value, where `text` gives ours
    whose: str = ""  # the methods that it holds for, unless it holds for all

    def __str__(self) -> str:
        return (
            self.text
            + (f" instead of {self.usual}" if self.usual else "")
            + (f" for {self.whose}" if self.whose else "")
        )


@dataclass(frozen=True)
class Scale:
    dataset: str
    source: str = ""  # empty when the data set has no record
    source_title: str = ""
    rows: int = 0
    notes: Sequence[Note] = ()
    obtainable: bool = False  # known to be at hand, even if it has no record
    gpu: bool = False  # some of the runs used one
    shared: str = ""  # "GPU" or "CPU", if some of the runs were side by side on one
    preset: str = ""
    shortened: bool = False  # it stands beside runs of a larger preset, so its name says so
    all_failed: bool = False  # it has no record, though runs were tried

    @property
    def available(self) -> bool:
        return bool(self.source)

    @property
    def stand_in(self) -> bool:
        return self.available and self.source != self.dataset

    @property
    def paper_title(self) -> str:
        own_title = self.source_title if self.source == self.dataset else ""
        return DATASET_TITLES.get(self.dataset, own_title or self.dataset)

    @property
    def title(self) -> str:
        """The name for table rows and panels."""
        if self.stand_in:
            return f"{self.source_title} (for {self.paper_title}{', shortened' * self.shortened})"
        return self.footnote_title

    @property
    def footnote_title(self) -> str:
        return self.paper_title + " (shortened)" * self.shortened

    @property
    def missing(self) -> str:
        """What stands in place of a value that we did not compute."""
        if self.all_failed:
            return FAILED
        return NOT_RUN if self.available or self.obtainable else NOT_AVAILABLE

    @property
    def fields(self) -> dict[str, object]:
        """The columns of a CSV file."""
        notes = "; ".join(map(str, self.notes))
        return {"source": self.source, "source_title": self.source_title, "rows": self.rows or "", "notes": notes}

    @property
    def description(self) -> str:
        if not self.available:
            return f"{self.paper_title}: {self.missing}"
        stand_in = f"replaced by {self.source_title}, " if self.stand_in else ""
        return f"{self.footnote_title}: {stand_in}{self.rows:,} rows{', networks on a GPU' if self.gpu else ''}"


def scale_of(dataset: str, records: Sequence[Record]) -> Scale:
    """The one scale of the records on `dataset`; a ValueError if they have several."""
    runs = [record for record in records if record.dataset == dataset]
    if not runs:
        return Scale(dataset)
    firsts = {run.instance: run for run in reversed(runs)}
    for run, first in product(runs, firsts.values()):
        if run.has_other_data(first):
            if (run.source, run.rows) == (first.source, first.rows):
                raise ValueError(f"{dataset} was edited between the runs {first.run} and {run.run}; run both again")
            raise ValueError(
                f"runs on {dataset} cannot be compared: {first.run} used {first.rows} rows of {first.source}, "
                f"but {run.run} used {run.rows} rows of {run.source}; run both at one scale"
            )
    gpu = any(run.device == "cuda" for run in runs)
    shared = max(("GPU" if run.device == "cuda" else "CPU" for run in runs if run.side_by_side > 1), default="")
    rows = sum(first.rows for first in firsts.values())
    return Scale(dataset, runs[0].source, runs[0].source_title, rows, _notes_of(runs), gpu=gpu, shared=shared)


def about_times(scales: Sequence[Scale]) -> str:
    """What an output that shows seconds must say of them, if anything."""
    if shared := max((scale.shared for scale in scales), default=""):
        return f"Networks' times are wall-clock times of runs that shared one {shared}, so they rank no methods."
    if any(scale.gpu for scale in scales):
        return "A time on a GPU includes waiting for the other jobs on it, so it does not rank the methods."
    return ""


def shortened_rivals(runs: Sequence[Record], baseline: str | None) -> list[str]:
    """The methods that a user's is set against, if they or their starts did less work than in the papers."""
    own = {run.method_name for run in runs if run.own_method} - {baseline}
    rivals = [run for run in runs if run.method_name not in own] if own else []
    return sorted({run.method for run in rivals if any(departure.shortens for departure in run.departures)})


def about_outside_code(runs: Sequence[Record]) -> str:
    """Which of the runs, and of the models behind them, used code that the repository lacks; empty if none did."""
    runs = list({(run.dataset, run.run): run for run in runs}.values())
    models = [model for run in runs for model in [*run.starts, *run.constraints_from]]
    sentences = []
    for code in sorted(({run.outside_code for run in runs} | {model.outside_code for model in models}) - {""}):
        own = [run.method for run in runs if run.outside_code == code]
        behind = sorted({model.method for model in models if model.outside_code == code})
        methods = f" ({'; '.join(sorted(set(own)))})" if len(set(own)) <= 3 else ""
        which = "every run" if len(own) == len(runs) else f"{len(own)} of the {len(runs)} runs{methods}"
        users = [which] if own else []
        if behind:
            users.append(f"the training of the starting models ({'; '.join(behind)})")
        sentences.append(f"Code that is not in the repository, {code}, was used in {' and in '.join(users)}.")
        if own:
            sentences.append("No time is given for a run that used it.")
    return " ".join(sentences)


def _notes_of(runs: Sequence[Record]) -> tuple[Note, ...]:
    """Each note once. Where the runs give one setting several values, the notes say whose they are."""
    changes = {str(departure): departure for run in runs for departure in run.departures if departure.usual}

    def owners(change: Departure) -> str:
        if all(other.value == change.value for other in changes.values() if other.setting == change.setting):
            return ""
        # A run also carries the departures of the model that it starts from.
        own = [run for run in runs if change in run.departures and change.setting in run.settings]
        methods = {run.method for run in own if shown(run.settings[change.setting]) == change.value}
        return " and ".join(sorted(methods)) or "the starting model"

    told = {change.change for change in changes.values()}
    return tuple(
        Note(change.change, change.usual, owners(change)) if (change := changes.get(note)) else Note(note)
        for note in dict.fromkeys(note for run in runs for note in run.notes)
        if note not in told
    )


def distinct_notes(scales: Sequence[Scale]) -> list[str]:
    """Each note once, naming its data sets unless it holds for all that were run."""
    everywhere = {scale.footnote_title for scale in scales if scale.available}
    holders: dict[Note, dict[str, None]] = {}
    for scale in scales:
        for note in scale.notes:
            holders.setdefault(note._replace(text=note.text.rstrip(".")), {})[scale.footnote_title] = None
    groups: dict[tuple[str, ...], list[Note]] = {}
    for note, titles in holders.items():
        groups.setdefault(() if set(titles) == everywhere else tuple(titles), []).append(note)
    general = groups.pop((), [])
    return [*_joined(general), *(_limited(_joined(notes), ", ".join(titles)) for titles, notes in groups.items())]


def _joined(notes: Sequence[Note]) -> list[str]:
    """One note for a setting that replaces several of the papers' values.

    >>> _joined([Note("epochs 10", "200"), Note("no GPU"), Note("epochs 10", "100")])
    ['epochs 10 instead of 200 or 100', 'no GPU']
    """
    replaced: dict[Note, list[str]] = {}
    for note in notes:
        replaced.setdefault(note._replace(usual=""), []).append(note.usual)
    return [str(note._replace(usual=" or ".join(filter(None, usual)))) for note, usual in replaced.items()]


def _limited(notes: Sequence[str], titles: str) -> str:
    return f"{notes[0]} ({titles})" if len(notes) == 1 and "(" not in titles else f"on {titles}: {', '.join(notes)}"
