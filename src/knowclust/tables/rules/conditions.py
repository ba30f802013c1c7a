"""Conditions on columns, which choose rows."""

import re
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
from lark import Token, Tree

from knowclust.tables import dates
from knowclust.tables.kinds import Kind
from knowclust.tables.rules.context import RuleContext
from knowclust.tables.rules.syntax import blaming, text_of
from knowclust.tables.spelling import folded, quoted, quoted_list, suggestion
from knowclust.tables.values import Values

SYMBOLS = {"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "at least": ">=", "at most": "<=", "exactly": "=="}
_ORDERS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_TESTS = "comparison", "one_of", "none_of", "contains", "lacks"
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


def symbol_of(token: Token) -> str:
    text = " ".join(token.lower().split())
    return SYMBOLS.get(text, text)


def chosen_rows(condition: Tree, context: RuleContext) -> np.ndarray:
    """A mask with at least one row, unless the rules were written for other rows."""
    with blaming(condition):
        if not (mask := _mask(condition, context)).any() and not context.rereading:
            raise ValueError(f"no row of {context.table.path} meets this condition")
    return mask


def condition_words(node: Tree, context: RuleContext, nested: bool = False) -> str:
    """A condition as it stands in a message, such as "sex = F and age >= 65"."""
    parts: list[Any] = node.children
    match node.data:
        case "condition" | "all_tests":
            joint = " or " if node.data == "condition" else " and "
            text = joint.join(condition_words(part, context, nested=True) for part in parts)
            return f"({text})" if nested else text
        case "not_test":
            return f"not ({condition_words(parts[0], context)})"
        case "contains" | "lacks":
            verb = "containing" if node.data == "contains" else "not containing"
            return f"{context.column(parts[0])} {verb} {text_of(parts[1])}"
        case "one_of" | "none_of":
            values = ", ".join(text_of(value) or '""' for value in parts[1].children)
            return f"{context.column(parts[0])} {'in' if node.data == 'one_of' else 'not in'} [{values}]"
    return " ".join([context.column(parts[0]), symbol_of(parts[1]).replace("==", "="), text_of(parts[2]) or '""'])


def tests_ids(statement: Tree, context: RuleContext) -> bool:
    """Whether a condition in the statement chooses rows by their ids."""
    tests: list[Any] = [node for node in statement.iter_subtrees() if node.data in _TESTS]
    return any(context.column(test.children[0]) == context.table.id_column for test in tests)


def _mask(node: Tree, context: RuleContext) -> np.ndarray:
    parts: list[Any] = node.children
    match node.data:
        case "condition":
            return reduce(np.logical_or, (_mask(part, context) for part in parts))
        case "all_tests":
            return reduce(np.logical_and, (_mask(part, context) for part in parts))
        case "not_test":
            return ~_mask(parts[0], context)
        case "contains" | "lacks":
            return _contains(context.column(parts[0]), parts[1], context) == (node.data == "contains")
        case "one_of" | "none_of":
            column = context.column(parts[0])
            mask = reduce(np.logical_or, (_equal(column, value, context) for value in parts[1].children))
            return mask if node.data == "one_of" else ~mask
    column, symbol, value = context.column(parts[0]), symbol_of(parts[1]), parts[2]
    if symbol not in _ORDERS:
        return _equal(column, value, context) == (symbol == "==")
    if context.table.kind(column) == Kind.DATE:
        return _ORDERS[symbol](*_days(column, value, context))
    with blaming(value):
        if not _NUMBER.fullmatch(text_of(value)):
            raise ValueError(
                f"{symbol} compares numbers or dates, and {quoted(text_of(value))} is not one; use == or in"
            )
    with blaming(parts[0]):
        return _ORDERS[symbol](context.table.numbers(column), float(text_of(value)))


def _contains(column: str, token: Token, context: RuleContext) -> np.ndarray:
    """A list contains its whole items, and other text any run of its letters."""
    table, wanted, hint = context.table, text_of(token), ""
    with blaming(token):
        if not folded(wanted):
            raise ValueError('contains needs some text; for a blank write == ""')
        if separator := table.reading(column).separator:
            items, rows = table.column(column).items(separator)
            mask = np.bincount(rows[items.equal_to(wanted)], minlength=len(table)) > 0
            if not mask.any():
                hint = suggestion(wanted, items.spellings) or f"; its items are {quoted_list(items.spellings)}"
        else:
            texts, key = Values.of(table.column(column).cells, folded), folded(wanted)
            mask = np.array([key in text for text in texts.keys], bool)[texts.codes]
        if not mask.any() and not context.rereading:
            raise ValueError(f"no cell of the column {quoted(column)} contains {quoted(wanted)}{hint}")
    return mask


def _days(column: str, token: Token, context: RuleContext) -> tuple[np.ndarray, float]:
    """The column's dates and the rule's. A date without a time stands for its whole day."""
    text = pa.array([text_of(token)])
    with blaming(token):
        days, orders = context.table.days(column), dates.possible_orders(text)
        order = context.table.date_order(column) if len(orders) > 1 else next(iter(orders), "dmy")
        if order is None or np.isnan(day := dates.parsed(text, order)[0]):
            raise ValueError(f"{quoted(column)} holds dates; write {quoted(text_of(token))} as a date like 2024-02-01")
    return days if ":" in text_of(token) else np.floor(days), day


def _equal(column: str, token: Token, context: RuleContext) -> np.ndarray:
    table, value = context.table, text_of(token)
    mask, kind = context.values(column).equal_to(value), table.kind(column)
    # 1.5 is 1.50 too, but ids, quoted values, 007 and codes too long for a float are text.
    is_code = token.type == "QUOTED" or column == table.id_column or re.match(r"0\d|\d{16}", value)
    if kind == Kind.DATE and dates.is_date(pa.array([value]))[0] and (not mask.any() or re.match(r"\d{4}", value)):
        mask = np.equal(*_days(column, token, context))
    elif not is_code and _NUMBER.fullmatch(value) and (kind != Kind.CATEGORY or not mask.any()):
        mask |= table.column(column).numbers == float(value)
    with blaming(token):
        if not mask.any() and not context.rereading:
            values = list(dict.fromkeys(table.text(column)))
            hint = suggestion(value, values) or f"; its values are {quoted_list(values)}"
            raise ValueError(f"no row has {quoted(value)} in the column {quoted(column)}{hint}")
    return mask
