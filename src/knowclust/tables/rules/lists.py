"""The values of each row, where a cell may hold several."""

import numpy as np
import pyarrow.compute as pc
from lark import Token

from knowclust.tables.rules.context import RuleContext
from knowclust.tables.rules.syntax import blaming
from knowclust.tables.spelling import quoted


def values_of_rows(token: Token, context: RuleContext, is_list: bool = False) -> list[list[str]]:
    """Each value has one spelling, and a blank is none. With `is_list`, the rule itself says that cells are lists."""
    name = context.column(token)
    column, separator = context.table.column(name), context.table.reading(name).separator
    if is_list and not separator:
        separator = next((mark for mark in ";|\n," if pc.any(pc.match_substring(column.cells, mark)).as_py()), "")
    values, rows = column.items(separator) if separator else (context.values(name), np.arange(len(context.table)))
    with blaming(token):
        if not values.filled.any() and not context.rereading:
            raise ValueError(f"the column {quoted(name)} is blank in every row")
    found: list[list[str]] = [[] for _ in range(len(context.table))]
    for row, value in zip(rows.tolist(), values.cells(), strict=True):
        if value:
            found[row].append(value)
    return found
