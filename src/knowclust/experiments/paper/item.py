"""One entry of config/paper.yaml: all that its script is given, and writing the table or figure that it returns."""

import json
import re
import runpy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from knowclust.atomic import write_text
from knowclust.experiments.archive import read_preset
from knowclust.experiments.configuration import ConfigError, shown_sets
from knowclust.experiments.paper.files import PAGE_PART_FORMAT, item_files, number_of
from knowclust.experiments.paper.formats import csv_text, to_latex, to_markdown
from knowclust.experiments.paper.frames import frame_of, frame_of_failures, named_baseline
from knowclust.experiments.paper.presets import REAL_PRESETS
from knowclust.experiments.paper.published import PublishedNumber, read_published
from knowclust.experiments.paper.scale import Scale, about_outside_code, distinct_notes, scale_of, shortened_rivals
from knowclust.experiments.records import Failure, Record
from knowclust.experiments.starts import with_one_start
from knowclust.wording import counted, listing

_Run = TypeVar("_Run", Record, Failure)


def heading(name: str, title: str) -> str:
    """Number a title as the papers do.

    >>> heading("table_a_5", "Pairs"), heading("figure_dccc_crispness", "Crispness")
    ('Table A.5: Pairs', 'Figure (DCCC): Crispness')
    """
    kind, part, *_ = name.split("_")
    if number := number_of(name):
        return f"{kind.capitalize()} {number}: {title}"
    return f"{kind.capitalize()}{' (DCCC)' if part == 'dccc' else ''}: {title}"


def shows(spec: Mapping[str, Any], run: Record | Failure) -> bool:
    return run.dataset in spec["datasets"] and run.constraint_set < shown_sets(spec)


class Block(NamedTuple):
    """The runs of one preset on one data set, which may be compared with one another."""

    dataset: str
    preset: str


