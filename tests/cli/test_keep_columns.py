"""`--keep-columns` gives the user's own sheet back."""

import datetime
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

import knowclust as kc
from knowclust.tables import write_table

FIT = "--id id --columns x --names Low,=High --known k --keep-columns"
TEXT = (
    'Our list\r\nid;x;born;note;k;change\r\n007;1,50;01/02/2003; N/A ;Low;-5%\r\n\r\n08;2,00;;"a;\nb";;\r\n'
    "9;9,25;2004-05-06;=1+1;;\r\n10;9,5;;Zoë;;\r\n"
)


def book(path="in.xlsx", label="k"):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Notes"
    workbook.active["A1"] = "=SUM(1,2)"
    sheet = workbook.create_sheet("Pupils")
    for row in ["Our list"], ["id", "x", "born", "note", label], [7, 1, datetime.datetime(2003, 2, 1), " a ", "Low"]:
        sheet.append(row)
    for row in ["08", 2], [9, 9, None, "=1+1"], [10, 10, None, True]:
        sheet.append(row)
    sheet["A3"].number_format, sheet["D5"].data_type = "000", "s"
    sheet["E2"].font = sheet["F4"].font = sheet["H4"].font = Font(bold=True)
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 3, 2, 6))
    sheet.add_chart(chart)
    sheet.add_table(Table(displayName="Pupils", ref="A2:E6"))
    workbook.save(path)
    return sheet


