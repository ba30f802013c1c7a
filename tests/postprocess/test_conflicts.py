"""Impossible knowledge: what is blamed, and in which words."""

import math
import pickle
import random
from itertools import combinations

import numpy as np
import pytest
from oracles import formula_rule, is_minimal_conflict, optimum, size

from knowclust import (
    Apart,
    Balance,
    In,
    InfeasibleError,
    MaxDiameter,
    Neighbors,
    Overlap,
    Share,
    Size,
    Span,
    Together,
    Triplet,
    refine,
)
from knowclust.constraints import ConstraintSet
from knowclust.postprocess import conflicts, driver
from knowclust.postprocess.conflicts.search import find_arithmetic_conflict, find_pattern_conflict
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import SolverResult


def error_of(knowledge, n_points, n_clusters, **options):
    with pytest.raises(InfeasibleError) as caught:
        refine(knowledge, labels=[0] * n_points, n_clusters=n_clusters, **options)
    return caught.value


def all_apart(rows):
    return Apart(*zip(*combinations(rows, 2), strict=True))


@pytest.fixture
def idle_solver(monkeypatch):
    """A solver that always runs out of time, and the list of its calls. Remedies, which come later, are left out."""
    calls = []
    monkeypatch.setattr(InfeasibleError, "find_remedies", lambda *_: None)
    monkeypatch.setattr(driver.Driver, "solve", lambda solver, deadline: calls.append(solver) or SolverResult(None))
    return calls


@pytest.mark.parametrize(
    ("constraint", "words"),
    [
        (Size(max=10), "3 clusters of at most 10 cannot hold 50 points"),
        (Size(min=17), "50 points cannot cover 3 clusters with at least 17 each"),
        (Size(min=16.2, max=16.8), "no whole number"),
        (Size(max=4.5, weights=[0, 5.5] + [0] * 48), "row 1 alone weighs 5.5"),
        (Share(np.arange(50) < 10, min=0.3), "makes up 0.2 (10 of 50) of all rows, so some cluster is below"),
        (Share(np.arange(50) < 10, max=0.1), "some cluster is above"),
        (Balance(0.95), "sizes 16 and 17"),
        (Span([4, 5], min=3), "2 members cannot cover 3 clusters"),
        (Span(range(9), min=4), "cannot span 4 clusters out of 3"),
        (Neighbors(np.eye(50, k=1), count=1), "row 49 has 0 neighbours"),
        (MaxDiameter(np.arange(50), 10), "are all more than 10 apart, which takes 4 clusters"),
        (Overlap(min=4), "cannot join 4 of 3 clusters"),
    ],
)
def test_arithmetic_needs_no_solver(constraint, words, idle_solver):
    error = error_of([Apart(0, 1), constraint], 50, 3)
    assert words in str(error) and error.conflict == [constraint] and not idle_solver


@pytest.mark.parametrize(
    ("n_clusters", "clash", "words"),
    [
        (3, [Together(4, 7), Together(9, 7), Apart(4, 9)], "rows 4 and 9 must be apart, but 4-7 and 7-9 join them"),
        (3, [~Apart(4, 9), ~Together(4, 9)], "but 4-9 joins them"),
        (3, [~Together(3, 3)], "row 3 is always with itself"),
        (3, [In(1, [0, 1]), Together(1, 2), In(2, 2)], "0 or 1 and row 2 must be in cluster 2, but 1-2 joins them"),
        (3, [In(1, [0, 1]), In(1, [1, 2]), In(1, [0, 2])], "no cluster is in every list"),
        (2, [*all_apart([1, 5, 8])], "rows 1, 5 and 8 must all be apart, which takes 3 clusters"),
        (2, [*Apart([0, 1, 2], [1, 2, 3]), Together(3, 0)], "must change cluster 3 times"),
        (3, [*all_apart([1, 5, 8, 9])], "rows 1, 5, 8 and 9 must all be apart, which takes 4 clusters"),
        (3, [*all_apart([1, 2, 3]), *Apart([1, 2, 3], [4, 4, 5]), Together(4, 5)], "with the rows joined to them"),
        (4, [*Together(0, [1, 2, 3, 4]), Size(max=4)], "makes 5 points, but a cluster can hold at most 4"),
        (4, [*Together(0, [1, 2, 3]), Size(min=3)], "at most 3 if the others are to have enough"),
    ],
)
def test_a_known_pattern_is_put_in_words_even_if_the_solver_gives_up(n_clusters, clash, words, idle_solver):
    error = error_of([Apart(10, 11), *clash, In(11, 0)], 12, n_clusters)
    assert words in str(error) and error.conflict == clash and error.minimal and len(idle_solver) == 1


