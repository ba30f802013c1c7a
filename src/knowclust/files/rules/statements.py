"""Turning a parsed line into a constraint."""

from typing import Any

from lark import Tree

from knowclust.constraints import (
    Balance,
    MaxDiameter,
    MinSplit,
    Neighbors,
    Overlap,
    Share,
    Size,
    Soft,
    Span,
)
from knowclust.files.rules.conditions import chosen_rows, symbol_of
from knowclust.files.rules.context import RuleContext
from knowclust.files.rules.formulas import formulas_of
from knowclust.files.rules.groups import graph_of
from knowclust.files.rules.syntax import RuleError, blaming, number_of, whole_number_of

_SIDES = {"==": ("min", "max"), ">=": ("min",), ">": ("min",), "<=": ("max",), "<": ("max",)}
_STRICT_STEP = {">": 1, "<": -1}


def constraint_of(node: Tree, context: RuleContext) -> Any:
    parts: list[Any] = node.children
    first, last = parts[0], parts[-1]
    with blaming(node):
        match node.data:
            case "soft":
                return Soft(constraint_of(last, context), number_of(first))
            case "size":
                return Size(**_bounds(last, whole=True, lists=True))
            case "count":
                return Size(weights=chosen_rows(first, context), **_bounds(last, whole=True, lists=True))
            case "sum":
                return Size(weights=_weights(first, context), **_bounds(last, lists=True))
            case "share":
                return Share(chosen_rows(first, context), **_bounds(last, ratio=True))
            case "span":
                return Span(chosen_rows(first, context), **_bounds(last, whole=True))
            case "overlap":
                return Overlap(**_bounds(last, whole=True))
            case "balance":
                return Balance(_one_bound(last, "min", ratio=True))
            case "diameter":
                return MaxDiameter(diameter=_one_bound(last, "max"), X=context.features)
            case "split":
                return MinSplit(split=_one_bound(last, "min"), X=context.features)
            case "neighbor_share":
                return Neighbors(share=_one_bound(last, "min", ratio=True), graph=graph_of(first, context))
            case "neighbor_count":
                return Neighbors(count=_one_bound(last, "min", whole=True), graph=graph_of(first, context))
        return formulas_of(node, context)


def _weights(token: Any, context: RuleContext) -> Any:
    column = context.column(token)
    with blaming(token):
        weights = context.table.numbers(column)
        if weights[row := int(weights.argmin())] < 0:
            raise ValueError(f"{context.table.place(row)} has {weights[row]:g} here, but sum needs numbers from 0 up")
    return weights


def _bounds(node: Any, whole: bool = False, lists: bool = False, ratio: bool = False) -> dict[str, Any]:
    """The arguments `min` and `max`. `lists` allows one bound for each cluster."""

    def values(numbers: Any, step: int = 0) -> Any:
        tokens = numbers.children
        if len(tokens) > 1 and not lists:
            raise RuleError("give one number; only size, count and sum take one for each cluster", tokens[1].start_pos)
        for token in tokens:
            if ratio and not 0 <= number_of(token) <= 1:
                raise RuleError(f"{token} is not between 0 and 1; write a share as 0.3 or 30%", token.start_pos)
            if not ratio and token.endswith("%"):
                raise RuleError("only shares and balance take a percentage; give a number", token.start_pos)
        found = [whole_number_of(token) + step if whole else number_of(token) for token in tokens]
        return found if len(found) > 1 else found[0]

    if node.data == "between":
        return dict(zip(("min", "max"), map(values, node.children), strict=True))
    comparison, numbers = node.children
    symbol = symbol_of(comparison)
    if symbol not in _SIDES or (symbol in _STRICT_STEP and not whole):
        raise RuleError(f"{comparison} cannot be a bound here; use >=, <=, == or between", comparison.start_pos)
    return dict.fromkeys(_SIDES[symbol], values(numbers, _STRICT_STEP.get(symbol, 0)))


def _one_bound(node: Any, side: str, whole: bool = False, ratio: bool = False) -> Any:
    bounds = _bounds(node, whole=whole, ratio=ratio)
    if list(bounds) != [side]:
        raise RuleError(f"this rule takes only {'>=' if side == 'min' else '<='}", node.meta.start_pos)
    return bounds[side]
