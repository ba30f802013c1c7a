"""The fewest clusters, and the number with the least soft cost, against all partitions of a few rows."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import knowclust as kc
from knowclust.auto import count_by_rules
from knowclust.postprocess.problem import SolverResult

N_ROWS = 7
NO_FEATURES = pd.DataFrame(index=range(N_ROWS))


def partitions(n_rows):
    found = [[0]]
    for _ in range(n_rows - 1):
        found = [[*labels, last] for labels in found for last in range(max(labels) + 2)]
    return np.array(found)


PARTITIONS = partitions(N_ROWS)


def hard_rules(seed):
    """Constraints, and which of PARTITIONS meet them."""
    rng = np.random.default_rng(seed)
    members = PARTITIONS[:, :, None] == np.arange(N_ROWS)
    sizes, kg, values = members.sum(axis=1), rng.integers(3, 8, N_ROWS), rng.integers(4, size=N_ROWS)
    a, b = np.array(list(combinations(range(N_ROWS), 2)))[rng.permutation(21)[:9]].T
    fullest = np.max([members[:, values == value].sum(axis=1) for value in set(values)], axis=(0, 2))
    smallest = np.where(sizes, sizes, N_ROWS).min(axis=1)
    apart = (PARTITIONS[:, a] != PARTITIONS[:, b]).all(axis=1)
    return [
        ([kc.Apart(a, b)], apart),
        ([kc.Size(max=11, weights=kg)], (kg @ members).max(axis=1) <= 11),
        ([kc.AllApart(values), kc.Size(max=3)], (fullest < 2) & (sizes.max(axis=1) <= 3)),
        (
            [kc.Size(min=2), kc.Apart(a[:3], b[:3])],
            (smallest >= 2) & (PARTITIONS[:, a[:3]] != PARTITIONS[:, b[:3]]).all(axis=1),
        ),
        ([kc.Balance(0.9), kc.Apart(0, 1)], (smallest == sizes.max(axis=1)) & (PARTITIONS[:, 0] != PARTITIONS[:, 1])),
        (
            [kc.Together(0, 1), kc.Apart(1, 2)],
            (PARTITIONS[:, 0] == PARTITIONS[:, 1]) & (PARTITIONS[:, 1] != PARTITIONS[:, 2]),
        ),
    ][seed % 6]


def scored(seed):
    """Constraints, and what each of PARTITIONS pays."""
    rng = np.random.default_rng(seed)
    a, b = np.array(list(combinations(range(N_ROWS), 2)))[rng.permutation(21)[:15]].T
    scores = rng.normal(0.2, 1, len(a))
    costs = ((PARTITIONS[:, a] == PARTITIONS[:, b]) != (scores > 0)) @ np.abs(scores)
    return kc.read_constraints(pd.DataFrame({"a": a, "b": b, "score": scores})), costs


@pytest.mark.parametrize("seed", range(12))
def test_the_fewest_is_that_of_enumeration(seed):
    rules, holds = hard_rules(seed)
    X = np.random.default_rng(seed).normal(size=(N_ROWS, 2))
    model = kc.AutoClusterer("fewest", random_state=0).fit(X, constraints=rules)
    assert model.n_clusters_ == model.fewest_possible_ == PARTITIONS[holds].max(axis=1).min() + 1
    assert kc.check(rules, model.labels_).ok


@pytest.mark.parametrize("seed", range(12))
def test_auto_without_features_has_the_least_soft_cost(seed):
    (rules, holds), (scores, costs) = hard_rules(seed), scored(seed)
    model = kc.AutoClusterer("auto", random_state=0).fit(NO_FEATURES, constraints=[rules, scores])
    report = kc.check([rules, scores], model.labels_, model.n_clusters_)
    assert report.ok
    assert report.soft_cost == pytest.approx(costs[holds].min())


@pytest.mark.parametrize(("wanted", "most"), [(2, 2), (range(2, 4), 3)])
@pytest.mark.filterwarnings("ignore::knowclust.methods.base.EmptyClustersWarning")
def test_a_given_number_has_the_least_soft_cost(wanted, most):
    scores, costs = scored(3)
    labels = kc.AutoClusterer(wanted, random_state=0).fit_predict(NO_FEATURES, constraints=scores)
    assert kc.check(scores, labels).soft_cost == pytest.approx(costs[PARTITIONS.max(axis=1) < most].min())


def test_rows_that_nothing_links_stay_alone_and_named_clusters_keep_their_numbers():
    knowledge = [kc.Soft(kc.Together([0, 2], [1, 3])), kc.In(3, 0), kc.In(6, 1)]
    labels = kc.AutoClusterer("auto", random_state=0).fit_predict(NO_FEATURES, constraints=knowledge)
    assert labels.tolist() == [2, 2, 0, 0, 3, 4, 1]


def test_a_least_size_does_not_limit_the_number():
    pairs = np.arange(150).reshape(-1, 2)
    knowledge = [kc.Soft(kc.Together(*pairs.T)), kc.Soft(kc.Apart(pairs[1:, 0], pairs[:-1, 1])), kc.Size(min=2)]
    labels = kc.AutoClusterer("auto", random_state=0).fit_predict(pd.DataFrame(index=range(150)), constraints=knowledge)
    assert labels.tolist() == (np.arange(150) // 2).tolist()


@pytest.mark.parametrize(
    "rule", [kc.Distinct(np.arange(60) // 2, max=1), kc.Common([{row // 2} for row in range(60)], min=1)]
)
def test_rules_on_values_do_not_limit_the_number(rule):
    knowledge = [kc.Soft(kc.Together(np.arange(59), np.arange(1, 60))), rule]
    labels = kc.AutoClusterer("auto", random_state=0).fit_predict(pd.DataFrame(index=range(60)), constraints=knowledge)
    assert labels.tolist() == (np.arange(60) // 2).tolist()


def test_a_row_that_must_join_some_cluster_does_not_keep_others_together():
    pairs = np.arange(150).reshape(-1, 2)
    knowledge = [kc.Soft(kc.Together(*pairs.T)), kc.Size(min=2)]
    labels = kc.AutoClusterer("auto", random_state=0).fit_predict(pd.DataFrame(index=range(151)), constraints=knowledge)
    assert kc.check(knowledge, labels).n_violated == 0
    assert labels.max() > 70


def test_a_number_is_not_called_fewest_without_a_proof(monkeypatch):
    solve = count_by_rules.Driver.solve

    def gives_up(driver, deadline):
        return SolverResult(None) if driver._problem.cost.shape[1] == 3 else solve(driver, deadline)

    monkeypatch.setattr(count_by_rules.Driver, "solve", gives_up)
    X, rule = np.arange(4.0)[:, None], kc.Size(max=10, weights=[6, 6, 6, 6])
    model = kc.AutoClusterer("fewest", random_state=0).fit(X, constraints=rule)
    assert (model.n_clusters_, model.fewest_possible_) == (4, 3)
    assert "fewest" not in (text := str(kc.summarize(X, model, rule)))
    assert "3 may also be possible, but no fewer" in text


def test_the_fewest_mixed_groups_may_be_uneven():
    X, rule = np.arange(6.0)[:, None], kc.Size(max=10, weights=[10, 2, 2, 2, 2, 2])
    assert sorted(np.bincount(kc.MixedGroups("fewest", random_state=0).fit_predict(X, constraints=rule))) == [1, 5]
