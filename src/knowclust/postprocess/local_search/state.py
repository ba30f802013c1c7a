"""A problem and the search's place in it, as flat arrays for compiled code.

A demand is a factor, which concerns a few nodes, or a row, which bounds a total. The search minimises an energy: the
costs with the rows' prices folded in, plus a penalty for each broken demand. A soft demand's penalty is the user's. A
hard one's is infinite in the problem, and finite in the search, which adapts it.

For a blank cost table nothing here has an entry for each node and cluster. The tables then have one column, which
stands for every cluster, and pairs and Supports are tested like other factors.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knowclust.constraints.moves import Stays
from knowclust.constraints.parts import LocalPart
from knowclust.constraints.span import GroupSpan
from knowclust.constraints.totals import Totals
from knowclust.constraints.value_counts import ValueCounts, entries
from knowclust.postprocess.structured.factors import PAIR_APART, PAIR_TOGETHER, SUPPORT, Factors, flatten

# Columns of Rows.numbers. OVER and UNDER are the penalties for each unit past a bound.
# Values between 0 and GAP are broken too, and pay the penalty UNDER for each unit to the nearer of the two.
VALUE, LOW, HIGH, PRICE, OVER, UNDER, PENALTY, GAP = range(8)
# Entries of State.totals, and of State.counters.
PAID, BEST = range(2)
N_BROKEN, N_CHANGED, WORK, FEWEST_BROKEN = range(4)
SEVERAL = -2  # in place of a row's other cluster, if it sums more than two
EVERY_CLUSTER = -3  # likewise, if it has a quantity for each cluster; those follow each other
_DRIFT = 1e-11  # how far rounding may take a running total, as a share of its bound and of 100 nodes


class Rows(NamedTuple):
    """The totals, in units of a typical node's weight. Each cluster lists its terms."""

    weights: np.ndarray  # (nodes + 1) x quantities; the last node is nobody, the partner in a plain move
    numbers: np.ndarray  # rows x the columns above
    clusters: np.ndarray  # rows x 2 or more, filled up with -1
    starts: np.ndarray  # cluster h has the terms starts[h]:starts[h + 1]
    terms: np.ndarray  # terms x 3: the row, the quantity, and the row's other cluster
    factors: np.ndarray  # terms x 2: of this cluster's total, and of the other's
    columns: np.ndarray  # for each quantity, its column of values, or -1 if it is a sum of weights
    # The rest is for the ValueCounts parts, each of which is a column. The values of all columns are numbered together.
    value_starts: np.ndarray  # columns x (nodes + 2): where each node's `values` begin
    values: np.ndarray  # entries x 2: a value, and how many of the node's points have it
    scores: np.ndarray  # columns x counts
    cells: np.ndarray  # a hash table, slots x 2: a key for the value and the cluster, and the count, which is 0 if free


class Links(NamedTuple):
    """Each node's factors. Pairs are kept apart, since their penalties are folded into State.table."""

    pair_starts: np.ndarray
    pairs: np.ndarray  # entries x 2: the factor and its other node
    starts: np.ndarray
    others: np.ndarray  # entries x 2: the factor, and what the node adds to its counts
    counted: np.ndarray  # factors x 3: the row of State.counts or -1, and a span's fewest and most clusters


class State(NamedTuple):
    cost: np.ndarray  # nodes x clusters
    table: np.ndarray  # the same with prices, and with the penalties of the pairs that each choice would break
    ranked: np.ndarray  # each node's clusters, cheapest first; without a table, nodes whose clusters it tries first
    by_regret: np.ndarray  # the nodes, those nearest to a tie first
    features: np.ndarray  # (nodes + 1) x columns, for the imbalance or the squared distances
    sums: np.ndarray
    compact: bool  # which of those; for the distances, the last feature is the node's number of points
    labels: np.ndarray
    members: np.ndarray  # cluster h has the `sizes[h]` nodes from firsts[h] on, and room until firsts[h + 1]
    firsts: np.ndarray
    places: np.ndarray  # where each node stands among those of its cluster
    sizes: np.ndarray
    counts: np.ndarray  # for a Support or a span, how much of it each cluster holds
    excess: np.ndarray  # by how much each factor is broken
    penalties: np.ndarray  # of each factor, at present
    load: np.ndarray  # the energy of each cluster's rows: the most that a move can save there
    broken: np.ndarray  # the first N_BROKEN are the hard demands that are broken; rows are numbered after factors
    broken_places: np.ndarray  # where each demand stands in `broken`, or -1
    seen: np.ndarray  # for each factor, the WORK when it was last evaluated
    best: np.ndarray  # the cheapest valid labels so far
    changed: np.ndarray  # the nodes that have moved since then
    totals: np.ndarray
    counters: np.ndarray
    random: np.ndarray


