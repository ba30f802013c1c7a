"""Totals, means and costs from 1e-9 to 1e15, against enumeration in exact arithmetic."""

import math
import random
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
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
from knowclust.postprocess import exact

SOLVERS = ["general", "structured", "pulp"]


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


@pytest.mark.parametrize("solver", SOLVERS)
def test_nothing_false_is_claimed_at_any_scale(solver, monkeypatch):
    claims = Counter(compare(seed, solver, monkeypatch) for seed in range(120))
    assert claims["conflict"] >= 10 and claims["optimal"] >= 60 and claims["feasible"] <= 2
