"""What the runs on one data set really used, and the sentences that say so in every output."""

from collections.abc import Sequence
from dataclasses import dataclass

from knowclust.experiments.departures import INSTEAD, notes_of
from knowclust.experiments.records import Record

NOT_AVAILABLE = "not available"
NOT_RUN = "not run"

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
}


@dataclass(frozen=True)
class Scale:
    dataset: str
    source: str = ""  # empty when the data set has no record
    source_title: str = ""
    rows: int = 0
    notes: Sequence[str] = ()
    obtainable: bool = False  # known to be at hand, even if it has no record
    gpu: bool = False  # some of the runs used one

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
        return f"{self.source_title} (for {self.paper_title})" if self.stand_in else self.paper_title

    @property
    def missing(self) -> str:
        """What stands in place of a value that we did not compute."""
        return NOT_RUN if self.available or self.obtainable else NOT_AVAILABLE

    @property
    def description(self) -> str:
        if not self.available:
            return f"{self.paper_title}: {self.missing}"
        stand_in = f"replaced by {self.source_title}, " if self.stand_in else ""
        return f"{self.paper_title}: {stand_in}{self.rows:,} rows{', networks on a GPU' if self.gpu else ''}"


def scale_of(dataset: str, records: Sequence[Record]) -> Scale:
    """The one scale of the records on `dataset`; a ValueError if they have several."""
    runs = [record for record in records if record.dataset == dataset]
    if not runs:
        return Scale(dataset)
    first = runs[0]
    for run in runs:
        if (run.source, run.rows) != (first.source, first.rows):
            raise ValueError(
                f"runs on {dataset} cannot be compared: {first.run} used {first.rows} rows of {first.source}, "
                f"but {run.run} used {run.rows} rows of {run.source}; run both at one scale"
            )
    gpu = any(run.device == "cuda" for run in runs)
    return Scale(dataset, first.source, first.source_title, first.rows, notes_of(runs), gpu=gpu)


def distinct_notes(scales: Sequence[Scale]) -> list[str]:
    """Each note once, naming its data sets unless it holds for all that were run."""
    everywhere = {scale.paper_title for scale in scales if scale.available}
    holders: dict[str, dict[str, None]] = {}
    for scale in scales:
        for note in scale.notes:
            holders.setdefault(note.rstrip("."), {})[scale.paper_title] = None
    groups: dict[tuple[str, ...], list[str]] = {}
    for note, titles in holders.items():
        groups.setdefault(() if set(titles) == everywhere else tuple(titles), []).append(note)
    general = groups.pop((), [])
    return [*_joined(general), *(_limited(_joined(notes), ", ".join(titles)) for titles, notes in groups.items())]


def _joined(notes: Sequence[str]) -> list[str]:
    """One note for a setting that replaces several of the papers' values.

    >>> _joined(["epochs 10 instead of 200", "no GPU", "epochs 10 instead of 100"])
    ['epochs 10 instead of 200 or 100', 'no GPU']
    """
    replaced: dict[str, list[str]] = {}
    for note in notes:
        ours, instead, usual = note.partition(INSTEAD)
        replaced.setdefault(ours + instead, []).append(usual)
    return [ours + " or ".join(usual) for ours, usual in replaced.items()]


def _limited(notes: Sequence[str], titles: str) -> str:
    return f"{notes[0]} ({titles})" if len(notes) == 1 else f"on {titles}: {', '.join(notes)}"


def footnote(preset: str, scales: Sequence[Scale]) -> list[str]:
    """The paragraphs under a table or figure."""
    data = "".join(f" {scale.description}." for scale in scales)
    paragraphs = [f"Preset: {preset}.{data}"]
    if notes := distinct_notes(scales):
        paragraphs.append(f"Departures from the papers' protocol: {'; '.join(notes)}.")
    return paragraphs
