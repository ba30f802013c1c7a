"""Giving people their best choices, under any constraints."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

from knowclust.constraints import ConstraintSet, Knowledge
from knowclust.preferences.ratings import ask_about_rules
from knowclust.preferences.reading import read_preferences
from knowclust.preferences.solving import AssignResult, solve
from knowclust.tables.features.table_encoder import as_table, is_table

__all__ = ["AssignResult", "assign"]


def assign(
    ratings: Any,
    constraints: Knowledge = None,
    *,
    best: Literal["high", "low"] | None = None,
    choices: str | Sequence[str] | None = None,
    names: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    categories: str | Sequence[str] | None = None,
    numbers: str | Sequence[str] | None = None,
    blank: str | float | Sequence[str | float] | None = None,
    time_limit: float | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> AssignResult:
    """Give each row one choice, so that the total rating is the best that the constraints allow.

    A blank rating is worse than any given one, so as few rows as possible get a choice that they left blank, whatever
    soft constraints that breaks. The weight of a soft constraint is in the units of the ratings.

    Parameters
    ----------
    ratings : DataFrame, Table or array of shape (n_rows, n_choices)
        A row for each person and a column for each choice or, with `choices`, for each place in their lists.
    constraints : Constraint or list of them, optional
        Of any kind. The clusters are the choices, in the order of the columns or of `names`.
    best : {"high", "low"}, optional
        Which end is preferred: "high" for scores, and "low" for ranks. Give this or `choices`.
    choices : str or list of str, optional
        The columns whose cells name choices, the best first; ``*`` matches anything. A choice's rating is its place in
        the row's list. One column may hold whole lists, such as "Kiln;Loom".
    names : list of str, optional
        With `choices`: all that are on offer, in order. By default, those that somebody named, sorted.
    columns : str or list of str, optional
        The columns of ratings. By default, the columns of numbers, and all those of an array.
    exclude : str or list of str, optional
        Columns that are no choices.
    categories, numbers : str or list of str, optional
        As for `TableEncoder`. A category is no choice.
    blank : str, number or list of them, optional
        What stands for a blank, such as 0 or "x". "none" says that no number does.
    time_limit, progress : optional
        As for `refine`.

    Returns
    -------
    AssignResult

    Raises
    ------
    ValueError
        If the table can be read in two ways: a column may be a total or a school year, or 0 may be a rank or a blank.
        The message names the argument that settles it.
    InfeasibleError
        If no assignment can satisfy the constraints.

    Notes
    -----
    Equal ratings share a rank. The result is proven optimal, unless `time_limit` ends the search.

    Examples
    --------
    >>> import pandas as pd, knowclust as kc
    >>> ratings = pd.DataFrame({"Kiln": [9, 8, 7], "Loom": [None, 2, 6]})
    >>> result = kc.assign(ratings, kc.Size(max=2), best="high")
    >>> result.choices, result.total, result.ranks.tolist()
    (['Kiln', 'Kiln', 'Loom'], 23.0, [1, 1, 2])
    >>> form = pd.DataFrame({"1st choice": ["Kiln", "Kiln"], "2nd choice": ["Loom", None]})
    >>> kc.assign(form, kc.Size(max=1), choices="*choice").choices
    ['Loom', 'Kiln']
    """
    if isinstance(constraints, Iterator):
        constraints = list(constraints)
    table, knowledge = as_table(ratings).declared(categories, numbers), ConstraintSet(constraints).in_order_of(ratings)
    if not is_table(ratings) and choices is None and columns is None:
        columns = table.columns
    partners = [name for name in getattr(constraints, "partner_columns", ()) if name in table.columns]
    preferences = read_preferences(
        table,
        best=best,
        choices=choices,
        names=names,
        columns=columns,
        exclude=[*table.named(exclude, "exclude"), *partners],
        categories=categories,
        blank=blank,
        has_rules=bool(knowledge),
    )
    if columns is None:
        ask_about_rules(table, preferences, getattr(constraints, "named_columns", ()))
    return solve(preferences, constraints, time_limit, progress)
