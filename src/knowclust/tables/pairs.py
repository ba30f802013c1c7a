"""Pair files: the columns a and b with a relation and optionally a weight, or with a score; or a square of scores."""

import difflib
import re
import unicodedata
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knowclust.constraints import Apart, Soft, Together
from knowclust.tables.ids import Ids
from knowclust.tables.numerals import matches
from knowclust.tables.options import ReadOptions
from knowclust.tables.origin import Origin
from knowclust.tables.reading import read_sheet
from knowclust.tables.spelling import folded, quoted, quoted_list, suggestion
from knowclust.tables.square import Square, look_like_distances, mirrored
from knowclust.tables.table import Table
from knowclust.tables.typed import read_frame
from knowclust.wording import counted, listing

_UNANSWERED, _TOGETHER, _APART = range(3)
_RELATIONS = {
    **dict.fromkeys(["together", "must-link", "ML", "same"], _TOGETHER),
    **dict.fromkeys(["apart", "cannot-link", "can't-link", "CL", "different", "separate"], _APART),
}
_BLANKS = ["", "na", "n/a", "nan", "null"]  # as R and other programs write them; "-" or "?" may mean something


def read_pair_table(path: Path, encoding: str | None) -> Table:
    return Table(path, read_sheet(path, ReadOptions(expected="relation", legacy_encoding=encoding, is_pair_file=True)))


def read_pairs(source: Path | pd.DataFrame, ids: Ids, encoding: str | None) -> tuple[list[Origin], int]:
    """At most four batches of constraints, and the number of rows with a blank relation or score."""
    if isinstance(source, pd.DataFrame):
        table = Table("the DataFrame", read_frame(source, "the DataFrame"))
    else:
        table = read_pair_table(source, encoding)
    names = list(map(folded, table.columns))
    if {"a", "b", "score"} <= set(names) and "relation" not in names:
        return _listed_scores(table, names, ids)
    if missing := [name for name in ("a", "b", "relation") if name not in names]:
        if square := Square.of(table, 0.6):
            return _square_scores(square, ids), 0
        raise ValueError(
            f"{table.path} has no column {quoted(missing[0])}, only {quoted_list(table.columns)}. A pair file has the "
            "header a, b, relation and optionally weight, or a, b, score, or the same ids on both sides; "
            "the name of a file of rules ends in .rules"
        )
    relations = _relations(table)
    _refuse_merged_cells(table, np.flatnonzero(relations == _UNANSWERED), ids, rf"({'|'.join(_RELATIONS)})\b")
    answered = np.flatnonzero(relations != _UNANSWERED)
    n_unanswered, answered = len(table) - len(answered), _still_here(table, answered, ids)
    relations = relations[answered]
    a, b = (_rows(table, column, answered, ids) for column in "ab")
    if (wrong := (a == b) & (relations == _APART)).any():
        pair = wrong.argmax()
        raise ValueError(f"{table.place(answered[pair])}: {quoted(ids.name(a[pair]))} cannot be apart from itself")
    return _batches(table, answered, a, b, relations, _weights(table, names, answered)), n_unanswered


def _listed_scores(table: Table, names: list[str], ids: Ids) -> tuple[list[Origin], int]:
    if "weight" in names:
        raise ValueError(f"{table.path} has a score and a weight; a score takes the place of relation and weight")
    column = table.column("score")
    answered = np.flatnonzero(_is_filled(column.cells))
    blank, answered = np.setdiff1d(np.arange(len(table)), answered), _still_here(table, answered, ids)
    scores = column.numbers[answered].astype(float)
    if (wrong := ~np.isfinite(scores)).any():
        row = answered[wrong.argmax()]
        raise ValueError(
            f"{table.place(row)}, column {quoted(table.find('score'))}: {quoted(column.cells[row].as_py())} is not a "
            f"score; write a number, such as 2{column.mark}5 to attract or -1 to repel"
        )
    _refuse_merged_cells(table, blank, ids, r"[-+]?\d")
    a, b = (_rows(table, name, answered, ids) for name in "ab")
    return _scored(table, answered, a, b, scores), len(blank)


def _square_scores(square: Square, ids: Ids) -> list[Origin]:
    """A pair gets the mean of its two directions."""
    table, scores = square.table, mirrored(square.values())
    rows = np.array(list(map(ids.row, square.ids)))
    for row in np.flatnonzero(rows < 0).tolist():
        if ids.left is None or not ids.has_left(square.ids[row]):
            raise ValueError(f"{table.place(row)}: {ids.unknown(square.ids[row])}")
    if left := [square.ids[row] for row in np.flatnonzero(rows < 0)]:
        warnings.warn(f"{table.path}: left out the scores of rows that have left: {listing(left)}", stacklevel=2)
    if lone := [name for name in set(table.columns) - {*square.headings, square.id_column} if ids.row(name) >= 0]:
        raise ValueError(f"{table.path} has no row for its column {quoted(min(lone))}; a square table has both")
    if look_like_distances(square.values()) and (scores + np.eye(len(scores))).min() > 0:
        message = f"{table.path} is read as scores, so a large value draws its pair together; for distances, give it"
        warnings.warn(f"{message} as the data, with --distances", stacklevel=1)
    scores = np.triu(np.nan_to_num(scores / 2 + scores.T / 2), 1)
    a, b = np.nonzero(scores * np.outer(rows >= 0, rows >= 0))
    return _scored(table, a, rows[a], rows[b], scores[a, b])


