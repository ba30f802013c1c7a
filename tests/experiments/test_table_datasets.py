import numpy as np
import pytest
import raw_files
from raw_files import prepared
from sklearn.preprocessing import StandardScaler
from workflow import REPOSITORY

from knowclust.experiments.configuration import load_config
from knowclust.experiments.datasets import locate

CLEAN = "größe,weight,label\n1.5,-2,oak\n2.25,1000,elm\n3,4,oak\n"


def table(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return prepared({"loader": "table", "title": "Mine", "path": str(path), "options": options})


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Trees, 2024\n\n" + CLEAN.replace("\n", ",,\n,,,,\n"),
        CLEAN.replace(",", " , ").replace("label", "LABEL").replace("-", "\N{MINUS SIGN}"),
        ',"größe","weight","label"\n0,"1,5",-2,"oak"\n1,"2,25",1e3,"elm"\n2,3,4,"oak"',
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, content):
    dataset = table(tmp_path / "t.csv", content, features=["größe", "weight"], scale="none")
    assert dataset.X.tolist() == [[1.5, -2], [2.25, 1000], [3, 4]]
    assert (dataset.y.tolist(), dataset.n_clusters, dataset.title) == ([1, 0, 1], 2, "Mine")


def test_table_options(tmp_path):
    content = "id,x,flat,sex,kind\nA,10,0.1,F,10\nB,30,0.1,M,9\nC,15,0.1,F,10.0\n"
    columns = {"female": {"column": "sex", "equals": "F"}, "group": "sex", "age": "x"}
    options = {"label": "kind", "ignore": ["id", "sex"], "columns": columns, "n_clusters": 3}
    dataset = table(tmp_path / "t.csv", content, **options)
    np.testing.assert_allclose(dataset.X, StandardScaler().fit_transform([[10, 0], [30, 0], [15, 0]]), atol=1e-6)
    np.testing.assert_equal(dataset.columns, {"female": [True, False, True], "group": [0, 1, 0], "age": [10, 30, 15]})
    assert (dataset.y.tolist(), dataset.n_clusters) == ([1, 0, 1], 3)
    assert table(tmp_path / "t.csv", scale="minmax", **options).X.tolist() == [[0, 0], [1, 0], [0.25, 0]]


def test_categories_become_features_and_the_notes_say_what_was_left_out_or_filled(tmp_path):
    content = "id,colour,x,floor,label\n1,red,0,1,a\n2,Red,,2,a\n3,blue,4,1,b\n4,blue,8,2,b\n"
    with pytest.warns(UserWarning):
        dataset = table(tmp_path / "t.csv", content, categories="floor", weights={"x": 4}, scale="minmax")
    assert dataset.X.tolist() == [[0, 0, 1, 1, 0], [1, 0, 1, 0, 1], [1, 1, 0, 1, 0], [2, 1, 0, 0, 1]]
    assert dataset.notes == [
        "column 'id' is left out, as it looks like an id",
        "1 blank number filled with the column's mean: 1 in 'x'",
    ]
    assert table(tmp_path / "t.csv", features=["floor", "id"], scale="none").X[1:3].tolist() == [[2, 2], [1, 3]]


