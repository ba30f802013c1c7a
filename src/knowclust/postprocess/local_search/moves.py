"""What a move or a swap costs, and making it. A plain move is a swap whose partner is nobody, the last node."""

import numpy as np

from knowclust.compiled import inlined
from knowclust.postprocess.local_search.imbalance import inertia_change, move_cost
from knowclust.postprocess.local_search.state import (
    BEST,
    EVERY_CLUSTER,
    FEWEST_BROKEN,
    GAP,
    HIGH,
    LOW,
    N_BROKEN,
    N_CHANGED,
    OVER,
    PAID,
    PENALTY,
    PRICE,
    SEVERAL,
    UNDER,
    VALUE,
    WORK,
    Links,
    Rows,
    State,
)
from knowclust.postprocess.local_search.tallies import tally, total_change
from knowclust.postprocess.structured.factors import PAIR_APART, SUPPORT, Factors, is_broken, lacking_support

_STEP = 0.15  # in nodes: what breaking a hard row costs beyond its excess, so that a tiny excess matters too
_NOTHING = 1e-9  # in nodes: what rounding may leave of a total whose members have all gone


@inlined
def table_change(table: np.ndarray, node: int, source: int, target: int) -> float:
    return table[node, target] - table[node, source] if table.shape[1] > 1 else 0.0


@inlined
def features_change(state: State, node: int, partner: int, source: int, target: int) -> float:
    if state.compact:
        return inertia_change(state.features, state.sums, node, partner, source, target)
    return move_cost(state.features, state.sums, node, partner, source, target)


@inlined
def member(state: State, cluster: int, place: int) -> int:
    return state.members[state.firsts[cluster] + place]


@inlined
def lay_out_members(state: State) -> None:
    """Fill State.members from the labels and places, with room for each cluster to grow."""
    spare = len(state.labels) // len(state.sizes) + 8
    for cluster in range(len(state.sizes)):
        state.firsts[cluster + 1] = state.firsts[cluster] + 2 * state.sizes[cluster] + spare
    for node in range(len(state.labels)):
        state.members[state.firsts[state.labels[node]] + state.places[node]] = node


@inlined
def _gap_depth(numbers: np.ndarray, row: int, value: float) -> float:
    """How far a value is from the nearer end of its row's gap. Outside the gap, not positive."""
    return min(value, numbers[row, GAP] - value) if value > _NOTHING else 0.0


@inlined
def row_energy(numbers: np.ndarray, row: int, value: float) -> float:
    """The penalty, and the price of the room that is left unused. Never negative."""
    low, high, price = numbers[row, LOW], numbers[row, HIGH], numbers[row, PRICE]
    inside = min(max(value, low), high)
    energy = 0.0 if price == 0 else price * ((high if price > 0 else low) - inside)
    if value != inside:
        step = _STEP if numbers[row, PENALTY] == np.inf else 0.0
        energy += numbers[row, OVER if value > high else UNDER] * (abs(value - inside) + step)
    elif _NOTHING < value < numbers[row, GAP]:
        depth = _gap_depth(numbers, row, value)
        if numbers[row, PENALTY] == np.inf:
            energy += numbers[row, UNDER] * (depth + _STEP)
        else:
            energy += numbers[row, PENALTY] * depth
    return energy


@inlined
def row_excess(numbers: np.ndarray, row: int) -> float:
    value = numbers[row, VALUE]
    return max(value - numbers[row, HIGH], numbers[row, LOW] - value, _gap_depth(numbers, row, value), 0.0)


@inlined
def factor_excess(state: State, factors: Factors, links: Links, factor: int) -> float:
    """By how much a factor is broken. For a large one this counts nodes, so that each move towards it gains."""
    row, counts, first = links.counted[factor, 0], state.counts, factors.starts[factor]
    if row < 0 and factors.kinds[factor] == SUPPORT:
        return float(max(lacking_support(factors, factor, state.labels), 0))
    if row < 0:
        return 1.0 if is_broken(factors, factor, state.labels) else 0.0
    if factors.kinds[factor] == SUPPORT:
        return max(factors.amounts[first] - counts[row, state.labels[factors.nodes[first]]], 0.0)
    n_clusters, touched = counts.shape[1], 0
    for cluster in range(n_clusters):
        touched += counts[row, cluster] > 0
    outside, last = 0, n_clusters - 1
    for _ in range(touched - links.counted[factor, 2]):  # the members of the smallest parts must leave
        smallest = 1 << 62
        for cluster in range(n_clusters):
            key = counts[row, cluster] * n_clusters + cluster
            if last < key < smallest:
                smallest = key
        outside, last = outside + smallest // n_clusters, smallest
    return float(max(outside, links.counted[factor, 1] - touched))


