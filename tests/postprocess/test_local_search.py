"""The local search, alone and beside the exact solver, against enumeration and on planted instances."""

import math
import pickle
import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from cases.hard_instances import FAMILIES
from oracles import KINDS, OVERLAP_KINDS, optimum, overlap, random_cost, random_rules, soft_count, total_cost

import knowclust as kc
from knowclust.constraints import max_diameter
from knowclust.postprocess import driver, exact
from knowclust.postprocess.deadline import INTERRUPTION, Deadline
from knowclust.postprocess.local_search.search import LocalSearch
from knowclust.postprocess.local_search.state import WORK
from knowclust.postprocess.problem import Problem


def searched(cost, knowledge, work=2e5, features=None):
    search = LocalSearch(replace(Problem.of(np.array(cost, float), knowledge), features=features))
    if search.start(Deadline()):
        search.find(work, Deadline())
        search.anneal(work, Deadline())
    return search


def sets(memberships):
    return [frozenset(np.flatnonzero(row).tolist()) for row in memberships]


def small_cases(count, kinds, more=lambda *_: []):
    for seed in range(count):
        rng = random.Random(seed)
        n, k = rng.randint(2, 5), rng.choice([1, 2, 2, 3, 3, 3])
        rules = [*random_rules(rng, n, k, kinds)[:3], *more(rng, n, k)]
        cost = random_cost(rng, n, k, forbidden=rng.choice([0, 0, 0.3]))
        yield seed, rules, cost, optimum(rules, cost)


@pytest.mark.parametrize("lazily", [False, True])
def test_the_search_alone_finds_valid_labels_for_every_kind_and_nearly_always_the_best(lazily, monkeypatch):
    monkeypatch.setattr(max_diameter, "_MOST_LISTED", -1 if lazily else 100)
    optimal = []
    for seed, rules, cost, best in small_cases(250, [*KINDS, soft_count]):
        search = searched(cost, [rule.constraint for rule in rules])
        assert (search.best is None) == (best == math.inf), seed
        if search.best:
            paid = total_cost(rules, cost, sets(search.best.members))
            assert paid == pytest.approx(search.price + sum(map(min, cost))), seed
            optimal.append(paid == pytest.approx(best))
    assert len(optimal) > 120 and np.mean(optimal) > 0.97


def test_under_overlap_its_labels_are_valid():
    found = []
    for seed, rules, cost, best in small_cases(80, OVERLAP_KINDS, lambda *case: [overlap(*case)]):
        knowledge = kc.ConstraintSet(rule.constraint for rule in rules)
        if best < math.inf:
            search = searched(cost, knowledge)
            assert not search.best or total_cost(rules, cost, sets(search.best.members)) < math.inf, seed
            found.append((knowledge.overlap[0].min, bool(search.best)))
    assert found.count((2, True)) >= 3 and np.mean([labels for _, labels in found]) > 0.8


@pytest.mark.parametrize(
    ("solver", "small", "nodes"),
    [("pulp", 0, 500), ("auto", 400, 500), ("auto", 0, 500), ("auto", 400, 0), ("auto", 0, 0)],
)
def test_soft_counts_and_handed_over_labels_lead_to_the_proven_optimum(solver, small, nodes, monkeypatch):
    monkeypatch.setattr(exact, "SMALL", small)
    monkeypatch.setattr(driver, "_FIRST_NODES", nodes)  # with none, every program waits for the search's labels
    monkeypatch.setattr(driver.Effort, "work", lambda *_: 1e3)  # poor labels, which the exact solver must improve on
    for seed, rules, cost, best in small_cases(
        60, KINDS, lambda rng, n, k: [soft_count(rng, n, k)] * rng.randint(0, 1)
    ):
        knowledge = [rule.constraint for rule in rules]
        if best == math.inf:
            with pytest.raises(kc.InfeasibleError):
                kc.refine(knowledge, cost=cost, solver=solver)
            continue
        result = kc.refine(knowledge, cost=cost, solver=solver, gap=0)
        assert (result.status, result.cost, result.bound) == ("optimal", pytest.approx(best), pytest.approx(best)), seed
        assert total_cost(rules, cost, sets(result.memberships)) == pytest.approx(best), seed


