"""The files of a table or figure. The Snakefile imports this, so it loads nothing heavy."""

import json
import re
from pathlib import Path
from typing import Any

PAGE_PART_FORMAT = 3
PAGE_TEMPLATES = [Path(__file__).with_name("templates") / name for name in ("report.html", "ledger.html")]


def ledger_files(folder: Path) -> dict[str, Path]:
    return {suffix: folder / f"ledger.{suffix}" for suffix in ("md", "csv", "json")}


def item_files(name: str, *, tables: Path, figures: Path) -> dict[str, Path]:
    """The files that `draw_item` writes, by suffix. The JSON one holds what the report page needs."""
    if name.startswith("table_"):
        return {suffix: tables / f"{name}.{suffix}" for suffix in ("csv", "md", "tex", "json")}
    if name.startswith("figure_"):
        return {suffix: figures / f"{name}.{suffix}" for suffix in ("pdf", "png", "json")}
    raise ValueError(f"the item name {name!r} must start with 'table_' or 'figure_'")


def number_of(name: str) -> str:
    """An item's number in the thesis, such as "A.5"; empty if it has none."""
    number = re.fullmatch(r"[a-z]+_([a-z\d])_(\d+)", name)
    return f"{number[1].upper()}.{number[2]}" if number else ""


def read_part(path: Path) -> dict[str, Any]:
    """The JSON file of an item or of the ledger."""
    part = json.loads(path.read_bytes())
    if part.get("format") != PAGE_PART_FORMAT:
        raise ValueError(f"{path} has the unknown format {part.get('format')!r}; draw {path.stem} again")
    return part
