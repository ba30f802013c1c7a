"""A time limit is used, and a longer one never does worse. The clock here moves a second each time that it is read."""

from itertools import count, pairwise

import numpy as np
import pytest
from cases.hard_instances import FAMILIES

import knowclust as kc
from knowclust.postprocess import deadline, driver
from knowclust.postprocess.deadline import INTERRUPTION

X = np.random.default_rng(0).normal(size=(60, 4))
FRIENDS = kc.Together(range(30), range(30, 60)) | kc.Together(range(30), range(1, 31))


@pytest.fixture
def clock(monkeypatch):
    ticks = count()
    monkeypatch.setattr(deadline, "clock", ticks.__next__)
    return ticks.__next__


@pytest.fixture
def little_work(monkeypatch):
    monkeypatch.setattr(driver.Effort, "work", lambda *_: 1e5)


def inertia(rows, labels):
    return sum(np.square(rows[labels == each] - rows[labels == each].mean(axis=0)).sum() for each in set(labels))


def imbalance(labels):
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    return np.square((labels == np.arange(5)[:, None]) @ np.hstack([Z, (Z**2 - 1) / 2])).sum()


def assert_gains(values):
    assert all(later <= earlier + 1e-9 for earlier, later in pairwise(values)), values
    assert values[-1] < values[0] - 1e-6


@pytest.mark.parametrize(("knowledge", "limits"), [([], (150, 250, 350)), (FRIENDS, (400, 550, 700))])
def test_mixing_gains_from_time(knowledge, limits, clock, little_work):
    models = [kc.MixedGroups(5, time_limit=limit, random_state=0) for limit in (None, *limits)]
    found = [model.fit_predict(X, constraints=knowledge) for model in models]
    assert all(kc.check([knowledge, kc.Size(exact=12)], labels).ok for labels in found)
    assert_gains([imbalance(labels) for labels in found])
    assert [model.cut_short_ for model in models] == [False, True, True, True]


def test_short_limits_of_mixing_are_in_order_too(clock, little_work):
    found = [kc.MixedGroups(5, time_limit=limit, random_state=0).fit_predict(X) for limit in range(5, 100, 10)]
    assert_gains([imbalance(labels) for labels in found])


@pytest.mark.parametrize("knowledge", [[], kc.Size(min=4)])
def test_k_means_gains_from_time(knowledge, clock):
    rows = np.random.default_rng(0).normal(size=(150, 2))
    models = [
        kc.AutoClusterer(25, method="ConstrainedKMeans", random_state=0, time_limit=t) for t in (None, 1500, 3000)
    ]
    assert_gains([inertia(rows, model.fit_predict(rows, constraints=knowledge)) for model in models])
    assert kc.check(knowledge, models[-1].labels_).ok and models[-1].cut_short_


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (kc.MixedGroups(2), [[1], [1], [2], [2]]),
        (kc.MixedGroups(1), X),
        (kc.ConstrainedKMeans(2), [[1], [1], [2], [2]]),
        (kc.ConstrainedKMeans(1), X),
        (kc.ConstrainedKMeans(3, n_init=2), X),
        (kc.ConstrainedKMeans(3, init=X[:3]), X),
    ],
)
def test_a_proof_or_a_given_number_of_starts_ends_the_search(model, rows, clock):
    model.set_params(time_limit=5000, random_state=0).fit(rows)
    assert clock() < 2500


def test_the_time_is_also_used_after_choosing_the_number_of_clusters(clock):
    model = kc.AutoClusterer(range(2, 4), time_limit=3000, random_state=0).fit(X, constraints=kc.Size(min=5))
    assert clock() > 3000 and model.cut_short_


def test_a_trial_fit_leaves_the_time_that_it_does_not_need(clock):
    kc.ConstrainedKMeans(3, random_state=0)._fit_before(deadline.Deadline(5000), X, [])
    assert clock() < 2500


@pytest.mark.parametrize("model", [kc.MixedGroups(5), kc.AutoClusterer(5, method="ConstrainedKMeans")])
def test_an_interruption_of_the_further_search_keeps_the_best_labels(model, monkeypatch, little_work):
    measure = imbalance if isinstance(model, kc.MixedGroups) else lambda labels: inertia(X, labels)
    sizes, ticks = kc.Size(exact=12), count()
    usual = measure(model.set_params(random_state=0).fit_predict(X, constraints=sizes))
    monkeypatch.setattr(
        deadline,
        "clock",
        lambda: (next(ticks) == (300 if measure is imbalance else 1500) and INTERRUPTION.asked.set()) or 0,
    )
    try:
        labels = model.set_params(time_limit=1).fit_predict(X, constraints=sizes)
    finally:
        INTERRUPTION.asked.clear()
    assert kc.check(sizes, labels).ok and measure(labels) <= usual + 1e-9


def test_refine_takes_the_same_steps_under_any_limit(monkeypatch, little_work):
    cost, knowledge, _ = FAMILIES["soft_wishes"](0)

    def costs_told(limit):
        told = []

        def progress(best, bound):
            told.append(best)
            if len(told) == 10:
                INTERRUPTION.asked.set()

        try:
            kc.refine(knowledge, cost=cost, time_limit=limit, progress=progress)
        finally:
            INTERRUPTION.asked.clear()
        return sorted(set(told) - {np.inf}, reverse=True)

    monkeypatch.setattr(driver._Race, "_solve_exactly", lambda race: None)
    assert len(first := costs_told(100)) > 3 and first == costs_told(10_000)
