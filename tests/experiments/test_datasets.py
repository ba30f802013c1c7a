import gzip
import hashlib
import os
import subprocess
import sys

import numpy as np
import pytest
import raw_files
from raw_files import prepared
from sklearn.datasets import load_diabetes, load_digits
from sklearn.feature_extraction.text import TfidfVectorizer

from knowclust.experiments.datasets import LOADERS, locate, prepare, reuters, sources

CONFIGURED = raw_files.configured()


# Finding and checking files


def test_import_is_light():
    code = "import sys, knowclust.experiments.datasets; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sklearn", "scipy", "pandas", "torch", "requests"} & set(loaded)


def test_configured_files_have_a_check_and_matching_urls():
    assert {spec["loader"] for spec in CONFIGURED.values()} <= set(LOADERS)
    for spec in CONFIGURED.values():
        for name, file_spec in spec.get("files", {}).items():
            assert name.endswith(".gz") or "sha256" in file_spec
            assert all(url.endswith("/" + os.path.basename(name)) for url in file_spec["urls"])
    assert sum(file.get("documents", 0) for file in CONFIGURED["reuters"]["files"].values()) == 804_414


def test_each_file_is_located_in_the_data_folder_first(tmp_path):
    data, cache = tmp_path / "data", tmp_path / "cache"
    spec = raw_files.make("adult", data)
    (data / "adult/adult.test").unlink()
    files = locate(spec, data, cache)
    assert files == {"adult/adult.data": data / "adult/adult.data", "adult/adult.test": cache / "adult/adult.test"}
    assert locate(spec, None, cache) == locate(spec, "", cache) == {name: cache / name for name in files}
    assert not cache.exists()
    with pytest.raises(FileNotFoundError, match=r"adult\.test is not there"):
        prepare(spec, files)


@pytest.mark.parametrize("name", ["mnist", "fashion", "cifar10", "reuters", "adult", "rcv1_standin"])
def test_local_files_are_checked_and_never_written(tmp_path, name):
    spec = raw_files.make(name, tmp_path, rows=20)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    dataset = prepared(spec, tmp_path)
    assert (len(dataset.X), dataset.title) == (20, spec["title"])
    assert before == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    with pytest.raises(ValueError, match=r"cannot be used: expected \w+ \w+, found"):
        prepared(CONFIGURED[name], tmp_path)


def test_documents_are_counted_across_chunks(tmp_path, monkeypatch):
    raw_files.write(tmp_path / "t.gz", b".I 1\n.W\nab .I cd\n\n.I 22\n.W\n\n.I 3\n")
    for size in range(1, 9):
        monkeypatch.setattr(sources, "_CHUNK_BYTES", size)
        assert sources.find_fault(tmp_path / "t.gz", "t.gz", {"documents": 4}) == "expected documents 4, found 3"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"loader": "digit"}, "'digit' is unknown; choose one of adult"),
        ({"options": {"digit": [1]}}, "no option 'digit'; it takes digits"),
        ({"options": {"digits": [1, 1, 2]}}, "different digits"),
        ({"options": {"digits": [1, 10]}}, "from 0 to 9"),
    ],
)
def test_bad_specs(change, message):
    with pytest.raises(ValueError, match=message):
        prepared({**CONFIGURED["digits"], **change})


# The papers' data


def test_idx_images_are_scaled_in_file_order_however_they_are_compressed(tmp_path):
    spec = raw_files.make("fashion", tmp_path, rows=20)
    path = tmp_path / "fashion/train-images-idx3-ubyte.gz"
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()), compresslevel=9))
    dataset = prepared(spec, tmp_path)
    for X, y, rows in [(dataset.X, dataset.y, 20), (dataset.X_test, dataset.y_test, 5)]:
        images, labels = raw_files.byte_images(rows, (28, 28))
        np.testing.assert_allclose(X.reshape(-1, *dataset.image_shape), images * 0.02, rtol=1e-6)
        np.testing.assert_array_equal(y, labels)


