import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import knowclust as kc
from knowclust.constraints.assignment import Assignment
from knowclust.methods.kmeans.descent import Descent, SizeStep
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.driver import STEP, Driver
from knowclust.postprocess.problem import Problem, SolverResult

X, TRUTH = make_blobs(90, centers=[[0, 0], [8, 0], [0, 8]], random_state=0)
FEW = np.random.default_rng(1).normal(size=(8, 2))


def fit(data, k, constraints=None, **settings):
    return kc.ConstrainedKMeans(k, **{"random_state": 0, **settings}).fit(data, constraints=constraints)


def scatter(data, members):
    return sum(np.square(data[inside] - data[inside].mean(axis=0)).sum() for inside in members.T if inside.any())


def test_without_constraints_it_is_lloyds_algorithm():
    data = np.random.default_rng(0).normal(size=(300, 3)) + 1e6
    ours, theirs = fit(data, 5, init=data[:5], tol=0), KMeans(5, init=data[:5], tol=0).fit(data)
    assert np.array_equal(ours.labels_, theirs.labels_)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)
    assert ours.transform(data) == pytest.approx(theirs.transform(data), abs=1e-2)


@pytest.mark.parametrize(
    "constraints",
    [
        [kc.Size(exact=4)],
        [kc.Together(0, 1), kc.Apart(2, 3), kc.Size(min=3)],
        [kc.In([0, 1], [1]), kc.Triplet(2, 3, 4), kc.Soft(kc.Apart([0, 5], [6, 7]), [0.2, 5])],
        [kc.Share(np.arange(8) < 4, min=0.5, max=0.5), kc.Balance(0.5)],
        [kc.MaxDiameter(np.arange(8)[:, None], 4), kc.Span([0, 3], max=1)],
    ],
)
def test_reaches_the_optimum_found_by_enumeration(constraints):
    reports = [kc.check(constraints, labels, 2) for labels in itertools.product(range(2), repeat=8)]
    best = min(scatter(FEW, report.assignment.members) + report.soft_cost for report in reports if report.ok)
    model = fit(FEW, 2, constraints)
    assert kc.check(constraints, model.labels_, 2).ok
    assert model.inertia_ + model.soft_cost_ == pytest.approx(best)


def test_overlapping_clusters_have_the_means_of_all_their_members():
    model = fit(X, 3, [kc.Overlap(min=1, max=2), kc.Size(min=35)], n_init=1)
    assert model.memberships_.sum(axis=0).tolist() == [35, 35, 35]
    assert model.cluster_centers_ == pytest.approx(np.array([X[own].mean(axis=0) for own in model.memberships_.T]))
    assert kc.metrics.accuracy(TRUTH, model.labels_) == 1


def test_meets_no_dead_end():
    for seed in range(3):
        labels = fit([[0], [10], [5]], 2, kc.Apart(2, [0, 1]), random_state=seed, n_init=1).labels_
        assert labels[0] == labels[1] != labels[2]


@pytest.mark.parametrize(
    "clash",
    [[kc.Together(0, 1), kc.Together(1, 2), kc.Apart(0, 2)], [kc.Apart(0, 1), kc.Apart(1, 2), kc.Apart(0, 2)]],
)
def test_names_the_constraints_that_clash(clash):
    with pytest.raises(kc.InfeasibleError) as error:
        fit(X, 2, [kc.Apart(7, 8), *clash])
    assert set(error.value.conflict) == set(clash)


def test_sizes_that_just_fit_and_sizes_that_do_not():
    assert np.bincount(fit(X[:14], 3, kc.Size(max=[6, 4, 4])).labels_).tolist() == [6, 4, 4]
    with pytest.raises(kc.InfeasibleError, match=r"14.*15"):
        fit(X[:15], 3, kc.Size(max=[6, 4, 4]))
    with pytest.raises(kc.InfeasibleError, match=r"2 members.*3 clusters"):
        fit(X, 3, kc.Size(min=1, weights=np.arange(90) < 2))


def test_bounds_hold_in_training_and_do_not_bind_new_rows():
    data = np.random.default_rng(0).normal(size=(2500, 2))
    model = fit(data[:2000], 30, kc.Size(min=50, max=200), n_init=1)
    assert np.bincount(model.labels_, minlength=30).min() >= 50
    nearest = np.square(data[2000:, None] - model.cluster_centers_).sum(axis=2).argmin(axis=1)
    assert np.array_equal(model.predict(data[2000:]), nearest)
    proba = model.predict_proba(data[2000:])
    assert np.array_equal(proba.argmax(axis=1), nearest)
    assert model.predict_proba(data[-1:]) == pytest.approx(proba[-1:])


