"""The estimator behind `knowclust fit`."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin, clone
from sklearn.utils.extmath import row_norms
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

import knowclust
from knowclust.arguments import number, one_of, whole_number
from knowclust.auto import feedback
from knowclust.auto.base import Progress, TableClusterer, no_progress
from knowclust.auto.cluster_count import CountScore, allowed_counts, close_counts, scored_counts
from knowclust.auto.count_by_rules import (
    Count,
    cheapest_clusters,
    cheapest_labels,
    draws_rows_together,
    fewest_clusters,
    wants_fewest,
)
from knowclust.auto.mixed_groups import bounds_sizes, even_sizes, group_count
from knowclust.auto.selection import K_MEANS, Choice, choose, floats
from knowclust.constraints import Constraint, ConstraintSet, Knowledge, Moves, check
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.naming import names_ids_and_lines
from knowclust.methods.base import (
    Clusterer,
    EmptyClustersWarning,
    TransformingClusterer,
    checked_n_clusters,
)
from knowclust.methods.constrained_kmeans import ConstrainedKMeans
from knowclust.methods.cop_kmeans import DeadEndError
from knowclust.methods.ensemble.answers import Answers
from knowclust.methods.kmeans.centres import assignment_costs, moved_centres
from knowclust.methods.kmeans.small_groups import has_small_groups
from knowclust.methods.names import method_named
from knowclust.postprocess.conflicts import InfeasibleError, precheck
from knowclust.postprocess.costs import no_costs
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.driver import FINAL
from knowclust.postprocess.moving import with_fewest_moves
from knowclust.postprocess.problem import Problem
from knowclust.postprocess.solving import solve
from knowclust.tables import KnowledgeFiles, Table
from knowclust.tables.clusters import Clusters
from knowclust.tables.features.table_encoder import TableEncoder, fixed_centres
from knowclust.wording import listing, option

_UNSCORED = CountScore(np.nan)
_NO_FEATURES = "there are no features, so the constraints alone decide"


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
class AutoClusterer(TransformerMixin, TableClusterer):
    """Cluster a table under any constraints, with a method that suits the data and the knowledge.

    Methods are compared on constraints that are held out, or on the rows' own structure where there are few. The chosen
    one is given the constraints that it can learn from. If any others remain, or its labels break one, a final `refine`
    enforces them all. `knowclust fit` is a call of this class.

    Parameters
    ----------
    n_clusters : int, range, "auto" or "fewest", default=8
        The number of clusters, or those to choose among. "auto" tries those from 2 that the constraints allow, at most
        20, until four in a row bring no gain. Without features it takes the number with the least soft cost, and rows
        share a cluster only where a constraint draws them together. "fewest" is the least that hard constraints allow.
    group_size : int, optional
        In place of `n_clusters`: make as many clusters as gives about so many rows each. Their sizes differ by at most
        one, unless a constraint bounds them.
    names : list of str, optional
        In place of `n_clusters`: a name for each cluster.
    cluster_table : DataFrame, Table or path, optional
        In place of both: a row for each cluster, as in `read_constraints`. By default, that of the rules.
        If the rows have a location, its places are fixed centres; one that is blank is free to move. The location
        is then the only feature, unless the encoder names others.
    encoder : transformer, optional
        Turns `X` into features; a copy of it is fitted. By default a DataFrame or Table goes through
        ``TableEncoder()``, and an array is taken as it is.
    method : str or estimator, default="auto"
        The name of one of knowclust's estimators, in any letter case, or an instance with other settings.
        Its `n_clusters` and `random_state` are replaced by those given here.
    init : fitted model, optional
        The last round's. The fit starts from its clusters and keeps their numbers, unless constraints name clusters.
        Their names stay, and without `encoder` so do its encoder's settings.
    time_limit : float, optional
        Seconds for the search, after which the best valid labels are kept. k-means uses them all for more starts, and
        the final `refine` until it has a proof. A method without a `time_limit` of its own, such as a network, raises
        a TimeoutError before its next epoch or step.
    verbose : bool, default=False
        Show a progress bar while a network trains.
    random_state : int or RandomState, optional
        Without `time_limit`, the same seed gives the same labels. The command uses 0.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's cluster. They satisfy every hard constraint; under Overlap, `memberships_` do.
    memberships_ : ndarray of bool, shape (n_rows, n_clusters)
        The clusters that each row is in.
    n_clusters_ : int
        The number of clusters.
    close_counts_ : list of int
        The numbers of clusters that score about as well, `n_clusters_` among them. Several mean that none is favoured.
    count_reason_ : str
        Why there are so many clusters, if the constraints decided that.
    fewest_possible_ : int or None
        With "fewest", all smaller numbers are proven impossible. Where it is `n_clusters_`, that is the fewest.
    method_ : str
        The name of the method.
    reason_ : str
        Why it was chosen.
    candidates_ : DataFrame
        The method, n_clusters and score of all that was tried; higher is better. Rows whose method is "any" compare
        numbers of clusters. It is NaN where there was no choice.
    doubtful_ : DataFrame
        The pairs that look wrong, the likeliest first: the rows a and b, their relation, and the chance of an error.
    n_changed_, n_new_pairs_, n_predicted_ : int
        With `init`: the rows that changed cluster, the pairs that it was not given, and how many of those it predicted.
    estimator_ : estimator
        The fitted method, which takes encoded rows.
    cluster_centers_ : ndarray
        Those of `estimator_`, if it has centres. They are in the units of the features.
    encoder_ : transformer or None
        The fitted encoder.
    n_features_in_, feature_names_in_ : int and ndarray of str
        The number and the names of the columns seen in `fit`.
    rules_ : list of str
        The hard rules on whole clusters, as text. `predict` warns if its labels break one.
    cluster_names_ : list of str or None
        The clusters' names, if the settings or constraints such as those of `from_labels` gave any.
    cluster_table_ : DataFrame or None
        The clusters' table, with their names in the first column.
    n_unlearned_ : int
        How many constraints the method could not learn from.
    n_moved_ : int or None
        How many rows the final `refine` moved, or None if none was needed.
    fewest_moves_ : int or None
        With a hard `Moves`: no valid labels have fewer moves.
    cut_short_ : bool
        Whether `time_limit`, or Ctrl-C in the command, ended the search.

    Notes
    -----
    The candidates depend on the knowledge:

    - Ten or more pairs or known labels: `ConstrainedKMeans`, and `PairEnsemble`, which has `GraphLK` among its
      members. Over 4,000 rows of 16 features, `GraphLK` may be taken alone. The score is the log likelihood of held-out
      answers, above that with no features. A fold holds out rows with all their answers, so no chain of pairs gives
      them away. With bounds beside the pairs, another method must beat k-means clearly.
    - Mostly other formulas, twenty or more: `ConstrainedKMeans` and `GraphLK`, by the share of held-out formulas that
      hold, above that with shuffled labels. Over 10,000 rows, wide tables get `GraphLK` untried.
    - Less, or none: k-means, and clusters of the neighbour graph. The graph must separate under 60% as many
      neighbouring rows, and is not tried on tables with many categories.
    - Only bounds, such as sizes and shares, or an encoder with `weights`: `ConstrainedKMeans`, since people then
      expect compact clusters.
    - Only exact counts, not all even, for separate subgroups that hold at least half the rows: `DCCC`.

    Under `time_limit`, choosing gets a third of the time. `GraphLK` needs a minute and 4 seconds for each 1,000 rows to
    be considered. The final `refine` is exact unless a proof would take branching; a local search then finds the
    labels.

    A number of clusters scores the log likelihood of the held-out answers plus 20 times the silhouette, so the
    silhouette decides only where the answers say little. It is that of labels which meet the bounds, and k-means goes
    on from those labels. The choice does not depend on `random_state`.

    "fewest" gives each number that it tries 8 seconds, or a share of `time_limit`. Where that settles nothing, the
    result can depend on the machine's speed, and `fewest_possible_` says what is proven. Without features, soft
    constraints are weighed by a local search, which proves nothing.

    With the k-means methods, a soft weight is in squared distances between features: two random rows are about 2 apart
    for each numeric column. After the other methods, it is in units of -log probability.

    Given ten pairs or more, a pair looks wrong if rows like its two have the opposite relation, and such rows do
    predict the other answers. It is still enforced.

    `predict`, `predict_proba` and `transform` take rows that are not yet encoded. To start another estimator with
    ``init=``, give it `estimator_` and ``encode(rows)``. A model that was fitted on named, numeric columns takes an
    array for those columns, with a warning that gives their order. If any column holds text, an array is an error.
    `predict` tests a bound on new rows if it was built from a column, as ``frame.kg`` or ``frame.sex == "F"`` are. One
    with any other mask or weights can be tested only on the fitted rows.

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

    n_clusters: Any = 8
    _: KW_ONLY
    group_size: int | None = None
    names: Sequence[str] | None = None
    cluster_table: Any = None
    encoder: Any = None
    method: str | Clusterer = "auto"
    init: Clusterer | None = None
    time_limit: float | None = None
    verbose: bool = False
    random_state: int | np.random.RandomState | None = None

    @names_ids_and_lines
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
        progress = progress or no_progress
        seconds = None if self.time_limit is None else number("time_limit", self.time_limit)
        earlier, known_pairs = self._earlier_labels(X)
        clusters = self._named_clusters(constraints)
        features, seed = self._encoded_for_fit(X, constraints, clusters), self._draw_seed()
        earlier = self._by_name(earlier, clusters)
        self._fixed_centres = (
            fixed_centres(self.encoder_, clusters) if clusters and isinstance(self.encoder_, TableEncoder) else None
        )
        knowledge = given = self._given_constraints(constraints, y).in_order_of(X)
        if self._has_no_features and not knowledge:
            raise ValueError(
                f"no column is left to cluster on; name some with {option('columns')}, or give constraints"
            )
        used = getattr(self.encoder_, "columns_", None)
        if used and getattr(constraints, "has_scores", False) and str(self.n_clusters) == "auto":
            warnings.warn(
                f"the features ({listing(used)}) choose among a few clusters, beside the scores. To let the scores "
                f"alone decide, as for duplicate records, give {option('exclude', '*')}",
                stacklevel=3,
            )
        deadline = Deadline(seconds)
        self.cut_short_, ruled = False, None
        if clusters:
            counts = {checked_n_clusters(len(clusters), features.shape[0]): _UNSCORED}
        elif self.group_size is None and (ruled := self._by_rules(features, knowledge, deadline, seed, progress)):
            counts = {ruled.assignment.n_clusters: _UNSCORED}
        elif self.group_size is None:
            counts = self._ranked_counts(features, knowledge, deadline, progress)
        else:
            counts = {group_count(features.shape[0], self.group_size): _UNSCORED}
            if not bounds_sizes(given):
                setting = option("group_size", self.group_size)
                knowledge = ConstraintSet([given, even_sizes(features.shape[0], next(iter(counts)), setting)])
        for self.n_clusters_ in counts:
            try:
                if self._is_left_to_rules(knowledge):
                    with progress("Weighing the constraints", True):
                        self._cluster_by_rules(features, knowledge, seed, deadline, ruled)
                else:
                    scored = counts[self.n_clusters_].labels
                    self._cluster(features, knowledge, seed, deadline, earlier, scored, progress)
                break
            except TimeoutError:
                if ruled is None or self._method_name not in ("auto", K_MEANS):
                    raise
                reason = "it found no valid labels of its own, so these only meet the rules, and ignore the features"
                self._take(features, ruled.assignment, knowledge, seed, reason)
            except InfeasibleError as error:  # only solving shows that some numbers of clusters are impossible
                if self.n_clusters_ == list(counts)[-1]:
                    if error._case:  # the method may have been given only a part of the knowledge
                        error._case = replace(error._case, constraints=knowledge)
                    raise
        self._keep_count(ruled)
        self.close_counts_ = close_counts(counts, self.n_clusters_)
        if len(counts) > 1:
            tried = [{"method": "any", "n_clusters": count, "score": counts[count].score} for count in sorted(counts)]
            self.candidates_: pd.DataFrame = pd.concat([pd.DataFrame(tried), self.candidates_], ignore_index=True)
        self.cut_short_ |= deadline.expired
        # A few neighbours cannot judge the pairs of small groups, so those need no table of clusters.
        is_judged = not self._has_no_features and not has_small_groups(features, self.n_clusters_, knowledge)
        answers = Answers.of(knowledge, features.shape[0], self.n_clusters_ if is_judged else 0)
        self.pairs_ = np.column_stack([answers.pairs, answers.together])
        with progress("Looking for wrong answers", True):
            self.doubtful_ = feedback.doubtful_pairs(floats(features), self.labels_, answers, seed)
        if earlier is not None:
            if not knowledge.clusters_named() and self._fixed_centres is None:
                self._renumber(feedback.numbering(self.labels_, earlier, self.n_clusters_))
            self.n_changed_ = int((self.labels_ != earlier).sum())
            self.n_new_pairs_, self.n_predicted_ = feedback.count_predicted(self.pairs_, known_pairs, earlier)
        self._keep_rules(X, features, constraints, given)
        self._keep_names(clusters)
        if not knowledge.expects_empty_clusters:
            self._warn_of_empty_clusters()
        return self

    predict_proba = _on_encoded_rows("predict_proba")
    predict_log_proba = _on_encoded_rows("predict_log_proba")
    predict_log_target = _on_encoded_rows("predict_log_target")

    def transform(self, X: Any) -> np.ndarray:
        """Encode rows, and pass them to `estimator_.transform`. If it has none, give what each cluster costs each row.

        Parameters
        ----------
        X : DataFrame, Table or array
            The rows, as for `predict`.
        """
        features = self.encode(X)
        if isinstance(self.estimator_, TransformingClusterer):
            return np.asarray(self.estimator_.transform(features))
        return self.estimator_._costs(features)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns that `transform` gives.

        Parameters
        ----------
        input_features : None
            Ignored.
        """
        check_is_fitted(self)
        if isinstance(self.estimator_, TransformingClusterer):
            return self.estimator_.get_feature_names_out()
        return np.array([f"{self.method_.lower()}{cluster}" for cluster in range(self.n_clusters_)], dtype=object)

    @property
    def cluster_centers_(self) -> np.ndarray:
        return self.estimator_.cluster_centers_

    @property
    def n_features_in_(self) -> int:
        return (self.estimator_ if self.encoder_ is None else self.encoder_).n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return (self.estimator_ if self.encoder_ is None else self.encoder_).feature_names_in_

    def _placed(
        self, features: Any, knowledge: ConstraintSet, time_limit: float | None
    ) -> tuple[np.ndarray, Assignment]:
        if not knowledge:
            labels = self.estimator_.predict(features)
            return labels, Assignment(labels, self.n_clusters_)
        cost = self.estimator_._costs(features)
        precheck(knowledge, cost)
        deadline, seed = Deadline(time_limit), self.estimator_.random_state or 0
        knowledge, _ = with_fewest_moves(knowledge, cost, deadline, seed)
        answer = solve(Problem.of(cost, knowledge), FINAL, deadline, seed)
        return answer.labels, answer.assignment

    def _earlier_labels(self, X: Any) -> tuple[np.ndarray | None, np.ndarray]:
        """Those of `init` for these rows, and the pairs that it was given."""
        no_pairs = np.empty((0, 3), int)
        if self.init is None:
            return None, no_pairs
        if not isinstance(self.init, Clusterer):
            raise TypeError(f"init must be a fitted model of knowclust or None, not a {type(self.init).__name__}")
        check_is_fitted(self.init, msg="init must be fitted already")
        if isinstance(self.init, AutoClusterer):
            features = self.init.encode(X)
            is_same = np.shape(features)[0] == len(self.init.labels_) and self.init._was_fitted_on(features)
            return self.init.labels_ if is_same else self.init.estimator_.predict(features), self.init.pairs_
        return self.init.predict(X), no_pairs

    def _by_name(self, earlier: np.ndarray | None, clusters: Clusters | None) -> np.ndarray | None:
        """The last round's labels, as positions among this round's names."""
        if earlier is None or not clusters or not (names := self._last_round and self._last_round.cluster_names_):
            return earlier
        positions = clusters.positions(names)
        if gone := [name for name in names if name not in positions]:
            raise ValueError(f"the last round's cluster {clusters.unknown(gone[0])}")
        return np.array([positions[name] for name in names])[earlier]

    def _wanted_counts(self) -> list[int] | None:
        """Those of a range, or None for any."""
        if isinstance(self.n_clusters, str):
            one_of("n_clusters, if not a number or a range,", self.n_clusters, ["auto", "fewest"])
            return None
        return sorted({whole_number("n_clusters", count, 1) for count in self.n_clusters})

    def _by_rules(
        self, X: Any, knowledge: ConstraintSet, deadline: Deadline, seed: int, progress: Progress
    ) -> Count | None:
        """The number of clusters, where it follows from the constraints."""
        if knowledge.moves:
            return None
        if wants_fewest(self.n_clusters):
            with progress("Looking for the fewest clusters", True):
                return fewest_clusters(X.shape[0], knowledge, deadline.branch().within(deadline.remaining / 2), seed)
        if isinstance(self.n_clusters, Iterable) and self._has_no_features and knowledge.soft:
            with progress("Weighing the constraints", True):
                return cheapest_clusters(X.shape[0], self._wanted_counts(), knowledge, deadline, seed)
        return None

    def _is_left_to_rules(self, knowledge: ConstraintSet) -> bool:
        is_open = isinstance(self.method, str) and self._method_name in ("auto", K_MEANS)
        return is_open and self._has_no_features and bool(knowledge.soft) and not knowledge.moves

    def _cluster_by_rules(
        self, X: Any, knowledge: ConstraintSet, seed: int, deadline: Deadline, ruled: Count | None
    ) -> None:
        assignment = ruled.assignment if ruled else None
        if assignment is None or wants_fewest(self.n_clusters):
            precheck(knowledge.validated(X.shape[0], self.n_clusters_), no_costs(X.shape[0], self.n_clusters_))
            assignment = cheapest_labels(X.shape[0], self.n_clusters_, knowledge, deadline, seed, assignment)
        self._take(X, assignment, knowledge, seed, _NO_FEATURES)

    def _take(self, X: Any, assignment: Assignment, knowledge: ConstraintSet, seed: int, reason: str) -> None:
        with warnings.catch_warnings(action="ignore", category=EmptyClustersWarning):
            model = ConstrainedKMeans(self.n_clusters_, random_state=seed)._fit_to(X, assignment, knowledge)
        self._set_choice(model, Choice(K_MEANS, reason))
        self.labels_, self.n_unlearned_ = model.labels_, 0
        self.n_moved_: int | None = None
        self._keep_memberships(assignment)

    def _ranked_counts(
        self, X: Any, knowledge: ConstraintSet, deadline: Deadline, progress: Progress
    ) -> dict[int, CountScore]:
        """The numbers of clusters with their scores, the best first."""
        if not isinstance(self.n_clusters, Iterable):
            return {checked_n_clusters(self.n_clusters, X.shape[0]): _UNSCORED}
        if knowledge.moves:
            raise ValueError(
                f"a next round keeps its clusters, so their number is not chosen; give it with {option('n_clusters')}"
            )
        wanted = self._wanted_counts()
        with progress("Choosing the number of clusters", True):
            counts = allowed_counts(wanted, X.shape[0], knowledge)
            if len(counts) == 1 or self._has_no_features:  # then the fewest that the constraints allow
                return dict.fromkeys(counts, _UNSCORED)
            soon = deadline.branch().within(deadline.remaining / 3)
            is_compact = self._method_name == K_MEANS or bool(getattr(self.encoder_, "weights", None))
            scores = scored_counts(floats(X), counts, knowledge, soon, wanted is None, is_compact)
            self.cut_short_ = soon.expired
        ranked = dict(sorted(scores.items(), key=lambda entry: -entry[1].score))
        return ranked or dict.fromkeys(counts[-1:], _UNSCORED)  # fitting then tells of the conflict

    def _cluster(
        self,
        X: Any,
        knowledge: ConstraintSet,
        seed: int,
        deadline: Deadline,
        earlier: np.ndarray | None,
        scored: np.ndarray | None,
        progress: Progress,
    ) -> None:
        # Most methods would train to the end before the solver met a plain conflict.
        precheck(knowledge.validated(X.shape[0], self.n_clusters_), no_costs(X.shape[0], self.n_clusters_))
        start = earlier if earlier is not None and earlier.max() == self.n_clusters_ - 1 else None
        if moves := knowledge.moves:
            with progress("Looking for the fewest moves", True):
                blank = no_costs(X.shape[0], self.n_clusters_)
                knowledge, self.fewest_moves_ = with_fewest_moves(knowledge, blank, deadline, seed)
            start = _earlier_start(floats(X), moves, self.n_clusters_)
        with warnings.catch_warnings(action="ignore", category=EmptyClustersWarning):  # enforcing may yet fill them
            with progress("Choosing a method", True):
                others = ConstraintSet(each for each in knowledge if not isinstance(each.plain, Moves))
                choice = self._choice(X, others if moves else knowledge, seed, deadline, start)
            with progress(f"Loading {choice.method}", False):
                model = choice.fitted or self._new_estimator(choice.method, seed)
            learned = model._usable(knowledge, X.shape[0])
            if not choice.fitted:
                goes_on = start is None and scored is not None and choice.method == K_MEANS
                goes_on &= not isinstance(self.method, Clusterer)  # which has its own way to start
                if (start := scored if goes_on else start) is not None:
                    model._start_from(X, start)
                    model._may_leave_start = goes_on
                with (no_progress if model.get_params().get("verbose") else progress)(f"Fitting {choice.method}", True):
                    learned = _train(model, X, learned, deadline)
                if goes_on or (
                    moves and choice.method == K_MEANS
                ):  # a centre may be a single row, which a saved model must not hold
                    model.set_params(init="k-means++")

        if moves and start is not None and not ConstraintSet(learned).clusters_named():
            model._renumber(feedback.numbering(model.labels_, start, self.n_clusters_))
        labels, assignment = model.labels_, model._assignment()
        self.n_unlearned_ = sum(len(model._in_usable_form(each)) for each in knowledge) - sum(map(len, learned))
        self.n_moved_ = None
        has_unweighed = knowledge.soft and not model._weighs_soft_constraints
        if self.n_unlearned_ or has_unweighed or not check(knowledge, assignment.chosen, assignment.n_clusters).ok:
            with progress("Enforcing the constraints", True):
                answer = solve(Problem.of(model._training_costs(X), knowledge), FINAL, deadline, seed)
            labels, assignment = answer.labels, answer.assignment
            self.n_moved_ = int((labels != model.labels_).sum())
        self._set_choice(model, choice)
        self.labels_ = labels
        self._keep_memberships(assignment)

    @property
    def _method_name(self) -> str:
        return type(self.method).__name__ if isinstance(self.method, Clusterer) else method_named(self.method)

    def _choice(
        self, X: Any, knowledge: ConstraintSet, seed: int, deadline: Deadline, start: np.ndarray | None
    ) -> Choice:
        if self._fixed_centres is not None:
            if self._method_name not in ("auto", K_MEANS):
                raise ValueError(f"only {K_MEANS} keeps the clusters' places as centres; leave out {option('method')}")
            return Choice(K_MEANS, "it keeps the clusters' places as their centres")
        if (name := self._method_name) != "auto":
            return Choice(name, "as asked")
        if self._has_no_features:
            return Choice(K_MEANS, _NO_FEATURES)
        if isinstance(self.encoder_, TableEncoder) and self.encoder_.weights:
            return Choice(K_MEANS, "it keeps the columns' weights, where other methods choose their own")
        if has_small_groups(X, self.n_clusters_, knowledge):
            return Choice(K_MEANS, "it alone suits so many clusters")
        return choose(X, self.n_clusters_, knowledge, seed, deadline, start)

    def _new_estimator(self, name: str, seed: int) -> Clusterer:
        settings: dict[str, Any] = {"n_clusters": self.n_clusters_, "random_state": seed}
        if self._fixed_centres is not None:
            settings["fixed_centers"] = self._fixed_centres
        if self.verbose and name != K_MEANS:  # its bar counts towards no known end
            settings["verbose"] = True
        if isinstance(self.method, Clusterer):
            model = clone(self.method)
        else:
            model = getattr(knowclust, name)()
            if isinstance(self.encoder_, TableEncoder) and (self.encoder_.scale == "none" or self.encoder_.weights):
                settings["scale"] = "none"
        return model.set_params(**{key: settings[key] for key in settings.keys() & model.get_params()})

    def _set_choice(self, model: Any, choice: Choice) -> None:
        self.estimator_, self.method_, self.reason_ = model, type(model).__name__, choice.explanation
        self.n_clusters_, self.candidates_ = model.n_clusters, choice.table(model.n_clusters)

    def _only_for_rules(self, table: Table, knowledge: KnowledgeFiles) -> list[str]:
        """Beside scores, a table with no other columns has them for `together by` and `apart by` alone."""
        used = self.encoder_.columns_
        return (
            used
            if set(used) <= set(knowledge.grouping_columns) and draws_rows_together(ConstraintSet(knowledge))
            else []
        )

    def _renumber(self, order: np.ndarray) -> None:
        super()._renumber(order)
        self.estimator_._renumber(order)


def _earlier_start(X: Any, moves: Moves, n_clusters: int) -> np.ndarray:
    """The earlier labels. A new row gets the nearest cluster, and an empty cluster the most outlying row."""
    centres = moved_centres(
        X[moves.points], moves.clusters, np.tile(np.asarray(X.mean(axis=0)).ravel(), (n_clusters, 1))
    )
    costs = assignment_costs(X, centres)
    labels = costs.argmin(axis=1)
    labels[moves.points] = moves.clusters
    empty = np.setdiff1d(np.arange(n_clusters), labels)
    distances = costs[np.arange(len(labels)), labels] + row_norms(X, squared=True)
    labels[np.argsort(-distances, kind="stable")[: len(empty)]] = empty
    return labels


def _train(model: Clusterer, X: Any, constraints: list[Constraint], deadline: Deadline) -> list[Constraint]:
    """Fit the model, and return the constraints that it learned from."""
    try:
        model._fit_before(deadline, X, constraints, is_last=True)
        return constraints
    except DeadEndError:
        warnings.warn(f"{type(model).__name__} gave up on the pairs, so it clusters without them", stacklevel=1)
        model._fit_before(deadline, X, [])
        return []
