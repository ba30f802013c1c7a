"""A copy of a workbook with more cells in one sheet.

openpyxl would drop charts and the values of formulas, and an XML library would rename the namespaces that Excel lists
by prefix. So the sheet's text is edited, and every other part is copied as it is.
"""

import posixpath
import re
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, quoteattr, unescape

from knowclust.tables.column import Layout
from knowclust.tables.writing import escaped

_ATTRIBUTES = r"""((?:\s+[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*'))*)\s*"""
_MOST_COLUMNS = 16_384


def copy_with_cells(source: Path, path: Path, layout: Layout, added: dict[int, list], headings: dict[int, str]) -> None:
    """`added` has cells for some lines, to go after the table. `headings` replace those at their positions."""
    assert layout.part
    with zipfile.ZipFile(source) as book, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy:
        xml = book.read(layout.part).decode()
        first, width = _first_free_column(xml, layout, added), len(added[layout.line])
        if first + width - 1 > _MOST_COLUMNS:
            raise ValueError(f"{source} has no free column after its table; write a .csv file")
        xml = _with_cells(xml, layout, added, headings, first)
        xml = _widened(xml, "dimension", first, width, None)
        changed = {layout.part: _widened(xml, "autoFilter", first, width, layout.line)}
        for part in _table_parts(book, layout.part):
            changed[part] = _with_columns(book.read(part).decode(), layout.line, added[layout.line], headings, first)
        for name in dict.fromkeys(book.namelist()):
            if name in changed:
                copy.writestr(name, changed[name])
            else:
                with book.open(name) as old, copy.open(name, "w") as new:
                    shutil.copyfileobj(old, new)


def sheet_names(path: Path) -> list[str]:
    """Empty for a file that is no workbook."""
    try:
        with zipfile.ZipFile(path) as book, book.open("xl/workbook.xml") as file:
            xml = file.read(2**24).decode()
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        return []
    return [unescape(_attribute(sheet[2], "name")) for sheet in _elements("sheet").finditer(xml)]


def _elements(tag: str) -> re.Pattern[str]:
    """The groups are the prefix, the attributes and the content."""
    return re.compile(rf"<((?:\w+:)?){tag}{_ATTRIBUTES}(?:/>|>(.*?)</\1{tag}\s*>)", re.DOTALL)


_ROW, _CELL = _elements("row"), _elements("c")


def _attribute(attributes: str, name: str) -> str:
    found = re.search(rf"""(?:^|\s){name}\s*=\s*(["'])(.*?)\1""", attributes)
    return found[2] if found else ""


def _without(attributes: str, name: str) -> str:
    return re.sub(rf"""\s{name}\s*=\s*(["']).*?\1""", "", attributes)


