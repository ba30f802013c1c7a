"""Which method AutoClusterer takes, and why."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from knowclust.cardinality.bags import gives_counts
from knowclust.constraints import ConstraintSet, Size, check
from knowclust.methods.constrained_kmeans import ConstrainedKMeans
from knowclust.methods.ensemble import members
from knowclust.methods.ensemble.answers import FEWEST_ANSWERS, Answers, atom_of
from knowclust.methods.ensemble.members import GRAPH, MANY_ROWS, MEMBERS, SampledRows, structure_in, structure_of
from knowclust.methods.ensemble.training import BLEND, Ensemble
from knowclust.methods.pair_ensemble import PairEnsemble, includes_graph_lk
from knowclust.postprocess.deadline import Deadline
from knowclust.wording import counted, listing

K_MEANS = "ConstrainedKMeans"
_FEWEST_ROWS, _FEWEST_RULES = 30, 20
_ROWS_FOR_METHODS = 2000  # in a trial
# GraphLK is made for many rows and columns. Past the upper limit its graphs take minutes and gigabytes.
_GRAPH_ROWS, _GRAPH_COLUMNS, _TRIED_ROWS = range(500, MANY_ROWS + 1), 16, 10_000
# In log likelihood: above chance, and above k-means where bounds on the clusters suggest that they should be compact.
_ABOVE_CHANCE, _ABOVE_K_MEANS = 1.0, 4.0
_COMPACT = "it makes compact clusters, and meets every hard constraint at each step"
_K_MEANS_SUFFICES = "k-means already predicts the held-out answers"
_FOLLOWS_NEIGHBOURS = "its clusters separate far fewer neighbouring rows than those of k-means"
_BY_CHANCE = "by too little to rule out chance"
_FAVOURS_GRAPHS = "this score counts neighbouring rows that stay together, which favours it, so it must win by far"


@dataclass(frozen=True)
class Choice:
    method: str  # an estimator's name
    reason: str
    scores: dict[str, float] = field(default_factory=dict)  # of the candidates that were tried
    members: dict[str, float] = field(default_factory=dict)  # the scores of the ensemble's other members
    fitted: Any = None  # the estimator, if choosing has fitted it
    despite: str = _BY_CHANCE  # why another's higher score does not decide

    @property
    def explanation(self) -> str:
        """The reason and, if a method that was passed over scores higher, why it was."""
        own = self.scores.get(self.method, np.nan)
        higher = [name for name, score in self.scores.items() if score > own]
        return f"{self.reason}; {listing(higher)} scores higher, but {self.despite}" if higher else self.reason

    def table(self, n_clusters: int) -> pd.DataFrame:
        tried = self.scores | {self.method: self.scores.get(self.method, np.nan)}
        tried |= {f"PairEnsemble: {name}": score for name, score in self.members.items()}
        return pd.DataFrame({"method": list(tried), "n_clusters": n_clusters, "score": tried.values()})


class _Trial:
    """Trains the ensemble's first members on a sample of the rows, to see how well they predict held-out answers."""

    def __init__(self, X: Any, constraints: ConstraintSet, counts: list[int], n_sampled: int, seed: int) -> None:
        """`counts` are the numbers of clusters that will be tried, in rising order. They share the sample's graphs."""
        self._constraints, self._n_rows = constraints, X.shape[0]
        self._rows = Answers.of(constraints, X.shape[0], counts[-1]).sample(n_sampled, np.random.default_rng(seed))
        self.sample = SampledRows(X[self._rows], np.arange(len(self._rows)), counts[:8][-1], seed)

    def run(self, n_clusters: int, n_members: int, deadline: Deadline) -> Ensemble:
        """The ensemble has as many folds as members. It stays untrained if there are too few answers to hold out."""
        default = members.K_MEANS if _has_bounds(self._constraints) else structure_in(self.sample, n_clusters).member
        answers = Answers.of(self._constraints, self._n_rows, n_clusters).among(self._rows)
        ensemble = Ensemble(self.sample, answers, n_members, default)
        if ensemble.is_validated:
            ensemble.train(MEMBERS[:n_members], deadline)
        return ensemble


