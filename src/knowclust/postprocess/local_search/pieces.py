"""How a move changes the number of pieces that its two clusters are in.

A Pieces part has a row for each cluster, whose value is that number. The rows come first, and no total changes them.
Each part has a vertex for each point, as rows that must be together need not be neighbours.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from knowclust.compiled import inlined
from knowclust.constraints.connected import Pieces
from knowclust.constraints.totals import Totals
from knowclust.postprocess.local_search.moves import note, row_energy, row_excess
from knowclust.postprocess.local_search.state import HIGH, PENALTY, VALUE, WORK, Rows, State


class Map(NamedTuple):
    starts: np.ndarray  # vertex v has the neighbours[starts[v]:starts[v + 1]]
    neighbours: np.ndarray
    node_starts: np.ndarray  # likewise, each node's points; part p has their vertices from p * points on
    points: np.ndarray
    labels: np.ndarray  # of the vertices
    n_parts: int
    is_strict: bool  # whether some part is hard
    # The rest is room for `_pieces_around`.
    visit: np.ndarray  # for each vertex, the WORK when it was last reached
    origin: np.ndarray  # and from which neighbour
    queue: np.ndarray
    merged_into: np.ndarray  # for each of those neighbours
    waiting: np.ndarray


def map_of(parts: Sequence[Pieces], node_of: np.ndarray) -> Map:
    graph = sparse.csr_array(sparse.block_diag([part.graph for part in parts]))
    points = np.argsort(node_of, kind="stable")
    node_starts = np.searchsorted(node_of[points], np.arange(node_of.max() + 3))
    edges, is_strict = (graph.indptr.astype(np.int64), graph.indices.astype(np.int64)), any(map(is_hard, parts))
    labels, *room = np.zeros((6, graph.shape[0]), np.int64)
    return Map(*edges, node_starts, points, labels, len(parts), is_strict, *room)


def is_hard(part: Pieces) -> bool:
    return part.penalty == np.inf


def rows_for(part: Pieces, n_nodes: int, n_clusters: int) -> Totals:
    clusters = np.arange(n_clusters)
    low, high = np.full(n_clusters, -np.inf), np.where(clusters < part.n_clusters, 1, np.inf)
    return Totals(np.zeros(n_nodes), clusters[:, None], np.ones((n_clusters, 1)), low, high, part.penalty)


@inlined
def bordering_cluster(places: Map, node: int, chance: float) -> int:
    """The cluster of one of the node's neighbours: another than its own, if it has one."""
    first = places.node_starts[node]
    place = chance * (places.node_starts[node + 1] - first)
    vertex = places.points[first + int(place)]
    start, count = places.starts[vertex], places.starts[vertex + 1] - places.starts[vertex]
    entry = int((place - int(place)) * count)
    for _ in range(count):
        entry = entry + 1 if entry + 1 < count else 0
        if places.labels[places.neighbours[start + entry]] != places.labels[vertex]:
            return places.labels[places.neighbours[start + entry]]
    return places.labels[vertex]


@inlined
def _touches(places: Map, vertex: int, cluster: int) -> int:
    for entry in range(places.starts[vertex], places.starts[vertex + 1]):
        if places.labels[places.neighbours[entry]] == cluster:
            return 1
    return 0


@inlined
def may_join(places: Map, node: int, cluster: int) -> bool:
    """False only if a swap would surely leave the node as a further piece of a cluster that has others."""
    first = places.node_starts[node]
    if not places.is_strict or places.n_parts > 1 or places.node_starts[node + 1] != first + 1:
        return True
    return _touches(places, places.points[first], cluster) > 0


@inlined
def pieces_energy(state: State, rows: Rows, places: Map, cluster: int) -> float:
    """The most that a move can save in a cluster's pieces."""
    total = 0.0
    for row in range(cluster, places.n_parts * len(state.sizes), len(state.sizes)):
        total += row_energy(rows.numbers, row, rows.numbers[row, VALUE])
    return total


@inlined
def _pieces_around(state: State, places: Map, vertex: int, cluster: int) -> int:
    """How many pieces of the cluster, without the vertex, its neighbours are in.

    A search spreads from each of them, and two that meet become one. It ends when at most one can go on, so the work
    follows the smaller pieces.
    """
    state.counters[WORK] += 1
    stamp, end = state.counters[WORK], 0
    for entry in range(places.starts[vertex], places.starts[vertex + 1]):
        other = places.neighbours[entry]
        if places.labels[other] == cluster:
            places.visit[other], places.origin[other], places.queue[end] = stamp, end, other
            places.merged_into[end], places.waiting[end] = end, 1
            end += 1
    n_pieces, n_open, head = end, end, 0
    while n_open > 1:
        here = places.queue[head]
        head += 1
        own = _search_of(places, here)
        for entry in range(places.starts[here], places.starts[here + 1]):
            other = places.neighbours[entry]
            if places.labels[other] != cluster or other == vertex:
                continue
            if places.visit[other] != stamp:
                places.visit[other], places.origin[other], places.queue[end] = stamp, own, other
                places.waiting[own] += 1
                end += 1
                continue
            met = _search_of(places, other)
            if met != own:
                places.merged_into[met] = own
                places.waiting[own] += places.waiting[met]
                n_pieces, n_open = n_pieces - 1, n_open - 1
        places.waiting[own] -= 1
        if places.waiting[own] == 0:
            n_open -= 1
        state.counters[WORK] += 1 + (places.starts[here + 1] - places.starts[here]) // 2
    return n_pieces


@inlined
def _search_of(places: Map, vertex: int) -> int:
    search = places.origin[vertex]
    while places.merged_into[search] != search:
        search = places.merged_into[search]
    return search


@inlined
def pieces_change(
    state: State, rows: Rows, places: Map, node: int, partner: int, source: int, target: int, make: bool
) -> float:
    """The change in the energy of the pieces: inf if a hard part gets more. If `make`, the rows and labels change."""
    numbers, total = rows.numbers, 0.0
    for part in range(places.n_parts):
        shift, source_row = part * len(places.points), part * len(state.sizes) + source
        target_row = source_row - source + target
        left, joined = numbers[source_row, VALUE], numbers[target_row, VALUE]
        for side in range(2):
            own, origin, destination = (partner, target, source) if side else (node, source, target)
            for entry in range(places.node_starts[own], places.node_starts[own + 1]):
                vertex = shift + places.points[entry]
                if joined > 1:
                    joined += 1 - _pieces_around(state, places, vertex, destination)
                else:
                    joined += 1 - _touches(places, vertex, destination)
                left += _pieces_around(state, places, vertex, origin) - 1
                places.labels[vertex] = destination
            left, joined = joined, left
        further = 0.0
        for side in range(2):
            own, row, value = (partner, target_row, joined) if side else (node, source_row, left)
            total += row_energy(numbers, row, value) - row_energy(numbers, row, numbers[row, VALUE])
            before = row_excess(numbers, row)
            further += max(value - numbers[row, HIGH], 0.0) - before
            if make:
                numbers[row, VALUE] = value
                note(state, len(state.penalties) + row, numbers[row, PENALTY], before, row_excess(numbers, row))
            for entry in range(places.node_starts[own], places.node_starts[own + (not make)]):
                places.labels[shift + places.points[entry]] = target if side else source
        if further > 0.5 and numbers[source_row, PENALTY] == np.inf:
            total = np.inf
    return total
