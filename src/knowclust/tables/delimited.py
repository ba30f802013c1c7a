"""Reading CSV, TSV and other delimited text. Arrow parses all of it, a block at a time."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from knowclust.tables.body import Block, block_of, sheet_of
from knowclust.tables.column import Layout, Sheet, stamp_of
from knowclust.tables.decoding import encoding_of
from knowclust.tables.header import SAMPLE_ROWS, Header, Record, find_header, wanted
from knowclust.tables.limits import refuse_past
from knowclust.tables.numerals import is_quantity, matches
from knowclust.tables.options import ReadOptions
from knowclust.tables.spelling import PADDING, trimmed
from knowclust.tables.writing import FORMULA

_DELIMITERS = "\t;|,"  # the comma is last, so that it loses a tie: it may be the decimal mark
_BLOCK_CHARACTERS = 2**23
_SAMPLE_CHARACTERS = 2**18
_LARGE_BYTES = 2**26


def read_delimited(path: Path, options: ReadOptions) -> Sheet:
    encoding = encoding_of(path, options.encoding, options.legacy_encoding)
    with path.open(encoding=encoding, newline="") as file:
        titles = sum(1 for _ in islice(file, (options.header_row or 1) - 1))  # not parsed, as they may hold anything
        sample = _first_lines(file)

    def sampled(delimiter: str) -> list[Record]:
        """Faulty quotes pass, since the delimiter is a guess and the sample may end inside a cell."""
        text = tidied(sample, delimiter)[0]
        return list(wanted(_parsed(path, text, titles, delimiter, width=0)[1], options))

    delimiter = options.sep or _delimiter(path, {mark: [row for _, row in sampled(mark)] for mark in _DELIMITERS + " "})
    header = find_header(path, sampled(delimiter), options)

    def read() -> Iterator[Block]:
        with path.open(encoding=encoding, newline="") as file:
            done = sum(1 for _ in islice(file, header.line - 1))
            while text := _next_rows(path, file, done, delimiter):
                yield _body(header, *_parsed(path, text, done, delimiter, len(header.names)), options)
                done += _line_ends(text)

    layout = Layout(stamp_of(path), 0 if header.is_data else header.line, header.names, delimiter, encoding)
    sheet = sheet_of(header, read, options, "," if delimiter == ";" else ".", path.stat().st_size > _LARGE_BYTES)
    return replace(sheet, layout=layout)


def _line_ends(text: str) -> int:
    """They are not translated on reading, since one inside a quoted cell is part of its text."""
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _first_lines(file: Iterable[str]) -> str:
    lines, size, filled = [], 0, 0
    for line in file:
        lines.append(line)
        size, filled = size + len(line), filled + bool(line.strip(_DELIMITERS + " \r\n"))
        if filled >= SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and filled >= 10):
            break
    return "".join(lines)


def _delimiter(path: Path, rows: dict[str, list[list[str]]]) -> str:
    """The one that splits the longest run of rows into the same number of cells."""

    def longest_run(delimiter: str) -> int:
        return max((len(list(run)) for width, run in groupby(rows[delimiter], len) if width > 1), default=0)

    if longest_run(best := max(_DELIMITERS, key=longest_run)) > 1:
        return best
    spaced = [list(filter(None, cells)) for cells in rows[" "] if not cells[0].startswith("#")]
    if len(spaced) > 1 and len(set(map(len, spaced))) == 1 and len(spaced[0]) > 1:
        only_numbers = all(is_quantity(cell) for cells in spaced[1:] for cell in cells)
        if only_numbers or (path.suffix.lower() == ".txt" and not longest_run(best)):
            return " "
    return max(",;\t|", key=lambda delimiter: sum(len(cells) > 1 for cells in rows[delimiter]))


def _next_rows(path: Path, file: TextIO, done: int, delimiter: str) -> str:
    """About a block of whole rows, tidied. Arrow would let a quote that is never closed swallow the rows after it."""
    text = file.read(_BLOCK_CHARACTERS) + file.readline()
    while True:
        tidy, fault = tidied(text, delimiter)
        if fault is None:
            return tidy
        if fault["close"] or not (more := file.read(len(text)) + file.readline()):
            line = done + 1 + _line_ends(text[: fault.start()])
            raise ValueError(f"{path}, line {line}: a cell's quote is not closed right before the separator")
        text += more


def tidied(text: str, delimiter: str) -> tuple[str, re.Match[str] | None]:
    """The text without spaces around its quoted cells, and the first quoted cell that does not end as it should."""
    mark, faults = f"\\x{ord(delimiter):02x}", []
    cell = f'("([^"]|"")*"|[^"{mark}\\r\\n]*)'
    is_spaced = delimiter == " " and re.search(r"(?<![^ \r\n]) ", text)
    if not is_spaced and ('"' not in text or matches(pa.array([text]), f"({cell}[{mark}\\r\\n])*{cell}")[0]):
        return text, None

    def tidy(found: re.Match[str]) -> str:
        if found["cell"] and not (found["close"] and text[found.end() : found.end() + 1] in f"\r\n{delimiter}"):
            faults.append(found)
        return found["cell"] or ""

    quoted = '(?P<cell>"(?:[^"]++|"")*+(?P<close>"?))'
    pattern = f"(?<![^ \\r\\n])(?:{quoted}| +)" if delimiter == " " else f"(?<![^{mark}\\r\\n]) *{quoted} *"
    return re.sub(pattern, tidy, text), next(iter(faults), None)


def _parsed(path: Path, text: str, done: int, delimiter: str, width: int) -> tuple[Block, list[Record]]:
    """The rows of this width as columns, and the other rows as lists. `done` lines come before the text."""
    others: dict[int, Any] = {}  # by their position among the rows

    def set_aside(row: Any) -> str:
        others[row.number - 1] = row
        return "skip"

    text += "" if text.endswith("\n") else "\n"
    columns = _columns(text, delimiter, max(width, 1), set_aside)
    heights = np.ones(len(columns[0]) + len(others), np.int64)
    is_regular = ~np.isin(np.arange(len(heights)), list(others))
    if len(heights) != _line_ends(text):
        heights[is_regular] += sum(np.asarray(pc.count_substring_regex(cells, r"\r\n?|\n")) for cells in columns)
        heights[list(others)] += np.array([_line_ends(row.text) for row in others.values()], np.int64)
    lines = done + 1 + np.cumsum(heights) - heights
    columns, records = _as_typed(columns, text), []
    by_width = defaultdict(list)
    for position, row in others.items():
        by_width[row.actual_columns].append(position)
    for count, positions in by_width.items():
        refuse_past("columns", count, path)
        same = "".join(f"{others[position].text}\n" for position in positions)
        records += _records(lines[positions], _as_typed(_columns(same, delimiter, count, set_aside), same))
    if not width:
        records += _records(lines[is_regular], columns)
    return (lines[is_regular], columns), sorted(records)


def _columns(text: str, delimiter: str, width: int, set_aside: Any) -> list[pa.Array]:
    content, names = text.encode(), list(map(str, range(width)))
    return arrow_csv.read_csv(
        pa.BufferReader(content),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
        arrow_csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    ).columns


def _as_typed(columns: list[pa.Array], text: str) -> list[pa.Array]:
    """Trimmed, and without the apostrophe that `write_table` puts before a formula."""
    if '"' in text or any(space in text for space in PADDING if space not in "\r\n"):  # trimming is slow
        columns = [pc.utf8_trim(cells, PADDING) for cells in columns]
    for position, cells in enumerate(columns if "'" in text else ()):
        if pc.any(pc.starts_with(cells, "'")).as_py():
            plain = [
                trimmed(cell[1:]) if cell[:1] == "'" and FORMULA.match(cell) else cell for cell in cells.to_pylist()
            ]
            columns[position] = pa.array(plain, pa.string())
    return columns


def _records(lines: np.ndarray, columns: list[pa.Array]) -> list[Record]:
    rows = zip(*(cells.to_pylist() for cells in columns), strict=True)
    return list(zip(lines.tolist(), map(list, rows), strict=True))


def _body(header: Header, regular: Block, others: list[Record], options: ReadOptions) -> Block:
    """The rows under the header, in their order."""
    first, (lines, columns) = header.line + (not header.is_data), regular
    if others := [record for record in wanted(others, options) if record[0] >= first]:
        more_lines, more = block_of(header, others, short_rows=options.is_pair_file)
        order = np.argsort(lines := np.concatenate([lines, more_lines]))
        lines, columns = lines[order], [cells.take(order) for cells in pa.concat_tables(map(_table, [columns, more]))]
    start = int(np.searchsorted(lines, first))
    return lines[start:], [cells[start:] for cells in columns]


def _table(columns: list[pa.Array]) -> pa.Table:
    return pa.table(columns, list(map(str, range(len(columns)))))
