"""The rows under the header of a text file or a worksheet, gathered into columns."""

import re
import warnings
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knowclust.tables import numerals
from knowclust.tables.column import Column, Sheet
from knowclust.tables.header import Header, Record
from knowclust.tables.limits import refuse_past
from knowclust.tables.options import ReadOptions
from knowclust.tables.spelling import folded, quoted
from knowclust.wording import listing

Block = tuple[np.ndarray, list[pa.Array]]  # each row's line, and the trimmed text of each of the header's columns
_CELLS_TO_JUDGE = 200_000
_ROWS_TO_JUDGE = 30
_DATE_OR_TIME = r"\d+([-/.]\d+[-/.]\d+|:\d\d).*"
_MAXIMA = re.compile(r"|\W*(max(imum|ima|imal)?|out of|(points |marks )?(possible|available)|full marks)\b.*", re.I)
_NO_NAME = re.compile(rf"{_MAXIMA.pattern}|\W*(units?)?\W*", re.I)


def block_of(header: Header, records: Iterable[Record], short_rows: bool) -> Block:
    width, rows = len(header.names), {}
    for line, cells in records:
        if any(cells[width:]) or (len(cells) < width and not short_rows):
            raise header.misfit(line, len(cells))
        rows[line] = cells[:width] + [""] * (width - len(cells))
    columns = zip(*rows.values(), strict=True) if rows else [()] * width
    return np.array(list(rows), dtype=np.int64), [pa.array(cells, pa.string()) for cells in columns]


def sheet_of(
    header: Header, read: Callable[[], Iterable[Block]], options: ReadOptions, mark: str = ".", large: bool = False
) -> Sheet:
    """`mark` is the decimal mark if no cell shows one. A `large` file is read again if a number's text is needed."""
    lines, texts = _joined(header, read(), options)
    judged = _CELLS_TO_JUDGE // len(texts) + 1
    sample = pa.chunked_array([chunk for cells in texts.values() for chunk in cells[:judged].chunks], pa.string())
    mark = options.decimal or numerals.decimal_mark(sample, mark)
    others = [name for name in texts if name and folded(name) != folded(options.expected or "")]
    if len(lines) > 2 and not header.is_data and not options.is_pair_file:
        starts = pa.concat_arrays([cells[:_ROWS_TO_JUDGE].combine_chunks() for cells in texts.values()])
        _report_extra_headers(header, lines, options, *_extra_headers(starts, np.isin(list(texts), others), mark))

    def text_of(name: str) -> pa.Array:
        return _joined(header, read(), options)[1][name]

    columns = {name: Column.of_text(cells, mark, mark_is_stated=bool(options.decimal)) for name, cells in texts.items()}
    for name in others if large else ():
        is_numbers = np.isfinite(numerals.parsed(texts[name][:judged], mark)).all()
        if is_numbers and not len(numerals.with_leading_zeros(texts[name])):
            columns[name] = Column(
                partial(text_of, name), numerals.parsed(texts.pop(name), mark, bool(options.decimal)), mark
            )
    pa.default_memory_pool().release_unused()
    return Sheet(columns, lines, date_order=options.date_order)


def _joined(header: Header, blocks: Iterable[Block], options: ReadOptions) -> tuple[np.ndarray, dict[str, pa.Array]]:
    """The lines of the rows that are neither blank nor skipped, and each column's cells."""
    names = list(map(str, range(len(header.names))))
    numbers, tables = [np.empty(0, np.int64)], [pa.schema(dict.fromkeys(names, pa.string())).empty_table()]
    for lines, columns in blocks:
        filled = np.zeros(len(lines), bool)
        for cells in columns:
            if not filled.all():
                filled |= np.asarray(pc.not_equal(cells, ""))
        kept = filled & ~np.isin(lines, list(options.skip_rows))
        numbers.append(lines[kept])
        tables.append(pa.table(columns, names) if kept.all() else pa.table(columns, names).filter(kept))
        refuse_past("cells", sum(map(len, numbers)) * len(names), header.path)
    lines, texts = np.concatenate(numbers), {}
    for position, (name, cells) in enumerate(zip(header.names, pa.concat_tables(tables).columns, strict=True)):
        if name or position == 0:  # an unnamed first column holds row names, as R and pandas write them
            texts[name] = cells
        elif (row := pc.index(pc.not_equal(cells, ""), True).as_py()) >= 0:
            raise header.misfit(lines[row], len(names))
    return lines, texts


def _extra_headers(starts: pa.Array, candidates: np.ndarray, mark: str) -> tuple[int, list[str], bool]:
    """How many rows of units, descriptions or maxima come first, one's words over numbers or dates, and whether the
    first lacks the name or category that a row of data would have.

    `starts` has the first cells of each column, one column after the other.
    """
    cells, missing, numbers, is_value = (
        values.reshape(len(candidates), -1).T
        for values in (
            np.asarray(starts),
            numerals.is_missing(starts),
            numerals.parsed(starts, mark),
            numerals.matches(starts, f"{numerals.QUANTITY}|{_DATE_OR_TIME}"),
        )
    )
    half = len(cells) // 2
    valued = candidates & (2 * is_value[half:].sum(axis=0) > (~missing[half:]).sum(axis=0))
    words: list[str] = []
    for row in range(half + 1):
        labelled_maxima = not valued.all() and all(map(_MAXIMA.fullmatch, cells[row, ~valued]))
        if missing[row].all():  # dashes, for no unit
            continue
        if not is_value[row, valued].any() and not missing[row, valued].all():
            words = max(words, list(dict.fromkeys(cells[row, valued & ~missing[row]])), key=len)
        elif not (labelled_maxima and is_value[row].any() and not (numbers > numbers[row]).any()):
            names = cells[0, ~valued]
            may_be_person = valued.sum() == 1 and "Max" in names  # somebody has the top mark
            return row, words, len(names) > 0 and all(map(_NO_NAME.fullmatch, names)) and not may_be_person
    return 0, [], False


def _report_extra_headers(
    header: Header, lines: np.ndarray, options: ReadOptions, count: int, words: list[str], is_unnamed: bool
) -> None:
    if not count:
        return
    extra, noun = list(map(str, lines[:count])), "line" if count == 1 else "lines"
    message = (
        f"{header.path} seems to have units, descriptions or maxima in {noun} {listing(extra)}"
        f"{f', such as {quoted(words[0])}' if words else ''}; if that is not data, leave it out with "
        f"--skip-rows {','.join([*map(str, options.skip_rows), *extra])} (or skip_rows=)"
    )
    # One word in a named row, such as "absent", may well be data. If a number is needed there, that is an error later.
    if (len(words) > 1 or is_unnamed) and options.header_row is None:
        raise ValueError(f"{message}; to keep it, give --header-row {header.line}")
    warnings.warn(message, stacklevel=2)
