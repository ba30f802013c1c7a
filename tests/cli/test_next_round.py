"""`--from`, `--max-moves`, and checking a sheet that was edited by hand."""

import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import knowclust as kc

COLUMNS = "--columns 'Sex,Age,Reading,Maths,Writing,SEN,EAL,PP,Last class'"
OLD = "id,cluster\nAnn,Oak\nBo,Oak\nCy,Oak\nDi,Oak\nEd,Ash\nGus,Ash\n"
RATINGS = "name,Loom,Kiln,Forge\nAnn,9,5,1\nBo,8,6,1\nCy,2,7,9\nDi,9,1,1\n"


def clusters(shell):
    return dict(shell.rows()[1:])


def test_classes_after_two_have_left_and_three_have_come(shell, monkeypatch):
    monkeypatch.setattr("knowclust.postprocess.moving._SECONDS", 3600)  # the proof must not depend on the machine
    for name in "year4-later.xlsx", "year4-classes.csv", "year4.rules":
        shutil.copy(Path(__file__).parents[1] / "cases" / name, ".")
    flags = f"--id Name --mix --constraints year4.rules {COLUMNS} --from year4-classes.csv"
    facts = shell.json(f"fit year4-later.xlsx {flags} --known 'Teacher request' --keep-columns -o out.xlsx")
    pupils, old = pd.read_excel("out.xlsx", index_col="Name"), pd.read_csv("year4-classes.csv", index_col="id").cluster
    moved = [name for name in pupils.index if name in old and old[name] != pupils.cluster[name]]
    assert len(moved) == facts["fewest_moves"] == 18
    assert facts["moves"] == [{"id": name, "from": old[name], "to": pupils.cluster[name]} for name in moved]
    assert pd.crosstab(pupils.cluster, pupils["Last class"]).stack().between(4, 8).all()
    assert facts["new"] == ["Tariq Aziz", "Hana Sato", "Ewa Kowal"]
    assert any("have left" in text and "Theo Chen" in text for text in facts["warnings"])
    assert facts["before"]["share_of_random"] == pytest.approx(0.37, abs=0.01)

    checked = shell.json(f"check out.xlsx --labels cluster {flags}")
    assert checked["share_of_random"] == pytest.approx(facts["share_of_random"]) and checked["moved"] == moved
    book = openpyxl.load_workbook("out.xlsx")
    for row in book.active.iter_rows(min_row=2):
        if row[-1].value == "Elm" and row[2].value == "M":
            row[-1].value = "oak"
    book.save("out.xlsx")
    edited = shell.json(f"check out.xlsx --labels cluster {flags}", 1)
    assert edited["share_of_random"] > checked["share_of_random"] and edited["violated"] and edited["clusters"] == 5


def test_clusters_keep_their_names_and_the_summary_lists_the_moves(shell):
    shell.write("old.csv", OLD)
    shell.write("a.rules", "size <= 3\napart(Ann, Gus, Ed)\nin(Gus, [Ash])\n")
    shell.write("pairs.csv", "a,b,relation\nGus,Ann,together\nEd,Flo,together\n")
    line = "fit people.csv --id name --from old.csv --constraints a.rules pairs.csv -o out.csv"
    text = shell.run(f"{line} --save m --report r.html")
    assert clusters(shell) == dict.fromkeys(["Ann", "Bo", "Cy"], "Oak") | dict.fromkeys(["Di", "Ed", "Flo"], "Ash")
    assert "1 of 6 rows, from their earlier cluster; that is the fewest that the rules allow\n" in text
    assert "  Di: from Oak to Ash\nNew: Flo (Ash)\nLeft: Gus\n" in text
    assert "left out 1 pair with rows that have left: Gus" in shell.err
    assert "This round moved" in Path("r.html").read_text() and kc.load("m").cluster_names_ == ["Ash", "Oak"]

    refused = shell.json(f"{line} --max-moves 0", 1)
    assert "at least 1 row must change cluster" in refused["error"]
    change = "at most 1 row may change cluster (the nearest that can hold)"
    assert refused["remedies"] == [{"source": "--max-moves 0", "change": change, "nearest": True}]
    shell.write("a.rules", "apart(Ann, Guss)")
    assert "no row has the id 'Guss'" in shell.run(line, 2)


def test_the_same_in_python(shell):
    shell.write("old.csv", OLD)
    people = pd.read_csv("people.csv", index_col="name")
    rules = kc.parse_rules("size <= 3", people, before="old.csv")
    summary = kc.summarize(people, kc.AutoClusterer(2).fit(people, constraints=rules), rules)
    assert summary.to_dict()["moves"] == [{"id": "Di", "from": "Oak", "to": "Ash"}]
    by_hand = kc.summarize(people, summary.to_frame().cluster, before="old.csv").to_dict()
    assert (by_hand["moved"], by_hand["left"], by_hand["fewest_moves"]) == (["Di"], ["Gus"], None)


