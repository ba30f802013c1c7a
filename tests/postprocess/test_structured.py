"""The structured solver against enumeration and against the general model, on problems that reach each stage."""

import math
import random
from unittest.mock import Mock

import numpy as np
import pytest
from oracles import optimum, random_cost, random_rules

import knowclust as kc
from knowclust.postprocess import exact
from knowclust.postprocess.structured import coupled, elimination, spans, uncoupled


def solved(knowledge, cost, monkeypatch, *, structured, **options):
    monkeypatch.setattr(exact, "SMALL", 0 if structured else math.inf)
    try:
        return kc.refine(knowledge, cost=cost, **options)
    except kc.InfeasibleError:
        return None


def test_small_mixes_match_enumeration(monkeypatch):
    for seed in range(400):
        rng = random.Random(seed)
        n, k = rng.randint(2, 6), rng.choice([1, 2, 2, 3, 3, 3])
        rules, cost = random_rules(rng, n, k), random_cost(rng, n, k, forbidden=rng.choice([0, 0.2]))
        # Low thresholds reach the branching on spans and the mixing of tied solutions.
        monkeypatch.setattr(spans, "_FEWEST_ENTRIES", rng.choice([0, math.inf]))
        monkeypatch.setattr(coupled, "_MOST_DISPUTED_A_CLUSTER", rng.choice([1, 60]))
        result = solved([rule.constraint for rule in rules], cost, monkeypatch, structured=True, gap=0)
        assert (math.inf if result is None else result.cost) == pytest.approx(optimum(rules, cost)), seed
        assert result is None or result.status == "optimal", seed


def planted_problem(rng):
    """Noisy costs, and a mix of knowledge that hidden labels satisfy."""
    n, k = int(rng.integers(20, 60)), int(rng.integers(2, 6))
    hidden = np.sort(np.arange(n) % k)
    cost = rng.random((n, k)) * 3 + rng.random(k) - np.eye(k)[hidden]
    cost = np.round(cost) if rng.random() < 0.2 else cost
    cost[(rng.random((n, k)) < rng.choice([0, 0.1])) & (np.arange(k) != hidden[:, None])] = np.inf

    def distinct(count, slots):
        return np.array([rng.choice(n, slots, replace=False) for _ in range(count)]).T

    def kept(formula):
        return formula.take(np.flatnonzero(kc.check(formula, hidden, k).satisfied))

    a, b, c, d = distinct(n // 3, 4)
    mask = np.arange(n) % 3 == 0
    shares, sizes = np.bincount(hidden, mask) / np.bincount(hidden), np.bincount(hidden)
    weights = rng.random(n)
    groups = np.arange(n) // int(rng.integers(1, 4))
    menu = [
        kept(kc.Apart(*distinct(int(n * rng.choice([0.5, 1, 3])), 2))),
        kept(kc.Together(*distinct(n // 2, 2))),
        kept(kc.Triplet(*distinct(n // 2, 3))),
        kept((kc.Together(a, b) & kc.Apart(b, c)).implies(kc.Together(c, d) | kc.In(a, [0]))),
        kc.Soft(kc.Together(*distinct(n, 2)), rng.random(n)),
        kc.Soft(kc.Apart(a, b) & kc.In(c, [1]), 0.7),
        kc.Size(min=sizes - rng.integers(2), max=sizes + rng.integers(2)),
        kc.Size(max=np.bincount(hidden, weights) * 1.1, weights=weights),
        kc.Share(mask, min=shares.min(), max=shares.max()),
        kc.Balance(0.7),
        kc.Span(np.flatnonzero(hidden < 2)[::2], max=2),
        kc.Neighbors(np.abs(groups[:, None] - groups) <= 1, share=rng.choice([0.3, 0.5])),
    ]
    return [menu[choice] for choice in rng.choice(len(menu), rng.integers(1, 4), replace=False)], cost


def test_larger_mixes_match_the_general_model(monkeypatch):
    stages = [(coupled, "_solve_within"), (uncoupled, "_solve_component"), (elimination, "eliminate")]
    for module, name in stages:
        monkeypatch.setattr(module, name, Mock(wraps=getattr(module, name)))
    for seed in range(40):
        rng = np.random.default_rng(seed)
        knowledge, cost = planted_problem(rng)
        exact = solved(knowledge, cost, monkeypatch, structured=False, gap=0)
        gap = rng.choice([0, 0, 0.05])
        result = solved(knowledge, cost, monkeypatch, structured=True, gap=gap)
        assert (result is None) == (exact is None), seed
        if exact is not None:
            assert result.status == "optimal", seed
            assert result.bound - 1e-6 <= exact.cost <= result.cost + 1e-6, seed
    assert all(getattr(module, name).called for module, name in stages)


def test_equal_neighbourhoods_are_merged_only_if_they_cannot_part():
    # Four mutual neighbours: with one companion each, two pairs may part; with two each, all four stay together.
    cost = np.tile([[0.0, 1.0], [0.0, 1.0], [2.0, 0.0], [2.0, 0.0]], (60, 1))
    graph = np.kron(np.eye(60), np.ones((4, 4)))
    assert kc.refine(kc.Neighbors(graph, count=1), cost=cost).cost == 0
    assert kc.refine(kc.Neighbors(graph, count=2), cost=cost).cost == 120


def test_a_hundred_clusters_along_a_chain():
    cost = np.tile(np.arange(100.0), (301, 1))
    assert kc.refine(kc.Apart(np.arange(300), np.arange(1, 301)), cost=cost, gap=0).cost == 150


def test_dense_cannot_links_stop_at_a_loose_gap_with_a_true_bound(monkeypatch):
    rng = np.random.default_rng(0)
    a, b = np.argwhere(np.triu(rng.random((45, 45)) < 0.2, 1)).T
    knowledge, cost = kc.Apart(a, b), rng.random((45, 10))
    exact = solved(knowledge, cost, monkeypatch, structured=False, gap=0)
    monkeypatch.setattr(elimination, "_LARGEST_TABLE", 100)
    loose = solved(knowledge, cost, monkeypatch, structured=True, gap=0.9)
    assert cost.min(axis=1).sum() < loose.bound <= exact.cost + 1e-9 <= loose.cost + 2e-9
    assert solved(knowledge, cost, monkeypatch, structured=True, gap=0).cost == pytest.approx(exact.cost)


def test_branching_on_spans_that_share_points_matches_the_general_model(monkeypatch):
    monkeypatch.setattr(spans, "_FEWEST_ENTRIES", 0)
    for seed in range(10):
        rng = np.random.default_rng(seed)
        cost = rng.random((20, 4))
        groups = [kc.Span(rng.choice(20, 7, replace=False), max=int(rng.integers(1, 3))) for _ in range(3)]
        knowledge = [groups, kc.Apart(0, 1), kc.Soft(kc.Together([2, 3], [4, 5]), 0.4), kc.Size(min=1)]
        exact, result = (solved(knowledge, cost, monkeypatch, structured=each, gap=0) for each in (False, True))
        assert (result and result.cost) == pytest.approx(exact and exact.cost), seed
        assert result is None or result.status == "optimal"
