"""What every estimator shares, with or without a network."""

import numbers
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NoReturn, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags

from knowclust.arguments import InvalidSettingError, whole_number
from knowclust.constraints import Constraint, ConstraintSet, Formula, Knowledge, Overlap, Share, Size, Soft
from knowclust.wording import listing


class EmptyClustersWarning(UserWarning):
    """A fit left some of its clusters without a row."""


def is_logical(constraint: Constraint) -> bool:
    return isinstance(constraint, Formula | Soft)


def is_learnable(constraint: Constraint) -> bool:
    return is_logical(constraint) or isinstance(constraint, Size | Share)


def counts_to_learn(constraints: Sequence[Constraint], n_points: int, n_clusters: int) -> list[Size | Share]:
    """The Sizes and Shares, checked to be possible. None under Overlap, where they count memberships."""
    if any(isinstance(constraint, Overlap) for constraint in constraints):
        return []
    counts = [constraint for constraint in constraints if isinstance(constraint, Size | Share)]
    for count in counts:
        if obstacle := count.why_infeasible(n_points, n_clusters):
            from knowclust.postprocess.conflicts import InfeasibleError

            raise InfeasibleError(obstacle, [count])
    return counts


def is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


class Clusterer(ClusterMixin, BaseEstimator):
    """A scikit-learn clusterer whose `fit` takes constraints."""

    n_clusters: int
    random_state: int | np.random.RandomState | None
    labels_: np.ndarray
    memberships_: np.ndarray

    def fit_predict(self, X: Any, y: Any = None, constraints: Knowledge = None) -> np.ndarray:
        """Fit, and return `labels_`. `y` is ignored."""
        return self.fit(X, y, constraints=constraints).labels_

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        if isinstance(init := getattr(self, "init", None), Clusterer):
            twin.init = init  # a clone of it would be unfitted; sharing is safe, as `fit` only reads it
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _forget_fit(self) -> None:
        for name in list(filter(is_fitted_name, vars(self))):
            delattr(self, name)

    def _can_use(self, constraint: Constraint) -> bool:
        return False

    def _checked_constraints(self, knowledge: Knowledge, y: Any, n_points: int) -> ConstraintSet:
        if isinstance(y[0] if isinstance(y, list | tuple) and y else y, Constraint):
            raise TypeError("the constraints were passed as y, which is ignored; write fit(X, constraints=...)")
        n_clusters = whole_number("n_clusters", self.n_clusters, 1)
        if n_points < n_clusters:
            raise ValueError(f"n_clusters={n_clusters} is more than n_samples={n_points}; ask for fewer clusters")
        constraints = ConstraintSet(each for each in ConstraintSet(knowledge) if len(each))
        if unusable := [constraint for constraint in constraints if not self._can_use(constraint)]:
            self._refuse(unusable)
        return constraints.validated(n_points, n_clusters)

    def _refuse(self, constraints: Sequence[Constraint]) -> NoReturn:
        kinds = listing(list(dict.fromkeys(type(constraint).__name__ for constraint in constraints)), "or")
        able = "IDECLK learns from" if all(map(is_learnable, constraints)) else "IDECLK(enforce=True) enforces"
        raise InvalidSettingError(
            f"{type(self).__name__} cannot learn from {kinds} constraints. {able} them, "
            "and knowclust.refine enforces them on any clustering"
        )

    def _draw_seed(self) -> int:
        """A seed for this fit, which never comes from numpy's global generator."""
        if self.random_state is None:
            return int(np.random.default_rng().integers(2**32))
        if isinstance(self.random_state, np.random.RandomState):
            return int(self.random_state.randint(2**31))
        if not isinstance(self.random_state, numbers.Integral) or not 0 <= int(self.random_state) < 2**32:
            raise ValueError(
                "random_state must be None, a numpy RandomState or a whole number from 0 to 2**32 - 1, "
                f"not {self.random_state!r}"
            )
        return int(self.random_state)

    def _warn_of_empty_clusters(self) -> None:
        used = self.memberships_.nonzero()[1] if hasattr(self, "memberships_") else self.labels_
        if (empty := np.setdiff1d(np.arange(self.n_clusters), used)).size:
            warnings.warn(
                f"{type(self).__name__} left {empty.size} of {self.n_clusters} clusters empty "
                f"({listing([str(cluster) for cluster in empty])}). Ask for fewer clusters, or give Size(min=1) to "
                "knowclust.refine or IDECLK(enforce=True)",
                EmptyClustersWarning,
                stacklevel=3,
            )


class SoftClusterer(Clusterer):
    """A clusterer whose model gives each row a probability for each cluster."""

    @abstractmethod
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """log of the soft assignment, points x clusters."""

    def predict_proba(self, X: Any) -> np.ndarray:
        """The soft assignment, points x clusters."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest cluster. The constraints given to `fit` do not bind these rows."""
        return self.predict_log_proba(X).argmax(axis=1)

    def _set_labels(self, log_proba: np.ndarray, constraints: list[Constraint]) -> None:
        self.labels_ = log_proba.argmax(axis=1)