def test_a_table_is_found_in_the_data_folder_or_the_working_directory(tmp_path):
    spec = {"path": "mine/t.csv"}
    assert str(locate(spec, tmp_path, "cache")["mine/t.csv"]) == "mine/t.csv"
    raw_files.write(tmp_path / "mine/t.csv", CLEAN.encode())
    assert locate(spec, tmp_path, "cache") == {"mine/t.csv": tmp_path / "mine/t.csv"}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Title\n\n" + CLEAN.replace("1000", "heavy"), {}, "line 5, column 'weight': 'heavy' is not a finite number"),
        ("x,name,label\n" + "1.5,oak,0\n2.5,elm,1\n" * 10, {}, "'name' repeats the classes of 'label'"),
        (CLEAN, {"text": "label"}, "leak"),
        (CLEAN.replace("1000", "inf"), {}, "line 3, column 'weight': 'inf'"),
        (CLEAN.replace("1000", '"1,000"'), {}, "line 3, column 'weight': '1,000' .* thousands"),
        ("x;label\n1,5;a\n1.000;a\n2;b\n", {}, "line 3, column 'x': '1.000' .* decimal mark"),
        (CLEAN.replace("1000", "1,000"), {}, "line 3: its 4 cells do not fit the 3"),
        (CLEAN.replace("1000,", ""), {}, "line 3: its 2 cells"),
        (CLEAN.replace("elm", '"elm'), {}, "line 3: .* quote"),
        (CLEAN.replace("1000", "1e300"), {}, "too large"),
        (CLEAN.replace("elm", ""), {}, "line 3, column 'label': the value is missing"),
        (CLEAN.replace("elm", "oak"), {}, "same class"),
        (CLEAN, {"label": "weight", "ignore": "label"}, "no two rows share a class"),
        (CLEAN.replace("größe", "label"), {}, "two columns are called 'label'"),
        (CLEAN, {"label": "kind"}, "no column 'kind'; .*'weight'"),
        (CLEAN, {"ignore": ["wieght"]}, "no column 'wieght'"),
        (CLEAN, {"ignore": ["weight", "größe"]}, "no column left"),
        (CLEAN, {"features": ["weight", "label"]}, "leak"),
        (CLEAN, {"scale": "z"}, "scale='z'"),
        (CLEAN, {"decimal": ";"}, "decimal=';'"),
        (CLEAN, {"columns": {"female": {"column": "label", "equals": "F"}}}, "no row equals 'F'.*'elm', 'oak'"),
        (CLEAN, {"columns": {"female": {"is": "F"}}}, r"columns\.female"),
        ("x,label\n", {}, "no rows"),
        (b"PK\x03\x04\0\0", {}, "save it as UTF-8 CSV"),
    ],
)
def test_table_errors_name_the_place_and_the_fix(tmp_path, content, options, message):
    with pytest.raises(ValueError, match=message):
        table(tmp_path / "t.csv", content, **options)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "5,6,Oak\n", "'Oak' and 'oak' count as different"),
        (CLEAN + "5,6,N/A\n", "'N/A' counts as a value"),
        ("n,x,label\n1,5,a\n2,3,a\n3,9,b\n", "'n' only counts the rows"),
    ],
)
def test_doubtful_tables_warn(tmp_path, content, message):
    with pytest.warns(UserWarning, match=message):
        table(tmp_path / "t.csv", content)


def test_npz_tables(tmp_path):
    images = np.arange(12, dtype=np.uint8).reshape(3, 2, 2)
    np.savez(tmp_path / "t.npz", images=images, y=[[7], [-1], [7]], sex=[b"F", b"M", b"M"])
    columns = {"female": {"column": "sex", "equals": "F"}}
    dataset = table(tmp_path / "t.npz", features="images", columns=columns, scale="none")
    np.testing.assert_array_equal(dataset.X, images.reshape(3, 4))
    assert (dataset.y.tolist(), dataset.columns["female"].tolist()) == ([1, 0, 1], [True, False, False])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": [[0, 1], [2, np.nan], [4, 5]], "y": [0, 0, 1]}, "array 'X', row 1, column 1"),
        ({"X": np.eye(3), "labels": [0, 0, 1]}, "no array 'y', only X, labels"),
        ({"X": np.eye(3), "y": [0, 1]}, "each of 3 rows"),
        ({"X": np.eye(3), "y": [0, None, 1]}, "cannot read 'y'"),
        ({"X": ["a", "b"], "y": [0, 1]}, "array of numbers"),
    ],
)
def test_npz_errors(tmp_path, arrays, message):
    np.savez(tmp_path / "t.npz", **arrays)
    with pytest.raises(ValueError, match=message):
        table(tmp_path / "t.npz")


@pytest.mark.parametrize(
    ("column", "wanted"), [("paid", "True"), ("paid", True), ("code", "007"), ("x", "1"), ("x", 1)]
)
def test_equals_from_a_configuration_matches_text_and_numbers(tmp_path, column, wanted):
    options = {"ignore": ["paid", "code"], "columns": {"mask": {"column": column, "equals": wanted}}}
    config = load_config(
        REPOSITORY / "config", {"datasets": {"t": {"loader": "table", "title": "T", "options": options}}}
    )
    content = "x,paid,code,label\n1,True,007,a\n5,maybe,x7,b\n3,False,b,b\n"
    dataset = table(tmp_path / "t.csv", content, **config["datasets"]["t"]["options"])
    assert dataset.columns["mask"].tolist() == [True, False, False]
