"""Which method AutoClusterer uses, and why."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.utils import check_array

from knowclust.cardinality.bags import gives_counts
from knowclust.constraints import ConstraintSet, Size, check
from knowclust.methods.ensemble.answers import FEWEST_ANSWERS, Answers, atom_of
from knowclust.postprocess.deadline import Deadline
from knowclust.wording import counted, listing

K_MEANS = "ConstrainedKMeans"
_FEWEST_ROWS, _FEWEST_RULES, _TRIAL_ROWS = 30, 20, 2000
# GraphLK is made for many rows and columns. Past the upper limit its graphs take minutes and gigabytes.
_GRAPH_ROWS, _GRAPH_COLUMNS, _TRIED_ROWS = range(500, 80_001), 16, 10_000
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
    fitted: Any = None  # the estimator, if choosing has fitted it
    despite: str = _BY_CHANCE  # why another's higher score does not decide

    @property
    def explanation(self) -> str:
        """The reason and, if a method that was passed over scores higher, why it was."""
        own = self.scores.get(self.method, np.nan)
        higher = [name for name, score in self.scores.items() if score > own and ":" not in name]  # ":" marks a member
        return f"{self.reason}; {listing(higher)} scores higher, but {self.despite}" if higher else self.reason


def choose(
    X: Any, n_clusters: int, constraints: ConstraintSet, seed: int, deadline: Deadline, earlier: np.ndarray | None
) -> Choice:
    if _counts_tell_clusters_apart(constraints, X.shape[0]):
        return Choice("DCCC", "the knowledge is exact counts for subgroups, from which it learns what each cluster is")
    n_answers = sum(len(each) for each in constraints if atom_of(each) is not None)
    n_rules = sum(map(len, constraints.formulas)) - n_answers
    if X.shape[0] >= _FEWEST_ROWS and n_clusters > 1 and not constraints.overlap:
        if n_rules >= max(_FEWEST_RULES, n_answers) and X.shape[0] < _GRAPH_ROWS.stop and deadline.remaining == np.inf:
            return _by_held_out_rules(X, n_clusters, constraints, seed)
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


def _suits_graph_lk(X: Any) -> bool:
    return X.shape[0] in _GRAPH_ROWS and X.shape[1] >= _GRAPH_COLUMNS


def _by_held_out_answers(
    X: Any, n_clusters: int, constraints: ConstraintSet, seed: int, deadline: Deadline, earlier: np.ndarray | None
) -> Choice:
    from knowclust.methods.ensemble import members
    from knowclust.methods.pair_ensemble import PairEnsemble

    is_compact = _has_bounds(constraints)
    may_be_graph = _suits_graph_lk(X) and n_clusters > 2 and deadline.remaining == np.inf
    if may_be_graph and (choice := _graph_trial(_floats(X), n_clusters, constraints, seed, deadline)):
        return choice
    seconds = deadline.remaining / 3 if deadline.remaining < np.inf else None
    model = PairEnsemble(n_clusters, init=earlier, time_limit=seconds, random_state=seed)
    model.fit(X, constraints=[each for each in constraints if atom_of(each) is not None])
    table = model.members_.set_index("member")
    scores = _named_scores(table["score"].to_dict(), "PairEnsemble")
    k_means, blend = scores.get(K_MEANS, np.nan), scores["PairEnsemble"]
    if model._k_means_suffices:
        return Choice(K_MEANS, _K_MEANS_SUFFICES, scores)
    if not blend > _ABOVE_CHANCE:
        if model.structure_ == members.GRAPH.name and not is_compact:
            return Choice("PairEnsemble", _FOLLOWS_NEIGHBOURS, scores, model)
        return Choice(K_MEANS, "no method predicts the held-out answers better than chance", scores)
    if is_compact and not blend > k_means + _ABOVE_K_MEANS:
        return Choice(K_MEANS, "no method predicts the held-out answers clearly better than k-means", scores)
    weights = table["weight"].drop("blend").sort_values(ascending=False) / table["weight"]["blend"]
    parts = listing([f"{name} ({share:.0%})" for name, share in weights[weights >= 0.1].items()])
    reason = f"it predicts the held-out answers {'better than chance' if k_means > blend else 'best'}"
    if parts:
        reason += f", mostly by {parts}"
    return Choice("PairEnsemble", reason, scores, model, despite="it is one of the methods that PairEnsemble weighs")


def _graph_trial(X: Any, n_clusters: int, constraints: ConstraintSet, seed: int, deadline: Deadline) -> Choice | None:
    """A short trial on a sample. Where the neighbour graph wins it, GraphLK makes more of that than the ensemble."""
    from knowclust.methods.ensemble.members import GRAPH, MEMBERS, SampledRows, structure_in
    from knowclust.methods.ensemble.training import Ensemble

    answers = Answers.of(constraints, X.shape[0], n_clusters)
    rows = answers.sample(_TRIAL_ROWS, np.random.default_rng(seed))
    sample = SampledRows(X[rows], np.arange(len(rows)), n_clusters, seed)
    default = MEMBERS[0] if _has_bounds(constraints) else structure_in(sample, n_clusters).member
    trial = Ensemble(sample, answers.among(rows), 3, default)
    trial.train(MEMBERS[:3], deadline)
    table = trial.table().set_index("member")
    scores = _named_scores(table["score"].drop("blend").rename({GRAPH.name: "graph"}).to_dict(), "GraphLK")
    if trial.k_means_suffices:
        return Choice(K_MEANS, _K_MEANS_SUFFICES, scores)
    if table["weight"].drop("blend").idxmax() != GRAPH.name:
        return None
    if scores["GraphLK"] > max(_ABOVE_CHANCE, scores.get(K_MEANS, 0) + _ABOVE_K_MEANS * _has_bounds(constraints)):
        return Choice("GraphLK", "its neighbour graph predicts the held-out answers best", scores)
    despite = "the graph gets the most weight when their predictions are combined"
    return Choice("GraphLK", _FOLLOWS_NEIGHBOURS, scores, despite=despite) if default == GRAPH else None


def _named_scores(members: dict[str, float], method: str) -> dict[str, float]:
    """The members' scores, under the names of the methods that they stand for."""
    names = {"k-means": K_MEANS, "blend": method, "graph": method}
    return {names.get(name, f"PairEnsemble: {name}"): score for name, score in members.items()}


