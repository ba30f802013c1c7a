"""The descent that PCK-means and MPCK-means share. They differ in their `Geometry`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn

import numpy as np
from scipy import sparse

from knowclust.arguments import InvalidSettingError, non_negative, number, whole_number
from knowclust.constraints import Apart, Constraint, Soft, Together
from knowclust.constraints.partitions import linked_groups
from knowclust.methods.kmeans.centres import CentreClusterer, assignment_costs, moved_centres
from knowclust.methods.kmeans.penalised_pairs import PenalisedPairs
from knowclust.scores import distances
from knowclust.scores.inputs import dense
from knowclust.wording import listing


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

    def _can_use(self, constraint: Constraint) -> bool:
        return isinstance(constraint.plain, Together | Apart)

    def _refuse(self, constraints: Sequence[Constraint]) -> NoReturn:
        kinds = (f"Soft({type(c.plain).__name__})" if isinstance(c, Soft) else type(c).__name__ for c in constraints)
        raise InvalidSettingError(
            f"{type(self).__name__} takes only Together and Apart, hard or Soft, "
            f"not {listing(list(dict.fromkeys(kinds)), 'or')}. ConstrainedKMeans takes every kind"
        )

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
