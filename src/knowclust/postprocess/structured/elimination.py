"""Exact dynamic programming on components of low treewidth (bucket elimination).

Nodes are removed one at a time. Each leaves a message: its least cost for every labelling of its separator, the
nodes that it is still tied to. The plan depends on the demands alone, so it serves any costs.
"""

import math
from typing import NamedTuple

import numpy as np

from knowclust.compiled import in_place, inlined
from knowclust.postprocess.structured.factors import OPAQUE, PAIR_APART, PAIR_TOGETHER, Factors, is_broken

_LARGEST_TABLE = 20_000
_MOST_ENTRIES = 40_000_000  # in all tables of a plan: 320 MB


class EliminationOrder(NamedTuple):
    """Buckets in the order of elimination. A bucket's parent removes the last node of its separator."""

    nodes: np.ndarray
    widths: np.ndarray
    separators: np.ndarray  # buckets x the largest width, as bucket numbers
    first_child: np.ndarray
    next_sibling: np.ndarray
    pairs: np.ndarray  # the bucket's only factor if that is a plain pair, which needs no table; else -1
    table_starts: np.ndarray
    tables: np.ndarray  # the penalties of a bucket's factors: separator labellings x its own label
    message_starts: np.ndarray


class _Graph(NamedTuple):
    """A clique is a factor's scope or, after them, a removed node's separator."""

    members: np.ndarray  # cliques x (the largest width + 1), padded with -1
    alive: np.ndarray
    head: np.ndarray  # each node has a linked list of its entries in `members`
    link: np.ndarray
    closed: np.ndarray  # the nodes that are removed, or never will be
    found: np.ndarray  # the neighbours of the last node that was looked at


def plan(factors: Factors, chosen: np.ndarray, nodes: np.ndarray, n_nodes: int, n_clusters: int) -> EliminationOrder:
    """EliminationOrder for those components of the `chosen` factors, over `nodes`, that can be wholly eliminated."""
    widest = max(1, int(math.log(_LARGEST_TABLE, max(n_clusters, 2))) - 1)
    position = np.empty(n_nodes, np.int64)
    position[nodes] = np.arange(len(nodes))
    order, widths, separators, bucket_of = _order(factors, chosen, position, len(nodes), widest, n_clusters)

    # A component is whole if each of its buckets has only eliminated nodes in its separator.
    whole = np.zeros(len(nodes), bool)
    _mark_whole(order, widths, separators, whole)
    order = order[whole[order]]
    rank = np.full(len(nodes) + 1, -1)  # the spare last entry answers for the padding, -1
    rank[order] = np.arange(len(order))
    widths, separators = widths[order], -np.sort(-rank[separators[order]], axis=1)
    bucket_of = rank[bucket_of]
    chosen, bucket_of = chosen[bucket_of >= 0], bucket_of[bucket_of >= 0]

    plain = np.isin(factors.kinds[chosen], (PAIR_APART, PAIR_TOGETHER))
    alone = plain & (np.bincount(bucket_of, minlength=len(order))[bucket_of] == 1) & (widths[bucket_of] == 1)
    pairs = np.full(len(order), -1)
    pairs[bucket_of[alone]] = chosen[alone]
    children = np.flatnonzero(widths)
    parents = separators[children, widths[children] - 1]
    pairs[parents[widths[children] > 1]] = -1  # a message on several nodes needs a table
    first_child, next_sibling = np.full(len(order), -1), np.full(len(order), -1)
    _link_children(children, parents, first_child, next_sibling)
    labellings = n_clusters**widths
    table_starts = np.concatenate([[0], np.cumsum(np.where(pairs < 0, labellings * n_clusters, 0))])
    made = EliminationOrder(
        nodes[order],
        widths,
        separators,
        first_child,
        next_sibling,
        pairs,
        table_starts,
        np.zeros(table_starts[-1]),
        np.concatenate([[0], np.cumsum(labellings)]),
    )
    labels, digits = np.zeros(n_nodes, np.int64), np.empty(widest + 1, np.int64)
    _fill_tables(made, factors, chosen, bucket_of, labels, digits, n_clusters)
    return made