def rows_of(
    parts: Sequence[Totals],
    counted: Sequence[ValueCounts],
    stays: Sequence[Stays],
    node_of: np.ndarray,
    n_clusters: int,
) -> Rows:
    n_nodes = int(node_of.max()) + 1
    quantities: dict[bytes, np.ndarray] = {}
    width = max([2, *(part.clusters.shape[1] for part in parts)])
    numbers, quantity = [np.empty((0, GAP + 1))], []
    clusters, factors = [np.empty((0, width), int)], [np.empty((0, width))]
    for part in parts:
        if (part.clusters.shape[1] > 2 and not part.is_plain_sum) or not len(part.low):
            continue  # the final check of the labels still sees it
        weight = np.abs(part.weights[part.weights != 0]).mean() if part.weights.any() else 1.0
        largest = np.abs(part.factors).max()
        quantities.setdefault(part.weights.tobytes(), part.weights / weight)
        unit, drift = weight * largest, 0 if part.is_soft else _DRIFT
        block = np.zeros((len(part.low), GAP + 1))
        block[:, LOW], block[:, HIGH] = _lowered(part.low / unit, drift), -_lowered(-part.high / unit, drift)
        block[:, PENALTY] = part.penalty * unit
        if part.gap is not None:
            block[:, GAP] = _lowered(part.gap / unit, drift)
        missing = [(0, 0), (0, width - part.clusters.shape[1])]
        numbers.append(block)
        clusters.append(np.pad(part.clusters, missing, constant_values=-1))
        factors.append(np.pad(part.factors / largest, missing))
        quantity += [list(quantities).index(part.weights.tobytes())] * len(block)
    scores = np.zeros((len(counted), len(node_of) + 1))
    for column, each in enumerate(counted):
        block = np.zeros((n_clusters, GAP + 1))
        scores[column], high = each.for_search(len(node_of))
        block[:, [LOW, HIGH, PENALTY]] = each.low, high, each.penalty
        block[each.n_clusters :, [LOW, HIGH]] = -np.inf, np.inf
        numbers.append(block)
        clusters.append(np.column_stack([np.arange(n_clusters), np.full((n_clusters, width - 1), -1)]))
        factors.append(np.tile(np.eye(1, width), (n_clusters, 1)))
        quantity += [len(quantities) + column] * n_clusters
    columns = np.maximum(np.arange(-len(quantities), len(counted)), -1)
    weights = np.zeros((n_nodes + 1, len(columns)))
    weights[:-1, : len(quantities)] = np.reshape(list(quantities.values()), (-1, n_nodes)).T
    ends, sides = np.ascontiguousarray(np.concatenate(clusters)), np.concatenate(factors)
    row, side = np.nonzero(ends >= 0)
    order = np.argsort(ends[row, side], kind="stable")
    row, side = row[order], side[order]
    other = (side == 0).astype(int)
    others = np.where((ends[row, 2:] >= 0).any(axis=1), SEVERAL, ends[row, other])
    terms = np.column_stack([row, np.array(quantity, int)[row], others])
    starts = np.searchsorted(ends[row, side], np.arange(n_clusters + 1))
    both_sides = np.column_stack([sides[row, side], sides[row, other]])
    value_starts, values, cells = _tallies(counted, node_of, n_nodes)
    tallies = value_starts, values, scores, cells
    rows = Rows(weights, np.concatenate(numbers), ends, starts, terms, both_sides, columns, *tallies)
    for kept in stays:
        rows = _with_stays(rows, kept, node_of)
    return rows


def _with_stays(rows: Rows, part: Stays, node_of: np.ndarray) -> Rows:
    """One more row. Each cluster gets a quantity: how many of a node's points were there before."""
    n_clusters = len(rows.starts) - 1
    weights, numbers = np.zeros((len(rows.weights), n_clusters)), np.zeros((1, GAP + 1))
    np.add.at(weights, (node_of[part.points], part.clusters), 1)
    numbers[0, [LOW, HIGH, PENALTY]] = part.low, np.inf, part.penalty
    terms = [(len(rows.numbers), len(rows.columns) + cluster, EVERY_CLUSTER) for cluster in range(n_clusters)]
    return rows._replace(
        weights=np.hstack([rows.weights, weights]),
        numbers=np.vstack([rows.numbers, numbers]),
        clusters=np.vstack([rows.clusters, np.full(rows.clusters.shape[1], EVERY_CLUSTER)]),
        starts=rows.starts + np.arange(n_clusters + 1),
        terms=np.ascontiguousarray(np.insert(rows.terms, rows.starts[1:], terms, axis=0)),
        factors=np.ascontiguousarray(np.insert(rows.factors, rows.starts[1:], [1.0, 0.0], axis=0)),
        columns=np.append(rows.columns, np.full(n_clusters, -1)),
    )


