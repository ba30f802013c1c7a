"""Leaving a local optimum of k-means, by moving a centre that is hardly needed into a cluster that needs two."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import numpy as np
from sklearn.utils.extmath import row_norms

from knowclust.methods.kmeans.centres import assignment_costs, moved_centres
from knowclust.methods.kmeans.descent import Descent, Iterate
from knowclust.postprocess.deadline import Deadline
from knowclust.scores.inputs import dense

_CANDIDATES, _FAILURES = 4, 6


def relocated(descent: Descent, best: Iterate, n_trials: int, deadline: Deadline) -> Iterate:
    """Descend from at most `n_trials` such moves, and keep each that lowers the objective."""
    while n_trials:
        for centres in islice(_moves(descent.X, best), min(_FAILURES, n_trials)):
            n_trials -= 1
            found = None if deadline.expired else descent.run(centres, deadline)
            if found and found.objective < best.objective * (1 - 1e-6):
                best = found
                break
        else:
            break
    return best


def _moves(X: Any, best: Iterate) -> Iterator[np.ndarray]:
    """New centres, those that promise most first."""
    labels, centres = best.assignment.chosen, best.centres
    costs, rows = assignment_costs(X, centres), np.arange(len(labels))
    own = costs[rows, labels]
    costs[rows, labels] = np.inf
    losses = np.bincount(labels, costs.min(axis=1) - own, len(centres))
    halves, gains = zip(*(_halves(X[labels == cluster], centre) for cluster, centre in enumerate(centres)), strict=True)
    pairs = product(np.argsort(losses)[:_CANDIDATES], np.argsort(gains)[::-1][:_CANDIDATES])
    for spare, split in sorted(pairs, key=lambda pair: losses[pair[0]] - gains[pair[1]]):
        if spare != split and gains[split] > 0:
            moved = centres.copy()
            moved[[split, spare]] = halves[split]
            yield moved


def _halves(members: Any, centre: np.ndarray) -> tuple[np.ndarray, float]:
    """Two centres for these rows, and the squared distance that they save."""
    if members.shape[0] < 2:
        return centre, 0.0
    farthest = dense(members[[np.argmax(row_norms(members, squared=True) - 2 * (members @ centre))]])[0]
    pair = centre + np.outer([1e-3, -1e-3], farthest - centre)
    for _ in range(8):
        sides = assignment_costs(members, pair).argmin(axis=1)
        pair = moved_centres(members, sides, pair)
    return pair, float(np.bincount(sides, minlength=2) @ np.square(pair - centre).sum(axis=1))
