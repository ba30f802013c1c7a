"""PCK-means (Basu, Banerjee and Mooney 2004). MPCK-means shares its descent, with another `Geometry`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from knowclust.arguments import non_negative, number, whole_number
from knowclust.compiled import njit
from knowclust.constraints import Apart, Constraint, Soft, Together
from knowclust.constraints.partitions import linked_groups
from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.kmeans.centres import CentreClusterer, assignment_costs, moved_centres
from knowclust.methods.kmeans.pair_closure import closed_if_possible
from knowclust.scores import distances
from knowclust.scores.inputs import dense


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


class Geometry:
    """What distances and broken pairs cost: here, squared Euclidean distances and the pairs' weights."""

    def __init__(self, X: Any, pairs: PenalisedPairs) -> None:
        self.X, self.pairs, self.prices = X, pairs, pairs.weights

    def scaled(self, table: Any) -> Any:
        """`table` in the space in which distances are Euclidean."""
        return table

    def costs(self, centres: np.ndarray) -> np.ndarray:
        return assignment_costs(self.X, centres)

    def adapt(self, labels: np.ndarray, centres: np.ndarray) -> None:
        """Lower the objective for these labels and their means."""

    def objective(self, labels: np.ndarray, centres: np.ndarray) -> float:
        squares = distances(self.scaled(self.X), self.scaled(centres), squared=True)
        return float(squares[np.arange(len(labels)), labels].sum() + self.prices[self.pairs.broken(labels)].sum())


@dataclass(eq=False, repr=False, kw_only=True)
class PairwiseKMeans(CentreClusterer):
    """k-means that pays for each broken pair, started from the must-link neighbourhoods.

    Parameters
    ----------
    max_iter : int
        The most sweeps over the rows. The fit also ends when a sweep moves none.
    weight : float
        The weight of each hard pair, and of each pair that they entail. A Soft pair has its own, and entails nothing.

    Attributes
    ----------
    objective_ : float
        The rows' costs plus those of the broken pairs.
    """

    max_iter: int = 100
    weight: float = 1.0

    _geometry: ClassVar[type[Geometry]] = Geometry
    _takes = "Together and Apart, hard or Soft"

    def _can_use(self, constraint: Constraint) -> bool:
        return isinstance(constraint.plain, Together | Apart)

    def _cluster(
        self, X: Any, constraints: list[Constraint], generator: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, int]:
        max_iter = whole_number("max_iter", self.max_iter, 1)
        weight = float(non_negative("weight", number("weight", self.weight)))
        pairs = PenalisedPairs.of(constraints, X.shape[0], weight)
        geometry = self._geometry(X, pairs)
        centres = _starting_centres(geometry, int(self.n_clusters), generator)
        labels, n_iter, moved = np.full(X.shape[0], -1, np.int64), 0, True
        while moved and n_iter < max_iter:
            self._check_time()
            moved = pairs.sweep(labels, geometry.costs(centres), geometry.prices, generator)
            centres, n_iter = moved_centres(X, labels, centres), n_iter + 1
            geometry.adapt(labels, centres)
        self._keep(geometry, labels, centres)
        return labels, centres, n_iter

    def _keep(self, geometry: Any, labels: np.ndarray, centres: np.ndarray) -> None:
        self.objective_ = geometry.objective(labels, centres)


def _starting_centres(geometry: Geometry, n_clusters: int, generator: np.random.Generator) -> np.ndarray:
    """Means of must-link neighbourhoods, large and far apart; when those run out, greedy k-means++ draws."""
    means, sizes = _neighbourhoods(geometry.X, geometry.pairs)
    centres = list(dense(means[_farthest_first(geometry.scaled(means), sizes, n_clusters)])) if len(sizes) else []
    if len(centres) == n_clusters:
        return np.array(centres)
    X, scaled = geometry.X, geometry.scaled(geometry.X)
    centres = centres or list(dense(X[generator.integers(X.shape[0], size=1)]))
    nearest = distances(scaled, geometry.scaled(np.array(centres)), squared=True).min(axis=1)
    while len(centres) < n_clusters:
        chances = nearest / nearest.sum() if nearest.any() else None
        drawn = generator.choice(len(nearest), 2 + int(np.log(n_clusters)), p=chances)
        after = np.minimum(distances(scaled, scaled[drawn], squared=True), nearest[:, None])
        best = after.sum(axis=0).argmin()
        centres.append(dense(X[drawn])[best])
        nearest = after[:, best]
    return np.array(centres)


def _neighbourhoods(X: Any, pairs: PenalisedPairs) -> tuple[Any, np.ndarray]:
    """The mean and the size of each group of rows that must-links join."""
    links = pairs.ends[pairs.together]
    members = np.unique(links)
    groups = linked_groups(links, pairs.n_points)[members]
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return sparse.csr_array((1 / sizes[groups], (groups, members)), shape=(len(sizes), pairs.n_points)) @ X, sizes


def _farthest_first(means: Any, sizes: np.ndarray, most: int) -> list[int]:
    """The largest neighbourhood, then each time the one with the greatest size x distance to those chosen."""
    chosen, nearest = [int(sizes.argmax())], np.full(len(sizes), np.inf)
    while len(chosen) < most:
        nearest = np.minimum(nearest, distances(means, means[chosen[-1:]])[:, 0])
        nearest[chosen[-1]] = 0
        if not nearest.any():
            break
        chosen.append(int((sizes * nearest).argmax()))
    return chosen


@inherit_docs
class PCKMeans(PairwiseKMeans):
    """k-means that pays `weight` for each broken Together or Apart.

    `weight` is in squared units of `X`. No pair is sure to hold. The parameters are those of `PairwiseKMeans`.

    Notes
    -----
    The method is Basu, Banerjee and Mooney's (2004). A row costs its squared distance to its centre, not halved, so
    that weights mean what they do in `ConstrainedKMeans`. Hard pairs that contradict each other, or entail over a
    million more, are used as given, with a warning.

    There is one start. Its centres are the means of must-linked groups: the largest, then each time the one with the
    greatest size times distance to those chosen. Greedy k-means++ draws any that are missing. Each iteration moves
    every row in turn to its cheapest cluster given the others, then updates the means, so the objective never rises. An
    empty cluster keeps its centre and gets a warning.

    Examples
    --------
    >>> from knowclust import Together
    >>> model = PCKMeans(2, weight=100, random_state=0).fit([[0], [1], [9]], constraints=Together(1, 2))
    >>> bool(model.labels_[1] == model.labels_[2]), round(model.objective_, 6)
    (True, 32.0)
    """