def _tallies(parts: Sequence[ValueCounts], node_of: np.ndarray, n_nodes: int) -> tuple[np.ndarray, ...]:
    starts, values = np.zeros((len(parts), n_nodes + 2), np.int64), np.empty((0, 2), np.int64)
    n_values = max([len(node_of), *(int(part.values.max()) + 1 for part in parts)])
    for column, part in enumerate(parts):
        points, held = entries(part.values)
        keys, amounts = np.unique(node_of[points] * n_values + held, return_counts=True)
        starts[column] = len(values) + np.searchsorted(keys // n_values, np.arange(n_nodes + 2))
        values = np.concatenate([values, np.column_stack([column * n_values + keys % n_values, amounts])])
    return starts, values, np.zeros((2 << len(values).bit_length(), 2), np.int64)


def _lowered(bounds: np.ndarray, drift: float) -> np.ndarray:
    return bounds - drift * (100 + np.abs(np.where(np.isfinite(bounds), bounds, 0)))


def links_of(parts: Sequence[LocalPart], n_nodes: int, n_clusters: int, has_table: bool) -> tuple[Factors, Links]:
    factors, firsts = flatten(parts, n_clusters)
    counted = np.full((len(factors.kinds), 3), -1)
    for part, first in zip(parts, firsts, strict=False):
        if isinstance(part, GroupSpan):
            counted[first, 1:] = part.low, min(part.high, n_clusters)
    is_span = counted[:, 1] >= 0
    has_counts = is_span | ((factors.kinds == SUPPORT) & has_table)
    counted[has_counts, 0] = np.arange(has_counts.sum())

    factor = np.repeat(np.arange(len(factors.kinds)), np.diff(factors.starts))
    position = np.arange(len(factor))
    is_first = position == factors.starts[factor]
    is_pair = np.isin(factors.kinds, (PAIR_APART, PAIR_TOGETHER))[factor] & has_table
    partner = factors.nodes[np.where(is_pair, position + np.where(is_first, 1, -1), 0)]
    amount = np.where(is_span[factor], 1, factors.amounts * ~is_first)  # a Support's first amount is its need

    def by_node(chosen: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        order = position[chosen][np.argsort(factors.nodes[chosen], kind="stable")]
        starts = np.searchsorted(factors.nodes[order], np.arange(n_nodes + 2))
        return starts, np.column_stack([factor[order], second[order]])

    return factors, Links(*by_node(is_pair, partner), *by_node(~is_pair, amount), counted)


def new_state(cost: np.ndarray, features: np.ndarray, compact: bool, links: Links, rows: Rows, seed: int) -> State:
    n_nodes, n_clusters, n_factors = len(cost), len(rows.starts) - 1, len(links.counted)
    return State(
        cost=cost,
        table=np.empty(cost.shape),
        ranked=np.empty(cost.shape, np.int32),
        by_regret=np.arange(n_nodes),
        features=np.vstack([features, np.zeros(features.shape[1])]),
        sums=np.zeros((n_clusters, features.shape[1])),
        compact=compact,
        labels=np.zeros(n_nodes, np.int64),
        members=np.empty(3 * n_nodes + 8 * n_clusters, np.int32),
        firsts=np.zeros(n_clusters + 1, np.int64),
        places=np.zeros(n_nodes, np.int64),
        sizes=np.zeros(n_clusters, np.int64),
        counts=np.zeros((int((links.counted[:, 0] >= 0).sum()), n_clusters), np.int64),
        excess=np.zeros(n_factors),
        penalties=np.zeros(n_factors),
        load=np.zeros(n_clusters),
        broken=np.zeros(n_factors + len(rows.numbers), np.int64),
        broken_places=np.zeros(n_factors + len(rows.numbers), np.int64),
        seen=np.zeros(n_factors, np.int64),
        best=np.zeros(n_nodes, np.int64),
        changed=np.zeros(n_nodes, np.int64),
        totals=np.array([0, np.inf]),
        counters=np.zeros(4, np.int64),
        random=np.random.SeedSequence(seed).generate_state(1, np.uint64) | np.uint64(1),
    )