def choose(
    X: Any, n_clusters: int, constraints: ConstraintSet, seed: int, deadline: Deadline, earlier: np.ndarray | None
) -> Choice:
    """`X` is as `fit` got it from the encoder, and `earlier` are labels to start from."""
    if _counts_tell_clusters_apart(constraints, X.shape[0]):
        return Choice("DCCC", "the knowledge is exact counts for subgroups, from which it learns what each cluster is")
    n_answers = sum(len(each) for each in constraints if atom_of(each) is not None)
    n_rules = sum(map(len, constraints.formulas)) - n_answers
    if X.shape[0] >= _FEWEST_ROWS and n_clusters > 1 and not constraints.overlap:
        if n_rules >= max(_FEWEST_RULES, n_answers) and X.shape[0] <= MANY_ROWS and _has_time(X, deadline):
            return _by_held_out_rules(X, n_clusters, constraints, seed, deadline)
        if n_answers >= FEWEST_ANSWERS and _has_an_unlabelled_cluster(constraints, X.shape[0], n_clusters):
            return Choice(K_MEANS, "some cluster has no known row, so the known labels cannot judge the methods")
        if n_answers >= FEWEST_ANSWERS:
            return _by_held_out_answers(X, n_clusters, constraints, seed, deadline, earlier)
        if not _has_bounds(constraints):
            return _by_structure(X, n_clusters, seed, deadline)
    if not constraints:
        return Choice(K_MEANS, "with no constraints, it is k-means")
    return Choice(K_MEANS, _COMPACT)


def _has_an_unlabelled_cluster(constraints: ConstraintSet, n_rows: int, n_clusters: int) -> bool:
    """With few pairs beside such labels, a method would score best by leaving that cluster empty."""
    answers = Answers.of(constraints, n_rows, n_clusters)
    labelled = answers.barred[answers.barred.any(axis=1)]
    return len(answers.pairs) < FEWEST_ANSWERS and bool(labelled.all(axis=0).any())


def _has_bounds(constraints: ConstraintSet) -> bool:
    return len(constraints.formulas) < len(constraints)


def _suits_graph_lk(X: Any, deadline: Deadline) -> bool:
    return X.shape[0] in _GRAPH_ROWS and X.shape[1] >= _GRAPH_COLUMNS and _has_time(X, deadline)


def _has_time(X: Any, deadline: Deadline) -> bool:
    """GraphLK has labels only at its end, so a time limit must be several times what it usually takes."""
    return deadline.remaining >= 60 + 0.004 * X.shape[0]


def _by_held_out_answers(
    X: Any, n_clusters: int, constraints: ConstraintSet, seed: int, deadline: Deadline, earlier: np.ndarray | None
) -> Choice:
    is_compact = _has_bounds(constraints)
    # The ensemble weighs GraphLK itself, but in a large table its other members see only a sample.
    is_weighed = includes_graph_lk(X.shape[0], n_clusters) and X.shape[0] <= 2 * _ROWS_FOR_METHODS
    may_be_graph = _suits_graph_lk(X, deadline) and n_clusters > 2 and not is_weighed
    if may_be_graph and (choice := _by_short_trial(floats(X), n_clusters, constraints, seed, deadline)):
        return choice
    seconds = deadline.remaining / 3 if deadline.remaining < np.inf else None
    model = PairEnsemble(n_clusters, init=earlier, time_limit=seconds, random_state=seed)
    model.fit(X, constraints=[each for each in constraints if atom_of(each) is not None])
    table = model.members_.set_index("member")
    scores, others = _split_scores(table["score"], {members.K_MEANS.name: K_MEANS, BLEND: "PairEnsemble"})
    k_means, blend = scores.get(K_MEANS, np.nan), scores["PairEnsemble"]
    if model.k_means_suffices_:
        return Choice(K_MEANS, _K_MEANS_SUFFICES, scores, others)
    if not blend > _ABOVE_CHANCE:
        if model.structure_ == GRAPH.name and not is_compact:
            return Choice("PairEnsemble", _FOLLOWS_NEIGHBOURS, scores, others, model)
        return Choice(K_MEANS, "no method predicts the held-out answers better than chance", scores, others)
    if is_compact and not blend > k_means + _ABOVE_K_MEANS:
        return Choice(K_MEANS, "no method predicts the held-out answers clearly better than k-means", scores, others)
    weights = table["weight"].drop(BLEND).sort_values(ascending=False) / table["weight"][BLEND]
    parts = listing([f"{name} ({share:.0%})" for name, share in weights[weights >= 0.1].items()])
    reason = f"it predicts the held-out answers {'better than chance' if k_means > blend else 'best'}"
    if parts:
        reason += f", mostly by {parts}"
    return Choice("PairEnsemble", reason, scores, others, model, "it is one of the methods that PairEnsemble weighs")


