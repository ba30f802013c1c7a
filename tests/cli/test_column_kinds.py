"""What the command makes of codes, dates, spellings, hidden cells and rows that are no data."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import knowclust as kc
from knowclust.tables.features.numeric import NumericEncoder

CASES = Path(__file__).parents[1] / "cases" / "columns"
OUT = "--id name -o out.csv"


@pytest.fixture(autouse=True)
def cases(shell):
    shutil.copytree(CASES, ".", dirs_exist_ok=True)


def test_identifiers_are_left_out_and_codes_are_categories(shell):
    assert "Features: mark standardised; zip as categories" in shell.run(f"fit codes.csv -k 2 {OUT}")
    assert shell.json(f"fit codes.csv -k auto --exclude zip {OUT}")["clusters"] == 2
    assert shell.json(f"fit codes.csv -k 2 --numbers studentid,zip {OUT}")["features"] == ["mark", "StudentID", "zip"]


@pytest.mark.parametrize("cells", [20246890 + np.arange(12) ** 3, [f"{7 * at % 41:02}" for at in range(12)]])
def test_a_column_in_doubt_is_asked_about_if_it_is_used(shell, cells):
    pd.DataFrame({"name": list("abcdefghijkl"), "x": np.arange(12) % 2, "q": cells}).to_csv("t.csv", index=False)
    assert "--numbers q or --categories q" in shell.run(f"fit t.csv -k 2 {OUT}", 2)
    assert shell.json(f"fit t.csv -k 2 --numbers q {OUT}")["features"] == ["x", "q"]
    assert shell.json(f"fit t.csv -k 2 --columns x {OUT}")["features"] == ["x"]


def test_a_word_among_numbers_names_the_flag(shell):
    assert "--categories grade" in shell.run(f"fit grades.csv -k 2 --columns grade {OUT}", 2)
    assert "grade as categories" in shell.run(f"fit grades.csv -k 2 --columns grade --categories grade {OUT}")
    shell.write("t.csv", "name,year group\na,1\nb,K\nc,2\n")
    assert "--categories 'year group'" in shell.run(f"fit t.csv -k 2 {OUT}", 2)
    assert "in both" in shell.run(f"fit grades.csv -k 2 --numbers grade --categories grade {OUT}", 2)


def test_dates_are_features_and_rules_compare_them(shell):
    shell.run(f"fit dates.csv -k 2 --columns iso --save m {OUT}")
    assert "early iso (mean 2010-" in shell.out
    frame, labels = pd.read_csv("dates.csv"), shell.labels()
    spans = frame.groupby(frame.name.map(labels)).iso.agg(["min", "max"]).sort_values("min")
    assert spans["max"].iloc[0] < spans["min"].iloc[1]
    shell.run(f"predict m dates.csv {OUT}")
    assert shell.labels() == labels


def test_day_and_month_are_asked_about_and_the_model_keeps_them(shell):
    shell.write("t.csv", "name,day\na,01/02/2024\nb,02/02/2024\nc,01/11/2024\nd,02/11/2024\n")
    assert "--date-order dmy or --date-order mdy" in shell.run(f"fit t.csv -k 2 {OUT}", 2)
    for order, partner in ("dmy", "b"), ("mdy", "c"):
        shell.run(f"fit t.csv -k 2 --date-order {order} --save m {OUT}")
        labels = shell.labels()
        assert [name for name in "bcd" if labels[name] == labels["a"]] == [partner]
        shell.run(f"predict m t.csv {OUT}")
        assert shell.labels() == labels


def test_hidden_rows_are_asked_about_and_hidden_columns_left_out(shell):
    assert "3 hidden rows: 3, 4 and 5" in shell.run(f"fit hidden.xlsx -k 2 {OUT}", 2)
    facts = shell.json(f"fit hidden.xlsx -k 2 --hidden-rows skip {OUT}")
    assert (facts["rows"], facts["features"], "n1" in shell.labels()) == (37, ["mark", "sex"], False)
    facts = shell.json(f"fit hidden.xlsx -k 2 --hidden-rows keep --columns mark,age {OUT}")
    assert (facts["rows"], facts["features"]) == (40, ["mark", "age"])
    assert shell.json(f"fit hidden.xlsx -k 2 --skip-rows 3,4,5 {OUT}")["rows"] == 37


def test_a_collapsed_group_of_columns_is_hidden(shell):
    book = openpyxl.Workbook()
    for row in ["name", "p", "q", "r"], ["a", 1, 2, 3], ["b", 4, 5, 7]:
        book.active.append(row)
    book.active.column_dimensions.group("B", "C", hidden=True)
    book.save("t.xlsx")
    assert shell.json(f"fit t.xlsx -k 2 {OUT}")["features"] == ["r"]


def test_a_row_of_averages_is_refused(shell):
    assert "--skip-rows 6" in shell.run(f"fit average-row.csv -k 2 {OUT}", 2)
    assert shell.json(f"fit average-row.csv -k 2 --skip-rows 6 {OUT}")["rows"] == 4


def test_weights_decide_which_column_parts_the_rows(shell):
    shell.write("t.csv", "name,maths,art\na,0,0\nb,0,1\nc,1,0\nd,1,1\n")
    for column, partner in ("maths", "b"), ("ART", "c"):
        shell.run(f"fit t.csv -k 2 --weights {column}=3 {OUT}")
        assert shell.labels()["a"] == shell.labels()[partner] != shell.labels()["d"]
    for flags, words in ("maths", "as in maths=3"), ("maths=0", "a number from"), ("art=2 --exclude art", "left out"):
        assert words in shell.run(f"fit t.csv -k 2 --weights {flags} {OUT}", 2)


def test_the_next_round_keeps_the_names_and_the_features(shell):
    first = shell.json(f"fit named-teams.csv -k 4 --known team --exclude sex --weights age=2 --save m {OUT}")
    shell.write("k.rules", "in(n9, Red)\n")
    for flags in "", "--constraints k.rules", "--known team":
        again = shell.json(f"fit named-teams.csv -k 4 --init m --save m {flags} {OUT}")
        assert (again["names"], again["features"]) == (first["names"], ["mark", "age"])
        assert kc.load("m").encoder_.weights_ == {"age": 2}
    frame = pd.read_csv("named-teams.csv", index_col="name")
    model = kc.AutoClusterer(4, init=kc.load("m"), random_state=0).fit(frame)
    assert (model.cluster_names_, model.encoder_.columns_) == (first["names"], ["mark", "age"])
    frame.drop(columns="team").to_csv("later.csv")
    again = shell.json(f"fit later.csv -k 5 --init m --columns mark,age,sex {OUT}")
    assert (again["names"], again["features"]) == ([*first["names"], "4"], ["mark", "age", "sex"])


def test_labels_are_compared_as_values(shell):
    shell.write("l.csv", "id,cluster\na,Oak\nb,oak\nc,Oak\nd,Red  Ash\ne,Red Ash\nf,Red Ash\n")
    shell.write("k.rules", "size == 3\n")
    assert shell.json("check l.csv --constraints k.rules")["names"] == ["Oak", "Red Ash"]
    assert shell.json("check l.csv --constraints k.rules --names 'red ash,OAK'")["sizes"] == [3, 3]
    shell.write("t.csv", "name,x,team\na,1,Oak\nb,2,oak\nc,3,Oak\nd,9,Ash\ne,8,?\n")
    assert shell.json(f"fit t.csv -k 2 --known team {OUT}")["names"] == ["Ash", "Oak"]


def test_labels_from_one_are_asked_about_where_it_matters(shell):
    shell.write("l.csv", "id,cluster\na,1\nb,1\nc,2\nd,2\n")
    shell.write("k.rules", "size == 2\n")
    assert "--names 1,2" in shell.run("check l.csv --constraints k.rules", 2)
    shell.run("check l.csv --constraints k.rules --names 1,2")
    shell.run("check l.csv --constraints k.rules --clusters 3", 1)
    shell.write("k.rules", "together(a, b)\n")
    assert shell.json("check l.csv --constraints k.rules")["warnings"] == []


def test_a_distance_without_a_unit_needs_the_scale(shell):
    shell.write("k.rules", "diameter <= 3\n")
    line = f"fit people.csv -k 2 --columns age --constraints k.rules {OUT}"
    assert "--scale none" in shell.run(line, 2)
    assert shell.json(f"{line} --scale none")["sizes"] == [3, 3]


@pytest.mark.parametrize(("n_rows", "size", "sizes"), [(11, 2, {2: 4, 3: 1}), (3, 2, {3: 1}), (11, 3, {3: 3, 2: 1})])
def test_nobody_is_left_alone(shell, n_rows, size, sizes):
    shell.write("t.csv", "name,x\n" + "".join(f"n{row},{row * row}\n" for row in range(n_rows)))
    assert Counter(shell.json(f"fit t.csv --group-size {size} {OUT}")["sizes"]) == sizes


def test_a_command_encodes_its_table_once(shell, monkeypatch):
    calls, scaled = [], NumericEncoder._scaled
    monkeypatch.setattr(NumericEncoder, "_scaled", lambda *given: calls.append(1) or scaled(*given))
    shell.write("k.rules", "diameter <= 9\n")
    shell.run(f"fit people.csv -k 2 --scale auto --constraints k.rules --save m --report r.html {OUT}")
    assert len(calls) == 1
    shell.run(f"predict m people.csv --constraints k.rules --scores s.csv --report r.html {OUT}")
    assert len(calls) == 2


def test_an_id_is_no_feature_even_if_it_is_the_only_column(shell):
    shell.write("phones.csv", "name,phone\n" + "".join(f"n{i},{7700900100 + 37 * i * i}\n" for i in range(12)))
    shell.json("fit phones.csv --id name -k 2 -o out.csv", 2)
    assert shell.json("fit phones.csv --id name -k 2 --numbers phone -o out.csv")["ok"]
