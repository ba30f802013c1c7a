"""A saved model holds no training row, nor a projection of one."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from estimators import NAMES, quick
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import knowclust as kc
from knowclust.cli import main
from knowclust.methods.ensemble import classifiers
from knowclust.methods.prototypes import prototype_groups

pytestmark = pytest.mark.filterwarnings("ignore:.*clusters empty")

N, RATIO = 151, 1 / np.pi
X = np.random.default_rng(0).uniform(-1, 1, (N, 3))
X[2] = X[0] + RATIO * (X[1] - X[0])  # any projection keeps three rows on a line, in this ratio
CLASSES = (X[:, 0] > 0) ^ (X[:, 1] > 0)
X = X * [900, 700, 800] + 5000
A, B = np.random.default_rng(1).permutation(2 * N).reshape(2, -1) % N
A, B = A[A != B], B[A != B]
SAME = CLASSES[A] == CLASSES[B]
PAIRS = [kc.Together(A[SAME], B[SAME]), kc.Apart(A[~SAME], B[~SAME])]
OUTLIER = np.vstack([X[:-1], [61234.567, 72345.678, 83456.789]])


def contents(path):
    """Every array in the file, and every number in it."""
    with zipfile.ZipFile(path) as archive:
        arrays = [np.load(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")]
        text = json.dumps(json.loads(archive.read("model.json")))
    arrays = [array for array in arrays if array.dtype.kind in "fi"]
    written = np.array(re.findall(r"-?\d+\.\d+(?:e[-+]?\d+)?", text), float)
    return arrays, np.concatenate([written, *map(np.ravel, arrays)])


def has_the_line(table):
    if len(table) < 3 or not (varies := np.ptp(table, axis=0) > 0).any():
        return False
    table = table[:, varies][:, :4].astype(float)
    table = (table - table.mean(axis=0)) / np.ptp(table, axis=0)
    if np.linalg.matrix_rank(table, tol=1e-3) < 2:  # on one line, some three points have any ratio
        return False
    first, second = np.nonzero(cdist(table, table) > 0.05)
    return bool((KDTree(table).query(table[first] + RATIO * (table[second] - table[first]))[0] < 1e-6).any())


def assert_no_rows(path, *forms):
    """`forms` are the training rows as they were given, and as the model sees them."""
    arrays, numbers = contents(path)
    assert not [array.shape for array in arrays if len(forms[0]) in array.shape and array.dtype.kind == "f"]
    assert not [array.shape for array in arrays if array.ndim == 2 and len(array) <= N and has_the_line(array)]
    known = KDTree(numbers[np.isfinite(numbers), None])
    for rows in map(np.asarray, forms):
        gaps = known.query(rows.reshape(-1, 1))[0].reshape(rows.shape)
        assert not (gaps <= 3e-7 * np.abs(rows)).all(axis=1).any()


@pytest.mark.parametrize("rows", [X, OUTLIER], ids=["plain", "with an outlier"])
@pytest.mark.parametrize("name", [*NAMES, "AutoClusterer", "MixedGroups", "TableEncoder"])
def test_the_file_holds_no_row(name, rows, tmp_path):
    table = pd.DataFrame(rows, columns=["salary", "bonus", "debt"])
    if name == "TableEncoder":
        model = kc.TableEncoder().fit(table)
    elif name in NAMES:
        model = quick(name, n_clusters=2)
        model.fit(table, constraints=[] if name == "COPKMeans" else list(filter(model._can_use, PAIRS)))
    else:
        model = getattr(kc, name)(2, random_state=0).fit(table, constraints=PAIRS if name == "AutoClusterer" else None)
    kc.save(model, tmp_path / "model")
    seen = [getattr(model, method)(table) for method in ("encode", "transform") if hasattr(model, method)]
    assert_no_rows(tmp_path / "model", rows, *seen)


def test_dates_places_and_texts_are_not_saved_either(tmp_path):
    rng = np.random.default_rng(0)
    words = rng.choice(["late", "parcel", "invoice", "wrong", "refund", "lost", "broken"], (N, 4))
    table = pd.DataFrame(
        {
            "born": pd.Timestamp("1970-01-01") + pd.to_timedelta(rng.permutation(9000)[:N], "D"),
            "lat": X[:, 0] / 100,
            "lon": X[:, 1] / 100,
            "note": [f"{' '.join(row)} secret{number}" for number, row in enumerate(words)],
        }
    )
    encoder = kc.TableEncoder(text="note", location=("lat", "lon")).fit(table)
    kc.save(encoder, tmp_path / "model")
    assert_no_rows(tmp_path / "model", table[["lat", "lon"]], encoder.transform(table))
    content = (tmp_path / "model").read_bytes()
    assert "born" in encoder.columns_ and b"parcel" in content
    assert not [text for text in ["secret", *table["born"].astype(str)] if text.encode() in content]


def test_the_search_finds_a_projection_of_some_rows(tmp_path):
    model = kc.ConstrainedKMeans(2).fit(X)
    kc.save(model, tmp_path / "model", notes={"some": (X[40::-1] @ [[1, 2], [3, 5], [7, -1]] - 9).astype(np.float32)})
    with pytest.raises(AssertionError):
        assert_no_rows(tmp_path / "model", X)


def test_the_command_saves_no_salary(tmp_path):
    staff, model = Path(__file__).parents[1] / "cases" / "staff.csv", tmp_path / "model"
    assert main(["fit", str(staff), "-k", "2", "--save", str(model), "-o", str(tmp_path / "labels.csv")]) == 0
    table, loaded = pd.read_csv(staff), kc.load(model)
    assert_no_rows(model, table[["salary", "age"]], loaded.encode(table))
    assert (loaded.predict(table) == loaded.labels_).mean() > 0.98


def test_each_leaf_of_a_saved_tree_holds_five_rows():
    model = kc.PairEnsemble(2, random_state=0).fit(X, constraints=PAIRS)
    [forest] = [own["model"] for own in model.models_ if own["model"]["kind"] == "forest"]
    seen = classifiers.features(X, model.spaces_["scaled"])
    for root in forest["roots"][:, None]:
        numbered = forest | {"roots": root, "values": np.arange(len(forest["values"]))[:, None]}
        assert np.unique(classifiers.scores(seen, numbered), return_counts=True)[1].min() >= 5


@pytest.mark.parametrize("sizes", [[40, 23], [30, 1, 2, 9], [5, 5], [4, 11]])
@pytest.mark.parametrize("copies", [1, 3, 7])
def test_a_prototype_averages_five_rows(sizes, copies):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    points = np.random.default_rng(0).normal(size=(len(labels), 2))[np.arange(len(labels)) // copies]
    groups = prototype_groups(points, labels, 0)
    assert np.bincount(groups).min() >= 5
    if min(sizes) >= 5:
        assert len(set(zip(groups, labels, strict=True))) == groups.max() + 1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_lone_row_keeps_its_cluster_but_cannot_be_worked_out_from_the_mean(form, tmp_path):
    model = kc.ConstrainedKMeans(2, random_state=0).fit(form(OUTLIER))
    model._renumber(np.array([1, 0]))
    kc.save(model, tmp_path / "model")
    loaded, lone = kc.load(tmp_path / "model"), model.labels_[-1]
    assert np.allclose(model.cluster_centers_[lone], OUTLIER[-1])
    assert np.array_equal(loaded.predict(OUTLIER), model.labels_)
    assert np.allclose([5, N - 5] @ loaded.cluster_centers_[[lone, 1 - lone]], OUTLIER.sum(axis=0))


def test_an_empty_cluster_does_not_keep_the_row_that_it_started_from(tmp_path):
    model = kc.ConstrainedKMeans(3, init=X[:3]).fit(X, constraints=kc.Size(max=[N, N, 0]))
    kc.save(model, tmp_path / "model")
    assert_no_rows(tmp_path / "model", X)


def test_too_few_rows_to_average_are_refused(tmp_path):
    model = kc.ConstrainedKMeans(3).fit(X[:4])
    with pytest.raises(ValueError, match="4 rows are in 3 clusters"):
        kc.save(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())
    kc.save(model.fit(X), tmp_path / "model")
    assert np.array_equal(kc.load(tmp_path / "model").cluster_centers_, model.cluster_centers_)


def test_sparse_rows_with_the_same_values_in_other_places_are_other_rows():
    classes = np.arange(30) % 2
    rows, swapped = (sparse.csr_array(np.eye(2)[labels]) for labels in (classes, 1 - classes))
    first = kc.AutoClusterer(2, method="ConstrainedKMeans", random_state=0).fit(rows)
    later = kc.AutoClusterer(2, method="ConstrainedKMeans", init=first, random_state=0)
    assert np.array_equal(later.fit(swapped).labels_, 1 - first.labels_)
    assert first._was_fitted_on(sparse.coo_matrix(rows))
