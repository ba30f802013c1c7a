"""What the estimators share whose model is one centre for each cluster, in the space of the data."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NoReturn

import numpy as np
from scipy import sparse
from sklearn.cluster import kmeans_plusplus

from knowclust.arguments import InvalidSettingError
from knowclust.constraints import Constraint, ConstraintSet, Soft
from knowclust.methods.base import TransformingClusterer
from knowclust.methods.prototypes import has_small_cluster
from knowclust.scores import distances
from knowclust.scores.centroid import nearest_centres
from knowclust.scores.inputs import cluster_sums, dense
from knowclust.wording import listing


@dataclass(eq=False, repr=False)
class CentreClusterer(TransformingClusterer):
    """Checks the input, has the subclass find labels and centres, and assigns new rows to the nearest centre.

    Parameters
    ----------
    max_iter : int
        The most assignments of all rows in one start.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The mean of each cluster's members.
    inertia_ : float
        The sum of the squared distances to the centres of `labels_`.
    n_iter_ : int
        The assignments that the chosen start made.
    """

    n_clusters: int = 8
    _: KW_ONLY
    max_iter: int = 300
    random_state: int | np.random.RandomState | None = None

    _output_dtype = "float64"
    _takes: ClassVar[str]  # the kinds of constraint, if not all

    def _fit(self, X: Any, constraints: ConstraintSet, seed: int) -> None:
        # Distances by matrix product lose their digits far from the origin. Sparse data has to stay where it is.
        origin = np.zeros(X.shape[1]) if sparse.issparse(X) else X.mean(axis=0)
        centred = X if sparse.issparse(X) else np.subtract(X, origin, order="C")
        labels, centres, self.n_iter_ = self._cluster(centred, constraints, np.random.default_rng(seed))
        self.cluster_centers_ = centres + origin
        self.inertia_ = float(_own_squares(centred, centres, labels).sum())
        if has_small_cluster(labels, len(centres)) and self.cluster_centers_.any():  # zeros give nothing away
            self._pool_small_clusters(X, labels, self.cluster_centers_)
        self.labels_ = labels

    def transform(self, X: Any) -> np.ndarray:
        return distances(*self._rows_and_centres(X))

    def predict(self, X: Any) -> np.ndarray:
        return nearest_centres(*self._rows_and_centres(X))

    def _rows_and_centres(self, X: Any) -> tuple[Any, np.ndarray]:
        """In the space where the model's distance is Euclidean."""
        return self._new_rows(X), self.cluster_centers_

    def _costs(self, X: Any) -> np.ndarray:
        return np.square(np.asarray(self.transform(X)))

    def _refuse(self, constraints: Sequence[Constraint]) -> NoReturn:
        kinds = (f"Soft({type(c.plain).__name__})" if isinstance(c, Soft) else type(c).__name__ for c in constraints)
        raise InvalidSettingError(
            f"{type(self).__name__} takes only {self._takes}, not {listing(list(dict.fromkeys(kinds)), 'or')}. "
            "ConstrainedKMeans takes every kind"
        )

    @abstractmethod
    def _cluster(
        self, X: Any, constraints: list[Constraint], generator: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """The labels, the centres and the number of iterations. `X` is float64: a centred array, or CSR."""

    def _seed_centres(self, X: Any, generator: np.random.Generator) -> np.ndarray:
        return kmeans_plusplus(X, int(self.n_clusters), random_state=int(generator.integers(2**32)))[0]

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)


def _own_squares(X: Any, centres: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row's squared distance to its centre, by whichever takes the smaller table."""
    if X.shape[1] < len(centres):
        return np.square(dense(X) - centres[labels]).sum(axis=1)
    return distances(X, centres, squared=True)[np.arange(len(labels)), labels]


def assignment_costs(X: Any, centres: np.ndarray) -> np.ndarray:
    """The squared distances, points x clusters, less each row's squared length, which no choice of cluster changes."""
    costs = X @ (-2 * centres.T)
    costs += np.square(centres).sum(axis=1)
    return costs


def moved_centres(X: Any, labels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The mean of each cluster. An empty one keeps its centre."""
    sizes = np.bincount(labels, minlength=len(centres))[:, None]
    return np.divide(cluster_sums(X, labels, len(centres)), sizes, out=centres.copy(), where=sizes > 0)
