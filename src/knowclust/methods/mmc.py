"""Maximum-margin clustering by alternation: a substitute for the semidefinite program of Xu et al. (2004)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.svm import LinearSVC

from knowclust.arguments import number, whole_number
from knowclust.cardinality.bags import Bags
from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.linear import LinearClusterer, kmeans_by_size
from knowclust.postprocess import transport

_COST_OF_UNUSED_CLUSTER = 1000.0  # its score is too low for a solver


@inherit_docs
@dataclass(eq=False, repr=False, kw_only=True)
class MMC(LinearClusterer):
    """From k-means, fits a linear SVM and relabels the rows to meet the counts, until none moves.

    It takes counts as `DCCC` does, and has no probabilities. For two equal clusters the relabelling cuts at the median
    score. More clusters get one SVM each. It also takes the parameters of `LinearClusterer`.

    Parameters
    ----------
    C : float
        The SVM's cost of errors.
    n_init : int
        The restarts of k-means.
    max_iter : int
        The most rounds of fitting and relabelling.

    Attributes
    ----------
    n_iter_ : int
        The rounds that were run.

    Notes
    -----
    This alternation is a substitute for the semidefinite program of the original maximum margin clustering.

    Examples
    --------
    >>> from knowclust import Size
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1]]
    >>> MMC(2, random_state=0).fit_predict(X, constraints=Size(exact=[2, 3])).tolist()
    [1, 1, 1, 0, 0]
    """

    C: float = 1.0
    n_init: int = 10
    max_iter: int = 50

    def _costs(self, X: Any) -> np.ndarray:
        scores = self._scores(self._new_rows(X))
        return np.minimum(scores.max(axis=1, keepdims=True) - scores, _COST_OF_UNUSED_CLUSTER)

    def _fit_weights(self, features: np.ndarray, bags: Bags, generator: np.random.Generator) -> np.ndarray:
        # The primal solver needs no seed, but without one it would draw from numpy's global generator.
        svm = LinearSVC(C=number("C", self.C), dual=False, random_state=0)
        rounds = whole_number("max_iter", self.max_iter, 1)
        weights = kmeans_by_size(features, bags.counts.sum(axis=0), whole_number("n_init", self.n_init, 1), generator)
        labels = _meeting_counts(features @ weights, bags)
        for finished in range(rounds):
            self._check_time()
            self.n_iter_, used = finished + 1, np.unique(labels)
            weights = np.zeros(weights.shape)
            weights[-1] = np.finfo(np.float32).min  # a cluster without points is never predicted
            weights[:, used] = _separating(svm, features, labels) if len(used) > 1 else 0
            labels, previous = _meeting_counts(features @ weights, bags), labels
            if np.array_equal(labels, previous):
                break
        return weights


def _separating(svm: LinearSVC, features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    svm.fit(features[:, :-1], labels)
    weights = np.vstack([svm.coef_.T, svm.intercept_])
    return np.hstack([-weights, weights]) if weights.shape[1] == 1 else weights


def _meeting_counts(scores: np.ndarray, bags: Bags) -> np.ndarray:
    """The labels of the highest total score that meet every bag's counts."""
    labels = scores.argmax(axis=1)
    for rows, counts in bags:
        used = np.flatnonzero(counts)
        solved = transport.solve(-scores[np.ix_(rows, used)], counts[used], counts[used])
        assert solved is not None  # all costs are finite, and the counts add up
        labels[rows] = used[solved[0]]
    return labels