def _order(
    factors: Factors, chosen: np.ndarray, position: np.ndarray, count: int, widest: int, n_clusters: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Remove a node of least degree while one is narrow enough. Gives each factor's bucket too, or -1."""
    n_cliques, room = len(chosen) + count, count * (widest + 1)
    graph = _Graph(
        members=np.full((n_cliques, widest + 1), -1),
        alive=np.zeros(n_cliques, bool),
        head=np.full(count, -1),
        link=np.empty(n_cliques * (widest + 1), np.int64),
        closed=np.zeros(count, bool),
        found=np.empty(widest + 1, np.int64),
    )
    stacks = np.full(widest + 2, -1), np.empty(room, np.int64), np.empty(room, np.int64)
    order, widths, bucket_of = np.empty(count, np.int64), np.zeros(count, np.int64), np.full(len(chosen), -1)
    removed = _remove_nodes(factors, chosen, position, n_clusters, graph, stacks, (order, widths, bucket_of))
    return order[:removed], widths, graph.members[len(chosen) :, :widest], bucket_of


@in_place
def _remove_nodes(
    factors: Factors,
    chosen: np.ndarray,
    position: np.ndarray,
    n_clusters: int,
    graph: _Graph,
    stacks: tuple[np.ndarray, ...],
    results: tuple[np.ndarray, ...],
) -> int:
    members, alive, head, link, closed, found = graph
    order, widths, bucket_of = results
    n_factors, count, widest = len(chosen), len(order), len(found) - 1
    for clique, factor in enumerate(chosen):
        start, size = factors.starts[factor], factors.starts[factor + 1] - factors.starts[factor]
        alive[clique] = size <= widest + 1 and factors.kinds[factor] != OPAQUE
        for slot in range(size):
            node = position[factors.nodes[start + slot]]
            if alive[clique]:
                entry = clique * (widest + 1) + slot
                members[clique, slot], link[entry], head[node] = node, head[node], entry
            else:
                closed[node] = True

    # One stack for each degree. A node is pushed again whenever its degree may have changed.
    top, stacked, below = stacks
    for node in range(count):
        degree = _neighbours(node, graph)
        stacked[node], below[node], top[degree] = node, top[degree], node
    pushed, removed, degree, entries = count, 0, 0, 0
    while degree <= widest:
        if top[degree] < 0:
            degree += 1
            continue
        node, top[degree] = stacked[top[degree]], below[top[degree]]
        if closed[node] or _neighbours(node, graph) != degree:
            continue
        entry = head[node]
        if entry < 0 or degree > 1 or not _one_pair(entry, link, factors, chosen, widest):
            entries += n_clusters ** (degree + 1)
            if entries > _MOST_ENTRIES:
                break
        closed[node], order[removed], widths[node] = True, node, degree
        removed += 1
        while entry >= 0:
            clique = entry // (widest + 1)
            if clique < n_factors:
                bucket_of[clique] = node
            alive[clique], entry = False, link[entry]
        clique = n_factors + node
        alive[clique] = degree > 1
        for slot in range(degree):
            members[clique, slot] = found[slot]
        for slot in range(degree):
            other, entry = members[clique, slot], clique * (widest + 1) + slot
            link[entry], head[other] = head[other], entry
            new_degree = _neighbours(other, graph)
            stacked[pushed], below[pushed], top[new_degree] = other, top[new_degree], pushed
            pushed += 1
        degree = 0
    return removed


@inlined
def _neighbours(node: int, graph: _Graph) -> int:
    """Put the node's neighbours in `found`, and count them until it is full. Unlinks dead cliques on the way."""
    members, head, link, found = graph.members, graph.head, graph.link, graph.found
    count, previous, entry = 0, -1, head[node]
    while entry >= 0:
        clique = entry // members.shape[1]
        if graph.alive[clique]:
            previous = entry
            for slot in range(members.shape[1]):
                other = members[clique, slot]
                new = other >= 0 and other != node
                for earlier in range(count):
                    new &= found[earlier] != other
                if new:
                    found[count] = other
                    count += 1
                    if count == len(found):
                        return count
        elif previous < 0:
            head[node] = link[entry]
        else:
            link[previous] = link[entry]
        entry = link[entry]
    return count


@inlined
def _one_pair(entry: int, link: np.ndarray, factors: Factors, chosen: np.ndarray, widest: int) -> bool:
    clique = entry // (widest + 1)
    return link[entry] < 0 and clique < len(chosen) and PAIR_TOGETHER <= factors.kinds[chosen[clique]] <= PAIR_APART


@in_place
def _mark_whole(order: np.ndarray, widths: np.ndarray, separators: np.ndarray, whole: np.ndarray) -> None:
    for place in range(len(order) - 1, -1, -1):
        node = order[place]
        whole[node] = True
        for slot in range(widths[node]):
            whole[node] &= whole[separators[node, slot]]


@in_place
def _link_children(buckets: np.ndarray, parents: np.ndarray, first_child: np.ndarray, next_sibling: np.ndarray) -> None:
    for place, bucket in enumerate(buckets):
        next_sibling[bucket], first_child[parents[place]] = first_child[parents[place]], bucket


@in_place
def _fill_tables(
    made: EliminationOrder,
    factors: Factors,
    chosen: np.ndarray,
    bucket_of: np.ndarray,
    labels: np.ndarray,
    digits: np.ndarray,
    n_clusters: int,
) -> None:
    tables = made.tables
    for factor, bucket in zip(chosen, bucket_of):  # noqa: B905 (numba has no strict=)
        width, penalty = made.widths[bucket], factors.penalties[factor]
        digits[width] = made.nodes[bucket]
        for slot in range(width):
            digits[slot] = made.nodes[made.separators[bucket, slot]]
        for entry in range(made.table_starts[bucket], made.table_starts[bucket + 1]):
            if tables[entry] < np.inf and is_broken(factors, factor, labels):
                tables[entry] += penalty
            _count_up(labels, digits, width + 1, n_clusters)


@inlined
def _count_up(labels: np.ndarray, digits: np.ndarray, width: int, n_clusters: int) -> None:
    """Step to the next labelling of the first `width` digits. After the last, all are 0 again."""
    for slot in range(width - 1, -1, -1):
        labels[digits[slot]] += 1
        if labels[digits[slot]] < n_clusters:
            break
        labels[digits[slot]] = 0


def eliminate(
    made: EliminationOrder, factors: Factors, buckets: np.ndarray, cost: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Solve the components that `buckets` make up; `cost` has a row for each of those.

    Returns their labels, and the least cost of each component at its last bucket (0 at the others).
    """
    n_messages, n_clusters = made.message_starts[-1], cost.shape[1]
    scratch = np.empty(n_messages), np.empty(n_messages, np.int32), np.empty(n_clusters), np.empty(n_clusters)
    labels, values = np.zeros(len(made.nodes), np.int64), np.zeros(len(buckets))
    _pass_messages(made, factors, buckets, cost, scratch, labels, values)
    return labels[buckets], values


@in_place
def _pass_messages(
    made: EliminationOrder,
    factors: Factors,
    buckets: np.ndarray,
    cost: np.ndarray,
    scratch: tuple[np.ndarray, ...],
    labels: np.ndarray,
    values: np.ndarray,
) -> None:
    n_clusters, starts = cost.shape[1], made.message_starts
    messages, best, own, total = scratch
    for row, bucket in enumerate(buckets):
        for cluster in range(n_clusters):
            own[cluster] = cost[row, cluster]
        child = made.first_child[bucket]
        while child >= 0:
            if made.widths[child] == 1:
                for cluster in range(n_clusters):
                    own[cluster] += messages[starts[child] + cluster]
            child = made.next_sibling[child]
        if made.pairs[bucket] >= 0:
            _across_pair(own, factors, made.pairs[bucket], messages, best, starts[bucket])
            continue
        entry, digits = made.table_starts[bucket], made.separators[bucket]
        for labelling in range(starts[bucket], starts[bucket + 1]):
            for cluster in range(n_clusters):
                total[cluster] = own[cluster] + made.tables[entry + cluster]
            entry += n_clusters
            child = made.first_child[bucket]
            while child >= 0:
                if made.widths[child] > 1:
                    at = _place(made, child, labels, n_clusters)  # this bucket's own label is 0, and the last digit
                    for cluster in range(n_clusters):
                        total[cluster] += messages[at + cluster]
                child = made.next_sibling[child]
            least = 0
            for cluster in range(1, n_clusters):
                if total[cluster] < total[least]:
                    least = cluster
            messages[labelling], best[labelling] = total[least], least
            _count_up(labels, digits, made.widths[bucket], n_clusters)

    for row in range(len(buckets) - 1, -1, -1):
        bucket = buckets[row]
        labels[bucket] = best[_place(made, bucket, labels, n_clusters)]
        if made.widths[bucket] == 0:
            values[row] = messages[starts[bucket]]


@inlined
def _place(made: EliminationOrder, bucket: int, labels: np.ndarray, n_clusters: int) -> int:
    place = 0
    for slot in range(made.widths[bucket]):
        place = place * n_clusters + labels[made.separators[bucket, slot]]
    return made.message_starts[bucket] + place


@inlined
def _across_pair(
    own: np.ndarray, factors: Factors, pair: int, messages: np.ndarray, best: np.ndarray, start: int
) -> None:
    """Across one pair, a node either takes the other's cluster or its own cheapest among the rest."""
    first, second = 0, -1
    for cluster in range(1, len(own)):
        if own[cluster] < own[first]:
            first, second = cluster, first
        elif second < 0 or own[cluster] < own[second]:
            second = cluster
    apart, penalty = factors.kinds[pair] == PAIR_APART, factors.penalties[pair]
    for cluster in range(len(own)):
        other = second if cluster == first else first
        joining = own[cluster] + (penalty if apart else 0.0)
        leaving = np.inf if other < 0 else own[other] + (0.0 if apart else penalty)
        messages[start + cluster] = min(joining, leaving)
        best[start + cluster] = other if leaving < joining else cluster
