"""The kinds that are not formulas: their parts, their edge cases and their words."""

import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
from oracles import GAPS_AND_MEANS, OTHER_KINDS, cluster_sets, overlap
from scipy import sparse

from knowclust import Balance, MaxDiameter, MinSplit, Neighbors, Overlap, Share, Size, Span, Together, check, refine
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.ranges import fraction_from

LINE = [0, 1, 5, 6]
PATH = np.eye(4, k=1) + np.eye(4, k=-1)


@pytest.mark.parametrize("kind", OTHER_KINDS + GAPS_AND_MEANS)
def test_parts_are_broken_exactly_when_the_predicate_is(kind):
    verdicts = set()
    for seed in range(200):
        rng = random.Random(seed)
        n, k = rng.randint(2, 8), rng.randint(1, 3)
        rule, labels, sets = kind(rng, n, k), rng.choices(range(k), k=n), rng.choices(cluster_sets(k), k=n)
        for given, chosen in (labels, labels), (sets, [[h in own for h in range(k)] for own in sets]):
            broken = any(part.broken(Assignment(np.array(chosen), k)).any() for part in rule.constraint.parts(n, k))
            assert broken != rule.predicates[0](given), seed
            verdicts.add(broken)
    assert verdicts == {True, False}


def test_a_span_on_merged_points_means_the_same():
    part, node_of = Span([0, 1, 3, 4], min=2, max=2).parts(5, 3)[0], np.array([0, 0, 1, 2, 3])
    (merged,) = part.take(np.array([0])).merged(node_of, 4)
    assert [array.tolist() for array in merged.scopes()] == [[0, 3], [0, 2, 3]]
    for labels in np.random.default_rng(0).integers(3, size=(20, 4)):
        assert merged.broken(Assignment(labels, 3)).tolist() == [len(set(labels[[0, 2, 3]])) != 2]


@pytest.mark.parametrize("kind", [*OTHER_KINDS, *GAPS_AND_MEANS, overlap])
def test_constraints_are_values(kind):
    made = [kind(random.Random(seed), 6, 3).constraint for seed in range(20)]
    for constraint in made:
        twin = pickle.loads(pickle.dumps(constraint))
        assert twin == constraint and hash(twin) == hash(constraint) and list(twin) == [constraint]
        assert not any(value.flags.writeable for value in vars(twin).values() if isinstance(value, np.ndarray))
    assert any(constraint != made[0] for constraint in made)


def test_arguments_are_copied_and_left_alone():
    weights, X, graph = np.ones(4), np.zeros((4, 1)), sparse.csr_array(PATH + np.eye(4))
    made = [Size(min=1, weights=weights), MinSplit(X, 1), Neighbors(graph, count=1)]
    assert graph.nnz == 10
    weights[0] = X[0, 0] = graph.indices[1] = 3
    assert made == [Size(min=1, weights=[1] * 4), MinSplit([0] * 4, 1), Neighbors(PATH, count=1)]


def test_a_ratio_snaps_to_the_least_fraction_that_reaches_it():
    for ratio in np.random.default_rng(0).uniform(-1, 1, 30):
        fractions = [Fraction(a, b) for b in range(1, 13) for a in range(-b, b + 1)]
        assert Fraction(*fraction_from(ratio, 12)) == min(fraction for fraction in fractions if fraction >= ratio)
    assert fraction_from(0.1 + 0.2, 1000) == (3, 10)


@pytest.mark.parametrize("solver", ["auto", "pulp"])
@pytest.mark.parametrize(
    ("bound", "met", "missed"),
    [
        (lambda share: Share([1, 0, 0, 1, 1, 0], min=share), 1 / 3, 1 / 3 + 1e-8),
        (lambda most: Size(max=[most, 9], weights=[0.1, 0.2, 0, 0, 0, 0]), 0.3, 0.3 - 1e-8),
        (lambda least: Size(min=[least, 0], weights=[0.5, 0, 0, 1e12, 0, 0]), 0.5, 0.5 + 1e-8),
        (lambda most: Size(max=[most, 1e9], weights=[10**8, 1, 0, 0, 0, 0]), 10**8 + 1, 10**8),
        (lambda most: Size(max=[most, 9], weights=[1e-20, 0, 0, 1, 0, 0]), 1e-20, 0),
    ],
)
def test_check_and_the_solvers_draw_the_same_line(solver, bound, met, missed):
    labels = [0, 0, 0, 1, 1, 1]
    for value, holds in (met, True), (missed, False):
        assert check(bound(value), labels).ok == holds
        assert (refine(bound(value), labels=labels, solver=solver).cost == 0) == holds


def test_empty_clusters():
    labels = [0, 0, 1, 1]
    assert check([Share([1, 0, 1, 0], min=0.5), Size(max=2), Balance(0)], labels, 3).ok
    assert check([Balance(0.1), Size(min=1)], labels, 3).n_violated == 2
    assert not check(Size(min=[1, 1, 1]), labels).ok


def test_neighbours_are_the_non_zero_entries_of_a_row_off_the_diagonal():
    rows, columns = [0, 0, 0, 0, 1, 2], [0, 1, 1, 3, 2, 2]
    graph = sparse.coo_matrix(([1, 0.2, 5, 0, 1, 1], (rows, columns)), shape=(4, 4))
    assert Neighbors(graph, share=1) == Neighbors([[0, 1, 0, 0], [0, 0, 1, 0], [0] * 4, [0] * 4], share=1)
    assert Neighbors(graph, share=1).unmet([0, 0, 1, 1]).tolist() == [1]
    assert Neighbors(graph, count=1).unmet([0, 0, 0, 0]).tolist() == [2, 3]
    assert Neighbors(graph, share=1).unmet([[1, 1], [1, 0], [1, 1], [0, 1]]).tolist() == [0]


