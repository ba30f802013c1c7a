"""The tracked figures/ folder: the ledger, and each item from the recorded preset with the most of its runs."""

import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from knowclust.atomic import atomic_path, write_text
from knowclust.experiments.paper.files import item_files, ledger_files
from knowclust.experiments.paper.formats import escape_markdown
from knowclust.experiments.paper.item import draw_item, heading, shows
from knowclust.experiments.paper.ledger.writing import write_ledger
from knowclust.experiments.paper.presets import REAL_PRESETS, best_covered, larger_than, read_presets
from knowclust.experiments.records import Record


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
) -> None:
    """Redraw `folder`, with an index. It is left as it was unless every item can be drawn.

    An item that a larger preset has run in part is also drawn from that, in a subfolder of the preset's name.
    `baselines` are the experiments without knowledge, and `unavailable` the data sets that cannot be had.
    """
    presets = read_presets(recorded)
    headings = {name: escape_markdown(heading(name, spec["title"])) for name, spec in specs.items()}
    captions: list[str] = []
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)

        def draw(name: str, preset: str, into: Path) -> str:
            spec, places = specs[name], {"tables": into, "figures": into}
            obtainable = set(spec["datasets"]) - set(unavailable)
            sources: dict[str, Any] = {"published": published, "preset": preset, "obtainable": obtainable}
            part = draw_item(name, spec, presets[preset], scripts=scripts, **places, **sources)
            headings[name] = escape_markdown(part["heading"])
            if "table" not in part and spec["reads"]:
                picture = _links({"png": item_files(name, **places)["png"]}, scratch)
                captions.append(f"**{headings[name]}** ({picture}). {escape_markdown(' '.join(part['notes']))}")
            return _links(item_files(name, **places), scratch)

        write_ledger(scratch, presets, claims=claims, published=published, unavailable=unavailable)
        ledger = _links(ledger_files(scratch), scratch)
        index = [f"| The papers' claims, each with its verdict | named in each row | {ledger} | |"]
        for name, spec in specs.items():
            coverage = {preset: _coverage(spec, records, baselines) for preset, records in presets.items()}
            preset = best_covered(coverage)
            if spec["reads"] and not coverage[preset][0]:
                index.append(f"| {headings[name]} | not recorded yet | | |")
                continue
            begun = [larger for larger in larger_than(preset) if larger in coverage and coverage[larger][0]]
            parts = "; ".join(f"{larger}: {draw(name, larger, scratch / larger)}" for larger in begun)
            links = draw(name, preset, scratch)
            index.append(f"| {headings[name]} | {preset if spec['reads'] else ''} | {links} | {parts} |")
        _replace(folder, scratch, specs)
    introduction = "`make figures` draws these from `data/recorded/`. Each states its scale and any stand-in."
    table = ["| Item | Preset | Files | In part, at a larger scale |", "|---|---|---|---|", *index]
    paragraphs = ["# Tables and figures", introduction, "\n".join(table), *(["## Captions"] if captions else [])]
    write_text(folder / "README.md", "\n\n".join([*paragraphs, *captions]) + "\n")


def _replace(folder: Path, drawn: Path, names: Collection[str]) -> None:
    for place, name in product([folder, *(folder / preset for preset in REAL_PRESETS)], names):
        for stale in item_files(name, tables=place, figures=place).values():
            stale.unlink(missing_ok=True)
    for path in filter(_is_shown, drawn.rglob("*.*")):
        with atomic_path(folder / path.relative_to(drawn)) as copy:
            copy.write_bytes(path.read_bytes())


def _coverage(
    spec: Mapping[str, Any], records: Mapping[str, Sequence[Record]], baselines: Collection[str]
) -> tuple[int, int]:
    """How many of an item's own runs there are, and of all that it reads. Baselines are its own if it reads no more."""

    def count(experiments: Iterable[str]) -> int:
        # A run that was recorded from two starts counts once, since an item shows only one of them.
        return len({(name, run.run) for name in experiments for run in records.get(name, ()) if shows(spec, run)})

    return count([name for name in spec["reads"] if name not in baselines] or spec["reads"]), count(spec["reads"])


def _is_shown(path: Path) -> bool:
    return path.suffix != ".json"


def _links(files: Mapping[str, Path], folder: Path) -> str:
    return " ".join(
        f"[{kind}]({path.relative_to(folder).as_posix()})" for kind, path in files.items() if _is_shown(path)
    )
