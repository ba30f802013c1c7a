"""Simulated annealing on moves and swaps, with penalties that rise while a hard demand stays broken."""

from typing import NamedTuple

import numpy as np

from knowclust.compiled import in_place, inlined
from knowclust.postprocess.local_search.moves import (
    factor_excess,
    factors_change,
    features_change,
    keep_if_best,
    lay_out_members,
    make_move,
    member,
    mutual_pairs,
    note,
    possible_saving,
    row_excess,
    rows_change,
    table_change,
    update_load,
)
from knowclust.postprocess.local_search.pieces import Map, bordering_cluster, may_join, pieces_change, pieces_energy
from knowclust.postprocess.local_search.state import (
    EVERY_CLUSTER,
    HIGH,
    N_BROKEN,
    N_CHANGED,
    OVER,
    PENALTY,
    UNDER,
    VALUE,
    WORK,
    Links,
    Rows,
    State,
)
from knowclust.postprocess.structured.factors import PAIR_APART, PAIR_TOGETHER, Factors, named_cluster

_PARTNERS = 24  # tried for each move that is not made alone
_FOCUS = 0.25  # the share of proposals that are aimed at a broken demand
_ANYWHERE = 0.05  # the share of proposals that ignore a node's short list of candidates
_DECAY_STEP = 0.05  # lowering every penalty is slow, so it waits until this much is due


class PenaltySchedule(NamedTuple):
    """How the penalties of the hard demands change after an epoch."""

    lowest: float
    growth: float  # as a share
    largest_rise: float  # penalties that grow without a limit leave the temperature far behind, and freeze the search
    decay: float


@in_place
def restart(state: State, factors: Factors, links: Links, rows: Rows) -> None:
    """Work out the state from its labels. The caller has set the sums, the rows' values and the costs paid."""
    state.counters[N_BROKEN], state.counters[N_CHANGED] = 0, len(state.changed)
    for node in range(len(state.labels)):
        cluster = state.labels[node]
        state.places[node] = state.sizes[cluster]
        state.sizes[cluster] += 1
        for entry in range(links.starts[node], links.starts[node + 1]):
            row = links.counted[links.others[entry, 0], 0]
            if row >= 0:
                state.counts[row, cluster] += links.others[entry, 1]
    lay_out_members(state)
    for factor in range(len(state.penalties)):
        state.excess[factor] = factor_excess(state, factors, links, factor)
        note(state, factor, factors.penalties[factor], 0.0, state.excess[factor])
        _add_to_table(state, factors, factor, state.penalties[factor])
    for row in range(len(rows.numbers)):
        note(state, len(state.penalties) + row, rows.numbers[row, PENALTY], 0.0, row_excess(rows.numbers, row))
    keep_if_best(state)


@in_place
def anneal(
    state: State,
    factors: Factors,
    links: Links,
    rows: Rows,
    places: Map | None,
    temperatures: np.ndarray,
    period: int,
    schedule: PenaltySchedule,
    tolerated: float,
    until_valid: bool,
) -> None:
    """An epoch of `period` work at each temperature. After each, the penalties of the broken hard demands grow.

    All penalties decay after an epoch in which no more than `tolerated` demands were broken at some moment.
    Without `places`, numba leaves out all the code for them.
    """
    counters, due = state.counters, 0.0
    for temperature in temperatures:
        for cluster in range(len(state.sizes)):
            update_load(state, rows, cluster)
        end, fewest = counters[WORK] + period, counters[N_BROKEN]
        while counters[WORK] < end:
            _propose(state, factors, links, rows, places, temperature)
            fewest = min(fewest, counters[N_BROKEN])
            if until_valid and fewest == 0:
                return
        for place in range(counters[N_BROKEN]):
            _raise_penalty(state, factors, rows, state.broken[place], schedule.growth, schedule.largest_rise)
        counters[WORK] += counters[N_BROKEN] + len(rows.terms)
        due += schedule.decay * (fewest <= tolerated)
        if due >= _DECAY_STEP:
            _lower_penalties(state, factors, rows, np.exp(-due), schedule.lowest)
            due = 0.0
    _lower_penalties(state, factors, rows, np.exp(-due), schedule.lowest)


