"""A conflict is told in rules, with the nearest values that could hold."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest

import knowclust as kc
from knowclust.postprocess.conflicts import remedies


def error_of(call, *arguments, **options):
    with pytest.raises(kc.InfeasibleError) as caught:
        call(*arguments, **options)
    return caught.value


def can_hold(rules, n_rows, n_clusters):
    return any(kc.check(rules, labels, n_clusters).ok for labels in product(range(n_clusters), repeat=n_rows))


X = np.array([[0.0], [1], [3], [4], [8], [9]])
MARKS, MASK = [3, 9, 4, 7, 1, 6], [True, True, False, False, False, False]
LINKED = [kc.Together([0, 1, 2], [1, 2, 3]), kc.Apart(0, 5)]


@pytest.mark.parametrize(
    ("make", "given", "field", "step"),
    [
        (lambda value: kc.Size(max=value), 2, "max", 1),
        (lambda value: kc.Size(min=value), 3, "min", -1),
        (lambda value: kc.Size(max=value, weights=MARKS), 16, "max", 1),
        (lambda value: kc.Size(max=value, weights=np.divide(MARKS, 7)), 2.5, "max", 0.01),
        (lambda value: kc.Share(MASK, max=value), 0.35, "max", 0.001),
        (lambda value: kc.Mean(MARKS, min=value), 4.9, "min", -0.01),
        (lambda value: kc.Mean(np.negative(MARKS), max=value), -4.9, "max", 0.01),
        (kc.Balance, 0.9, "ratio", -0.001),
        (lambda value: kc.MaxDiameter(X, value), 2.5, "diameter", 0.01),
        (lambda value: kc.MinSplit(X, value), 6.0, "split", -0.01),
        (lambda value: kc.Span([0, 1, 2], min=value), 2, "min", -1),
        (lambda value: kc.Neighbors(1 - np.eye(6), count=value), 3, "count", -1),
    ],
)
def test_the_nearest_bound_holds_and_one_step_nearer_does_not(make, given, field, step):
    (remedy,) = error_of(kc.refine, [*LINKED, make(given)], labels=[0] * 6, n_clusters=2).remedies
    value = float(getattr(remedy.new, field))
    assert remedy.old == make(given) and remedy.is_nearest and not remedy.is_partial
    assert can_hold([*LINKED, make(value)], 6, 2) and not can_hold([*LINKED, make(value - step)], 6, 2)


@pytest.mark.parametrize(
    ("rules", "given"),
    [([kc.Size(max=2)], 2), ([kc.Size(min=3)], 4), ([kc.Apart([0, 1, 2, 3, 4], [1, 2, 3, 4, 0])], 2)],
)
def test_the_nearest_number_of_clusters(rules, given):
    error = error_of(kc.ConstrainedKMeans(given).fit, X, constraints=rules)
    remedy = error.remedies[-1]
    nearer = [count for count in range(2, 7) if abs(count - given) < abs(remedy.n_clusters - given)]
    assert remedy.is_nearest and can_hold(rules, 6, remedy.n_clusters)
    assert not any(can_hold(rules, 6, count) for count in nearer)
    assert f"n_clusters={given}: the rows must go into {given} clusters" in str(error)


def test_a_bound_is_not_called_nearest_without_a_proof(monkeypatch):
    solve = remedies.can_hold
    monkeypatch.setattr(remedies, "can_hold", lambda *arguments: solve(*arguments) or None)
    error = error_of(kc.refine, [*LINKED, kc.Balance(0.9)], labels=[0] * 6, n_clusters=2)
    assert not error.remedies[0].is_nearest and "nearest" not in str(error)


def test_a_remedy_that_leaves_another_conflict_says_so():
    error = error_of(kc.refine, [kc.Size(max=2), kc.Apart(0, 1), kc.Together(0, 1)], labels=[0] * 6, n_clusters=2)
    assert "at most 3 points (the nearest that can hold; other rules may still clash)" in str(error)


def test_many_pairs_are_told_as_their_line_beside_the_setting():
    frame = pd.DataFrame({"x": np.arange(120.0), "school": np.repeat(["a", "b", "c"], 40), "kind": ["u", "v"] * 60})
    rules = kc.parse_rules("apart(0, 50)\napart by school", frame)
    error = error_of(kc.MixedGroups(group_size=4).fit, frame, constraints=rules)
    assert [entry["source"] for entry in error.entries] == ["rules:2 `apart by school`", "group_size=4"]
    assert "group_size=4: 40 clusters (the nearest that can hold)" in str(error)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_the_sizes_that_a_setting_implies_are_named():
    frame = pd.DataFrame({"x": np.arange(12.0), "family": list("aaaaabbbbccc")})
    rules = kc.parse_rules("together by family", frame)
    error = error_of(kc.AutoClusterer(group_size=4).fit, frame, constraints=rules)
    sources = [entry["source"] for entry in error.entries]
    assert sources[:2] == ["rules:1 `together by family`", "group_size=4, as no rule bounds the size"]
    assert error.remedies[0].new == kc.Size(min=3, max=5) and error.remedies[0].is_nearest
