"""Rough prices on the totals, from the Lagrangian dual with a soft minimum. They only guide the search."""

import numpy as np
from scipy.optimize import minimize

from knowclust.compiled import in_place
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.local_search.state import HIGH, LOW, PENALTY, PRICE, Rows

_WORK, _FEWEST_STEPS, _MOST_STEPS = 4e7, 15, 100  # for each softness, in entries of the cost table
_SAMPLE_A_CLUSTER = 2000  # nodes; enough for every softness but the last
_HIGHEST_PRICE = 100  # times the scale of the costs; without a limit, totals that cannot hold would have no optimum


def cluster_prices(rows: Rows, prices: np.ndarray) -> np.ndarray:
    """What a unit of each quantity costs in each cluster: quantities x clusters."""
    table = np.zeros((rows.weights.shape[1], len(rows.starts) - 1))
    np.add.at(table, (rows.terms[:, 1], _term_clusters(rows)), prices[rows.terms[:, 0]] * rows.factors[:, 0])
    return table


def row_values(rows: Rows, totals: np.ndarray) -> np.ndarray:
    """The value of each row, from the totals of each quantity in each cluster."""
    terms = totals[rows.terms[:, 1], _term_clusters(rows)] * rows.factors[:, 0]
    return np.bincount(rows.terms[:, 0], terms, len(rows.numbers))


def _term_clusters(rows: Rows) -> np.ndarray:
    return np.repeat(np.arange(len(rows.starts) - 1), np.diff(rows.starts))


def update_prices(
    rows: Rows, cost: np.ndarray, scale: float, softnesses: tuple[float, ...], deadline: Deadline
) -> None:
    """Improve the rows' prices for these costs. A price is positive at an upper bound, and negative at a lower one."""
    numbers = rows.numbers
    if not len(numbers) or deadline.expired:
        return
    bounds = np.concatenate([numbers[:, HIGH], -numbers[:, LOW]])
    is_bound = np.isfinite(bounds)
    bounds[~is_bound] = 0
    highest = np.tile(np.minimum(numbers[:, PENALTY] / scale, _HIGHEST_PRICE), 2) * is_bound

    def negative_dual(multipliers: np.ndarray, softness: float, stride: int) -> tuple[float, np.ndarray]:
        prices = cluster_prices(rows, np.subtract(*np.split(multipliers, 2)))
        totals, shares = np.zeros(prices.shape), np.empty(cost.shape[1])
        value = stride * _soft_choice(cost, 1 / scale, rows.weights, prices, softness, stride, totals, shares)
        values = row_values(rows, stride * totals)
        return multipliers @ bounds - value, bounds - np.concatenate([values, -values])

    def watch_the_clock(_: np.ndarray) -> None:
        if deadline.expired:
            raise StopIteration

    multipliers = np.clip(np.concatenate([numbers[:, PRICE], -numbers[:, PRICE]]) / scale, 0, highest)
    steps = int(np.clip(_WORK / cost.size, _FEWEST_STEPS, _MOST_STEPS))
    stride = max(len(cost) // (_SAMPLE_A_CLUSTER * cost.shape[1]), 1)
    for softness in softnesses:
        multipliers = minimize(
            negative_dual,
            multipliers,
            args=(softness, 1 if softness == softnesses[-1] else stride),
            jac=True,
            method="L-BFGS-B",
            bounds=np.column_stack([np.zeros(len(highest)), highest]),
            callback=watch_the_clock,
            options={"maxfun": steps, "gtol": 0.05},
        ).x
    numbers[:, PRICE] = scale * np.subtract(*np.split(multipliers, 2))


@in_place
def _soft_choice(
    cost: np.ndarray,
    unit: float,
    weights: np.ndarray,
    prices: np.ndarray,
    softness: float,
    stride: int,
    totals: np.ndarray,
    shares: np.ndarray,
) -> float:
    """The sum of the nodes' soft minima. Each node splits itself among its cheap clusters, and adds to `totals`."""
    n_nodes, n_clusters = cost.shape
    value = 0.0
    for node in range(0, n_nodes, stride):
        for cluster in range(n_clusters):
            shares[cluster] = cost[node, cluster] * unit
        for quantity in range(len(prices)):
            for cluster in range(n_clusters):
                shares[cluster] += weights[node, quantity] * prices[quantity, cluster]
        least, total = np.inf, 0.0
        for cluster in range(n_clusters):
            least = min(least, shares[cluster])
        for cluster in range(n_clusters):
            above = shares[cluster] - least
            shares[cluster] = np.exp(-above / softness) if above < 12 * softness else 0.0
            total += shares[cluster]
        value += least - softness * np.log(total)
        for cluster in range(n_clusters):
            for quantity in range(len(prices) if shares[cluster] else 0):
                totals[quantity, cluster] += weights[node, quantity] * shares[cluster] / total
    return value