def test_a_text_file_keeps_its_cells_lines_and_separator(shell):
    Path("in.csv").write_bytes(TEXT.encode("cp1252"))
    shell.run(f"fit in.csv {FIT} -o out.csv")
    assert Path("out.csv").read_bytes().decode() == (
        "\ufeffOur list\nid;x;born;note;k;change;cluster\n007;1,50;01/02/2003; N/A ;Low;-5%;Low\n\n"
        '08;2,00;;"a;\nb";;;Low\n'
        "9;9,25;2004-05-06;'=1+1;;;'=High\n10;9,5;;Zoë;;;'=High\n"
    )
    assert kc.read_table("out.csv", "id").text("note").tolist() == ["N/A", "a;\nb", "=1+1", "Zoë"]
    shell.run(f"fit in.csv {FIT} -o out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [cell.value for cell in sheet[3]] == ["007", 1.5, "01/02/2003", " N/A ", "Low", "-5%", "Low"]
    assert (sheet["B3"].number_format, sheet["D6"].value, sheet["D6"].data_type) == ("0.00", "=1+1", "s")


def test_a_workbook_keeps_everything(shell):
    before, original = book(), Path("in.xlsx").read_bytes()
    shell.run(f"fit in.xlsx {FIT} -o out.xlsx")
    after = openpyxl.load_workbook("out.xlsx")["Pupils"]
    for old, new in zip(sum(before["A1:E6"], ()), sum(after["A1:E6"], ()), strict=True):
        assert (old.value, old.data_type, old.number_format) == (new.value, new.data_type, new.number_format)
    assert [cell.value for cell in after["F"]] == [None, "cluster", "Low", "Low", "=High", "=High"]
    assert after["F6"].data_type == "s" and after["F2"].font.bold and after["H4"].font.bold
    table = after.tables["Pupils"]
    assert table.ref == table.autoFilter.ref == "A2:F6" and table.column_names[-1] == "cluster"
    with zipfile.ZipFile("in.xlsx") as old, zipfile.ZipFile("out.xlsx") as new:
        changed = {name for name in old.namelist() if old.read(name) != new.read(name)}
    assert changed == {"xl/worksheets/sheet2.xml", "xl/tables/table1.xml"} and Path("in.xlsx").read_bytes() == original
    shell.run(f"fit in.xlsx {FIT} -o out.csv")
    assert shell.rows()[1] == ["007", "1", "2003-02-01", "a", "Low", "Low"]


def test_a_filter_takes_in_the_labels_and_skipped_rows_stay(shell):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    for row in ["id", "x", "k"], ["a", 1, "Low"], ["b", 2], ["c", 9], ["Total", 12]:
        sheet.append(row)
    sheet.auto_filter.ref, sheet.column_dimensions["D"].hidden = "A1:C4", True
    workbook.save("in.xlsx")
    shell.run(f"fit in.xlsx {FIT} --skip-rows 5 -o out.xlsx")
    after = openpyxl.load_workbook("out.xlsx").active
    assert after.auto_filter.ref == "A1:E4" and [after["E4"].value, after["B5"].value] == ["=High", 12]
    assert shell.json(f"fit in.xlsx {FIT} --skip-rows 5 --from out.xlsx -o next.csv")["moved"] == []


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_earlier_labels_are_kept_and_are_no_features(shell, suffix):
    write_table(f"0.{suffix}", {"id": ["01", "02", "03"], "Cluster": ["b", "b", "b"], "x": [1.5, 2.5, 9.5]})
    shell.write("a.rules", "size <= 2")
    for number in 0, 1:
        flags = f"--id id --names a,b --from {number}.{suffix} --constraints a.rules --keep-columns"
        facts = shell.json(f"fit {number}.{suffix} {flags} -o {number + 1}.{suffix}")
        assert facts["features"] == ["x"] and "keeps it as 'previous" in facts["warnings"][-1]
    table = kc.read_table(f"2.{suffix}", "id")
    assert table.columns == ["previous Cluster", "x", "previous cluster 2", "cluster"] and table.ids[0] == "01"
    assert ["".join(table.text(name)) for name in table.columns if name != "x"] == ["bbb", "bba", "bba"]


def test_an_excel_table_follows_a_new_heading(shell):
    book(label="cluster")
    shell.run("fit in.xlsx --id id --columns x -k 2 --keep-columns -o out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx")["Pupils"]
    assert sheet.tables["Pupils"].column_names == [cell.value for cell in sheet[2][:6]]
    assert (sheet["E2"].value, sheet["E3"].value, sheet["F3"].data_type) == ("previous cluster", "Low", "n")


def test_no_input_and_no_other_sheet_is_lost(shell):
    book()
    original = Path("in.xlsx").read_bytes()
    assert "would overwrite the input" in shell.run(f"fit in.xlsx {FIT} -o in.xlsx", 2)
    assert "would lose what it has in 'Notes'" in shell.run("fit people.csv -k 2 --keep-columns -o in.xlsx", 2)
    summary = kc.summarize(kc.read_table("in.xlsx", "id", sheet="Pupils"), [0, 0, 1, 1])
    with pytest.raises(ValueError, match="would overwrite the input"):
        summary.write_labels("in.xlsx", keep_columns=True)
    assert Path("in.xlsx").read_bytes() == original


def test_a_file_that_changed_meanwhile_gives_no_row_another_label(shell):
    summary = kc.summarize(kc.read_table("people.csv", "name"), [0, 0, 0, 1, 1, 1])
    shell.write("people.csv", "name,age\nFlo,1\n")
    with pytest.warns(UserWarning, match="has changed since it was read"):
        summary.write_labels("out.csv", keep_columns=True)
    assert shell.rows()[1] == ["Ann", "20", "20000", "nurse", "0"]


def test_every_command_and_python(shell):
    shell.run("fit people.csv --id name -k 2 --save m --keep-columns -o fit.csv")
    shell.run("predict m people.csv --id name --keep-columns --scores s.csv -o out.csv")
    assert shell.rows() == shell.rows("fit.csv") and [row[:-1] for row in shell.rows()] == shell.rows("people.csv")
    shell.write("a.rules", "size <= 3")
    pd.read_csv("s.csv").rename(columns={"id": "name"})[::-1].to_csv("s.csv", index=False)
    shell.run("refine s.csv --id name --data people.csv --constraints a.rules --keep-columns -o out.csv")
    assert shell.rows() == shell.rows("fit.csv")
    shell.run("assign people.csv --id name --columns age,income --best low --keep-columns -o out.csv")
    assert shell.rows()[1] == ["Ann", "20", "20000", "nurse", "age"]
    people = pd.read_csv("people.csv", index_col="name")
    kc.summarize(people, "role").write_labels("out.xlsx", keep_columns=True)
    pd.testing.assert_frame_equal(pd.read_excel("out.xlsx", index_col="name"), people.assign(cluster=people.role))


def test_each_row_of_a_long_table_gets_its_persons_choice(shell):
    shell.write("long.csv", "who,school,minutes\nA,S,1\nB,S,5\nA,T,2\nB,T,1\n")
    line = "assign long.csv --id who --long school,minutes --best low"
    shell.run(f"{line} --keep-columns -o out.csv")
    assert [row[:-1] for row in shell.rows()] == shell.rows("long.csv")
    assert [row[-1] for row in shell.rows()] == ["cluster", *"STST"]
    shell.write("a.rules", "together(A, B)")
    assert shell.json(f"{line} --from out.csv --constraints a.rules -o next.csv")["moved"] == ["A"]


def test_parquet_keeps_its_types_and_index(shell):
    frame = pd.DataFrame({"x": [1, 2, 9], "day": pd.to_datetime(["2020-01-02", None, "2021-03-04"])})
    frame.set_axis(pd.Index(["01", "b", "c"], name="id")).to_parquet("in.parquet")
    for output in "out.parquet", "out.xlsx":
        shell.run(f"fit in.parquet --id id --columns x -k 2 --keep-columns -o {output}")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet").drop(columns="cluster"), pd.read_parquet("in.parquet"))
    assert list(openpyxl.load_workbook("out.xlsx").active.values)[1][:3] == (1, datetime.datetime(2020, 1, 2), "01")