def test_the_need_for_neighbours_ignores_rounding():
    assert 0.28 * 25 > 7
    assert set(Neighbors(np.ones((26, 26), bool), share=0.28).need) == {7}


def test_overlap_refuses_compound_formulas_in_check_and_refine_alike():
    knowledge = [Overlap(max=2), ~Together(0, 1)]
    with pytest.raises(ValueError, match="compound"):
        check(knowledge, [0, 1])
    with pytest.raises(ValueError, match="compound"):
        refine(knowledge, labels=[0, 1])
    assert refine([Overlap(1, 1), ~Together(0, 1)], labels=[0, 1]).cost == 0


@pytest.mark.parametrize(
    ("constraint", "line"),
    [
        (Size(exact=2), "Size(exact=2): every cluster must hold exactly 2 points, but cluster 0 holds 3 and cluster 1"),
        (Size(max=[2, 5]), "Size(max=[2, 5]): the clusters must hold, in order, at most 2 and at most 5 points"),
        (Size(min=1, weights=[1, 0, 0, 0]), "at least 1 member, but cluster 1 holds 0"),
        (Share([1, 1, 0, 0], max=0.5), "at most 0.5 of every cluster, but it makes up 0.666667 (2 of 3) in cluster 0"),
        (Balance(0.5), "but cluster 1 holds 1 and cluster 0 holds 3"),
        (Span([0, 3], max=1), "Span([0, 3], max=1): rows a and d must span at most 1 cluster, but the group spans 2"),
        (Neighbors(PATH, share=0.5), "Neighbors(<4 rows, 6 edges>, share=0.5): every row must be with at least 50%"),
        (Neighbors(PATH, count=1), "but row d is with 0 of 1"),
        (MaxDiameter(LINE, 4.5), "but rows a and c share a cluster at a distance of 5"),
        (MinSplit(LINE, 2), "must be together, but rows c and d are not, at a distance of 1"),
        (Overlap(2, 3), "Overlap(min=2, max=3): every row must join between 2 and 3 clusters, but row a joins 1"),
    ],
)
def test_a_violation_in_words(constraint, line):
    assert line in check(constraint, [0, 0, 0, 1]).summary(name="abcd".__getitem__)


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: Size(), ValueError, "exact=, or"),
        (lambda: Size(min=1, exact=2), ValueError, "exact=, or"),
        (lambda: Size(min=5, max=[6, 4]), ValueError, "min is 5 for cluster 1, above its max of 4"),
        (lambda: Size(min=[1, 1], max=[2, 2, 2]), ValueError, "lengths 2 and 3"),
        (lambda: Size(max=[]), ValueError, "empty"),
        (lambda: Size(max=[9]), ValueError, "bounds for 1 cluster, but there are 2"),
        (lambda: Size(min=-1), ValueError, "min.*-1"),
        (lambda: Size(max=np.nan), ValueError, "max.*nan"),
        (lambda: Size(min=1, weights=[1, -2]), ValueError, "weights.*-2.0 at position 1"),
        (lambda: Size(min=1, weights=2), ValueError, "weights is the one number"),
        (lambda: Size(min=1, weights=[1, 2]), ValueError, "weights has 2 rows, but the data has 4"),
        (lambda: Share([1, 0, 2, 0], min=0.5), ValueError, "mask.*not 2"),
        (lambda: Share(["F", "M"], min=0.5), TypeError, "mask.*'F'"),
        (lambda: Share([1, 0], min=0.5), ValueError, "mask has 2 rows"),
        (lambda: Share([1, 0], min=32), ValueError, "min must be between 0 and 1, not 32"),
        (lambda: Share([1, 0]), ValueError, "min=, max="),
        (lambda: Balance(1.5), ValueError, "ratio.*1.5"),
        (lambda: Span([0, 4], max=1), ValueError, "names row 4"),
        (lambda: Span([True, False], max=1), ValueError, "mask has 2 rows"),
        (lambda: Span([1, 0, 0, 1], max=1), ValueError, "for a mask pass booleans"),
        (lambda: Span([0], max=1.5), ValueError, "max.*1.5"),
        (lambda: Span([0]), ValueError, "min=, max="),
        (lambda: Neighbors(PATH), ValueError, "exactly one"),
        (lambda: Neighbors(PATH[:3], count=1), ValueError, r"shape \(3, 4\)"),
        (lambda: Neighbors(np.eye(3), count=1), ValueError, "graph has 3 rows"),
        (lambda: Neighbors([[0, np.nan], [1, 0]], count=1), ValueError, "nan in row 0, column 1"),
        (lambda: MaxDiameter([[0], [np.inf]], 1), ValueError, "inf in row 1, column 0"),
        (lambda: MaxDiameter(LINE, -1), ValueError, "diameter.*-1"),
        (lambda: MinSplit([0, 1], 1), ValueError, "X has 2 rows"),
        (lambda: Overlap(min=0), ValueError, "min must be 1 or more, not 0"),
        (lambda: Overlap(3, 2), ValueError, "min is 3, above its max of 2"),
    ],
)
def test_bad_arguments(make, error, words):
    with pytest.raises(error, match=words):
        check(make(), [0, 0, 1, 1])