class Item:
    """An entry with the runs that it shows, which are checked to be of one scale and one start for each data set.

    `records` holds each experiment's runs; an experiment that it lacks counts as not run. A data set without
    records reads "not available", unless it is among the `obtainable`.
    `preset` is that of all records. Or it is the `Block` behind each of the entry's `datasets`: a data set then has a
    second block if its records go by a second name.
    """

    def __init__(
        self,
        name: str,
        spec: Mapping[str, Any],
        records: Mapping[str, Sequence[Record]],
        *,
        published: Path,
        preset: str | Mapping[str, Block],
        obtainable: Collection[str] = (),
        failed: Mapping[str, Sequence[Failure]] | None = None,
    ) -> None:
        self.name, self._published = name, published
        self.options: Mapping[str, Any] = spec.get("options") or {}
        self._reads = {read: {run.run for run in records.get(read, ())} for read in spec["reads"]}
        # Sorted, so that the outputs do not depend on the order in which jobs finished.
        offered = [run for read in self._reads for run in sorted(records.get(read, ()), key=lambda run: run.run)]
        offered = [run for run in offered if shows(spec, run)]
        comparable = with_one_start(offered)
        kept = list({(run.dataset, run.run): run for run in comparable}.values())  # experiments may share a run
        _refuse_mixed_code(name, offered)
        wording = self.options.get("wording", {})
        kept = [_reworded(run, wording) for run in kept]
        self._runs = frame_of(kept)
        blocks = {own: Block(own, preset) for own in spec["datasets"]} if isinstance(preset, str) else preset
        self.scales = _scales(blocks, kept, obtainable)
        lost = {run.run: run for read in self._reads for run in (failed or {}).get(read, ()) if shows(spec, run)}
        self.failures = frame_of_failures(_reworded(run, wording) for run in lost.values())
        for own in set(self.failures["dataset"]):
            self.scales[own] = replace(self.scales[own], all_failed=not self.scales[own].available)
        self._tally = f"{len(kept):,} of {counted(len(kept) + len(lost), 'run')}; {len(lost):,} failed" if lost else ""
        used = list(self.shown.values())
        self.presets = [preset] if isinstance(preset, str) else list(dict.fromkeys(scale.preset for scale in used))
        self.title: str = spec["title"]
        for scale in list(self.scales.values())[:1]:
            if self.title.endswith(f" on {scale.paper_title}"):
                self.title = self.title.removesuffix(scale.paper_title) + scale.title
        if shortened := shortened_rivals(kept, self.options.get("baseline_method")):
            self.title += f" (shortened {'baseline' if len(shortened) == 1 else 'baselines'}: {', '.join(shortened)})"
        self.heading = heading(name, self.title)

        # The paragraphs under a table, or in a figure's caption.
        if len(self.presets) == 1:
            sentences = [f"Preset: {self.presets[0]}", *(scale.description for scale in self.scales.values())]
        else:
            sentences = [own.description + f", preset {own.preset}" * own.available for own in self.scales.values()]
        self.footnote = [" ".join(f"{sentence}." for sentence in sentences)]
        if any(own != scale.dataset for own, scale in self.scales.items()):
            self.footnote[0] += (
                " A data set's shortened block has the rows that its first block lacks. Compare only within a block."
            )
        if lost:
            self.footnote.append(f"This shows {self._tally}: {listing(sorted(lost))}.")
        if notes := distinct_notes(list(self.scales.values())):
            self.footnote.append(f"Departures from the papers' protocol: {'; '.join(notes)}.")
        if outside := about_outside_code(kept):
            self.footnote.append(outside)
        ids = set(map(id, comparable))
        if left_out := len({run.run for run in offered if id(run) not in ids}):
            self.footnote.append(
                f"Recorded runs that are left out, as they rest on another starting model: {left_out}."
            )

    @property
    def shown(self) -> dict[str, Scale]:
        """The data sets that get panels: those with runs, or all if none has any. The caption names the others."""
        return {own: scale for own, scale in self.scales.items() if scale.available} or self.scales

    @property
    def scale_line(self) -> str:
        """The one line that a figure itself carries."""
        used = [scale for scale in self.scales.values() if scale.available]
        if len(self.presets) > 1:
            return " ".join(f"{scale.title}: {scale.rows:,} rows, preset {scale.preset}." for scale in used)
        protocol = ", shortened or changed from the papers' protocol" if any(scale.notes for scale in used) else ""
        data = "".join(f" {scale.title}: {scale.rows:,} rows." for scale in used)
        if self._tally:
            data += f" {self._tally}."
        return f"Preset {self.presets[0]}{protocol}.{data}" if used else ""

    def runs(self, experiment: str | None = None, *, without: str | None = None) -> pd.DataFrame:
        """The runs of one experiment, or of all that the item reads, or of all but one."""
        if (named := experiment or without) is None:
            return self._runs.copy()
        if named not in self._reads:
            raise ConfigError(f"{self.name} uses experiment {named!r}; add it to the item's `reads`")
        return self._runs[self._runs["run"].isin(self._reads[named]) == bool(experiment)]

    def baseline(self) -> pd.DataFrame:
        """The runs of the option `baseline`, an experiment, or of `baseline_method`."""
        if name := self.options.get("baseline"):
            return named_baseline(name, self.runs(name))
        return self._runs[self._runs["method_name"] == self.options.get("baseline_method")]

    def published(self, table: str | None = None) -> pd.DataFrame:
        """The option `published_as` maps a data set to the one whose published numbers stand beside it."""
        table = table or self.options.get("published_in")
        has_none = self.options.get("unpublished") or not (table or (self._published / f"{self.name}.csv").exists())
        numbers = [] if has_none else read_published(self._published, table or self.name)
        others = self.options.get("published_as", {})
        rows = [vars(n) | {"dataset": own} for own in self.scales for n in numbers if n.dataset == others.get(own, own)]
        return pd.DataFrame(rows, columns=[field.name for field in fields(PublishedNumber)])

    def full_scale(self, experiment: str) -> pd.DataFrame:
        """The repository's recorded runs of the papers' protocol, whatever the preset; a wheel has none."""
        recorded = read_preset(self._published.parent / "recorded" / "thesis").get(experiment, [])
        return frame_of(with_one_start([run for run in recorded if not run.notes]))


