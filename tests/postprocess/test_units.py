"""Totals, means and costs from 1e-9 to 1e15, against enumeration in exact arithmetic."""

import math
import random
from collections import Counter
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import (
    Rule,
    balance,
    cluster_sets,
    hard_atom,
    optimum,
    overlap,
    random_amounts,
    scaled_bound,
    share,
    size,
    total_cost,
)

import knowclust as kc
from knowclust.constraints.linear import LinearModel
from knowclust.postprocess import exact
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.local_search.search import LocalSearch
from knowclust.postprocess.problem import Problem
from knowclust.postprocess.programs import Solution, solve_program
from knowclust.postprocess.structured.prices import Coupling
from knowclust.postprocess.structured.relaxation import Relaxation

CASES = Path(__file__).parents[1] / "cases" / "units"
every_solver = pytest.mark.parametrize("solver", ["general", "structured", "pulp"])


def solved(knowledge, cost, solver, monkeypatch, **options):
    monkeypatch.setattr(exact, "SMALL", 0 if solver == "structured" else math.inf)
    return kc.refine(knowledge, cost=cost, solver="pulp" if solver == "pulp" else "auto", **options)


def random_problem(seed):
    rng = random.Random(seed)
    n, k = rng.choice([(4, 3), (5, 2), (5, 3), (6, 2), (7, 2)])
    entries = random_amounts(rng, n * k)
    cost = [entries[row * k : row * k + k] for row in range(n)]
    rules = [scaled_bound(rng, n, k, max(entries) or 1) for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.4:
        rules.append(hard_atom(rng, n, k))
    if rng.random() < 0.3:
        atom = hard_atom(rng, n, k)
        weights = random_amounts(rng, len(atom.predicates))
        rules.append(Rule(kc.Soft(atom.constraint, list(map(float, weights))), atom.predicates, weights))
    gap, variant = rng.choice([0, 1e-3]), rng.random()
    if variant > 0.9:  # only the costs have a unit, which reaches transport, elimination and the prices
        rules = [rng.choice([size, size, hard_atom, share, balance])(rng, n, k) for _ in range(rng.randint(1, 2))]
    elif variant > 0.8 and k == 2 and n < 7:
        rules.append(overlap(rng, n, k))
    return rules, cost, gap


def compare(seed, solver, monkeypatch):
    """Assert that nothing false is claimed, and say what was."""
    rules, cost, gap = random_problem(seed)
    knowledge, table, k = [rule.constraint for rule in rules], np.array(cost, float), len(cost[0])
    overlaps = [rule for rule in rules if isinstance(rule.constraint, kc.Overlap)]
    choices = cluster_sets(k) if overlaps else [frozenset([cluster]) for cluster in range(k)]
    floor = optimum(overlaps, cost) if overlaps else sum(map(min, cost))
    prices = {labels: total_cost(rules, cost, labels) - floor for labels in product(choices, repeat=len(cost))}
    best = min(prices.values())
    try:
        result = solved(knowledge, table, solver, monkeypatch, gap=gap, time_limit=60)
    except kc.InfeasibleError as error:
        assert best == math.inf, seed
        clashing = [rule for rule in rules if any(single in error.conflict for single in rule.constraint)]
        assert all(total_cost(clashing + overlaps, cost, labels) == math.inf for labels in prices), seed
        return "conflict"
    price = prices[tuple(frozenset(np.flatnonzero(row).tolist()) for row in result.memberships)]
    assert price < math.inf, seed
    # The inputs are rounded to floats, which moves every price by up to this much.
    blur = Fraction(1, 10**15) * floor + sum(rule.blur for rule in rules)
    assert abs(result.cost - floor - price) <= blur + 1e-12 * price, seed
    assert result.bound - floor <= best * (1 + 1e-6) + blur, seed
    if result.status == "optimal":
        assert price * (1 - gap - 1e-6) <= best + 2 * blur, seed
    return result.status


@every_solver
def test_nothing_false_is_claimed_at_any_scale(solver, monkeypatch):
    claims = Counter(compare(seed, solver, monkeypatch) for seed in range(100))
    assert claims["conflict"] >= 8 and claims["optimal"] >= 60 and claims["feasible"] <= 2


def test_tiny_means_can_hold():
    table = pd.read_csv(CASES / "tiny-values.csv")
    values, X = table["v"].to_numpy(), table[["x", "y"]].to_numpy()
    knowledge = [kc.Soft(kc.Mean(values, max=-1.1e-7), 0.01), kc.In(9, 1), kc.Mean(values, min=-3.49e-6)]
    knowledge.append(kc.Soft(kc.In([2, 7], 1), 0.5))
    assert sum(kc.check(knowledge, labels, 2).ok for labels in product(range(2), repeat=10)) == 503
    assert kc.check(knowledge, kc.ConstrainedKMeans(2, random_state=0).fit(X, constraints=knowledge).labels_).ok


@every_solver
@pytest.mark.parametrize(
    ("name", "bounds"),
    [
        ("a", [({"min": 29468502505, "or_zero": True}, 1e-10), ({"max": 53828731528}, 1e-10)]),
        ("b", [({"max": 12506955144}, 1e-8), ({"min": 3688072417}, 1e-10)]),
    ],
)
def test_huge_soft_totals(name, bounds, solver, monkeypatch):
    table = pd.read_csv(CASES / f"huge-values-{name}.csv", index_col="id")
    weights, cost = table.pop("w").to_numpy(), table.to_numpy()
    knowledge, (n, k) = [kc.Soft(kc.Size(**bound, weights=weights), price) for bound, price in bounds], cost.shape
    every = product(range(k), repeat=n)
    best = min(cost[range(n), labels].sum() + kc.check(knowledge, labels, k).soft_cost for labels in every)
    result = solved(knowledge, cost, solver, monkeypatch, time_limit=60)
    assert (result.status, result.cost) == ("optimal", pytest.approx(best))


@every_solver
@pytest.mark.parametrize(("large", "unit"), [(1e10, 1), (1e15, 1), (1e10, 1e-19), (1e12, 0.01)])
def test_one_unit_too_many_is_too_many(large, unit, solver, monkeypatch):
    weights = np.array([large - 30, *[1] * 59]) * unit
    cost = np.column_stack([np.zeros(60), [1000, *range(1, 60)]])
    total = kc.Size(max=large * unit, weights=weights)
    assert kc.check(total, [0] * 31 + [1] * 29).ok and not kc.check(total, [0] * 32 + [1] * 28).ok
    result = solved(total, cost, solver, monkeypatch, gap=0)
    assert (result.status, result.cost) == ("optimal", sum(range(30)))
    with pytest.raises(kc.InfeasibleError) as caught:
        solved([total, kc.Apart(0, 59), kc.In(range(32), 0)], cost, solver, monkeypatch)
    assert len(caught.value.conflict) == 33


def test_a_message_shows_the_digit_that_is_wrong():
    report = kc.check(kc.Size(max=1e15, weights=[1e15, 1]), [0, 0])
    assert "at most 1,000,000,000,000,000, but cluster 0 holds 1,000,000,000,000,001" in report.summary()
    assert "has 10,000,000,000.5" in kc.check(kc.Mean([1e10, 1e10 + 1], max=1e10), [0, 0]).summary()


def test_a_huge_value_does_not_excuse_the_other_clusters_means():
    assert not kc.check(kc.Mean([1e15, 0.1, 0.2], min=0.16), [0, 1, 1]).ok
    assert kc.check(kc.Mean([1e15, 0.1, 0.2], min=0.15), [0, 1, 1]).ok


def test_rounding_is_no_violation_however_many_the_rows_or_dear_the_rule():
    assert kc.check(kc.Size(exact=10_000, weights=np.full(100_000, 0.1)), np.zeros(100_000, int)).ok
    result = kc.refine(kc.Soft(kc.Size(max=0.3, weights=[0.1, 0.2]), 1e18), cost=[[0, 1], [0, 1]])
    assert (result.status, result.cost) == ("optimal", 0)


def in_unit(unit, cost_unit):
    rng = np.random.default_rng(0)
    cost, weights = rng.random((300, 3)) + np.array([0, 0.2, 0.4]), rng.integers(1, 20, 300)
    values = rng.normal(size=300) + cost[:, 0]
    knowledge = [
        kc.Size(max=1200 * unit, weights=weights * unit),
        kc.Mean(values * unit, max=0.65 * unit),
        kc.Soft(kc.Size(min=900 * unit, weights=weights * unit), 0.01 * cost_unit / unit),
    ]
    return knowledge, cost * cost_unit


@pytest.mark.parametrize(("unit", "cost_unit"), [(1e-9, 1e15), (1e15, 1e-9), (1e-9, 1e-9), (1e15, 1e15)])
def test_a_larger_problem_has_one_answer_in_every_unit(unit, cost_unit):
    knowledge, cost = in_unit(1, 1)
    plain = kc.refine(knowledge, cost=cost, gap=0.01)
    knowledge, cost = in_unit(unit, cost_unit)
    result = kc.refine(knowledge, cost=cost, gap=0.01)
    assert result.status == plain.status == "optimal"
    assert result.bound / cost_unit <= plain.cost + 1e-9 and plain.bound <= result.cost / cost_unit + 1e-9
    search = LocalSearch(Problem.of(cost, knowledge))
    search.start(Deadline())
    search.find(3e6, Deadline())
    search.anneal(3e6, Deadline())
    assert search.price + cost.min(axis=1).sum() <= 1.01 * result.cost


@pytest.mark.parametrize("solver", ["general", "pulp"])
def test_an_optimum_that_the_presolve_of_highs_loses(solver, monkeypatch):
    assert compare(1008, solver, monkeypatch) == "optimal"


def test_a_value_just_below_zero_earns_nothing_from_a_huge_cost():
    model = LinearModel(np.array([[1e-5, 1e13]]))
    model.allow_fractions(model.z)
    found = solve_program(lambda *_: Solution(np.array([1, -1e-12]), 0.0), model.program(), Deadline(), 0)
    assert found.values.tolist() == [1, 0]


def test_huge_prices_do_not_round_a_bound_up():
    cost = np.array([[0, 0.1], [0, 0.1]])
    coupling = Coupling(cost, kc.Size(exact=1).parts(2, 2))
    prices = np.array([1e15 + 0.125, 1e15])
    assert coupling.bound(Relaxation([], 2, 2).solve(coupling.priced(prices)), prices) <= 0.1
