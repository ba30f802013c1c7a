"""The estimator behind `knowclust fit`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted

import knowclust
from knowclust.arguments import number
from knowclust.auto import fitting
from knowclust.auto.selection import Choice, choose
from knowclust.constraints import Constraint, ConstraintSet, Knowledge, check
from knowclust.encoding.table_encoder import TableEncoder, is_table
from knowclust.methods.base import Clusterer, is_fitted_name
from knowclust.methods.enforce import enforce
from knowclust.methods.kmeans.centres import CentreClusterer
from knowclust.methods.names import method_named
from knowclust.postprocess.conflicts import precheck
from knowclust.postprocess.deadline import Deadline
from knowclust.wording import option

Progress = Callable[[str, bool], AbstractContextManager[Any]]


def _on_encoded_rows(name: str) -> Any:
    """The chosen estimator's method of this name, for raw rows. It exists only if the estimator has it."""

    def method(self: "AutoClusterer", X: Any) -> np.ndarray:
        return getattr(self.estimator_, name)(self.encode(X))

    method.__name__ = name
    method.__doc__ = f"""Encode rows, and pass them to `estimator_.{name}`.

        Parameters
        ----------
        X : DataFrame, Table or array
            The rows, as for `predict`.
        """
    return available_if(lambda self: hasattr(self.estimator_, name))(method)


