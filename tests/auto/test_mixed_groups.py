from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.utils.estimator_checks import parametrize_with_checks

import knowclust as kc

RNG = np.random.default_rng(0)
X = RNG.normal(size=(9, 2))
FIRST = np.arange(9) < 3
KINDS = {
    "none": [],
    "pairs": [kc.Together(0, 1), kc.Apart(1, 2), kc.Apart(3, 4)],
    "formula": [kc.In(0, 2), kc.In(0, 2).implies(kc.Together(5, 6)), kc.Triplet(1, 2, 3)],
    "share": [kc.Share(FIRST, min=0.3)],
    "mean": [kc.Mean(np.arange(9), min=3.6, max=4.4)],
    "nobody alone": [kc.Size(min=2, weights=FIRST, or_zero=True)],
    "span": [kc.Span([0, 1, 2, 3], max=2)],
    "sizes": [kc.Size(exact=[5, 2, 2])],
    "diameter": [kc.MaxDiameter(np.arange(9.0)[:, None], 4)],
    "neighbours": [kc.Neighbors(np.roll(np.eye(9), 3, axis=1), count=1)],
    "soft": [kc.Soft(kc.Together([0, 2], [1, 3]), [5, 0.01])],
}


def cost(labels):
    """As documented: the groups' sums of standardised values and half squares, where a random group costs 1."""
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    moments = np.hstack([Z, (Z**2 - 1) / 2])
    sums = (labels[..., None, :] == np.arange(3)[:, None]) @ moments
    return np.square(sums).sum(axis=(-1, -2)) * 3 / np.square(moments).sum()


@pytest.mark.parametrize("kind", KINDS)
def test_it_finds_the_best_groups_under_each_kind_of_constraint(kind):
    knowledge, every = KINDS[kind], np.array(list(product(range(3), repeat=9)))
    sizes = [5, 2, 2] if kind == "sizes" else [3, 3, 3]
    sized = every[((every[:, None] == np.arange(3)[:, None]).sum(axis=2) == sizes).all(axis=1)]
    reports = [kc.check(knowledge, labels, 3) for labels in sized]
    least = min(value + report.soft_cost for value, report in zip(cost(sized), reports, strict=True) if report.ok)
    labels = kc.MixedGroups(3, random_state=0).fit_predict(X, constraints=knowledge)
    report = kc.check(knowledge, labels, 3)
    assert report.ok
    assert np.bincount(labels).tolist() == sizes
    assert cost(labels) + report.soft_cost == pytest.approx(least)


def test_wine_is_mixed_more_evenly_than_any_of_many_random_divisions():
    Z = pd.DataFrame(load_wine().data).apply(lambda column: (column - column.mean()) / column.std(ddof=0))

    def imbalance(labels):
        groups = Z.groupby(labels)
        return np.sqrt(np.mean(groups.mean().to_numpy() ** 2 + (groups.std(ddof=0).to_numpy() - 1) ** 2))

    labels = kc.MixedGroups(6, random_state=0).fit_predict(load_wine().data)
    assert np.ptp(np.bincount(labels)) == 1
    assert imbalance(labels) < min(imbalance(RNG.permutation(labels)) for _ in range(50)) / 3
    assert (labels == kc.MixedGroups(6, random_state=0).fit_predict(sparse.csr_array(load_wine().data))).all()


@pytest.mark.parametrize("n_groups", [4, 300])
def test_each_category_is_spread_evenly(n_groups):
    n_rows = 30 * n_groups
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"site": rng.choice(list("abc"), n_rows, p=[0.6, 0.3, 0.1]), "age": rng.normal(size=n_rows)})
    counts = pd.crosstab(kc.MixedGroups(n_groups, random_state=0).fit_predict(table), table.site)
    assert (counts.sum(axis=1) == 30).all()
    assert (counts.max() - counts.min()).max() <= (1 if n_groups == 4 else 2)


@pytest.mark.parametrize(
    ("knowledge", "sizes"),
    [
        (kc.Size(max=30), [10, 10, 10]),
        (kc.Balance(0.2), [10, 10, 10]),
        ([kc.Size(min=5), kc.Together([0] * 11, range(1, 12))], [9, 9, 12]),
        (kc.Size(min=[20, 0, 0]), [5, 5, 20]),
        (kc.Overlap(2, 2), [20, 20, 20]),
    ],
)
def test_sizes_are_as_even_as_the_rules_permit(knowledge, sizes):
    model = kc.MixedGroups(3, random_state=0).fit(np.arange(30.0)[:, None] % 7, constraints=knowledge)
    assert kc.check(knowledge, model.memberships_).ok
    assert np.abs(np.sort(model.memberships_.sum(axis=0)) - sizes).max() <= (sizes[-1] != sizes[0])


def test_rules_that_cannot_hold_are_explained():
    with pytest.raises(kc.InfeasibleError) as raised:
        kc.MixedGroups(3).fit(X, constraints=[kc.Together([0, 1, 2], [1, 2, 3]), kc.Size(exact=3)])
    assert kc.Size(exact=3) in raised.value.conflict
    with pytest.raises(kc.InfeasibleError):
        kc.MixedGroups(3).fit(X, constraints=kc.Mean(np.arange(9), min=5))


@pytest.mark.parametrize("n_groups", [1, 3, 9])
def test_constant_rows_are_divided_evenly(n_groups):
    assert (np.bincount(kc.MixedGroups(n_groups).fit_predict(np.ones((9, 2)))) == 9 // n_groups).all()


def test_a_saved_model_mixes_the_same_rows_alike(tmp_path):
    table = pd.DataFrame({"a": X[:, 0], "b": list("xxxyyyzzz")})
    kc.save(model := kc.MixedGroups(3).fit(table), tmp_path / "model")
    assert (kc.load(tmp_path / "model").predict(table) == model.labels_).all()


_BY_DESIGN = "the groups are alike, and a row's group depends on the other rows"
_FAILING = ["check_clustering", "check_methods_subset_invariance", "check_methods_sample_order_invariance"]


@parametrize_with_checks(
    [kc.MixedGroups(random_state=0)], expected_failed_checks=lambda _: dict.fromkeys(_FAILING, _BY_DESIGN)
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
