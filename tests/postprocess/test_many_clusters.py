"""Many small groups: the search without a table of costs, and AllApart, against enumeration and exact matchings."""

import math
import random
import tracemalloc
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from oracles import KINDS, Rule, optimum, overlap, own, penalty, random_cost, random_rules
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import knowclust as kc
from knowclust.constraints import all_apart, balance
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.partitions import match_clusters
from knowclust.methods.kmeans import small_groups
from knowclust.postprocess import costs, exact, mixing
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.driver import Driver, Effort
from knowclust.postprocess.local_search.search import LocalSearch
from knowclust.postprocess.problem import Problem


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr(small_groups, "_WORK_A_ROW", 5000)
    monkeypatch.setattr(small_groups, "_LEAST_WORK", 1e7)
    monkeypatch.setattr(mixing, "MIXING", Effort(0, 1e6, 1e6))


def apart_by(rng, n_points, n_clusters):
    values = [rng.choice(["a", "b", "c", None]) for _ in range(n_points)]
    pairs = [(a, b) for a, b in combinations(range(n_points), 2) if values[a] and values[a] == values[b]]

    def shared(labels):
        return sum(bool(own(labels[a]) & own(labels[b])) for a, b in pairs)

    if rng.random() < 0.5:
        return Rule(kc.AllApart(values), [lambda labels: not shared(labels)])
    return Rule(kc.Soft(kc.AllApart(values), 0.75), [], [], lambda labels: 0.75 * shared(labels))


def small_cases(count):
    for seed in range(count):
        rng = random.Random(seed)
        n, k = rng.randint(3, 5), rng.choice([2, 3, 3])
        yield rng, n, k, [apart_by(rng, n, k), *random_rules(rng, n, k, [apart_by, *KINDS])[:2]]


def squared_distances(X, labels):
    return sum(np.square(X[labels == h] - X[labels == h].mean(axis=0)).sum() for h in set(labels))


@pytest.mark.parametrize(("solver", "small", "most_paired"), [("auto", 400, 32), ("auto", 0, 1), ("pulp", 0, 1)])
def test_all_apart_is_solved_exactly(solver, small, most_paired, monkeypatch):
    monkeypatch.setattr(exact, "SMALL", small)
    monkeypatch.setattr(all_apart, "_MOST_PAIRED", most_paired)
    for rng, n, k, rules in small_cases(30):
        if n < 5 and rng.random() < 0.4:
            rules = [rules[0], overlap(rng, n, k)]
        knowledge, cost = [rule.constraint for rule in rules], random_cost(rng, n, k)
        if (best := optimum(rules, cost)) == math.inf:
            with pytest.raises(kc.InfeasibleError):
                kc.refine(knowledge, cost=cost, solver=solver)
        else:
            result = kc.refine(knowledge, cost=cost, solver=solver, gap=0)
            assert (result.status, result.cost) == ("optimal", pytest.approx(best)), knowledge


def test_all_apart_leaves_noise_alone():
    apart = kc.AllApart(list("aaaa"))
    assert kc.check(apart, [-1, -1, 0, 1]).ok and "rows 2 and 3 share cluster 0" in str(kc.check(apart, [-1, 1, 0, 0]))
    assert kc.refine(kc.AllApart(list("aabb")), labels=[-1, -1, 0, 0], n_clusters=2, keep_noise=True).cost == 1