def test_coincident_points():
    data = X[:40].copy()
    data[:7] = data[0] + 1e-12 * X[:7]
    assert set(np.bincount(fit(data, 10, kc.Size(min=3, max=5)).labels_, minlength=10)) <= {3, 4, 5}
    assert fit([[1, 1], [1, 1]], 1, kc.Size(min=1, max=3)).labels_.tolist() == [0, 0]
    assert np.bincount(fit(np.ones((9, 2)), 3, kc.Size(min=3)).labels_).tolist() == [3, 3, 3]
    with pytest.warns(UserWarning, match="2 of 3 clusters empty"):
        assert fit(np.ones((9, 2)), 3).cluster_centers_.tolist() == [[1, 1]] * 3


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_seeding_gives_each_cluster_the_number_that_the_constraints_expect(order):
    sizes = np.array([60, 25, 5])[list(order)]
    data, truth = make_blobs(sizes, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    pins = [kc.In(np.argmax(truth == cluster), [cluster]) for cluster in range(3)]
    for knowledge in (pins, kc.Size(exact=sizes)):
        assert np.array_equal(fit(data, 3, knowledge, n_init=1).labels_, truth)


def test_an_empty_cluster_is_reseeded_on_a_whole_group():
    chains = [kc.Together(rows[:-1], rows[1:]) for rows in (np.flatnonzero(blob == TRUTH) for blob in range(3))]
    for knowledge in (None, chains):
        assert kc.metrics.accuracy(TRUTH, fit(X, 3, knowledge, init=[[4, 0], [0, 8], [99, 99]]).labels_) == 1


def test_a_worse_assignment_is_never_accepted(monkeypatch):
    answers = iter([TRUTH, np.arange(90) % 3])
    monkeypatch.setattr(SizeStep, "__call__", lambda *_: SolverResult(Assignment(next(answers), 3)))
    assert np.array_equal(fit(X, 3, init=X[:3]).labels_, TRUTH)


def test_labels_are_checked_apart_from_the_solver(monkeypatch):
    monkeypatch.setattr(SizeStep, "__call__", lambda *_: SolverResult(Assignment(TRUTH, 3)))
    with pytest.raises(RuntimeError, match="break the constraints"):
        fit(X, 3, kc.Size(max=[10, 90, 90]))


def test_time_limit_leaves_valid_labels_or_says_that_there_were_none(monkeypatch):
    sizes, solve = kc.Size(exact=[10, 20, 60]), SizeStep.__call__
    assert np.bincount(fit(X, 3, sizes, time_limit=0).labels_).tolist() == [10, 20, 60]
    with pytest.raises(TimeoutError, match=r"time_limit= \(it is 0"):
        fit(X, 3, [sizes, kc.Apart(np.arange(10), np.arange(10) + 10)], time_limit=0)
    deadlines = iter([Deadline(), Deadline(0)])
    monkeypatch.setattr(SizeStep, "__call__", lambda step, costs, _, first: solve(step, costs, next(deadlines), first))
    model = fit(X, 3, sizes, init=X[:3])
    assert (np.bincount(model.labels_).tolist(), model.n_iter_) == ([10, 20, 60], 1)


def test_sparse_tables_and_saved_models_agree_with_arrays(tmp_path):
    knowledge = [kc.Together(0, 1), kc.In(2, [1]), kc.Size(min=30)]
    model = fit(X, 3, knowledge, n_init=1)
    for table in (sparse.csr_array(X), sparse.csc_matrix(X), pd.DataFrame(X, columns=["a", "b"])):
        other = fit(table, 3, knowledge, n_init=1)
        kc.save(other, tmp_path / "model")
        assert other.inertia_ == pytest.approx(model.inertia_)
        assert kc.load(tmp_path / "model").predict_proba(table) == pytest.approx(other.predict_proba(table))


def test_progress_shows_only_when_asked(capsys):
    fit(X, 3)
    assert capsys.readouterr() == ("", "")
    fit(X, 3, n_init=2, verbose=True)
    assert "start 2 of 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        *[("n_init", 0), ("n_init", "many"), ("max_iter", 0), ("tol", -1), ("gap", 2), ("time_limit", -1)],
        *[("init", "random"), ("init", np.zeros((2, 2))), ("init", np.full((3, 2), np.nan))],
    ],
)
def test_bad_settings_are_named(setting, value):
    with pytest.raises(ValueError, match=setting):
        fit(X, 3, **{setting: value})


def test_an_idle_centre_moves_to_where_two_clusters_share_one():
    from knowclust.methods.kmeans.descent import relocated
    from knowclust.methods.kmeans.hints import Hints

    points, truth = make_blobs(120, centers=[[0, 0], [30, 0], [30, 8]], random_state=0)
    hints = Hints.of(Problem.of(np.zeros((120, 3)), []))
    descent = Descent(points, hints, SizeStep(hints), [], 100, 1e-4)
    stuck = descent.run(np.array([[-1.0, 0], [1, 0], [30, 4]]), Deadline())
    assert kc.metrics.accuracy(truth, stuck.assignment.chosen) < 0.7
    assert kc.metrics.accuracy(truth, relocated(descent, stuck, 3, Deadline()).assignment.chosen) == 1


def test_the_steps_of_a_large_loose_problem_need_no_search():
    generator = np.random.default_rng(0)
    cost = generator.random((6000, 3)) * [1, 2, 3]
    a, b = generator.integers(3000, size=(2, 1400)) + np.array([[0], [3000]])
    knowledge = [kc.Together(a[:700], b[:700]), kc.Apart(a[700:], b[700:]), kc.Size(exact=2000)]
    problem = Problem.of(cost, knowledge)
    driver = Driver(problem, STEP)
    assert kc.check(knowledge, driver.step(cost, Deadline(), True).assignment.chosen).ok
    assert driver.search is None
    shares = Problem.of(cost, [*knowledge, kc.Share(np.arange(6000) % 2 == 0, max=0.6)])
    assert not Driver(shares, STEP).is_large_and_loose