def _floats(X: Any) -> Any:
    return check_array(X, accept_sparse="csr", dtype=np.float64)


def _by_structure(X: Any, n_clusters: int, seed: int, deadline: Deadline) -> Choice:
    from knowclust.methods.ensemble.members import GRAPH, structure_of

    structure = structure_of(_floats(X), n_clusters, seed)
    graph = "GraphLK" if _suits_graph_lk(X) and deadline.remaining == np.inf else "PairEnsemble"
    cuts = {K_MEANS: structure.k_means_cut, graph: structure.graph_cut}
    scores = {name: 1 - cut for name, cut in cuts.items() if not np.isnan(cut)}
    if structure.member == GRAPH:
        return Choice(graph, _FOLLOWS_NEIGHBOURS, scores)
    reason = "nothing in the rows or the knowledge speaks clearly against compact clusters"
    return Choice(K_MEANS, reason, scores, despite=_FAVOURS_GRAPHS)


def _by_held_out_rules(X: Any, n_clusters: int, constraints: ConstraintSet, seed: int) -> Choice:
    """A score is the share of held-out formulas that hold, less that with shuffled labels, which merging raises."""
    if X.shape[0] > _TRIED_ROWS:
        if _suits_graph_lk(X) and not _has_bounds(constraints):
            return Choice("GraphLK", "there are many rows and columns, and rules from which to learn what is alike")
        return Choice(K_MEANS, _COMPACT)
    from knowclust import ConstrainedKMeans, GraphLK

    generator = np.random.default_rng(seed)
    taught, held_out = [], []
    for each in constraints.formulas:
        is_held = generator.random(len(each)) < 0.3
        taught.append(each.take(np.flatnonzero(~is_held)))
        held_out.append(each.plain.take(np.flatnonzero(is_held)))
    met, scores = [], {}
    for model in ConstrainedKMeans(n_clusters, n_init=1, random_state=seed), GraphLK(n_clusters, random_state=seed):
        labels = model.fit_predict(X, constraints=taught)
        chance = np.mean([check(held_out, generator.permutation(labels), n_clusters).satisfied for _ in range(20)], 0)
        met.append(check(held_out, labels, n_clusters).satisfied - chance)
        scores[type(model).__name__] = float(met[-1].mean())
    gains, tried = met[1] - met[0], counted(len(met[0]), "held-out rule")
    if gains.sum() > (1 + _has_bounds(constraints)) * np.linalg.norm(gains - gains.mean()):
        return Choice("GraphLK", f"it keeps more of {tried} than k-means does", scores)
    if not _has_bounds(constraints) and gains.sum() >= 0:
        return _by_structure(X, n_clusters, seed, Deadline())
    return Choice(K_MEANS, f"GraphLK does not do clearly better on {tried}", scores)


def _counts_tell_clusters_apart(constraints: ConstraintSet, n_rows: int) -> bool:
    """Whether there are only counts, for separate subgroups that hold most rows. Even counts would teach nothing."""
    sizes = [constraint for constraint in constraints if isinstance(constraint, Size) and gives_counts(constraint)]
    if len(sizes) < max(len(constraints), 2) or not any(np.ptp(size.min) for size in sizes):
        return False
    times_counted = np.asarray(sum(size.point_weights(n_rows) for size in sizes))
    return bool(times_counted.max() == 1 and times_counted.mean() >= 0.5)