@inlined
def possible_saving(state: State, links: Links, node: int) -> float:
    """The most that moving a node can save in the penalties that State.table leaves out."""
    total = 0.0
    for entry in range(links.starts[node], links.starts[node + 1]):
        total += state.penalties[links.others[entry, 0]] * state.excess[links.others[entry, 0]]
    return total


@inlined
def _relabel(state: State, links: Links, node: int, source: int, target: int) -> None:
    if node == len(state.labels):
        return
    state.labels[node] = target
    for entry in range(links.starts[node], links.starts[node + 1] if len(state.counts) else 0):
        row = links.counted[links.others[entry, 0], 0]
        if row >= 0:
            state.counts[row, source] -= links.others[entry, 1]
            state.counts[row, target] += links.others[entry, 1]


@inlined
def rows_change(state: State, rows: Rows, node: int, partner: int, source: int, target: int, make: bool) -> float:
    """The change in the rows' energy. If `make`, their values change too."""
    numbers, total = rows.numbers, 0.0
    for side in range(2):
        own, other = (source, target) if side else (target, source)
        for term in range(rows.starts[own], rows.starts[own + 1]):
            row, quantity = rows.terms[term, 0], rows.terms[term, 1]
            change = rows.weights[node, quantity] - rows.weights[partner, quantity]
            if len(rows.scores) and rows.columns[quantity] >= 0:
                entering, leaving = (partner, node) if side else (node, partner)
                change = total_change(rows, rows.columns[quantity], own, entering, leaving) * (1 - 2 * side)
                starts, column = rows.value_starts, rows.columns[quantity]
                state.counters[WORK] += 2 * max(starts[column, node + 1] - starts[column, node], 1)
            shared = rows.terms[term, 2] == other
            if rows.terms[term, 2] == SEVERAL:
                for theirs in range(rows.starts[other], rows.starts[other + 1]):
                    shared |= rows.terms[theirs, 0] == row
            if rows.terms[term, 2] == EVERY_CLUSTER:
                quantity, shared = quantity + other - own, True
                change -= rows.weights[node, quantity] - rows.weights[partner, quantity]
            if change == 0 or (shared and side):
                continue
            change *= (rows.factors[term, 0] - shared * rows.factors[term, 1]) * (1 - 2 * side)
            value = numbers[row, VALUE]
            total += row_energy(numbers, row, value + change) - row_energy(numbers, row, value)
            if make:
                before = row_excess(numbers, row)
                numbers[row, VALUE] = value + change
                note(state, len(state.penalties) + row, numbers[row, PENALTY], before, row_excess(numbers, row))
        state.counters[WORK] += rows.starts[own + 1] - rows.starts[own]
    return total


@inlined
def factors_change(
    state: State, factors: Factors, links: Links, node: int, partner: int, source: int, target: int, make: bool
) -> float:
    """The change in the penalties that State.table leaves out. If `make`, the labels and the excesses change too."""
    _relabel(state, links, node, source, target)
    _relabel(state, links, partner, target, source)
    state.counters[WORK] += 1
    total, stamp = 0.0, state.counters[WORK]
    for side in range(2):
        own = partner if side else node
        for entry in range(links.starts[own], links.starts[own + 1]):
            factor = links.others[entry, 0]
            if state.seen[factor] != stamp:
                state.seen[factor] = stamp
                excess = factor_excess(state, factors, links, factor)
                total += state.penalties[factor] * (excess - state.excess[factor])
                if make:
                    note(state, factor, factors.penalties[factor], state.excess[factor], excess)
                    state.excess[factor] = excess
        state.counters[WORK] += 3 * (links.starts[own + 1] - links.starts[own])
    if not make:
        _relabel(state, links, node, target, source)
        _relabel(state, links, partner, source, target)
    return total


@inlined
def mutual_pairs(state: State, factors: Factors, links: Links, node: int, partner: int) -> float:
    """What State.table gets wrong about a swap: a pair of these two nodes stays as it is."""
    total = 0.0
    for entry in range(links.pair_starts[node], links.pair_starts[node + 1]):
        if links.pairs[entry, 1] == partner:
            factor = links.pairs[entry, 0]
            total += state.penalties[factor] * (-2 if factors.kinds[factor] == PAIR_APART else 2)
    state.counters[WORK] += (links.pair_starts[node + 1] - links.pair_starts[node]) // 4
    return total


