"""Connected clusters and balanced totals, against enumeration."""

import math
import pickle
import random
from collections import Counter
from itertools import product

import numpy as np
import oracles
import pytest
from oracles import connected, optimum, random_cost, total_cost, weighted_balance
from scipy import sparse
from scipy.spatial import Delaunay

import knowclust as kc
from knowclust.constraints.connected import Pieces
from knowclust.postprocess import exact
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.local_search.growing import evenly_cut
from knowclust.postprocess.local_search.search import LocalSearch
from knowclust.postprocess.local_search.state import VALUE
from knowclust.postprocess.problem import Problem

STREET = np.eye(6, k=1)


def cases(count, overlapping=False):
    others = [connected, weighted_balance, weighted_balance, oracles.size, oracles.hard_atom, oracles.soft_atom]
    for seed in range(count):
        rng = random.Random(seed)
        n, k = rng.choice([(4, 2), (3, 3)] if overlapping else [(2, 1), (4, 3), (5, 3), (7, 2)])
        kinds = [connected, *rng.choices(others, k=rng.randint(0, 2)), *[oracles.overlap] * overlapping]
        rules, cost = [kind(rng, n, k) for kind in kinds], random_cost(rng, n, k, rng.choice([0, 0, 0.2]))
        yield seed, rules, [rule.constraint for rule in rules], cost, optimum(rules, cost)


def sets(memberships):
    return [frozenset(np.flatnonzero(row).tolist()) for row in memberships]


def grid(side):
    line = sparse.eye_array(side, k=1)
    return sparse.kron(line, sparse.eye_array(side)) + sparse.kron(sparse.eye_array(side), line)


@pytest.mark.parametrize(("small", "overlapping", "count"), [(400, False, 80), (0, False, 30), (400, True, 30)])
def test_refine_proves_the_optimum_or_a_minimal_conflict(small, overlapping, count, monkeypatch):
    monkeypatch.setattr(exact, "SMALL", small)
    seen = Counter()
    for seed, rules, knowledge, cost, best in cases(count, overlapping):
        seen[best < math.inf] += 1
        if best == math.inf:
            with pytest.raises(kc.InfeasibleError) as caught:
                kc.refine(knowledge, cost=cost)
            conflict = caught.value.conflict
            assert optimum([oracles.singles(rules)[single] for single in conflict], cost) == math.inf, seed
            assert not caught.value.minimal or oracles.is_minimal_conflict(conflict, rules, cost), seed
        else:
            result = kc.refine(knowledge, cost=cost, gap=0)
            assert result.cost == pytest.approx(best) == total_cost(rules, cost, sets(result.memberships)), seed
            assert result.bound == pytest.approx(best, abs=1e-6), seed
    assert min(seen[True], seen[False]) >= count / 10


def test_the_search_alone_nearly_always_finds_the_best():
    optimal = []
    for seed, rules, knowledge, cost, best in cases(120):
        search = LocalSearch(Problem.of(np.array(cost, float), knowledge))
        if best < math.inf and search.start(Deadline()):
            search.find(2e5, Deadline())
            search.anneal(2e5, Deadline())
            paid = total_cost(rules, cost, sets(search.best.members)) if search.best else math.inf
            assert paid == pytest.approx(search.price + sum(map(min, cost))), seed
            optimal.append(paid == pytest.approx(best))
    assert len(optimal) > 60 and np.mean(optimal) > 0.9


def test_the_search_counts_pieces_rightly_as_it_moves_linked_rows_on_two_maps():
    rng, graphs = np.random.default_rng(0), [grid(8), np.eye(64, k=1) + np.eye(64, k=5)]
    knowledge = [
        kc.Together([0, 9, 20], [63, 10, 50]),
        kc.Size(min=12),
        *(kc.Soft(kc.Connected(g), 0.2) for g in graphs),
    ]
    search = LocalSearch(Problem.of(rng.random((64, 4)), knowledge))
    search.start(Deadline())
    for _ in range(5):
        search.anneal(2e5, Deadline())
        labels = search._state.labels[search._node_of]
        borders = [np.argwhere(sparse.coo_array(graph).toarray()).tolist() for graph in graphs]
        counts = [oracles.n_pieces(np.flatnonzero(labels == h).tolist(), each) for each in borders for h in range(4)]
        assert search._rows.numbers[:8, VALUE].tolist() == counts and max(counts) > 1


def test_noise_is_no_cluster_and_joins_no_pieces():
    street, labels = kc.Connected(STREET), [-1, 0, 0, -1, 0, 1]
    assert kc.check(street, [-1, 0, 0, -1, 1, 1]).ok and not kc.check(street, labels).ok
    assert kc.refine(street, labels=labels, keep_noise=True).labels.tolist() == [-1, 0, 0, -1, 1, 1]


def test_a_fault_names_what_is_cut_off():
    report = kc.check(kc.Soft(kc.Connected(STREET), 2), [0, 0, 1, 0, 1, 1])
    assert report.soft_cost == 4 and "cluster 0 has 2 pieces (row 3 is cut off)" in report.summary()


