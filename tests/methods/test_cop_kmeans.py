import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans

import knowclust as kc


class Scripted(kc.COPKMeans):
    """Starts from the first rows, so that an oracle can start there too."""

    def _seed_centres(self, X, generator):
        return X[: self.n_clusters].copy()


def wagstaff(X, k, together, apart, order, n_iter):
    """The published algorithm, point by point, on n x n tables of the closed pairs."""
    linked, barred = np.eye(len(X), dtype=bool), np.zeros((len(X), len(X)), bool)
    linked[tuple(together.T)], barred[tuple(apart.T)] = True, True
    linked = np.linalg.matrix_power(linked | linked.T, len(X))
    barred = linked @ (barred | barred.T) @ linked
    centres = X[:k].copy()
    for _ in range(n_iter):
        labels = np.full(len(X), -1)
        for i in order:
            ranked = np.linalg.norm(centres - X[i], axis=1).argsort()
            open_to = [h for h in ranked if set(labels[linked[i]]) <= {-1, h} and h not in labels[barred[i]]]
            if not open_to:
                return None
            labels[i] = open_to[0]
        for h in set(labels):
            centres[h] = X[labels == h].mean(axis=0)
    return labels


@pytest.mark.filterwarnings("ignore:.*clusters empty")
def test_it_is_wagstaffs_algorithm_dead_ends_included():
    outcomes = set()
    for seed in range(30):
        generator = np.random.default_rng(100 + seed)
        X, y, drawn = (
            generator.normal(size=(20, 2)),
            generator.integers(3, size=20),
            generator.integers(20, size=(20, 2)),
        )
        same = y[drawn[:, 0]] == y[drawn[:, 1]]
        knowledge = [kc.Together(*drawn[same].T), kc.Apart(*drawn[~same].T)]
        model = Scripted(3, max_iter=2, n_restarts=0, random_state=seed)
        expected = wagstaff(X, 3, drawn[same], drawn[~same], np.random.default_rng(seed).permutation(20), 2)
        outcomes.add(expected is None)
        if expected is None:
            with pytest.raises(kc.DeadEndError):
                model.fit(X, constraints=knowledge)
        else:
            assert np.array_equal(model.fit_predict(X, constraints=knowledge), expected)
    assert outcomes == {True, False}


def test_without_constraints_it_is_lloyd():
    X = np.random.default_rng(0).normal(size=(200, 3))
    ours, theirs = Scripted(4).fit(X), KMeans(4, init=X[:4], tol=0).fit(X)
    assert np.array_equal(ours.labels_, theirs.labels_) and ours.n_iter_ == theirs.n_iter_
    assert ours.inertia_ == pytest.approx(theirs.inertia_)
    assert ours.transform(X) == pytest.approx(theirs.transform(X))
    assert np.array_equal(ours.predict(X[:7] + 1), theirs.predict(X[:7] + 1))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: X + 1e9])
def test_pairs_hold_and_the_form_of_the_data_does_not_matter(blobs, form):
    a, b = np.arange(20).reshape(2, -1)
    knowledge = [kc.Together(a[:5], b[:5]), kc.Apart(a[5:], b[5:])]
    plain, model = (kc.COPKMeans(3, random_state=0).fit(X, constraints=knowledge) for X in (blobs[0], form(blobs[0])))
    labels = model.labels_
    assert (labels[a] == labels[b]).tolist() == [True] * 5 + [False] * 5
    assert np.array_equal(labels, plain.labels_)
    means = np.array([blobs[0][labels == h].mean(axis=0) for h in range(3)])
    assert model.inertia_ == pytest.approx(np.square(blobs[0] - means[labels]).sum())


def test_a_new_start_gets_past_a_dead_end():
    X, knowledge, stuck = [[0], [10], [5]], kc.Apart([0, 1], 2), 0
    for seed in range(12):
        try:
            kc.COPKMeans(2, n_restarts=0, random_state=seed).fit(X, constraints=knowledge)
        except kc.DeadEndError:
            stuck += 1
        labels = kc.COPKMeans(2, random_state=seed).fit_predict(X, constraints=knowledge)
        assert labels[0] == labels[1] != labels[2]
    assert stuck


def test_giving_up_claims_no_proof_and_leaves_no_model(blobs):
    model = kc.COPKMeans(3, random_state=0).fit(blobs[0])
    with pytest.raises(kc.DeadEndError, match=r"gave up after 11 starts.*may still exist.*ConstrainedKMeans"):
        model.fit(blobs[0], constraints=[kc.Apart(*pair) for pair in combinations(range(4), 2)])
    assert not hasattr(model, "labels_")


def test_a_contradiction_is_proven_with_its_chain(blobs):
    knowledge = [kc.Together([4, 9, 1, 7], [7, 7, 2, 8]), kc.Apart([1, 4], [4, 9])]
    with pytest.raises(kc.InfeasibleError, match="rows 4 and 9 must be apart, but 4-7 and 7-9 join them") as caught:
        kc.COPKMeans(3).fit(blobs[0], constraints=knowledge)
    assert caught.value.conflict == [kc.Together(4, 7), kc.Together(9, 7), kc.Apart(4, 9)]


@pytest.mark.parametrize(
    ("settings", "knowledge", "message"),
    [
        ({"max_iter": 0}, None, "max_iter"),
        ({"n_restarts": -1}, None, "n_restarts"),
        ({}, kc.Together(0, 60), "row 60"),
        ({}, kc.Soft(kc.Apart(0, 1)), r"not Soft\(Apart\). ConstrainedKMeans"),
    ],
)
def test_bad_input_is_named(blobs, settings, knowledge, message):
    with pytest.raises(ValueError, match=message):
        kc.COPKMeans(3, **settings).fit(blobs[0], constraints=knowledge)


def test_coincident_points_give_labels_and_a_warning():
    with pytest.warns(UserWarning, match="1 of 3 clusters empty"):
        model = kc.COPKMeans(3).fit(np.ones((5, 2)), constraints=kc.Apart(0, 1))
    assert model.labels_[0] != model.labels_[1] and model.inertia_ == 0


def test_it_loads_no_torch():
    script = "import sys, knowclust; knowclust.COPKMeans(1).fit([[0.0]]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
