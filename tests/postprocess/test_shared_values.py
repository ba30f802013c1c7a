"""Distinct, Common, and sizes that are as even as the rules allow, against enumeration."""

import math
import pickle
import random
from itertools import product

import numpy as np
import pandas as pd
import pytest
from oracles import KINDS, Rule, members, optimum, overlap, penalty, random_cost, random_rules, total_cost

import knowclust as kc
from knowclust.postprocess import costs, evenness, exact, mixing
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.driver import Effort
from knowclust.postprocess.local_search.search import LocalSearch
from knowclust.postprocess.problem import Problem


def hard_or_soft(rng, constraint, excess):
    if rng.random() < 0.5:
        return Rule(constraint, [lambda labels: not excess(labels)])
    return Rule(kc.Soft(constraint, 0.75), [], [], lambda labels: 0.75 * excess(labels))


def distinct(rng, n_points, n_clusters):
    most = rng.choice([1, 1, 2])
    sets = [set(rng.sample("abcdefg"[: 2 + 3 * most - 2], rng.randint(0, most))) for _ in range(n_points)]
    low, high = rng.choice([(0, 0), (0, 1), (0, 1), (0, 2), (0, 3), (1, 2), (1, 9), (2, 9)])

    def excess(labels):
        counts = (len(set().union(*(sets[row] for row in members(labels, h)))) for h in range(n_clusters))
        return sum(max(count - high, low - count, 0) for count in counts)

    return hard_or_soft(rng, kc.Distinct(sets, low, high), excess)


def common(rng, n_points, n_clusters):
    sets = [set(rng.sample("abcd", rng.choice([0, 1, 2, 2, 2, 3, 3, 3, 4]))) for _ in range(n_points)]
    least = rng.choice([1, 1, 1, 2, 5])

    def excess(labels):
        clusters = ([sets[row] for row in members(labels, h)] for h in range(n_clusters))
        return sum(max(least - len(set.intersection(*rows)), 0) for rows in clusters if rows)

    return hard_or_soft(rng, kc.Common(sets, least), excess)


def small_cases(count):
    for seed in range(count):
        rng = random.Random(seed)
        n, k = rng.randint(3, 5), rng.choice([2, 3, 3])
        others = random_rules(rng, n, k, [distinct, common, *KINDS])[: seed % 3]
        yield rng, n, k, [(distinct, common)[seed % 2](rng, n, k), *others]


def test_check_agrees_with_the_definitions():
    for _, n, k, (rule, *_) in small_cases(30):
        for labels in list(product(range(k), repeat=n))[::3]:
            report = kc.check(rule.constraint, labels, k)
            assert (report.soft_cost if report.ok else math.inf) == penalty([rule], labels), rule.constraint


@pytest.mark.parametrize(("solver", "small"), [("auto", 400), ("auto", 0), ("pulp", 0)])
def test_they_are_solved_exactly(solver, small, monkeypatch):
    monkeypatch.setattr(exact, "SMALL", small)
    for rng, n, k, rules in small_cases(20 if solver == "pulp" else 50):
        if n < 5 and rng.random() < 0.4:
            rules = [rules[0], overlap(rng, n, k)]
        knowledge, cost = [rule.constraint for rule in rules], random_cost(rng, n, k)
        if (best := optimum(rules, cost)) == math.inf:
            with pytest.raises(kc.InfeasibleError):
                kc.refine(knowledge, cost=cost, solver=solver)
        else:
            result = kc.refine(knowledge, cost=cost, solver=solver, gap=0)
            assert (result.status, result.cost) == ("optimal", pytest.approx(best)), knowledge


@pytest.mark.parametrize("has_table", [False, True])
def test_the_search_finds_the_cheapest_valid_labels(has_table, monkeypatch):
    monkeypatch.setattr(costs, "MANY_CLUSTERS", 2)
    n_valid = 0
    for rng, n, k, rules in small_cases(60):
        cost = np.array(random_cost(rng, n, k)) if has_table else costs.no_costs(n, k)
        search = LocalSearch(Problem.of(cost, [rule.constraint for rule in rules]))
        if search.start(Deadline()):
            search.find(1e5, Deadline())
            search.anneal(1e6, Deadline())
        found = total_cost(rules, cost, search.best.chosen.tolist()) if search.best else math.inf
        assert found == pytest.approx(optimum(rules, cost)), [rule.constraint for rule in rules]
        n_valid += found < math.inf
    assert n_valid >= 20


@pytest.mark.parametrize("rule", [kc.Distinct(list("abcaab"), max=1), kc.Common([["a"], ["b"], ["c"], "a", "a", "b"])])
def test_noise_is_in_no_cluster(rule):
    assert kc.check(rule, [-1, -1, -1, 0, 0, 1]).ok
    assert kc.refine(rule, labels=[-1, -1, -1, 0, 0, 0], n_clusters=2, keep_noise=True).cost == 1


