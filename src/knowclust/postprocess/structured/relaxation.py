"""The local demands, solved as far as elimination reaches. A demand is left aside until some solution breaks it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knowclust.compiled import in_place, inlined
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.parts import LocalPart
from knowclust.postprocess.structured import elimination
from knowclust.postprocess.structured.components import join, roots
from knowclust.postprocess.structured.factors import flatten

_FREE, _HARD = -1, -2


@dataclass(frozen=True, eq=False)
class PricedCost:
    """`base + weights @ prices`, without forming it."""

    base: np.ndarray  # nodes x clusters
    weights: np.ndarray  # nodes x quantities
    prices: np.ndarray  # quantities x clusters

    @classmethod
    def plain(cls, cost: np.ndarray) -> "PricedCost":
        return cls(cost, np.empty((len(cost), 0)), np.empty((0, cost.shape[1])))

    def rows(self, nodes: np.ndarray) -> np.ndarray:
        rows = np.empty((len(nodes), self.base.shape[1]))
        _price_rows(self.base, self.weights, self.prices, nodes, rows)
        return rows


@dataclass(frozen=True, eq=False)
class Relaxed:
    """The optimum without the demands of hard components, whose nodes take their cheapest clusters."""

    labels: np.ndarray
    values: np.ndarray  # for each node; those of a component add up to its least cost

    @property
    def value(self) -> float:
        return float(self.values.sum())


class Relaxation:
    """Active demands form components. One that elimination cannot take is hard."""

    def __init__(self, parts: Sequence[LocalPart], n_nodes: int, n_clusters: int) -> None:
        self.parts, self.n_clusters = parts, n_clusters
        self.factors, self._firsts = flatten(parts, n_clusters)
        self.active = np.zeros(self._firsts[-1], bool)
        self.first_nodes = self.factors.nodes[self.factors.starts[:-1]]
        self.component = np.arange(n_nodes)
        self._plans: dict[int, tuple[elimination.EliminationOrder, np.ndarray]] = {}  # with the buckets in use
        self._plan_of = np.full(n_nodes, _FREE)

    @property
    def hard(self) -> np.ndarray:
        return self._plan_of == _HARD

    def solve(self, cost: PricedCost) -> Relaxed:
        relaxed = Relaxed(np.empty(len(cost.base), np.int64), np.empty(len(cost.base)))
        _choose_cheapest(cost.base, cost.weights, cost.prices, relaxed.labels, relaxed.values)
        for number in self._plans:
            self._run(number, cost, relaxed)
        while relaxed.value < np.inf and (new := self.broken(relaxed.labels) & ~self.active).any():
            changed = self.activate(new)
            rows = cost.rows(changed)
            relaxed.labels[changed], relaxed.values[changed] = rows.argmin(axis=1), rows.min(axis=1)
            self._run(max(self._plans), cost, relaxed)
        return relaxed

    def activate(self, demands: np.ndarray) -> np.ndarray:
        """Add the masked demands, plan anew the components that they touch, and return the nodes of those."""
        self.active |= demands
        join(self.component, self.factors.starts, self.factors.nodes, np.flatnonzero(demands))
        self.component = roots(self.component)
        touched = np.zeros(len(self.component), bool)
        touched[self.component[self.first_nodes[demands]]] = True
        touched = touched[self.component]
        nodes, chosen = np.flatnonzero(touched), np.flatnonzero(self.active & touched[self.first_nodes])
        made = elimination.plan(self.factors, chosen, nodes, len(touched), self.n_clusters)

        number = max(self._plans, default=-1) + 1
        self._plan_of[nodes] = _HARD
        self._plan_of[made.nodes] = number
        in_use = {old: (plan, used[~touched[plan.nodes[used]]]) for old, (plan, used) in self._plans.items()}
        self._plans = {old: entry for old, entry in in_use.items() if entry[1].size}
        self._plans[number] = made, np.arange(len(made.nodes))
        return nodes

    def broken(self, labels: np.ndarray) -> np.ndarray:
        assignment = Assignment(labels, self.n_clusters)
        return np.concatenate([np.empty(0, bool), *(part.broken(assignment) for part in self.parts)])

    def price(self, cost: np.ndarray, labels: np.ndarray) -> float:
        """The cost of labels with their penalties: inf if they break a hard demand."""
        return float(cost[np.arange(len(cost)), labels].sum() + self.factors.penalties[self.broken(labels)].sum())

    def select(self, demands: np.ndarray) -> list[LocalPart]:
        """The masked demands, as parts."""
        chosen = (np.flatnonzero(each) for each in np.split(demands, self._firsts[1:-1]))
        return [part.take(each) for part, each in zip(self.parts, chosen, strict=False) if each.size]

    def _run(self, number: int, cost: PricedCost, relaxed: Relaxed) -> None:
        plan, buckets = self._plans[number]
        nodes = plan.nodes[buckets]
        relaxed.labels[nodes], relaxed.values[nodes] = elimination.eliminate(
            plan, self.factors, buckets, cost.rows(nodes)
        )


@in_place
def _price_rows(base: np.ndarray, weights: np.ndarray, prices: np.ndarray, nodes: np.ndarray, rows: np.ndarray) -> None:
    for row, node in enumerate(nodes):
        for cluster in range(base.shape[1]):
            rows[row, cluster] = _priced(base, weights, prices, node, cluster)


@in_place
def _choose_cheapest(
    base: np.ndarray, weights: np.ndarray, prices: np.ndarray, labels: np.ndarray, values: np.ndarray
) -> None:
    for node in range(len(base)):
        label, least = 0, np.inf
        for cluster in range(base.shape[1]):
            value = _priced(base, weights, prices, node, cluster)
            label = cluster if value < least else label
            least = min(value, least)
        labels[node], values[node] = label, least


@inlined
def _priced(base: np.ndarray, weights: np.ndarray, prices: np.ndarray, node: int, cluster: int) -> float:
    value = base[node, cluster]
    for quantity in range(len(prices)):
        value += weights[node, quantity] * prices[quantity, cluster]
    return value
