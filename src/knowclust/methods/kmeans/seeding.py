"""Starting centres that already suit the constraints, so that few exact assignments are needed."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import kmeans_plusplus

from knowclust.methods.kmeans.centres import assignment_costs, moved_centres
from knowclust.methods.kmeans.descent import Descent, NoLabelsExist
from knowclust.methods.kmeans.hints import Hints
from knowclust.methods.kmeans.steps import SizeStep
from knowclust.postprocess.deadline import Deadline

_FEWEST_ROWS, _ROWS_PER_CLUSTER = 3000, 30
_TRIAL_ITERATIONS, _TRIAL_TOL = 20, 1e-3


def seed_centres(X: Any, hints: Hints, n_trials: int, generator: np.random.Generator, deadline: Deadline) -> np.ndarray:
    """The best of several k-means++ draws, each after a short descent on a sample under the hints."""
    n_points, n_clusters = X.shape[0], len(hints.low)
    n_rows = min(n_points, max(_FEWEST_ROWS, _ROWS_PER_CLUSTER * n_clusters))
    sample, sample_hints = hints.sample(X, np.sort(generator.choice(n_points, n_rows, replace=False)))
    descent = Descent(sample, sample_hints, SizeStep(sample_hints), [], _TRIAL_ITERATIONS, _TRIAL_TOL)
    trials = []
    for _ in range(n_trials):
        drawn = kmeans_plusplus(sample, n_clusters, random_state=int(generator.integers(2**32)))[0]
        # Only some draws start from the pinned points, because a few of them may be unlike their clusters.
        centres = _numbered(X, drawn, hints, from_pinned=generator.random() < 0.5)
        try:
            trial = descent.run(centres, deadline)
        except NoLabelsExist:  # a sample proves nothing about the whole
            break
        if trial:
            trials.append(trial)
        if deadline.expired:
            break
    return min(trials, key=lambda trial: trial.objective).centres if trials else centres


def _numbered(X: Any, centres: np.ndarray, hints: Hints, from_pinned: bool) -> np.ndarray:
    """The centres in the order that leaves the fewest points barred from their cluster or beyond its size."""
    if not (hints.barred.any() or np.ptp(hints.low) or np.ptp(hints.high)):
        return centres
    barred = hints.barred[hints.group]
    nearest = assignment_costs(X, centres).argmin(axis=1)
    sizes = np.bincount(nearest, minlength=len(centres))
    misfits = np.abs(sizes - sizes.clip(hints.low[:, None], hints.high[:, None]))  # clusters x centres
    # Sizes only break ties: points at a border are cheaper to move than barred ones.
    misfits = misfits / (2 * len(nearest)) + [np.bincount(nearest[out], minlength=len(centres)) for out in barred.T]
    centres = centres[linear_sum_assignment(misfits)[1]]
    pinned = np.flatnonzero((~barred).sum(axis=1) == 1)
    return moved_centres(X[pinned], barred[pinned].argmin(axis=1), centres) if from_pinned and pinned.size else centres
