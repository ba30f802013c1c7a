import csv
import io
import os
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from knowclust.tables import Table, delimited, limits, read_table, write_table

CLEAN = "id,größe,weight,kind\n007,1.5,-2,oak\n7,2.25,1000,elm\nNA,3,4,oak\n"
COLUMNS = {"id": ["007", "7", "NA"], "größe": [1.5, 2.25, 3], "weight": [-2, 1000, 4], "kind": ["oak", "elm", "oak"]}
quick = settings(
    max_examples=100, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


def assert_clean(table):
    assert (table.ids, table.columns, len(table)) == (COLUMNS["id"], ["größe", "weight", "kind"], 3)
    assert table.numbers(["größe", " WEIGHT"]).tolist() == [[1.5, -2], [2.25, 1000], [3, 4]]
    assert table.text("kind").tolist() == COLUMNS["kind"]
    assert list(map(table.is_numeric, table.columns)) == [True, True, False]


@pytest.fixture(params=["whole", "in pieces"])
def blocks(request, monkeypatch):
    if request.param == "in pieces":
        monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 1)
        monkeypatch.setattr(delimited, "_LARGE_BYTES", 0)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1000", "1.000,0"),
        "Trees, 2024\nid\n\n" + CLEAN.replace("\n", ",,\n,,,,\n"),
        CLEAN.replace(",", " |\xa0").replace("id", "ID").replace("-", "\N{MINUS SIGN}").replace("1000", "1 000"),
        ',"id","größe","weight","kind"\n0,"007","1,5",-2, "oak" \n1,7,"2,25",1e3,"elm"\n2,NA,3,+4,"oak"',
    ],
)
@pytest.mark.filterwarnings("ignore:.*is not UTF-8")
def test_text_reads_the_same_however_it_is_saved(saved, blocks, content):
    assert_clean(read_table(saved("t.csv", content), "id"))


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet"])
def test_what_is_written_reads_back(tmp_path, name):
    write_table(tmp_path / name, COLUMNS)
    assert_clean(read_table(tmp_path / name, "id"))


def test_frames():
    frame = pd.DataFrame(COLUMNS)
    assert_clean(Table.from_frame(frame, "id"))
    assert_clean(Table.from_frame(frame.astype({"kind": "category"}).set_index("id"), "id"))
    table = Table.from_frame(pd.DataFrame({0: [1, "a", None], "v": [[1, 2], [3, 4], [5, 6]], "n": [1e10, None, 2]}))
    assert (table.text("0").tolist(), table.text("n").tolist()) == (["1", "a", ""], ["10000000000", "", "2"])
    assert table.numbers(["v.0", "v.1"]).tolist() == [[1, 2], [3, 4], [5, 6]]
    with pytest.raises(ValueError, match="the DataFrame, row 1, column 'n': the value is missing"):
        table.numbers(["n"])


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("1.5,2\n3,4\n", ["0", "1"]),
        ("1,5;2\n3;4\n", ["0", "1"]),
        ("# made by savetxt\n1.5e0 2\n  3   4\n", ["0", "1"]),
        ("0,1\n1.5,2\n3,4\n", ["0", "1"]),
        (",0,1\n0,1.5,2\n1,3,4\n", ["0", "1"]),
        ("Scores, 2024\nx,y\n1.5,2\n3,4\n", ["x", "y"]),
        ("Scores,,\n,,\n,x,y\na,1.5,2\nb,3,4\n", ["x", "y"]),
    ],
)
def test_the_header_is_found_without_a_hint(saved, blocks, content, columns):
    table = read_table(saved("t.txt", content))
    assert (table.columns, table.ids) == (columns, ["0", "1"])
    assert table.numbers(columns).tolist() == [[1.5, 2], [3, 4]]


def test_numbers_keep_their_text_and_rows_their_lines(saved, blocks):
    table = read_table(saved("t.csv", 'code,note\n\n007,"two\nlines"\n1.10,5" nail\n'))
    assert (table.text("code").tolist(), table.text("note").tolist()) == (["007", "1.10"], ["two\nlines", '5" nail'])
    assert [table.place(0), table.place(1)] == ["t.csv, line 3", "t.csv, line 5"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1000", "heavy", r"t.csv, line 3 \(id '7'\), column 'weight': 'heavy' is not a finite number"),
        ("1000", "", "line 3 .* the value is missing"),
        ("1000", "N/A", "'N/A' is a missing value"),
        ("1000", "-inf", "'-inf' is not a finite"),
        ("1000", '"1,000"', "thousands.*--decimal"),
        ("1000", "12%", "units"),
        ("1000", "1,000", "line 3: its 5 cells"),
        ("1000,", "", "line 3: its 3 cells"),
        ("elm", '"elm', "line 3: .* quote"),
        ("NA", "007", "line 4, column 'id': the id '007' is already used at t.csv, line 2"),
        ("NA", " ", "line 4, column 'id': the id is empty"),
        ("größe", "id", "two columns are called 'id'"),
        ("größe", "", "name every column"),
        ("weight", "wieght", "no column 'weight'; did you mean 'wieght'"),
        (CLEAN, "id,weight\n", "no rows"),
        ("3,4,oak\n", "3,4,oak\nTotal,,1002,\n", "line 5 .* holds the totals.*--skip-rows 5"),
        (CLEAN, "\n", "is empty"),
        (CLEAN, "A,1.5\nB,2.5\n", "line 1 looks like data.*--header-row 0"),
    ],
)
def test_errors_name_the_place(saved, blocks, old, new, message):
    with pytest.raises(ValueError, match=message):
        table = read_table(saved("t.csv", CLEAN.replace(old, new)), "id")
        assert table.is_numeric("weight")
        table.numbers(["weight"])


