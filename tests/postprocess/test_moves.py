"""Moves, against enumeration: in the exact solver, the search, and each job that takes them."""

import math
import random
from itertools import product

import numpy as np
import oracles
import pandas as pd
import pytest

import knowclust as kc
from knowclust.postprocess import exact, moving
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.local_search.search import LocalSearch
from knowclust.postprocess.problem import Problem, SolverResult


def n_moved(before, labels):
    return sum(old >= 0 and old not in oracles.own(new) for old, new in zip(before, labels, strict=True))


def limit(before, most, weight=None):
    if weight is None:
        return oracles.Rule(kc.Moves(before, most), [lambda labels: n_moved(before, labels) <= most])
    soft = kc.Soft(kc.Moves(before, most), weight)
    return oracles.Rule(soft, [], [], lambda labels: weight * max(n_moved(before, labels) - most, 0))


def instance(seed, kinds=oracles.KINDS, n=6, k=3):
    rng = random.Random(seed)
    before = [rng.randrange(-1, k) for _ in range(n)]
    return rng, before, oracles.random_rules(rng, n, k, kinds)[:2], oracles.random_cost(rng, n, k)


def refined(rules, cost):
    try:
        return kc.refine([rule.constraint for rule in rules], cost=cost, gap=0).cost
    except kc.InfeasibleError:
        return math.inf


