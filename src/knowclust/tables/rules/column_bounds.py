"""Bounds from a column of the clusters, as in `size <= capacity`, or of the rows, as in `overlap == need`."""

from collections.abc import Callable
from itertools import cycle
from typing import Any

import numpy as np
from lark import Token, Tree

from knowclust.constraints import Overlap
from knowclust.tables.rules.bounds import bounds_of
from knowclust.tables.rules.context import RuleContext
from knowclust.tables.rules.syntax import RuleError, blaming, number_of, text_of
from knowclust.tables.spelling import quoted
from knowclust.tables.table import Table
from knowclust.wording import option


def filled_in(amounts: Any, context: RuleContext, whole: bool) -> Tree:
    """The same bounds, with each column written out as a number for each cluster."""

    def cells(token: Token) -> list[str]:
        table, column = _column(token, context)
        return [_number(table, column, row, whole) for row in range(len(table))]

    written = _written_out(amounts, cells)
    for node in written.find_data("between") if context.cluster_table and any(amounts.find_data("column")) else ():
        for name, low, high in zip(
            context.cluster_names, *(cycle(side.children) for side in node.children), strict=False
        ):
            if ("%" in low) == ("%" in high) and number_of(low) > number_of(high):
                raise RuleError(f"for {quoted(name)}, the least is {low} and the most is only {high}", low.start_pos)
    return written


def counted_by(by: Token, amounts: Any, context: RuleContext, whole: bool) -> tuple[list[str], str, Tree]:
    """Each cluster's value, the column's name, and the bounds written out. One row may give those of its value."""
    table, name = _column(by, context)
    values = table.values(name)
    with blaming(by):
        if several := [row for row, cell in enumerate(values.cells()) if ";" in cell or table.reading(name).separator]:
            raise ValueError(
                f"{table.place(several[0])}: column {quoted(name)} holds lists; give each cluster one value"
            )
        if not values.filled.any():
            raise ValueError(f"the column {quoted(name)} is blank for every cluster")

    def cells(token: Token) -> list[str]:
        column = _column(token, context)[1]
        stating = np.flatnonzero(table.values(column).filled & values.filled).tolist()
        first = {values.codes[row]: row for row in reversed(stating)}
        rows = [row if row in stating else first.get(code, row) for row, code in enumerate(values.codes)]
        # A cluster without a value is not counted, so any bound will do for it.
        rows = np.where(values.filled, rows, rows[values.filled.argmax()]).tolist()
        return [_number(table, column, row, whole) for row in rows]

    return values.cells(), name, _written_out(amounts, cells)


def overlap_of(bounds: Any, context: RuleContext) -> Overlap:
    def cells(token: Token) -> list[str]:
        column = context.column(token)
        context.demand_columns.append(column)
        return [_number(context.table, column, row, whole=True, least=1) for row in range(len(context.table))]

    has_column = any(bounds.find_data("column"))
    return Overlap(**bounds_of(_written_out(bounds, cells), whole=True, lists=has_column))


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
            f"{quoted(text_of(token))} is not known here. If it is a column of a table with a row for each cluster, "
            f"give that with {option('cluster_table')}",
            token.start_pos or 0,
        )
    with blaming(token):
        return table, table.find(text_of(token))


def _number(table: Table, column: str, row: int, whole: bool, least: int = 0) -> str:
    number, cell = table.column(column).numbers[row], table.column(column).cells[row].as_py()
    if not np.isfinite(number) or number < least or (whole and "%" not in cell and (number % 1 or number >= 1e9)):
        wanted = f"a {'whole ' if whole else ''}number from {least} up"
        fault = f"{quoted(cell)} is not {wanted}" if cell else f"the cell is blank; write {wanted}"
        raise ValueError(f"{table.place(row)}, column {quoted(column)}: {fault}")
    return np.format_float_positional(abs(number), trim="-") + "%" * ("%" in cell)
