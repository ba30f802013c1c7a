"""All that the script of one table or figure is given."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from knowclust.experiments.configuration import ConfigError
from knowclust.experiments.paper.published import PublishedNumber, read_published
from knowclust.experiments.paper.quantities import named_baseline
from knowclust.experiments.paper.scale import footnote, scale_of
from knowclust.experiments.records import Record
from knowclust.experiments.starts import with_one_start


def heading(name: str, title: str) -> str:
    """Number a title as the papers do.

    >>> heading("table_a_5", "Pairs"), heading("figure_dccc_crispness", "Crispness")
    ('Table A.5: Pairs', 'Figure (DCCC): Crispness')
    """
    kind, part, *rest = name.split("_")
    if len(part) == len(rest) == 1 and rest[0].isdigit():
        return f"{kind.capitalize()} {part.upper()}.{rest[0]}: {title}"
    return f"{kind.capitalize()}{' (DCCC)' if part == 'dccc' else ''}: {title}"


class Item:
    """An entry of config/paper.yaml with its records, limited to its data sets and checked to be of one scale each."""

    def __init__(
        self,
        name: str,
        spec: Mapping[str, Any],
        records: Mapping[str, Sequence[Record]],
        *,
        published: Path,
        preset: str,
        obtainable: Collection[str] = (),
    ) -> None:
        self.name = name
        self.title: str = spec["title"]
        self.heading = heading(name, self.title)
        self.preset = preset
        self.options: Mapping[str, Any] = spec.get("options") or {}
        self._published = published
        offered = [run for name in spec["reads"] for run in records.get(name, ()) if run.dataset in spec["datasets"]]
        kept = set(map(id, with_one_start(offered)))
        # Sorted, so that the outputs do not depend on the order in which jobs finished.
        self._records = {
            experiment: sorted((run for run in records.get(experiment, ()) if id(run) in kept), key=lambda run: run.run)
            for experiment in spec["reads"]
        }
        self.scales = {
            dataset: replace(scale_of(dataset, self.runs()), obtainable=dataset in obtainable)
            for dataset in spec["datasets"]
        }
        self.footnote = footnote(preset, list(self.scales.values()))
        if left_out := {run.run for run in offered if id(run) not in kept}:
            self.footnote.append(
                f"Recorded runs that are left out, as they rest on another starting model: {len(left_out)}."
            )

    def runs(self, *experiments: str) -> list[Record]:
        """The records of these experiments, or of all that the item reads. A run that several share comes once."""
        for experiment in experiments:
            if experiment not in self._records:
                raise ConfigError(f"{self.name} uses experiment {experiment!r}; add it to the item's `reads`")
        runs = {run.run: run for experiment in experiments or self._records for run in self._records[experiment]}
        return list(runs.values())

    def runs_except(self, excluded: str) -> list[Record]:
        left_out = {run.run for run in self.runs(excluded)}
        return [run for run in self.runs() if run.run not in left_out]

    def baseline(self) -> tuple[list[Record], list[Record]]:
        """The runs of the option `baseline`, an experiment, or of `baseline_method`; and all other runs."""
        if name := self.options.get("baseline"):
            chosen = {run.run for run in named_baseline(name, self.runs(name))}
        else:
            chosen = {run.run for run in self.runs() if run.method_name == self.options.get("baseline_method")}
        return [run for run in self.runs() if run.run in chosen], [run for run in self.runs() if run.run not in chosen]

    def published(self) -> list[PublishedNumber]:
        """The option `published_as` maps a data set to the one whose published numbers stand beside it."""
        is_new = "published_in" not in self.options and not (self._published / f"{self.name}.csv").exists()
        if is_new or self.options.get("unpublished"):
            return []
        numbers = read_published(self._published, self.options.get("published_in", self.name))
        others = self.options.get("published_as", {})
        return [
            replace(number, dataset=dataset)
            for dataset in self.scales
            for number in numbers
            if number.dataset == others.get(dataset, dataset)
        ]
