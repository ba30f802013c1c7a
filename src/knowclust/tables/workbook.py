"""Reading a sheet of an Excel workbook. pandas would lose formats such as 000, and reads formulas as blanks."""

import datetime
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import openpyxl
from openpyxl.utils import range_boundaries

from knowclust.tables.body import block_of, sheet_of
from knowclust.tables.column import Layout, Sheet, stamp_of
from knowclust.tables.header import SAMPLE_ROWS, Record, find_header, wanted
from knowclust.tables.limits import MOST, refuse_past, refuse_zip_bomb
from knowclust.tables.numerals import is_quantity
from knowclust.tables.options import ReadOptions
from knowclust.tables.spelling import folded, quoted, quoted_list, trimmed
from knowclust.wording import counted, listing, option

_Range = tuple[int, int, int, int]  # left, top, right and bottom, from 1


def read_workbook(path: Path, options: ReadOptions) -> Sheet:
    refuse_zip_bomb(path, workbook=True)
    stamp = stamp_of(path)
    with path.open("rb") as file:
        sheet = _chosen_sheet(path, file, options)
        with _reading(path):
            merged, uncomputed, hidden_lines, hidden_columns = _layout(sheet)
        rows, n_cells = {}, 0
        for line, cells in _records(path, sheet):
            refuse_past("workbook rows", line, path, "save it as CSV")
            refuse_past("workbook cells", n_cells := n_cells + len(cells), path, "save it as CSV")
            rows[line] = cells
    values = [(area, "".join(rows.get(area[1], [])[area[0] - 1 : area[0]])) for area in merged]
    rows = dict(wanted(rows.items(), options))
    # Merged cells are filled sideways only under the header, or a title would look like a row of names.
    for (left, top, _, bottom), value in values:
        _fill(rows, range(top, bottom + 1), [left - 1], value)
    header = find_header(path, list(islice(rows.items(), SAMPLE_ROWS)), options)
    if hidden := [line for line in rows if line in hidden_lines and line > header.line - header.is_data]:
        if options.hidden_rows is None and not options.is_pair_file:  # a filter takes back no answer
            raise ValueError(
                f"{path} has {counted(len(hidden), 'hidden row')}: {listing(list(map(str, hidden)))}; "
                f"say whether they count, with {option('hidden_rows', 'keep')} or {option('hidden_rows', 'skip')}"
            )
        if options.hidden_rows == "skip":
            options = replace(options, skip_rows={*options.skip_rows, *hidden})
    for line, cell in uncomputed:
        if line >= header.line and line not in options.skip_rows:
            raise ValueError(
                f"{path}, cell {cell} holds a formula with no stored value; open the file in a spreadsheet program "
                "and save it, so that it is computed"
            )
    rows = {line: cells for line, cells in rows.items() if line > header.line - header.is_data}
    for (left, top, right, bottom), value in values:
        _fill(rows, range(top, bottom + 1), [i for i, name in enumerate(header.names[left:right], left) if name], value)
    read = sheet_of(header, lambda: [block_of(header, wanted(rows.items(), options), short_rows=True)], options)
    unseen = (name for number, name in enumerate(header.names, 1) if any(number in span for span in hidden_columns))
    layout = Layout(stamp, 0 if header.is_data else header.line, header.names, part=sheet._worksheet_path)
    return replace(read, hidden=frozenset(unseen), layout=layout)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise ValueError(f"{path} is damaged or not an Excel workbook; save it again as .xlsx or CSV") from error


def _chosen_sheet(path: Path, file: Any, options: ReadOptions) -> Any:
    """The sheet of this name, or else the first visible one that is not empty and, if any does, has the column."""
    name, column, other, setting = options.sheet, options.expected, options.other_sheet, options.sheet_setting
    with _reading(path), warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no values
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
    if name is None:
        shown = [
            sheet for sheet in sheets if sheet.sheet_state == "visible" and folded(sheet.title) != folded(other or "")
        ]
        chosen = [sheet for sheet in shown if any(any(cells) for _, cells in _records(path, sheet))] or shown[:1]
        if column and len(chosen) > 1 and not is_quantity(folded(column)):
            chosen.sort(key=lambda sheet: not _has_cell(path, sheet, column))
    else:
        chosen = [sheet for sheet in sheets if folded(sheet.title) == folded(str(name))]
    if not chosen:
        titles = quoted_list([sheet.title for sheet in sheets])
        raise ValueError(f"{path} has no sheet {'to show' if name is None else repr(name)}; {setting} takes {titles}")
    if others := quoted_list([sheet.title for sheet in chosen[1:]]):
        warnings.warn(f"{path}: the sheet {quoted(chosen[0].title)} is read; for {others} give {setting}", stacklevel=2)
    return chosen[0]


def _has_cell(path: Path, sheet: Any, text: str) -> bool:
    return any(folded(text) in map(folded, cells) for _, cells in islice(_records(path, sheet), SAMPLE_ROWS))


def _records(path: Path, sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # programs record them wrongly
    with _reading(path):
        for line, row in enumerate(islice(sheet.iter_rows(), MOST["workbook rows"] + 1), start=1):
            yield line, list(map(_shown, row))


def _layout(sheet: Any) -> tuple[list[_Range], list[tuple[int, str]], set[int], list[range]]:
    """What openpyxl's fast mode does not tell.

    That is the merged ranges, the line and name of each formula without a value, and the hidden lines and columns.
    """
    with sheet._get_source() as source:
        xml = source.read()
    merged: list[Any] = []
    uncomputed, hidden_lines, hidden_columns, line = [], set(), [], 0
    for _, node in ElementTree.iterparse(BytesIO(xml)) if re.search(rb"[<:](f|mergeCell)\b|hidden=.[1t]", xml) else ():
        is_hidden = node.get("hidden") in ("1", "true")
        if node.tag.endswith("}mergeCell"):
            merged.append(tuple(map(int, range_boundaries(node.attrib["ref"]))))
        elif node.tag.endswith("}col") and is_hidden:
            hidden_columns.append(range(int(node.attrib["min"]), int(node.attrib["max"]) + 1))
        elif node.tag.endswith("}row"):
            line = int(node.get("r", line + 1))
            if is_hidden:
                hidden_lines.add(line)
            for cell in node:
                # A computed text may be empty.
                if cell.find("{*}f") is not None and not cell.findtext("{*}v") and cell.get("t", "n") == "n":
                    uncomputed.append((line, cell.get("r", "")))
            node.clear()
    return merged, uncomputed, hidden_lines, hidden_columns


def _fill(rows: dict[int, list[str]], lines: range, positions: list[int], value: str) -> None:
    for line in filter(rows.__contains__, lines):
        for position in positions:
            rows[line] += [""] * (position + 1 - len(rows[line]))
            rows[line][position] = value


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer() and abs(value) < 2**53):
        zeros = cell.number_format  # 7 in the format 000 is seen as 007
        return str(int(value)).zfill(len(zeros) if set(zeros) == {"0"} else 0)
    # openpyxl leaves Excel's codes for a carriage return and an underscore in the text.
    return trimmed(re.sub("_x(000D|005F)_", lambda code: chr(int(code[1], 16)), str(value)))
