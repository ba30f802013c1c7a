"""Logical knowledge about particular points: four atoms, and any formula over them."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import and_, or_
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import numeric_array, whole_numbers
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint, MisfitError, RowNames
from knowclust.constraints.clauses import Clauses
from knowclust.constraints.shapes import ARITY, Tree, holds, shape_of
from knowclust.wording import brief, listing

MAX_DEPTH = 100


class Formula(Constraint):
    """A logical statement about particular rows, made from atoms with `&`, `|`, `~` and `implies`.

    Python's `and`, `or` and `not` raise a TypeError. Arrays make one statement for each position, with broadcasting.

    Attributes
    ----------
    points : ndarray of shape (n_statements, n_slots)
        The rows of each statement, in the order that its atoms are written.
    tree : tuple
        The operators and atoms, nested as they are written.

    Examples
    --------
    >>> import knowclust as kc
    >>> rule = kc.Together(0, 1).implies(kc.Apart(2, 3))
    >>> kc.check(rule, [0, 0, 1, 1]).ok
    False
    """

    tree: Tree
    points: np.ndarray  # statements x slots, in the order that the atoms are written
    _depth: int = 1
    takes_noise = True

    def __and__(self, other: "Formula") -> "Formula":
        return _compound("and", self, other)

    def __or__(self, other: "Formula") -> "Formula":
        return _compound("or", self, other)

    def __invert__(self) -> "Formula":
        return _compound("not", self)

    def implies(self, conclusion: "Formula") -> "Formula":
        """The formula that holds where this one is false or `conclusion` is true."""
        return _compound("implies", self, conclusion)

    def __bool__(self) -> NoReturn:
        raise TypeError("a formula has no truth value; write &, | and ~ in place of `and`, `or` and `not`")

    def __len__(self) -> int:
        return len(self.points)

    def take(self, singles: np.ndarray) -> Self:
        return self.with_points(self.points[singles])

    def with_points(self, points: np.ndarray) -> Self:
        """The same statement about other points."""
        formula = object.__new__(type(self))
        formula._store(**{**self.__dict__, "points": points})
        return formula

    def validate(self, n_points: int, n_clusters: int) -> None:
        if len(self) and self.points.max() >= n_points:
            self.take(self.points.max(axis=1).argmax(keepdims=True))._check_rows(self.points, n_points)
        if self.clusters_named() > n_clusters:
            raise MisfitError(
                self,
                f"names cluster {self.clusters_named() - 1}, "
                f"but there are {n_clusters} clusters, numbered 0 to {n_clusters - 1}",
            )

    def clusters_named(self) -> int:
        return max((atom[1][-1] + 1 for atom in _atoms(self.tree) if atom[0] == "in"), default=0)

    def satisfied(self, assignment: Assignment) -> np.ndarray:
        return holds(shape_of(self.tree, assignment.n_clusters + assignment.has_noise), self.points, assignment)

    def parts(self, n_points: int, n_clusters: int) -> Sequence[Clauses]:
        return [Clauses(shape_of(self.tree, n_clusters), self.points)]

    def describe(self, name: RowNames = str) -> str:
        if len(self) != 1:
            return listing([single.describe(name) for single in self])
        return _words(self.tree, map(name, self.points[0].tolist()), self.cluster_name, "must be")

    def fault(self, assignment: Assignment, name: RowNames = str) -> str:
        if not assignment.overlapping or self.tree != ("together",) or len(self) != 1:
            return ""
        a, b = self.points[0].tolist()
        cluster = int((assignment.members[a] != assignment.members[b]).argmax())
        alone = name(a if assignment.members[a, cluster] else b)
        return f"only row {alone} is in cluster {self.cluster_name(cluster)}, and together means in the same clusters"

    def __repr__(self) -> str:
        return _code(self.tree, (brief(column[0] if len(self) == 1 else column) for column in self.points.T))

    def _set_atom(self, tree: Tree, **columns: ArrayLike) -> None:
        kind = type(self).__name__
        arrays = [whole_numbers(f"{kind}'s {argument}", rows)[:, None] for argument, rows in columns.items()]
        self._store(tree=tree, points=_side_by_side(f"{kind}'s {listing(list(columns))}", arrays))


class Together(Formula):
    """Two rows share a cluster: a must-link.

    Parameters
    ----------
    a, b : int or array-like of int
        Row numbers. Arrays make one constraint for each position.

    Examples
    --------
    >>> list(Together([0, 5], [3, 9]))
    [Together(0, 3), Together(5, 9)]
    """

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        self._set_atom(("together",), a=a, b=b)


class Apart(Formula):
    """Two different rows are in different clusters: a cannot-link.

    Parameters
    ----------
    a, b : int or array-like of int
        Row numbers. Arrays make one constraint for each position.

    Examples
    --------
    >>> list(Apart(0, [1, 2]))
    [Apart(0, 1), Apart(0, 2)]
    """

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        self._set_atom(("apart",), a=a, b=b)
        same = self.points[self.points[:, 0] == self.points[:, 1], 0]
        if same.size:
            raise ValueError(f"Apart({same[0]}, {same[0]}): a row cannot be apart from itself; name two rows")


class Triplet(Formula):
    """The anchor is nearer the positive: if it is with the negative, it is with the positive too (equation 5.18).

    Parameters
    ----------
    anchor, positive, negative : int or array-like of int
        Row numbers. Arrays make one constraint for each position.

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check(kc.Triplet(0, 1, 2), [0, 1, 0]).ok
    False
    """

    def __init__(self, anchor: ArrayLike, positive: ArrayLike, negative: ArrayLike) -> None:
        self._set_atom(("triplet",), anchor=anchor, positive=positive, negative=negative)


class In(Formula):
    """Each of some rows is in one of some clusters: the m-cluster group of equation 5.19.

    Parameters
    ----------
    points : int or array-like
        Row numbers or a boolean mask. Each row makes one constraint.
    clusters : int or array-like of int
        The clusters that are allowed.

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.check(kc.In([0, 2], [0, 1]), [1, 0, 2]).n_violated
    1
    """

    def __init__(self, points: ArrayLike, clusters: ArrayLike) -> None:
        allowed = tuple(np.unique(whole_numbers("In's clusters", clusters)).tolist())
        if not allowed:
            raise ValueError("In's clusters is empty; name at least one cluster")
        rows = numeric_array("In's points", points)
        self._set_atom(("in", allowed), points=np.flatnonzero(rows) if rows.dtype == bool and rows.ndim == 1 else rows)
        self._keep_order_of(points if rows.dtype == bool else None)

    @property
    def subject(self) -> str:
        """Its clusters' names, if they have any."""
        return listing(list(map(self.cluster_name, self.tree[1])), "or") if self._cluster_names else ""


