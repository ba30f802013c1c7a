"""`refine` and `check`."""

import math
from pathlib import Path

import pytest

REFINE = "refine scores.csv --id name --constraints k.rules -o out.csv"
CHECK = "check labels.csv --constraints k.rules"


@pytest.fixture
def shell(shell):
    shell.write("scores.csv", "name,p,q\nFlo,.3,.7\nEd,.1,.9\nDi,.2,.8\nCy,.6,.4\nBo,.8,.2\nAnn,1,0\n")
    shell.write("labels.csv", "id,cluster\nFlo,1\nAnn,0\nEd,1\nBo,0\nDi,1\nCy,0\n")
    shell.write("k.rules", "apart(Ann, Bo)\n")
    return shell


def test_refine_moves_the_cheapest_rows(shell):
    shell.write("k.rules", 'apart(Ann, Bo)\ncount(role == "doctor") >= 1\n')
    facts = shell.json(f"{REFINE} --data people.csv --gap 0 --report r.html")
    assert list(shell.labels().items()) == [("Flo", 0), ("Ed", 1), ("Di", 1), ("Cy", 0), ("Bo", 1), ("Ann", 0)]
    assert (facts["status"], facts["moved"]) == ("optimal", ["Flo", "Bo"])
    assert facts["cost"] == pytest.approx(-math.log(0.3 * 0.9 * 0.8 * 0.6 * 0.2))
    assert "k.rules:2" in Path("r.html").read_text(encoding="utf-8")


def test_costs_need_their_option(shell):
    shell.write("scores.csv", "name,p,q\nAnn,0,5\nBo,-1,1\n")
    assert "column 'q' has 5, but probabilities lie between 0 and 1; for costs add --cost" in shell.run(REFINE, 2)
    assert shell.json(f"{REFINE} --cost")["cost"] == 1
    assert shell.labels() == {"Ann": 0, "Bo": 1}


@pytest.mark.parametrize("scores", ["id,p,q\n0,1,2\n1,2,1\n", "name,p,q\nAnn,1,2\nBo,2,1\n"])
def test_ids_are_not_taken_for_a_cluster(shell, scores):
    shell.write("scores.csv", scores)
    assert "add --id" in shell.run("refine scores.csv --cost --constraints k.rules -o out.csv", 2)


def test_refine_names_an_impossible_line(shell):
    shell.write("k.rules", "\nsize <= 2\n")
    assert "k.rules:2 `size <= 2`: every cluster must hold at most 2" in shell.run(REFINE, 1)


def test_a_rule_for_another_number_of_clusters_is_named(shell):
    shell.write("k.rules", "in(Ann, 0)\nin(Bo, 5)\n")
    assert "k.rules:2" in shell.run(REFINE, 2)


def test_memberships_are_written_and_read_back(shell):
    shell.write("k.rules", "overlap <= 2\nsize >= 4\n")
    shell.run(REFINE)
    header, *rows = shell.rows()
    assert header == ["id", "cluster", "in_0", "in_1"]
    assert [row[0] for row in rows if row[2:] == ["1", "1"]] == ["Flo", "Cy"]
    assert shell.json("check out.csv --constraints k.rules")["sizes"] == [4, 4]
    shell.write("out.csv", "id,cluster,in_0,in_1\nAnn,0,0,1\n")
    assert "puts the row there" in shell.run("check out.csv --constraints k.rules", 2)


def test_check_names_each_violation_and_matches_data_by_id(shell):
    shell.write("k.rules", 'soft 2: together(Ann, Di)\nspan(role == "doctor") <= 1\napart(Ann, Bo)\n')
    facts = shell.json(f"{CHECK} --data people.csv --id name", 1)
    assert [(entry["source"].split()[0], entry["soft"]) for entry in facts["violated"]] == [
        ("k.rules:3", False),
        ("k.rules:1", True),
    ]
    assert "k.rules:3 `apart(Ann, Bo)`: rows Ann and Bo must be apart" in shell.run(
        f"{CHECK} --data people.csv --id name --report r.html", 1
    )
    assert "k.rules:3" in Path("r.html").read_text(encoding="utf-8")


def test_soft_violations_alone_are_no_failure(shell):
    shell.write("k.rules", "soft 2: together(Ann, Di)\n")
    assert "1 soft one broken, at a cost of 2" in shell.run(CHECK)


def test_clusters_counts_the_empty_ones(shell):
    shell.write("k.rules", "size >= 1\n")
    shell.run(CHECK)
    assert "cluster 2 holds 0" in shell.run(f"{CHECK} --clusters 3", 1)
    assert "from 0 to 0" in shell.run(f"{CHECK} --clusters 1", 2)


@pytest.mark.parametrize("cell", ["-2", "0.5", "1e15", "red", ""])
def test_a_bad_label_is_named(shell, cell):
    shell.write("labels.csv", f"id,cluster\nAnn,0\nBo,{cell}\n")
    assert "'cluster'" in shell.run(CHECK, 2)


def test_data_that_cannot_be_matched_is_refused(shell):
    assert "--id" in shell.run(f"{CHECK} --data people.csv", 2)
    shell.write("few.csv", "name,x\nAnn,1\nBo,2\n")
    assert "Flo" in shell.run(f"{CHECK} --data few.csv --id name", 2)
