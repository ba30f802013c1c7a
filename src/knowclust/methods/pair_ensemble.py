"""Clustering from pairs and partial labels, by a blend of self-trained classifiers."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.utils import gen_batches

from knowclust.arguments import number, whole_numbers
from knowclust.constraints import Constraint, ConstraintSet, Soft
from knowclust.constraints.partitions import match_clusters
from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.enforce import EnforceMixin
from knowclust.methods.ensemble.answers import LEAST_NOISE, Answers, Propagation, atom_of
from knowclust.methods.ensemble.classifiers import features, scores
from knowclust.methods.ensemble.members import (
    MANY_ROWS,
    MEMBERS,
    OWN_METRICS,
    Member,
    SampledRows,
    structure_of,
    summarised_members,
)
from knowclust.methods.ensemble.training import Ensemble, tempered
from knowclust.postprocess.deadline import Deadline

_SAMPLED_ROWS, _CHUNK_ROWS = 2000, 10_000
_ALL_MEMBERS_UP_TO, _MOST_MEMBERS_UP_TO = 10_000, 60_000  # sampled rows x clusters
_OWN_METRICS_UP_TO = 600  # clusters x columns
# GraphLK's head takes seconds. Self-training does as well with two clusters, or in a small table (rows x clusters).
_HEAD_CLUSTERS, _HEAD_FROM = range(3, 101), 1500
_HEAD_ROWS_A_CLUSTER = 10  # a smaller cluster cannot hold a row's neighbours
_PULL_OF_INIT = 0.2  # in log probability: enough to keep a doubtful row where it was


@inherit_docs
@dataclass(eq=False, repr=False)
class PairEnsemble(EnforceMixin):
    """Learns what makes rows alike from Together, Apart and In, hard or Soft.

    Its members are k-means, learned metrics, kernels and neighbour graphs at several scales, and randomised trees.
    Each trains on its own labels, as corrected by the answers. Their scores are blended with the weights that best
    predict the answers about held-out rows. It trains on at most 2,000 rows that the answers name and 2,000 others, and
    leaves out the slower members where there are many rows or clusters. It also takes `enforce` from `EnforceMixin`.

    With 3 to 100 clusters, the head of `GraphLK` is a member too, and the weights are drawn towards it. It trains on
    all rows, and undoes the merged and split classes that self-training keeps. It is left out where rows times clusters
    is under 1,500, with under ten rows to a cluster, with under ten seconds left, and where neither the rows' structure
    nor any other member's score gives a reason to try it.

    Parameters
    ----------
    init : array-like of shape (n_samples,), optional
        Earlier labels. They are one more start, and rows that are in doubt stay with them.
    time_limit : float, optional
        Seconds after which no further member is trained.

    Attributes
    ----------
    members_ : DataFrame
        The `score` and `weight` of each member that was tried, and of the blend. A score is the log likelihood of the
        held-out answers, above that with no features. With under ten answers nothing is held out, and it is NaN.
    k_means_suffices_ : bool
        Whether k-means predicted nearly all of many held-out answers, so that no other member was tried.
    log_proba_ : ndarray of shape (n_samples, n_clusters)
        For the training rows, given the hard answers too. `predict_log_proba` sees only the features. `save`
        leaves it out.
    models_, spaces_, offsets_ : list, dict and ndarray
        The members that have a weight, the features that they read, and a constant for each cluster. Graphs and
        kernels keep prototypes that each average five rows or more, and a leaf of a tree holds five rows or more.
    structure_ : str
        The member that the rows alone speak for: k-means, or k-means on the graph. Without `GraphLK`, the
        weights are drawn towards it.

    Examples
    --------
    >>> from knowclust import Apart
    >>> X = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]
    >>> labels = PairEnsemble(2, random_state=0).fit_predict(X, constraints=Apart(0, 3))
    >>> bool(labels[0] == labels[1] != labels[3])
    True
    """

    n_clusters: int = 8
    _: KW_ONLY
    init: ArrayLike | None = None
    enforce: bool = False
    time_limit: float | None = None
    random_state: int | np.random.RandomState | None = None

    _weighs_soft_constraints = False

    def predict_log_proba(self, X: Any) -> np.ndarray:
        X = self._new_rows(X)
        return log_softmax(
            np.concatenate([self._scores(X[rows], {}) for rows in gen_batches(X.shape[0], _CHUNK_ROWS)]), axis=1
        )

    def _start_from(self, X: Any, labels: np.ndarray) -> None:
        self.init = labels

    def _can_use(self, constraint: Constraint) -> bool:
        return self.enforce or atom_of(constraint) is not None

    def _fit(self, X: Any, constraints: ConstraintSet, seed: int) -> None:
        deadline = Deadline(None if self.time_limit is None else number("time_limit", self.time_limit))
        n_rows, n_clusters = X.shape[0], int(self.n_clusters)
        answers, earlier = Answers.of(constraints, n_rows, n_clusters), self._earlier_labels(n_rows)
        rows = answers.sample(max(_SAMPLED_ROWS, 10 * n_clusters), np.random.default_rng(seed))
        sample = SampledRows(X, rows, n_clusters, seed)
        default = structure_of(X, n_clusters, seed).member
        members, n_folds = _affordable(len(rows), min(X.shape[1], 100), n_clusters)
        if n_rows > MANY_ROWS:
            members = [each for each in members if each.scores_quickly]
        ensemble = Ensemble(sample, answers.among(rows), n_folds, default)
        for_head = answers if includes_graph_lk(n_rows, n_clusters) else None
        ensemble.train(members, deadline, earlier, for_head)
        ensemble.train_on_the_blend(members, deadline)

        models = ensemble.models()
        self.models_, self.offsets_, self.structure_ = list(models.values()), ensemble.blend.offsets, default.name
        self.spaces_ = {own["space"]: sample.spaces[own["space"]] for own in self.models_}
        self.members_, self.k_means_suffices_ = ensemble.table(), ensemble.k_means_suffices
        found = np.empty((n_rows, n_clusters))
        others = np.setdiff1d(np.arange(n_rows), rows)
        for chunk in np.array_split(others, len(others) // _CHUNK_ROWS + 1) if len(others) else ():
            found[chunk] = self._scores(X[chunk], {name: whole[chunk] for name, whole in sample.whole.items()})
        found[rows] = ensemble.scores()
        if earlier is not None:
            order = match_clusters(found.argmax(axis=1), earlier, (n_clusters, n_clusters)).second
            found += _PULL_OF_INIT * min(ensemble.blend.weights.sum(), 1) * (earlier[:, None] == order)
        hard = Answers.of([each for each in constraints if not isinstance(each, Soft)], n_rows, n_clusters)
        self.log_proba_ = np.log(Propagation(hard, LEAST_NOISE).run(found, 30).clip(1e-100))
        self.models_, self.spaces_ = summarised_members(models, sample, found.argmax(axis=1))
        self._set_labels(self.log_proba_, constraints)

    def _scores(self, X: Any, known: dict[str, np.ndarray]) -> np.ndarray:
        seen = {name: known[name] if name in known else features(X, space) for name, space in self.spaces_.items()}
        return self.offsets_ + sum(
            own["weight"] * tempered(scores(seen[own["space"]], own["model"]), own["unit"])[:, own["order"]]
            for own in self.models_
        )

    def _earlier_labels(self, n_rows: int) -> np.ndarray | None:
        if self.init is None:
            return None
        labels = whole_numbers("init", self.init)
        if len(labels) != n_rows or labels.max() >= self.n_clusters:
            raise ValueError(f"init must give each of the {n_rows} rows a cluster from 0 to {self.n_clusters - 1}")
        return labels

    def _renumber(self, order: np.ndarray) -> None:
        super()._renumber(order)
        self.offsets_ = self.offsets_[order]
        self.models_ = [own | {"order": own["order"][order]} for own in self.models_]


def includes_graph_lk(n_rows: int, n_clusters: int) -> bool:
    is_large = n_rows * n_clusters >= _HEAD_FROM and n_rows >= _HEAD_ROWS_A_CLUSTER * n_clusters
    return is_large and n_clusters in _HEAD_CLUSTERS and n_rows <= MANY_ROWS


def _affordable(n_rows: int, n_columns: int, n_clusters: int) -> tuple[list[Member], int]:
    """The members and the number of folds."""
    if n_rows * n_clusters > _MOST_MEMBERS_UP_TO:
        return MEMBERS[:3], 3
    if n_rows * n_clusters > _ALL_MEMBERS_UP_TO:
        return [*MEMBERS[:5], MEMBERS[-1]], 4
    return [each for each in MEMBERS if each != OWN_METRICS or n_clusters * n_columns <= _OWN_METRICS_UP_TO], 5
