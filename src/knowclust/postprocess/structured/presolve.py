"""Merging points that must be together into nodes, and folding demands on one node into its costs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from knowclust.compiled import in_place, njit
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.clauses import TOGETHER, Clauses, batched
from knowclust.constraints.neighbors import Support
from knowclust.constraints.parts import LocalPart, Part
from knowclust.constraints.shapes import ARITY, FALSE, TRUE, Shape, holds, renamed
from knowclust.constraints.totals import Totals
from knowclust.postprocess.costs import is_blank
from knowclust.postprocess.problem import Problem
from knowclust.postprocess.structured.components import join, roots


@dataclass(frozen=True, eq=False)
class Nodes:
    """A problem over nodes with the same optimum as the one over points."""

    node_of: np.ndarray  # for each point
    cost: np.ndarray  # nodes x clusters, not negative; for a blank table, one column that stands for all
    local: list[LocalPart]
    totals: list[Totals]
    start: np.ndarray | None = None  # valid labels that are already known
    on_bound: Callable[[float], None] | None = None


def presolve(problem: Problem) -> Nodes:
    n_points, n_clusters = problem.cost.shape
    parent = np.arange(n_points)
    kept: list[Part] = []
    for part in _simplest(problem.parts):
        if isinstance(part, Clauses) and part.shape == TOGETHER and part.weights is None:
            join(parent, *part.scopes(), np.arange(len(part.points)))
        else:
            kept.append(_without_twins(part, parent) if isinstance(part, Support) else part)
    root = roots(parent)
    node_of = (np.cumsum(root == np.arange(n_points)) - 1)[root]
    n_nodes = int(node_of.max()) + 1
    has_table = not is_blank(problem.cost)
    cost = summed(problem.cost, node_of, n_nodes) if has_table else np.zeros((n_nodes, 1))

    merged = [on_nodes for part in kept if isinstance(part, LocalPart) for on_nodes in part.merged(node_of, n_nodes)]
    local: list[LocalPart] = []
    for part in batched(_simplest(merged)):
        if isinstance(part, Clauses) and part.points.shape[1] == 1 and (has_table or part.shape in (TRUE, FALSE)):
            clusters = np.arange(cost.shape[1])
            wrong = ~holds(part.shape, clusters[:, None], Assignment(clusters, n_clusters))
            price = np.inf if part.weights is None else part.weights[:, None]
            np.add.at(cost, part.points[:, 0], np.where(wrong, price, 0.0))
        elif isinstance(part, LocalPart):
            local.append(part)
    totals = [part.merged(node_of, n_nodes) for part in kept if isinstance(part, Totals)]
    start = problem.start.chosen[root == np.arange(n_points)] if problem.start else None
    return Nodes(node_of, cost, local, totals, start, problem.on_bound)


def _simplest(parts: Iterable[Part]) -> Iterator[Part]:
    """Split hard conjunctions, and leave each clause only the slots that it reads."""
    for part in parts:
        if not isinstance(part, Clauses):
            yield part
            continue
        for shape in part.shape[1:] if part.shape[0] == "and" and part.weights is None else [part.shape]:
            used = sorted(_slots(shape)) or [0]
            position = np.searchsorted(used, np.arange(part.points.shape[1])).tolist()
            yield Clauses(renamed(shape, position), np.ascontiguousarray(part.points[:, used]), part.weights)


def _slots(shape: Shape) -> set[int]:
    if shape[0] in ARITY:
        return set(shape[1 : 1 + ARITY[shape[0]]])
    return set().union(*map(_slots, shape[1:]))


def _without_twins(support: Support, parent: np.ndarray) -> Support:
    """Join points that have one neighbourhood and cannot both get their share of it while apart (thesis 4.4.5)."""
    graph = support.graph
    if not graph.nnz or graph.data.max() > 1:
        return support
    tags = np.random.default_rng(0).integers(2**63, size=len(parent), dtype=np.uint64)
    keys = _neighbourhood_keys(support.owners, graph.indptr, graph.indices, tags)
    order = np.lexsort((-support.need, keys))
    leader = _leaders(order, keys, support.owners, graph.indptr, graph.indices, support.need, len(parent))
    pairs = np.column_stack([support.owners, support.owners[leader]])
    join(parent, np.arange(len(pairs) + 1) * 2, pairs.ravel(), np.arange(len(pairs)))
    return support.take(np.flatnonzero(leader == np.arange(len(leader))))


@njit()
def _neighbourhood_keys(owners: np.ndarray, starts: np.ndarray, points: np.ndarray, tags: np.ndarray) -> np.ndarray:
    keys = tags[owners]
    for demand in range(len(owners)):
        for position in range(starts[demand], starts[demand + 1]):
            keys[demand] += tags[points[position]]
    return keys


@njit()
def _leaders(
    order: np.ndarray,
    keys: np.ndarray,
    owners: np.ndarray,
    starts: np.ndarray,
    points: np.ndarray,
    need: np.ndarray,
    n_points: int,
) -> np.ndarray:
    """For each demand, a twin's demand that implies it, or itself. Equal keys only nominate: the points decide."""
    leader = np.arange(len(order))
    marked_by = np.full(n_points, -1)
    first = -1
    for demand in order:
        size = starts[demand + 1] - starts[demand] + 1
        if first < 0 or keys[demand] != keys[first]:
            first = demand
            marked_by[owners[first]] = first
            for position in range(starts[first], starts[first + 1]):
                marked_by[points[position]] = first
            continue
        same = size == starts[first + 1] - starts[first] + 1 and marked_by[owners[demand]] == first
        for position in range(starts[demand], starts[demand + 1]):
            same &= marked_by[points[position]] == first
        if same and need[demand] + need[first] + 2 > size:
            leader[demand] = first
    return leader


def summed(cost: np.ndarray, node_of: np.ndarray, n_nodes: int) -> np.ndarray:
    total = np.zeros((n_nodes, cost.shape[1]))
    _add_rows(np.ascontiguousarray(cost), node_of, total)
    return total


@in_place
def _add_rows(cost: np.ndarray, node_of: np.ndarray, total: np.ndarray) -> None:
    for point in range(len(cost)):
        for cluster in range(cost.shape[1]):
            total[node_of[point], cluster] += cost[point, cluster]
