"""Reading a table that has a row for each person and choice."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from knowclust.preferences.choices import numbered
from knowclust.preferences.ratings import rating_column
from knowclust.preferences.sheet import Blanks, Preferences
from knowclust.tables import Table
from knowclust.tables.clusters import Clusters
from knowclust.tables.spelling import as_seen, folded, quoted, quoted_list
from knowclust.wording import option


def long_ratings(
    table: Table,
    typed: Any,
    person: str | None,
    best: Literal["high", "low"],
    clusters: Clusters | None,
    blanks: Blanks,
) -> tuple[Table, Preferences]:
    """The people, each once, and their ratings. A pair without a row is a blank.

    `typed` names the columns of the choice and its rating, after that of the `person` unless it is the index.
    """
    words = typed.split(",") if isinstance(typed, str) else list(typed)
    words = [person, *words] if person is not None and len(words) == 2 else words
    columns = list(map(table.find, words))
    if len(set(columns)) != len(words) or len(words) not in (2, 3):
        raise ValueError(f"{option('long')} must name two columns, the choice and its rating; not {quoted_list(words)}")
    *named, choice, rating = columns
    index = table.sheet.index
    if not named and (index is None or (index.name is None and index.is_unique)):
        raise ValueError(f"name the column of the people too, as in {option('long', 'person', choice, rating)}")
    people, firsts, owners = _people(table, named[0] if named else None)
    values, is_blank = rating_column(table, rating, best, blanks), blanks.among(table, choice)
    if (unnamed := np.flatnonzero(is_blank & ~np.isnan(values))).size:
        raise ValueError(f"{table.place(unnamed[0])} has a rating, but no choice in column {quoted(choice)}")
    rows, cells = np.flatnonzero(~is_blank), table.text(choice)
    names, chosen = numbered(table, [(row, 0, choice, cells[row]) for row in rows.tolist()], clusters, blanks)
    rows, chosen = rows[~np.isnan(values[rows])], chosen[~np.isnan(values[rows])]
    ratings = np.full((len(firsts), len(names)), np.nan)
    ratings[owners[rows], chosen] = values[rows]
    if (clashing := np.flatnonzero(ratings[owners[rows], chosen] != values[rows])).size:
        row, position = rows[clashing[0]], chosen[clashing[0]]
        raise ValueError(
            f"{table.place(row)} rates {quoted(names[position])} {values[row]:g} for "
            f"{quoted(people.ids[owners[row]])}, and a later row rates it {ratings[owners[row], position]:g}; keep one"
        )
    kept = {
        name: column
        for name, column in people.sheet.columns.items()
        if name not in (choice, rating) and ((codes := table.values(name).codes) == codes[firsts[owners]]).all()
    }
    people = Table(table.path, replace(people.sheet, columns=kept), people.id_column)
    people.long_form = table, owners
    return people, Preferences(ratings, names, best, [], has_order=bool(clusters))


def _people(table: Table, column: str | None) -> tuple[Table, np.ndarray, np.ndarray]:
    """Each person's first row, as a table and as row numbers, and the person of each row."""
    ids = list(map(as_seen, table.ids if column is None else table.text(column)))
    if "" in ids:
        raise ValueError(f"{table.place(ids.index(''))} names no person; fill it in")
    numbers = {name: number for number, name in enumerate(dict.fromkeys(ids))}
    spellings: dict[str, str] = {}
    for name in numbers:
        if (twin := spellings.setdefault(folded(name), name)) != name:
            question = f"is {quoted(name)} the same as {quoted(twin)}?"
            raise ValueError(f"{table.place(ids.index(name))}: {question} Spell them alike, or rename one")
    owners = np.array([numbers[name] for name in ids])
    firsts = np.unique(owners, return_index=True)[1]
    return Table(table.path, table.sheet.take(firsts), column), firsts, owners
