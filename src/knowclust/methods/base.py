"""What every estimator shares, with or without a network."""

import inspect
import numbers
import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from knowclust.arguments import InvalidSettingError, whole_number
from knowclust.constraints import AllApart, Apart, Constraint, ConstraintSet, Knowledge, Moves, Size, Soft, Span
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.constraint_set import is_count, is_formula
from knowclust.constraints.known_labels import holds_unknown_mark
from knowclust.methods.prototypes import pooled_centres
from knowclust.wording import listing, option

if TYPE_CHECKING:  # the solvers take a while to load
    from knowclust.postprocess.deadline import Deadline


class EmptyClustersWarning(UserWarning):
    """A fit left some of its clusters without a row."""


class ForeignCheckpointError(ValueError):
    """The file that `checkpoint` names is not this fit's, so the fit may neither use nor replace it."""


def is_learnable(constraint: Constraint) -> bool:
    return is_formula(constraint) or is_count(constraint)


def is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def checked_n_clusters(n_clusters: Any, n_points: int) -> int:
    if n_points < (count := whole_number("n_clusters", n_clusters, 1)):
        raise ValueError(f"n_clusters={count} is more than n_samples={n_points}; ask for fewer clusters")
    return count


def _refuse_row_numbers_in_fold(constraints: ConstraintSet) -> None:
    """Raise if scikit-learn's cross-validation passed on these constraints with only some rows, or reordered ones.

    It tells `fit` nothing of the fold, so this reads its frame: the pairs would otherwise bind other rows, without a
    word. Constraints that were made for the fold pass.
    """
    naming_rows = {id(each) for each in constraints if is_formula(each) or isinstance(each, Span)}
    frame = inspect.currentframe() if naming_rows else None
    while frame := frame and frame.f_back:
        if not str(frame.f_globals.get("__name__")).startswith("sklearn.model_selection"):
            continue
        if not {"X", "train", "fit_params"} <= (fold := frame.f_locals).keys():
            continue
        rows, passed = np.arange(np.shape(fold["X"])[0]), set[int]()
        for name, value in (fold["fit_params"] or {}).items():
            if name.endswith("constraints") and not isinstance(value, Iterator):
                with suppress(TypeError):  # a wrapper's own form of knowledge
                    passed.update(map(id, ConstraintSet(value)))
        if passed & naming_rows and not np.array_equal(rows[fold["train"]], rows):
            raise ValueError(
                "the constraints name rows by their position in all the data, but cross-validation fits on a fold, "
                "where those positions are other rows. To compare settings on all rows, pass cv=[(rows, rows)] "
                "with rows = numpy.arange(len(X))"
            )


class _MembershipsOfLabels:
    """Stands for `memberships_` unless a model has its own, so that a table of rows x clusters is made only if read."""

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        return self if model is None else model._assignment().members


