"""Groups of rows, and the pairs and neighbours that they make."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from lark import Token, Tree

from knowclust.constraints import AllApart, Apart, Formula, Together
from knowclust.constraints.globe import positions, straight
from knowclust.constraints.partitions import pairs_within
from knowclust.tables.limits import refuse_past
from knowclust.tables.rules.context import RuleContext
from knowclust.tables.rules.syntax import blaming, number_of, unit_of, whole_number_of

_ROWS_AT_ONCE = 256
_MOST_PAIRED = 8  # rows in a group; methods learn from so few pairs, and a message can name each


def groups_by(columns: Sequence[Token], context: RuleContext) -> tuple[np.ndarray, np.ndarray]:
    """The rows with no blank in these columns, sorted into groups of equal values, and the groups' sizes."""
    values = [context.values(context.column(token)) for token in columns]
    rows = np.flatnonzero(np.all([each.filled for each in values], axis=0))
    keys = np.column_stack([each.codes for each in values])[rows]
    _, group, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    return rows[np.argsort(group, kind="stable")], sizes


def linked(together: bool, rows: np.ndarray, sizes: np.ndarray) -> Formula:
    """Each group together, by a pair from its first row to each other one; or apart, by all its pairs."""
    if sizes.max(initial=0) < 2:
        raise ValueError("this rule joins no two rows, so it says nothing; check its columns and values")
    if together:
        starts = np.cumsum(sizes) - sizes
        return Together(np.repeat(rows[starts], sizes - 1), np.delete(rows, starts))
    refuse_past("pairs", int((sizes * (sizes - 1) // 2).sum()), "the rule", "use count(...) <= 1 for a large group")
    return Apart(*_all_pairs(rows, sizes))


def grouped(together: bool, rows: np.ndarray, sizes: np.ndarray, n_rows: int, subject: str = "") -> Formula | AllApart:
    """As `linked`, but groups that would make many pairs stay one constraint."""
    if together or sizes.max(initial=0) <= _MOST_PAIRED:
        return linked(together, rows, sizes)
    values = np.full(n_rows, np.nan)
    values[rows] = np.repeat(np.arange(len(sizes)), sizes)
    return AllApart(values, subject=subject)


def _all_pairs(rows: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first, second = rows[pairs_within(np.repeat(np.arange(len(sizes)), sizes))].T
    return first, second


def graph_of(node: Tree, context: RuleContext) -> Any:
    """A sparse matrix whose row i marks i's neighbours."""
    from scipy import sparse

    parts: list[Any] = node.children
    with blaming(node):
        if node.data == "same":
            rows, sizes = groups_by(parts, context)
            refuse_past("neighbours", int((sizes * (sizes - 1)).sum()), "the rule", "use smaller groups")
            pairs = _all_pairs(rows, sizes)
            half = sparse.csr_array((np.ones(len(pairs[0]), bool), pairs), shape=(len(context.table),) * 2)
            return half + half.T

        from sklearn.neighbors import NearestNeighbors

        unit = unit_of(node)
        is_given = context.distances is not None and not unit
        X = context.features if node.data == "nearest" and not is_given else context.points(unit)
        if unit:
            X = positions("the location", X, unit)
        index = NearestNeighbors(metric="precomputed" if is_given else "minkowski").fit(X)
        if node.data == "nearest":
            if not 0 < (count := whole_number_of(parts[0])) < len(X):
                raise ValueError(f"nearest takes a number from 1 to {len(X) - 1:,}, as the data has {len(X):,} rows")
            refuse_past("neighbours", count * len(X), "the rule", "ask for fewer")
            return index.kneighbors_graph(n_neighbors=count)
        if (radius := number_of(parts[0])) < 0:
            raise ValueError("within takes a distance from 0 up")
        blocks, total, radius = [], 0, straight(radius, unit)
        for start in range(0, len(X), _ROWS_AT_ONCE):
            blocks.append(index.radius_neighbors_graph(X[start : start + _ROWS_AT_ONCE], radius).astype(bool))
            refuse_past("neighbours", total := total + blocks[-1].nnz, "the rule", "use a smaller distance")
        return sparse.vstack(blocks)