@pytest.mark.parametrize(
    ("damage", "message"), [(lambda raw: raw[:-1], "declares the shape"), (lambda raw: b"x" + raw, "not an IDX file")]
)
def test_malformed_idx(tmp_path, damage, message):
    raw_files.make("mnist", tmp_path, rows=8)
    path = tmp_path / "mnist/train-labels-idx1-ubyte.gz"
    raw_files.write(path, damage(gzip.decompress(path.read_bytes())))
    with pytest.raises(ValueError, match=message):
        prepared(raw_files.spec_for("mnist", tmp_path), tmp_path)


def test_cifar_reads_loose_batches_but_prefers_the_tarball(tmp_path):
    images, labels = raw_files.byte_images(20, (3, 32, 32))
    for number, part in [(3, slice(2, 6)), (1, slice(2))]:
        batch = raw_files.cifar_batch(images[part], labels[part])
        raw_files.write(tmp_path / f"cifar10/data_batch_{number}.bin", batch)
    loose = prepared(raw_files.spec_for("cifar10", tmp_path), tmp_path)
    assert loose.notes == ["only 6 of CIFAR-10's 50,000 training images (data_batch_1.bin, data_batch_3.bin)"]
    with pytest.raises(ValueError, match=r"data_batch_1\.bin cannot be used: expected sha256"):
        prepared(CONFIGURED["cifar10"], tmp_path)
    packed = prepared(raw_files.make("cifar10", tmp_path, rows=20), tmp_path)
    for dataset, rows in [(loose, 6), (packed, 20)]:
        np.testing.assert_allclose(dataset.X.reshape(-1, *dataset.image_shape), images[:rows] / 255, rtol=1e-6)
        np.testing.assert_array_equal(dataset.y, labels[:rows])


@pytest.mark.parametrize(
    ("batches", "message"),
    [([bytes(3073)] * 4, "lacks data_batch_5"), ([bytes(3072)] * 5, "whole records"), ([b"a" * 3073] * 5, "label 97")],
)
def test_malformed_cifar(tmp_path, batches, message):
    raw_files.write_cifar_tarball(tmp_path, batches)
    with pytest.raises(ValueError, match=message):
        prepared(raw_files.spec_for("cifar10", tmp_path), tmp_path)


def test_reuters_matches_scikit_learn_on_the_whole_corpus(tmp_path):
    stories = [(1, ["GCAT"], ["rare"]), *raw_files.stories(300)]  # the first has no word of the vocabulary
    raw_files.write_rcv1(tmp_path, stories)
    roots = [[topic for topic in topics if topic.endswith("CAT")] for _, topics, _ in stories]
    single = [index for index, found in enumerate(roots) if len(found) == 1]
    assert {len(found) for found in roots} == {0, 1, 2}
    oracle = TfidfVectorizer(max_features=20, sublinear_tf=True)
    X = oracle.fit_transform(" ".join(stories[index][2]) for index in single).toarray() * np.sqrt(20)
    y = np.array([["CCAT", "GCAT", "MCAT", "ECAT"].index(roots[index][0]) for index in single])

    for rows, test_rows, held_out in [(100, 30, 30), (100, 0, 0), (len(single) - 5, 30, 5), (len(single), 30, 0)]:
        options = {"rows": rows, "test_rows": test_rows, "words": 20, "seed": 3}
        dataset = prepared({**raw_files.spec_for("reuters", tmp_path), "options": options}, tmp_path)
        order = np.random.RandomState(3).permutation(rows + held_out)
        assert dataset.vocabulary == oracle.get_feature_names_out().tolist()
        np.testing.assert_allclose(dataset.X, X[order[:rows]], rtol=1e-5)
        np.testing.assert_array_equal(dataset.y, y[order[:rows]])
        if held_out:
            np.testing.assert_allclose(dataset.X_test, X[order[rows:]], rtol=1e-5)
            np.testing.assert_array_equal(dataset.y_test, y[order[rows:]])
        else:
            assert dataset.X_test is None
        assert "Reuters built with seed=3 instead of 1234" in dataset.notes
        assert not any("author" in note for note in dataset.notes)


