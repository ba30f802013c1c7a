"""Reading a sheet whose cells name choices, the best first."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from knowclust.preferences import headings
from knowclust.preferences.sheet import Blanks, Preferences, doubtful_mark
from knowclust.tables import Table
from knowclust.tables.clusters import Clusters
from knowclust.tables.spelling import folded, quoted, quoted_list, suggestion, trimmed
from knowclust.tables.values import key_of
from knowclust.wording import option

_NO_CHOICE = ("none", "no preference", "no choice", "any", "anything", "don't mind", "no", "x")
_ALIKE, _MOST_COMPARED = 0.8, 2000

Entry = tuple[int, int, str, str]  # the row, the place in its list, the column and the choice as typed


def listed_choices(
    table: Table, typed: Any, excluded: set[str], clusters: Clusters | None, blanks: Blanks
) -> Preferences:
    """Without `clusters`, the choices are all that somebody named, in sorted order."""
    columns = _in_order(table, typed, excluded)
    entries = list(_entries(table, columns, blanks))
    if not entries:
        raise ValueError(f"{table.path}: nobody has named a choice in {quoted_list(columns)}")
    names, chosen = numbered(table, entries, clusters, blanks)
    places = np.full((len(table), len(names)), np.nan)
    rows, ranks = np.array([entry[:2] for entry in entries]).T
    np.fmin.at(places, (rows, chosen), ranks)
    return Preferences(places, names, "low", columns, are_places=True, has_order=bool(clusters))


def numbered(
    table: Table, entries: Sequence[Entry], clusters: Clusters | None, blanks: Blanks
) -> tuple[list[str], np.ndarray]:
    """The choices, and the position of each entry among them."""
    keys = {cell: key_of(cell) for cell in {cell for *_, cell in entries}}
    clusters = clusters or Clusters(_names_in(table, entries, keys, blanks))
    if len(set(map(key_of, clusters.names)) - {""}) < len(clusters):  # the cells are read in any letter case
        raise ValueError(
            f"{clusters.source} must give each choice a name of its own, not {quoted_list(clusters.names)}"
        )
    positions = clusters.positions(keys)
    for row, _, column, cell in entries:
        if cell not in positions:
            hint = suggestion(cell, clusters.names) or (
                f"; add it there, or if it stands for a blank, add {option('blank', cell)}"
            )
            fault = f"{quoted(cell)} is not {'in' if clusters.table else 'one of'} {clusters.source}{hint}"
            raise ValueError(f"{table.place(row)}, column {quoted(column)}: {fault}")
    return clusters.names, np.array([positions[cell] for *_, cell in entries])


def _in_order(table: Table, typed: Any, excluded: set[str]) -> list[str]:
    """As typed. Those that one pattern matches go by the places that their headings name, or else as in the table."""
    columns: list[str] = []
    for entry in map(str, [typed] if np.isscalar(typed) else typed):
        for word in [entry] if folded(entry) in map(folded, table.columns) else entry.split(","):
            matching = sorted(table.named(word, "choices") - excluded, key=list(table.sheet.columns).index)
            places = {name: place for name in matching if (place := headings.place_named(name))}
            if len(places) > 1 and (others := [name for name in matching if name not in places] or _repeats(places)):
                fix = f"name the columns one by one, or add {option('exclude', *others)}"
                raise ValueError(f"{option('choices', word)} also matches {quoted_list(others)}; {fix}")
            columns += sorted(matching, key=lambda name: places.get(name, 0))
    if not columns:
        raise ValueError(f"{option('choices')} names no column")
    return list(dict.fromkeys(columns))


def _repeats(places: dict[str, int]) -> list[str]:
    """Such as "Reason for first choice", beside "First choice"."""
    shortest = {places[name]: name for name in sorted(places, key=len, reverse=True)}
    return [name for name in places if name not in shortest.values()]


def _entries(table: Table, columns: Sequence[str], blanks: Blanks) -> Iterator[Entry]:
    for position, column in enumerate(columns):
        cells, separator = table.text(column), _separator(table, column)
        for row in np.flatnonzero(~blanks.among(table, column)).tolist():
            listed = filter(None, map(trimmed, cells[row].split(separator))) if separator else [cells[row]]
            for order, cell in enumerate(listed):
                # A lone column holds whole rankings. Beside others, the items of a cell share its place.
                yield row, 1 + (order if len(columns) == 1 else position), column, cell


def _separator(table: Table, column: str) -> str:
    """Rankings are lists even where they are too few, or too alike, for the column's kind to show it."""
    if separator := table.reading(column).separator:
        return separator
    cells = table.values(column).keys
    if any(";" in cell for cell in cells):
        return ";"
    # "Ng, Ann" is one name, but the items of rankings change places.
    placed = {(item.strip(), place) for cell in cells if "," in cell for place, item in enumerate(cell.split(","))}
    return "," if len(placed) > 1.5 * len({item for item, _ in placed}) else ""


def _names_in(table: Table, entries: Sequence[Entry], keys: dict[str, str], blanks: Blanks) -> list[str]:
    """Each choice in its most common spelling. A cell that may be no choice of its own would add places."""
    spellings: dict[str, str] = {}
    for cell, _ in Counter(cell for *_, cell in entries).most_common():
        spellings.setdefault(keys[cell], cell)
    counts = Counter(keys[cell] for *_, cell in entries)
    firsts = {keys[entry[3]]: entry for entry in reversed(entries)}
    are_ranks = all(map(headings.place_named, firsts))
    for key, (row, _, column, cell) in reversed(firsts.items()):
        where, listed = f"{table.place(row)}, column {quoted(column)}", f"list the choices with {option('names')}"
        if key in ("0", "-1") and not blanks.settles_numbers:
            raise doubtful_mark(table, row, column, float(key), "choice")
        if key in _NO_CHOICE and any(len(other) > 1 for other in firsts):  # x may stand beside y and z
            advice = f"Add {option('blank', cell)} if it stands for a blank, or {listed}"
            raise ValueError(f"{where}: is {quoted(cell)} a choice? {advice}")
        if are_ranks:
            raise ValueError(f"{where}: {quoted(cell)} seems to be a rank. Write each rank as a number, or {listed}")
        if counts[key] <= 2 and len(counts) <= _MOST_COMPARED and (meant := _misspelled(key, counts)):
            question = f"is {quoted(cell)} the same as {quoted(spellings[meant])}?"
            raise ValueError(f"{where}: {question} Correct it, or {listed}")
    return sorted(spellings.values(), key=_natural)


def _misspelled(key: str, counts: Counter[str]) -> str | None:
    """A choice that is named as often, and differs by a few letters. "Lab A" is no slip for "Lab B"."""
    for other in difflib.get_close_matches(key, [name for name in counts if counts[name] >= counts[key]], 4, _ALIKE):
        own, theirs = set(re.findall(r"[^\W\d]+|\d+", key)), set(re.findall(r"[^\W\d]+|\d+", other))
        if other != key and all(len(word) > 3 and word.isalpha() for word in own ^ theirs):
            return other
    return None


def _natural(name: str) -> list[Any]:
    return [(len(part), part) if odd % 2 else part for odd, part in enumerate(re.split(r"(\d+)", folded(name)))]
