"""Hard instances for the kinds of constraint that tests/cases/hard_instances.py lacks, made in the same way."""

import sys
from pathlib import Path

import numpy as np
from sklearn.neighbors import kneighbors_graph

import knowclust as kc

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from cases.hard_instances import FAMILIES as GIVEN
from cases.hard_instances import Instance, _even, _pairs, _squared, _start


def spans(seed: int, n: int = 600, k: int = 12) -> Instance:
    """Even sizes; 60 crews of 8 may use two clusters each, and 40 juries of 6 need as many as they are planted in."""
    rng, cost, planted = _start(seed, n, k)
    crews = [
        rng.choice(np.flatnonzero(np.isin(planted, rng.choice(k, 2, replace=False))), 8, replace=False)
        for _ in range(60)
    ]
    juries = [rng.choice(n, 6, replace=False) for _ in range(40)]
    knowledge = [
        *(kc.Span(crew, max=2) for crew in crews),
        *(kc.Span(jury, min=len(set(planted[jury]))) for jury in juries),
    ]
    return cost, [_even(n, k), *knowledge], planted


def friends(seed: int, n: int = 300, k: int = 10) -> Instance:
    """Even classes, in which each pupil has at least one of three friends."""
    rng, cost, planted = _start(seed, n, k)
    graph = np.zeros((n, n))
    for pupil in range(n):
        classmates = np.setdiff1d(np.flatnonzero(planted == planted[pupil]), pupil)
        graph[pupil, [rng.choice(classmates), *rng.choice(n, 2)]] = 1
    return cost, [_even(n, k), kc.Neighbors(graph, count=1)], planted


def districts(seed: int, side: int = 4, n: int = 1200) -> Instance:
    """Balanced, narrow districts that keep neighbours together, against costs that pull elsewhere."""
    rng = np.random.default_rng(seed)
    places = rng.random((n, 2))
    planted = (places * side).astype(int) @ [1, side]
    sizes, graph = np.bincount(planted), kneighbors_graph(places, 8)
    least = int((graph @ np.eye(side**2)[planted])[np.arange(n), planted].min())
    cost = _squared(places, np.array([places[planted == h].mean(axis=0) for h in range(side**2)])) + 0.2 * rng.random(
        (n, side**2)
    )
    knowledge = [
        kc.Balance(sizes.min() / sizes.max()),
        kc.MaxDiameter(places, 1.6 / side),
        kc.Neighbors(graph, count=least),
    ]
    return cost, knowledge, planted


def rules(seed: int, n: int = 400, k: int = 8) -> Instance:
    """Even sizes, and 1.5 rules a row: a is with b, or c is in one of two clusters, or d is with e."""
    rng, cost, planted = _start(seed, n, k)
    a, b, c, d, e = rng.integers(n, size=(5, 40 * n))
    rule = kc.Together(d, e) | kc.Together(a, b) | kc.In(c, [0, 1])
    return cost, [_even(n, k), rule.take(np.flatnonzero(kc.check(rule, planted).satisfied)[: 3 * n // 2])], planted


def soft_sizes(seed: int, n: int = 400, k: int = 16) -> Instance:
    """Too little room, at a cost for each unit too many, with cannot-links."""
    rng, cost, planted = _start(seed, n, k)
    weights = rng.integers(1, 20, n)
    room = kc.Soft(kc.Size(max=int(0.99 * weights.sum() / k), weights=weights), 2.0)
    return cost, [room, kc.Apart(*_pairs(rng, planted, 8 * n, False))], planted


def overlap(seed: int, n: int = 200, k: int = 12) -> Instance:
    """Two of twelve workshops each, of even size, with rivals kept apart."""
    rng, cost, first = _start(seed, n, k)
    pair = first // 2
    planted = pair[:, None] == np.arange(k) // 2
    sizes = planted.sum(axis=0)
    return (
        cost,
        [kc.Overlap(2, 2), kc.Size(sizes.min(), sizes.max()), kc.Apart(*_pairs(rng, pair, 3 * n, False))],
        planted,
    )


FAMILIES = GIVEN | {family.__name__: family for family in (spans, friends, districts, rules, soft_sizes, overlap)}