def in_file_order(labels):
    """The classes of 12,000 stories whose training part, by the thesis's split, is `labels`; -1 for the test part."""
    classes = np.full(12_000, -1)
    classes[np.random.RandomState(1234).permutation(12_000)[:10_000]] = labels
    return classes


def reuters_notes(folder, labels, **options):
    classes = [*in_file_order(labels), 0, 1]
    made = [(index + 1, [raw_files.ROOT_TOPICS[label]], [f"w{index % 2000}"]) for index, label in enumerate(classes)]
    raw_files.write_rcv1(folder, made)
    spec = raw_files.spec_for("reuters", folder)
    return prepared({**spec, "options": spec["options"] | options}, folder).notes


def test_reuters_says_when_its_labels_are_not_the_authors(tmp_path, monkeypatch):
    labels = np.arange(10_000, dtype=np.uint8) % 4
    monkeypatch.setattr(reuters, "AUTHOR_LABELS_SHA256", hashlib.sha256(labels.tobytes()).hexdigest())
    assert reuters_notes(tmp_path, labels) == []
    words, order = reuters_notes(tmp_path, labels[::-1], words=10)
    assert words == "Reuters built with words=10 instead of 2000"
    assert "differ from the thesis author's" in order
    assert "[2500, 2500, 2500, 2500]" in order


def test_the_authors_labels_fit_the_reuters_recipe(tmp_path):
    files = locate(CONFIGURED["reuters_attribute"], os.environ.get("KNOWCLUST_DATA"), "no-cache")
    if not (path := files["reuters-attribute/test00/label"]).exists():
        pytest.skip("KNOWCLUST_DATA does not hold the author's labels")
    labels = np.loadtxt(path, dtype=int)
    assert reuters_notes(tmp_path, labels) == []
    assert np.bincount(labels).tolist() == reuters.AUTHOR_CLASS_SIZES
    # Stories come in runs of one topic, which only the right shuffle brings back. By chance, 30% of neighbours agree.
    classes = in_file_order(labels)
    known = (classes[1:] >= 0) & (classes[:-1] >= 0)
    assert np.mean((classes[1:] == classes[:-1])[known]) == pytest.approx(0.517, abs=0.001)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("rcv1-v2.topics.qrels.gz", b"CCAT 2286 1\n", "no topic for document 2289"),
        ("rcv1-v2.topics.qrels.gz", b"CCAT 2286 1\nCCAT\n", "line 2: expected 'TOPIC id 1'"),
        ("lyrl2004_tokens_train.dat.gz", b"stem\n", "line 1: expected '.I id'"),
        ("lyrl2004_tokens_train.dat.gz", b".I 2286\n.W\n.I two\n", "line 3: expected '.I id'"),
        ("lyrl2004_tokens_train.dat.gz", b"\n", "rows=10000 and words=2000"),
    ],
)
def test_malformed_rcv1(tmp_path, file, content, message):
    raw_files.write_rcv1(tmp_path, raw_files.stories(10))
    raw_files.write(tmp_path / "rcv1" / file, content)
    with pytest.raises(ValueError, match=message):
        prepared(raw_files.spec_for("reuters", tmp_path), tmp_path)


def test_standin_says_that_it_is_one(tmp_path):
    dataset = prepared(raw_files.make("rcv1_standin", tmp_path, rows=8), tmp_path)
    np.testing.assert_allclose((dataset.X**2).sum(axis=1), 40, rtol=1e-5)
    assert dataset.y.tolist() == [0, 1, 2, 3] * 2
    assert "not Reuters-10K" in dataset.notes[0]