@pytest.mark.parametrize("has_table", [False, True])
def test_the_search_finds_the_most_compact_valid_clusters(has_table, monkeypatch):
    monkeypatch.setattr(costs, "MANY_CLUSTERS", 100 if has_table else 2)
    n_valid = 0
    for rng, n, k, rules in small_cases(60):
        X = np.random.default_rng(rng.randrange(100)).normal(size=(n, 2))
        best = min(penalty(rules, y) + squared_distances(X, np.array(y)) for y in product(range(k), repeat=n))
        plain = Problem.of(costs.no_costs(n, k), [rule.constraint for rule in rules])
        search = LocalSearch(Problem(plain.cost, plain.parts, features=X - X.mean(axis=0), compact=True))
        if search.start(Deadline()):
            search.find(1e5, Deadline())
            search.anneal(1e6, Deadline())
        if best == math.inf:
            assert search.best is None
            continue
        labels, n_valid = search.best.chosen, n_valid + 1
        assert penalty(rules, labels.tolist()) + squared_distances(X, labels) == pytest.approx(search.price)
        assert search.price == pytest.approx(best), plain.constraints
    assert n_valid >= 20


def test_short_lists_prove_nothing_about_the_whole(monkeypatch):
    """Each row's only candidate is its own cluster, and the exact solver may not see the whole problem."""
    monkeypatch.setattr(costs, "MANY_CLUSTERS", 2)
    monkeypatch.setattr(exact, "_MOST_FILLED_IN", 9)
    n_proofs = 0
    for _, n, k, rules in small_cases(60):
        plain = Problem.of(costs.no_costs(n, k), [rule.constraint for rule in rules])
        guess, itself = Assignment(np.zeros(n, int), k), np.arange(n)[:, None]
        problem = Problem(plain.cost, plain.parts, features=np.eye(n), compact=True, guess=guess, neighbours=itself)
        best = optimum(rules, np.zeros((n, k)))
        results = [exact.solve(plain, Deadline(), 0)]
        if best < math.inf:
            results.append(Driver(problem, Effort(0, 1e4, 1e4)).solve(Deadline()))
            assert results[-1].assignment
        for result in results:
            assert result.bound <= best + 1e-9 and (best == math.inf or not result.infeasible), plain.constraints
            n_proofs += result.infeasible
    assert n_proofs >= 3


def test_pairs_across_two_values_are_near_the_best_matching():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["x", "y"])
    X, frame["sex"] = frame.to_numpy(), ["F", "M"] * 200
    rules = kc.parse_rules("apart by sex\nsize == 2", frame)
    assert [len(each) for each in rules] == [1, 1]
    model = kc.ConstrainedKMeans(200, random_state=0).fit(X, constraints=rules)
    halves = cdist(X[::2], X[1::2], "sqeuclidean") / 2
    best = halves[linear_sum_assignment(halves)].sum()
    assert sorted(model.labels_[::2]) == sorted(model.labels_[1::2]) == list(range(200))
    assert best - 1e-9 <= squared_distances(X, model.labels_) == pytest.approx(model.inertia_)
    assert model.inertia_ <= 1.05 * best


def test_rules_that_need_distant_clusters_hold_in_small_groups():
    X = np.sort(np.random.default_rng(0).normal(size=(600, 1)), axis=0)
    knowledge = [kc.Size(exact=4), kc.Together([0, 1, 2], [599, 300, 3]), kc.In([5, 590], 70), kc.Apart(10, [11, 12])]
    knowledge += [kc.Size(min=2, weights=np.arange(600) % 3 == 0, or_zero=True), kc.Span([20, 200, 400], max=2)]
    assert kc.check(knowledge, kc.ConstrainedKMeans(150, random_state=0).fit_predict(X, constraints=knowledge)).ok
    with pytest.raises(kc.InfeasibleError, match="takes 200 clusters"):
        kc.ConstrainedKMeans(150).fit(X, constraints=kc.AllApart(np.arange(600) % 3))


def test_a_chain_against_all_apart_is_told_at_once():
    apart, chain = kc.AllApart(np.arange(6000) % 10), kc.Together([0, 7, 50], [7, 30, 51])
    with pytest.raises(kc.InfeasibleError, match="rows 0 and 30 must be apart, but 0-7 and 7-30 join") as caught:
        kc.AutoClusterer(group_size=4).fit(np.arange(6000.0)[:, None], constraints=[apart, chain])
    assert caught.value.conflict == [apart, kc.Together(0, 7), kc.Together(7, 30)]