def test_a_short_header_never_costs_a_row(saved):
    for content in "x,y\na,1,2\nb,3,4\nc,5,6\n", "x\n1,5\n2,5\n3,5\n":
        with pytest.raises(ValueError, match=r"line 2: its \d cells do not fit"):
            read_table(saved("t.csv", content))


def test_alignment(saved, blocks):
    table = read_table(saved("t.csv", CLEAN), "id")
    aligned = table.aligned_to(["NA", "007", "7"])
    assert (aligned.numbers("weight").tolist(), aligned.text("größe").tolist()) == ([4, -2, 1000], ["3", "1.5", "2.25"])
    assert aligned.place(0) == "t.csv, line 4 (id 'NA')"
    for ids, message in [(["NA", "7"], "no row for '007'"), (["na"], "did you mean 'NA'"), (["7", "7"], "already")]:
        with pytest.raises(ValueError, match=message):
            table.aligned_to(ids)


def test_a_workbook_as_a_person_lays_it_out(tmp_path):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet()
    for row in ["Trees"], [], list(COLUMNS), [7, 1.5, -2, " oak"], [], [7.0, "2.25", 1000, "elm"], ["NA", 3, 4, "oak"]:
        sheet.append(row)
    sheet["A4"].number_format = "000"
    workbook.create_sheet().append(["notes"])
    workbook.save(tmp_path / "t.xlsx")
    assert_clean(table := read_table(tmp_path / "t.xlsx", "id"))
    assert "line 6" in table.place(1)


def test_arrays(tmp_path):
    X = np.arange(8).reshape(2, 2, 2).astype(">f4")
    np.save(tmp_path / "t.npy", X)
    np.savez(tmp_path / "t.npz", embeddings=X, id=["007", "7"], seed=3)
    for table in read_table(tmp_path / "t.npy"), read_table(tmp_path / "t.npz", "id"):
        assert table.numbers(table.columns).tolist() == [[0, 1, 2, 3], [4, 5, 6, 7]]
    assert table.ids == ["007", "7"]
    np.savez(tmp_path / "t.npz", a=X, b=X)
    np.save(tmp_path / "t.npy", np.array([{}, {}]))
    for name, message in ("t.npz", "'a' and 'b'"), ("t.npy", "not Python objects"):
        with pytest.raises(ValueError, match=message):
            read_table(tmp_path / name)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.npy", "t.npz", "t.xls", "t.csv"])
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04\0\0"])
def test_damaged_files(saved, name, content):
    with pytest.raises(ValueError, match=name):
        read_table(saved(name, content))


def test_what_is_not_a_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"none\.csv does not exist"):
        read_table(tmp_path / "none.csv")
    with pytest.raises(ValueError, match="is a folder"):
        read_table(tmp_path)


def test_limits(saved, monkeypatch):
    for name in "t.xlsx", "t.npz":
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("X.npy", bytes(2**24 + 1))
    with pytest.raises(ValueError, match="200 times its size"):
        read_table("t.xlsx")
    for what, most, name in ("bytes", 10**6, "t.npz"), ("cells", 11, saved("t.csv", CLEAN)), ("columns", 3, "t.csv"):
        monkeypatch.setitem(limits.MOST, what, most)
        with pytest.raises(ValueError, match=f"more than {most:,} {what}"):
            read_table(name)


def test_written_text_stays_text_and_a_failure_keeps_the_old_file(tmp_path):
    write_table(tmp_path / "t.xlsx", {"id": ["=1+1", "#N/A"], "cluster": np.arange(2)})
    for columns, message in ({"id": ["\x07"]}, "cannot hold"), ({"a": [1], "b": []}, "one length"):
        with pytest.raises(ValueError, match=message):
            write_table(tmp_path / "t.xlsx", columns)
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [("id", "s"), ("=1+1", "s"), ("#N/A", "s")]
    assert sorted(os.listdir(tmp_path)) == ["t.xlsx"]


@quick
@given(st.lists(st.text('ab1 ,;"\né', max_size=5).map(str.strip), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_cells_survive(saved, blocks, cells, delimiter):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([("id", "note"), *enumerate(cells)])
    assert read_table(saved("t.csv", out.getvalue()), "id").text("note").tolist() == cells


@quick
@given(st.text('ab01.,;\t "\n\n#-', max_size=40))
def test_any_text_is_a_table_or_a_message_that_names_the_file(saved, content):
    try:
        table = read_table(saved("t.txt", content))
        assert all(len(table.text(name)) == len(table) for name in table.columns)
        assert np.isfinite(table.numbers(list(filter(table.is_numeric, table.columns)))).all()
    except ValueError as error:
        assert str(error).startswith("t.txt")
