"""Limits over several clusters, and a number of clusters for each row, against trying every labelling."""

import math
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from oracles import OVERLAP_KINDS, Rule, cluster_sets, members, own, random_cost, random_rules, total_cost

import knowclust as kc
from knowclust.postprocess import exact
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.local_search.search import LocalSearch
from knowclust.postprocess.problem import Problem


def size_by(rng, n_points, n_clusters):
    by = ["a", *rng.choices(["a", "a", "a", "b", None], k=n_clusters - 1)]
    unit = rng.choice([None, None, 1, Fraction(1, 10), Fraction(10**7, 3)])
    weights = [1 if unit is None else unit * rng.randint(0, 3) for _ in range(n_points)]
    lows = {value: (unit or 1) * rng.choice([0, 0, 1, 2]) for value in "ab"}
    highs = {value: lows[value] + (unit or 1) * rng.randint(0, 4) for value in "ab"}
    or_zero, price = rng.random() < 0.3, rng.choice([None, None, 0.7 / (unit or 1)])

    def excess(labels):
        found = 0
        for value in set(by) - {None}:
            total = sum(weights[point] for h in range(n_clusters) if by[h] == value for point in members(labels, h))
            past = max(lows[value] - total, total - highs[value], 0)
            found += min(past, total) if or_zero else past
        return found

    bounds = ([float(each.get(value, np.nan)) for value in by] for each in (lows, highs))
    bound = kc.SizeBy(by, *bounds, weights=None if unit is None else list(map(float, weights)), or_zero=or_zero)
    if price:
        return Rule(kc.Soft(bound, price), [], [], lambda labels: price * float(excess(labels)))
    return Rule(bound, [lambda labels: not excess(labels)])


def demands(rng, n_points, n_clusters):
    low = rng.choices([1, 1, 2, 2, 3], k=n_points)
    high = [count + rng.choice([0, 0, 1]) for count in low]

    def holds(labels):
        return all(a <= len(own(label)) <= b for a, b, label in zip(low, high, labels, strict=True))

    return Rule(kc.Overlap(low, high), [holds])


def cases(count, overlapping):
    for seed in range(count):
        rng = random.Random(seed)
        n, k = rng.choice([(3, 3), (3, 3), (4, 2), (2, 1)] if overlapping else [(4, 4), (4, 5), (5, 3)])
        rules = [*random_rules(rng, n, k, OVERLAP_KINDS)[: seed % 2], size_by(rng, n, k)]
        if overlapping:
            rules = [*rules[: rng.randint(0, 2)], demands(rng, n, k)]
        cost = random_cost(rng, n, k)
        labellings = product(cluster_sets(k) if overlapping else range(k), repeat=n)
        yield seed, rules, cost, min(total_cost(rules, cost, labels) for labels in labellings)


def sets(memberships):
    return [frozenset(np.flatnonzero(row).tolist()) for row in memberships]


@pytest.mark.parametrize("overlapping", [False, True])
def test_the_solvers_and_check_agree_with_enumeration(overlapping, monkeypatch):
    possible, searched = [], []
    for seed, rules, cost, best in cases(60, overlapping):
        monkeypatch.setattr(exact, "SMALL", 400 if seed % 3 else 0)
        knowledge = [rule.constraint for rule in rules]
        possible.append(best < math.inf)
        if best == math.inf:
            with pytest.raises(kc.InfeasibleError):
                kc.refine(knowledge, cost=cost)
            continue
        result = kc.refine(knowledge, cost=cost, gap=0)
        assert result.status == "optimal", seed
        assert [result.cost, total_cost(rules, cost, sets(result.memberships))] == pytest.approx([best, best]), seed
        search = LocalSearch(Problem.of(np.array(cost, float), knowledge))
        if search.start(Deadline()):
            search.find(2e5, Deadline())
            search.anneal(2e5, Deadline())
        paid = total_cost(rules, cost, sets(search.best.members)) if search.best else math.inf
        assert not search.best or paid < math.inf, seed
        searched.append(paid < math.inf if overlapping else paid == pytest.approx(best))
    assert 20 <= sum(possible) <= 56 and np.mean(searched) > 0.9


def test_mixing_meets_both_kinds():
    X, need = np.random.default_rng(0).normal(size=(60, 2)), np.tile([1, 2, 3], 20)
    limit = kc.SizeBy(["a", "a", "a", "b", None], exact=[20, 20, 20, 15, np.nan])
    sizes = np.bincount(kc.MixedGroups(5, random_state=0).fit_predict(X, constraints=limit))
    assert (sizes[:3].sum(), *sizes[3:]) == (20, 15, 25)
    joined = kc.MixedGroups(4, random_state=0).fit(X, constraints=kc.Overlap(need, need)).memberships_
    assert joined.sum(axis=1).tolist() == need.tolist() and joined.sum(axis=0).tolist() == [30] * 4


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: kc.SizeBy(["a", "a"], max=[1, 2]), "with value a have the bounds 1 and 2"),
        (lambda: kc.SizeBy(["a", "b"], max=[1, np.nan]), "with value b have no bound"),
        (lambda: kc.SizeBy([None, ""], max=1), "no cluster has a value"),
        (lambda: kc.check(kc.SizeBy(["a"], max=1), [0, 1]), "values for 1 cluster, but there are 2"),
        (lambda: kc.Overlap([1, 0]), "1 or more for each row"),
        (lambda: kc.Overlap([1, 3], 2), "min is 3 in row 1"),
        (lambda: kc.check(kc.Overlap([1, 2]), [0, 1, 1]), "has 2 rows, but the data has 3"),
    ],
)
def test_mistakes_are_named(make, words):
    with pytest.raises(ValueError, match=words):
        make()
