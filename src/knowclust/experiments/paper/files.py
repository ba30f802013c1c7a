"""The files of a table or figure. The Snakefile imports this, so it loads nothing heavy."""

from pathlib import Path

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
