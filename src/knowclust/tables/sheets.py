"""Giving the user's own table back, with columns added."""

import csv
import re
import warnings
from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from io import StringIO
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knowclust.atomic import atomic_path
from knowclust.tables.column import Layout, stamp_of
from knowclust.tables.delimited import tidied
from knowclust.tables.labels import flags_of
from knowclust.tables.spelling import folded, quoted, trimmed
from knowclust.tables.table import Table
from knowclust.tables.workbook_copy import copy_with_cells
from knowclust.tables.writing import FORMULA, refuse_unfit_for_workbook, write_rows, write_table

_MOST_DIGITS = 15  # that a spreadsheet keeps of a number
_LONGEST_FIELD = 2**31 - 1


def write_sheet(path: str | Path, table: Table, added: Mapping[str, Any]) -> None:
    """Write `table` with the `added` columns after its own.

    In its own format a file keeps everything: titles, skipped rows, and a workbook's formats and other sheets.
    """
    if table.long_form:
        table, owners = table.long_form
        added = {name: np.asarray(cells, object)[owners] for name, cells in added.items()}
    path, layout, source = Path(path), table.sheet.layout, Path(table.path)
    suffix, own_suffix = path.suffix.lower(), source.suffix.lower()
    if layout and path.exists() and source.exists() and path.samefile(source):
        raise ValueError(f"{path} would overwrite the input; choose another name")
    if layout and layout.stamp != stamp_of(source):
        warnings.warn(
            f"{source} has changed since it was read, so only the cells that were read are kept", stacklevel=2
        )
        layout = None
    added = {name: np.asarray(cells, object).tolist() for name, cells in added.items()}
    renamed = _renamed(table, list(added))
    if layout and layout.line and table.sheet.lines is not None:
        rows = dict(zip(table.sheet.lines.tolist(), map(list, zip(*added.values(), strict=True)), strict=True))
        rows[layout.line], headings = list(added), {layout.names.index(old): new for old, new in renamed.items()}
        if layout.part and suffix == own_suffix == ".xlsx":
            refuse_unfit_for_workbook(path, rows.values())
            with atomic_path(path) as scratch:
                return copy_with_cells(source, scratch, layout, rows, headings)
        if not layout.part and suffix != ".parquet":
            return _write_text(path, table, layout, rows, headings)
    if layout and suffix == ".parquet" and own_suffix in (".parquet", ".pq"):
        from pyarrow import parquet

        stored = parquet.read_table(source)
        stored = stored if layout.rows is None else stored.take(layout.rows)
        names, metadata = [renamed.get(trimmed(name), name) for name in stored.column_names], stored.schema.metadata
        whole = pa.table([*stored.columns, *map(pa.array, added.values())], [*names, *added])
        with atomic_path(path) as scratch:  # pandas finds its index and dtypes there, by the columns' names
            return parquet.write_table(whole.replace_schema_metadata(None if renamed else metadata), scratch)
    write_table(path, {renamed.get(name, name): cells for name, cells in _columns(table, suffix).items()} | added)


def _renamed(table: Table, added: Sequence[str]) -> dict[str, str]:
    """New headings for the labels of an earlier round, which `check` and the next round would otherwise read."""
    taken, renamed = set(map(folded, table.sheet.columns)), {}
    flags = [flag for name in table.columns if folded(name) == "cluster" for flag in flags_of(table, name)]
    for name in table.sheet.columns:
        if folded(name) in map(folded, added) or name in flags:
            offers = (f"previous {name}{'' if number == 1 else f' {number}'}" for number in count(1))
            renamed[name] = next(offer for offer in offers if folded(offer) not in taken)
            taken.add(folded(renamed[name]))
    for old, new in islice(renamed.items(), 1):
        warnings.warn(
            f"{table.path} has a column {quoted(old)} already; the output keeps it as {quoted(new)}", stacklevel=3
        )
    return renamed


def _columns(table: Table, suffix: str) -> dict[str, Any]:
    """The cells as they were read. Outside CSV, a column of plain numbers holds numbers."""
    columns: dict[str, Any] = {}
    if table.id_column is None and not table.sheet.index_columns and table.ids != list(map(str, range(len(table)))):
        columns["id" if "id" not in table.sheet.columns else "row id"] = table.ids
    for name, column in table.sheet.columns.items():
        cells = column.cells.to_pylist()
        if name or any(cells):
            may_be_numbers = name != table.id_column and column.dtype in (None, "number")
            may_be_numbers &= suffix in (".parquet", ".xlsx")
            if may_be_numbers and (numbers := _as_numbers(cells, column.mark)):
                columns[name] = numbers if suffix == ".xlsx" else _of_one_type(numbers)
            elif may_be_numbers and _are_fractions(cells):
                columns[name] = [float(cell) if cell else None for cell in cells]
            elif column.dtype == "date":
                columns[name] = [_as_date(cell, suffix) for cell in cells]
            else:
                columns[name] = [cell or None for cell in cells]
    return columns


