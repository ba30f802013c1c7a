"""What the estimators that take a table share: its encoder, and the rules that later rows are tested against."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_array, check_is_fitted

from knowclust.auto import feedback
from knowclust.auto.count_by_rules import Count
from knowclust.auto.kept_rules import warn_of_broken_rules, written_rules
from knowclust.constraints import Constraint, ConstraintSet, Knowledge, check
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.naming import names_ids_and_lines, sources_in
from knowclust.methods.base import Clusterer
from knowclust.tables import KnowledgeFiles, Table
from knowclust.tables.clusters import Clusters
from knowclust.tables.features.location import LocationEncoder
from knowclust.tables.features.table_encoder import TableEncoder, as_table, is_table, keep_to_places
from knowclust.tables.square import look_like_distances
from knowclust.tables.table import entries_of
from knowclust.wording import option

Progress = Callable[[str, bool], AbstractContextManager[Any]]


def no_progress(activity: str, may_compile: bool) -> AbstractContextManager[None]:
    return nullcontext()


class TableClusterer(Clusterer):
    """An estimator that encodes its own rows, and takes every kind of constraint."""

    encoder: Any
    names: Any
    cluster_table: Any
    n_clusters_: int
    cluster_names_: list[str] | None
    cluster_table_: pd.DataFrame | None = None
    fewest_moves_: int | None = None
    # scikit-learn routes `fit_predict` only if these two agree.
    __metadata_request__fit: ClassVar = {"constraints": True}
    __metadata_request__predict: ClassVar = {"constraints": True}

    def encode(self, X: Any) -> Any:
        """Give the features of these rows.

        Parameters
        ----------
        X : DataFrame, Table or array
            The rows, as for `predict`.
        """
        check_is_fitted(self)
        return X if self.encoder_ is None else _with_a_column(self.encoder_.transform(X))

    def predict(self, X: Any, constraints: Knowledge = None) -> np.ndarray:
        """Give each row a cluster, and warn if the labels break a rule on whole clusters that `fit` was given.

        Parameters
        ----------
        X : DataFrame, Table or array
            Rows of the kind given to `fit`, not yet encoded. A table's columns are found by name.
        constraints : Constraint or list of them, optional
            They name rows by position in this `X`, and the labels satisfy them. Those of `fit` do not bind these rows.
        """
        return self._place(X, constraints, None)[0]

    def place(
        self, X: Any, constraints: Knowledge = None, *, time_limit: float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `predict`, but give the memberships too, which are the answer under Overlap.

        Parameters
        ----------
        X, constraints
            As for `predict`.
        time_limit : float, optional
            Seconds, after which the best valid labels so far are returned.
        """
        labels, assignment = self._place(X, constraints, time_limit)
        return labels, assignment.members

    @names_ids_and_lines
    def _place(self, X: Any, constraints: Knowledge, time_limit: float | None) -> tuple[np.ndarray, Assignment]:
        features = self.encode(X)
        knowledge = self._given_constraints(constraints, None).in_order_of(X)
        knowledge.validated(np.shape(features)[0], self.n_clusters_)
        labels, assignment = self._placed(features, knowledge, time_limit)
        warn_of_broken_rules(self, X, features, assignment.chosen, knowledge)
        return labels, assignment

    def locations(self) -> list[list[str]]:
        """Name the columns of latitude and longitude of each location among the features."""
        return [each.columns for each in getattr(self.encoder_, "encoders_", ()) if isinstance(each, LocationEncoder)]

    def _placed(
        self, features: Any, knowledge: ConstraintSet, time_limit: float | None
    ) -> tuple[np.ndarray, Assignment]:
        raise NotImplementedError

    @property
    def _has_no_features(self) -> bool:
        return getattr(self.encoder_, "columns_", None) == []

    @property
    def _last_round(self) -> "TableClusterer | None":
        """The model whose encoder's settings and clusters' names stay."""
        init = getattr(self, "init", None)
        return init if isinstance(init, TableClusterer) else None

    def _can_use(self, constraint: Constraint) -> bool:
        return True

    def _named_clusters(self, constraints: Knowledge) -> Clusters | None:
        """Those of the settings or the rules, which fix the number of clusters; or else the last round's table."""
        clusters = Clusters.agreed(Clusters.of(self.names, self.cluster_table), constraints)
        if clusters is None:
            earlier = self._last_round.cluster_table_ if self._last_round else None
            return Clusters.of(None, earlier) if earlier is not None and len(earlier) == self.n_clusters else None
        clusters.refuse_other_names(ConstraintSet(constraints))
        if getattr(self, "group_size", None) is not None:
            raise ValueError(f"{clusters.source} names {len(clusters):,} clusters; leave out {option('group_size')}")
        if self.n_clusters != type(self).n_clusters:  # the default stands for none
            clusters.refuse_other_count(self.n_clusters)
        return clusters

    def _keep_names(self, clusters: Clusters | None) -> None:
        if clusters:
            self.cluster_names_ = all_names(clusters.names, len(clusters))
            self.cluster_table_ = clusters.to_frame()

    def _encoded_for_fit(self, X: Any, constraints: Knowledge, centres: Clusters | None = None) -> Any:
        self._forget_fit()
        encoder = self.encoder
        if encoder is None and is_table(X):
            earlier = self._last_round and self._last_round.encoder_
            encoder = earlier.for_next_round(as_table(X)) if isinstance(earlier, TableEncoder) else TableEncoder()
        self.encoder_: Any = None if encoder is None else clone(encoder)
        partners = [name for each in sources_in(constraints) for name in (*each.partner_columns, *each.label_columns)]
        if partners and isinstance(self.encoder_, TableEncoder) and is_table(X):
            self.encoder_.leave_out([name for name in partners if name in as_table(X).columns])
        if centres and isinstance(self.encoder_, TableEncoder) and is_table(X):
            keep_to_places(self.encoder_, as_table(X), centres)
        features = X if self.encoder_ is None else _with_a_column(self.encoder_.fit_transform(X))
        if isinstance(self.encoder_, TableEncoder) and isinstance(constraints, KnowledgeFiles):
            is_open = constraints.grouping_columns and not (entries_of(self.encoder_.columns) or self.encoder_.weights)
            if is_open and (unused := self._only_for_rules(as_table(X), constraints)):
                self.encoder_.leave_out(unused)
                with warnings.catch_warnings(action="ignore", category=UserWarning):  # they were given above
                    features = _with_a_column(self.encoder_.fit_transform(X))
        checked = check_array(features, accept_sparse="csr")
        if self.encoder_ is None and isinstance(checked, np.ndarray) and look_like_distances(checked):
            message = "X looks like the distances between its rows, but is taken as features; see read_distances"
            warnings.warn(message, stacklevel=4)
        return features if isinstance(features, pd.DataFrame) else checked  # as `predict` will get them

    def _only_for_rules(self, table: Table, knowledge: KnowledgeFiles) -> list[str]:
        """Those of the fitted encoder's columns that rules group by, and that would be useless as features."""
        raise NotImplementedError

    def _keep_count(self, ruled: Count | None) -> None:
        self.count_reason_, self.fewest_possible_ = (ruled.reason, ruled.fewest_possible) if ruled else ("", None)

    def _was_fitted_on(self, features: Any) -> bool:
        return self.checksum_ == feedback.checksum(check_array(features, accept_sparse="csr"))

    def _keep_rules(self, X: Any, features: Any, given: Knowledge, knowledge: ConstraintSet) -> None:
        """`given` is as the user passed it, since a list from `read_constraints` knows the rules' text."""
        self.checksum_ = feedback.checksum(features)
        self.rules_, unwritten = written_rules(given, knowledge, X)
        self.rules_measure_features_ = isinstance(given, KnowledgeFiles) and given.measures_features
        # These can be tested only on the fitted rows, so that is done now.
        free = self._placed(features, ConstraintSet(), None)[0] if unwritten else np.empty(0, int)
        self.unwritten_rules_ = [(each.describe(), check(each, free, self.n_clusters_).ok) for each in unwritten]
        names = max((each._cluster_names for each in knowledge), key=len, default=())
        earlier = (self._last_round and self._last_round.cluster_names_) or []
        self.cluster_names_ = all_names(names or earlier[: self.n_clusters_], self.n_clusters_)


def all_names(names: Any, n_clusters: int) -> list[str] | None:
    """A name for each cluster, or None if those would be their numbers. One that has none gets its number if it can."""
    names = list(map(str, names))
    for cluster in range(len(names), n_clusters):
        names.append(str(cluster))
        while names[-1] in names[:-1]:
            names[-1] = f"new {names[-1]}"
    return None if names == list(map(str, range(n_clusters))) else names


def _with_a_column(features: Any) -> Any:
    """Estimators need a feature. One that is the same for all rows leaves the constraints to decide."""
    return features if features.shape[1] else np.zeros((features.shape[0], 1))