def test_it_minimises_the_imbalance_of_features():
    features = np.random.default_rng(0).normal(size=(9, 2))
    features -= features.mean(axis=0)
    knowledge = [kc.Size(exact=3), kc.Apart(0, 1), kc.Together(2, 3)]
    valid = (
        np.array(y)
        for y in product(range(3), repeat=9)
        if y.count(0) == y.count(1) == 3 and y[0] != y[1] and y[2] == y[3]
    )
    best = min(sum(np.square(features[y == cluster].sum(axis=0)).sum() for cluster in range(3)) for y in valid)
    assert searched(np.zeros((9, 3)), knowledge, features=features).price == pytest.approx(best)


@pytest.mark.parametrize("family", ["bin_packing", "many_shares", "soft_wishes", "triplets", "colouring_2000"])
def test_hard_families_get_valid_labels_that_beat_the_planted_ones(family):
    cost, knowledge, planted = FAMILIES[family](1)

    def paid(labels):
        report = kc.check(knowledge, labels)
        return cost[np.arange(len(cost)), labels].sum() + report.soft_cost if report.ok else math.inf

    first, again = (searched(cost, knowledge, work=4e7 if family == "colouring_2000" else 1e7) for _ in range(2))
    assert paid(first.best.chosen) < paid(planted)
    assert np.array_equal(first.best.chosen, again.best.chosen)


def test_progress_is_told_and_an_interruption_keeps_the_best_labels():
    cost, knowledge, _ = FAMILIES["soft_wishes"](0)
    told = []

    def progress(best, bound):
        told.append((best, bound))
        if best < math.inf:
            INTERRUPTION.asked.set()

    try:
        result = kc.refine(knowledge, cost=cost, progress=progress)
    finally:
        INTERRUPTION.asked.clear()
    assert result.status == "feasible" and kc.check(knowledge, result.labels).ok
    assert (result.cost, result.bound) == pytest.approx(told[-1])
    assert all(cost.min(axis=1).sum() - 1e-6 <= bound <= best for best, bound in told)


def test_without_labels_the_error_names_what_stayed_broken():
    rng = np.random.default_rng(0)  # too dense for five colours, but with no clique of six to prove it
    a, b = rng.integers(200, size=(2, 2400))
    knowledge = [kc.Apart(a[a != b], b[a != b]), kc.Soft(kc.Size(max=1))]
    with pytest.raises(TimeoutError, match="The nearest labels broke these") as caught:
        searched([[0, 1]], [])  # compiled before the clock starts
        kc.refine(knowledge, cost=rng.random((200, 5)), time_limit=3)
    broken = pickle.loads(pickle.dumps(caught.value)).broken
    assert 0 < len(broken) < 300 and set(broken) < set(knowledge[0])


def test_random_state_seeds_the_search(monkeypatch):
    # With no branching allowed, the search finds the labels; with equal costs, nothing then improves on them.
    monkeypatch.setattr(driver, "_FIRST_NODES", 0)

    def labels(**options):
        return kc.refine(kc.Size(exact=10), cost=np.zeros((30, 3)), **options).labels.tolist()

    assert labels() == labels(random_state=0) != labels(random_state=1) == labels(random_state=1)
    with pytest.raises(ValueError, match="random_state"):
        labels(random_state=-1)


def test_the_search_stops_once_a_lazy_demand_leaves_a_point_nowhere_to_go(monkeypatch):
    monkeypatch.setattr(max_diameter, "_MOST_LISTED", -1)
    search = searched([[0, 1], [0, 1], [1, 0]], [kc.Together(0, 1), kc.MaxDiameter([[0.0], [9.0], [1.0]], 2)])
    assert search.best is None and search._state.counters[WORK] == 0
