"""Giving people their best choices, under any constraints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from knowclust.arguments import one_of
from knowclust.constraints import ConstraintSet, Knowledge
from knowclust.encoding.blanks import numbers_with_blanks
from knowclust.encoding.table_encoder import as_table, columns_named
from knowclust.files import Table
from knowclust.files.numerals import is_missing
from knowclust.postprocess import refine


@dataclass(frozen=True, eq=False)
class AssignResult:
    """Who gets which choice.

    Parameters
    ----------
    labels : ndarray of shape (n_rows,)
        Each row's choice, as a position in `names`. Under Overlap, the best of its choices.
    memberships : ndarray of bool, shape (n_rows, n_choices)
        All the choices that each row gets.
    names : list of str
        The choices.
    ranks : ndarray of shape (n_rows,)
        1 plus the number of choices that the row rated better than its own; 0 if it left its own blank.
    total : float
        The sum of the ratings that were granted.
    status : "optimal" or "feasible"
        Whether it is proven that no valid assignment is better.

    Examples
    --------
    >>> assign([[1, 2], [1, 2]], best="low").ranks.tolist()
    [1, 1]
    """

    labels: np.ndarray
    memberships: np.ndarray
    names: list[str]
    ranks: np.ndarray
    total: float
    status: Literal["optimal", "feasible"]

    @property
    def choices(self) -> list[str]:
        """The name of each row's choice."""
        return [self.names[label] for label in self.labels]


def assign(
    ratings: Any,
    constraints: Knowledge = None,
    *,
    best: Literal["high", "low"],
    columns: str | Sequence[str] | None = None,
    time_limit: float | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> AssignResult:
    """Give each row one choice, so that the total rating is the best that the constraints allow.

    A blank rating is worse than any given one, so as few rows as possible get a choice that they left blank.
    The weight of a soft constraint is in the units of the ratings.

    Parameters
    ----------
    ratings : DataFrame, Table or array of shape (n_rows, n_choices)
        A row for each person and a column for each choice.
    constraints : Constraint or list of them, optional
        Of any kind. The clusters are the choices, in the order of the columns.
    best : {"high", "low"}
        Which end is preferred: "high" for scores, and "low" for ranks.
    columns : str or list of str, optional
        The choices, if other columns hold numbers too; ``*`` matches anything. Columns of text are never choices.
    time_limit, progress : optional
        As for `refine`.

    Returns
    -------
    AssignResult

    Raises
    ------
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
    """
    sign = -1 if one_of("best", best, ("high", "low")) == "high" else 1
    table, knowledge = as_table(ratings), ConstraintSet(constraints)
    names = choices_of(table, columns)
    given = numbers_with_blanks(table, names)
    cost, blank = sign * given, np.isnan(given)
    if blank.all():
        raise ValueError(f"every rating in {table.path} is blank")
    knowledge = ConstraintSet(each.with_cluster_names(names) for each in knowledge)
    # One blank must cost more than all that the other rows could gain by it.
    spread = np.nanmax(cost) - np.nanmin(cost) or 1
    cost = np.where(blank, np.nanmax(cost) + spread * len(cost) * knowledge.joins(len(names))[1], cost)
    found = refine(knowledge, cost=cost, gap=0, time_limit=time_limit, progress=progress)
    own = np.arange(len(cost)), found.labels
    ranks = np.where(blank[own], 0, 1 + (cost < cost[own][:, None]).sum(axis=1))
    total = float(np.nansum(given[found.memberships]))
    return AssignResult(found.labels, found.memberships, names, ranks, total, found.status)


def choices_of(table: Table, columns: str | Sequence[str] | None = None, exclude: Sequence[str] = ()) -> list[str]:
    """The columns that hold ratings, in the table's order."""
    named, excluded = columns_named(table, columns, "columns"), columns_named(table, exclude, "exclude")
    candidates = [name for name in table.columns if name not in excluded and (name in named or not named)]
    rated = [
        name for name in candidates if named or table.is_numeric(name) or is_missing(table.column(name).cells).all()
    ]
    if not rated:
        raise ValueError(f"{table.path} has no column of ratings; give a column of numbers for each choice")
    return rated
