"""The linear models behind DCCC, RIM and MMC: they read the counts, scale the data, fit weights and predict."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning

from knowclust.arguments import InvalidSettingError, number, one_of, whole_number
from knowclust.cardinality.bags import Bags, apportioned, gives_counts, read_bags
from knowclust.cardinality.posterior import chunks, softmax
from knowclust.constraints import Constraint, ConstraintSet, Knowledge, Size
from knowclust.methods.base import Clusterer, SoftClusterer
from knowclust.methods.scaling import automatic_scaling

# From the log-probabilities and the probabilities to a sum over the points, and its gradient in the logits.
Objective = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray]]

_START_SPREAD, _KMEANS_SHARPNESS = 0.1, 10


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
        scale_columns = one_of("scale", self.scale, ("auto", "none")) == "auto"
        features, offset, projection = _features(X, n_components, scale_columns, seed)
        weights = self._fit_weights(features, bags, np.random.default_rng(seed))
        self.coef_ = (projection @ weights[:-1]).T
        self.intercept_ = weights[-1] - offset @ self.coef_.T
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
        blocks = [X[rows] @ self.coef_.T for rows in chunks(X.shape[0])]  # no float64 copy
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

    def _usable(self, constraints: ConstraintSet, n_points: int) -> list[Constraint]:
        """A row is counted once. Small subgroups say most, so they go first."""
        separate: list[Constraint] = []
        taken = np.zeros(n_points, bool)
        sizes = [each for each in constraints if isinstance(each, Size) and self._can_use(each)]
        for size in sorted(sizes, key=lambda size: size.point_weights(n_points).sum()):
            members = size.point_weights(n_points) > 0
            if not taken[members].any() and np.full(self.n_clusters, size.min).sum() == members.sum():
                taken |= members
                separate.append(size)
        return separate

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


def _features(X: Any, n_components: int | None, scale_columns: bool, seed: int) -> tuple[np.ndarray, np.ndarray, Any]:
    """The data as the model sees it: centred, in few columns, and with a mean squared row length of 1.

    That is `(X - offset) @ projection` and a last column of ones. The offset and the projection are returned too.
    """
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
    if reduced:  # not `principal_axes`, which would change the reproduced results
        pca = PCA(n_components, copy=sparse.issparse(values), random_state=seed)
        values, projection = pca.fit_transform(values), projection @ pca.components_.T
    values = values.astype(np.float64, copy=False)
    length = np.sqrt(np.vdot(values, values) / len(values)) or 1.0
    return np.column_stack([values / length, np.ones(len(values))]), offset, projection / length


class Ascent(NamedTuple):
    value: float  # the penalised objective, for each point
    weights: np.ndarray
    n_steps: int  # evaluations of the objective


@dataclass(eq=False, repr=False, kw_only=True)
class SoftmaxClusterer(LinearClusterer, SoftClusterer):
    """Maximises an objective of the probabilities with L-BFGS. The start that ends highest is kept.

    Parameters
    ----------
    penalty : float or None
        Half of this times the squared weights, without the bias, is the penalty. None is 1 / rows, at most 0.001.
    n_init : int or None
        The number of starts: k-means, numbered by size, and small random weights, in turn. None is 10, or 1 if there
        are more bags than features.
    max_iter : int
        The most iterations of a start.
    tol : float
        A start ends when an iteration gains less.

    Attributes
    ----------
    objective_ : float
        The best start's penalised objective, for each row.
    n_iter_ : int
        That start's evaluations of the objective.
    """

    penalty: float | None = None
    n_init: int | None = None
    max_iter: int = 200
    tol: float = 1e-6

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return probabilities(self._scores(self._new_rows(X)))[0]

    def _starts(self, features: np.ndarray, bags: Bags, generator: np.random.Generator) -> Iterator[np.ndarray]:
        """k-means partitions and small random weights, in turn."""
        # With a bag for each feature, the counts alone determine the weights.
        default = 1 if len(bags) >= features.shape[1] else 10
        for start in range(default if self.n_init is None else whole_number("n_init", self.n_init, 1)):
            if start % 2:
                yield generator.normal(scale=_START_SPREAD, size=(features.shape[1], bags.counts.shape[1]))
            else:
                yield _KMEANS_SHARPNESS * kmeans_by_size(features, bags.counts.sum(axis=0), 1, generator)

    def _best_weights(self, objective: Objective, features: np.ndarray, starts: Iterable[np.ndarray]) -> np.ndarray:
        ascents = (self._ascend(objective, features, start) for start in starts)
        self.objective_, weights, self.n_iter_ = max(ascents, key=lambda ascent: ascent.value)
        return weights

    def _ascend(self, objective: Objective, features: np.ndarray, start: np.ndarray) -> Ascent:
        penalty = min(1e-3, 1 / len(features)) if self.penalty is None else number("penalty", self.penalty)
        penalties = np.append(np.full(features.shape[1] - 1, penalty), 0)[:, None]
        # L-BFGS needs fewer steps in units in which every weight has about the same curvature.
        units = 1 / np.sqrt(np.square(features).mean(axis=0)[:, None] + 10 * penalties + 1e-6)

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            self._check_time()
            weights = flat.reshape(start.shape) * units
            value, slopes = objective(*probabilities(features @ weights))
            gradient = penalties * weights - features.T @ slopes / len(features)
            return (penalties * weights**2).sum() / 2 - value / len(features), (gradient * units).ravel()

        steps, tol = whole_number("max_iter", self.max_iter, 1), number("tol", self.tol)
        # The Gaussian posterior is only nearly a gradient, so a long line search at the top would be wasted.
        options = {"maxiter": steps, "ftol": tol, "gtol": 1e-9, "maxls": 8}
        found = minimize(loss, (start / units).ravel(), jac=True, method="L-BFGS-B", options=options)
        return Ascent(-float(found.fun), found.x.reshape(start.shape) * units, int(found.nfev))


def probabilities(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log-softmax and the softmax of the rows."""
    proba, log_sums = softmax(logits, np.zeros(logits.shape[1]))
    return logits - log_sums[:, None], proba
