"""What the page shows of each row: a field for each column, or one for all the pixels of a picture."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from knowclust.results.judging import pictures
from knowclust.results.series import is_embedding, series_among
from knowclust.tables import Table
from knowclust.tables.spelling import folded, quoted
from knowclust.tables.table import entries_of
from knowclust.wording import counted, option, printable

_ROWS_EXAMINED = 200


def fields(table: Table, rows: np.ndarray, show: Any) -> list[dict[str, Any]]:
    """Each has a name, and texts or pictures or both, with one for each of `rows`."""
    names = _named(table, show) or [name for name in table.columns if name not in table.sheet.hidden]
    drawn, left_out = {}, set()
    for series in series_among(table, names):
        if (images := _images(table, series, rows)) is not None:
            drawn[series[0]] = {"name": "", "pictures": images}
            left_out.update(series[1:])
        elif not show and is_embedding(table, series):
            left_out.update(series)
    shown = [
        drawn.get(name) or _field(table, name, table.column(name).cells.take(rows).to_pylist())
        for name in names
        if name not in left_out
    ]
    ids = [table.ids[row] for row in rows]
    if not show and any(map(pictures.is_path, ids)):
        shown.insert(0, _field(table, "", ids))
    if not show:
        shown.sort(key=lambda field: "pictures" not in field)
    if not shown and table.ids == list(map(str, range(len(table)))):
        raise ValueError(
            f"{table.path} has only numbered columns that are no pictures, so there is nothing to judge by; give "
            f"the rows' texts or pictures (--show-from FILE, or as X), or see the numbers with {option('show', '*')}"
        )
    return shown


def _named(table: Table, show: Any) -> list[str]:
    """In the order in which they were typed."""
    names: list[str] = []
    position = {name: at for at, name in enumerate(table.sheet.columns)}
    for entry in map(str, entries_of(show)):
        for word in [entry] if folded(entry) in map(folded, table.columns) else entry.split(","):
            names += sorted(table.named(word, "show"), key=position.__getitem__)
    return list(dict.fromkeys(names))


def _images(table: Table, series: list[str], rows: np.ndarray) -> list[str] | None:
    # Further rows make the shape and the brightness the same whichever pairs are asked.
    examined = np.append(rows, np.linspace(0, len(table) - 1, _ROWS_EXAMINED).astype(int))
    values = np.column_stack([table.column(name).numbers[examined] for name in series])
    levels = pictures.from_pixels(values, table.sheet.row_shape)
    return None if levels is None else list(map(pictures.of_levels, levels[: len(rows)]))


def _field(table: Table, name: str, cells: list[str]) -> dict[str, Any]:
    field: dict[str, Any] = {"name": printable(name), "texts": list(map(printable, cells))}
    paths = [cell for cell in dict.fromkeys(cells) if pictures.is_path(cell)]
    if not paths:
        return field
    folders = [table.path.parent, Path()] if isinstance(table.path, Path) else [Path()]
    images, faults = {}, {}
    for path in paths:
        try:
            images[path] = pictures.of_file(path, folders)
        except ValueError as error:
            faults[path] = str(error)
    if faults:
        path, fault = next(iter(faults.items()))
        message = f"the page shows only the name of {counted(len(faults), 'picture')}, such as {quoted(path)}: {fault}"
        warnings.warn(message, stacklevel=1)
    return field | {"pictures": [images.get(cell) for cell in cells]}
