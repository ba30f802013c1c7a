"""The rows of each cluster."""

from functools import cached_property

import numpy as np
from scipy import sparse

_FEWEST_SAMPLED = 5


class Groups:
    """Noise, labelled -1, is kept as one more group after the clusters."""

    def __init__(self, labels: np.ndarray, n_clusters: int) -> None:
        self.n_clusters = n_clusters
        self.codes = np.where(labels < 0, n_clusters, labels)
        self.sizes = np.bincount(self.codes, minlength=n_clusters + 1)

    def totals(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.codes, values, len(self.sizes))

    def means(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the values that are not blank, and how many those are."""
        known = np.isfinite(values)
        counts = self.totals(known)
        return self.totals(np.where(known, values, 0)) / np.where(counts, counts, np.nan), counts

    def counts(self, marks: sparse.csr_array) -> sparse.csr_array:
        """From rows x marks to groups x marks."""
        n_rows = len(self.codes)
        return sparse.csr_array((np.ones(n_rows), (self.codes, np.arange(n_rows))), (len(self.sizes), n_rows)) @ marks

    def sample(self, most: int) -> np.ndarray:
        """About so many rows, group by group. Each has an equal quota, so that small ones are not missed."""
        quota = len(self.codes) if len(self.codes) <= most else max(most // self.n_clusters, _FEWEST_SAMPLED)
        rank = np.arange(len(self.codes)) - np.repeat(np.cumsum(self.sizes) - self.sizes, self.sizes)
        rows = self._shuffled[rank < quota]
        return rows[np.lexsort((rows, self.codes[rows]))]

    def among(self, rows: np.ndarray) -> "Groups":
        return Groups(self.codes[rows], self.n_clusters)

    @cached_property
    def _shuffled(self) -> np.ndarray:
        order = np.random.default_rng(0).permutation(len(self.codes))
        return order[np.argsort(self.codes[order].astype(np.min_scalar_type(self.n_clusters)), kind="stable")]