@dataclass(eq=False, repr=False)
class AutoClusterer(Clusterer):
    """Cluster a table under any constraints, with a method that suits the data and the knowledge.

    The method is given the constraints that it can learn from. If any others remain, or its labels break one, a
    final `refine` enforces them all. `knowclust fit` is a call of this class.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    encoder : transformer, optional
        Turns `X` into features; a copy of it is fitted. By default a DataFrame or Table goes through
        ``TableEncoder()``, and an array is taken as it is.
    method : str or estimator, default="auto"
        The name of one of knowclust's estimators, in any letter case, or an instance with other settings.
        Its `n_clusters` and `random_state` are replaced by those given here.
    time_limit : float, optional
        Seconds for the search. ConstrainedKMeans then keeps its best valid labels. Other methods are abandoned with
        a TimeoutError, which needs the main thread of a Unix process.
    verbose : bool, default=False
        Show a progress bar while a network trains.
    random_state : int or RandomState, optional
        The same seed gives the same labels, unless `time_limit` ends the search. The command uses 0.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's cluster. They satisfy every hard constraint; under Overlap, `memberships_` do.
    memberships_ : ndarray of bool, shape (n_rows, n_clusters)
        The clusters that each row is in.
    method_ : str
        The name of the method.
    reason_ : str
        Why it was chosen.
    candidates_ : DataFrame
        A row for each method tried, with the columns method, n_clusters and score. The score is the share of the
        constraints that the method's own labels met. The choice is made by rules, so there is one row.
    estimator_ : estimator
        The fitted method, which takes encoded rows. Its attributes, such as `cluster_centers_`, can be read from
        this model too, and are in the units of the features.
    encoder_ : transformer or None
        The fitted encoder.
    n_unlearned_ : int
        How many constraints the method could not learn from.
    n_moved_ : int or None
        How many rows the final `refine` moved, or None if none was needed.
    cut_short_ : bool
        Whether `time_limit`, or Ctrl-C in the command, ended the search.

    Examples
    --------
    >>> from knowclust import Apart
    >>> frame = pd.DataFrame({"age": [20, 25, 60, 65], "role": ["nurse", "nurse", "doctor", "doctor"]})
    >>> model = AutoClusterer(2, random_state=0).fit(frame, constraints=Apart(0, 1))
    >>> model.method_, bool(model.labels_[0] != model.labels_[1])
    ('ConstrainedKMeans', True)
    >>> model.predict(pd.DataFrame({"role": ["doctor"], "age": [70]})) == model.labels_[3]
    array([ True])
    """

    n_clusters: int = 8
    _: KW_ONLY
    encoder: Any = None
    method: str | Clusterer = "auto"
    time_limit: float | None = None
    verbose: bool = False
    random_state: int | np.random.RandomState | None = None

    def fit(self, X: Any, y: Any = None, constraints: Knowledge = None, *, progress: Progress | None = None) -> Self:
        """Cluster the rows of `X`.

        Parameters
        ----------
        X : DataFrame, Table, array or sparse matrix
            A row for each point.
        y : None
            Ignored.
        constraints : Constraint or list of them, optional
            Of any kind. They name rows by position.
        progress : callable, optional
            ``progress(activity, may_compile)`` returns a context manager, which is held open during that activity.

        Raises
        ------
        InfeasibleError
            If no labels can satisfy the constraints.
        TimeoutError
            If there were no valid labels within `time_limit`.
        """
        progress = progress or _quietly
        seconds = None if self.time_limit is None else number("time_limit", self.time_limit)
        X = self._training_rows(X)
        knowledge = self._checked_constraints(constraints, y, X.shape[0])
        if self._has_no_features and not knowledge:
            raise ValueError(
                f"no column is left to cluster on; name some with {option('columns')}, or give constraints"
            )
        choice = self._choice(X, knowledge)
        with progress(f"Loading {choice.method}", False):
            model = self._new_estimator(choice.method)
        deadline = Deadline(seconds)
        # Most methods would train to the end before `refine` met a plain conflict.
        precheck(knowledge, np.zeros((X.shape[0], model.n_clusters)))
        with (_quietly if getattr(model, "verbose", False) else progress)(f"Fitting {choice.method}", True):
            learned = fitting.train(model, X, knowledge, deadline)

        labels, memberships = model.labels_, memberships_of(model)
        report = check(knowledge, memberships)
        self.n_unlearned_ = sum(map(len, knowledge)) - sum(map(len, learned))
        self.n_moved_ = None
        if self.n_unlearned_ or not report.ok:
            with progress("Enforcing the constraints", True):
                labels, memberships = enforce(knowledge, fitting.costs(model, X), fitting.seconds_left(deadline))
            self.n_moved_ = int((labels != model.labels_).sum())
        self.cut_short_ = deadline.expired
        self._set_choice(model, choice.reason, report.satisfied.mean() if knowledge else 1.0)
        self.labels_, self.memberships_ = labels, memberships
        self._warn_of_empty_clusters()
        return self

    def encode(self, X: Any) -> Any:
        """Give the features that `estimator_` sees for these rows.

        Parameters
        ----------
        X : DataFrame, Table or array
            The rows, as for `predict`.
        """
        check_is_fitted(self)
        return X if self.encoder_ is None else _with_a_column(self.encoder_.transform(X))

    def predict(self, X: Any) -> np.ndarray:
        """Give each row the cluster that suits it best. The constraints given to `fit` do not bind these rows.

        Parameters
        ----------
        X : DataFrame, Table or array
            Rows of the kind given to `fit`, not yet encoded. A table's columns are found by name.
        """
        features = self.encode(X)
        return self.estimator_.predict(features)

    predict_proba = _on_encoded_rows("predict_proba")
    predict_log_proba = _on_encoded_rows("predict_log_proba")
    predict_log_target = _on_encoded_rows("predict_log_target")
    transform = _on_encoded_rows("transform")

    @available_if(lambda self: hasattr(self.estimator_, "get_feature_names_out"))
    def get_feature_names_out(self) -> np.ndarray:
        """Name the columns that `transform` gives."""
        return self.estimator_.get_feature_names_out()

    def __getattr__(self, name: str) -> Any:
        """The estimator's attributes. Its methods are not passed on, since they would take raw rows for features."""
        if not name.startswith("_"):
            asks_of_columns = name in ("n_features_in_", "feature_names_in_")
            for part in vars(self).get("encoder_") if asks_of_columns else None, vars(self).get("estimator_"):
                if name in getattr(part, "__dict__", ()):
                    return getattr(part, name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    @property
    def _has_no_features(self) -> bool:
        return getattr(self.encoder_, "columns_", None) == []

    def _can_use(self, constraint: Constraint) -> bool:
        return True

    def _training_rows(self, X: Any) -> Any:
        for name in list(filter(is_fitted_name, vars(self))):
            delattr(self, name)
        encoder = TableEncoder() if self.encoder is None and is_table(X) else self.encoder
        self.encoder_ = None if encoder is None else clone(encoder)
        features = X if self.encoder_ is None else _with_a_column(self.encoder_.fit_transform(X))
        checked = check_array(features, accept_sparse="csr")
        return features if isinstance(features, pd.DataFrame) else checked  # as `predict` will get them

    def _choice(self, X: Any, knowledge: ConstraintSet) -> Choice:
        name = type(self.method).__name__ if isinstance(self.method, Clusterer) else method_named(self.method)
        if name == "auto" and self._has_no_features:
            return Choice("ConstrainedKMeans", "there are no features, so the constraints alone decide")
        if name == "auto":
            return choose(X, int(self.n_clusters), knowledge, self.time_limit is not None)
        return Choice(name, "as asked")

    def _new_estimator(self, name: str) -> Any:
        if isinstance(self.method, Clusterer):
            model = clone(self.method)
        else:
            model = getattr(knowclust, name)()
            if hasattr(model, "scale") and getattr(self.encoder_, "scale", None) == "none":
                model.scale = "none"
        # Only the networks' bars count towards a known end.
        if self.verbose and hasattr(model, "verbose") and not isinstance(model, CentreClusterer):
            model.verbose = True
        return model.set_params(n_clusters=int(self.n_clusters), random_state=self._draw_seed())

    def _set_choice(self, model: Any, reason: str, score: float) -> None:
        self.estimator_, self.method_, self.reason_ = model, type(model).__name__, reason
        self.candidates_ = pd.DataFrame([{"method": self.method_, "n_clusters": model.n_clusters, "score": score}])


def _with_a_column(features: Any) -> Any:
    """Estimators need a feature. One that is the same for all rows leaves the constraints to decide."""
    return features if features.shape[1] else np.zeros((features.shape[0], 1))


def memberships_of(model: Any) -> np.ndarray:
    if hasattr(model, "memberships_"):
        return model.memberships_
    return model.labels_[:, None] == np.arange(model.n_clusters)


def _quietly(activity: str, may_compile: bool) -> AbstractContextManager[None]:
    return nullcontext()