@inlined
def _uniform(state: State) -> float:
    """From 0 up to 1, by xorshift*."""
    bits = state.random[0]
    bits ^= bits >> np.uint64(12)
    bits ^= bits << np.uint64(25)
    bits ^= bits >> np.uint64(27)
    state.random[0] = bits
    return np.int64((bits * np.uint64(0x2545F4914F6CDD1D)) >> np.uint64(11)) * 2.0**-53


@inlined
def _early(state: State, count: int) -> int:
    """A position below `count`: any, or mostly one of the first."""
    chance = _uniform(state)
    return int(count * _uniform(state) * (1.0 if chance > 0.7 else chance * chance * chance * 2.9))


@inlined
def _any_node(state: State, factors: Factors, factor: int) -> int:
    first = factors.starts[factor]
    return factors.nodes[first + int((factors.starts[factor + 1] - first) * _uniform(state))]


@inlined
def _candidate(state: State, node: int) -> int:
    """Without a table: the cluster of one of the node's neighbours or, now and then, any."""
    if state.ranked.shape[1] and _uniform(state) > _ANYWHERE:
        return state.labels[state.ranked[node, int(state.ranked.shape[1] * _uniform(state))]]
    return int(len(state.sizes) * _uniform(state))


@inlined
def _choose(state: State, factors: Factors, links: Links, rows: Rows) -> tuple[int, int]:
    """A node and a cluster for it. Cheap choices come more often, and so do those that may mend or keep a demand."""
    n_nodes, n_clusters = len(state.labels), len(state.sizes)
    has_table = state.cost.shape[1] == n_clusters
    is_even = not has_table or _uniform(state) < 0.6
    node = int(n_nodes * _uniform(state)) if is_even else state.by_regret[_early(state, n_nodes)]
    if state.counters[N_BROKEN] and _uniform(state) < _FOCUS:
        demand = state.broken[int(state.counters[N_BROKEN] * _uniform(state))]
        if demand < len(state.penalties):
            node = _any_node(state, factors, demand)
            beside = state.labels[_any_node(state, factors, demand)]
            if beside != state.labels[node]:
                return node, beside
            if has_table:
                return node, int(n_clusters * _uniform(state))
            return node, named_cluster(factors, demand, _candidate(state, node))
        ends = demand - len(state.penalties)
        n_ends = 1
        while n_ends < rows.clusters.shape[1] and rows.clusters[ends, n_ends] >= 0:
            n_ends += 1
        cluster = rows.clusters[ends, n_ends - 1 - int(n_ends * _uniform(state)) if n_ends > 1 else 0]
        if cluster == EVERY_CLUSTER:  # too many have moved, so this node may go back
            first = rows.terms[rows.starts[1] - len(rows.numbers) + ends, 1]
            cluster = 0
            for other in range(n_clusters):
                if rows.weights[node, first + other] > rows.weights[node, first + cluster]:
                    cluster = other
            return node, cluster
        if not state.sizes[cluster] or _uniform(state) < 0.5:
            return node, cluster
        node = member(state, cluster, int(state.sizes[cluster] * _uniform(state)))
    first, n_factors = links.starts[node], links.starts[node + 1] - links.starts[node]
    if n_factors and _uniform(state) < _FOCUS:
        beside = state.labels[_any_node(state, factors, links.others[first + int(n_factors * _uniform(state)), 0])]
        if beside != state.labels[node]:
            return node, beside
    if not has_table:
        return node, _candidate(state, node)
    rank = _early(state, n_clusters - 1)
    target = state.ranked[node, rank]
    return node, state.ranked[node, rank + 1] if target == state.labels[node] else target


