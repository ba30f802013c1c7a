"""Starts in which each cluster is one piece: grown from the main pieces of other labels, or cut evenly from the map."""

import heapq
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import breadth_first_order, dijkstra, minimum_spanning_tree

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.connected import Pieces, piece_numbers
from knowclust.constraints.parts import Part
from knowclust.constraints.totals import Totals
from knowclust.postprocess.structured.presolve import summed

_MOST_ROUNDS = 4  # of laying paths, each of which may cut another cluster in two
_MOST_PATHS = 200
_TREES = 6  # tried for each cut
_ACROSS_ANOTHER = 3  # the length of a step through another cluster; a step through the path's own has almost none


class MapStarts:
    """Sets the labels of the search's nodes, in place. A cost table has a row for each node."""

    def __init__(self, pieces: Sequence[Pieces], parts: Sequence[Part], node_of: np.ndarray, n_clusters: int) -> None:
        self._pieces, self._node_of, self._n_clusters = pieces, node_of, n_clusters
        bounds = [part for part in parts if isinstance(part, Totals) and len(part.weights) == len(node_of)]
        bounds = [part for part in bounds if part.weights.min() >= 0 and part.weights.any()]
        # The clusters share out the weights of the first bound on their totals, a hard one if there is any.
        self._weights = min(bounds, key=lambda part: part.is_soft).weights if bounds else None

    def join_pieces(self, of_nodes: np.ndarray, cost: np.ndarray | None) -> None:
        """Moves keep a cluster in one piece, but can hardly make it one."""
        if cost is not None:
            cost = (cost - cost.min(axis=1, keepdims=True))[self._node_of]
        for part in self._pieces:
            labels = of_nodes[self._node_of]
            if paid := part.paid(Assignment(labels, self._n_clusters)):
                joined = _grown(part, labels, cost, self._node_of, self._weights)
                both = np.zeros((1, 2)) if cost is None else np.take_along_axis(cost, np.c_[labels, joined], axis=1)
                before, after = both.sum(axis=0)
                if paid == np.inf or after < before + paid:
                    of_nodes[self._node_of] = joined

    def cut_evenly(self, of_nodes: np.ndarray, cost: np.ndarray | None, rng: np.random.Generator) -> None:
        """With a `cost`, which must be finite, each piece goes to the cluster that suits it."""
        part = self._pieces[0]
        labels = evenly_cut(part, self._weights, rng)
        if cost is not None:
            labels = linear_sum_assignment(summed(cost[self._node_of], labels, part.n_clusters))[1][labels]
        of_nodes[self._node_of] = labels


