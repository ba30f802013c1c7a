"""Bounds that a column of the clusters' table gives, as in `size <= capacity`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from lark import Token, Tree

from knowclust.tables.rules.context import RuleContext
from knowclust.tables.rules.syntax import RuleError, blaming, text_of
from knowclust.tables.spelling import quoted
from knowclust.tables.table import Table
from knowclust.wording import option


def filled_in(amounts: Any, context: RuleContext, whole: bool) -> Tree:
    """The same bounds, with each column written out as a number for each cluster."""

    def cells(token: Token) -> list[str]:
        table, column = _column(token, context)
        return [_number(table, column, row, whole) for row in range(len(table))]

    return _written_out(amounts, cells)


def _written_out(amounts: Tree, cells: Callable[[Token], list[str]]) -> Tree:
    if amounts.data != "column":
        children = [_written_out(child, cells) if isinstance(child, Tree) else child for child in amounts.children]
        return Tree(amounts.data, children, amounts.meta)
    token: Any = amounts.children[0]
    with blaming(token):
        return Tree("numbers", [Token.new_borrow_pos("NUMBER", cell, token) for cell in cells(token)], amounts.meta)


def _column(token: Token, context: RuleContext) -> tuple[Table, str]:
    if (table := context.cluster_table) is None:
        raise RuleError(
            f"{quoted(text_of(token))} is no number. If it is a column of a table with a row for each cluster, "
            f"give that with {option('cluster_table')}",
            token.start_pos or 0,
        )
    with blaming(token):
        return table, table.find(text_of(token))


def _number(table: Table, column: str, row: int, whole: bool) -> str:
    number, cell = table.column(column).numbers[row], table.column(column).cells[row].as_py()
    if not np.isfinite(number) or number < 0 or (whole and "%" not in cell and (number % 1 or number >= 1e9)):
        wanted = f"a {'whole ' if whole else ''}number from 0 up"
        fault = f"{quoted(cell)} is not {wanted}" if cell else f"the cell is blank; write {wanted}"
        raise ValueError(f"{table.place(row)}, column {quoted(column)}: {fault}")
    return np.format_float_positional(abs(number), trim="-") + "%" * ("%" in cell)
