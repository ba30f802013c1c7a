import itertools

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array

from knowclust.experiments.runners.fairlet import decompose, fair_clusters, k_medians
from knowclust.experiments.runners.most_vote import most_vote


def balanced(colours, p, q):
    fewer, more = sorted([colours.sum(), (~colours).sum()])
    return fewer * q >= more * p


@pytest.mark.parametrize("balance", [(1, 1), (1, 2), (2, 4), (2, 5), (5, 6), (39, 79)])
def test_fairlets_are_small_and_balanced_and_cover_every_row_once(balance):
    p, q = balance
    for seed in range(25):
        rng = np.random.default_rng(seed)
        rare = int(rng.integers(1, 120))
        common = rare * q // p if seed % 2 else int(rng.integers(rare, rare * q // p + 1))
        colour = (np.arange(rare + common) < rare) ^ bool(seed % 3)
        X = (rng.normal(size=(len(colour), 1 + seed % 10)) + colour[:, None]).round(seed % 3)  # with repeated points
        fairlets = decompose(X, colour, balance, rng)
        assert sorted(np.concatenate(fairlets)) == list(range(len(X)))
        assert all(0 < len(rows) <= p + q and balanced(colour[rows], p, q) for rows in fairlets)


def test_fairlets_stay_within_far_apart_places_that_are_balanced():
    rng = np.random.default_rng(0)
    place = rng.permutation(np.arange(120) // 30)
    X = 1000 * np.eye(4)[place] + rng.normal(size=(120, 4))
    colour = np.zeros(120, dtype=bool)
    for number in range(4):
        colour[np.flatnonzero(place == number)[: 10 + 3 * number]] = True
    assert all(len(set(place[rows])) == 1 for rows in decompose(X, colour, (1, 2), rng))


def test_only_the_surplus_of_a_place_is_matched_far_away():
    X = np.repeat([[0.0], [1.0]], [7, 7], axis=0)
    colour = np.array([1, 1, 1, 1, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0], dtype=bool)
    fairlets = decompose(X, colour, (1, 1), np.random.default_rng(0))
    assert sum(np.ptp(X[rows]) for rows in fairlets) == 1


@pytest.mark.parametrize(("balance", "message"), [((2, 3), "has 2 to 4; lower it"), ((2, 1), "1 <= p <= q")])
def test_an_impossible_balance_is_refused(balance, message):
    with pytest.raises(ValueError, match=message):
        decompose(np.eye(6), np.arange(6) < 2, balance, np.random.default_rng(0))


def test_k_medians_finds_the_best_partition_and_its_weighted_medians():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(6, 2)) + 4 * (np.arange(6) % 2)[:, None], rng.uniform(1, 2, 6)

    def least(rows):
        def cost(centre):
            return weights[rows] @ np.linalg.norm(points[rows] - centre, axis=1)

        return minimize(cost, points[rows].mean(axis=0), method="Nelder-Mead").fun

    sides = (np.array([False, *side]) for side in itertools.product([False, True], repeat=5) if any(side))
    labels, centres = k_medians(points, weights, 2, 5, rng)
    found = weights @ np.linalg.norm(points - centres[labels], axis=1)
    assert found == pytest.approx(min(least(side) + least(~side) for side in sides), rel=1e-3)


def test_fairlet_balances_clusters_that_colour_would_split():
    colour = np.arange(300) < 110
    X = np.random.default_rng(0).normal(size=(300, 2)) + 3 * colour[:, None]
    labels, _ = fair_clusters(X, colour, 3, 0, balance=(1, 2), n_init=2)
    assert set(labels) == {0, 1, 2}
    assert all(balanced(colour[labels == cluster], 1, 2) for cluster in range(3))


def test_most_vote_moves_all_at_once_and_keeps_ties():
    # 0 and 1 follow each other, 2 has one vote for its own cluster and one against, and 3 has no neighbours.
    graph = csr_array([[0, 1, 0, 0], [1, 0, 0, 0], [1, 1, 0, 0], [0, 0, 0, 0]])
    start = np.array([0, 1, 1, 2])
    assert most_vote(graph, start, 3, sweeps=1).tolist() == [1, 0, 1, 2]
    assert most_vote(graph, start, 3, sweeps=2).tolist() == [0, 1, 1, 2]
