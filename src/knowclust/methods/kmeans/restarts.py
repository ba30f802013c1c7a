"""What k-means does with the rest of a time limit."""

from dataclasses import replace

import numpy as np

from knowclust.methods.kmeans.descent import Descent, Iterate, seed_centres
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.driver import FINAL, STEP, Driver
from knowclust.scores.inputs import dense

_LAST_ITERATIONS = 3
_TRIALS_A_START = 4  # the others move one centre, which more often gains
_FIRST_TRIALS = 8


def finished(descent: Descent, driver: Driver | None, best: Iterate, deadline: Deadline, times: float = 1) -> Iterate:
    """Where the steps are searches, end with a few longer ones."""
    if not (driver and driver.search) or deadline.expired:
        return best
    driver.effort = FINAL.times(times)
    last = replace(descent, max_iter=min(descent.max_iter, _LAST_ITERATIONS)).run(best.centres, deadline)
    driver.effort = STEP
    return replace(last, n_iter=best.n_iter) if last and last.objective < best.objective else best


def restarted(
    descent: Descent, driver: Driver | None, best: Iterate, generator: np.random.Generator, deadline: Deadline
) -> Iterate:
    """The best clustering by the deadline, from ever longer rounds of trials that do not depend on when that is."""
    rough = best  # the best of the short steps, which can seldom beat the finished one
    best = finished(descent, driver, rough, deadline)
    n_trials = _FIRST_TRIALS
    while not (deadline.expired or _is_proven(best)):
        before = rough
        for trial in range(n_trials):
            if trial % _TRIALS_A_START:
                centres = _with_a_centre_moved(descent, rough.centres, generator)
            else:
                centres = seed_centres(descent.X, descent.hints, 1, generator, deadline)
            rough = min(rough, descent.run(centres, deadline) or rough, key=_objective)
            if deadline.expired:
                break
        start = best if rough is before else rough
        best = min(best, finished(descent, driver, start, deadline, n_trials / _FIRST_TRIALS), key=_objective)
        n_trials *= 2
    return best


def _objective(clustering: Iterate) -> float:
    return clustering.objective


def _is_proven(clustering: Iterate) -> bool:
    centres = clustering.centres
    return len(centres) == 1 or clustering.objective <= 1e-12 * np.square(centres).sum()


def _with_a_centre_moved(descent: Descent, centres: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    moved = centres.copy()
    moved[generator.integers(len(centres))] = dense(descent.X[[generator.integers(descent.X.shape[0])]])[0]
    return moved