@pytest.mark.parametrize("flags", ["", "--method PCKMeans", "--mix"])
def test_nobody_moves_without_a_reason(shell, flags):
    shell.write("old.csv", "id,cluster\nFlo,1\nEd,0\nDi,0\nCy,1\nBo,1\nAnn,0\n")
    assert shell.json(f"fit people.csv --id name --from old.csv {flags} -o out.csv")["moved"] == []
    assert shell.labels() == shell.labels("old.csv")


def test_a_column_of_the_table_and_clusters_that_open_or_close(shell):
    shell.write("t.csv", "name,x,team\na,1,Red\nb,2,Red\nc,8,Blue\nd,9,Blue\ne,30,Red\nf,2,\n")
    facts = shell.json("fit t.csv --id name --from team --max-moves 1 --names Red,Blue,Far -o out.csv")
    assert facts["features"] == ["x"] and facts["moves"] == [{"id": "e", "from": "Red", "to": "Far"}]
    facts = shell.json("fit t.csv --id name --from team --names Red,Far -o out.csv")
    assert facts["new"] == ["c", "d", "f"] and "no cluster 'Blue'" in facts["warnings"][0]


def test_assign_shows_what_the_moves_did_to_the_ratings(shell):
    shell.write("r.csv", RATINGS)
    shell.write("old.csv", "id,cluster\nAnn,Loom\nBo,Loom\nCy,Kiln\n")
    shell.write("a.rules", 'count(name != "Di") <= 1')
    line = "assign r.csv --id name --best high --from old.csv --constraints a.rules -o out.csv"
    text = shell.run(line)
    assert clusters(shell) == {"Ann": "Loom", "Bo": "Forge", "Cy": "Kiln", "Di": "Loom"}
    assert "Bo: from Loom to Forge (rating 8, now 1)" in text and "both rounds totalled 24, and now 17" in text
    assert shell.json(f"{line} --max-moves 3")["moved"] == ["Bo", "Cy"]
    ratings = pd.read_csv("r.csv", index_col="name")
    found = kc.assign(ratings, kc.read_constraints("a.rules", ratings, before="old.csv"), best="high")
    assert found.choices == ["Loom", "Forge", "Kiln", "Loom"]


def test_reviewers_keep_all_their_papers(shell):
    shell.write("r.csv", RATINGS)
    shell.write("a.rules", "overlap == 2")
    line = "assign r.csv --id name --best high --constraints a.rules"
    shell.run(f"{line} -o old.csv")
    shell.write("r.csv", RATINGS.replace("Ann,9,5,1", "Ann,9,1,5"))
    assert shell.json(f"{line} --from old.csv -o out.csv")["moved"] == []
    assert shell.json(f"{line} --from old.csv --max-moves 1 -o out.csv")["moves"][0]["to"] == "Forge"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--id name -k 2 --max-moves 1", "give them with --from"),
        ("--id name --from old.csv -k auto", "their number is not chosen"),
        ("--id name --from old.csv -k 1", "say which of them remain, with --names"),
        ("--id name --from old.csv --names A,B", "none of the clusters of old.csv"),
        ("--id age --from old.csv", "no row of old.csv is in people.csv"),
        ("--from old.csv", "both need a column of ids"),
        ("--id name --from old.csv --constraints a.rules", "goes by the clusters' order; give it with --names"),
        ("--id name --from old.csv --report old.csv", "would overwrite the input"),
        ("--id name --from none.csv", "none.csv"),
        ("--id name --from rolle", "has no column 'rolle'"),
    ],
)
def test_bad_input(shell, flags, words):
    shell.write("old.csv", OLD)
    shell.write("a.rules", "size <= [2, 4]")
    assert words in shell.run(f"fit people.csv {flags} -o out.csv", 2)


def test_check_needs_something_to_do(shell):
    shell.write("old.csv", OLD)
    assert "nothing to check" in shell.run("check old.csv", 2)
    assert "add --data" in shell.run("check old.csv --mix", 2)
    shell.write("sheet.csv", "x,class\n1,1\n2,2\n")
    assert "give --names 1,2" in shell.run("check sheet.csv --labels class --mix", 2)
    assert "clearly apart" in shell.run("check people.csv --id name --labels role")


def test_without_ids_a_sheet_whose_rows_were_sorted_or_replaced_is_not_matched_by_position(shell):
    shell.run("fit people.csv --columns age,income -k 2 --keep-columns -o old.csv")
    text = Path("people.csv").read_text()
    line = "fit new.csv --columns age,income --from old.csv -o out.csv"
    head, *rows = text.splitlines()
    unnamed = [each.partition(",")[2] for each in [head, *rows[::-1]]]
    for other in "\n".join([head, *rows[::-1]]), "\n".join(unnamed), text.replace("Flo,", "Gus,"):
        shell.write("new.csv", other)
        assert "other rows than new.csv, or another order" in shell.run(line, 2)
    shell.write("new.csv", text.replace("Ann,20,", "Ann,21,"))
    assert shell.json(line)["moved"] == []