def test_every_form_of_the_values_means_the_same():
    sets = [["x", "y"], ["y"], []]
    marks = pd.DataFrame({"x": [1, 0, 0], "y": [1, 1, 0]})
    forms = [
        [{"y", "x"}, "y", None],
        pd.Series(["x;y", "y", None]).str.split(";"),
        marks,
        marks.to_numpy(bool).tolist(),
    ]
    assert all(kc.Common(form) == kc.Common(sets) for form in forms)
    assert pickle.loads(pickle.dumps(kc.Distinct(sets, max=2))) == kc.Distinct(marks, max=2)
    assert not kc.check(kc.Distinct([True, False], max=1), [0, 0]).ok
    with pytest.raises(ValueError, match=r"give each row a list, as \.str\.split\(';'\)"):
        kc.Common(pd.Series(["x;y", "y"]))
    with pytest.raises(ValueError, match="has 3 rows, but the data has 2"):
        kc.check(kc.Common(sets), [0, 1])


@pytest.mark.parametrize(
    ("rule", "words", "remedy"),
    [
        (kc.Distinct(list("abcc"), max=1), "3 values need at least 3 clusters", "at most 2 different values"),
        (kc.Common([["a"], [], ["a"], ["a"]]), "row 1 has no items", "at least 0 items"),
        (kc.Common([["a", "b"], ["a", "c"], ["a", "d"], ["a", "b"]], 2), "cannot hold", "at least 1 item in"),
    ],
)
def test_a_conflict_gives_the_nearest_bound(rule, words, remedy):
    with pytest.raises(kc.InfeasibleError, match=words) as caught:
        kc.refine(rule, labels=[0, 0, 1, 1])
    assert remedy in caught.value.remedies[0].describe()


def test_mixed_sizes_are_as_even_as_the_rules_allow(monkeypatch):
    monkeypatch.setattr(mixing, "MIXING", Effort(0, 1e5, 1e5))
    monkeypatch.setattr(evenness, "_LEAST_WORK", 2e5)
    monkeypatch.setattr("knowclust.postprocess.driver._MENDING_WORK", 1e5)
    monkeypatch.setattr("knowclust.postprocess.driver._REHEATING", Effort(0, 1e5, 1e5))
    n_uneven = 0
    for seed in range(12):
        rng, n = random.Random(seed), 8
        pairs, placed = [rng.sample(range(n), 2) for _ in range(4)], rng.sample(range(n), rng.randint(1, 3))
        valid = (
            sorted(map(y.count, range(3)))
            for y in product(range(3), repeat=n)
            if all(y[a] == y[b] for a, b in pairs) and all(y[row] == 1 for row in placed) and len(set(y)) == 3
        )
        best = min(valid, key=lambda sizes: sum(size * math.log(size) for size in sizes), default=None)
        model, rules = kc.MixedGroups(3, random_state=0), [kc.Together(*zip(*pairs, strict=True)), kc.In(placed, 1)]
        if best is None:
            with pytest.raises(kc.InfeasibleError, match="mixed groups: every cluster must hold at least 1"):
                model.fit(np.arange(8.0)[:, None], constraints=rules)
        else:
            assert sorted(np.bincount(model.fit(np.arange(8.0)[:, None], constraints=rules).labels_)) == best
            n_uneven += best != [2, 3, 3]
    assert n_uneven >= 4


def test_a_heavy_soft_limit_sorts_large_clusters(monkeypatch):
    monkeypatch.setattr(mixing, "MIXING", Effort(0, 1e5, 1e5))
    X, limit = np.random.default_rng(0).normal(size=(120, 2)), kc.Distinct(np.arange(120) % 3, max=1)
    assert kc.check(limit, kc.MixedGroups(3, random_state=0).fit_predict(X, constraints=kc.Soft(limit, 50))).ok


@pytest.mark.parametrize(("most", "sizes"), [(None, [4, 4, 6]), (0, [2, 4, 8]), (2, [4, 4, 6])])
def test_the_next_round_is_as_even_as_the_rules_and_the_moves_allow(most, sizes, monkeypatch):
    monkeypatch.setattr(mixing, "MIXING", Effort(0, 1e5, 1e5))
    before, couples = np.repeat([0, 1, 2], [2, 8, 4]), kc.Together(range(0, 14, 2), range(1, 14, 2))
    model = kc.MixedGroups(3, random_state=0).fit(
        np.arange(14.0)[:, None], constraints=[couples, kc.Moves(before, most)]
    )
    assert sorted(np.bincount(model.labels_)) == sizes and (model.labels_ != before).sum() == (0 if most == 0 else 2)
