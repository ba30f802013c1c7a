"""The bounds of a statement, as the arguments of its constraint."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from knowclust.constraints.rounding import are_whole
from knowclust.tables.rules.conditions import symbol_of
from knowclust.tables.rules.syntax import RuleError, number_of, whole_number_of

_SIDES = {"==": ("min", "max"), ">=": ("min",), ">": ("min",), "<=": ("max",), "<": ("max",)}
_STRICT_STEP = {">": 1, "<": -1}
Amounts = Callable[[], np.ndarray]  # what each row adds to a total


def bounds_of(
    node: Any, whole: bool = False, lists: bool = False, ratio: bool = False, percent_of: Amounts | None = None
) -> dict[str, Any]:
    """The arguments `min` and `max`. `lists` allows one bound for each cluster, and `percent_of` a part of a total."""

    def value(token: Any, symbol: str, side: str) -> float:
        if percent_of and token.endswith("%"):
            return _part(token, percent_of(), symbol, side)
        if ratio and not 0 <= number_of(token) <= 1:
            raise RuleError(f"{token} is not between 0 and 1; write a share as 0.3 or 30%", token.start_pos)
        if not ratio and token.endswith("%"):
            raise RuleError("only size, sum, shares and balance take a percentage; give a number", token.start_pos)
        return whole_number_of(token) + _STRICT_STEP.get(symbol, 0) if whole else number_of(token)

    def values(numbers: Any, symbol: str, side: str) -> Any:
        tokens = numbers.children
        if numbers.data == "column":
            raise RuleError("give a number; only size, count, sum and overlap take a column", tokens[0].start_pos)
        if len(tokens) > 1 and not lists:
            raise RuleError("give one number; only size, count and sum take one for each cluster", tokens[1].start_pos)
        found = [value(token, symbol, side) for token in tokens]
        return found if len(found) > 1 else found[0]

    if node.data == "between":
        return {"min": values(node.children[0], ">=", "min"), "max": values(node.children[1], "<=", "max")}
    comparison, numbers = node.children
    symbol = symbol_of(comparison)
    if symbol not in _SIDES or (symbol in _STRICT_STEP and not whole):
        raise RuleError(f"{comparison} cannot be a bound here; use >=, <=, == or between", comparison.start_pos)
    return {side: values(numbers, symbol, side) for side in _SIDES[symbol]}


def one_bound(node: Any, side: str, whole: bool = False, ratio: bool = False) -> Any:
    bounds = bounds_of(node, whole=whole, ratio=ratio)
    if list(bounds) != [side]:
        raise RuleError(f"this rule takes only {'>=' if side == 'min' else '<='}", node.meta.start_pos)
    return bounds[side]


def amounts_of(node: Any, whole: bool = False, percent_of: Amounts | None = None) -> dict[str, Any]:
    """The bounds of a Size, which may also be `== 0 or ...`, `!= 0` or `!= 1`."""
    if node.data == "or_zero":
        sides = [bounds_of(side, whole, lists=True, percent_of=percent_of) for side in node.children]
        zero, other = sorted(sides, key=lambda side: bool(np.any(side.get("max", 1))))
        if np.any(zero.get("max", 1)):
            raise RuleError("one side of `or` must be == 0, as in: size == 0 or between 3 and 5", node.meta.start_pos)
        return other | {"or_zero": True}
    if whole and node.data == "bound" and symbol_of(node.children[0]) == "!=":
        tokens = node.children[1].children
        if len(tokens) > 1 or (excluded := whole_number_of(tokens[0])) > 1:
            raise RuleError("!= takes only 0 or 1; for none or at least 3, write == 0 or >= 3", tokens[0].start_pos)
        return {"min": excluded + 1, "or_zero": excluded == 1}
    bounds = bounds_of(node, whole, lists=True, percent_of=percent_of)
    if percent_of and node.data == "between":
        low, high = (numbers.children[0] for numbers in node.children)
        in_order = low.endswith("%") and high.endswith("%") and number_of(low) <= number_of(high)
        if in_order and np.ravel(bounds["min"])[0] > np.ravel(bounds["max"])[0]:
            fault = f"no whole number {'of rows ' * whole}lies between {low} and {high} of {percent_of().sum():,.0f}"
            raise RuleError(f"{fault}; widen the range", low.start_pos)
    return bounds


def _part(token: Any, amounts: np.ndarray, symbol: str, side: str) -> float:
    """A percentage of the total. A whole one is rounded so that the bound holds; but == allows both sides."""
    if not 0 <= number_of(token) <= 1:
        raise RuleError(f"{token} is not between 0% and 100%", token.start_pos)
    part = float(token[:-1]) * math.fsum(amounts.tolist()) / 100
    if not are_whole(amounts):
        return part
    rows = round(part, 7)
    rounds_up = side == "max" if symbol == "==" else symbol in (">=", "<")
    return (math.ceil(rows) if rounds_up else math.floor(rows)) + _STRICT_STEP.get(symbol, 0)