@inlined
def note(state: State, demand: int, penalty: float, before: float, after: float) -> None:
    """Keep the amount paid and the list of broken hard demands up to date."""
    if penalty < np.inf:
        state.totals[PAID] += penalty * (after - before)
    elif after > 0 and before == 0:
        state.broken[state.counters[N_BROKEN]], state.broken_places[demand] = demand, state.counters[N_BROKEN]
        state.counters[N_BROKEN] += 1
    elif after == 0 and before > 0:
        state.counters[N_BROKEN] -= 1
        last, place = state.broken[state.counters[N_BROKEN]], state.broken_places[demand]
        state.broken[place], state.broken_places[last] = last, place


@inlined
def update_load(state: State, rows: Rows, cluster: int) -> None:
    load = 0.0
    for term in range(rows.starts[cluster], rows.starts[cluster + 1]):
        load += row_energy(rows.numbers, rows.terms[term, 0], rows.numbers[rows.terms[term, 0], VALUE])
    state.load[cluster] = load


@inlined
def _transfer(state: State, factors: Factors, links: Links, node: int, source: int, target: int) -> None:
    """Move a node, but for its rows and its factors other than pairs."""
    state.labels[node] = target
    state.totals[PAID] += table_change(state.cost, node, source, target)
    state.sizes[source] -= 1
    last = member(state, source, state.sizes[source])
    state.members[state.firsts[source] + state.places[node]], state.places[last] = last, state.places[node]
    state.members[state.firsts[target] + state.sizes[target]], state.places[node] = node, state.sizes[target]
    state.sizes[target] += 1
    if state.firsts[target] + state.sizes[target] == state.firsts[target + 1]:
        lay_out_members(state)
    for column in range(state.sums.shape[1]):
        state.sums[source, column] -= state.features[node, column]
        state.sums[target, column] += state.features[node, column]
    for entry in range(links.pair_starts[node], links.pair_starts[node + 1]):
        factor, other = links.pairs[entry, 0], links.pairs[entry, 1]
        apart = factors.kinds[factor] == PAIR_APART
        penalty = state.penalties[factor] if apart else -state.penalties[factor]
        state.table[other, source] -= penalty
        state.table[other, target] += penalty
        excess = 1.0 if (state.labels[other] == target) == apart else 0.0
        note(state, factor, factors.penalties[factor], state.excess[factor], excess)
        state.excess[factor] = excess
    state.counters[WORK] += 4 + 2 * (links.pair_starts[node + 1] - links.pair_starts[node])
    if state.counters[N_CHANGED] < len(state.changed):
        state.changed[state.counters[N_CHANGED]] = node
        state.counters[N_CHANGED] += 1


@inlined
def make_move(state: State, factors: Factors, links: Links, rows: Rows, node: int, partner: int, target: int) -> None:
    source = state.labels[node]
    state.totals[PAID] += features_change(state, node, partner, source, target)
    for side in range(1 + (partner < len(state.labels))):
        own, origin, destination = (partner, target, source) if side else (node, source, target)
        _transfer(state, factors, links, own, origin, destination)
    factors_change(state, factors, links, node, partner, source, target, True)
    rows_change(state, rows, node, partner, source, target, True)
    for side in range(4 if len(rows.scores) else 0):  # both leave first, so that the counts always have room
        tally(rows, partner if side & 1 else node, target if 0 < side < 3 else source, 1 if side > 1 else -1)
    update_load(state, rows, source)
    update_load(state, rows, target)
    keep_if_best(state)


@inlined
def keep_if_best(state: State) -> None:
    """Until there are valid labels, the best are those that break the fewest demands."""
    counters = state.counters
    if counters[N_BROKEN] == 0 and state.totals[PAID] < state.totals[BEST]:
        state.totals[BEST] = state.totals[PAID]
    elif counters[N_BROKEN] >= counters[FEWEST_BROKEN]:
        return
    overflowed = counters[N_CHANGED] == len(state.changed)
    for place in range(counters[N_CHANGED]):
        node = place if overflowed else state.changed[place]
        state.best[node] = state.labels[node]
    counters[N_CHANGED], counters[FEWEST_BROKEN] = 0, counters[N_BROKEN]
