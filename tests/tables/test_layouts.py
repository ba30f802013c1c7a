"""Files that need an option or a message, and the ways in which a value could be lost silently."""

import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from knowclust.tables import Table, read_constraints, read_table, write_table

INPUTS = Path(__file__).with_name("inputs")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def cells(table):
    return {name: table.text(name).tolist() for name in table.columns}


def workbook(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    book.save("t.xlsx")
    return "t.xlsx"


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a:b\n1,5:x\n", {"sep": ":"}, {"a": ["1,5"], "b": ["x"]}),
        ("2023,2024\n1,2\n", {"header_row": 1}, {"2023": ["1"], "2024": ["2"]}),
        ('"made,by\nme,today\na,b\nc,d\n', {"header_row": 3}, {"a": ["c"], "b": ["d"]}),
        ("x\n" * 300 + "a;b\nc;d\n", {"header_row": 301}, {"a": ["c"], "b": ["d"]}),
        ("oak,1.5\nelm,2\n", {"header_row": 0}, {"0": ["oak", "elm"], "1": ["1.5", "2"]}),
        ("p,q\na,b\nm,kg\n1,2\n", {"skip_rows": [1, 3]}, {"a": ["1"], "b": ["2"]}),
        ("a,b\n1,2\nsee the note\n3,4\n", {"skip_rows": [3]}, {"a": ["1", "3"], "b": ["2", "4"]}),
        ("a,b\n1,2\n3,4\nTotal,6\n", {"skip_rows": range(4, 5)}, {"a": ["1", "3"], "b": ["2", "4"]}),
    ],
)
def test_options(saved, content, options, expected):
    assert cells(read_table(saved("t.csv", content), **options)) == expected


def test_the_decimal_mark_can_be_named(saved):
    assert read_table(saved("t.csv", "a\tb\n1,234\t2\n"), decimal=",").numbers("a").tolist() == [1.234]
    assert read_table("t.csv", decimal=".").numbers("a").tolist() == [1234]


def test_a_unit_that_every_cell_has_is_dropped(saved):
    table = read_table(saved("t.csv", 'share,pay,mixed\n95%,"$41,200",$1\n7.5 %,$980.50,€2\n'))
    assert table.numbers(["share", "pay"]).tolist() == [[95, 41200], [7.5, 980.5]]
    with pytest.raises(ValueError, match="remove units"):
        table.numbers("mixed")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "klingon"}, "'klingon' is unknown"),
        ({"encoding": "ascii"}, "not text in ascii"),
        ({"sep": ";;"}, "one ASCII character"),
        ({"header_row": -1}, "line number from 1"),
        ({"header_row": 9}, "line 9 is blank"),
        ({"skip_rows": 2}, "a list of line numbers"),
        ({"skip_rows": [0]}, "a list of line numbers"),
        ({"sheet": "One"}, "not a workbook"),
    ],
)
def test_bad_options(saved, options, message):
    with pytest.raises(ValueError, match=message):
        read_table(saved("t.csv", "a,b\né,2\n"), **options)


def test_an_encoding_that_is_not_utf8_is_named():
    with pytest.warns(UserWarning, match="not UTF-8, and is read as Windows-1252, which gives 'Àíÿ'.*--encoding"):
        read_table(INPUTS / "cyrillic-cp1251.csv", "name")
    assert read_table(INPUTS / "cyrillic-cp1251.csv", "name", encoding="cp1251").ids[0] == "Аня"


def test_a_wrong_utf_16_is_named(saved):
    with pytest.raises(ValueError, match="is not text in utf-16"):
        read_table(saved("t.csv", "a,b\n1,2\n"), encoding="utf-16")


def test_the_whole_file_decides_its_encoding(saved):
    with pytest.warns(UserWarning, match="Windows-1252"):
        table = read_table(saved("t.csv", ("a,b\n" + f"{'x' * 999},1\n" * 300 + "Zoé,2\n").encode("cp1252")))
    assert table.text("a")[-1] == "Zoé"


def test_a_survey_export_with_three_header_rows():
    with pytest.raises(ValueError, match=r"lines 2 and 3.*--skip-rows 2,3"):
        read_table(INPUTS / "survey-export.csv")
    with pytest.warns(UserWarning, match="--skip-rows 2,3"):
        assert len(read_table(INPUTS / "survey-export.csv", header_row=1)) == 14
    assert len(read_table(INPUTS / "survey-export.csv", "ResponseId", skip_rows=[2, 3])) == 12


@pytest.mark.parametrize("row", [",%,%", ",-,-", "unit,,cm", "Points possible,10,20", "Max,10,20", ",10,20"])
def test_a_doubtful_row_under_the_header_is_refused(saved, row):
    with pytest.raises(ValueError, match=r"line 2.*--skip-rows 2.*--header-row 1"):
        read_table(saved("t.csv", f"name,a,b\n{row}\nBo,5,20\nCy,7,2\n"))
    with pytest.warns(UserWarning, match="line 2.*--skip-rows 2"):
        assert len(read_table("t.csv", header_row=1)) == 3


@pytest.mark.parametrize("row", ["Max,6,20", "Ann,10,20", "Ann,n/a,", "Ann,absent,3"])
def test_an_ordinary_first_row_is_not(saved, row):
    assert len(read_table(saved("t.csv", f"name,a,b\n{row}\nBo,5,20\nCy,7,2\n"))) == 3