class Clusterer(ClusterMixin, BaseEstimator):
    """A scikit-learn clusterer whose `fit` takes constraints.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    random_state : int, RandomState or None
        Fixes the result. The global generators of numpy and torch are never read or changed.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each training row.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if `X` was a DataFrame.
    """

    n_clusters: int
    random_state: int | np.random.RandomState | None
    labels_: np.ndarray
    memberships_: Any = _MembershipsOfLabels()
    _dtypes: ClassVar[Sequence[type]] = (np.float64,)  # other data becomes the first
    _pooled_centres: np.ndarray | None = None  # what `save` writes where a cluster is small
    _unsavable = ""  # why `save` would give away a training row
    _weighs_soft_constraints: ClassVar[bool] = True  # whether its labels trade those that it takes against the rows
    _deadline: "Deadline | None" = None  # during `_fit_before`
    _may_use_all_time = True
    _may_leave_start = False  # for other starts, if time is left after the one from `_start_from`

    def fit(self, X: Any, y: Any = None, constraints: Knowledge = None) -> Self:
        """Cluster the rows of `X`.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_samples, n_features)
            The rows.
        y : None
            Ignored. If it holds -1, as partial labels do, and `constraints` is not given, that is a ValueError.
        constraints : Constraint or list of them, optional
            They name rows by position in `X`. A kind that the estimator cannot use is a ValueError that names one
            that can.

        Returns
        -------
        self
            The fitted estimator.
        """
        rows, X = X, self._training_rows(X)
        knowledge = self._checked_constraints(constraints, y, X.shape[0]).in_order_of(rows)
        self._fit(X, knowledge, self._draw_seed())
        if not ConstraintSet(knowledge).expects_empty_clusters:
            self._warn_of_empty_clusters()
        return self

    def fit_predict(self, X: Any, y: Any = None, constraints: Knowledge = None) -> np.ndarray:
        """Fit, and return `labels_`.

        Parameters
        ----------
        X, y, constraints
            As for `fit`.
        """
        return self.fit(X, y, constraints=constraints).labels_

    @abstractmethod
    def predict(self, X: Any) -> np.ndarray:
        """Give each row its best cluster. No constraint binds these rows, so the result can differ from `labels_`.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_samples, n_features)
            Rows with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The cluster with the nearest centre, or the highest score.
        """

    def _fit(self, X: Any, constraints: ConstraintSet, seed: int) -> None:
        """Set the fitted attributes from checked input, `labels_` last."""
        raise NotImplementedError

    def _usable(self, constraints: ConstraintSet, n_points: int) -> list[Constraint]:
        """Those of the constraints that `fit` takes together."""
        return [each for each in map(self._in_usable_form, constraints) if self._can_use(each)]

    def _start_from(self, X: Any, labels: np.ndarray) -> None:
        """Have the next fit begin at these labels, if the method has a way to."""

    def _fit_before(self, deadline: "Deadline", X: Any, constraints: Knowledge, is_last: bool = False) -> None:
        """Fit in time. A method with a `time_limit` keeps its best labels so far, and the others call `_check_time`.

        Only the fit that `is_last` may use up the time that it does not need.
        """
        self._deadline, self._may_use_all_time = deadline, is_last
        try:
            if self._seconds_left() and "time_limit" in self.get_params(deep=False):
                self.set_params(time_limit=self._seconds_left())
            self.fit(X, constraints=constraints)
        finally:
            del self._deadline, self._may_use_all_time

    def _seconds_left(self) -> float | None:
        """As a `time_limit`."""
        seconds = self._deadline.remaining if self._deadline else np.inf
        return max(seconds, 1e-6) if seconds < np.inf else None

    def _check_time(self) -> None:
        if self._deadline and self._deadline.expired:
            other = option("method", "ConstrainedKMeans")
            raise TimeoutError(
                f"time ran out before {type(self).__name__} had any labels; raise {option('time_limit')}, "
                f"or use {other}, which keeps its best labels so far"
            )

    def _costs(self, X: Any) -> np.ndarray:
        """What each cluster costs each row, by the model's own measure."""
        raise NotImplementedError

    def _training_costs(self, X: Any) -> np.ndarray:
        """The same for the rows of `fit`, of which a model may know more than their features."""
        return -self.log_proba_ if hasattr(self, "log_proba_") else self._costs(X)

    def _assignment(self) -> Assignment:
        if (members := vars(self).get("memberships_")) is not None:
            return Assignment.of_memberships(members)
        return Assignment(self.labels_, getattr(self, "n_clusters_", self.n_clusters))

    def _keep_memberships(self, assignment: Assignment) -> None:
        """Those that the labels do not show."""
        if assignment.overlapping:
            self.memberships_ = assignment.members

    def _renumber(self, order: np.ndarray) -> None:
        """Give cluster `order[h]` the number h."""
        for name in {"cluster_centers_", "coef_", "intercept_"} & vars(self).keys():
            setattr(self, name, getattr(self, name)[order])
        if self._pooled_centres is not None:
            self._pooled_centres = self._pooled_centres[order]
        for name in {"memberships_", "log_proba_"} & vars(self).keys():
            setattr(self, name, getattr(self, name)[:, order])
        self.labels_ = np.argsort(order)[self.labels_]

    def _pool_small_clusters(self, points: Any, labels: np.ndarray, centres: np.ndarray) -> None:
        """Prepare the centres for `save`, since that of a cluster with one row is the row."""
        self._pooled_centres = pooled_centres(points, labels, centres)
        if self._pooled_centres is None:
            self._unsavable = (
                f"its {len(labels)} rows are in {len(np.unique(labels))} clusters, so some centres are training rows; "
                "ask for at most half as many clusters as rows"
            )

    def _saved_attributes(self) -> dict[str, Any]:
        """The fitted attributes, without any from which a training row could be read."""
        if self._unsavable:
            raise ValueError(f"this {type(self).__name__} cannot be saved, as {self._unsavable}")
        fitted = {name: value for name, value in vars(self).items() if is_fitted_name(name) and name != "log_proba_"}
        return fitted if self._pooled_centres is None else fitted | {"cluster_centers_": self._pooled_centres}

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
        self._pooled_centres, self._unsavable = None, ""

    def _training_rows(self, X: Any) -> Any:
        """Forget any earlier fit, and check `X`."""
        self._forget_fit()
        return validate_data(self, X, accept_sparse="csr", dtype=self._dtypes)

    def _new_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, accept_sparse="csr", dtype=self._dtypes)

    def _can_use(self, constraint: Constraint) -> bool:
        return False

    def _in_usable_form(self, constraint: Constraint) -> Constraint:
        """A method that learns from pairs gets those of an AllApart."""
        plain = constraint.plain
        if not isinstance(plain, AllApart) or self._can_use(constraint) or not self._can_use(Apart(0, 1)):
            return constraint
        return Soft(plain.pairs(), constraint.weight) if isinstance(constraint, Soft) else plain.pairs()

    def _checked_constraints(self, knowledge: Knowledge, y: Any, n_points: int) -> ConstraintSet:
        n_clusters = checked_n_clusters(self.n_clusters, n_points)
        constraints = self._given_constraints(knowledge, y).validated(n_points, n_clusters)
        if any(isinstance(each, Moves) and each.max is None for each in constraints):
            raise ValueError(f"{type(self).__name__} needs Moves to have a max; AutoClusterer finds the fewest itself")
        return constraints

    def _given_constraints(self, knowledge: Knowledge, y: Any) -> ConstraintSet:
        if isinstance(y[0] if isinstance(y, list | tuple) and y else y, Constraint):
            raise TypeError("the constraints were passed as y, which is ignored; write fit(X, constraints=...)")
        if knowledge is None and holds_unknown_mark(y):
            raise ValueError(
                "y holds -1, as partial labels do, but y is ignored. To learn from it, write "
                "fit(X, constraints=knowclust.from_labels(y)); if it is only for scoring, pass constraints=[]"
            )
        constraints = ConstraintSet(each for each in map(self._in_usable_form, ConstraintSet(knowledge)) if len(each))
        if unusable := [constraint for constraint in constraints if not self._can_use(constraint)]:
            self._refuse(unusable)
        _refuse_row_numbers_in_fold(constraints)
        return constraints

    def _refuse(self, constraints: Sequence[Constraint]) -> NoReturn:
        names = (
            "Size(or_zero=True)" if isinstance(each, Size) and each.or_zero else type(each).__name__
            for each in constraints
        )
        kinds = listing(list(dict.fromkeys(names)), "or")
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
        sizes = self._assignment().totals()
        if (empty := np.flatnonzero(sizes == 0)).size:
            warnings.warn(
                f"{type(self).__name__} left {empty.size} of {len(sizes)} clusters empty "
                f"({listing([str(cluster) for cluster in empty])}). Ask for fewer clusters, or give Size(min=1) to "
                "knowclust.refine or IDECLK(enforce=True)",
                EmptyClustersWarning,
                stacklevel=3,
            )


class SoftClusterer(Clusterer):
    """A clusterer whose model gives each row a probability for each cluster."""

    @abstractmethod
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Give the log of `predict_proba`, computed without underflow.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_samples, n_features)
            Rows with the columns seen in `fit`.
        """

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each row's probability of each cluster. They are not calibrated, and no constraint binds them.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_samples, n_features)
            Rows with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
            Each row sums to 1.
        """
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_log_proba(X).argmax(axis=1)

    def _costs(self, X: Any) -> np.ndarray:
        return -self.predict_log_proba(X).astype(np.float64)

    def _set_labels(self, log_proba: np.ndarray, constraints: list[Constraint]) -> None:
        self.labels_ = log_proba.argmax(axis=1)


class TransformingClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):
    """A clusterer that is also a scikit-learn transformer."""

    _output_dtype: ClassVar[str] = "float32"

    @abstractmethod
    def transform(self, X: Any) -> np.ndarray:
        """Give the rows as the model sees them.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_samples, n_features)
            Rows with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_outputs)
            A k-means's distances to its centres, an autoencoder's codes, or GraphLK's coordinates.
        """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = [self._output_dtype]
        return tags
