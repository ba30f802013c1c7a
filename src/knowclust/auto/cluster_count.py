"""How many clusters AutoClusterer makes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.metrics import silhouette_score

from knowclust.auto.selection import _Trial
from knowclust.constraints import ConstraintSet
from knowclust.postprocess.conflicts import InfeasibleError, precheck
from knowclust.postprocess.deadline import Deadline
from knowclust.wording import option

_ROWS_FOR_COUNTS = 1000  # in a trial
_MOST_COUNTS, _PATIENCE = 20, 4
_SILHOUETTE_WEIGHT = 20  # in log likelihood, so that it decides only where the answers do not
_NEARLY_EMPTY, _UNUSED_CLUSTER = 0.05, 2.0  # a share of the mean size, and what such a cluster costs


def allowed_counts(wanted: Iterable[int] | None, n_rows: int, constraints: ConstraintSet) -> list[int]:
    """The first 20 of `wanted`, or of all from 2, that show no conflict. If there is none, the last one's is raised."""
    counts: list[int] = []
    error: Exception = ValueError(f"{option('n_clusters')} offers no number from 1 to the {n_rows} rows")
    for count in range(2, max(min(n_rows - 1, 1000), 2) + 1) if wanted is None else wanted:
        if count > n_rows or (wanted is None and (len(counts) == _MOST_COUNTS or (counts and count > counts[-1] + 10))):
            break
        try:
            precheck(constraints.validated(n_rows, count), np.zeros((n_rows, count)))
            counts.append(count)
        except (InfeasibleError, ValueError) as found:
            error = found
    if not counts:
        raise error
    return counts


def scored_counts(
    X: Any, counts: list[int], constraints: ConstraintSet, seed: int, deadline: Deadline, stops_early: bool
) -> dict[int, float]:
    """A score for each number, or only until several in a row have brought no gain."""
    trial = _Trial(X, constraints, counts, _ROWS_FOR_COUNTS, seed)
    scores: dict[int, float] = {}
    for count in counts:
        ensemble = trial.run(count, 4, deadline)
        if ensemble.is_validated:
            labels, scores[count] = ensemble.scores().argmax(axis=1), ensemble.blend.evidence
        else:
            labels, scores[count] = trial.sample.k_means(ensemble.default.space, count), 0.0
        n_used = int((np.bincount(labels) > _NEARLY_EMPTY * len(labels) / count).sum())
        if n_used > 1 and len(np.unique(labels)) < len(labels):
            scores[count] += _SILHOUETTE_WEIGHT * silhouette_score(trial.sample[ensemble.default.space], labels)
        scores[count] -= _UNUSED_CLUSTER * (count - n_used)
        if deadline.expired or (stops_early and len(scores) - np.argmax(list(scores.values())) > _PATIENCE):
            break
    return scores