def _grown(
    part: Pieces, labels: np.ndarray, cost: np.ndarray | None, node_of: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    """Labels near these, with as few further pieces as it can. The search has to mend any that remain.

    Points of one node keep their label, and so do those with one finite cost. Islands share the clusters by `weights`.
    """
    graph, n_clusters = part.graph, part.n_clusters
    is_anchor = np.bincount(node_of)[node_of] > 1
    if cost is not None:
        is_anchor |= np.isfinite(cost).sum(axis=1) == 1
    labels = _shared_among_islands(graph, labels, n_clusters, weights, is_anchor)
    for _ in range(_MOST_ROUNDS):
        if not (~_in_main_piece(graph, labels, n_clusters, is_anchor) & is_anchor).any():
            break
        labels = _with_paths(graph, labels, n_clusters, is_anchor)
    return _spread(graph, labels, _in_main_piece(graph, labels, n_clusters, is_anchor) | is_anchor, n_clusters, cost)


def _spread(
    graph: sparse.csr_array, labels: np.ndarray, is_kept: np.ndarray, n_clusters: int, cost: np.ndarray | None
) -> np.ndarray:
    """The other points join a cluster beside them: the cheapest first or, without costs, the nearest."""
    starts, neighbours = graph.indptr.tolist(), graph.indices.tolist()
    result, is_open = labels.copy(), (~is_kept).tolist()
    heap: list[tuple[float, int, int, int]] = []

    def offer(point: int, cluster: int, steps: int) -> None:
        for other in neighbours[starts[point] : starts[point + 1]]:
            if is_open[other] and (price := 0.0 if cost is None else cost[other, cluster]) < np.inf:
                heapq.heappush(heap, (price, steps, other, cluster))

    for point in np.flatnonzero(is_kept & (labels < n_clusters) & (graph @ ~is_kept > 0)).tolist():
        offer(point, int(labels[point]), 0)
    while heap:
        _, steps, point, cluster = heapq.heappop(heap)
        if is_open[point]:
            result[point], is_open[point] = cluster, False
            offer(point, cluster, steps + 1)
    return result


def _in_main_piece(graph: sparse.csr_array, labels: np.ndarray, n_clusters: int, is_anchor: np.ndarray) -> np.ndarray:
    """A cluster's main piece has the most anchors, and then the most points. All the noise counts as main."""
    piece = piece_numbers(graph, labels)
    cluster = labels[np.unique(piece, return_index=True)[1]]
    order = np.lexsort((np.bincount(piece), np.bincount(piece, is_anchor), cluster))
    is_last = np.diff(cluster[order], append=-1) != 0
    return np.isin(piece, order[is_last]) | (labels >= n_clusters)


def _with_paths(graph: sparse.csr_array, labels: np.ndarray, n_clusters: int, is_anchor: np.ndarray) -> np.ndarray:
    """Join each anchor to its cluster's main piece, by a short path that takes no other cluster's anchor."""
    labels, is_taken = labels.copy(), is_anchor.copy()
    is_main = _in_main_piece(graph, labels, n_clusters, is_anchor)
    for cluster in np.unique(labels[is_anchor & ~is_main])[:_MOST_PATHS]:
        is_own = labels == cluster
        if not len(sources := np.flatnonzero(is_own & is_main)):
            continue
        lengths = np.where(is_own, 0.01, np.where(is_taken, np.inf, np.where(is_main, _ACROSS_ANOTHER, 1)))
        steps = sparse.csr_array((lengths[graph.indices], graph.indices, graph.indptr), shape=graph.shape)
        before = dijkstra(steps, indices=sources, return_predecessors=True, min_only=True)[1]
        for point in np.flatnonzero(is_own & is_anchor & ~is_main):
            while before[point] >= 0:
                labels[point], is_taken[point], before[point], point = cluster, True, -1, before[point]
    return labels


def _shared_among_islands(
    graph: sparse.csr_array, labels: np.ndarray, n_clusters: int, weights: np.ndarray | None, is_anchor: np.ndarray
) -> np.ndarray:
    """Give each island a cluster or, with `weights`, its share of them. No move takes a cluster to another island."""
    island = piece_numbers(graph, np.zeros(len(labels), int))
    if not 1 < (n_islands := int(island.max()) + 1) <= n_clusters or labels.max() >= n_clusters:
        return labels
    held = np.zeros((n_clusters, n_islands))
    np.add.at(held, (labels, island), np.where(is_anchor, len(labels), 1))
    if weights is None:  # the clusters that no island needs stay where most of them is
        gains = np.column_stack([held, np.tile(held.max(axis=1, keepdims=True), n_clusters - n_islands)])
        column = linear_sum_assignment(gains, maximize=True)[1]
        home = np.where(column < n_islands, column, held.argmax(axis=1))
    else:
        columns = np.repeat(np.arange(n_islands), _clusters_for_each(island, weights, n_clusters))
        home = columns[linear_sum_assignment(held[:, columns], maximize=True)[1]]
    labels, rng = labels.copy(), np.random.default_rng(0)
    for number, points in enumerate(Assignment(island, n_islands).clusters()):
        own = np.flatnonzero(home == number)
        is_elsewhere = home[labels[points]] != number
        lacking = np.setdiff1d(own, labels[points])[: len(points)]
        labels[points[is_elsewhere]] = lacking[0] if len(lacking) else own[0]
        labels[rng.choice(points, len(lacking), replace=False)] = lacking
    return labels


def _clusters_for_each(island: np.ndarray, weights: np.ndarray, n_clusters: int) -> np.ndarray:
    """How many clusters each island gets: at least one, and otherwise by its total."""
    totals, sizes = np.bincount(island, weights), np.bincount(island)
    counts = np.ones(len(totals), int)
    for _ in range(n_clusters - len(counts)):
        counts[np.where(counts < sizes, totals / (counts + 0.5), -1).argmax()] += 1
    return counts


def evenly_cut(part: Pieces, weights: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """Labels of connected clusters with about the same total weight, by cutting random spanning trees in two."""
    graph, n_points = part.graph, part.graph.shape[0]
    weights = np.ones(n_points) if weights is None else weights
    island, labels, cluster = piece_numbers(graph, np.zeros(n_points, int)), np.zeros(n_points, np.int64), 0
    counts = _clusters_for_each(island, weights, part.n_clusters)
    pending = list(zip(Assignment(island, len(counts)).clusters(), counts, strict=True))
    while pending:
        points, count = pending.pop()
        if count == 1 or len(points) == 1:
            labels[points], cluster = cluster % part.n_clusters, cluster + 1
            continue
        within = sparse.triu(graph[points][:, points], format="csr").astype(float)
        _, side, taken = min((_cut(within, weights[points], count, rng) for _ in range(_TREES)), key=lambda cut: cut[0])
        pending += [(points[side], taken), (points[~side], count - taken)]
    return labels


def _cut(
    graph: sparse.csr_array, weights: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[float, np.ndarray, int]:
    """The branch of a random tree that best holds a whole number of `count` clusters: its misfit, mask and number."""
    graph.data = 1 + rng.random(graph.nnz)
    order, parents = breadth_first_order(minimum_spanning_tree(graph), 0, directed=False)
    order, parent, held = order[1:].tolist(), parents.tolist(), weights.tolist()
    for point in reversed(order):
        held[parent[point]] += held[point]
    shares = count * np.array(held)[order] / (held[0] or 1)
    taken = shares.round().clip(1, count - 1)
    misfits = np.abs(shares - taken) / np.minimum(taken, count - taken)
    best, side = int(misfits.argmin()), [False] * len(held)
    side[order[best]] = True
    for point in order[best + 1 :]:
        side[point] = side[parent[point]]
    return float(misfits[best]), np.array(side), int(taken[best])