def test_islands_are_named():
    graph = sparse.block_diag([grid(30), [[0]], np.ones((2, 2))])
    with pytest.raises(
        kc.InfeasibleError, match=r"row 900 and the group of 2 with row 901 are islands.*takes 3 clusters"
    ):
        kc.refine(kc.Connected(graph), labels=np.arange(903) % 2)
    for bound in kc.Size(min=3), kc.Balance(0.5, weights=np.full(903, 1.0)):
        with pytest.raises(kc.InfeasibleError, match="row 900 has 1 and the group of 2 with row 901 has 2"):
            kc.refine([kc.Connected(graph), bound], labels=np.arange(903) % 5)


def test_large_islands_share_the_clusters_by_their_totals():
    rng = np.random.default_rng(0)
    knowledge = [kc.Connected(sparse.block_diag([grid(12), grid(6), grid(6)])), kc.Balance(0.9)]
    labels = kc.ConstrainedKMeans(6, n_init=1, random_state=0).fit_predict(
        rng.normal(size=(216, 2)), constraints=knowledge
    )
    assert kc.check(knowledge, labels).ok and len(set(labels[:144])) == 4


def test_distant_rows_that_must_be_together_are_joined_by_a_path():
    X = np.array(list(product(range(20), repeat=2)), float)
    knowledge = [kc.Connected(grid(20)), kc.Together([21, 378], [38, 361]), kc.In(210, [2]), kc.Balance(0.8)]
    assert kc.check(
        knowledge, kc.ConstrainedKMeans(5, n_init=1, random_state=0).fit_predict(X, constraints=knowledge)
    ).ok


def test_an_even_cut_gives_connected_clusters_of_like_totals():
    graph, rng = kc.Connected(sparse.block_diag([grid(12), grid(6)])).graph, np.random.default_rng(0)
    weights, borders = rng.random(180), np.argwhere(graph.toarray()).tolist()
    labels = evenly_cut(Pieces(graph, 5), weights, rng)
    assert [oracles.n_pieces(np.flatnonzero(labels == h).tolist(), borders) for h in range(5)] == [1] * 5
    assert np.bincount(labels, weights) == pytest.approx([weights.sum() / 5] * 5, rel=0.25)


def test_a_large_map_gets_valid_labels_and_no_claim_of_a_proof():
    knowledge = [kc.Connected(grid(12)), kc.Balance(0.9)]
    result = kc.refine(knowledge, labels=np.random.default_rng(0).integers(4, size=144))
    assert kc.check(knowledge, result.labels).ok and result.status == "feasible" and result.bound < result.cost


def test_fit_and_mix_reach_the_best_connected_clusters():
    X = np.random.default_rng(0).normal(size=(9, 2))
    borders = np.argwhere(grid(3).toarray()).tolist()
    valid = [
        np.array(y)
        for y in product(range(3), repeat=9)
        if y[0] == 0 and all(oracles.n_pieces(oracles.members(y, h), borders) == 1 for h in range(3))
    ]
    best = min(sum(np.square(X[y == h] - X[y == h].mean(axis=0)).sum() for h in range(3)) for y in valid)
    assert kc.ConstrainedKMeans(3, random_state=0).fit(X, constraints=kc.Connected(grid(3))).inertia_ == pytest.approx(
        best
    )
    labels = kc.MixedGroups(3, random_state=0).fit_predict(X, constraints=kc.Connected(grid(3)))
    assert all(oracles.n_pieces(oracles.members(labels, h), borders) == 1 for h in range(3))
    assert np.bincount(labels).tolist() == [3, 3, 3]


def test_places_border_those_whose_land_meets_theirs():
    places = np.random.default_rng(0).random((60, 2)) / 100
    graph = kc.Connected.of_places(places).graph.toarray()
    triangles = {(a, b) for corners in Delaunay(places).simplices.tolist() for a in corners for b in corners if a != b}
    clear = {(a, b) for a, b in triangles if (((places[a] - places) * (places[b] - places)).sum(axis=1) >= 0).all()}
    assert clear < set(map(tuple, np.argwhere(graph).tolist())) < triangles
    assert kc.Connected.of_places((places + [0, 179.995] + 180) % 360 - 180) == kc.Connected(graph)


@pytest.mark.parametrize(
    "places",
    [[[1, 1]], [[1, 1]] * 3, [[0, 0], [0, 180]], [[0, 5], [0, 1], [0, 3]], [[90, 0], [-90, 0], [0, 0], [0, 120]]],
)
def test_any_places_are_one_piece(places):
    assert len(kc.Connected.of_places(places).components()) == 1


def test_a_row_too_heavy_for_the_balance_is_named():
    with pytest.raises(kc.InfeasibleError, match="row 2 alone has 50"):
        kc.refine(kc.Balance(0.9, weights=[1, 2, 50, 3]), labels=[0, 1, 0, 1])


def test_a_balance_that_was_pickled_without_weights_opens():
    old = kc.Balance(0.5)
    del old.__dict__["weights"]
    assert pickle.loads(pickle.dumps(old)) == kc.Balance(0.5)
