"""Exact dynamic programming on components of low treewidth (bucket elimination).

Nodes are removed one at a time. Each leaves a message: its least cost for every labelling of its separator, the
nodes that it is still tied to. The plan depends on the demands alone, so it serves any costs.
"""

import math
from typing import NamedTuple

import numpy as np

from knowclust.compiled import njit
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


def plan(factors: Factors, chosen: np.ndarray, nodes: np.ndarray, n_nodes: int, n_clusters: int) -> EliminationOrder:
    """EliminationOrder for those components of the `chosen` factors, over `nodes`, that can be wholly eliminated."""
    widest = max(1, int(math.log(_LARGEST_TABLE, max(n_clusters, 2))) - 1)
    position = np.empty(n_nodes, np.int64)
    position[nodes] = np.arange(len(nodes))
    order, widths, separators, bucket_of = _order(factors, chosen, position, len(nodes), widest, n_clusters)

    # A component is whole if each of its buckets has only eliminated nodes in its separator.
    whole = _whole(order, widths, separators, len(nodes))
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
    first_child, next_sibling, wide_child = _family(widths, separators)
    pairs[wide_child] = -1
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
    _fill_tables(made, factors, chosen, bucket_of, np.zeros(n_nodes, np.int64), n_clusters)
    return made


@njit()
def _order(
    factors: Factors, chosen: np.ndarray, position: np.ndarray, count: int, widest: int, n_clusters: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Remove a node of least degree while one is narrow enough. Gives each factor's bucket too, or -1."""
    # A clique is a factor's scope or, after them, a removed node's separator. Each node has a linked list of its own.
    n_factors = len(chosen)
    members = np.full((n_factors + count, widest + 1), -1)
    alive = np.zeros(n_factors + count, np.bool_)
    head, link = np.full(count, -1), np.empty(members.size, np.int64)
    closed = np.zeros(count, np.bool_)  # removed, or never to be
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

    order, widths, bucket_of = np.empty(count, np.int64), np.zeros(count, np.int64), np.full(n_factors, -1)
    found = np.empty(widest + 1, np.int64)
    # One stack for each degree. A node is pushed again whenever its degree may have changed.
    top = np.full(widest + 2, -1)
    stacked, below = np.empty(count * (widest + 1), np.int64), np.empty(count * (widest + 1), np.int64)
    for node in range(count):
        degree = _neighbours(node, members, alive, head, link, found)
        stacked[node], below[node], top[degree] = node, top[degree], node
    pushed, removed, degree, entries = count, 0, 0, 0
    while degree <= widest:
        if top[degree] < 0:
            degree += 1
            continue
        node, top[degree] = stacked[top[degree]], below[top[degree]]
        if closed[node] or _neighbours(node, members, alive, head, link, found) != degree:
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
        members[clique, :degree], alive[clique] = found[:degree], degree > 1
        for slot in range(degree):
            other, entry = members[clique, slot], clique * (widest + 1) + slot
            link[entry], head[other] = head[other], entry
            new_degree = _neighbours(other, members, alive, head, link, found)
            stacked[pushed], below[pushed], top[new_degree] = other, top[new_degree], pushed
            pushed += 1
        degree = 0
    return order[:removed], widths, members[n_factors:, :widest], bucket_of


@njit()
def _neighbours(
    node: int, members: np.ndarray, alive: np.ndarray, head: np.ndarray, link: np.ndarray, found: np.ndarray
) -> int:
    """Put the node's neighbours in `found`, and count them until it is full. Unlinks dead cliques on the way."""
    count, previous, entry = 0, -1, head[node]
    while entry >= 0:
        clique = entry // members.shape[1]
        if alive[clique]:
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


@njit()
def _one_pair(entry: int, link: np.ndarray, factors: Factors, chosen: np.ndarray, widest: int) -> bool:
    clique = entry // (widest + 1)
    return link[entry] < 0 and clique < len(chosen) and PAIR_TOGETHER <= factors.kinds[chosen[clique]] <= PAIR_APART


@njit()
def _whole(order: np.ndarray, widths: np.ndarray, separators: np.ndarray, count: int) -> np.ndarray:
    whole = np.zeros(count, np.bool_)
    for node in order[::-1]:
        whole[node] = True
        for slot in range(widths[node]):
            whole[node] &= whole[separators[node, slot]]
    return whole


@njit()
def _family(widths: np.ndarray, separators: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each bucket's children as a linked list, and whether one of them sends a message on several nodes."""
    first_child, next_sibling = np.full(len(widths), -1), np.full(len(widths), -1)
    wide_child = np.zeros(len(widths), np.bool_)
    for bucket, width in enumerate(widths):
        if width:
            parent = separators[bucket, width - 1]
            next_sibling[bucket], first_child[parent] = first_child[parent], bucket
            wide_child[parent] |= width > 1
    return first_child, next_sibling, wide_child


@njit()
def _fill_tables(
    made: EliminationOrder,
    factors: Factors,
    chosen: np.ndarray,
    bucket_of: np.ndarray,
    labels: np.ndarray,
    n_clusters: int,
) -> None:
    tables, digits = made.tables, np.empty(made.separators.shape[1] + 1, np.int64)
    for factor, bucket in zip(chosen, bucket_of):  # noqa: B905 (numba has no strict=)
        width, penalty = made.widths[bucket], factors.penalties[factor]
        digits[width] = made.nodes[bucket]
        for slot in range(width):
            digits[slot] = made.nodes[made.separators[bucket, slot]]
        for entry in range(made.table_starts[bucket], made.table_starts[bucket + 1]):
            if tables[entry] < np.inf and is_broken(factors, factor, labels):
                tables[entry] += penalty
            _count_up(labels, digits, width + 1, n_clusters)


@njit(inline="always")
def _count_up(labels: np.ndarray, digits: np.ndarray, width: int, n_clusters: int) -> None:
    """Step to the next labelling of the first `width` digits. After the last, all are 0 again."""
    for slot in range(width - 1, -1, -1):
        labels[digits[slot]] += 1
        if labels[digits[slot]] < n_clusters:
            break
        labels[digits[slot]] = 0


@njit(nogil=True)
def eliminate(
    made: EliminationOrder, factors: Factors, buckets: np.ndarray, cost: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Solve the components that `buckets` make up; `cost` has a row for each of those.

    Returns their labels, and the least cost of each component at its last bucket (0 at the others).
    """
    n_clusters, starts = cost.shape[1], made.message_starts
    messages, best = np.empty(starts[-1]), np.empty(starts[-1], np.int32)
    labels = np.zeros(len(made.nodes), np.int64)
    own, total = np.empty(n_clusters), np.empty(n_clusters)
    for row, bucket in enumerate(buckets):
        own[:] = cost[row]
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

    values = np.zeros(len(buckets))
    for row in range(len(buckets) - 1, -1, -1):
        bucket = buckets[row]
        labels[bucket] = best[_place(made, bucket, labels, n_clusters)]
        if made.widths[bucket] == 0:
            values[row] = messages[starts[bucket]]
    return labels[buckets], values


@njit(inline="always")
def _place(made: EliminationOrder, bucket: int, labels: np.ndarray, n_clusters: int) -> int:
    place = 0
    for slot in range(made.widths[bucket]):
        place = place * n_clusters + labels[made.separators[bucket, slot]]
    return made.message_starts[bucket] + place


@njit()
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