@pytest.mark.parametrize("seed", range(24))
def test_a_limit_gives_the_optimum(seed, monkeypatch):
    rng, before, rules, cost = instance(seed)
    rules.append(limit(before, rng.randrange(4), rng.choice([None, None, 0.7])))
    monkeypatch.setattr(exact, "SMALL", 400 * (seed % 2))
    assert refined(rules, cost) == pytest.approx(oracles.optimum(rules, cost), abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_a_limit_where_clusters_overlap(seed):
    rng, before, rules, cost = instance(seed, oracles.OVERLAP_KINDS, n=4)
    rules += [oracles.overlap(rng, 4, 3), limit(before, 1, rng.choice([None, 0.7]))]
    assert refined(rules, cost) == pytest.approx(oracles.optimum(rules, cost), abs=1e-6)


@pytest.mark.parametrize("seed", range(16))
def test_without_a_limit_the_fewest_move_and_then_the_cost_decides(seed):
    _, before, rules, cost = instance(seed)
    ways = [(n_moved(before, way), oracles.total_cost(rules, cost, way)) for way in product(range(3), repeat=6)]
    constraints = [kc.Moves(before), *(rule.constraint for rule in rules)]
    if not (valid := [way for way in ways if way[1] < math.inf]):
        with pytest.raises(kc.InfeasibleError):
            kc.refine(constraints, cost=cost)
        return
    found = kc.refine(constraints, cost=cost, gap=0)
    assert (n_moved(before, found.labels), found.cost) == pytest.approx(min(valid), abs=1e-6)
    assert (found.fewest_moves, found.status) == (min(valid)[0], "optimal")


@pytest.mark.parametrize("seed", range(12))
def test_the_search_alone_finds_the_optimum(seed):
    rng, before, _, cost = instance(seed, n=7)
    sizes = oracles.Rule(kc.Size(max=3), [lambda labels: max(map(labels.count, range(3))) <= 3])
    pair = oracles.Rule(kc.Together(0, 1), [lambda labels: labels[0] == labels[1]])
    rules = [sizes, pair, limit(before, rng.randint(1, 3), rng.choice([None, 0.7]))]
    search, deadline = LocalSearch(Problem.of(np.array(cost, float), [rule.constraint for rule in rules])), Deadline()
    search.start(deadline)
    search.find(1e5, deadline)
    search.anneal(1e6, deadline)
    found = oracles.total_cost(rules, cost, tuple(search.best.chosen.tolist())) if search.best else math.inf
    assert found == pytest.approx(oracles.optimum(rules, cost))


@pytest.mark.parametrize("most", [None, 3])
@pytest.mark.parametrize("mixed", [False, True])
def test_the_estimators_keep_their_objective(mixed, most):
    x = np.array([0.0, 0, 0, 1, 0, 1, 1, 1]) * 9 + np.arange(8) ** 2 / 50
    before = [0, 0, 0, 0, 0, 0, 1, -1]

    def objective(labels):
        groups = [x[np.equal(labels, h)] for h in (0, 1)]
        if not mixed:
            return sum(len(group) * group.var() for group in groups)
        scores = [(group - x.mean()) / x.std() for group in groups]
        return sum(z.sum() ** 2 + ((z**2 - 1) / 2).sum() ** 2 for z in scores)

    ways = [way for way in product((0, 1), repeat=8) if sum(way) == 4 and n_moved(before, way) <= (most or 2)]
    model = (kc.MixedGroups if mixed else kc.AutoClusterer)(2, random_state=0)
    labels = model.fit_predict(x[:, None], constraints=[kc.Moves(before, most), kc.Size(4, 4)])
    assert tuple(labels) in ways and model.fewest_moves_ == 2
    assert objective(labels) == pytest.approx(min(map(objective, ways)))


def test_no_row_moves_for_nothing():
    frame, before = pd.DataFrame({"sex": list("FM") * 12}), [0, 0, 1, 1, 2, 2] * 4
    before[0], before[3] = 1, 0
    assert n_moved(before, kc.MixedGroups(3, random_state=0).fit_predict(frame, constraints=kc.Moves(before, 20))) == 2
    found = kc.assign([[1, 1, 1]] * 5 + [[1, 2, 0]], kc.Moves([2] * 6, max=5), best="high")
    assert found.labels.tolist() == [2, 2, 2, 2, 2, 1]


def test_moves_are_called_the_fewest_only_with_a_proof(monkeypatch):
    def summary():
        constraints = [kc.Moves([0, 0, 0, 0]), kc.Size(max=2)]
        found = kc.assign([[1, 2]] * 4, constraints, best="low")
        return found.status, str(kc.summarize([[1, 2]] * 4, found, constraints))

    status, text = summary()
    assert status == "optimal" and "the fewest that the rules allow" in text
    solved = moving._solved
    monkeypatch.setattr(moving, "_solved", lambda *given: SolverResult(solved(*given).assignment, bound=0.5))
    status, text = summary()
    assert status == "feasible" and "fewest" not in text and "a proof only that 1 must move" in text


def test_names_memberships_and_noise():
    ratings = pd.DataFrame({"Loom": [1, 1], "Kiln": [2, 2]})
    assert kc.assign(ratings, kc.Moves(["Kiln", None]), best="low").choices == ["Kiln", "Loom"]
    with pytest.raises(ValueError, match="same names in the same order"):
        kc.check([kc.Moves(["b", "a"], 1), kc.In(0, 0).with_cluster_names(["b", "a"])], [0, 1])
    assert kc.check(kc.Moves(["b", "a"], 0, names=["b", "a"]), [0, 1]).ok
    assert not kc.check(kc.Moves([[1, 1, 0]], max=1), [[0, 0, 1]]).ok
    assert "1 moved: 1" in str(kc.check(kc.Moves([0, 1, -1], max=0), [0, -1, 1], 2))
    found = kc.refine([kc.Moves([0, 0, -1]), kc.Apart(0, 1)], labels=[1, 0, -1], keep_noise=True)
    assert found.labels.tolist() == [1, 0, -1]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: kc.Moves([0, 1], max=-1), "max"),
        (lambda: kc.Moves([0, -2]), "-1 for a new row"),
        (lambda: kc.Moves([0.5, 1]), "whole numbers"),
        (lambda: kc.Moves("old.csv"), "each row's earlier cluster"),
        (lambda: kc.Soft(kc.Moves([0, 1])), "needs max="),
        (lambda: kc.refine(kc.Moves([0, 2]), cost=np.zeros((2, 2))), "only 2 clusters"),
        (lambda: kc.refine(kc.Moves([0]), cost=np.zeros((2, 2))), "one for each point"),
        (lambda: kc.ConstrainedKMeans(2).fit([[0], [1]], constraints=kc.Moves([0, 1])), "needs Moves to have a max"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(ValueError, match=words):
        call()
