"""Must-links and cannot-links as prices on a labelling, and the sweep that lowers them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from knowclust.compiled import njit
from knowclust.constraints import Apart, Constraint, Soft, Together
from knowclust.methods.kmeans.pair_closure import closed_if_possible


@dataclass(frozen=True, eq=False)
class PenalisedPairs:
    ends: np.ndarray  # pairs x 2
    together: np.ndarray  # for each pair, whether it is a must-link
    weights: np.ndarray
    n_points: int

    @classmethod
    def of(cls, constraints: Sequence[Constraint], n_points: int, weight: float) -> Self:
        """Hard pairs, and all that they entail, get `weight`. Soft pairs keep their own and entail nothing."""
        constraints = closed_if_possible(constraints, n_points)
        soft = [Soft(c, weight) for c in constraints if isinstance(c, Together | Apart)]
        soft += [c for c in constraints if isinstance(c, Soft)]
        ends = np.concatenate([np.empty((0, 2), np.int64), *(c.formula.points for c in soft)])
        together = np.array([isinstance(c.formula, Together) for c in soft], bool).repeat(list(map(len, soft)))
        weights = np.concatenate([np.empty(0), *(c.weight for c in soft)])
        kept = (weights > 0) & (ends[:, 0] != ends[:, 1])
        return cls(ends[kept], together[kept], weights[kept], n_points)

    def broken(self, labels: np.ndarray) -> np.ndarray:
        return (labels[self.ends[:, 0]] == labels[self.ends[:, 1]]) != self.together

    def sweep(self, labels: np.ndarray, costs: np.ndarray, prices: np.ndarray, generator: np.random.Generator) -> bool:
        """Move each point to its cheapest cluster given the others (iterated conditional modes). True if one moved.

        A broken pair costs its entry of `prices`, unless an end is labelled -1. Overwrites `labels` and `costs`.
        """
        starts, partners, pair, alone, linked = self._adjacency
        # The order matters only among points that have a partner.
        order = np.append(alone, generator.permutation(linked))
        return _sweep(labels, costs, order, starts, partners, np.where(self.together, -prices, prices)[pair])

    @cached_property
    def _adjacency(self) -> tuple[np.ndarray, ...]:
        """Where each point's entries start; each entry's partner and pair; the points without entries, and with."""
        entries = np.argsort(self.ends.ravel(), kind="stable")
        degrees = np.bincount(self.ends.ravel(), minlength=self.n_points)
        starts, partners = np.append(0, degrees.cumsum()), self.ends[:, ::-1].ravel()[entries]
        return starts, partners, entries // 2, np.flatnonzero(degrees == 0), np.flatnonzero(degrees)


@njit()
def _sweep(
    labels: np.ndarray,
    costs: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    partners: np.ndarray,
    price_of_joining: np.ndarray,
) -> bool:
    moved = False
    for point in order:
        own = costs[point]
        for entry in range(starts[point], starts[point + 1]):
            if labels[partners[entry]] >= 0:
                own[labels[partners[entry]]] += price_of_joining[entry]
        best = max(labels[point], 0)  # a tie keeps the label, so that the sweeps end
        least = own[best]
        for cluster in range(len(own)):
            if own[cluster] < least:
                best, least = cluster, own[cluster]
        moved |= best != labels[point]
        labels[point] = best
    return moved
