import os
from dataclasses import replace

import numpy as np
import pytest
from raw_files import assert_same

from knowclust.experiments.datasets import Dataset
from knowclust.experiments.datasets import dataset as dataset_module


@pytest.fixture
def full():
    X = np.arange(24).reshape(6, 4)
    columns = {"female": np.arange(6) < 2, "X": np.array(list("abcdef"))}
    return Dataset(X, X[:, 0] // 8, 3, "Données", ["a note"], -X[:2], X[:2, 0], (2, 2), list("wxyz"), columns)


def test_save_and_load_keep_everything(full, tmp_path):
    for dataset in (full, Dataset(full.X, full.y, 2)):
        dataset.save(tmp_path / "prepared")
        loaded = Dataset.load(tmp_path / "prepared")
        assert_same(loaded, dataset)
        assert loaded.image_shape == dataset.image_shape
        assert (loaded.X.dtype, loaded.y.dtype) == (np.float32, np.int64)
    assert os.listdir(tmp_path) == ["prepared"]


def test_load_refuses_damaged_and_newer_files(full, tmp_path, monkeypatch):
    path = tmp_path / "d.npz"
    full.save(path)
    whole = path.read_bytes()
    for content in (whole[:-30], b"", b"text"):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a whole prepared data set"):
            Dataset.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(dataset_module, "FORMAT", 99)
        full.save(path)
    with pytest.raises(ValueError, match="format 99"):
        Dataset.load(path)


def test_save_never_pickles(full, tmp_path):
    with pytest.raises(TypeError, match="'thing' holds Python objects"):
        replace(full, columns={"thing": np.full(6, None)}).save(tmp_path / "d.npz")


def test_head_cuts_every_per_row_array_and_says_so(full):
    head = full.head(5)
    assert (len(head.X), len(head.y), len(head.columns["female"]), len(head.X_test)) == (5, 5, 5, 2)
    assert head.notes == ["a note", "the first 5 of 6 rows"]
    assert full.head(1).notes[-1] == "these rows hold only 1 of the 3 classes"
    assert full.notes == ["a note"]
    assert full.head(6) is full.head(100) is full
    for rows in (0, -1, 2.5):
        with pytest.raises(ValueError, match=f"rows={rows}"):
            full.head(rows)


@pytest.mark.parametrize(
    "change",
    [{"X": np.zeros(6)}, {"y": np.zeros(5)}, {"y_test": None}, {"X_test": np.zeros((2, 3))}, {"n_clusters": 0}],
)
def test_parts_must_fit_together(full, change):
    with pytest.raises(ValueError, match=next(iter(change))):
        replace(full, **change)