def _compound(operator: str, *operands: Any) -> Formula:
    for operand in operands:
        if not isinstance(operand, Formula):
            raise TypeError(
                f"only formulas over Together, Apart, Triplet and In can be combined, not {operand!r}; "
                "list other constraints beside the formula"
            )
    # Chains of one operator stay flat, so that a long conjunction is not a deep one.
    flat = [operator in ("and", "or") and operand.tree[0] == operator for operand in operands]
    pairs = list(zip(operands, flat, strict=True))
    children = [child for operand, opened in pairs for child in (operand.tree[1:] if opened else [operand.tree])]
    depth = max(operand._depth + (not opened) for operand, opened in pairs)
    if depth > MAX_DEPTH:
        raise ValueError(f"the formula is nested more than {MAX_DEPTH} deep; split it into several constraints")
    formula = object.__new__(Formula)
    points = _side_by_side(f"the two sides of `{operator}`", [operand.points for operand in operands])
    labels = next((operand._row_labels for operand in operands if operand._row_labels is not None), None)
    formula._store(tree=(operator, *children), points=points, _depth=depth, _row_labels=labels)
    return formula


_ATOMS: dict[str, Any] = {"together": Together, "apart": Apart, "triplet": Triplet, "in": In}
_CONNECTIVES: dict[str, Any] = {"and": and_, "or": or_, "implies": Formula.implies}


def formula_of(tree: Tree, columns: Iterator[Any]) -> Formula:
    """The formula whose slots hold the next `columns`. It is built as a user would write it, and so is checked."""
    kind, *rest = tree
    if kind in _ATOMS:
        return _ATOMS[kind](*(next(columns, None) for _ in range(ARITY[kind])), *rest)
    operands = [formula_of(child, columns) for child in rest]
    return ~operands[0] if kind == "not" else reduce(_CONNECTIVES[kind], operands)


def _side_by_side(what: str, blocks: Sequence[np.ndarray]) -> np.ndarray:
    lengths = {len(block) for block in blocks} - {1}
    if len(lengths) > 1:
        found = listing([str(len(block)) for block in blocks])
        raise ValueError(f"{what} have lengths {found}; give them one length, or a single row to repeat")
    length = lengths.pop() if lengths else 1
    return np.concatenate([block if len(block) == length else block.repeat(length, 0) for block in blocks], axis=1)


def _atoms(tree: Tree) -> Iterator[Tree]:
    if tree[0] in ARITY:
        yield tree
    else:
        for child in tree[1:]:
            yield from _atoms(child)


def _code(tree: Tree, slots: Iterator[str], nested: bool = False) -> str:
    operator = tree[0]
    if operator in ARITY:
        clusters = f", clusters={list(tree[1])}" if operator == "in" else ""
        return f"{operator.capitalize()}({', '.join(next(slots) for _ in range(ARITY[operator]))}{clusters})"
    if operator == "implies":
        premise = _code(tree[1], slots, nested=True)
        return f"{f'({premise})' if tree[1][0] == 'not' else premise}.implies({_code(tree[2], slots)})"
    if operator == "not":
        return f"~{_code(tree[1], slots, nested=True)}"
    text = (" & " if operator == "and" else " | ").join(_code(child, slots, nested=True) for child in tree[1:])
    return f"({text})" if nested else text


def _words(tree: Tree, rows: Iterator[str], cluster: Callable[[int], str], verb: str = "", nested: bool = False) -> str:
    match tree[0]:
        case "together" | "apart":
            return f"rows {next(rows)} and {next(rows)} {verb or 'are'} {tree[0]}"
        case "in":
            return f"row {next(rows)} {verb or 'is'} in cluster {listing(list(map(cluster, tree[1])), 'or')}"
        case "triplet":
            anchor, positive, negative = next(rows), next(rows), next(rows)
            text = f"if row {anchor} is with row {negative}, it {verb or 'is'} with row {positive}"
        case "not":
            text = f"it is not so that {_words(tree[1], rows, cluster, nested=True)}"
        case "implies":
            premise = _words(tree[1], rows, cluster, nested=True)
            text = f"if {premise}, then {_words(tree[2], rows, cluster, verb, nested=True)}"
        case _:
            text = f", {tree[0]} ".join(_words(child, rows, cluster, verb, nested=True) for child in tree[1:])
    return f"({text})" if nested else text
