"""Choosing the number of clusters, from the held-out answers and the silhouette."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.metrics import silhouette_score

from knowclust.constraints import ConstraintSet
from knowclust.methods.ensemble.answers import Answers
from knowclust.methods.ensemble.members import K_MEANS, MEMBERS, SampledRows, structure_in
from knowclust.methods.ensemble.training import Ensemble
from knowclust.postprocess.conflicts import InfeasibleError, precheck
from knowclust.postprocess.deadline import Deadline
from knowclust.wording import option

_SAMPLED_ROWS, _MOST_TRIED, _PATIENCE = 1000, 20, 4
_SILHOUETTE_WEIGHT = 20  # in log likelihood, so that it decides only where the answers do not
_NEARLY_EMPTY, _UNUSED_CLUSTER = 0.05, 2.0  # a share of the mean size, and what such a cluster costs


def allowed_counts(wanted: Iterable[int] | None, n_rows: int, constraints: ConstraintSet) -> list[int]:
    """The first 20 of `wanted`, or of all from 2, that show no conflict. If there is none, the last one's is raised."""
    counts: list[int] = []
    error: Exception = ValueError(f"{option('n_clusters')} offers no number from 1 to the {n_rows} rows")
    for count in range(2, max(min(n_rows - 1, 1000), 2) + 1) if wanted is None else wanted:
        if count > n_rows or (wanted is None and (len(counts) == _MOST_TRIED or (counts and count > counts[-1] + 10))):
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
    rows = Answers.of(constraints, X.shape[0], counts[-1]).sample(_SAMPLED_ROWS, np.random.default_rng(seed))
    sample = SampledRows(X[rows], np.arange(len(rows)), counts[min(len(counts), 8) - 1], seed)
    is_compact = len(constraints.formulas) < len(constraints)
    scores: dict[int, float] = {}
    for count in counts:
        default = K_MEANS if is_compact else structure_in(sample, count).member
        labels, scores[count] = sample.k_means(default.space, count), 0.0
        ensemble = Ensemble(sample, Answers.of(constraints, X.shape[0], count).among(rows), 4, default)
        if ensemble.is_validated:
            ensemble.train(MEMBERS[:4], deadline)
            labels, scores[count] = ensemble.scores().argmax(axis=1), ensemble.blend.evidence
        n_used = int((np.bincount(labels) > _NEARLY_EMPTY * len(rows) / count).sum())
        if n_used > 1 and len(np.unique(labels)) < len(rows):
            scores[count] += _SILHOUETTE_WEIGHT * silhouette_score(sample[default.space], labels)
        scores[count] -= _UNUSED_CLUSTER * (count - n_used)
        if deadline.expired or (stops_early and len(scores) - np.argmax(list(scores.values())) > _PATIENCE):
            break
    return scores