def _scored(table: Table, at: np.ndarray, a: np.ndarray, b: np.ndarray, scores: np.ndarray) -> list[Origin]:
    kept = (a != b) & (scores != 0)
    relations = np.where(scores[kept] > 0, _TOGETHER, _APART)
    batches = _batches(table, at[kept], a[kept], b[kept], relations, np.abs(scores[kept]))
    return [replace(origin, is_scored=True) for origin in batches]


def _batches(
    table: Table, at: np.ndarray, a: np.ndarray, b: np.ndarray, relations: np.ndarray, weights: np.ndarray
) -> list[Origin]:
    """`at` has the row of the table in which each pair stands."""
    path, lines = table.path, at if table.sheet.lines is None else table.sheet.lines[at]
    origins = []
    for soft in False, True:
        for relation, kind in (_TOGETHER, Together), (_APART, Apart):
            if (chosen := (relations == relation) & (np.isnan(weights) != soft)).any():
                formula = kind(a[chosen], b[chosen])
                origins.append(Origin(Soft(formula, weights[chosen]) if soft else formula, str(path), lines[chosen]))
    return origins


def _still_here(table: Table, pairs: np.ndarray, ids: Ids) -> np.ndarray:
    if ids.left is None:
        return pairs
    names = np.column_stack([table.text(column)[pairs] for column in "ab"])
    left = sorted(filter(ids.has_left, set(names.flat)))
    if (is_gone := np.isin(names, left).any(axis=1)).any():
        dropped = counted(int(is_gone.sum()), "pair")
        warnings.warn(f"{table.path}: left out {dropped} with rows that have left: {listing(left)}", stacklevel=2)
    return pairs[~is_gone]


def _is_filled(cells: pa.Array) -> np.ndarray:
    return ~np.asarray(pc.is_in(pc.utf8_lower(cells), pa.array(_BLANKS)), dtype=bool)


def _letters(word: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", word).casefold())


def _relations(table: Table) -> np.ndarray:
    cells = table.column("relation").cells
    words, known = pc.unique(cells), {_letters(word): relation for word, relation in _RELATIONS.items()}
    codes, meanings = np.asarray(pc.index_in(cells, words)), []
    for code, word in enumerate(words.to_pylist()):
        if word.lower() not in _BLANKS and _letters(word) not in known:
            raise ValueError(
                f"{table.place(int(np.argmax(codes == code)))}, column {quoted(table.find('relation'))}: "
                f"{quoted(word)} is not a relation"
                f"{suggestion(word, list(_RELATIONS)) or '; write together or apart, or leave it blank'}"
            )
        meanings.append(known.get(_letters(word), _UNANSWERED))
    return np.array(meanings, dtype=int)[codes]


def _refuse_merged_cells(table: Table, unanswered: np.ndarray, ids: Ids, answer: str) -> None:
    """A row that was typed with another separator would pass for a question without an answer."""
    for column in "ab":
        cells = table.column(column).cells.take(unanswered)
        for position in np.flatnonzero(matches(cells, rf"(?i).*[\s,;|]{answer}.*")):
            if ids.row(cell := cells[position].as_py()) < 0:
                raise ValueError(
                    f"{table.place(unanswered[position])}, column {quoted(table.find(column))}: {quoted(cell)} seems "
                    "to hold the relation too; separate the cells as in the other rows"
                )


def _rows(table: Table, column: str, answered: np.ndarray, ids: Ids) -> np.ndarray:
    names = table.column(column).cells.take(answered)
    rows = ids.rows(names)
    if (rows < 0).any():
        pair = int(rows.argmin())
        fault = ids.unknown(names[pair].as_py())
        raise ValueError(f"{table.place(answered[pair])}, column {quoted(table.find(column))}: {fault}")
    return rows


def _weights(table: Table, names: list[str], answered: np.ndarray) -> np.ndarray:
    """NaN for a hard pair."""
    if "weight" not in names:
        if alike := difflib.get_close_matches("weight", [name for name in names if name[:1] == "w"], 1, 0.7):
            name = quoted(alike[0])
            raise ValueError(f"{table.path} has a column {name}; call it 'weight', or every pair would be hard")
        return np.full(len(answered), np.nan)
    column = table.column("weight")
    weights = column.numbers[answered].astype(float)
    given = _is_filled(column.cells)[answered]
    if (wrong := given & ~(np.isfinite(weights) & (weights >= 0))).any():
        row = answered[wrong.argmax()]
        raise ValueError(
            f"{table.place(row)}, column {quoted(table.find('weight'))}: {quoted(column.cells[row].as_py())} is not a "
            f"weight; write a number from 0 up, such as 2{column.mark}5, or leave it blank for a pair that must hold"
        )
    return weights
