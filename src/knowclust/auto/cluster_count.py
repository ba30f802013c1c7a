"""How many clusters AutoClusterer makes. Each number is scored on labels that meet the rules."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import silhouette_score

from knowclust.constraints import Balance, ConstraintSet, Mean, Overlap, Share, Size
from knowclust.methods.base import EmptyClustersWarning
from knowclust.methods.constrained_kmeans import ConstrainedKMeans
from knowclust.methods.ensemble.answers import FEWEST_ANSWERS, Answers
from knowclust.methods.ensemble.members import GRAPH, K_MEANS, MEMBERS, SampledRows, structure_in
from knowclust.methods.ensemble.training import Ensemble
from knowclust.postprocess.conflicts import InfeasibleError, precheck
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.driver import STEP, Driver
from knowclust.postprocess.problem import Problem
from knowclust.wording import option

_SEED = 0  # not the user's: the number is a matter of the data, and `close_counts` tells how firm it is
_ROWS_FOR_ANSWERS, _ROWS_FOR_K_MEANS, _ROWS_A_CLUSTER = 1000, 2000, 5
_N_MEMBERS, _STARTS_UNDER_BOUNDS = 4, 3
_MOST_COUNTS, _PATIENCE, _FEWEST_EMBEDDED = 20, 4, 9
_SILHOUETTE_WEIGHT = 20  # in log likelihood, so that it decides only where the answers do not
_NEARLY_EMPTY, _UNUSED_CLUSTER = 0.05, 2.0  # a share of the mean size, and what such a cluster costs
_CLOSE_SILHOUETTE, _CLOSE_BY_ANSWERS = (
    0.03,
    1.9,
)  # the latter in log likelihood, under an unused cluster's cost
_SAMPLE_SLACK = 0.005  # so that a tight share or mean can still be met by fewer rows


@dataclass(frozen=True, eq=False)
class CountScore:
    score: float
    by_answers: bool = False
    centres: np.ndarray | None = None  # of k-means, if it has seen only a sample
    labels: np.ndarray | None = None  # of k-means on all rows, for the fit to go on from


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
    X: Any, counts: list[int], constraints: ConstraintSet, deadline: Deadline, stops_early: bool, is_compact: bool
) -> dict[int, CountScore]:
    """A score for each number, or only until several in a row have brought no gain. Impossible ones may be left out.

    `is_compact` says that the method will be k-means, whatever the rows look like.
    """
    scorer, scores = _Scorer(X, constraints, counts, is_compact), dict[int, CountScore]()

    def enter(count: int, on_all_rows: bool, share: float) -> None:
        try:
            soon = deadline.branch().within(share * deadline.remaining)
            scores[count] = scorer.on_all_rows(scores[count], soon) if on_all_rows else scorer.on_sample(count, soon)
        except InfeasibleError:
            scores.pop(count, None)

    for number, count in enumerate(counts):
        enter(count, False, 1 / min(len(counts) - number + 1, 2 * _PATIENCE))
        since_best = len(scores) - np.argmax([each.score for each in scores.values()]) if scores else 0
        if deadline.expired or (stops_early and since_best > _PATIENCE):
            break
    # A sample can flatter a number, so the leader is scored again on all rows, until one stays ahead.
    while scores and not deadline.expired:
        leader = max(scores, key=lambda count: scores[count].score)
        if scores[leader].centres is None:
            break
        enter(leader, True, 1 / 2)
    return scores


def close_counts(scores: dict[int, CountScore], chosen: int) -> list[int]:
    """The numbers, the chosen one among them, that score too nearly the same for the data to tell them apart."""
    if np.isnan(scores[chosen].score):
        return [chosen]
    margin = _CLOSE_BY_ANSWERS if scores[chosen].by_answers else _SILHOUETTE_WEIGHT * _CLOSE_SILHOUETTE
    return sorted(count for count, each in scores.items() if 0 <= scores[chosen].score - each.score < margin)


class _Scorer:
    def __init__(self, X: Any, constraints: ConstraintSet, counts: list[int], is_compact: bool) -> None:
        self._X, self._constraints, self._is_compact = X, constraints, is_compact
        self._has_bounds = len(constraints.formulas) < len(constraints)
        answers = Answers.of(constraints, X.shape[0], counts[-1])
        self._answered = answers.sample(_ROWS_FOR_ANSWERS, np.random.default_rng(_SEED))
        # A graph that is embedded for few clusters flatters the largest number, so a short range does not shrink it.
        n_embedded = max(counts[:8][-1], min(_FEWEST_EMBEDDED, X.shape[0] - 1))
        self._sample = SampledRows(X[self._answered], np.arange(len(self._answered)), n_embedded, _SEED)
        n_sampled = max(_ROWS_FOR_K_MEANS, _ROWS_A_CLUSTER * counts[-1])
        self._rows = np.sort(np.random.default_rng(_SEED).permutation(X.shape[0])[:n_sampled])
        self._is_whole = len(self._rows) == X.shape[0]

    def on_sample(self, count: int, deadline: Deadline) -> CountScore:
        sample = self._sample
        default = K_MEANS if self._has_bounds else structure_in(sample, count).member
        answers = Answers.of(self._constraints, self._X.shape[0], count).among(self._answered)
        ensemble = Ensemble(sample, answers, _N_MEMBERS, default)
        if ensemble.is_validated:
            ensemble.train(MEMBERS[:_N_MEMBERS], deadline)
            fit = _fit(self._within_bounds(ensemble.scores(), deadline), count, sample[default.space])
            return CountScore(ensemble.blend.evidence + fit, by_answers=True)
        if default == GRAPH and not self._is_compact:
            return CountScore(_fit(sample.k_means(default.space, count), count, sample[default.space]))
        X = self._X[self._rows]
        rules = self._constraints if self._is_whole else _carried(self._constraints, self._rows, self._X.shape[0])
        try:
            model = _k_means(X, count, rules, deadline)
        except (InfeasibleError, TimeoutError) as error:
            if self._is_whole and isinstance(error, InfeasibleError):
                raise
            model = _k_means(X, count, ConstraintSet(), Deadline())  # all rows may yet meet the rules
        score = _fit(model.labels_, count, X, outliers=True)
        if self._is_whole:
            return CountScore(score, labels=model.labels_)
        return CountScore(score, centres=model.cluster_centers_)

    def on_all_rows(self, sampled: CountScore, deadline: Deadline) -> CountScore:
        assert sampled.centres is not None
        # The sample knew nothing of the formulas, so its centres would be a poor start for many.
        start = None if sum(map(len, self._constraints.formulas)) >= FEWEST_ANSWERS else sampled.centres
        try:
            labels = _k_means(self._X, len(sampled.centres), self._constraints, deadline, start).labels_
        except TimeoutError:
            return CountScore(sampled.score)
        X = self._X[self._rows]
        return CountScore(_fit(labels[self._rows], len(sampled.centres), X, outliers=True), labels=labels)

    def _within_bounds(self, scores: np.ndarray, deadline: Deadline) -> np.ndarray:
        rules = _carried(self._constraints, self._answered, self._X.shape[0])
        if rules and not rules.overlap:
            found = Driver(Problem.of(-scores, rules), STEP, _SEED).solve(deadline).assignment
            if found is not None:
                return found.chosen
        return scores.argmax(axis=1)


def _k_means(
    X: Any, count: int, constraints: ConstraintSet, deadline: Deadline, centres: np.ndarray | None = None
) -> ConstrainedKMeans:
    model = ConstrainedKMeans(count, init="k-means++" if centres is None else centres, random_state=_SEED)
    if constraints and not constraints.formulas:
        model.n_init = _STARTS_UNDER_BOUNDS
    with warnings.catch_warnings(action="ignore", category=EmptyClustersWarning):
        model._fit_before(deadline if constraints else Deadline(), X, constraints)
    return model


def _fit(labels: np.ndarray, count: int, X: Any, outliers: bool = False) -> float:
    """How far apart the clusters are, less a price for each that is unused. With `outliers`, a few rows are a use.

    Setting a few rows apart from all the rest has a high silhouette, but divides nothing.
    """
    n_found, n_large = len(np.unique(labels)), int((np.bincount(labels) > _NEARLY_EMPTY * len(labels) / count).sum())
    silhouette = silhouette_score(X, labels) if n_large > 1 and n_found < len(labels) else 0.0
    return float(_SILHOUETTE_WEIGHT * silhouette - _UNUSED_CLUSTER * (count - (n_found if outliers else n_large)))


def _carried(constraints: ConstraintSet, rows: np.ndarray, n_rows: int) -> ConstraintSet:
    """The hard bounds on whole clusters, as they would be for a sample. Other rules are met on all rows only."""
    carried = ConstraintSet()
    for each in constraints:
        if isinstance(each, Size):
            weights = each.point_weights(n_rows)
            part, slack = weights[rows].sum() / (weights.sum() or 1), weights.max()
            low, high = np.maximum(part * each.min - slack, 0), part * each.max + slack
            kept = None if each.weights is None else weights[rows]
            carried.append(Size(low, high, weights=kept, or_zero=each.or_zero))
        elif isinstance(each, Share):
            shift, slack = each.mask[rows].mean() - each.mask.mean(), _SAMPLE_SLACK
            low, high = each.min and each.min + shift - slack, 1 if each.max == 1 else each.max + shift + slack
            carried.append(Share(each.mask[rows], *np.clip([low, high], 0, 1)))
        elif isinstance(each, Mean):
            shift, slack = each.values[rows].mean() - each.values.mean(), _SAMPLE_SLACK * each.values.std()
            carried.append(Mean(each.values[rows], each.min + shift - slack, each.max + shift + slack))
        elif isinstance(each, Balance):
            carried.append(Balance(min(each.ratio, 0.95), weights=None if each.weights is None else each.weights[rows]))
        elif isinstance(each, Overlap):
            carried.append(each)
    return carried
