import math
import random

import numpy as np
import pytest
from oracles import OVERLAP_KINDS, cluster_sets, overlap, penalty, random_rules

from knowclust import Apart, In, Overlap, Soft, Together, Triplet, check


def test_check_agrees_with_the_predicates():
    for seed in range(600):
        rng = random.Random(seed)
        n, k = rng.randint(2, 6), rng.randint(1, 4)
        rules, labels = random_rules(rng, n, k), rng.choices(range(k), k=n)
        knowledge = [rule.constraint for rule in rules]
        truths = [predicate(labels) for rule in rules for predicate in rule.predicates]
        singles = [single for constraint in knowledge for single in constraint]
        shown = None if k - 1 in labels else k
        for report in check(knowledge, labels, shown), check(knowledge, np.eye(k)[labels]):
            assert report.satisfied.tolist() == truths, seed
            assert report.violated == [single for single, true in zip(singles, truths, strict=True) if not true]
            assert report.ok == (penalty(rules, labels) < math.inf)
            assert report.soft_cost == penalty([rule for rule in rules if rule.weights is not None], labels)


def test_check_agrees_with_the_predicates_where_clusters_overlap():
    for seed in range(300):
        rng = random.Random(seed)
        n, k = rng.randint(2, 6), rng.randint(1, 3)
        rules = [*random_rules(rng, n, k, OVERLAP_KINDS), overlap(rng, n, k)]
        sets = rng.choices(cluster_sets(k), k=n)
        report = check([rule.constraint for rule in rules], [[h in own for h in range(k)] for own in sets])
        assert report.satisfied.tolist() == [holds(sets) for rule in rules for holds in rule.predicates], seed
        assert report.ok or "must" in report.summary()


def test_overlapping_memberships_follow_the_linear_rows():
    members = [[1, 1, 0], [1, 1, 0], [0, 1, 1], [0, 0, 1]]
    knowledge = [Together(0, [1, 2]), Apart(0, [2, 3]), Triplet(0, [1, 3], 2), In([2, 3], [1])]
    assert check(knowledge, members).violated == [Together(0, 2), Apart(0, 2), Triplet(0, 3, 2), In(3, [1])]
    with pytest.raises(ValueError, match="compound"):
        check(~Together(0, 1), members)


def test_summary_puts_hard_violations_first_and_is_cut_short():
    lines = str(check([Soft(Apart(0, 1), 2.5), Apart(0, range(1, 13))], [0] * 13)).splitlines()
    assert lines[0] == "13 of 13 constraints are violated (12 hard, 1 soft at a cost of 2.5):"
    assert lines[1] == "  Apart(0, 1): rows 0 and 1 must be apart"
    assert lines[-1] == "  and 3 more"


@pytest.mark.parametrize("nothing", [None, [], [[], ()], Together([], []), Soft(Apart([], []))])
def test_no_constraints_all_hold(nothing):
    report = check(nothing, [0, 1])
    assert report.ok and report.violated == []


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        (([], [0, -2]), ValueError, "apart from -1 for noise.*-2"),
        (([], [0, 0.5]), ValueError, "labels.*0.5"),
        (([], [0, np.nan]), ValueError, "labels.*nan"),
        (([], []), ValueError, "empty"),
        (([], ["a"]), TypeError, "labels.*'a'"),
        (([], [[0.2, 0.8]]), ValueError, "argmax"),
        (([], [[1, 0], [0, 0]]), ValueError, "no True in row 1"),
        (([], [0, 2], 2), ValueError, "3 clusters, but n_clusters is 2"),
        ((Together([0, 1], [1, 7]), [0, 1]), ValueError, r"Together\(1, 7\) names row 7.*2 rows"),
        ((In(0, [4]), [0, 1], 2), ValueError, "cluster 4"),
        (([(0, 1)], [0, 1]), TypeError, "constraints must be"),
    ],
)
def test_bad_arguments(arguments, error, words):
    with pytest.raises(error, match=words):
        check(*arguments)


def test_under_overlap_the_report_says_what_together_means():
    report = check([Overlap(1, 2), Together(0, 1)], [[True, False], [True, True]])
    assert "only row 1 is in cluster 1, and together means in the same clusters" in report.summary()
