"""Statements about particular rows."""

import operator
import warnings
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
from lark import Tree

from knowclust.constraints import AllApart, Formula, In, Triplet
from knowclust.tables.limits import refuse_past
from knowclust.tables.rules.conditions import chosen_rows
from knowclust.tables.rules.context import RuleContext
from knowclust.tables.rules.groups import grouped, groups_by, linked
from knowclust.tables.rules.syntax import RuleError, blaming, text_of
from knowclust.tables.spelling import quoted
from knowclust.wording import listing


def formulas_of(node: Tree, context: RuleContext) -> Formula | AllApart:
    """A whole statement, which may stand for many single constraints."""
    parts: list[Any] = node.children
    match node.data:
        case "pairs_by":
            rows, sizes = groups_by(parts[1:], context)
            context.grouping_columns += (names := list(map(context.column, parts[1:])))
            columns = listing(names)
            return grouped(parts[0].type == "TOGETHER", rows, sizes, len(context.table), columns)
        case "pairs_where":
            rows = np.flatnonzero(chosen_rows(parts[1], context))
            return grouped(parts[0].type == "TOGETHER", rows, np.array([len(rows)]), len(context.table))
        case "in_where":
            return In(chosen_rows(parts[1], context), _clusters(parts[0], context))
        case "pairs":
            return _pairs(node, context)
    refuse_past("terms in a formula", sum(map(_n_terms, node.iter_subtrees())), "the rule", "split it into several")
    return _formula(node, context)


def without_leavers(node: Tree, context: RuleContext) -> list[Tree]:
    """What a plain statement still says of the rows that are here. In a longer formula, one who left is an error."""
    parts: list[Any] = node.children
    named = parts[1:] if node.data == "pairs" else parts[:1] if node.data == "member" else parts
    if not (left := [token for token in named if context.ids.has_left(text_of(token))]):
        return [node]
    warnings.warn(
        f"the rules name rows that have left, which do not count: {listing(list(map(text_of, left)))}", stacklevel=2
    )
    rest = [token for token in named if token not in left]
    return [Tree(node.data, [parts[0], *rest], node.meta)] if node.data == "pairs" and len(rest) > 1 else []


def _n_terms(node: Any) -> int:
    if node.data != "pairs":
        return node.data in ("triplet", "member")
    together, n_ids = node.children[0].type == "TOGETHER", len(node.children) - 1
    return n_ids - 1 if together else n_ids * (n_ids - 1) // 2


def _formula(node: Tree, context: RuleContext) -> Formula:
    parts: list[Any] = node.children
    with blaming(node):
        match node.data:
            case "pairs":
                return _all_of(_pairs(node, context))
            case "triplet":
                return Triplet(*map(context.row, parts))
            case "member":
                return In(context.row(parts[0]), _clusters(parts[1], context))
        operands = [_formula(part, context) for part in parts]
        match node.data:
            case "negation":
                return ~operands[0]
            case "implies":
                return operands[0].implies(operands[1])
            case "all_of":
                return _all_of(operands)
        return reduce(operator.or_, operands)


def _all_of(formulas: Iterable[Formula]) -> Formula:
    return reduce(operator.and_, formulas)


def _pairs(node: Tree, context: RuleContext) -> Formula:
    parts: list[Any] = node.children
    together, rows = parts[0].type == "TOGETHER", [context.row(token) for token in parts[1:]]
    seen = set()
    for row, token in zip(rows, parts[1:], strict=True):
        if row in seen and not together:
            raise RuleError(f"{quoted(text_of(token))} cannot be apart from itself", token.start_pos)
        seen.add(row)
    return linked(together, np.array(rows), np.array([len(rows)]))


def _clusters(node: Any, context: RuleContext) -> list[int]:
    return list(map(context.cluster, node.children))
