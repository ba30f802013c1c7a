"""Connected components that grow as demands are added: a union-find forest in `parent`."""

import numpy as np

from knowclust.compiled import njit


@njit(inline="always")
def _find(parent: np.ndarray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@njit()
def join(parent: np.ndarray, starts: np.ndarray, nodes: np.ndarray, demands: np.ndarray) -> np.ndarray:
    """Join the nodes in the scope of each demand, and tell for each whether it closed no cycle."""
    no_cycle = np.ones(len(demands), np.bool_)
    for number, demand in enumerate(demands):
        for position in range(starts[demand] + 1, starts[demand + 1]):
            one, other = _find(parent, nodes[starts[demand]]), _find(parent, nodes[position])
            parent[max(one, other)] = min(one, other)
            no_cycle[number] &= one != other
    return no_cycle


@njit()
def roots(parent: np.ndarray) -> np.ndarray:
    """The lowest node of each node's component."""
    for node in range(len(parent)):
        parent[node] = parent[parent[node]]  # a parent is lower, so it already points at the root
    return parent.copy()