@pytest.mark.parametrize("ratio", [0.3, 0.5, 0.75, 0.8])
def test_a_balance_of_many_clusters_means_the_same_in_its_short_forms(ratio, monkeypatch):
    monkeypatch.setattr(balance, "_MOST_PAIRED", 1)
    rule, n_within = kc.Balance(ratio), 0
    [part] = rule.parts(13, 3)
    for a, b in combinations(range(14), 2):
        assignment = Assignment(np.repeat([0, 1, 2], [a, b - a, 13 - b]), 3)
        holds = min(a, b - a, 13 - b) >= ratio * max(a, b - a, 13 - b)
        assert holds != part.broken(assignment).any() == part.listed()[0].broken(assignment).any()
        is_within = not part.stricter().broken(assignment).any()
        n_within += is_within
        assert holds or not is_within
    assert n_within
    monkeypatch.setattr(costs, "MANY_CLUSTERS", 2)
    assert kc.check(
        rule, kc.MixedGroups(3, random_state=0).fit_predict(np.eye(13), constraints=[rule, kc.Apart(0, 1)])
    ).ok
    assert kc.check(rule, kc.refine(rule, labels=[0] * 13, n_clusters=3).labels, 3).ok


def test_a_method_that_learns_from_pairs_gets_those_of_all_apart():
    X, apart = np.arange(6.0)[:, None], kc.AllApart(list("aabbcc"))
    given, listed = (kc.COPKMeans(2, random_state=0).fit_predict(X, constraints=c) for c in (apart, apart.pairs()))
    assert given.tolist() == listed.tolist() and kc.check(apart, given).ok


@pytest.mark.parametrize("n_clusters", [4, 150])
def test_sizes_alone_leave_labels_with_no_time_at_all(n_clusters):
    X = np.random.default_rng(0).normal(size=(600, 2))
    sizes = kc.Size(max=[1, *[599 // (n_clusters - 1) + 1] * (n_clusters - 1)])
    for kind in kc.ConstrainedKMeans, kc.AutoClusterer, kc.MixedGroups:
        assert kc.check(sizes, kind(n_clusters, time_limit=0).fit_predict(X, constraints=sizes), n_clusters).ok
    result = kc.refine(sizes, cost=cdist(X, X[:n_clusters]), time_limit=0)
    assert kc.check(sizes, result.labels, n_clusters).ok
    assert result.bound <= kc.refine(sizes, cost=cdist(X, X[:n_clusters]), gap=0).cost + 1e-9


@pytest.mark.parametrize("kind", [kc.AutoClusterer, kc.MixedGroups])
def test_no_table_of_rows_and_groups_is_made_or_saved(kind, tmp_path):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=8000), "sex": ["F", "M"] * 4000})
    rules = kc.parse_rules("apart by sex", frame)
    kind(group_size=2, random_state=0).fit(frame[:300], constraints=kc.AllApart(frame.sex[:300]))  # loads the kernels
    tracemalloc.start()
    model = kind(group_size=2, random_state=0).fit(frame, constraints=rules)
    kc.save(model, tmp_path / "model")
    assert kc.check(rules, model.labels_).ok and len(kc.load(tmp_path / "model").labels_) == 8000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000 * 4000 and (tmp_path / "model").stat().st_size < 1e6
    assert model.memberships_.sum(axis=0).tolist() == [2] * 4000


def test_many_clusters_are_matched_as_well_as_by_the_whole_table():
    first, second = np.random.default_rng(0).integers(1100, size=(2, 4000))
    second[::2] = first[::2] // 2
    found, table = match_clusters(first, second, (1100, 1100)), np.zeros((1100, 1100))
    np.add.at(table, (first, second), 1)
    assert sorted(found.second) == list(range(1100))
    assert table[found.first, found.second].sum() == found.shared == table[linear_sum_assignment(-table)].sum()
