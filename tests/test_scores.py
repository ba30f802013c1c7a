import math
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import radius_neighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import knowclust as kc
from knowclust import scores
from knowclust.scores import from_estimator, fuzzy_borders, log_student_t, student_t

BLOBS = make_blobs(90, centers=[[0, 0], [4, 0], [2, 4]], random_state=0)[0]
FORMS = [np.asarray, sparse.csr_matrix, pd.DataFrame]


@pytest.mark.parametrize("dof", [0.5, 1, 7])
@pytest.mark.parametrize("origin", [0, 1e8])
def test_student_t_is_equation_4_1(dof, origin):
    rng = np.random.default_rng(0)
    X, centres = rng.normal(origin, size=(6, 3)), rng.normal(origin, size=(4, 3))
    kernel = np.array([[(1 + math.dist(x, centre) ** 2 / dof) ** (-(dof + 1) / 2) for centre in centres] for x in X])
    np.testing.assert_allclose(student_t(X, centres, dof), kernel / kernel.sum(axis=1, keepdims=True))


def test_the_logarithm_survives_underflow():
    np.testing.assert_allclose(log_student_t([[0]], [[0], [1000]], dof=1000), [[0, -500.5 * math.log(1001)]])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([[0, 1]], [[0]]), "X has 2 columns and centres has 1"),
        (([[0, np.nan]], [[0, 0]]), "X has NaN in row 0, column 1"),
        (([[0]], [[np.inf]]), "centres has inf in row 0"),
        (([[0]], [[0]], 0), "dof.*not 0"),
        (([[0]], [[0]], np.inf), "dof.*not inf"),
        (([[0]], [[0]], "best"), "dof.*'auto'.*'best'"),
        ((sparse.csr_array([[0, 0], [0, np.nan]]), [[0, 0]]), "X has NaN in row 1, column 1"),
        (([[1e200]], [[0]]), "row 0 of X is too far"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(ValueError, match=words):
        student_t(*arguments)


@pytest.mark.parametrize("form", FORMS)
def test_distances(form):
    X, centres = form([[3, 4], [0, 0]]), [[0, 0], [3, 0]]
    assert scores.distances(X, centres).tolist() == [[5, 4], [0, 3]]
    assert scores.distances(X, centres, squared=True).tolist() == [[25, 16], [0, 9]]


@pytest.mark.parametrize("dof", [1, 3, 30])
def test_the_automatic_t_is_the_one_that_made_the_data(dof):
    X = 7 * stats.t.ppf((np.arange(2000) + 0.5) / 2000, dof)[:, None]
    assert scores.fit_student_t(X, [[0]]) == pytest.approx((dof, 7), rel=0.01)


@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_the_automatic_t_is_a_t_posterior_in_any_unit(unit):
    centres = BLOBS[:3]  # points that sit on a centre must not shrink the scale to nothing
    dof, scale = scores.fit_student_t(BLOBS[3:], centres)
    density = stats.t.pdf(cdist(BLOBS, centres), dof, scale=scale)
    np.testing.assert_allclose(student_t(BLOBS * unit, centres * unit, "auto"), density / density.sum(1, keepdims=True))


def test_the_automatic_t_without_any_spread():
    assert student_t([[0], [5]], [[0], [5]], "auto").argmax(axis=1).tolist() == [0, 1]
    assert student_t([[1]], [[1], [1]], "auto").tolist() == [[0.5, 0.5]]


def test_classifier_outputs():
    np.testing.assert_allclose(scores.from_logits([[900, 900 + math.log(3), -np.inf]]), [[0.25, 0.75, 0]])
    np.testing.assert_allclose(scores.from_probabilities([[0.33, 0.66, 0]]), [[1 / 3, 2 / 3, 0]])


def test_hard_labels_make_refine_change_the_fewest():
    P = scores.from_labels([0, 1, 1, -1], n_clusters=4)
    assert P.tolist() == [[1, 0, 0, 0], [0, 1, 0, 0], [0, 1, 0, 0], [0.25] * 4]
    assert kc.refine(kc.Together(0, [1, 2, 3]), cost=1 - P).labels.tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize("form", FORMS)
def test_connectivity_is_equation_4_3(form):
    rng = np.random.default_rng(0)
    edges, labels = 1e-30 * rng.random((300, 300)) * (1 - np.eye(300)), rng.integers(-1, 3, 300)
    edges[7] = 0
    expected = np.column_stack([edges[:, labels == h].sum(axis=1) for h in range(3)])
    expected[7] = 1
    P = scores.connectivity(form(edges + np.eye(300)), labels)
    np.testing.assert_allclose(P, expected / expected.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
@pytest.mark.parametrize("form", FORMS)
def test_fuzzy_borders_by_hand(form, metric):
    X = np.array([[0], [1], [2], [7.5], [4], [8], [20], [4.5]])
    table = form(cdist(X, X) if metric == "precomputed" else X)
    P = fuzzy_borders(table, [0, 0, 0, 1, 0, 1, 1, -1], [0, 1, 2, 3], eps_min=1, eps_max=4, metric=metric)
    # The point at 4 has memberships 0, 1/3 and 2/3 of the first cluster's cores, and 1/6 of the second's.
    np.testing.assert_allclose(P, [[1, 0]] * 3 + [[0, 1], [2 / 3, 1 / 3], [0, 1], [0.5, 0.5], [0.5, 0.5]])


def test_fuzzy_borders_with_one_radius_are_crisp_and_count_duplicates():
    P = fuzzy_borders([[0], [4], [0], [2]], [0, 1, 0, 0], np.arange(4) < 2, eps_min=2, eps_max=2)
    assert P.tolist() == [[1, 0], [0, 1], [1, 0], [0.5, 0.5]]


def borders(labels=(0, 0), core=(0,), **settings):
    return fuzzy_borders([[0], [1]], labels, core, **{"eps_min": 1, "eps_max": 2} | settings)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: student_t([[0]], [[0]], "auto", scale=2), "leave out scale=2"),
        (lambda: student_t([[0]], [[0]], scale=0), "scale.*not 0"),
        (lambda: scores.from_probabilities([[2, -1]]), "row 0, column 1.*from_logits"),
        (lambda: scores.from_probabilities([[1, 0], [1, 1]]), "row 1 .* sums to 2"),
        (lambda: scores.from_logits([[0, np.inf]]), "inf in row 0, column 1"),
        (lambda: scores.from_logits([[0, 0], [-np.inf, -np.inf]]), "-inf in row 1"),
        (lambda: scores.from_labels([0, 2], 2), "2 in row 1, but n_clusters is 2"),
        (lambda: scores.from_labels([-1]), "give n_clusters"),
        (lambda: scores.from_labels([0.5]), "not 0.5"),
        (lambda: scores.connectivity([[0, 1]], [0]), r"shape \(1, 2\)"),
        (lambda: scores.connectivity(-sparse.eye(2), [0, 1]), "-1.0 in row 0, column 0"),
        (lambda: scores.connectivity(np.eye(2), [0]), "each of the 2 points"),
        (lambda: borders(eps_min=3), "at least eps_min=3, not 2"),
        (lambda: borders(core=[2]), "core names row 2"),
        (lambda: borders(core=[]), "core is empty"),
        (lambda: borders(core=[True]), "as a mask"),
        (lambda: borders(labels=[-1, 0]), "row 0 is in core but labelled -1"),
        (lambda: borders(metric="precomputed"), "a row and a column for each point"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def assert_agrees(P, labels):
    assert P.shape == (len(labels), labels.max() + 1) and P.min() >= 0
    np.testing.assert_allclose(P.sum(axis=1), 1)
    assert np.array_equal(P.argmax(axis=1)[labels >= 0], labels[labels >= 0])
    np.testing.assert_allclose(P[labels < 0], 1 / P.shape[1])


def named(X):
    return pd.DataFrame(X, columns=["a", "b"])


ANY_INPUT = [
    cluster.KMeans(3, random_state=0),
    cluster.MiniBatchKMeans(3, random_state=0),
    cluster.BisectingKMeans(5, random_state=0),
    cluster.SpectralClustering(5, random_state=0),
    cluster.SpectralClustering(3, affinity="nearest_neighbors", random_state=0),
    cluster.DBSCAN(0.8),
    cluster.DBSCAN(0.9, metric="minkowski", p=1),
    make_pipeline(StandardScaler(with_mean=False), cluster.DBSCAN(0.4)),
    make_pipeline("passthrough", cluster.KMeans(3, random_state=0)),
]
DENSE_INPUT = [
    GaussianMixture(3, random_state=0),
    cluster.AgglomerativeClustering(4),
    cluster.AgglomerativeClustering(3, metric="cosine", linkage="average"),
    cluster.HDBSCAN(copy=True),
]


@pytest.mark.parametrize(
    ("estimator", "form"),
    [*((e, named) for e in ANY_INPUT + DENSE_INPUT), *((e, sparse.csr_matrix) for e in ANY_INPUT)],
    ids=lambda value: getattr(value, "__name__", type(value).__name__),
)
def test_scikit_learns_estimators_keep_their_labels(estimator, form):
    labels = estimator.fit_predict(form(BLOBS))
    assert labels.max() > 0
    assert_agrees(from_estimator(estimator, form(BLOBS)), labels)


def test_each_estimator_gets_its_formula():
    kmeans, mixture = cluster.KMeans(3, random_state=0).fit(BLOBS), GaussianMixture(3, random_state=0).fit(BLOBS)
    for X in (BLOBS[::-1], BLOBS[:1]):
        np.testing.assert_allclose(from_estimator(kmeans, X, dof=2), student_t(X, kmeans.cluster_centers_, 2))
        np.testing.assert_allclose(from_estimator(mixture, X), mixture.predict_proba(X))
    spectral = cluster.SpectralClustering(3, random_state=0).fit(BLOBS)
    formula = scores.connectivity(spectral.affinity_matrix_, spectral.labels_)
    kept = formula.argmax(axis=1) == spectral.labels_
    np.testing.assert_allclose(from_estimator(spectral, BLOBS)[kept], formula[kept])
    # The means are 1 and 4, and cluster 1 has no member.
    P = from_estimator(SimpleNamespace(labels_=[0, 0, 2, -1]), [[0], [2], [4], [50]], dof=1)
    np.testing.assert_allclose(P, [[17 / 19, 0, 2 / 19], [5 / 7, 0, 2 / 7], [1 / 11, 0, 10 / 11], [1 / 3] * 3])


def test_a_dbscan_border_between_two_clusters():
    X = np.array([[-0.6], [-0.5], [0], [0.6], [1.5], [1.8], [1.9], [2], [9]])
    fitted = cluster.DBSCAN(1.0, min_samples=4).fit(X)
    assert fitted.labels_.tolist() == [0, 0, 0, 0, 1, 1, 1, 1, -1] and 3 not in fitted.core_sample_indices_
    np.testing.assert_allclose(from_estimator(fitted, X)[[0, 3, 8]], [[1, 0], [0.8, 0.2], [0.5, 0.5]])


def test_precomputed_distances():
    expected = from_estimator(cluster.DBSCAN(0.8).fit(BLOBS), BLOBS)
    for table in (cdist(BLOBS, BLOBS), radius_neighbors_graph(BLOBS, 0.8, mode="distance")):
        fitted = cluster.DBSCAN(0.8, metric="precomputed").fit(table)
        np.testing.assert_allclose(from_estimator(fitted, table), expected)
    table = [[0, 2, 5], [2, 0, 3], [5, 3, 0]]
    fitted = cluster.AgglomerativeClustering(metric="precomputed", linkage="average").fit(table)
    assert from_estimator(fitted, table, dof=1)[0, fitted.labels_[0]] == pytest.approx((1 / 2) / (1 / 2 + 1 / 26))


def test_a_label_that_the_formula_misses_is_put_just_ahead():
    fitted, X = SimpleNamespace(cluster_centers_=[[0], [2]], labels_=[0, 0, 1, 1]), [[0], [2], [2], [1]]
    ahead, behind = 1.01 / 2.01, 1 / 2.01
    expected = [[5 / 6, 1 / 6], [ahead, behind], [1 / 6, 5 / 6], [behind, ahead]]
    np.testing.assert_allclose(from_estimator(fitted, X, dof=1), expected)
    np.testing.assert_allclose(from_estimator(fitted, X, dof=1, new_rows=True), student_t(X, [[0], [2]]))


def test_reordered_rows_are_refused_but_labels_that_the_formula_often_misses_are_kept():
    rng, centres = np.random.default_rng(0), np.arange(10.0)[:, None]
    labels = np.arange(1000) % 10
    fitted, X = SimpleNamespace(cluster_centers_=centres, labels_=labels), centres[labels] + rng.normal(size=(1000, 1))
    assert (student_t(X, centres).argmax(axis=1) != labels).mean() > 0.5
    assert from_estimator(fitted, X).argmax(axis=1).tolist() == labels.tolist()
    with pytest.raises(ValueError, match=r"of 1000 rows.*in their order.*new_rows=True"):
        from_estimator(fitted, rng.permutation(X))


@pytest.mark.parametrize("name", ["COPKMeans", "IDECLK"])
def test_labels_that_constraints_forced_are_kept(name):
    deep = dict(enforce=True, hidden_layers=[16], layer_epochs=0, pretrain_epochs=2, max_epochs=0, n_init=1)
    fitted = getattr(kc, name)(3, random_state=0, **(deep if name == "IDECLK" else {}))
    labels = fitted.fit_predict(BLOBS, constraints=kc.Together(0, np.arange(1, 10)))
    assert (labels != fitted.predict(BLOBS)).any()
    assert_agrees(from_estimator(fitted, BLOBS), labels)
    assert np.array_equal(from_estimator(fitted, BLOBS[:50]).argmax(axis=1), fitted.predict(BLOBS[:50]))


@pytest.mark.parametrize(
    ("estimator", "X", "words"),
    [
        (cluster.KMeans(3), np.ones((90, 3)), "X has 3 columns, but KMeans was fitted on 2"),
        (cluster.KMeans(3), named(BLOBS)[["b", "a"]], "column 0 of X is 'b'"),
        (cluster.AgglomerativeClustering(3), BLOBS[:5], "only the 90 rows .* not 5 rows"),
        (cluster.DBSCAN(0.8), BLOBS[::-1], "not the row that DBSCAN was fitted on"),
        (cluster.DBSCAN(1e-6), BLOBS, "only noise"),
    ],
)
def test_the_wrong_x_is_refused(estimator, X, words):
    with pytest.raises(ValueError, match=words):
        from_estimator(estimator.fit(named(BLOBS)), X)


@pytest.mark.parametrize(
    ("fitted", "error", "words"),
    [
        (GaussianMixture(), ValueError, "unfitted GaussianMixture"),
        (make_pipeline(StandardScaler(), cluster.DBSCAN()), ValueError, "unfitted Pipeline"),
        (cluster.KMeans, TypeError, "the class KMeans"),
        (np.zeros(90), TypeError, "not a ndarray.*from_labels"),
    ],
)
def test_what_is_no_fitted_clustering_is_refused(fitted, error, words):
    with pytest.raises(error, match=words):
        from_estimator(fitted, BLOBS)


def test_nothing_is_n_by_n_and_sparse_data_stays_sparse():
    n = 4000
    identity, labels = sparse.eye_array(n, format="csr"), np.arange(n) % 2
    tracemalloc.start()
    from_estimator(SimpleNamespace(labels_=labels), identity)
    scores.connectivity(identity, labels)
    fuzzy_borders(np.arange(n)[:, None], labels, np.arange(n) % 3 == 0, eps_min=1, eps_max=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * n / 2
