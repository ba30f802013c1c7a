"""COP-KMeans (Wagstaff, Cardie, Rogers and Schroedl 2001)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from knowclust.arguments import whole_number
from knowclust.compiled import njit
from knowclust.constraints import Apart, Constraint, ConstraintSet, Together
from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.kmeans.centres import CentreClusterer, assignment_costs, moved_centres
from knowclust.methods.kmeans.pair_closure import ClosureError, groups_and_rivals
from knowclust.wording import counted


class DeadEndError(RuntimeError):
    """COPKMeans's greedy search gave up. This proves nothing about the constraints.

    Examples
    --------
    >>> COPKMeans(2).fit([[0], [1], [2]], constraints=Apart([0, 0, 1], [1, 2, 2]))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    knowclust.methods.cop_kmeans.DeadEndError: COPKMeans gave up after 11 starts: ...
    """


@inherit_docs
@dataclass(eq=False, repr=False, kw_only=True)
class COPKMeans(CentreClusterer):
    """k-means in which each point in turn takes the nearest centre that breaks no Together or Apart.

    The first point of a must-link group takes the whole group with it. The search ends when the centres repeat.

    Parameters
    ----------
    n_restarts : int
        At a dead end, the search starts again with new centres and a new order of points. After so many new starts it
        raises DeadEndError.

    Notes
    -----
    The method is Wagstaff's, from k-means++ centres and in a random order of points. `ConstrainedKMeans` meets no dead
    ends. A chain of must-links between the ends of a cannot-link is an `InfeasibleError` that lists them.

    Examples
    --------
    >>> labels = COPKMeans(2, random_state=0).fit_predict([[0], [1], [9]], constraints=Together(1, 2))
    >>> bool(labels[1] == labels[2])
    True
    """

    n_restarts: int = 10

    _takes = "Together and Apart"

    def _can_use(self, constraint: Constraint) -> bool:
        return isinstance(constraint, Together | Apart)

    def _cluster(
        self, X: Any, constraints: list[Constraint], generator: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, int]:
        max_iter = whole_number("max_iter", self.max_iter, 1)
        n_starts = 1 + whole_number("n_restarts", self.n_restarts)
        try:
            group, rivals = groups_and_rivals(constraints, X.shape[0])
        except ClosureError:
            from knowclust.postprocess.conflicts import precheck

            precheck(ConstraintSet(constraints), np.zeros((X.shape[0], self.n_clusters)))
            raise
        for _ in range(n_starts):
            self._check_time()
            order = generator.permutation(len(group))
            leaders = order[np.sort(np.unique(group[order], return_index=True)[1])]
            # Groups are renumbered by their turn, so that the greedy pass reads memory in order.
            turn = np.argsort(group[leaders])
            earlier, later = np.sort(turn[rivals], axis=1).T
            earlier_rivals = csr_array((np.ones(len(rivals), bool), (later, earlier)), shape=(len(turn), len(turn)))
            if found := _descend(X, self._seed_centres(X, generator), leaders, turn[group], earlier_rivals, max_iter):
                return found
        raise DeadEndError(
            f"COPKMeans gave up after {counted(n_starts, 'start')}: its greedy assignment always came to a "
            "point that Apart constraints barred from every cluster. Valid labels may still exist. "
            "ConstrainedKMeans meets no dead ends; or raise n_restarts"
        )


def _descend(
    X: Any, centres: np.ndarray, leaders: np.ndarray, group: np.ndarray, earlier_rivals: csr_array, max_iter: int
) -> tuple[np.ndarray, np.ndarray, int] | None:
    """Alternate assignment and means from one start. None at a dead end."""
    leading_rows, seen, n_iter = X[leaders], set(), 0
    # Greedy passes can cycle, so any centres seen before end the search, not only the last ones.
    while n_iter < max_iter and (state := hash(centres.tobytes())) not in seen:
        seen.add(state)
        chosen = assign_greedily(assignment_costs(leading_rows, centres), earlier_rivals.indptr, earlier_rivals.indices)
        if chosen[-1] < 0:
            return None
        labels = chosen[group]
        centres, n_iter = moved_centres(X, labels, centres), n_iter + 1
    return labels, centres, n_iter


@njit()
def assign_greedily(costs: np.ndarray, starts: np.ndarray, earlier_rivals: np.ndarray) -> np.ndarray:
    """For each row in turn, the cheapest column that no earlier rival took. -1 from a dead end on."""
    n_groups, n_clusters = costs.shape
    chosen = np.full(n_groups, -1, np.int64)
    barred_for = np.full(n_clusters, -1, np.int64)
    for group in range(n_groups):
        for place in range(starts[group], starts[group + 1]):
            barred_for[chosen[earlier_rivals[place]]] = group
        best, least = -1, np.inf
        for cluster in range(n_clusters):
            if barred_for[cluster] != group and (best < 0 or costs[group, cluster] < least):
                best, least = cluster, costs[group, cluster]
        if best < 0:
            break
        chosen[group] = best
    return chosen