def _number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _letters(number: int) -> str:
    return _letters((number - 1) // 26) + chr(65 + (number - 1) % 26) if number else ""


def _area(reference: str) -> tuple[int, int, int, int] | None:
    """Left, top, right and bottom."""
    found = re.fullmatch(r"([A-Z]+)(\d+):([A-Z]+)(\d+)", reference.replace("$", ""))
    return found and (_number(found[1]), int(found[2]), _number(found[3]), int(found[4]))


def _rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    line = 0
    for row in _ROW.finditer(xml):
        line = int(_attribute(row[2], "r") or line + 1)
        yield line, row


def _cells(row: re.Match[str]) -> Iterator[tuple[int, re.Match[str]]]:
    column = 0
    for cell in _CELL.finditer(row[3] or ""):
        column = _number(_attribute(cell[2], "r").rstrip("0123456789")) or column + 1
        yield column, cell


def _first_free_column(xml: str, layout: Layout, added: dict[int, list]) -> int:
    """The first of enough columns that are shown, and in which the table's lines have no value and nothing merged."""
    taken = [max(position for position, name in enumerate(layout.names, 1) if name)]
    for line, row in _rows(xml):
        if line in added:
            taken += [column for column, cell in _cells(row) if cell[3] and cell[3].strip()][-1:]
    for merged in _elements("mergeCell").finditer(xml):
        if (area := _area(_attribute(merged[2], "ref"))) and area[1] <= max(added) and area[3] >= layout.line:
            taken.append(area[2])
    first = max(taken) + 1
    for column in _elements("col").finditer(xml):
        low, high = (int(_attribute(column[2], end)) for end in ("min", "max"))
        is_hidden = _attribute(column[2], "hidden") in ("1", "true")
        if is_hidden and low < first + len(added[layout.line]) and first <= high < _MOST_COLUMNS:
            first = high + 1
    return first


def _with_cells(xml: str, layout: Layout, added: dict[int, list], headings: dict[int, str], first: int) -> str:
    pieces, done = [], 0
    for line, row in _rows(xml):
        if line not in added:
            continue
        prefix, old = row[1], dict(_cells(row))
        new = dict(enumerate(added[line], first))
        styles = {column: _attribute(cell[2], "s") for column, cell in old.items()} if line == layout.line else {}
        if line == layout.line:
            last = max(column for column in old if column < first and old[column][3])
            styles |= dict.fromkeys(new, styles[last])
            new |= {position + 1: heading for position, heading in headings.items()}
        cells = {
            column: cell[0]
            if _attribute(cell[2], "r")
            else cell[0].replace(f"<{prefix}c", f'<{prefix}c r="{_letters(column)}{line}"', 1)
            for column, cell in old.items()
        }
        cells |= {
            column: _cell(prefix, f"{_letters(column)}{line}", value, styles.get(column))
            for column, value in new.items()
        }
        content = "".join(cells[column] for column in sorted(cells)) + _CELL.sub("", row[3] or "")
        pieces += [xml[done : row.start()], f"<{prefix}row{_without(row[2], 'spans')}>{content}</{prefix}row>"]
        done = row.end()
    return "".join([*pieces, xml[done:]])


def _cell(prefix: str, reference: str, value: Any, style: str | None) -> str:
    """Text is stored as text, so that it never becomes a formula."""
    start = f'<{prefix}c r="{reference}"' + (f' s="{style}"' if style else "")
    if value in (None, ""):
        return f"{start}/>"
    if not isinstance(value, str):
        return f"{start}><{prefix}v>{value}</{prefix}v></{prefix}c>"
    text = f'<{prefix}t xml:space="preserve">{escape(escaped(value))}</{prefix}t>'
    return f'{start} t="inlineStr"><{prefix}is>{text}</{prefix}is></{prefix}c>'


def _widened(xml: str, tag: str, first: int, width: int, top: int | None) -> str:
    """With the new columns in the element's range, if that starts at the line `top`.

    Sorting by a filter that lacked them would give the rows each other's labels.
    """

    def widen(found: re.Match[str]) -> str:
        reference = _attribute(found[1], "ref")
        if not (area := _area(reference)) or top not in (None, area[1]):
            return found[0]
        right = max(area[2], first + width - 1)
        return found[0].replace(reference, f"{_letters(area[0])}{area[1]}:{_letters(right)}{area[3]}", 1)

    return re.sub(rf"<(?:\w+:)?{tag}{_ATTRIBUTES}/?>", widen, xml)


def _table_parts(book: zipfile.ZipFile, part: str) -> Iterator[str]:
    folder, name = posixpath.split(part)
    if (links := f"{folder}/_rels/{name}.rels") in book.namelist():
        for link in _elements("Relationship").finditer(book.read(links).decode()):
            target = posixpath.normpath(posixpath.join(folder, _attribute(link[2], "Target"))).lstrip("/")
            if _attribute(link[2], "Type").endswith("/table") and target in book.namelist():
                yield target


def _with_columns(xml: str, line: int, names: list[str], headings: dict[int, str], first: int) -> str:
    """An Excel table names its columns again, and must agree with the cells."""
    table, listed = _elements("table").search(xml), _elements("tableColumns").search(xml)
    if not table or not listed or not (area := _area(_attribute(table[2], "ref"))) or area[1] != line:
        return xml
    prefix, old, columns = listed[1], list(_elements("tableColumn").finditer(listed[3])), []
    for position, column in enumerate(old, area[0] - 1):
        renamed = (
            f"{_without(column[2], 'name')} name={quoteattr(headings[position])}" if position in headings else None
        )
        columns.append(column[0].replace(column[2], renamed or column[2], 1))
    if is_next := area[2] + 1 == first:
        free = max(int(_attribute(column[2], "id")) for column in old) + 1
        columns += [f'<{prefix}tableColumn id="{at}" name={quoteattr(name)}/>' for at, name in enumerate(names, free)]
    xml = xml.replace(
        listed[0], f'<{prefix}tableColumns count="{len(columns)}">{"".join(columns)}</{prefix}tableColumns>'
    )
    for tag in ("table", "autoFilter") if is_next else ():
        xml = _widened(xml, tag, first, len(names), line)
    return xml