def test_patterns_clash_and_are_minimal():
    found = set()
    for seed in range(800):
        rng = random.Random(seed)
        n, k = rng.choice([(6, 2), (5, 3), (3, 1)])
        pairs = rng.sample(list(combinations(range(n), 2)), rng.randint(2, min(2 * n, n * (n - 1) // 2)))
        joining = rng.choice([0.15, 0.4, 0.8])
        atoms = [("together" if rng.random() < joining else "apart", [a], [b]) for a, b in pairs]
        atoms += [("in", [rng.randrange(n)], rng.sample(range(k), max(k - 1, 1))) for _ in range(rng.choice([0, 4]))]
        rules = [formula_rule(atom, 1) for atom in atoms] + [size(rng, n, k) for _ in range(rng.choice([0, 1]))]
        knowledge, cost = ConstraintSet(rule.constraint for rule in rules), np.zeros((n, k))
        if not find_arithmetic_conflict(knowledge, cost) and (
            error := find_pattern_conflict(knowledge, cost, Deadline(0))
        ):
            assert optimum(rules, cost.tolist()) == math.inf, seed
            assert not error.minimal or is_minimal_conflict(error.conflict, rules, cost.tolist()), seed
            found |= {
                words
                for words in ["apart, but", "in cluster", "round trip", "takes 4", "can hold"]
                if words in str(error).splitlines()[0]
            }
    assert len(found) == 5


@pytest.mark.parametrize(
    ("n_clusters", "planted"),
    [
        (10, [Together(7, 8), Together(8, 9), Apart(7, 9)]),
        (2, [*Apart([7, 8, 9, 10, 11], [8, 9, 10, 11, 7])]),
        (10, [*all_apart(range(7, 18))]),
    ],
)
def test_one_contradiction_among_60000_pairs(n_clusters, planted, idle_solver):
    a, b = np.random.default_rng(0).integers(20, 60_000, size=(2, 60_000))
    same = a % n_clusters == b % n_clusters
    knowledge = [Together(a[same], b[same]), Apart(7, a[0]), *planted, Apart(a[~same], b[~same])]
    error = conflicts.explain(ConstraintSet(knowledge), np.zeros((60_000, n_clusters)), Deadline())
    assert error.conflict == planted and error.minimal and not idle_solver


def test_a_clash_of_no_pattern_is_narrowed_by_solving():
    wheel = [*Apart([0, 1, 2, 3, 4], [1, 2, 3, 4, 0]), *Apart(5, range(5))]
    triplet = [Triplet(0, 1, 2), Together(0, 2), Apart(0, 1)]
    spread = [Span([0, 1, 2], max=2), *all_apart([0, 1, 2])]
    for clash in wheel, triplet, spread:
        error = error_of([Apart(range(5, 30), range(6, 31)), *clash, Size(min=1), Together(40, range(41, 45))], 50, 3)
        assert error.conflict == clash and error.minimal


def test_a_conflict_keeps_the_overlap_that_gives_it_meaning():
    error = error_of([Together(2, 3), Overlap(2, 3), Apart(0, 1)], 4, 3)
    assert error.conflict == [Apart(0, 1), Overlap(2, 3)]
    assert error_of([Overlap(2, 3), Overlap(max=1)], 4, 3).conflict == [Overlap(2, 3), Overlap(max=1)]
    assert refine([Overlap(max=3), Size(min=1, weights=[1, 0]), In(0, 0), In(0, 1)], cost=np.ones((2, 3))).cost == 4


@pytest.mark.parametrize("seconds", [0, None])
def test_a_conflict_that_could_not_be_narrowed_still_clashes_and_says_so(seconds, idle_solver):
    knowledge = [Triplet(0, 1, 2), Together(0, 2), Apart(0, 1), Apart(0, 3)]
    error = conflicts.explain(ConstraintSet(knowledge), np.zeros((4, 2)), Deadline(seconds))
    assert error.conflict == knowledge and not error.minimal and "Time ran out" in str(error)


def test_an_error_words_itself_again_in_other_names():
    knowledge = [Together(0, 1), Together(1, 2), Apart(0, 2)]
    error = pickle.loads(pickle.dumps(error_of(knowledge, 3, 2)))
    lines = error.worded(["Ann", "{row 0}", "Cy"].__getitem__, lambda single: f"line {knowledge.index(single) + 2}")
    assert lines.splitlines() == [
        "With 2 clusters, these 3 constraints cannot all hold: "
        "rows Ann and Cy must be apart, but Ann-{row 0} and {row 0}-Cy join them.",
        "  line 2: rows Ann and {row 0} must be together",
        "  line 3: rows {row 0} and Cy must be together",
        "  line 4: rows Ann and Cy must be apart",
    ]
    assert error.worded() == str(error)