@inlined
def _propose(state: State, factors: Factors, links: Links, rows: Rows, places: Map | None, temperature: float) -> None:
    state.counters[WORK] += 8
    node, target = _choose(state, factors, links, rows)
    if places is not None and _uniform(state) > (_ANYWHERE if places.is_strict else _FOCUS):
        target = bordering_cluster(places, node, _uniform(state))
    source, nobody = state.labels[node], len(state.labels)
    own = table_change(state.table, node, source, target)
    if source == target or own == np.inf:
        return
    allowed = -temperature * np.log(1 - _uniform(state))
    # Most proposals cost more than all that they could save, which shows without a full evaluation.
    reach = allowed + state.load[source] + state.load[target] + possible_saving(state, links, node)
    state.counters[WORK] += (links.starts[node + 1] - links.starts[node]) // 2
    has_features = state.sums.shape[1] > 0
    if own > reach and not has_features:
        return
    regained = 0.0
    if places is not None:
        regained = pieces_energy(state, rows, places, source) + pieces_energy(state, rows, places, target)
    size = state.sizes[target]
    n_partners = min(size, _PARTNERS) if len(rows.numbers) or has_features else 0
    place = int(size * _uniform(state))
    for attempt in range(n_partners + 1):
        partner, change = nobody, own
        if attempt:
            place = place + 1 if place + 1 < size else 0
            partner = member(state, target, place)
            if places is not None and state.sizes[source] > 1 and not may_join(places, partner, source):
                state.counters[WORK] += 2
                continue
            change += table_change(state.table, partner, target, source)
        change += features_change(state, node, partner, source, target)
        state.counters[WORK] += 1 + state.sums.shape[1] // 2
        if change > reach:
            continue
        change += rows_change(state, rows, node, partner, source, target, False)
        if change > reach - state.load[source] - state.load[target] + regained:
            continue
        if attempt:
            change += mutual_pairs(state, factors, links, node, partner)
        if len(links.others):
            change += factors_change(state, factors, links, node, partner, source, target, False)
        if places is not None and change <= allowed + regained:
            change += pieces_change(state, rows, places, node, partner, source, target, False)
        if change <= allowed:
            if places is not None:
                pieces_change(state, rows, places, node, partner, source, target, True)
            make_move(state, factors, links, rows, node, partner, target)
            return


@inlined
def _add_to_table(state: State, factors: Factors, factor: int, penalty: float) -> None:
    kind, first = factors.kinds[factor], factors.starts[factor]
    is_pair = (kind == PAIR_APART) | (kind == PAIR_TOGETHER)  # a tuple would be built on every call
    if is_pair and state.table.shape[1] == len(state.sizes):
        one, other = factors.nodes[first], factors.nodes[first + 1]
        state.table[one, state.labels[other]] += penalty if kind == PAIR_APART else -penalty
        state.table[other, state.labels[one]] += penalty if kind == PAIR_APART else -penalty


@inlined
def _raise_penalty(state: State, factors: Factors, rows: Rows, demand: int, growth: float, largest_rise: float) -> None:
    if demand >= len(state.penalties):
        row = demand - len(state.penalties)
        side = OVER if rows.numbers[row, VALUE] > rows.numbers[row, HIGH] else UNDER  # also in a gap
        rows.numbers[row, side] += min(growth * rows.numbers[row, side], largest_rise)
    else:
        rise = min(growth * state.penalties[demand], largest_rise)
        _add_to_table(state, factors, demand, rise)
        state.penalties[demand] += rise


@inlined
def _lower_penalties(state: State, factors: Factors, rows: Rows, share: float, lowest: float) -> None:
    for factor in range(len(state.penalties)):
        if factors.penalties[factor] == np.inf:
            penalty = max(state.penalties[factor] * share, lowest)
            _add_to_table(state, factors, factor, penalty - state.penalties[factor])
            state.penalties[factor] = penalty
    for row in range(len(rows.numbers)):
        for side in range(OVER, UNDER + 1 if rows.numbers[row, PENALTY] == np.inf else 0):
            rows.numbers[row, side] = max(rows.numbers[row, side] * share, lowest)
    state.counters[WORK] += len(state.penalties) + len(rows.numbers)
