"""Turning a parsed line into constraints."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from lark import Token, Tree

from knowclust.constraints import (
    Balance,
    Common,
    Distinct,
    MaxDiameter,
    Mean,
    MinSplit,
    Neighbors,
    Share,
    Size,
    SizeBy,
    Soft,
    Span,
)
from knowclust.tables.limits import refuse_past
from knowclust.tables.rules.bounds import amounts_of, bounds_of, one_bound
from knowclust.tables.rules.column_bounds import counted_by, filled_in, overlap_of
from knowclust.tables.rules.conditions import chosen_rows, condition_words
from knowclust.tables.rules.context import RuleContext
from knowclust.tables.rules.formulas import formulas_of, without_leavers
from knowclust.tables.rules.groups import graph_of
from knowclust.tables.rules.lists import values_of_rows
from knowclust.tables.rules.partners import connected_by, partner_formulas
from knowclust.tables.rules.syntax import RuleError, blaming, number_of, unit_of
from knowclust.tables.spelling import quoted


def constraints_of(node: Tree, context: RuleContext) -> list[Any]:
    parts: list[Any] = node.children
    with blaming(node):
        match node.data:
            case "soft":
                return [Soft(each, number_of(parts[0])) for each in constraints_of(parts[1], context)]
            case "each_share":
                found: list[Any] = list(_each_share(parts[:-1], parts[-1], context))
            case "partners" | "any_partner":
                found = partner_formulas(node, context)
            case "pairs" | "member" | "triplet" if context.ids.left:
                found = [_constraint(rest, context) for rest in without_leavers(node, context)]
            case _:
                found = [_constraint(node, context)]
    return [each.with_cluster_names(context.cluster_names) for each in found] if context.cluster_names else found


def _constraint(node: Tree, context: RuleContext) -> Any:
    parts: list[Any] = node.children
    first, last = parts[0], parts[-1]
    if node.data in ("size", "count", "sum"):
        last = filled_in(last, context, whole=node.data != "sum")
    match node.data:
        case "size":
            return Size(**amounts_of(last, whole=True, percent_of=lambda: np.ones(context.n_rows)))
        case "count":
            rows = chosen_rows(first, context)
            return Size(weights=rows, subject=condition_words(first, context), **amounts_of(last, whole=True))
        case "sum":
            weights = _weights(first, context)
            return Size(weights=weights, subject=context.column(first), **amounts_of(last, percent_of=lambda: weights))
        case "size_by" | "count_by" | "sum_by":
            by, column, amounts = counted_by(parts[-2], last, context, whole=node.data != "sum_by")
            setting = _counted(node.data, first, context)
            total = None if node.data == "count_by" else lambda: setting.get("weights", np.ones(context.n_rows))
            bounds = amounts_of(amounts, whole=node.data != "sum_by", percent_of=total)
            return SizeBy(by, by_subject=column, **setting, **bounds)
        case "distinct":
            values = values_of_rows(first, context)
            return Distinct(values, subject=context.column(first), **bounds_of(last, whole=True))
        case "common":
            sets = values_of_rows(first, context, is_list=True)
            return Common(sets, one_bound(last, "min", whole=True), subject=context.column(first))
        case "mean":
            return Mean(_numbers(first, context), subject=context.column(first), **bounds_of(last))
        case "share":
            rows = chosen_rows(first, context)
            return Share(rows, subject=condition_words(first, context), **bounds_of(last, ratio=True))
        case "span":
            return Span(chosen_rows(first, context), **bounds_of(last, whole=True))
        case "overlap":
            return overlap_of(last, context)
        case "balance":
            totalled, subject = (_weights(first, context), context.column(first)) if parts[1:] else (None, "")
            return Balance(one_bound(last, "min", ratio=True), weights=totalled, subject=subject)
        case "connected":
            return connected_by(parts[1:], context)
        case "diameter" | "split":
            length, unit = one_bound(first, "max" if node.data == "diameter" else "min"), unit_of(node)
            kind, is_given = MaxDiameter if node.data == "diameter" else MinSplit, context.distances is not None
            return kind(context.points(unit), length, unit=unit, precomputed=is_given and not unit)
        case "neighbor_share":
            return Neighbors(share=one_bound(last, "min", ratio=True), graph=graph_of(first, context))
        case "neighbor_count":
            return Neighbors(count=one_bound(last, "min", whole=True), graph=graph_of(first, context))
    return formulas_of(node, context)


def _counted(kind: str, node: Any, context: RuleContext) -> dict[str, Any]:
    if kind == "count_by":
        return {"weights": chosen_rows(node, context), "subject": condition_words(node, context)}
    return {"weights": _weights(node, context), "subject": context.column(node)} if kind == "sum_by" else {}


def _each_share(columns: Sequence[Token], within: Any, context: RuleContext) -> Iterator[Share]:
    """Each value's share of a cluster is near its share of all rows. A blank is no value, and a list has several."""
    if not 0 <= (margin := number_of(within)) <= 1:
        raise RuleError(f"{within} is not between 0 and 1; write a share as 0.03 or 3%", within.start_pos)
    for token in columns:
        column = context.column(token)
        values, rows = context.values(column), np.arange(len(context.table))
        if separator := context.table.reading(column).separator:
            values, rows = context.table.column(column).items(separator)
        codes = [code for code, key in enumerate(values.keys) if key]
        with blaming(token):
            refuse_past("different values", len(codes), f"the column {quoted(column)}", "for numbers use mean(...)")
            if not codes and not context.rereading:
                raise ValueError(f"the column {quoted(column)} is blank in every row")
        for code in codes:
            mask = np.bincount(rows[values.codes == code], minlength=len(context.table)) > 0
            low, high = np.clip([mask.mean() - margin, mask.mean() + margin], 0, 1)
            yield Share(mask, low, high, subject=f"{column} {'has' if separator else '='} {values.spellings[code]}")


def _numbers(token: Token, context: RuleContext) -> np.ndarray:
    with blaming(token):
        return context.table.numbers(context.column(token))


def _weights(token: Token, context: RuleContext) -> np.ndarray:
    weights = _numbers(token, context)
    with blaming(token):
        if weights[row := int(weights.argmin())] < 0:
            raise ValueError(
                f"{context.table.place(row)} has {weights[row]:g} here, but a total needs numbers from 0 up"
            )
    return weights
