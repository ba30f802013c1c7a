"""What every exported estimator must do. A new one is tested here as soon as it is exported."""

import inspect
import pickle
import random
import re
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
import torch
from estimators import NAMES, quick
from numpydoc.docscrape import NumpyDocString
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import knowclust as kc
from knowclust.methods.base import EmptyClustersWarning

pytestmark = pytest.mark.filterwarnings("ignore:.*clusters empty")
every_estimator = pytest.mark.parametrize("method", NAMES)

X, TRUTH = make_blobs([15, 20, 25], 5, random_state=0, shuffle=False)
X = np.maximum(X, 0)
TABLE = pd.DataFrame(X, columns=list("abcde"), index=range(200, 140, -1))
NOISE = np.random.default_rng(0).normal(size=X.shape)  # no clusters, so the seed decides
HELPFUL = [kc.Together([0, 15], [1, 16]), kc.Apart([0, 15], [17, 40]), kc.Size(exact=[15, 20, 25])]


def broken_by(labels):
    """One constraint of each kind that these labels break, and that other labels can meet."""
    largest = np.bincount(labels).argmax()
    (a, same, *_), other = np.flatnonzero(labels == largest), np.flatnonzero(labels != largest)[0]
    thirds = (np.arange(60) % 3)[:, None]
    return {
        "Together": kc.Together(a, other),
        "Apart": kc.Apart(a, same),
        "exact Size": kc.Size(exact=[3, 5, 52]),
        "Triplet": kc.Triplet(a, other, same),
        "In": kc.In(a, clusters=[(largest + 1) % 3]),
        "Formula": kc.Together(a, same).implies(kc.Together(a, other)),
        "Soft": kc.Soft(kc.Apart(a, same), 1000),
        "Size": kc.Size(max=np.where(np.arange(3) == largest, 10, 60)),
        "Share": kc.Share(labels == largest, max=0.9 if np.mean(labels == largest) < 0.9 else 0.99),
        "Mean": kc.Mean(labels == largest, max=0.9 if np.mean(labels == largest) < 0.9 else 0.99),
        "Span": kc.Span([a, other], max=1),
        "Neighbors": kc.Neighbors(np.eye(60)[(np.arange(60) + 30) % 60], share=1),
        "Balance": kc.Balance(1),
        "MaxDiameter": kc.MaxDiameter(thirds, 0.5),
        "MinSplit": kc.MinSplit(thirds, 0.5),
        "Overlap": kc.Overlap(2, 2),
        "AllApart": kc.AllApart(np.arange(60) // 3),
        "Distinct": kc.Distinct(thirds.ravel(), max=2),
        "Common": kc.Common([{row % 3, (row + 1) % 3} for row in range(60)]),
        "SizeBy": kc.SizeBy(np.arange(3) == largest, max=np.where(np.arange(3) == largest, 10, 60)),
        "Moves": kc.Moves((labels + 1) % 3, max=5),
        "Connected": kc.Connected(np.eye(60, k=3)),
    }


KINDS = broken_by(TRUTH)


def knowledge(method):
    return [kind for kind in HELPFUL if quick(method)._can_use(kind)]


def fit(method, data, **settings):
    return quick(method, **settings).fit(data, constraints=knowledge(method))


def outputs(model, data):
    asked = [getattr(model, name)(data) for name in ("predict", "predict_proba", "transform") if hasattr(model, name)]
    return np.column_stack([model.labels_, *asked])


def expected_failures(model):
    reason = "the check takes whatever has predict_proba for a classifier; sparse input has its own test here"
    checks = ["check_estimator_sparse_array", "check_estimator_sparse_matrix"]
    return dict.fromkeys(checks, reason) if hasattr(model, "predict_proba") else {}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([quick(name) for name in NAMES], expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_estimators_and_the_kinds_are_found():
    assert {"IDECLK", "COPKMeans", "DCCC"} < set(NAMES)
    exported = {found for name in kc.__all__ if isinstance(found := getattr(kc, name), type)}
    assert {kind for kind in exported if kc.Constraint in kind.__mro__[1:]} == set(map(type, KINDS.values()))


@every_estimator
def test_tables_and_sparse_input_give_the_dense_labels(method):
    dense = fit(method, X)
    for form in (TABLE, sparse.csr_matrix(X), sparse.csc_array(X), sparse.coo_array(X)):
        model = fit(method, form)
        assert np.array_equal(model.labels_, dense.labels_)
        assert np.array_equal(model.predict(form), dense.predict(X))


@every_estimator
def test_a_table_with_its_columns_reordered_is_refused(method):
    with pytest.raises(ValueError, match="feature names"):
        fit(method, TABLE).predict(TABLE[list("edcba")])


@every_estimator
def test_clones_pickles_and_saved_models_agree(method, tmp_path):
    model = fit(method, TABLE)
    kc.save(model, tmp_path / "model")
    refitted = clone(model).fit(TABLE, constraints=knowledge(method))
    for copy in (refitted, pickle.loads(pickle.dumps(model)), kc.load(tmp_path / "model")):
        assert (type(copy), copy.get_params()) == (type(model), model.get_params())
        assert np.array_equal(outputs(copy, TABLE), outputs(model, TABLE))


@every_estimator
def test_constraints_pass_through_a_pipeline(method):
    pipeline = Pipeline([("scale", StandardScaler()), ("cluster", quick(method))])
    scaled = StandardScaler().fit_transform(NOISE)
    direct = fit(method, scaled)
    assert np.array_equal(pipeline.fit_predict(NOISE, cluster__constraints=knowledge(method)), direct.labels_)
    assert np.array_equal(outputs(pipeline[-1], scaled), outputs(direct, scaled))
    with pytest.raises(ValueError, match=r"row 60|Apart"):
        pipeline.fit(NOISE, cluster__constraints=kc.Apart(0, 60))


@every_estimator
def test_the_seed_decides_and_the_global_generators_are_untouched(method):
    def global_state():
        return pickle.dumps((random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()))

    first = outputs(fit(method, NOISE), NOISE)
    random.random(), np.random.rand(), torch.rand(3)
    state = global_state()
    again, *others = (outputs(fit(method, NOISE, random_state=seed), NOISE) for seed in (0, 1, 2))
    fit(method, NOISE, random_state=None)
    assert global_state() == state
    assert (torch.tensor(1e-30) * 1e-10).item() > 0  # denormals are back
    assert np.array_equal(first, again)
    assert not all(np.array_equal(first, other) for other in others)


@every_estimator
def test_the_docstring_has_each_parameter_and_fitted_attribute(method):
    model = fit(method, TABLE)
    doc = NumpyDocString(inspect.getdoc(type(model)))
    defaults = [(entry.name, *entry.type.split(", default=")[1:]) for entry in doc["Parameters"] if entry.desc]
    assert defaults == [(name, repr(each.default)) for name, each in inspect.signature(type(model)).parameters.items()]
    described = {name for entry in doc["Attributes"] for name in entry.name.split(", ")} - {"validation_scores_"}
    computed_when_read = {name for name in described & {"memberships_"} if hasattr(model, name)}
    assert described == {name for name in vars(model) if re.fullmatch("[^_].*_", name)} | computed_when_read
    assert doc["Examples"]
    for name in filter(partial(hasattr, model), ["fit", "predict", "transform"]):
        assert NumpyDocString(inspect.getdoc(getattr(model, name)))["Parameters"][0].name == "X"


@cache
def unconstrained(method):
    return quick(method).fit(X)


@cache
def takes(method, enforce, kind):
    """Whether a constraint that the plain fit breaks then holds or, where it is only learned, changes the model."""
    plain, model = unconstrained(method), quick(method, **({"enforce": True} if enforce else {}))
    constraint = broken_by(plain.labels_)[kind]
    if "weight" in model.get_params():
        model.set_params(weight=1000)
    model.fit(X, constraints=constraint)
    assert kc.check(constraint, plain.labels_, 3).n_violated
    if enforce or method in ("ConstrainedKMeans", "COPKMeans", "PCKMeans", "MPCKMeans"):
        return not kc.check(constraint, getattr(model, "memberships_", model.labels_), 3).n_violated
    return not np.array_equal(outputs(model, X), outputs(plain, X))


@every_estimator
def test_each_kind_is_taken_or_sent_to_a_method_that_takes_it(method):
    for kind in KINDS:
        try:
            taken = takes(method, False, kind)
        except ValueError as error:
            named = re.findall(rf"\b({'|'.join(NAMES)})\b(\(enforce=True\))?", str(error))
            others = [(name, bool(enforce)) for name, enforce in named if enforce or name != method]
            taken = others and all(takes(name, enforce, kind) for name, enforce in others)
        assert taken, kind


@pytest.mark.parametrize("method", ["IDECLK", "SCANLK", "GraphLK"])
@pytest.mark.parametrize("constraints", [[kc.Overlap(2, 2)], [kc.Overlap(max=2), kc.Size(min=30)]], ids=str)
def test_enforcing_keeps_the_memberships(method, constraints):
    model = quick(method, enforce=True).fit(X, constraints=constraints)
    assert kc.check(constraints, model.memberships_).ok
    assert model.memberships_[np.arange(60), model.labels_].all()


def test_a_cluster_is_empty_only_if_it_has_no_member():
    with pytest.warns(EmptyClustersWarning, match="1 of 3"):
        quick("ConstrainedKMeans").fit(X, constraints=kc.Size(max=[60, 60, 0]))
    with warnings.catch_warnings(action="error"):
        model = quick("ConstrainedKMeans").fit(X, constraints=kc.Overlap(3, 3))
    assert len(set(model.labels_)) < 3


@pytest.mark.parametrize(("method", "small"), [("IDEC", True), ("IDEC", False), ("SCANLK", True), ("GraphLK", True)])
def test_small_networks_train_on_one_thread_and_the_setting_returns(method, small, monkeypatch, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    seen, backward = set(), torch.Tensor.backward
    monkeypatch.setattr(torch.Tensor, "backward", lambda loss: (seen.add(torch.get_num_threads()), backward(loss)))
    torch.set_num_threads(2)
    fit(method, X, **{} if small else {"hidden_layers": [400, 400], "max_epochs": 0})
    assert (seen, torch.get_num_threads()) == ({1 if small else 2}, 2)


@every_estimator
def test_constraints_in_the_place_of_y_are_not_ignored(method):
    with pytest.raises(TypeError, match="constraints="):
        quick(method).fit(X, [KINDS["Apart"]])
