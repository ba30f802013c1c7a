"""Size(or_zero=True), Mean and keep_noise on every path of the solver, against enumeration."""

import math
import pickle
import random
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import oracles
import pandas as pd
import pytest
from oracles import is_minimal_conflict, optimum, penalty, random_cost, random_rules, total_cost

import knowclust as kc
from knowclust.cardinality.bags import gives_counts
from knowclust.constraints import max_diameter
from knowclust.postprocess import exact
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.local_search.search import LocalSearch
from knowclust.postprocess.problem import Problem

CASES = Path(__file__).parents[1] / "cases"
NEW = [*oracles.GAPS_AND_MEANS, oracles.soft_mean_or_gap]
PATHS = pytest.mark.parametrize(("solver", "small"), [("pulp", 0), ("auto", 400), ("auto", 0)])


def small_cases(count):
    for seed in range(count):
        rng = random.Random(seed)
        n, k = rng.randint(2, 5), rng.choice([1, 2, 2, 3, 3])
        rules = [NEW[seed % 3](rng, n, k), *random_rules(rng, n, k, [*NEW, *oracles.KINDS])[: rng.randint(0, 2)]]
        cost = random_cost(rng, n, k, forbidden=rng.choice([0, 0, 0.2]))
        yield seed, rules, cost, optimum(rules, cost)


@PATHS
def test_the_optimum_or_a_minimal_conflict(solver, small, monkeypatch):
    monkeypatch.setattr(exact, "SMALL", small)
    needs = Counter()
    for seed, rules, cost, best in small_cases(180):
        try:
            result = kc.refine([rule.constraint for rule in rules], cost=cost, solver=solver, gap=0)
        except kc.InfeasibleError as error:
            assert is_minimal_conflict(error.conflict, rules, cost), seed
            needs["conflict"] += 1
        else:
            assert (result.status, result.cost) == ("optimal", pytest.approx(best)), seed
            needs["repair"] += best > sum(map(min, cost)) + 1e-9
    assert min(needs["conflict"], needs["repair"]) >= 30


def test_they_hold_where_clusters_overlap():
    for seed in range(45):
        rng = random.Random(seed)
        rules, cost = [NEW[seed % 3](rng, 3, 3), oracles.overlap(rng, 3, 3)], random_cost(rng, 3, 3)
        try:
            found = kc.refine([rule.constraint for rule in rules], cost=cost, gap=0).cost
        except kc.InfeasibleError:
            found = math.inf
        assert found == pytest.approx(optimum(rules, cost)), seed


def searched(cost, knowledge, work=2e5):
    search = LocalSearch(Problem.of(np.array(cost, float), knowledge))
    if search.start(Deadline()):
        search.find(work, Deadline())
        search.anneal(work, Deadline())
    return search.best


def test_the_search_alone_finds_valid_labels_and_nearly_always_the_best():
    optimal = []
    for seed, rules, cost, best in small_cases(180):
        found = searched(cost, [rule.constraint for rule in rules])
        assert (found is None) == (best == math.inf), seed
        if found:
            optimal.append(total_cost(rules, cost, found.chosen.tolist()) == pytest.approx(best))
    assert len(optimal) > 100 and np.mean(optimal) > 0.97


@pytest.mark.parametrize(("n_points", "n_clusters", "low", "high"), [(200, 60, 5, 6), (600, 20, 50, 55)])
def test_the_search_closes_clusters_that_the_costs_would_all_fill(n_points, n_clusters, low, high):
    cost = np.random.default_rng(0).random((n_points, n_clusters))
    sizes = searched(cost, [kc.Size(low, high, or_zero=True)], 3e6).totals()
    assert set(sizes) <= {0, *range(low, high + 1)}


