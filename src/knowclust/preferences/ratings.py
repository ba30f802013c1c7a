"""Reading a sheet that has a column of ratings for each choice. Where it could mean two things, the user is asked."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from knowclust.preferences import headings
from knowclust.preferences.sheet import Blanks, Preferences, doubtful_mark
from knowclust.preferences.strays import strays
from knowclust.tables import Kind, Table
from knowclust.tables.clusters import Clusters
from knowclust.tables.numerals import is_quantity
from knowclust.tables.spelling import folded, quoted, quoted_list
from knowclust.wording import option

_SHORT_SCALE = 10  # up to this, whole numbers may be ranks or marks even where the choices are fewer
_NINES = (99, 999, 9999)  # survey programs' codes for no answer
_LIMITS = ("capacity", "places", "seats", "spaces", "limit", "quota", "maximum", "minimum", "max size", "min size")
_MOST_SPELLED_OUT = 12


def named_ratings(table: Table, names: list[str], best: Literal["high", "low"], blanks: Blanks) -> Preferences:
    """The user has said that these columns are the choices."""
    for row, name in enumerate(table.ids):
        if folded(name) in _LIMITS:
            fix = "leave the row out" if table.sheet.lines is None else f"give --skip-rows {table.sheet.lines[row]}"
            raise ValueError(f"{table.place(row)} holds limits, not ratings; {fix}, and write them as a rule on size")
    ratings = _cells(table, names, blanks)
    if not blanks.settles_numbers:
        _ask_about_marks(table, names, ratings, best)
    return Preferences(ratings, names, best, names)


def found_ratings(
    table: Table, columns: list[str], best: Literal["high", "low"], blanks: Blanks, has_rules: bool
) -> Preferences:
    """The choices among `columns`."""
    columns = [name for name in columns if name not in table.sheet.hidden]
    empty = [name for name in columns if blanks.among(table, name).all()]
    if empty == columns:
        raise ValueError(f"every rating in {table.path} is blank")
    filled = [name for name in columns if name not in empty]
    numbers = [name for name in filled if table.kind(name) == Kind.NUMBER]
    names = [name for name in filled if name in numbers or _has_ratings(table, name, numbers)]
    for name in names:
        table.refuse_doubt(name)
    if codes := [name for name in names if name not in numbers and table.is_numeric(name)]:
        raise ValueError(
            f"{table.path}: the numbers in {quoted_list(codes)} may be ratings or codes. Say which, with "
            f"{option('numbers', *codes)} or {option('categories', *codes)}"
        )
    found = named_ratings(table, names, best, blanks) if names else None
    if found is None or len(names) < 2:
        raise _too_few(table, names, filled)
    _ask_about_numbered_choices(table, found)
    if doubts := strays(found.ratings, names, filled):
        reasons = "; ".join([f"column {quoted(name)} {reason}" for name, reason in doubts.items()][:_MOST_SPELLED_OUT])
        raise _is_it_a_choice(table, reasons, list(doubts), names)
    # Without rules, nobody would get a choice that all left blank.
    if has_rules and (unrated := [name for name in empty if not headings.is_for_remarks(name)]):
        reason = f"nobody has filled in {quoted_list(unrated)}"
        raise _is_it_a_choice(table, reason, unrated, sorted([*names, *unrated], key=columns.index))
    return found


def rating_column(table: Table, name: str, best: Literal["high", "low"], blanks: Blanks) -> np.ndarray:
    """One column that holds the ratings of all the choices."""
    ratings = _cells(table, [name], blanks)
    if not blanks.settles_numbers:
        _ask_about_marks(table, [name], ratings, best)
    return ratings[:, 0]


def offered_ratings(
    table: Table, columns: list[str], clusters: Clusters, best: Literal["high", "low"], blanks: Blanks, are_named: bool
) -> Preferences:
    """The column of each choice on offer, found by its name. No other one among `columns` may hold ratings."""
    rated = clusters.columns_among(columns, table.path)
    for name in (name for name in columns if name not in rated and name not in table.sheet.hidden):
        has_numbers = table.is_numeric(name) and not blanks.among(table, name).all()
        if are_named or (has_numbers and (table.kind(name) == Kind.NUMBER or _has_ratings(table, name, rated))):
            advice = f"Add it there if it is a choice, or else give {option('exclude', name)}"
            raise ValueError(f"{table.path}: the column {quoted(name)} is not in {clusters.source}. {advice}")
    return replace(named_ratings(table, rated, best, blanks), names=clusters.names)


def ask_about_places(table: Table, columns: Sequence[str]) -> None:
    """Under "first choice", a number is the choice and not its rating."""
    places = {name: place for name in columns if (place := headings.place_named(name))}
    if len(set(places.values())) > 1:
        raise _are_they_choices(table, sorted(places, key=places.__getitem__))


def ask_about_rules(table: Table, found: Preferences, named_columns: Collection[str]) -> None:
    """A column that a rule counts or sums is mostly a fact about each row."""
    if not found.are_places and (named := [name for name in found.names if name in named_columns]):
        raise _is_it_a_choice(table, f"a rule reads {quoted_list(named)} as data", named, found.names)


def _has_ratings(table: Table, name: str, rated: Sequence[str]) -> bool:
    """Whether a column of another kind has numbers that could be ratings, as it has among marks such as x."""
    column, kind = table.column(name), table.kind(name)
    if kind in (Kind.DATE, Kind.PLACE, Kind.LIST) or column.dtype == "category":
        return False
    if kind == Kind.ID and column.is_numeric:
        return False
    if not (known := np.abs(column.numbers[np.isfinite(column.numbers)])).size:
        return bool(rated) and all(key in ("", "x") or headings.place_named(key) for key in column.values.keys)
    scale = np.concatenate([[len(rated) + 1, _SHORT_SCALE], *(table.column(other).numbers for other in rated)])
    return bool((known.max() if column.is_numeric else known.min()) <= np.abs(scale[np.isfinite(scale)]).max())


def _cells(table: Table, names: Sequence[str], blanks: Blanks) -> np.ndarray:
    ratings = np.empty((len(table), len(names)))
    for position, name in enumerate(names):
        column, is_blank = table.column(name), blanks.among(table, name)
        if (wrong := np.flatnonzero(~is_blank & ~np.isfinite(column.numbers))).size:
            row, cell = int(wrong[0]), column.cells[int(wrong[0])].as_py()
            if is_quantity(cell):
                raise table.not_a_number(row, name)
            raise ValueError(
                f"{table.place(row)}, column {quoted(name)}: {quoted(cell)} is no rating. Write a number, add "
                f"{option('blank', cell)} if it stands for a blank, or leave the column out with "
                f"{option('exclude', name)}"
            )
        ratings[:, position] = np.where(is_blank, np.nan, column.numbers)
    if np.isnan(ratings).all():
        raise ValueError(f"every rating in {table.path} is blank")
    return ratings


def _ask_about_marks(table: Table, names: Sequence[str], ratings: np.ndarray, best: str) -> None:
    """Forms write 0, -1 or 99 for "not ranked"."""
    values = np.unique(ratings[~np.isnan(ratings)])
    if len(values) < 2 or (values % 1).any():
        return
    top = max(len(names), _SHORT_SCALE)
    if values[-1] in _NINES and values[-2] <= min(top, values[-1] / 2):
        mark = values[-1]
    elif best == "low" and values[0] <= 0 < values[1] and values[-1] <= top:
        mark = values[0]
    else:
        return
    row, column = np.argwhere(ratings == mark)[0].tolist()
    raise doubtful_mark(table, row, names[column], mark, "rank" if best == "low" else "rating")


def _ask_about_numbered_choices(table: Table, found: Preferences) -> None:
    """Under "Project 1" to "Project 3", different numbers up to 12 in each row are no ranks."""
    ratings = found.ratings
    if found.best == "low" and headings.may_be_places(found.names) and np.nanmax(ratings) > len(found.names):
        has_ties = (np.diff(np.sort(ratings, axis=1), axis=1) == 0).any()
        if not has_ties and not np.nansum(ratings % 1):
            raise _are_they_choices(table, found.names)


def _too_few(table: Table, names: Sequence[str], columns: Sequence[str]) -> ValueError:
    has = f"only one column of numbers, {quoted(names[0])}" if names else "no column of ratings"
    for name in columns:
        for row, cell in enumerate(table.text(name)[:100]):
            if headings.place_named(cell):
                fault = f"{quoted(cell)} is no rating; write each rank as a number"
                return ValueError(f"{table.place(row)}, column {quoted(name)}: {fault}")
    return ValueError(
        f"{table.path} has {has}; give a column of numbers for each choice, "
        f"or name the columns whose cells name choices with {option('choices')}"
    )


def _are_they_choices(table: Table, names: Sequence[str]) -> ValueError:
    return ValueError(
        f"{table.path}: the cells of {quoted_list(names)} seem to name choices, and not to rate them. If so, give "
        f"{option('choices', *names)} in place of {option('best')}. "
        f"If not, name the columns of ratings with {option('columns')}"
    )


def _is_it_a_choice(table: Table, reason: str, doubtful: Sequence[str], names: Sequence[str]) -> ValueError:
    spelled = option("columns", *names) if len(names) <= _MOST_SPELLED_OUT else option("columns")
    return ValueError(
        f"{table.path}: {reason}. Leave out what is no choice with {option('exclude', *doubtful)}, "
        f"or name all the choices with {spelled}"
    )
