import itertools

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import load_digits, make_blobs, make_circles
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge

import knowclust as kc
from knowclust.methods.ensemble import classifiers
from knowclust.methods.ensemble.answers import Answers, Propagation


def random_pairs(y, count, seed=0):
    a, b = np.random.default_rng(seed).integers(len(y), size=(2, count))
    same = y[a] == y[b]
    return [kc.Together(a[same], b[same]), kc.Apart(a[~same], b[~same])]


@pytest.mark.parametrize("seed", range(5))
def test_propagation_on_a_tree_matches_enumeration(seed):
    rng, n, k, noise = np.random.default_rng(seed), 6, 3, 0.05
    edges = [(int(rng.integers(row)), row, bool(rng.integers(2))) for row in range(1, n - 1)]
    knowledge = [kc.In(2, [0, 2]), *((kc.Together if same else kc.Apart)(a, b) for a, b, same in edges)]
    scores, answers = rng.normal(size=(n, k)), Answers.of(knowledge, n, k)

    marginals, wrong, prior = np.zeros((n, k)), np.zeros(len(edges)), softmax(scores, axis=1)
    for labels in map(np.array, itertools.product(range(k), repeat=n)):
        is_wrong = np.equal(*labels[answers.pairs.T]) != answers.together
        weight = prior[range(n), labels].prod() * np.where(is_wrong, noise, 1 - noise).prod()
        weight *= noise if labels[2] == 1 else 1
        marginals[range(n), labels] += weight
        wrong += weight * is_wrong
    total, propagation = marginals[0].sum(), Propagation(answers, noise)
    assert propagation.run(scores, 10) == pytest.approx(marginals / total)
    assert propagation.log_likelihood() == pytest.approx(np.log(total))
    assert propagation.chances_of_error() == pytest.approx(wrong / total)


def test_a_row_with_thousands_of_answers_does_not_underflow():
    others = np.arange(1, 3001)
    answers = Answers.of([kc.Together(0, others[::2]), kc.Apart(0, others[1::2])], 3001, 4)
    propagation = Propagation(answers, 0.003)
    assert propagation.run(np.random.default_rng(0).normal(size=(3001, 4)), 5).sum(axis=1) == pytest.approx(1)
    assert np.isfinite(propagation.log_likelihood())


def test_no_chain_of_pairs_reaches_a_held_out_row():
    answers = Answers.of([kc.Together([0, 1, 0, 3], [1, 2, 2, 4]), kc.In([1, 3], 0)], 5, 2)
    taught = answers.without(np.arange(5) == 1)
    assert taught.pairs.tolist() == [[0, 2], [3, 4]]
    assert taught.is_named.tolist() == [True, False, True, True, True]


def test_a_sample_keeps_pairs_whole():
    answers = Answers.of([kc.Together(np.arange(0, 1000, 2), np.arange(1, 1000, 2))], 3000, 2)
    rows = answers.sample(100, np.random.default_rng(0))
    assert (len(rows), len(answers.among(rows).pairs)) == (200, 50)


def test_ridge_scores_each_named_row_without_it():
    rng = np.random.default_rng(0)
    X, proba, named = rng.normal(size=(20, 3)), rng.dirichlet([1, 1], 20), np.arange(20) < 12
    _, scores = classifiers.ridge(2.0)(X, named, 0)(proba)
    model = Ridge(2.0 * X[named].var(axis=0).sum())
    assert scores[15] == pytest.approx(model.fit(X[:12], proba[:12]).predict(X[15:16])[0])
    assert scores[0] == pytest.approx(model.fit(X[1:12], proba[1:12]).predict(X[:1])[0])


def test_the_stored_trees_vote_as_scikit_learns():
    rng = np.random.default_rng(0)
    X, proba = rng.normal(size=(60, 4)), rng.dirichlet([1, 1, 1], 60)
    model, _ = classifiers.forest(X, np.arange(60) < 40, 7)(proba)
    trees = ExtraTreesRegressor(60, max_features=0.5, bootstrap=True, random_state=7).fit(X[:40], proba[:40])
    assert np.exp(classifiers.scores(X, model)) - 0.1 / 3 == pytest.approx(trees.predict(X), abs=1e-6)