def _refuse_mixed_code(name: str, runs: Sequence[Record]) -> None:
    """An experiment's records agree with each other, but two experiments may have been recorded at different times."""
    firsts: dict[str, Record] = {}
    for run in runs:
        for module, identity in run.modules.items():
            if (first := firsts.setdefault(module, run)).modules[module] != identity:
                raise ValueError(
                    f"{name} would show {first.run} and {run.run}, which rest on different versions of {module}; "
                    "run and record all the experiments that it reads again"
                )


def _scales(blocks: Mapping[str, Block], runs: Sequence[Record], obtainable: Collection[str]) -> dict[str, Scale]:
    scales = {
        own: replace(scale_of(own, runs), dataset=dataset, preset=preset, obtainable=dataset in obtainable)
        for own, (dataset, preset) in blocks.items()
    }
    used = {scale.preset for scale in scales.values() if scale.available}
    smaller = [preset for preset in REAL_PRESETS if preset in used][:-1]
    return {
        own: replace(scale, shortened=scale.preset in smaller and (bool(scale.notes) or own != scale.dataset))
        for own, scale in scales.items()
    }


def _reworded(run: _Run, wording: Mapping[str, str]) -> _Run:
    """The option `wording` maps parts of the names of methods and knowledge to what a reader sees."""
    if not wording:
        return run
    longest_first = "|".join(map(re.escape, sorted(wording, key=len, reverse=True)))
    worded: dict[str, Any] = {
        field: re.sub(longest_first, lambda part: wording[part[0]], name)
        for field in ("method", "knowledge")
        if (name := getattr(run, field))
    }
    return replace(run, **worded)


def draw_item(
    name: str,
    spec: Mapping[str, Any],
    records: Mapping[str, Sequence[Record]],
    *,
    scripts: Path,
    tables: Path,
    figures: Path,
    style: Mapping[str, Any] | None = None,
    **sources: Any,
) -> dict[str, Any]:
    """Write what `draw(item)` of the entry's script returns, and return the item's part of the report page.

    `style` is the configuration's, for a figure. `sources` are the keyword arguments of `Item`.
    """
    files, item = item_files(name, tables=tables, figures=figures), Item(name, spec, records, **sources)
    draw = runpy.run_path(str(scripts / f"{spec['script']}.py"))["draw"]
    notes = [item.options.get("remark", ""), *item.footnote]
    scales = [asdict(scale) for scale in item.scales.values()]
    part: dict[str, Any] = {"format": PAGE_PART_FORMAT, "heading": item.heading, "scales": scales}
    if len(item.failures):
        part["failed"] = dict(zip(item.failures["run"], item.failures["reason"], strict=True))
    if "png" in files:
        from knowclust.experiments.paper.style import plot_style, save_figure  # late: tables load no matplotlib

        style = style or {}
        has_title = style.get("titles", True)
        lines = item.heading * has_title, item.scale_line * style.get("footnotes", has_title)
        with plot_style(style.get("rc")):
            part |= {"title": item.title} | save_figure(draw(item), *lines, pdf=files["pdf"], png=files["png"])
    else:
        table = draw(item)
        notes[0] = " ".join([*table.legend, notes[0]]).strip()
        rows = table.data.to_dict("records")
        for row in rows:
            scale = item.scales[row["dataset"]]
            row |= {"dataset": scale.dataset, "preset": scale.preset, **scale.fields}
        write_text(files["csv"], csv_text(list(rows[0]) if rows else [], rows))
        write_text(files["md"], to_markdown(table, item.heading, notes))
        write_text(files["tex"], to_latex(table, item.title, name, notes))
        part["table"] = {"spans": table.spans, "columns": table.columns, "rows": list(map(asdict, table.rows))}
    part["notes"] = list(filter(None, notes))
    write_text(files["json"], json.dumps(part, ensure_ascii=False) + "\n")
    return part