def _by_short_trial(
    X: Any, n_clusters: int, constraints: ConstraintSet, seed: int, deadline: Deadline
) -> Choice | None:
    """Where the neighbour graph wins, GraphLK makes more of that than the ensemble. None leaves the choice open."""
    ensemble = _Trial(X, constraints, [n_clusters], _ROWS_FOR_METHODS, seed).run(n_clusters, 3, deadline)
    if not ensemble.is_validated:
        return None
    table = ensemble.table().set_index("member").drop(BLEND)
    scores, others = _split_scores(table["score"], {members.K_MEANS.name: K_MEANS, GRAPH.name: "GraphLK"})
    if ensemble.k_means_suffices:
        return Choice(K_MEANS, _K_MEANS_SUFFICES, scores, others)
    if table["weight"].idxmax() != GRAPH.name:
        return None
    if scores["GraphLK"] > max(_ABOVE_CHANCE, scores[K_MEANS] + _ABOVE_K_MEANS * _has_bounds(constraints)):
        return Choice("GraphLK", "its neighbour graph predicts the held-out answers best", scores, others)
    despite = "the graph gets the most weight when their predictions are combined"
    return (
        Choice("GraphLK", _FOLLOWS_NEIGHBOURS, scores, others, despite=despite) if ensemble.default == GRAPH else None
    )


def _split_scores(scores: pd.Series, methods: dict[str, str]) -> tuple[dict[str, float], dict[str, float]]:
    """Those of the members that stand for `methods`, under the methods' names, and those of the others."""
    stands_for_method = scores.index.isin(methods)
    return scores[stands_for_method].rename(methods).to_dict(), scores[~stands_for_method].to_dict()


def floats(X: Any) -> Any:
    return check_array(X, accept_sparse="csr", dtype=np.float64)


def _by_structure(X: Any, n_clusters: int, seed: int, deadline: Deadline) -> Choice:
    structure = structure_of(floats(X), n_clusters, seed)
    graph = "GraphLK" if _suits_graph_lk(X, deadline) else "PairEnsemble"
    cuts = {K_MEANS: structure.k_means_cut, graph: structure.graph_cut}
    scores = {name: 1 - cut for name, cut in cuts.items() if not np.isnan(cut)}
    if structure.member == GRAPH:
        return Choice(graph, _FOLLOWS_NEIGHBOURS, scores)
    reason = "nothing in the rows or the knowledge speaks clearly against compact clusters"
    return Choice(K_MEANS, reason, scores, despite=_FAVOURS_GRAPHS)


def _by_held_out_rules(X: Any, n_clusters: int, constraints: ConstraintSet, seed: int, deadline: Deadline) -> Choice:
    """A score is the share of held-out formulas that hold, less that with shuffled labels, which merging raises."""
    if X.shape[0] > _TRIED_ROWS:
        if _suits_graph_lk(X, deadline) and not _has_bounds(constraints):
            return Choice("GraphLK", "there are many rows and columns, and rules from which to learn what is alike")
        return Choice(K_MEANS, _COMPACT)
    from knowclust.methods.graph_lk import GraphLK  # imports torch

    generator = np.random.default_rng(seed)
    taught, held_out = [], []
    for each in constraints.formulas:
        is_held = generator.random(len(each)) < 0.3
        taught.append(each.take(np.flatnonzero(~is_held)))
        held_out.append(each.plain.take(np.flatnonzero(is_held)))
    met, scores, soon = [], {}, deadline.within(deadline.remaining / 3)
    for model in ConstrainedKMeans(n_clusters, n_init=1, random_state=seed), GraphLK(n_clusters, random_state=seed):
        try:
            model._fit_before(soon, X, taught)
        except TimeoutError:
            if not soon.is_timed:
                raise
            return Choice(K_MEANS, "the time limit is too short to compare the methods")
        labels = model.labels_
        chance = np.mean([check(held_out, generator.permutation(labels), n_clusters).satisfied for _ in range(20)], 0)
        met.append(check(held_out, labels, n_clusters).satisfied - chance)
        scores[type(model).__name__] = float(met[-1].mean())
    gains, tried = met[1] - met[0], counted(len(met[0]), "held-out rule")
    if gains.sum() > (1 + _has_bounds(constraints)) * np.linalg.norm(gains - gains.mean()):
        return Choice("GraphLK", f"it keeps more of {tried} than k-means does", scores)
    if not _has_bounds(constraints) and gains.sum() >= 0:
        return _by_structure(X, n_clusters, seed, deadline)
    return Choice(K_MEANS, f"GraphLK does not do clearly better on {tried}", scores)


def _counts_tell_clusters_apart(constraints: ConstraintSet, n_rows: int) -> bool:
    """Whether there are only counts, for separate subgroups that hold most rows. Even counts would teach nothing."""
    sizes = [constraint for constraint in constraints if isinstance(constraint, Size) and gives_counts(constraint)]
    if len(sizes) < max(len(constraints), 2) or not any(np.ptp(size.min) for size in sizes):
        return False
    times_counted = np.asarray(sum(size.point_weights(n_rows) for size in sizes))
    return bool(times_counted.max() == 1 and times_counted.mean() >= 0.5)
