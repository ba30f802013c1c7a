"""A small constrained method, written as any scikit-learn clusterer is."""

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.covariance import shrunk_covariance

import knowclust as kc


class WhitenedKMeans(ClusterMixin, BaseEstimator):
    """k-means, after shrinking the directions in which must-linked rows differ. With shrink=1 it is plain k-means."""

    def __init__(self, n_clusters=8, shrink=0.5, random_state=None):
        self.n_clusters = n_clusters
        self.shrink = shrink
        self.random_state = random_state

    def fit(self, X, y=None, constraints=()):
        must_links = [pair for each in constraints if isinstance(each, kc.Together) for pair in each.points]
        if must_links:
            first, second = np.transpose(must_links)
            differences = X[first] - X[second]
            variances, directions = np.linalg.eigh(shrunk_covariance(differences.T @ differences, self.shrink))
            X = X @ directions / np.sqrt(variances)
        self.labels_ = KMeans(self.n_clusters, n_init=10, random_state=self.random_state).fit_predict(X)
        return self
