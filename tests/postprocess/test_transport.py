"""The size-bounded assignment against enumeration and the Hungarian method."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from knowclust import Apart
from knowclust.constraints.totals import Totals
from knowclust.postprocess import transport
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem

COSTS = {
    "uniform": lambda rng, n, k: rng.random((n, k)),
    "skewed": lambda rng, n, k: rng.random((n, k)) + rng.random(k) * 2,
    "ties": lambda rng, n, k: (rng.integers(0, k // 2 + 1, (n, 1)) != np.arange(k)).astype(float),
    "forbidden": lambda rng, n, k: np.where(rng.random((n, k)) < 0.25, np.inf, rng.normal(size=(n, k))),
    "zero": lambda rng, n, k: np.zeros((n, k)),
}


def paid(cost, low, high, solution):
    labels, prices = solution
    sizes = np.bincount(labels, minlength=len(low))
    assert ((low <= sizes) & (sizes <= high)).all()
    total = cost[np.arange(len(cost)), labels].sum()
    dual = (cost + prices).min(axis=1).sum() - prices @ np.where(prices > 0, high, low)
    assert dual == pytest.approx(total, abs=1e-7)
    return total


def sized(cost, low, high, weights=None):
    weights = np.ones(len(cost)) if weights is None else np.array(weights)
    return Problem(cost, [Totals.of_each_cluster(weights, np.array(low, float), np.array(high, float))])


@pytest.mark.parametrize("kind", COSTS)
def test_matches_enumeration_from_any_prices(kind):
    rng, outcomes = np.random.default_rng(0), set()
    for trial in range(200):
        n, k = rng.integers(1, 7), rng.integers(1, 5)
        cost, low = COSTS[kind](rng, n, k), rng.integers(0, 3, k)
        high = low + rng.integers(0, 4, k)
        every = np.array(list(itertools.product(range(k), repeat=n)))
        sizes = (every[:, :, None] == np.arange(k)).sum(axis=1)
        valid = every[((low <= sizes) & (sizes <= high)).all(axis=1)]
        best = cost[np.arange(n), valid].sum(axis=1).min(initial=np.inf)
        solution = transport.solve(cost, low, high, rng.normal(size=k) if trial % 2 else None)
        assert (np.inf if solution is None else paid(cost, low, high, solution)) == pytest.approx(best)
        outcomes.add(solution is None)
    assert outcomes == {True, False}


@pytest.mark.parametrize("kind", COSTS)
@pytest.mark.parametrize(("k", "low", "high"), [(8, 50, 50), (8, 40, 70), (8, 0, 55), (100, 3, 5)])
def test_matches_the_hungarian_method(kind, k, low, high, monkeypatch):
    monkeypatch.setattr(transport, "_STEPS_PER_CALL", 500)
    cost = COSTS[kind](np.random.default_rng(1), 400, k)
    seats = np.repeat(np.arange(k), high)
    required = np.tile(np.arange(high) < low, k)
    rows, taken = linear_sum_assignment(cost[:, seats] - 1000 * required)
    bounds = np.full(k, low), np.full(k, high)
    assert paid(cost, *bounds, transport.solve(cost, *bounds)) == pytest.approx(cost[rows, seats[taken]].sum())


@pytest.mark.parametrize("kind", ["skewed", "ties"])
def test_prices_prove_a_large_answer_and_restart_it(kind):
    cost, low, high = COSTS[kind](np.random.default_rng(2), 20_000, 10), np.full(10, 1900), np.full(10, 2100)
    solution = transport.solve(cost, low, high)
    again = transport.solve(cost, low, high, solution[1])
    assert paid(cost, low, high, again) == pytest.approx(paid(cost, low, high, solution))


@pytest.mark.parametrize("prohibitive", [np.inf, 1e30])
def test_a_sample_that_cannot_meet_the_bounds_does_not_mislead(prohibitive):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        cost, low, high = rng.random((3000, 4)) + np.array([0, 1, 1, 1]), np.array([0, 0, 0, 300]), np.full(4, 1000)
        cost[rng.permutation(3000)[300:], 3] = prohibitive
        assert paid(cost, low, high, transport.solve(cost, low, high)) < 3000 * 2


def test_huge_starting_prices_do_not_round_the_costs_away():
    cost, bounds = COSTS["skewed"](np.random.default_rng(3), 60, 3), np.full(3, 20)
    warm = transport.solve(cost, bounds, bounds, np.full(3, 1e20))
    assert warm[0].tolist() == transport.solve(cost, bounds, bounds)[0].tolist()
    with pytest.raises(ValueError, match="prices must be 3 finite numbers"):
        transport.solve(cost, bounds, bounds, np.zeros(2))


def test_outcomes_tell_optimal_from_impossible_from_late():
    cost = np.array([[0.0, 5.0], [0.0, 2.0], [0.0, 3.0]])

    def solved(high, deadline):
        problem = sized(cost, [0, 0], high)
        return transport.solve_problem(problem, transport.size_bounds(problem), deadline)

    outcome = solved([1, np.inf], Deadline())
    assert (outcome.assignment.chosen.tolist(), outcome.bound) == ([0, 1, 1], 5.0)
    assert solved([1, 1], Deadline()).infeasible
    late = solved([1, 3], Deadline(0))
    assert late.assignment is None and not late.infeasible
    with pytest.raises(TimeoutError):
        transport.solve(cost, np.zeros(2), np.array([1, 3]), deadline=Deadline(0))


def test_recognises_plain_sizes_only():
    cost = np.zeros((5, 2))
    both = Problem(cost, [*sized(cost, [0.5, -np.inf], [9, 3.5]).parts, *sized(cost, [0, 2], [4, np.inf]).parts])
    assert np.array(transport.size_bounds(both)).tolist() == [[1, 2], [4, 3]]
    assert transport.size_bounds(sized(cost, [0, 0], [3, 3], weights=[1, 1, 1, 1, 2])) is None
    assert transport.size_bounds(Problem(cost, both.parts, joins=(1, 2))) is None
    assert transport.size_bounds(Problem.of(cost, [Apart(0, 1)])) is None


BOTH_WAYS = """
import sys
import numpy as np
from knowclust.postprocess import transport

def solved():
    costs = np.random.default_rng(0).choice([0, 1, 2, 2.5, np.inf], (60, 12, 4))
    return repr([transport.solve(cost, np.array([1, 2, 0, 3]), np.array([3, 4, 2, 5])) for cost in costs])

in_python = solved()
print("numba" in sys.modules)
import numba
print(solved() == in_python, bool(transport._augment._for_python.signatures))
"""


def test_small_problems_need_no_compiler_and_get_the_same_answers():
    run = subprocess.run([sys.executable, "-c", BOTH_WAYS], capture_output=True, text=True, timeout=300)
    assert run.stdout.split() == ["False", "True", "True"], run.stderr
