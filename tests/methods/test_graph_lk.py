"""GraphLK and its parts. What every estimator must do is in test_common.py."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import linalg, sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_circles
from sklearn.exceptions import NotFittedError

import knowclust as kc
from knowclust.methods import diffusion, graph_lk, neighbours
from knowclust.metrics import accuracy

pytestmark = pytest.mark.filterwarnings("ignore:.*clusters empty")

# Four blobs at a square's corners make two clusters in three ways, and only knowledge can tell which is meant.
CORNERS, CORNER = make_blobs(240, centers=[[0, 0], [0, 8], [8, 0], [8, 8]], random_state=0)
SPLITS = {"columns": CORNER // 2, "rows": CORNER % 2}


def fit(X, constraints=None, n_clusters=2, **settings):
    return kc.GraphLK(n_clusters, **{"random_state": 0} | settings).fit(X, constraints=constraints)


def pairs(truth, count, wrong=0.0):
    rng = np.random.default_rng(1)
    a = rng.integers(len(truth), size=count)
    b = (a + rng.integers(1, len(truth), size=count)) % len(truth)
    same = (truth[a] == truth[b]) ^ (np.arange(count) < wrong * count)
    return [kc.Together(a[same], b[same]), kc.Apart(a[~same], b[~same])]


def triplets(truth):
    ones, zeros = np.flatnonzero(truth), np.flatnonzero(truth == 0)
    return kc.Triplet(ones[:40], ones[40:80], zeros[:40])


KNOWLEDGE = {
    "pairs": lambda truth: pairs(truth, 60),
    "a tenth wrong": lambda truth: pairs(truth, 150, wrong=0.1),
    "triplets": triplets,
    "a formula": lambda truth: pairs(truth, 120)[0].take(np.arange(40)) & pairs(truth, 120)[1].take(np.arange(40)),
    "outweighed": lambda truth: [
        *(kc.Soft(right, 2) for right in pairs(truth, 50)),
        *(kc.Soft(wrong, 0.01) for wrong in pairs((CORNER // 2 + CORNER % 2 - truth), 200)),
    ],
}


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("kind", KNOWLEDGE)
def test_knowledge_chooses_among_equally_good_clusterings(kind, split):
    assert accuracy(SPLITS[split], fit(CORNERS, KNOWLEDGE[kind](SPLITS[split])).labels_) > 0.98


@pytest.mark.parametrize("numbers", [[2, 0, 3, 1], [1, 3, 0, 2]])
def test_in_gives_the_clusters_their_numbers(numbers):
    examples = [kc.In(np.flatnonzero(corner == CORNER)[0], clusters=[number]) for corner, number in enumerate(numbers)]
    assert (fit(CORNERS, examples, 4).labels_ == np.array(numbers)[CORNER]).mean() > 0.98


@pytest.mark.parametrize("sizes", [[60, 240], [240, 60]])
def test_sizes_are_learned(sizes):
    line = np.random.default_rng(0).uniform(size=(300, 1))
    assert np.abs(np.bincount(fit(line, kc.Size(exact=sizes)).labels_) - sizes).max() <= 15


@pytest.mark.parametrize("split", SPLITS)
def test_a_share_is_learned(split):
    share = kc.Share(SPLITS[split] == 1, min=0.4, max=0.6)
    assert kc.check(share, fit(CORNERS, share).labels_)


def test_enforce_meets_what_learning_outvotes():
    odd_one = kc.Apart(*np.flatnonzero(CORNER == 0)[:2])
    knowledge = [odd_one, kc.Size(min=50)]
    assert not kc.check(knowledge, fit(CORNERS, knowledge, 4).labels_)
    assert kc.check(knowledge, fit(CORNERS, knowledge, 4, enforce=True).labels_)


def test_pairs_overrule_the_preference_for_equal_sizes():
    X, truth = make_blobs([400, 60, 40], centers=[[0, 0], [0, 8], [8, 0]], random_state=0)
    assert accuracy(truth, fit(X, pairs(truth, 150), 3).labels_) > 0.98


def test_rings_are_found_without_constraints_and_new_rows_join_them():
    X, truth = make_circles(700, noise=0.04, factor=0.4, random_state=0)
    model = fit(X[:500])
    assert np.array_equal(model.predict(X[:500]), model.labels_)
    assert accuracy(truth, np.concatenate([model.labels_, model.predict(X[500:])])) > 0.99


def test_wide_sparse_text_is_clustered_by_topic_and_not_by_length():
    rng = np.random.default_rng(0)
    topics, truth = rng.dirichlet(np.full(1500, 0.05), size=3), np.arange(240) % 3
    counts = sparse.csr_array([rng.multinomial(rng.choice([30, 1000]), topics[topic]) for topic in truth])
    model = fit(counts[:180], n_clusters=3)
    assert accuracy(truth, np.concatenate([model.labels_, model.predict(counts[180:])])) > 0.98
    assert np.isfinite(model.predict_proba(sparse.csr_array((1, 1500)))).all()


def test_a_column_in_large_units_does_not_drown_the_rest():
    noise = np.random.default_rng(0).uniform(0, 1e6, size=len(CORNERS))
    table = np.column_stack([CORNERS, noise])
    assert accuracy(CORNER, fit(table, n_clusters=4).labels_) > 0.95
    assert accuracy(CORNER, fit(table, n_clusters=4, scale="none").labels_) < 0.5


def test_duplicates_share_a_cluster():
    labels = fit(CORNERS[:80].repeat(15, axis=0), n_clusters=4).labels_.reshape(80, 15)
    assert (labels == labels[:, :1]).all()
    assert accuracy(CORNER[:80], labels[:, 0]) == 1


def test_identical_rows_make_one_cluster():
    with pytest.warns(UserWarning, match="1 of 2 clusters empty"):
        model = fit(np.ones((9, 3)))
    assert np.isfinite(model.predict_proba([[1, 1, 1], [5, 0, 2]])).all()


def test_init_lends_its_graph_and_its_time(tmp_path):
    first, knowledge = fit(CORNERS), pairs(SPLITS["rows"], 40)
    kc.save(first, tmp_path / "first")
    model = clone(kc.GraphLK(2, init=kc.load(tmp_path / "first"), n_neighbors=3, random_state=0))
    assert np.array_equal(model.fit(CORNERS, constraints=knowledge).coef_, fit(CORNERS, knowledge).coef_)
    assert model.pretrain_seconds_ == first.pretrain_seconds_
    for other_rows in (CORNERS[::-1], CORNERS[1:]):
        with pytest.raises(ValueError, match="other rows"):
            model.fit(other_rows)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"init": kc.GraphLK()}, NotFittedError, "init must be fitted"),
        ({"init": "k-means++"}, TypeError, "init must be a fitted GraphLK"),
        ({"n_neighbors": 0}, ValueError, "n_neighbors"),
        ({"scale": "unit"}, ValueError, "scale"),
        ({"constraints": kc.Size(min=200)}, ValueError, "240"),
    ],
)
def test_bad_settings_are_named(settings, error, message):
    with pytest.raises(error, match=message):
        fit(CORNERS, **settings)


def test_a_fit_needs_no_gradient_mode_from_its_caller():
    with torch.no_grad():
        assert accuracy(CORNER, fit(CORNERS, n_clusters=4).labels_) > 0.98


def test_heads_side_by_side_score_as_they_do_alone():
    knowledge = [*pairs(CORNER, 1100), kc.Soft(kc.Together(0, 1) | kc.In(2, clusters=[1]), 3)]
    rng = np.random.default_rng(0)
    features, weights = (torch.tensor(rng.normal(size=shape), dtype=torch.float32) for shape in [(240, 5), (3, 4, 5)])
    found = graph_lk.HeadTrainer(features, np.arange(240)[:, None], knowledge, 4, rng).log_likelihoods(weights)
    for head, own in zip(weights, found.T, strict=True):
        scores = kc.SemanticLoss(knowledge, 4).log_scores((features @ head.T).softmax(dim=1)).exp()
        expected = (graph_lk.LEAST_DOUBT * (1 - scores) + (1 - graph_lk.LEAST_DOUBT) * scores).log()
        expected[-1] *= 3
        assert torch.allclose(own, expected, atol=1e-5)


@pytest.mark.parametrize(("exact_up_to", "recall"), [(10_000, 1), (100, 0.97)])
def test_neighbours_against_all_distances(monkeypatch, exact_up_to, recall):
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", exact_up_to)
    X = np.random.default_rng(0).normal(size=(1500, 5))
    found, distances = neighbours.nearest_neighbours(X, 6, seed=0)
    table = cdist(X, X)
    assert (found == table.argsort(axis=1)[:, 1:7]).mean() >= recall
    assert np.allclose(distances, np.take_along_axis(table, found, axis=1), atol=1e-4)


@pytest.mark.parametrize("exact_up_to", [10_000, 100])
def test_lists_are_full_and_without_the_row_itself(monkeypatch, exact_up_to):
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", exact_up_to)
    for X, k in [(np.zeros((200, 2)), 4), (CORNERS, 1000)]:
        found, _ = neighbours.nearest_neighbours(X, k, seed=0)
        assert found.shape == (len(X), min(k, len(X) - 1))
        assert found.min() >= 0
        assert (found != np.arange(len(X))[:, None]).all()


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_faiss_is_not_loaded_where_it_clashes_with_torch(monkeypatch, platform):
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 100)
    monkeypatch.setattr(neighbours, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setitem(sys.modules, "faiss", None)
    found, _ = neighbours.nearest_neighbours(CORNERS, 6, seed=0)
    assert np.array_equal(found, cdist(CORNERS, CORNERS).argsort(axis=1)[:, 1:7])


def test_iteration_finds_every_piece_of_a_graph_and_the_dense_eigenvalues():
    X, piece = make_blobs(1200, 4, centers=7, center_box=(-200, 200), random_state=0)
    found, distances = neighbours.nearest_neighbours(X, 8, seed=0)
    directed = diffusion.edges(found, diffusion.edge_weights(distances), len(X))
    values, modes = diffusion.slow_modes(directed, 30, seed=0)
    graph = (directed + directed.T).toarray().astype(float)
    assert np.allclose(values, linalg.eigvalsh(graph, np.diag(graph.sum(axis=1)))[::-1][:30], atol=3e-3)
    assert np.linalg.lstsq(modes[:, :7], np.eye(7)[piece])[1].max() < 1e-2