@PATHS
def test_noise_is_kept_at_the_least_cost(solver, small, monkeypatch):
    monkeypatch.setattr(exact, "SMALL", small)
    kinds = [*[oracles.hard_formula, oracles.soft_formula] * 3, oracles.size, oracles.share, oracles.balance, *NEW]
    needs = Counter()
    for seed in range(120):
        rng = random.Random(seed)
        monkeypatch.setattr(max_diameter, "_MOST_LISTED", rng.choice([-1, 100]))
        n, k = rng.randint(2, 5), rng.randint(1, 3)
        rules = random_rules(rng, n, k, [*kinds, *[oracles.max_diameter] * 2])[:2]
        knowledge, given = [rule.constraint for rule in rules], [-1, *rng.choices([-1, *range(-1, k)], k=n - 1)]
        choices = {
            labels: penalty(rules, [frozenset([h]) - {-1} for h in labels]) + np.not_equal(labels, given).sum()
            for labels in product(*(range(min(label, 0), k) for label in given))
        }
        for labels in rng.choices(list(choices), k=5):
            assert kc.check(knowledge, labels, k).ok == (choices[labels] < math.inf), seed
        try:
            result = kc.refine(knowledge, labels=given, n_clusters=k, keep_noise=True, solver=solver, gap=0)
        except kc.InfeasibleError as error:
            assert not any(kc.check(error.conflict, labels, k) for labels in choices), seed
            needs["conflict"] += 1
        else:
            assert result.cost == pytest.approx(min(choices.values())) == choices[tuple(result.labels)], seed
            assert result.moved.tolist() == np.flatnonzero(result.labels != given).tolist()
            needs["joined"] += (result.labels == -1).sum() < given.count(-1)
    assert min(needs["conflict"], needs["joined"]) >= 15


def test_what_has_no_meaning_with_noise_is_refused():
    near = kc.Neighbors(np.ones((3, 3)), count=1)
    for rule in near, kc.MinSplit([0, 1, 2], 1), kc.Overlap(max=2):
        with pytest.raises(ValueError, match="needs every row in a cluster"):
            kc.check(rule, [0, 1, -1])
        with pytest.raises(ValueError, match="needs every row in a cluster"):
            kc.refine(rule, labels=[0, 1, -1], keep_noise=True)
    assert kc.check(kc.Span([0, 2], max=1), [0, 1, -1])
    assert kc.refine(kc.Span([0, 1], max=1), labels=[0, 1, -1], keep_noise=True).cost == 1
    with pytest.raises(ValueError, match="holds a row that is -1"):
        kc.refine(kc.Span([0, 2], max=1), labels=[0, 1, -1], keep_noise=True)
    with pytest.raises(ValueError, match="needs labels="):
        kc.refine(None, cost=[[0, 1]], keep_noise=True)


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        (
            kc.Size(4, 5, or_zero=True),
            "7 points cannot be shared out: 1 cluster can hold at most 5, and 2 need at least 8",
        ),
        (kc.Size(2, weights=np.eye(7)[0], or_zero=True, subject="sex = F"), "holds only 1 row with sex = F"),
        (
            kc.Mean(np.arange(7) - 5, min=-1, subject="profit"),
            "mean profit of all rows is -2, so some cluster is below",
        ),
    ],
)
def test_arithmetic_gives_the_reason(rule, reason):
    with pytest.raises(kc.InfeasibleError, match=reason):
        kc.refine(rule, cost=np.zeros((7, 3)))


def test_the_best_projects_are_proven():
    ratings = pd.read_csv(CASES / "project-ratings.csv", index_col=0).fillna(0)
    result = kc.refine(kc.Size(3, 5, or_zero=True), cost=-ratings, gap=0)
    assert (result.status, result.cost, result.bound) == ("optimal", -172, -172)


@pytest.mark.filterwarnings("error::knowclust.methods.base.EmptyClustersWarning")
def test_k_means_leaves_a_cluster_empty_when_it_may():
    X = np.random.default_rng(0).normal(size=(150, 2))
    labels = kc.ConstrainedKMeans(4, n_init=1, random_state=0).fit_predict(X, constraints=kc.Size(45, 55, or_zero=True))
    assert sorted(np.bincount(labels, minlength=4) > 0) == [False, True, True, True]


def test_methods_that_learn_do_not_take_a_gap_for_a_range():
    size = kc.Size(exact=3, or_zero=True)
    assert not gives_counts(size) and not kc.ConstraintSet(size).counts
    with pytest.raises(ValueError, match=r"cannot learn from Size.*or_zero"):
        kc.SemanticLoss(size, n_clusters=3, n_points=6)
    with pytest.raises(ValueError, match=r"cannot learn from Size.*or_zero.* or Mean"):
        kc.GraphLK(3).fit(np.eye(6), constraints=[size, kc.Mean(range(6), 1)])


def test_a_size_that_was_pickled_without_or_zero_is_the_same():
    size = kc.Size(2, 3)
    del size.__dict__["or_zero"], size.__dict__["_subject"]
    assert pickle.loads(pickle.dumps(size)) == kc.Size(2, 3, subject="any words")
