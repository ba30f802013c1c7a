"""The tracked figures/ folder: the ledger, and each item from the best recorded runs of each data set."""

import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from knowclust.atomic import atomic_path, write_text
from knowclust.experiments.paper.document import compile_document, write_document
from knowclust.experiments.paper.files import item_files, ledger_files
from knowclust.experiments.paper.formats import escape_markdown
from knowclust.experiments.paper.item import Block, draw_item, heading, shows
from knowclust.experiments.paper.ledger.writing import write_ledger
from knowclust.experiments.paper.presets import REAL_PRESETS, read_presets
from knowclust.experiments.records import Record

Records = Mapping[str, Sequence[Record]]  # by experiment


def draw_gallery(
    folder: Path,
    specs: Mapping[str, Mapping[str, Any]],
    recorded: Path,
    *,
    scripts: Path,
    published: Path,
    claims: Path,
    baselines: Collection[str],
    unavailable: Collection[str],
    items: Collection[str] = (),
    style: Mapping[str, Any] | None = None,
) -> None:
    """Redraw `folder`, or only its `items`, with an index. It is left as it was unless they can all be drawn.

    `baselines` are the experiments without knowledge, and `unavailable` the data sets that cannot be had.
    Two items are not in `specs`: "ledger", and "document", which redraws all and gathers it in one LaTeX file.
    """
    presets = read_presets(recorded)
    chosen = ["ledger", *specs] if not items or "document" in items else items
    readme = folder / "README.md"
    earlier = readme.read_text(encoding="utf-8").splitlines() if readme.exists() else []
    lines: list[str] = []  # of the index and of the captions
    drawn: list[str] = []
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        places = {"tables": scratch, "figures": scratch}

        def draw(name: str) -> list[str]:
            if name == "ledger":
                write_ledger(scratch, presets, claims=claims, published=published, unavailable=unavailable)
                links = _links(ledger_files(scratch))
                return [f"| The papers' claims, each with its verdict | named in each row | {links} |"]
            blocks, records = best_runs(name, spec := specs[name], presets, baselines)
            if spec["reads"] and not blocks:
                if name in items:
                    raise ValueError(f"{recorded} has no runs for {name}; run it, then `make record PRESET=<name>`")
                return [_not_recorded(name, spec)]
            obtainable = set(spec["datasets"]) - set(unavailable)
            sources: dict[str, Any] = {"published": published, "preset": blocks, "obtainable": obtainable}
            spec = {**spec, "datasets": list(blocks)}
            part = draw_item(name, spec, records, scripts=scripts, style=style, **places, **sources)
            drawn.append(name)
            title, files = escape_markdown(part["heading"]), item_files(name, **places)
            used = dict.fromkeys(scale["preset"] for scale in part["scales"] if scale["source"])
            caption = f"**{title}** ([png]({name}.png)). {escape_markdown(' '.join(part['notes']))}"
            return [f"| {title} | {', '.join(used)} | {_links(files)} |", *[caption] * ("png" in files and bool(used))]

        for name in ["ledger", *specs]:
            if name in chosen:
                lines += draw(name)
            else:
                unrecorded = name in specs and _not_recorded(name, specs[name])
                lines += [line for line in earlier if f"]({name}." in line or line == unrecorded]
        if "document" in items:
            source = "From the recorded runs, with each data set at the largest scale that was run."
            ledger = ledger_files(scratch)["json"]
            write_document(scratch / "document.tex", drawn, source=source, ledger=ledger, **places)
        _replace(folder, scratch, [name for name in specs if name in chosen])
    index, captions = ([line for line in lines if line.startswith(start)] for start in ("|", "**"))
    introduction = (
        "`make figures` draws these from `data/recorded/`, with each data set at the largest scale that was run. "
        "Each states its scale and any stand-in."
    )
    table = ["| Item | Presets | Files |", "|---|---|---|", *index]
    paragraphs = ["# Tables and figures", introduction, "\n".join(table), *(["## Captions"] if captions else [])]
    write_text(readme, "\n\n".join([*paragraphs, *captions]) + "\n")
    if "document" in items and shutil.which("pdflatex"):
        compile_document(folder / "document.tex")


def _not_recorded(name: str, spec: Mapping[str, Any]) -> str:
    return f"| {escape_markdown(heading(name, spec['title']))} | not recorded yet | |"


def best_runs(
    name: str, spec: Mapping[str, Any], presets: Mapping[str, Records], baselines: Collection[str]
) -> tuple[dict[str, Block], Records]:
    """An item's blocks and their records; none if only its baselines were run.

    Each data set comes from the largest preset that has begun it. A table adds the rows that this lacks from the next
    preset, as a second block. A curve cannot be made of two scales, so a figure takes the largest preset with more
    than half of the points.
    """
    own = [read for read in spec["reads"] if read not in baselines] or spec["reads"]

    def runs(preset: str, reads: Sequence[str], dataset: str) -> list[Record]:
        found = (run for read in reads for run in presets[preset].get(read, ()))
        return [run for run in found if run.dataset == dataset and shows(spec, run)]

    begun = [preset for preset in presets if any(runs(preset, own, dataset) for dataset in spec["datasets"])]
    # The demo does not fill the gaps of real data.
    candidates = [preset for preset in reversed(REAL_PRESETS) if preset in begun] or begun
    blocks: dict[str, Block] = {}
    records: dict[str, list[Record]] = {read: [] for read in spec["reads"]}
    for dataset in spec["datasets"] if candidates else []:
        cases = {preset: set(map(_case, runs(preset, own, dataset))) for preset in candidates}
        too_few = max(map(len, cases.values())) / 2 if name.startswith("figure") else 0
        ranked = [preset for preset in candidates if len(cases[preset]) > too_few]
        first = next(iter(ranked or [p for p in candidates if runs(p, spec["reads"], dataset)] or candidates))
        blocks[dataset] = Block(dataset, first)
        for read in records:
            records[read] += runs(first, [read], dataset)
        second = next((preset for preset in ranked if cases[preset] - cases[first]), None)
        if second and name.startswith("table"):
            blocks[key := f"{dataset}/{second}"] = Block(dataset, second)
            baseline = (spec.get("options") or {}).get("baseline_method")
            for read in records:
                records[read] += [
                    replace(run, dataset=key)
                    for run in runs(second, [read], dataset)
                    if _case(run) not in cases[first] or not run.knowledge or run.method_name == baseline
                ]
    return blocks, records


def _case(run: Record) -> tuple[str, str | None, int]:
    """What a row of a table, or a point of a curve, averages over."""
    return run.method_name, run.knowledge, run.count


def _replace(folder: Path, drawn: Path, names: Collection[str]) -> None:
    for name in names:
        for stale in item_files(name, tables=folder, figures=folder).values():
            stale.unlink(missing_ok=True)
    for path in filter(_is_shown, drawn.iterdir()):
        with atomic_path(folder / path.name) as copy:
            copy.write_bytes(path.read_bytes())


def _is_shown(path: Path) -> bool:
    return path.suffix != ".json"


def _links(files: Mapping[str, Path]) -> str:
    return " ".join(f"[{kind}]({path.name})" for kind, path in files.items() if _is_shown(path))
