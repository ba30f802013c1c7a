"""From a table to labels in Python."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from estimators import NAMES, quick
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import StandardScaler

import knowclust as kc
from knowclust.auto.selection import choose
from knowclust.methods.base import EmptyClustersWarning
from knowclust.postprocess.deadline import Deadline

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

# Raw distances follow the income, which alternates; standardised ones follow the other three columns.
PEOPLE = pd.DataFrame(
    {
        "age": [20, 21, 22, 60, 61, 62],
        "income": [20000, 21000, 20000, 21000, 20000, 21000],
        "years": [1, 2, 1, 30, 31, 30],
        "role": ["nurse"] * 3 + ["doctor"] * 3,
    }
)
NUMBERS = PEOPLE.drop(columns="role")


def fitted(X=PEOPLE, constraints=None, **settings):
    return kc.AutoClusterer(2, random_state=0, **settings).fit(X, constraints=constraints)


def with_first(labels):
    return np.flatnonzero(labels == labels[0]).tolist()


def test_a_table_is_encoded_and_an_array_is_taken_as_it_is():
    assert with_first(fitted(PEOPLE).labels_) == with_first(fitted(NUMBERS).labels_) == [0, 1, 2]
    for X in NUMBERS.to_numpy(), NUMBERS.to_numpy().tolist(), sparse.coo_array(NUMBERS.to_numpy()):
        model = fitted(X)
        assert (model.encoder_, model.n_features_in_) == (None, 3)
        assert with_first(model.labels_) == with_first(model.predict(X)) == [0, 2, 4]


@pytest.mark.parametrize(
    "encoder", [kc.TableEncoder(), StandardScaler(), kc.TableEncoder().set_output(transform="pandas")]
)
def test_a_copy_of_the_given_encoder_is_fitted(encoder):
    model = fitted(X := NUMBERS.to_numpy(), encoder=encoder)
    assert with_first(model.labels_) == with_first(model.predict(X)) == [0, 1, 2]
    assert not hasattr(encoder, "n_features_in_")


def test_what_the_method_cannot_learn_is_enforced():
    model = fitted(constraints=[kc.Size(exact=[4, 2]), kc.Together(0, 1)], method="pck-means")
    assert np.bincount(model.labels_).tolist() == model.memberships_.sum(axis=0).tolist() == [4, 2]
    assert (model.method_, model.reason_, model.n_unlearned_, model.n_moved_) == ("PCKMeans", "as asked", 1, 1)
    assert model.candidates_.fillna(-1).to_dict("records") == [{"method": "PCKMeans", "n_clusters": 2, "score": -1}]
    assert kc.scores.from_estimator(model, PEOPLE).argmax(axis=1).tolist() == model.labels_.tolist()


def test_overlap_gives_memberships():
    model = fitted(constraints=[kc.Overlap(max=2), kc.Size(min=4)], method="pckmeans")
    assert model.memberships_.sum(axis=0).tolist() == [4, 4]


def test_a_method_may_come_with_settings():
    method = kc.ConstrainedKMeans(5, max_iter=7)
    model = fitted(method=method)
    assert (model.estimator_.n_clusters, model.estimator_.max_iter, hasattr(method, "labels_")) == (2, 7, False)


def test_only_the_methods_own_abilities_are_offered():
    assert hasattr(fitted(), "predict_proba")
    assert not hasattr(fitted(method="pckmeans"), "predict_proba")
    assert not hasattr(fitted(method="rim"), "cluster_centers_")
    with pytest.raises(NotFittedError):
        clone(fitted()).predict(PEOPLE)


def test_empty_clusters_are_told_only_if_they_stay_empty():
    flat = np.ones((3, 1))
    fitted(flat, kc.Size(min=1), method="pckmeans")
    with pytest.warns(EmptyClustersWarning, match="AutoClusterer left 1 of 2"):
        fitted(flat)


@pytest.mark.parametrize("method", ["auto", "rim", kc.PCKMeans(max_iter=9)])
def test_the_model_is_saved_with_its_encoder(tmp_path, method):
    model = fitted(constraints=kc.Apart(0, 1), method=method, encoder=kc.TableEncoder(columns=PEOPLE.columns))
    kc.save(model, tmp_path / "m")
    new = pd.DataFrame({"role": ["Doctor", "nurse"], "years": [29, 0], "income": 20500, "age": [59, 23], "x": 1})
    for copy in kc.load(tmp_path / "m"), pickle.loads(pickle.dumps(model)):
        assert copy.predict(new).tolist() == model.predict(PEOPLE)[[3, 2]].tolist()
        assert np.array_equal(copy.memberships_, model.memberships_)
        assert copy.candidates_.equals(model.candidates_)
        assert (copy.reason_, copy.n_features_in_) == (model.reason_, 4)


def test_a_foreign_encoder_is_not_saved(tmp_path):
    with pytest.raises(TypeError, match=r"StandardScaler.*pickle"):
        kc.save(fitted(NUMBERS, encoder=StandardScaler()), tmp_path / "m")


def test_an_array_never_passes_silently_for_a_table():
    model = fitted(NUMBERS)
    with pytest.warns(UserWarning, match="taken as age, income and years, in that order"):
        assert with_first(model.predict(NUMBERS.to_numpy())) == [0, 1, 2]
    with pytest.raises(ValueError, match="array of 2 columns"):
        model.predict(np.ones((1, 2)))
    with pytest.raises(ValueError, match="no plain numbers"):
        fitted().predict(fitted().encode(PEOPLE))


def test_a_model_of_an_array_file_takes_arrays(tmp_path):
    np.save(tmp_path / "X.npy", X := NUMBERS.to_numpy())
    model = fitted(kc.read_table(tmp_path / "X.npy"), encoder=kc.TableEncoder(exclude=1))
    assert with_first(model.predict(X)) == [0, 1, 2]


def test_the_index_is_no_feature_and_advice_names_arguments():
    named = PEOPLE.assign(name=list("abcdef"))
    assert kc.TableEncoder().fit(named.set_index("name")).columns_ == list(PEOPLE)
    with pytest.warns(UserWarning, match="'name' is left out.*columns= or exclude="):
        kc.TableEncoder().fit(named)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "idek"}, "did you mean IDEC"),
        ({"time_limit": -1}, "time_limit must be 0 or more"),
        ({"encoder": kc.TableEncoder(scale="z")}, "scale must be one of"),
        ({"encoder": kc.TableEncoder(exclude="agee")}, "no column 'agee'"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        fitted(**settings)


@pytest.mark.parametrize("method", sorted(set(NAMES) - {"ConstrainedKMeans", "PairEnsemble"}))
def test_a_method_without_a_limit_of_its_own_is_abandoned_in_any_thread(method):
    with ThreadPoolExecutor() as pool, pytest.raises(TimeoutError, match=f"before {method} had any labels; raise time"):
        pool.submit(fitted, method=quick(method), time_limit=0).result()


@pytest.mark.filterwarnings("ignore:.*clusters empty")
def test_a_method_without_probabilities_or_centres_places_new_rows_under_constraints():
    model = fitted(method="mmc")
    assert len(set(model.predict(PEOPLE[:2]))) == 1
    assert len(set(model.predict(PEOPLE[:2], constraints=kc.Apart(0, 1)))) == 2


def chosen(X, n_clusters, knowledge):
    return choose(X, n_clusters, kc.ConstraintSet(knowledge), 0, Deadline(), None).method


def test_dccc_is_chosen_only_where_counts_can_teach():
    X, first = np.zeros((8, 2)), np.arange(8) < 4
    counts = [kc.Size(exact=[3, 1], weights=first), kc.Size(exact=[1, 3], weights=~first)]
    even = [kc.Size(exact=2, weights=first), kc.Size(exact=2, weights=~first)]
    assert chosen(X, 2, counts) == "DCCC"
    for other in [], even, counts[:1], [*counts, kc.Apart(0, 1)], [*counts, kc.Size(exact=4)]:
        assert chosen(X, 2, other) == "ConstrainedKMeans"
