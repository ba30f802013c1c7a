"""Formulas from their trees, and the two sides of a rule."""

import operator
from collections.abc import Iterator
from functools import reduce
from typing import Any

from knowclust.constraints import Apart, Constraint, Formula, In, Soft, Together, Triplet
from knowclust.constraints.shapes import ARITY, Tree

_ATOMS: dict[str, Any] = {"together": Together, "apart": Apart, "triplet": Triplet, "in": In}
_CONNECTIVES: dict[str, Any] = {"and": operator.and_, "or": operator.or_, "implies": Formula.implies}


def formula_of(tree: Tree, columns: Iterator[Any]) -> Formula:
    """The formula whose slots hold the next `columns`. It is built as a user would write it, and so is checked."""
    kind, *rest = tree
    if kind in _ATOMS:
        return _ATOMS[kind](*(next(columns, None) for _ in range(ARITY[kind])), *rest)
    operands = [formula_of(child, columns) for child in rest]
    return ~operands[0] if kind == "not" else reduce(_CONNECTIVES[kind], operands)


def sides(constraint: Constraint) -> tuple[Formula | None, Constraint]:
    """The premise and the conclusion, which keeps any weight. What is no implication has no premise.

    >>> sides(Soft(Together(0, 1).implies(Apart(1, 2)), 3))
    (Together(0, 1), Soft(Apart(1, 2), weight=3))
    """
    formula = constraint.plain
    if not isinstance(formula, Formula) or formula.tree[0] != "implies":
        return None, constraint
    columns = iter(formula.points.T)
    premise, conclusion = (formula_of(side, columns) for side in formula.tree[1:])
    return premise, Soft(conclusion, constraint.weight) if isinstance(constraint, Soft) else conclusion
