from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knowclust as kc

CASES = Path(__file__).parents[1] / "cases"


@pytest.mark.parametrize(
    ("y", "n_clusters", "clusters", "names"),
    [
        ([1, -1, 0], None, {0: 1, 2: 0}, [0, 1]),
        (np.array([2, np.nan, 0]), None, {0: 2, 2: 0}, [0, 1, 2]),
        (pd.array([3, None, 1, 2], "Int64"), None, {0: 2, 2: 0, 3: 1}, [1, 2, 3]),
        ([0, 100], None, {0: 0, 1: 1}, [0, 100]),
        ([2, 1], 3, {0: 2, 1: 1}, [0, 1, 2]),
        (["10", " 9", "-1", " ", "9.0"], None, {0: 1, 1: 0, 4: 0}, [9, 10]),
        (pd.Series(["b", None, "a ", -1, 7], index=[9, 8, 7, 6, 5]), None, {0: 2, 2: 1, 4: 0}, [7, "a", "b"]),
        (pd.Categorical(["b", None, "a"]), None, {0: 1, 2: 0}, ["a", "b"]),
        ([None, -1], None, {}, []),
    ],
)
def test_labels_become_clusters(y, n_clusters, clusters, names):
    known = kc.from_labels(y, n_clusters)
    assert {single for each in known for single in each} == {kc.In(*pair) for pair in clusters.items()}
    assert known.names == names


def test_doubtful_labels_are_named():
    with pytest.raises(ValueError, match=r"3 different labels .* only 2 clusters"):
        kc.from_labels(list("abc"), 2)
    with pytest.raises(ValueError, match=r"shape \(2, 2\)"):
        kc.from_labels(np.eye(2))
    with pytest.raises(ValueError, match="'Cat' and 'cat' differ only in letter case"):
        kc.from_labels(["cat", "Cat"])
    assert kc.from_labels(["dog", "Cat"])[1].describe() == "row 0 must be in cluster dog"


def test_partial_labels_are_used_or_refused():
    data, truth = (pd.read_csv(CASES / f"partial-labels{end}.csv", index_col=0) for end in ("", "-truth"))
    model, X = kc.ConstrainedKMeans(2, random_state=0), data[["u", "v"]]
    assert model.fit(X, constraints=kc.from_labels(data["y"])).labels_.tolist() == truth["cluster"].tolist()
    for each in model, kc.RIM(2):
        with pytest.raises(ValueError, match="from_labels"):
            each.fit(X, data["y"])
        assert len(each.fit(X, data["y"], constraints=[]).labels_) == len(X)