def stripes(n):
    """The classes lie along a column that k-means would overlook."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n)
    return np.column_stack([y + 0.15 * rng.normal(size=n), 4 * rng.integers(2, size=n) + rng.normal(size=n)]), y


def chequers(n):
    X = np.random.default_rng(0).uniform(-1, 1, (n, 4))
    return X, ((X[:, 0] > 0) ^ (X[:, 1] > 0)).astype(int)


@pytest.mark.parametrize("data", [stripes, chequers, lambda n: make_circles(n, noise=0.04, factor=0.5, random_state=0)])
def test_pairs_teach_what_makes_new_rows_alike(data, tmp_path):
    X, y = data(400)
    kc.save(kc.PairEnsemble(2, random_state=0).fit(X[:250], constraints=random_pairs(y[:250], 250)), tmp_path / "m")
    assert kc.metrics.accuracy(y[250:], kc.load(tmp_path / "m").predict(X[250:])) > 0.85
    assert kc.metrics.accuracy(y[250:], kc.ConstrainedKMeans(2, random_state=0).fit(X).labels_[250:]) < 0.65


@pytest.mark.parametrize("kind", [0, 1])
def test_answers_of_one_kind_neither_merge_the_clusters_nor_scatter_them(kind):
    X, y = make_blobs(200, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)
    labels = kc.PairEnsemble(3, random_state=0).fit_predict(X, constraints=random_pairs(y, 300)[kind])
    assert kc.metrics.accuracy(y, labels) > 0.95


def test_partial_labels_number_the_clusters():
    X, y = stripes(200)
    known = [kc.In(np.flatnonzero(y[:30] == cluster), 1 - cluster) for cluster in (0, 1)]
    assert (kc.PairEnsemble(2, random_state=0).fit_predict(X, constraints=known) == 1 - y).mean() > 0.95


def test_rows_outside_the_sample_are_labelled_too():
    X, y = stripes(4500)
    assert kc.metrics.accuracy(y, kc.PairEnsemble(2, random_state=0).fit_predict(X, None, random_pairs(y, 100))) > 0.97


def test_a_large_table_is_scored_without_the_slow_members(monkeypatch):
    X, y = stripes(400)
    pairs = random_pairs(y, 100)
    whole = kc.PairEnsemble(2, random_state=0).fit(X, constraints=pairs)
    monkeypatch.setattr("knowclust.methods.pair_ensemble.MANY_ROWS", 399)
    fewer = kc.PairEnsemble(2, random_state=0).fit(X, constraints=pairs)
    assert {"randomised trees", "graph of 10 neighbours"} < set(whole.members_["member"]) - set(
        fewer.members_["member"]
    )
    assert kc.metrics.accuracy(y, fewer.predict(X)) > 0.97


def test_answers_become_the_same_answers_as_constraints():
    given = [kc.Together([0, 1], [1, 0]), kc.Apart([0, 2], [2, 3]), kc.In([1, 3], [0, 2]), kc.In([3, 4], 2)]
    answers, generator = Answers.of(given, 6, 3), np.random.default_rng(0)
    again = Answers.of(answers.formulas(3, generator), 6, 3)
    assert (again.pairs.tolist(), again.together.tolist()) == ([[0, 1], [0, 2], [2, 3]], [True, False, False])
    assert np.array_equal(again.barred, answers.barred)
    assert len(Answers.of(answers.formulas(2, generator), 6, 3).pairs) == 2


def test_many_classes_gain_from_graph_lk_and_new_rows_do_too(monkeypatch, tmp_path):
    X, y = load_digits(return_X_y=True)
    pairs = random_pairs(y[:800], 400)
    model = kc.PairEnsemble(10, random_state=0).fit(X[:800], constraints=pairs)
    kc.save(model, tmp_path / "m")
    assert np.array_equal(new := kc.load(tmp_path / "m").predict(X[800:]), model.predict(X[800:]))
    monkeypatch.setattr("knowclust.methods.pair_ensemble._HEAD_CLUSTERS", ())
    without = kc.PairEnsemble(10, random_state=0).fit(X[:800], constraints=pairs)
    assert model.members_.set_index("member")["weight"]["GraphLK"] > 0
    assert kc.metrics.ari(y[:800], model.labels_) > kc.metrics.ari(y[:800], without.labels_) + 0.03
    assert kc.metrics.ari(y[800:], new) > kc.metrics.ari(y[800:], without.predict(X[800:]))


def test_graph_lk_is_left_out_for_answers_that_no_feature_predicts():
    rng = np.random.default_rng(3)
    X, pairs = rng.normal(size=(300, 12)), random_pairs(rng.integers(6, size=300), 200)
    assert "GraphLK" not in set(kc.PairEnsemble(6, random_state=0).fit(X, constraints=pairs).members_["member"])


def test_known_labels_number_the_clusters_with_graph_lk_too():
    X, y = load_digits(return_X_y=True)
    known = [kc.In(np.flatnonzero(y[:50] == digit), 9 - digit) for digit in range(10)]
    model = kc.PairEnsemble(10, init=y[:300], random_state=0).fit(X[:300], constraints=known)
    assert "GraphLK" in set(model.members_["member"]) and (model.labels_ == 9 - y[:300]).mean() > 0.9
