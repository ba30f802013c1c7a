"""Drawing one entry of config/paper.yaml with its script, and writing its files."""

import json
import runpy
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from knowclust.atomic import write_text
from knowclust.experiments.paper.files import PAGE_PART_FORMAT, item_files
from knowclust.experiments.paper.formats import to_csv, to_latex, to_markdown
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.table import PaperTable
from knowclust.experiments.records import Record

_TABLE_FORMATS = {"csv": to_csv, "md": to_markdown, "tex": to_latex}


def draw_item(
    name: str,
    spec: Mapping[str, Any],
    records: Mapping[str, Sequence[Record]],
    *,
    scripts: Path,
    published: Path,
    preset: str,
    tables: Path,
    figures: Path,
    obtainable: Collection[str] = (),
) -> None:
    """Call `draw(item)` of the script that `spec` names, and write the table or figure that it returns.

    `records` holds each experiment's runs; an experiment that it lacks counts as not run. A data set without
    records reads "not available", unless it is among the `obtainable`.
    """
    files = item_files(name, tables=tables, figures=figures)
    item = Item(name, spec, records, published=published, preset=preset, obtainable=obtainable)
    draw = runpy.run_path(str(scripts / f"{spec['script']}.py"))["draw"]
    for_page: dict[str, Any] = {
        "format": PAGE_PART_FORMAT,
        "footnote": item.footnote,
        "scales": [asdict(scale) for scale in item.scales.values()],
    }
    if "png" in files:
        _write_figure(draw, item, files)
    else:
        table = draw(item)
        for suffix, render in _TABLE_FORMATS.items():
            write_text(files[suffix], render(table, item))
        for_page["table"] = _table_for_page(table)
    write_text(files["json"], json.dumps(for_page, ensure_ascii=False) + "\n")


def _write_figure(draw: Callable[[Item], Any], item: Item, files: Mapping[str, Path]) -> None:
    from knowclust.experiments.paper.style import plot_style, save_figure  # late, so that tables load no matplotlib

    with plot_style():
        save_figure(draw(item), item.heading, item.footnote, pdf=files["pdf"], png=files["png"])


def _table_for_page(table: PaperTable) -> dict[str, Any]:
    return {
        "spans": table.spans(),
        "columns": [asdict(column) for column in table.columns],
        "rows": [
            {"starts_block": row.starts_block, "cells": [(cell.text, cell.mark) for cell in row.cells]}
            for row in table.rows
        ],
        "legend": table.legend,
    }
