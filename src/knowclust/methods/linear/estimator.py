"""The estimator behind DCCC, RIM and MMC: it reads the counts, scales the data and predicts."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning

from knowclust.arguments import InvalidSettingError, one_of, whole_number
from knowclust.cardinality.bags import Bags, apportioned, gives_counts, read_bags
from knowclust.constraints import Constraint, Knowledge, Size
from knowclust.methods.base import Clusterer
from knowclust.methods.scaling import automatic_scaling


@dataclass(eq=False, repr=False)
class LinearClusterer(Clusterer):
    """A linear model that learns from `Size(exact=counts)`. Without one, the clusters are taken to be equally large.

    Parameters
    ----------
    n_components : int or None
        Wider data is reduced by PCA; None keeps every column. Rows are then scaled to a mean squared length of 1.
    scale : {"auto", "none"}
        "auto" divides columns whose ranges differ widely by their ranges; "none" keeps their relative sizes.

    Attributes
    ----------
    coef_, intercept_ : ndarray of shape (n_clusters, n_features) and (n_clusters,)
        The model, for raw rows.
    """

    n_clusters: int = 2
    _: KW_ONLY
    n_components: int | None = 50
    scale: str = "auto"
    random_state: int | np.random.RandomState | None = None

    _dtypes = (np.float64, np.float32)

    def fit(self, X: Any, y: Any = None, constraints: Knowledge = None) -> Self:
        # The constraints are read one at a time, so that a generator's masks are never in memory together.
        rows, X = X, self._training_rows(X)
        bags, seed = self._bags(constraints, y, X.shape[0], rows), self._draw_seed()
        n_components = None if self.n_components is None else whole_number("n_components", self.n_components, 1)
        features = features_of(X, n_components, one_of("scale", self.scale, ("auto", "none")) == "auto", seed)
        weights = self._fit_weights(features.values, bags, np.random.default_rng(seed))
        self.coef_, self.intercept_ = features.in_raw_units(weights)
        self.labels_ = self._scores(X).argmax(axis=1)
        if bags.counts.any(axis=0).all():
            self._warn_of_empty_clusters()
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(self._new_rows(X)).argmax(axis=1)

    @abstractmethod
    def _fit_weights(self, features: np.ndarray, bags: Bags, generator: np.random.Generator) -> np.ndarray:
        """The weights, features x clusters. The last feature is the constant 1."""

    def _scores(self, X: Any) -> np.ndarray:
        blocks = [X[start : start + 4096] @ self.coef_.T for start in range(0, X.shape[0], 4096)]  # no float64 copy
        return np.concatenate(blocks) + self.intercept_

    def _bags(self, knowledge: Knowledge, y: Any, n_points: int, rows: Any) -> Bags:
        self._checked_constraints(None if knowledge is None else [], y, n_points)
        parts = knowledge if isinstance(knowledge, Iterator) else [knowledge]
        sizes: Any = (
            size for part in parts for size in self._checked_constraints(part, None, n_points).in_order_of(rows)
        )
        bags = read_bags(sizes, n_points, int(self.n_clusters))
        return bags or Bags.of([np.arange(n_points)], [apportioned(np.ones(int(self.n_clusters)), n_points)])

    def _can_use(self, constraint: Constraint) -> bool:
        return gives_counts(constraint)

    def _refuse(self, constraints: Sequence[Constraint]) -> NoReturn:
        if others := [constraint for constraint in constraints if not isinstance(constraint, Size)]:
            super()._refuse(others)
        raise InvalidSettingError(
            f"{type(self).__name__} learns from exact counts of points, Size(exact=counts), not from "
            f"{constraints[0]!r}. ConstrainedKMeans and knowclust.refine take bounds and weights"
        )


def kmeans_by_size(features: np.ndarray, counts: np.ndarray, n_init: int, generator: np.random.Generator) -> np.ndarray:
    """The weights that give a k-means partition, numbered so that its sizes rank as `counts` do."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the estimator itself warns of empty clusters
        kmeans = KMeans(len(counts), n_init=n_init, random_state=int(generator.integers(2**32))).fit(features[:, :-1])
    ranked = np.bincount(kmeans.labels_, minlength=len(counts)).argsort(kind="stable")
    centres = kmeans.cluster_centers_[ranked[counts.argsort(kind="stable").argsort()]]
    return np.vstack([centres.T, -np.square(centres).sum(axis=1) / 2])


class Features(NamedTuple):
    """The data as the model sees it: centred, in few columns, and with a mean squared row length of 1."""

    values: np.ndarray  # (X - offset) @ projection, and a last column of ones
    offset: np.ndarray
    projection: Any

    def in_raw_units(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients (clusters x columns) and intercepts that give on raw rows what `weights` give on these."""
        coefficients = self.projection @ weights[:-1]
        return coefficients.T, weights[-1] - self.offset @ coefficients


def features_of(X: Any, n_components: int | None, scale_columns: bool, seed: int) -> Features:
    offset, factor = automatic_scaling(X)
    factor = factor if scale_columns else (factor > 0).astype(float)
    projection = sparse.diags_array(factor)
    reduced = n_components is not None and n_components < min(X.shape) and factor.any()
    if sparse.issparse(X) and reduced:
        values = X @ projection  # PCA centres it without making it dense
    else:
        values = X.toarray() if sparse.issparse(X) else X.copy()
        values -= offset
        values *= factor
    if reduced:
        pca = PCA(n_components, copy=sparse.issparse(values), random_state=seed)
        values, projection = pca.fit_transform(values), projection @ pca.components_.T
    values = values.astype(np.float64, copy=False)
    length = np.sqrt(np.vdot(values, values) / len(values)) or 1.0
    return Features(np.column_stack([values / length, np.ones(len(values))]), offset, projection / length)
