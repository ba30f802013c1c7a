"""Connected components that grow as demands are added: a union-find forest in `parent`."""

import numpy as np

from knowclust.compiled import in_place, inlined


@inlined
def _find(parent: np.ndarray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


def join(parent: np.ndarray, starts: np.ndarray, nodes: np.ndarray, demands: np.ndarray) -> np.ndarray:
    """Join the nodes in the scope of each demand, and tell for each whether it closed no cycle."""
    no_cycle = np.ones(len(demands), bool)
    _join(parent, starts, nodes, demands, no_cycle)
    return no_cycle


@in_place
def _join(parent: np.ndarray, starts: np.ndarray, nodes: np.ndarray, demands: np.ndarray, no_cycle: np.ndarray) -> None:
    for number, demand in enumerate(demands):
        for position in range(starts[demand] + 1, starts[demand + 1]):
            one, other = _find(parent, nodes[starts[demand]]), _find(parent, nodes[position])
            parent[max(one, other)] = min(one, other)
            no_cycle[number] &= one != other


def roots(parent: np.ndarray) -> np.ndarray:
    """The lowest node of each node's component."""
    while not np.array_equal(parent, above := parent[parent]):  # each round halves every path
        parent[:] = above
    return parent.copy()
