import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array
from workflow import REPOSITORY, plan

from knowclust.constraints import check
from knowclust.experiments.configuration import load_config
from knowclust.experiments.datasets import Dataset, birdsong, locate, prepare
from knowclust.experiments.generators import class_sample

DATA = Dataset(np.arange(60)[:, None], np.arange(60) % 10, n_clusters=10)


def test_a_sample_holds_its_two_classes_and_meets_its_counts():
    drawn, other = (class_sample.generate(DATA, 0, number, None, classes=[9, 0], per_class=4) for number in (0, 1))
    sample = DATA.take(drawn.rows)
    assert (sample.n_clusters, len(np.unique(sample.X))) == (2, 8)
    assert np.array_equal(sample.X[:, 0] % 10, 9 * sample.y)
    assert check(drawn.constraints, sample.y).ok
    assert set(drawn.rows) != set(other.rows)
    with pytest.raises(ValueError, match="has 6 rows of class 9"):
        class_sample.generate(DATA, 0, 0, None, classes=[9, 0], per_class=7)


def test_bird_song_has_one_hot_classes(tmp_path):
    savemat(tmp_path / "BirdSong.mat", {"X": [[1.0, 2e5], [3, 4]], "Y": [[0, 0, 1], [1, 0, 0]]})
    data = birdsong.load({"BirdSong.mat": tmp_path / "BirdSong.mat"})
    assert (data.X.tolist(), data.y.tolist(), data.n_clusters) == ([[1, 2e5], [3, 4]], [2, 0], 3)


@pytest.mark.parametrize("name", ["birdsong", "voc12"])
def test_a_named_table_supplies_a_data_set(name, tmp_path):
    (tmp_path / "mine.csv").write_text("a,label\n0.5,x\n0.1,x\n7,y\n")
    overrides = {"preset": "thesis", "datasets": {name: {"loader": "table", "path": str(tmp_path / "mine.csv")}}}
    assert plan(only=["multiclass"], **overrides).sources == sorted({"birdsong", "msrcv2", name})
    spec = load_config(REPOSITORY / "config", overrides)["datasets"][name]
    assert prepare(spec, locate(spec, None, tmp_path)).y.tolist() == [0, 0, 1]


def msrcv2(preset, **entry):
    """The data sets of the experiment, and MSRCv2's entry."""
    overrides = {"preset": preset, "datasets": {"msrcv2": entry}}
    spec = load_config(REPOSITORY / "config", overrides)["datasets"]["msrcv2"]
    return plan(only=["multiclass"], **overrides).sources, spec


def test_msrcv2_keeps_every_class_and_says_so(tmp_path):
    path, X, y = tmp_path / "mine.mat", np.arange(92.0).reshape(46, 2), np.arange(46)[::-1] % 23
    _, spec = msrcv2("thesis", path=str(path))
    savemat(path, {"data": X, "target": csc_array(np.eye(23)[y].T)})
    data = prepare(spec, locate(spec, None, tmp_path))
    assert (data.X.tolist(), data.y.tolist(), data.n_clusters) == (X.tolist(), y.tolist(), 23)
    assert "23 classes, the slides' 19" in data.notes[0]
    for arrays, message in [
        ({"data": X}, "`data` and `target`"),
        ({"data": X, "target": np.ones((3, 46))}, "one class"),
    ]:
        savemat(path, arrays)
        with pytest.raises(ValueError, match=message):
            prepare(spec, locate(spec, None, tmp_path))


@pytest.mark.parametrize("preset", ["demo", "thesis"])
@pytest.mark.parametrize("loader", [{}, {"loader": "table"}])
def test_a_table_still_takes_the_place_of_msrcv2_unscaled(preset, loader, tmp_path):
    (tmp_path / "mine.csv").write_text("a,class\n0.5,x\n0.25,x\n7,y\n")
    sources, spec = msrcv2(preset, path=str(tmp_path / "mine.csv"), options={"label": "class"}, **loader)
    assert "msrcv2" in sources
    data = prepare(spec, locate(spec, None, tmp_path))
    assert (data.X.ravel().tolist(), data.y.tolist(), data.notes) == ([0.5, 0.25, 7], [0, 0, 1], [])


def test_only_the_demo_leaves_msrcv2_out():
    assert ["msrcv2" in msrcv2(preset)[0] for preset in ("demo", "laptop", "thesis")] == [False, True, True]