def test_a_column_of_words_and_numbers_is_never_refused(saved):
    with pytest.warns(UserWarning, match="--skip-rows 2,3"):
        assert len(read_table(saved("t.csv", "name,room\nAnn,hall\nBo,lab\nCy,1\nDi,2\n"))) == 4


def test_a_header_with_a_number_is_not_lost(saved):
    table = read_table(saved("t.csv", "shop,2023,region\nA,n/a,north\nB,5,south\nC,7,east\n"))
    assert (table.columns, len(table)) == (["shop", "2023", "region"], 3)
    with pytest.raises(ValueError, match=r"line 1 may be a title or the header.*--header-row 1.*--header-row 2"):
        read_table(saved("t.csv", "shop,2023,region\nA,closed,north\nB,5,south\nC,7,east\n"))


@pytest.mark.parametrize(("name", "sheet"), [("form-responses.csv", None), ("form-responses.xlsx", "form responses 1")])
def test_a_repeated_heading_is_usable(name, sheet):
    question = "Who would you like to work with?"
    with pytest.warns(UserWarning, match="the later one is now"):
        table = read_table(INPUTS / name, "Your name", sheet=sheet)
    assert (table.text(question)[0], table.text(f"{question}.1")[0]) == ("Hana", "Dev")


def test_a_new_name_never_hides_a_column():
    with pytest.warns(UserWarning, match="'x.2'"):
        table = Table.from_frame(pd.DataFrame([[1, 2, 3]], columns=["x", "x", "x.1"]))
    assert cells(table) == {"x": ["1"], "x.2": ["2"], "x.1": ["3"]}


def test_a_pair_file_has_one_relation(saved):
    with pytest.raises(ValueError, match="two columns are called 'relation'"):
        read_constraints(saved("p.csv", "a,b,relation,relation\n0,1,,apart\n"))


def test_other_sheets_are_named():
    with pytest.warns(UserWarning, match="'Notes' is read; for 'Form Responses 1' give --sheet"):
        read_table(INPUTS / "form-responses.xlsx")
    with pytest.raises(ValueError, match="no sheet 'Form'; --sheet takes 'Notes' and 'Form Responses 1'"):
        read_table(INPUTS / "form-responses.xlsx", sheet="Form")


def test_the_id_column_picks_the_sheet():
    with (
        pytest.warns(UserWarning, match="two columns are called"),
        pytest.warns(UserWarning, match="'Form Responses 1' is read; for 'Notes' give --sheet"),
    ):
        assert read_table(INPUTS / "form-responses.xlsx", id_column="your name").ids[:2] == ["Ada", "Bo"]


def test_merged_cells_count_for_all_that_they_cover(saved):
    rows = [["Teams"], ["name", "team", "spare"], ["Ann", "red", "no"], ["Bo", None, "no"], ["Cy", "none"]]
    table = read_table(workbook(rows, ["A1:C1", "B3:B4", "B5:C5"]))
    assert cells(table) == {"name": ["Ann", "Bo", "Cy"], "team": ["red", "red", "none"], "spare": ["no", "no", "none"]}


def test_a_formula_needs_a_stored_value(saved):
    name = workbook([["=TODAY()"], ["name", "x", "y"], ["Ann", 1, 2], ["Bo", "=B3+1", 4]])
    with pytest.raises(ValueError, match="cell B4 holds a formula with no stored value"):
        read_table(name)
    assert len(read_table(name, skip_rows=[4])) == 1
    with zipfile.ZipFile(name) as source, zipfile.ZipFile("computed.xlsx", "w") as target:
        for part in source.namelist():
            target.writestr(part, source.read(part).replace(b"B3+1</f>", b"B3+1</f><v>2</v>"))
    assert read_table("computed.xlsx").numbers("x").tolist() == [1, 2]


def test_the_index_of_a_parquet_file(saved):
    frame = pd.DataFrame({"x": [1.5, 2.5]})
    frame.set_axis(pd.RangeIndex(101, 105, 2, name="id")).to_parquet("t.parquet")
    assert read_table("t.parquet", "id").ids == ["101", "103"]
    frame.set_axis(pd.MultiIndex.from_tuples([("a", 5), ("b", 9)])).to_parquet("t.parquet")
    assert read_table("t.parquet").columns == ["x"]


def test_formulas_are_made_harmless_in_csv_and_read_back(saved):
    formulas, plain = ["=1+1", "@SUM(A1)", "-2+3", "+cmd!x", "'=1"], ["-5", "+4712345", "@ann", "-1e-05", "'Tis"]
    with pytest.warns(UserWarning, match="apostrophe before 5 cells"):
        write_table("t.csv", {"id": formulas + plain})
    assert Path("t.csv").read_text().split() == ["id", *(f"'{cell}" for cell in formulas), *plain]
    assert read_table("t.csv", "id").ids == formulas + plain


def test_a_csv_file_needs_neither_openpyxl_nor_lark(saved):
    code = "import sys, knowclust as kc; kc.read_constraints('p.csv'); print({'openpyxl', 'lark'} & set(sys.modules))"
    saved("p.csv", "a,b,relation\n0,1,apart\n")
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
