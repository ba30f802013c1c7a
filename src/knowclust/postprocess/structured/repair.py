"""A quick descent for local demands alone, whose labels often spare the exact solver an integer program."""

import numpy as np

from knowclust.compiled import in_place, inlined
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.structured.factors import Factors, is_broken

_MOST_SWEEPS = 3000
_MOST_VALID_VISITS = 5
_GROWTH = 1.25


def typical_step(cost: np.ndarray) -> float:
    """What it usually costs to move a node to its second cluster."""
    sample = np.sort(cost[:: max(1, len(cost) // 2000)], axis=1)[:, :2]
    steps = np.diff(sample[np.isfinite(sample).all(axis=1)], axis=1)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 1.0


def repair(factors: Factors, cost: np.ndarray, labels: np.ndarray, deadline: Deadline) -> np.ndarray | None:
    """Move nodes to their best clusters, while the penalty for each hard demand grows as long as it stays broken."""
    labels, hard = labels.copy(), np.isinf(factors.penalties)
    step = typical_step(cost)
    penalties = np.where(hard, step / 4, factors.penalties)
    order = np.argsort(factors.nodes, kind="stable")
    factors_of = np.repeat(np.arange(len(penalties)), np.diff(factors.starts))[order]
    starts = np.searchsorted(factors.nodes[order], np.arange(len(cost) + 1))
    unsettled, broken = np.ones(len(cost), bool), np.zeros(len(penalties), bool)
    best, least, visits = None, np.inf, 0
    for _ in range(_MOST_SWEEPS):
        if deadline.expired or visits == _MOST_VALID_VISITS:
            break
        _sweep(factors, cost, penalties, starts, factors_of, labels, np.flatnonzero(unsettled), unsettled, broken)
        price = cost[np.arange(len(cost)), labels].sum() + factors.penalties[broken].sum()
        if price < least:
            best, least = labels.copy(), price
        if price == np.inf:
            penalties[broken & hard] = np.minimum(penalties[broken & hard] * _GROWTH + step / 16, step * 1e12)
        elif not unsettled.any():
            # Lower penalties let the search leave this optimum for a nearby one.
            penalties[hard], unsettled[:] = penalties[hard] * 0.7, True
            visits += 1
    return best


@in_place
def _sweep(
    factors: Factors,
    cost: np.ndarray,
    penalties: np.ndarray,
    starts: np.ndarray,
    factors_of: np.ndarray,
    labels: np.ndarray,
    nodes: np.ndarray,
    unsettled: np.ndarray,
    broken: np.ndarray,
) -> None:
    for node in nodes:
        own = factors_of[starts[node] : starts[node + 1]]
        before, chosen, least = labels[node], labels[node], np.inf
        for shift in range(cost.shape[1]):  # from the present cluster, which so wins a tie
            labels[node] = (before + shift) % cost.shape[1]
            total = cost[node, labels[node]]
            for factor in own:
                if total >= least:
                    break
                if is_broken(factors, factor, labels):
                    total += penalties[factor]
            if total < least:
                chosen, least = labels[node], total
        labels[node] = chosen
        if chosen != before:
            for factor in own:
                _unsettle(factors, factor, unsettled)
        unsettled[node] = False
    for factor in range(len(penalties)):
        broken[factor] = is_broken(factors, factor, labels)
        if broken[factor] and factors.penalties[factor] == np.inf:
            _unsettle(factors, factor, unsettled)


@inlined
def _unsettle(factors: Factors, factor: int, unsettled: np.ndarray) -> None:
    for position in range(factors.starts[factor], factors.starts[factor + 1]):
        unsettled[factors.nodes[position]] = True
