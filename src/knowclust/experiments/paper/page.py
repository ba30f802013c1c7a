"""The report: one self-contained HTML page made from the files that `draw_item` wrote."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from knowclust.atomic import write_text
from knowclust.experiments.paper.files import item_files, read_part
from knowclust.experiments.paper.scale import Note, Scale, distinct_notes
from knowclust.results.templating import render


def write_report(
    path: str | Path, specs: Mapping[str, Mapping[str, Any]], *, preset: str, ledger: Path, tables: Path, figures: Path
) -> None:
    """Write the page: the ledger from its JSON file, then the items in the order of `specs`."""
    sections = [_section(name, item_files(name, tables=tables, figures=figures)) for name in specs]
    scales = [
        Scale(**fields | {"notes": [Note(*note) for note in fields["notes"]]})
        for section in sections
        for fields in section["scales"]
    ]
    page = render(
        "knowclust.experiments.paper",
        "report.html",
        preset=preset,
        ledger=read_part(ledger),
        sections=sections,
        failed={run: reason for section in sections for run, reason in section.get("failed", {}).items()},
        scales=_distinct_scales(scales),
        notes=distinct_notes(scales),
    )
    write_text(path, page)


def _section(name: str, files: Mapping[str, Path]) -> dict[str, Any]:
    section = {"name": name, **read_part(files["json"])}
    if "png" in files:
        section["png"] = base64.b64encode(files["png"].read_bytes()).decode("ascii")
    return section


def _distinct_scales(scales: list[Scale]) -> list[Scale]:
    """Each way in which a data set was used; it counts as not available only if no item has it."""
    used = {scale.dataset for scale in scales if scale.available}
    distinct = {scale.description: scale for scale in scales if scale.available or scale.dataset not in used}
    return sorted(distinct.values(), key=lambda scale: (not scale.available, scale.description))