def _as_date(cell: str, suffix: str) -> Any:
    """A workbook knows no time zones, so a moment with one stays text."""
    if suffix in (".parquet", ".xlsx") and cell and (moment := datetime.fromisoformat(cell)).tzinfo is None:
        return moment
    return re.sub(r" 00:00:00(\.0+)?$", "", cell) or None


def _as_numbers(cells: Sequence[str], mark: str) -> list[Decimal | None] | None:
    """None unless a spreadsheet would show each as it is written, which rules out 007 and long codes."""
    plain = re.compile(rf"-?(0|[1-9][0-9]*)({re.escape(mark)}[0-9]+)?")
    if all(not cell or (plain.fullmatch(cell) and sum(map(str.isdigit, cell)) <= _MOST_DIGITS) for cell in cells):
        return [Decimal(cell.replace(mark, ".")) if cell else None for cell in cells]
    return None


def _are_fractions(cells: Sequence[str]) -> bool:
    """Computed numbers, whose many digits are no code."""
    return all(re.fullmatch(r"|-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e[-+][0-9]+)?", cell) for cell in cells)


def _of_one_type(numbers: Sequence[Decimal | None]) -> list[Any]:
    kind = int if all(each is None or each.as_tuple().exponent == 0 for each in numbers) else float
    return [None if each is None else kind(each) for each in numbers]


def _write_text(path: Path, table: Table, layout: Layout, added: dict[int, list], headings: dict[int, str]) -> None:
    """From a text file, whose cells are read again, since the table has them trimmed."""
    source, records = Path(table.path), _records(Path(table.path), layout)
    for position, heading in headings.items():
        records[layout.line][position] = heading
    width = max(len(cells) for line, cells in records.items() if line in added)
    while not any(
        cells[width - 1 :] and cells[width - 1].strip() for line, cells in records.items() if line >= layout.line
    ):
        width -= 1
    for line, cells in added.items():
        records[line] = [*records[line][:width], *[""] * (width - len(records[line])), *cells]
    if path.suffix.lower() == ".xlsx":
        data = [records[line] for line in added if line != layout.line]
        for position, name in enumerate(layout.names[:width]):
            if name and name != table.id_column:
                numbers = _as_numbers([cells[position] for cells in data], table.column(name).mark)
                for cells, number in zip(data, numbers or (), strict=False):
                    cells[position] = number
        write_rows(path, [[None if cell == "" else cell for cell in cells] for cells in records.values()])
        return
    keeps_separator = layout.delimiter == ";" or (
        path.suffix.lower() == source.suffix.lower() and layout.delimiter != " "
    )
    with source.open("rb") as file:
        # Without its mark, a spreadsheet would misread a file that it read well before.
        is_marked = file.read(3) == b"\xef\xbb\xbf" or not re.match(r"(?i)utf.?8|ascii", layout.encoding)
    write_rows(path, list(records.values()), layout.delimiter if keeps_separator else ",", is_marked)


def _records(path: Path, layout: Layout) -> dict[int, list[Any]]:
    """The cells of each row, by the line where it starts. Titles are parsed line by line, as they may hold anything."""
    limit = csv.field_size_limit(_LONGEST_FIELD)
    try:
        with path.open(encoding=layout.encoding, newline="") as file:
            titles, text = list(islice(file, layout.line - 1)), file.read()
        records = {
            line: next(csv.reader([title.rstrip("\r\n")], delimiter=layout.delimiter), [])
            for line, title in enumerate(titles, 1)
        }
        reader = csv.reader(StringIO(tidied(text, layout.delimiter)[0], newline=""), delimiter=layout.delimiter)
        line = layout.line
        for cells in reader:
            records[line], line = cells, layout.line + reader.line_num
    finally:
        csv.field_size_limit(limit)
    return {line: list(map(_unguarded, cells)) for line, cells in records.items()}


def _unguarded(cell: str) -> str:
    """Without the apostrophe of an earlier output, which writing adds again where it is needed."""
    return cell.replace("'", "", 1) if trimmed(cell)[:1] == "'" and FORMULA.match(cell) else cell