def test_adult_joins_both_files_and_keeps_unknown_occupations(tmp_path):
    lines = [
        raw_files.person(age=20, occupation="?", sex="Female", gain=100, hours=10),
        raw_files.person(age=30, education=("Masters", 14), occupation="?", loss=7, hours=50),
        raw_files.person(age=60, occupation="?", gain=25, hours=20, income=">50K"),
    ]
    raw_files.write_adult(tmp_path, lines)
    dataset = prepared(raw_files.spec_for("adult", tmp_path), tmp_path)
    np.testing.assert_allclose(dataset.X, [[0, 0, 1, 0, 0], [0.25, 1, 0, 1, 1], [1, 0, 0.25, 0, 0.25]], atol=1e-7)
    np.testing.assert_equal(dataset.columns, {"female": [True, False, False], "group": [0, 1, 0], "age": [20, 30, 60]})
    assert (dataset.y.tolist(), dataset.n_clusters) == ([0, 0, 1], 5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("39, Private", "15 fields"),
        (raw_files.person(age="?"), "age is '?'"),
        (raw_files.person(sex="F"), "sex is 'F'"),
    ],
)
def test_malformed_adult(tmp_path, line, message):
    raw_files.write_adult(tmp_path, [raw_files.person(), line, raw_files.person()])
    with pytest.raises(ValueError, match=r"adult\.data, line 2") as caught:
        prepared(raw_files.spec_for("adult", tmp_path), tmp_path)
    assert message in str(caught.value)


@pytest.mark.parametrize(("name", "shape"), [("mnist", (60_000, 784)), ("adult", (48_842, 5)), ("msrcv2", (1758, 48))])
def test_real_files_where_they_are_at_hand(name, shape):
    dataset = raw_files.real_dataset(name)
    assert dataset.X.shape == shape
    if name == "adult":
        assert dataset.columns["female"].sum() == 16_192
    else:
        sizes = np.bincount(dataset.y)
        assert (sizes.min(), sizes.max()) == {"mnist": (5421, 6742), "msrcv2": (3, 255)}[name]


# Bundled data


@pytest.mark.parametrize(
    ("name", "digits"),
    [
        ("digits", range(10)),
        ("digits_hard", [1, 3, 5, 8, 9]),
        ("digits_four", [0, 2, 4, 7]),
        ("digits_small", [2, 3, 6]),
    ],
)
def test_digits_keep_every_row_of_their_classes(name, digits):
    dataset, (X, y) = prepared(CONFIGURED[name]), load_digits(return_X_y=True)
    chosen = np.isin(y, digits)
    np.testing.assert_allclose(dataset.X, X[chosen] * 0.22, rtol=1e-6)
    np.testing.assert_array_equal(np.array(digits)[dataset.y], y[chosen])
    assert dataset.n_clusters == len(digits)
    image = dataset.X[0].reshape(dataset.image_shape)
    moved_right = np.pad(image, [(0, 0), (1, 0)])[:, :-1]
    np.testing.assert_allclose(dataset.X_test[0], (0.75 * image + 0.25 * moved_right).ravel(), atol=1e-6)
    assert (dataset.X_test != dataset.X).any(axis=1).all()
    assert "not held out" in dataset.notes[0]


def test_diabetes_is_shaped_like_adult():
    dataset, raw = prepared(CONFIGURED["diabetes"]), load_diabetes(scaled=False).data
    assert dataset.X.shape == (442, 9)
    np.testing.assert_allclose([dataset.X.min(axis=0), dataset.X.max(axis=0) - 1], 0, atol=1e-6)
    group = (raw[:, 2] >= 25).astype(int) + (raw[:, 2] >= 30)
    np.testing.assert_equal(dataset.columns, {"female": raw[:, 1] == 1, "group": group, "age": raw[:, 0]})
    assert np.bincount(dataset.y).tolist() == [221, 221]
