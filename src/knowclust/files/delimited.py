"""Reading CSV, TSV and other delimited text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from knowclust.files.body import Block, block_of, sheet_of
from knowclust.files.column import Sheet
from knowclust.files.encoding import encoding_of
from knowclust.files.header import SAMPLE_ROWS, Record, find_header, wanted
from knowclust.files.numerals import is_quantity
from knowclust.files.options import ReadOptions
from knowclust.files.spelling import PADDING, trimmed
from knowclust.files.writing import FORMULA

_DELIMITERS = "\t;|,"  # the comma is last, so that it loses a tie: it may be the decimal mark
_BLOCK_CHARACTERS = 2**23
_PANDAS_BYTES = 2**20
_SAMPLE_CHARACTERS = 2**18
_LARGE_BYTES = 2**26


def read_delimited(path: Path, options: ReadOptions) -> Sheet:
    encoding = encoding_of(path, options.encoding, options.legacy_encoding)
    with path.open(encoding=encoding) as file:
        titles = (options.header_row or 1) - 1  # not parsed, as they may hold anything
        sample = ["\n" for _ in islice(file, titles)] + _first_lines(file)
    delimiter = options.sep or _delimiter(path, sample, options)
    header = find_header(path, _sampled(sample, delimiter, options), options)

    def read() -> Iterator[Block]:
        with path.open(encoding=encoding) as file:
            done = sum(1 for _ in islice(file, header.line - 1))
            if not header.is_data:
                done += _parsed(path, list(islice(file, 1)), file, done, delimiter)[1]
            while text := file.read(_BLOCK_CHARACTERS) + file.readline():
                if block := _regular_block(text, done, delimiter, len(header.names)):
                    count = len(block[0])
                else:
                    records, count = _parsed(path, io.StringIO(text).readlines(), file, done, delimiter)
                    block = block_of(header, wanted(records, options), short_rows=options.is_pair_file)
                done += count
                yield block

    return sheet_of(header, read, options, "," if delimiter == ";" else ".", path.stat().st_size > _LARGE_BYTES)


def _first_lines(file: Iterable[str]) -> list[str]:
    lines, size, filled = [], 0, 0
    for line in file:
        lines.append(line)
        size, filled = size + len(line), filled + bool(line.strip(_DELIMITERS + " \n"))
        if filled >= SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and filled >= 10):
            break
    return lines


def _sampled(lines: list[str], delimiter: str, options: ReadOptions) -> list[Record]:
    """The wanted rows, read leniently: the delimiter is a guess, and the lines may end inside quotes."""
    reader, records, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [], 1
    try:
        for cells in reader:
            records.append((line, list(map(_as_typed, cells))))
            line = reader.line_num + 1
    except csv.Error:  # a cell is too long; the strict reading reports it
        records.append((line, ["too long"]))
    return list(wanted(records, options))


def _as_typed(cell: str) -> str:
    """Trimmed, and without the apostrophe that `write_table` puts before a formula."""
    cell = cell.strip(PADDING)
    return trimmed(cell[1:]) if cell[:1] == "'" and FORMULA.match(cell) else cell


def _delimiter(path: Path, lines: list[str], options: ReadOptions) -> str:
    """The one that splits the longest run of rows into the same number of cells."""
    rows = {mark: [cells for _, cells in _sampled(lines, mark, options)] for mark in _DELIMITERS + " "}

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


def _regular_block(text: str, done: int, delimiter: str, width: int) -> Block | None:
    """The fast reading, if each line is one plain row of the header's width. It cannot tell the lines of other rows."""
    if '"' in text and (text.count('"') % 2 or ' "' in text):
        return None
    if "'" in text and re.search(r"'\s*[=+@-]", text):
        return None
    if delimiter == " " and (text.startswith(" ") or "  " in text or "\n " in text):
        return None
    try:
        columns = _split(text.encode(), delimiter, width)
    except ValueError:
        return None
    if (len(columns), len(columns[0])) != (width, text.count("\n") + (text[-1] != "\n")):
        return None
    if any(space in text for space in PADDING if space != "\n"):  # trimming takes a third as long as parsing
        columns = [pc.utf8_trim(cells, PADDING) for cells in columns]
    return done + 1 + np.arange(len(columns[0])), columns


def _split(content: bytes, delimiter: str, width: int) -> list[pa.Array]:
    """pandas' Arrow engine refuses the short rows that its other engines pad."""
    source = pa.BufferReader(content)
    if len(content) <= _PANDAS_BYTES:
        as_text: dict[str, Any] = {"dtype": str, "keep_default_na": False, "skip_blank_lines": False}
        frame = pd.read_csv(source, engine="pyarrow", sep=delimiter, header=None, **as_text)
        return [pa.array(cells.array, pa.string()) for _, cells in frame.items()]
    # Called through pandas, Arrow cuts each column into a piece per megabyte, which doubles the time of wide tables.
    names = list(map(str, range(width)))
    return arrow_csv.read_csv(
        source,
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
        arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    ).columns


def _parsed(path: Path, lines: list[str], rest: Iterable[str], done: int, delimiter: str) -> tuple[list[Record], int]:
    """The rows that start in `lines`, and how many lines they take. The last may run into `rest`."""
    padded_quote = re.compile(f'" +(?={re.escape(delimiter)}|$)')
    source = (padded_quote.sub('"', text) if '" ' in text else text for text in chain(lines, rest))
    # Strict, or a quote that is never closed would swallow the rows after it.
    reader, records = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True), []
    while reader.line_num < len(lines):
        line = done + reader.line_num + 1
        try:
            records.append((line, list(map(_as_typed, next(reader)))))
        except csv.Error as error:
            raise ValueError(f"{path}, line {line}: {error}; close every quote, right before the separator") from error
    return records, reader.line_num
