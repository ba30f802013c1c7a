"""Giving people their best choices, under any constraints."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from knowclust.arguments import refuse_other_order
from knowclust.constraints import ConstraintSet, Knowledge, Moves
from knowclust.constraints.naming import sources_in
from knowclust.preferences.ratings import ask_about_rules
from knowclust.preferences.reading import read_long, read_preferences
from knowclust.preferences.sheet import Preferences
from knowclust.preferences.solving import AssignResult, solve
from knowclust.tables import Table
from knowclust.tables.clusters import Clusters
from knowclust.tables.features.table_encoder import as_table, is_table

__all__ = ["AssignResult", "assign"]


def assign(
    ratings: Any,
    constraints: Knowledge = None,
    *,
    best: Literal["high", "low"] | None = None,
    choices: str | Sequence[str] | None = None,
    long: str | Sequence[str] | None = None,
    names: str | Sequence[str] | None = None,
    cluster_table: Any = None,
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
    long : pair of str, optional
        For a table with a row for each person and choice: the columns of the choice and of its rating. The index names
        the people, or else a further column that comes first. They are numbered in the order in which they first occur.
    names : list of str, optional
        All the choices on offer, in order. By default the headings or, sorted, those that somebody named.
    cluster_table : DataFrame, Table or path, optional
        In place of `names`, as in `read_constraints`. By default, that of the rules. Choices are found by name.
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

    Among equally good assignments, the sizes are the most even: their squares have the least sum. That is certain under
    plain bounds on sizes. Under other constraints it gets a limited search, which is complete for small tables.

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
    table, knowledge = as_table(ratings).declared(categories, numbers), ConstraintSet(constraints)
    clusters = Clusters.agreed(Clusters.of(names, cluster_table), constraints)
    if clusters:
        clusters.refuse_other_names(each for each in knowledge if not isinstance(each.plain, Moves))
    if long is not None:
        people, preferences = read_long(table, long, None, best, clusters, blank, choices=choices, columns=columns)
        _refuse_other_people(people, knowledge)
        return replace(solve(_in_order_of(preferences, knowledge), constraints, time_limit, progress), people=people)
    knowledge.in_order_of(ratings)
    if clusters and not is_table(ratings) and choices is None:
        if len(clusters) != len(table.columns):
            raise ValueError(
                f"ratings has {len(table.columns)} columns, but {clusters.source} has {len(clusters)} choices"
            )
        table = as_table(pd.DataFrame(ratings, columns=clusters.names))
    if not is_table(ratings) and choices is None and columns is None:
        columns = table.columns
    facts = [name for part in sources_in(constraints) for name in (*part.partner_columns, *part.demand_columns)]
    facts += [name for part in sources_in(constraints) for name in part.label_columns]
    facts += [each._column for each in knowledge.overlap]
    preferences = read_preferences(
        table,
        best=best,
        choices=choices,
        clusters=clusters,
        columns=columns,
        exclude=[*table.named(exclude, "exclude"), *(name for name in facts if name in table.columns)],
        categories=categories,
        blank=blank,
        has_rules=bool(knowledge),
    )
    if columns is None:
        ask_about_rules(table, preferences, getattr(constraints, "named_columns", ()))
    return solve(_in_order_of(preferences, knowledge), constraints, time_limit, progress)


def _in_order_of(preferences: Preferences, knowledge: ConstraintSet) -> Preferences:
    """Rules that were read with `cluster_names` number the choices in that order, whatever the columns' is."""
    names = max((each.plain._cluster_names for each in knowledge), key=len, default=())
    positions = Clusters(preferences.names).positions(names)
    order = list(positions.values())
    if knowledge.moves and len(order) == len(names):  # an earlier round names only the choices that somebody got
        order += [choice for choice in range(len(preferences.names)) if choice not in order]
    if sorted(order) != list(range(len(preferences.names))):
        return preferences
    return replace(preferences, ratings=preferences.ratings[:, order], names=[preferences.names[h] for h in order])


def _refuse_other_people(people: Table, knowledge: ConstraintSet) -> None:
    """Constraints that were made from another DataFrame must have the people in the same order."""
    for labels in (each._row_labels for each in knowledge if each._row_labels is not None):
        refuse_other_order("the constraints' rows", labels.astype(str), pd.Index(people.ids))
