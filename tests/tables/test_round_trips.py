"""What was saved is what is read: line breaks inside ids, and files of labels."""

import openpyxl
import pytest

from knowclust.cli import main
from knowclust.tables import read_table, write_table
from knowclust.tables.labels import labels_in

IDS = ["a\rb", "a\nb", "a\r\nb", "a_x000D_b", "a_x0020_b", "a_x005F_b", "a_x000D\rb"]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet"])
def test_ids_come_back_as_they_went_in(tmp_path, name):
    write_table(tmp_path / name, {"id": IDS, "cluster": range(len(IDS))})
    assert read_table(tmp_path / name, "id").ids == IDS


@pytest.mark.parametrize("block", [1, 7, 2**20])
@pytest.mark.parametrize("sep", [",", " "])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_breaks_in_cells_are_kept_and_counted(saved, monkeypatch, end, sep, block):
    monkeypatch.setattr("knowclust.tables.delimited._BLOCK_CHARACTERS", block)
    rows = ["id,x", '"a\rb",1', "", ' "a\r\nb",2,', '"a\nb","3"', "c,4"]
    table = read_table(saved("t.csv", end.join(rows).replace(",", sep)), "id", sep=sep)
    assert (table.ids, table.numbers("x").tolist()) == (["a\rb", "a\r\nb", "a\nb", "c"], [1, 2, 3, 4])
    assert table.sheet.lines.tolist() == [2, 5, 7, 9]
    with pytest.raises(ValueError, match="line 10: a cell's quote is not closed"):
        read_table(saved("t.csv", end.join([*rows, '"d,5']).replace(",", sep)), "id", sep=sep)


def test_memberships_under_rewritten_headings(saved):
    table = read_table(saved("l.csv", "Id,Cluster,In 0,In 1\na,0,1,1\nb,1,0,1\n"), "id")
    assert labels_in(table, None, None, None).assignment.members.tolist() == [[True, True], [False, True]]
    with pytest.raises(ValueError, match="has a column 'in_2' but no 'in_1'"):
        labels_in(read_table(saved("l.csv", "id,cluster,in_0,in_2\na,0,1,1\n"), "id"), None, None, None)


@pytest.mark.filterwarnings("ignore:.*the sheet 'labels' is read")
def test_labels_are_found_on_a_later_sheet_and_under_group_headings(saved):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    workbook.active.append(["Exported today"])
    sheet = workbook.create_sheet("labels")
    for row in ["Details", "Values"], ["id", "cluster"], ["a", 0], ["b", 1], ["c", 0]:
        sheet.append(row)
    workbook.save("l.xlsx")
    assert main(["check", "l.xlsx", "--constraints", saved("r.rules", "together(a, c)\napart(a, b)")]) == 0
