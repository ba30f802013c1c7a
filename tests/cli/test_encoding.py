"""Which columns are clustered, and on what scale."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA

from knowclust import TableEncoder
from knowclust.tables import read_table

FIT = "fit people.csv --id name -k 2 -o out.csv"
PIXELS = load_digits().data[:200]


def encoded(folder, values, scale="auto"):
    np.save(folder / "X.npy", values)
    return TableEncoder(scale=scale).fit_transform(read_table(folder / "X.npy"))


@pytest.mark.parametrize("values", [PIXELS, PCA(50, svd_solver="full").fit_transform(PIXELS)], ids=["pixels", "pca"])
def test_embeddings_keep_their_shape(tmp_path, values):
    stretch = pdist(encoded(tmp_path, values)) / pdist(values)
    assert stretch == pytest.approx(stretch[0])


def test_mixed_units_are_standardised_even_without_names(tmp_path):
    assert encoded(tmp_path, load_wine().data).std(axis=0) == pytest.approx(1)


def test_scale_overrides_the_guess(tmp_path):
    assert encoded(tmp_path, PIXELS, "standard").std(axis=0) == pytest.approx(1.0 * (PIXELS.std(axis=0) > 0))
    assert np.array_equal(encoded(tmp_path, PIXELS, "none"), PIXELS)


def test_named_columns_are_standardised_and_categories_ignore_case(tmp_path):
    (tmp_path / "t.csv").write_text("age,mark,same,kind\n10,1,5,A\n20,3,5,a\n10,1,5,b\n20,3,5,\n")
    X = TableEncoder().fit_transform(read_table(tmp_path / "t.csv"))
    assert X.tolist() == [[-1, -1, 0, 0, 1, 0], [1, 1, 0, 0, 1, 0], [-1, -1, 0, 0, 0, 1], [1, 1, 0, 1, 0, 0]]


def test_ids_and_free_text_are_left_out_unless_named(shell):
    rows = np.arange(30)
    columns = {"no": rows + 1, "shop_id": rows[::-1] * 7, "note": [f"remark {row}" for row in rows], "x": rows % 4}
    pd.DataFrame(columns).to_csv("t.csv", index=False)
    facts = shell.json("fit t.csv -k 2 -o out.csv")
    assert (facts["features"], len(facts["warnings"])) == (["x"], 3)
    facts = shell.json("fit t.csv -k 2 -o out.csv --columns no,note")
    assert (facts["features"], facts["warnings"]) == (["no", "note"], [])


@pytest.mark.parametrize(
    ("options", "features"),
    [
        ("--columns AGE --columns role", ["age", "role"]),
        ("--exclude 'age, role'", ["income"]),
        ("--columns in*", ["income"]),
    ],
)
def test_columns_can_be_chosen(shell, options, features):
    assert shell.json(f"{FIT} {options}")["features"] == features


@pytest.mark.parametrize("cell", ["2x1", "inf", "1e300"])
def test_a_bad_cell_does_not_turn_numbers_into_categories(shell, cell):
    shell.write("t.csv", f"name,age,x\nAnn,20,1\nBo,{cell},2\nCy,20,1\nDi,21,2\nEd,21,1\nFlo,22,1\n")
    assert "'age'" in shell.run("fit t.csv --id name -k 2 -o out.csv", 2)
