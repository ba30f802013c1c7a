"""Searches on the graphs that pairs form: chains and cliques."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from knowclust.constraints.partitions import linked_groups

_MOST_PEELS = 50
_MOST_CLIQUE_STEPS = 1_000_000  # about a second

Edge = tuple[int, int]


class PairGraph:
    """Undirected, without loops or repeats. Each edge keeps the number of the first pair that made it."""

    def __init__(self, pairs: np.ndarray, numbers: np.ndarray, n_nodes: int) -> None:
        self.n_nodes = n_nodes
        proper = pairs[:, 0] != pairs[:, 1]
        self._keys, firsts = np.unique(self._key(pairs[proper]), return_index=True)
        self._numbers = numbers[proper][firsts]
        self._edges = np.column_stack(np.divmod(self._keys, n_nodes))
        ends = np.concatenate([self._edges, self._edges[:, ::-1]]).astype(np.int32)
        self._matrix = csr_array((np.ones(len(ends)), tuple(ends.T)), shape=(n_nodes, n_nodes))

    @cached_property
    def component(self) -> np.ndarray:
        return linked_groups(self._edges, self.n_nodes)

    def numbers(self, edges: Iterable[Edge]) -> np.ndarray:
        return self._numbers[self._keys.searchsorted(self._key(np.array(list(edges), np.int64).reshape(-1, 2)))]

    def reached(self, root: int) -> np.ndarray:
        """The nodes of the root's component, nearest first."""
        return breadth_first_order(self._matrix, root, return_predecessors=False)

    def chains(self, root: int, ends: Iterable[int]) -> list[Edge]:
        """The edges of shortest chains to `root`, each once, from each end in turn."""
        parent = breadth_first_order(self._matrix, root)[1]
        joined, edges = {root}, []
        for node in ends:
            while node not in joined:
                joined.add(node)
                edges.append((node, int(parent[node])))
                node = edges[-1][1]
        return edges

    def clique(self, size: int) -> list[int] | None:
        """So many nodes that are all adjacent, if a bounded search finds them."""
        edges = self._edges
        for _ in range(_MOST_PEELS):
            degree = np.bincount(edges.ravel(), minlength=self.n_nodes)
            kept = (degree[edges] >= size - 1).all(axis=1)
            if kept.all():
                break
            edges = edges[kept]
        # Each edge points to the node of higher degree, so that a clique is met once and the sets stay small.
        later: dict[int, set[int]] = {}
        for a, b in np.where(degree[edges[:, :1]] > degree[edges[:, 1:]], edges[:, ::-1], edges).tolist():
            later.setdefault(a, set()).add(b)
        stack, steps = [([node], others) for node, others in later.items() if len(others) >= size - 1], 0
        while stack and steps < _MOST_CLIQUE_STEPS:
            members, candidates = stack.pop()
            if len(members) == size:
                return sorted(members)
            steps += len(candidates)
            for node in candidates:
                common = candidates & later.get(node, set())
                if len(members) + 1 + len(common) >= size:
                    stack.append(([*members, node], common))
        return None

    def _key(self, pairs: np.ndarray) -> np.ndarray:
        return pairs.min(axis=1).astype(np.int64) * self.n_nodes + pairs.max(axis=1)
