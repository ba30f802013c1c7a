"""The choice of a method and of the number of clusters, and the feedback loop."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from estimators import NAMES, quick
from sklearn.datasets import make_blobs, make_moons

import knowclust as kc
from knowclust.auto.selection import choose
from knowclust.postprocess.deadline import Deadline

CASES = Path(__file__).parents[1] / "cases"
MOONS, SIDES = make_moons(200, noise=0.05, random_state=0)
BLOBS, GROUPS = make_blobs(300, centers=[[0, 0], [9, 0], [0, 9], [9, 9]], random_state=0)


def answers(y, count, n_wrong=0, seed=0):
    a, b = np.random.default_rng(seed).permutation(np.column_stack(np.triu_indices(len(y), 1)))[:count].T
    same = (y[a] == y[b]) != (np.arange(count) < n_wrong)
    return [kc.Together(a[same], b[same]), kc.Apart(a[~same], b[~same])], set(
        zip(a[:n_wrong], b[:n_wrong], strict=True)
    )


def fitted(X, k, knowledge=None, **settings):
    return kc.AutoClusterer(k, random_state=0, **settings).fit(X, constraints=knowledge)


@pytest.mark.parametrize("count", [0, 60])
def test_shapes_that_k_means_cuts_through_get_another_method(count):
    model = fitted(MOONS, 2, answers(SIDES, count)[0])
    scores = model.candidates_.set_index("method")["score"]
    assert model.method_ == "PairEnsemble" and scores["PairEnsemble"] > scores["ConstrainedKMeans"]
    assert kc.metrics.accuracy(SIDES, model.labels_) == 1


@pytest.mark.parametrize(
    ("X", "k", "knowledge"),
    [
        (BLOBS, 4, None),
        (BLOBS, 4, answers(GROUPS, 200)[0]),
        (MOONS, 2, kc.Size(exact=100)),
        (MOONS, 2, [kc.Size(exact=100), *answers(np.random.default_rng(0).permutation(SIDES), 30)[0]]),
    ],
    ids=["blobs", "blobs and pairs", "bounds", "bounds and wishes"],
)
def test_clusters_stay_compact_without_evidence_against_it(X, k, knowledge):
    model = fitted(X, k, knowledge)
    assert model.method_ == "ConstrainedKMeans" and model.doubtful_.empty


def test_bounds_are_enforced_on_what_the_pairs_teach():
    knowledge = [kc.Size(exact=[90, 110]), *answers(SIDES, 60)[0]]
    model = fitted(MOONS, 2, knowledge)
    assert model.method_ == "PairEnsemble" and kc.check(knowledge, model.labels_).ok
    assert kc.metrics.accuracy(SIDES, model.labels_) == pytest.approx(0.95)


def test_other_formulas_are_held_out_too():
    a, b, c = np.random.default_rng(0).integers(200, size=(3, 800))
    kept = (SIDES[a] == SIDES[b]) & (SIDES[a] != SIDES[c])
    model = fitted(MOONS, 2, kc.Triplet(a[kept], b[kept], c[kept]))
    assert model.method_ == "GraphLK" and "held-out rules" in model.reason_


@pytest.mark.parametrize(("seconds", "method"), [(None, "GraphLK"), (600, "GraphLK"), (30, "PairEnsemble")])
def test_an_ample_time_limit_chooses_as_no_limit_does(seconds, method):
    moons = make_moons(600, noise=0.05, random_state=0)[0] @ np.random.default_rng(0).normal(size=(2, 16))
    assert choose(moons, 2, kc.ConstraintSet(), 0, Deadline(seconds), None).method == method


@pytest.mark.parametrize(
    ("offer", "knowledge", "expected"),
    [
        ("auto", None, 4),
        ("auto", answers(GROUPS // 2, 200)[0], 2),
        ("auto", kc.Size(max=65), 5),
        ("auto", kc.Size(min=90), 2),  # three clusters that large would cut the blobs
        (range(5, 8), None, 5),
        ("auto", kc.Size(exact=[100, 200]), 2),
    ],
)
def test_the_number_of_clusters_follows_the_data_and_the_knowledge(offer, knowledge, expected, tmp_path):
    model = fitted(BLOBS, offer, knowledge, method="ConstrainedKMeans")
    kc.save(model, tmp_path / "model")
    assert kc.load(tmp_path / "model").n_clusters_ == len(set(model.labels_)) == expected


def test_a_number_that_only_solving_rules_out_is_passed_over():
    ring = kc.Apart(range(5), [1, 2, 3, 4, 0])
    mycielski = [ring, kc.Apart(range(5, 10), [1, 2, 3, 4, 0]), kc.Apart(range(5, 10), [4, 0, 1, 2, 3])]
    model = fitted(pd.DataFrame(index=range(11)), "auto", [*mycielski, kc.Apart(10, range(5, 10))])
    assert model.n_clusters_ == 4


def test_no_possible_number_is_an_error_that_says_why():
    with pytest.raises(kc.InfeasibleError, match="cannot hold"):
        fitted(BLOBS, range(2, 4), kc.Size(max=50))
    with pytest.raises(ValueError, match="'auto'"):
        fitted(BLOBS, "many")


def test_the_unknown_count_case():
    table = kc.read_table(CASES / "unknown-count.csv", id_column="id")
    model = fitted(table, "auto", kc.read_constraints(CASES / "unknown-count-pairs.csv", table))
    truth = pd.read_csv(CASES / "unknown-count-truth.csv").iloc[:, -1]
    assert (model.n_clusters_, kc.metrics.ari(truth, model.labels_)) == (5, 1)


@pytest.mark.filterwarnings("ignore:.*clusters empty")
@pytest.mark.parametrize("method", sorted(set(NAMES) - {"MixedGroups"}))
def test_init_keeps_the_cluster_numbers_with_every_method(method):
    first = fitted(BLOBS, 4, method=quick(method))
    order, before = np.array([2, 0, 3, 1]), first.predict(BLOBS)
    first._renumber(order)
    assert np.array_equal(order[first.predict(BLOBS)], before)
    second = fitted(BLOBS, 4, method=quick(method), init=first)
    assert second.n_changed_ == (second.labels_ != first.labels_).sum() <= 3


def test_a_round_says_what_changed_and_what_was_foreseen():
    first = fitted(BLOBS, 4, kc.Apart(0, np.flatnonzero(GROUPS[0] != GROUPS)[0]))
    same, other = np.flatnonzero(GROUPS[0] == GROUPS)[1], np.flatnonzero(GROUPS[0] != GROUPS)
    second = fitted(BLOBS, 4, [kc.Apart(0, other[:3]), kc.Apart(0, same)], init=first)
    assert (second.n_changed_, second.n_new_pairs_, second.n_predicted_) == (1, 3, 2)
    assert fitted(BLOBS[::-1][:200], 4, init=first).n_changed_ == 0
    assert (fitted(BLOBS, 5, init=first).labels_ == first.labels_).mean() > 0.8


def test_wrong_answers_are_listed():
    X, y = make_blobs(1500, 5, centers=5, cluster_std=2, random_state=0)
    knowledge, wrong = answers(y, 200, n_wrong=20)
    doubtful = fitted(X, 5, knowledge).doubtful_
    listed = set(zip(doubtful["a"], doubtful["b"], strict=True))
    assert len(listed & wrong) >= 18 and len(listed - wrong) <= 2
    assert doubtful["chance"].is_monotonic_decreasing
