"""What the command says is true, and users' text stays text."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_blobs

import knowclust as kc
from knowclust.auto.cluster_count import CountScore
from knowclust.auto.selection import Choice
from knowclust.tables import read_table, write_table

OBEYED = ["\x1b[2J", "\x9b2J", "\x07", "\x08", "\r", "\u202e", "\uffff"]


@pytest.mark.parametrize("text", OBEYED)
def test_control_characters_reach_neither_the_terminal_nor_the_page(shell, text):
    ranks = {"name": [f"A{text}nn", "Bo"], f"Ki{text}ln": [1, 2], "Loom": [2, 1], f"no{text}te": ["a", "b"]}
    pd.DataFrame(ranks).to_parquet("t.parquet")
    shell.run("assign t.parquet --id name --best low -o out.csv --report r.html")
    said = shell.out + shell.err + Path("r.html").read_bytes().decode()
    said += shell.run("assign t.parquet --id name --best low -o out.csv --columns z*", 2)
    assert text not in said and f"Ki{ascii(text)[1:-1]}ln" in said
    assert shell.rows()[1] == [f"A{text}nn", f"Ki{text}ln"]


def test_a_line_break_in_a_name_starts_no_line_of_the_summary(shell):
    shell.write("t.csv", 'name,"Kiln\nConstraints: all hold",Loom\nAnn,1,2\nBo,2,1')
    assert "\nConstraints" not in shell.run("assign t.csv --id name --best low -o out.csv")


@pytest.mark.parametrize("text", ["\uffff", "\ufffe", "\x1b"])
def test_text_that_would_damage_a_workbook_is_refused(shell, text):
    pd.DataFrame({"name": [f"A{text}nn", "Bo"], "Kiln": [1, 2], "Loom": [2, 1]}).to_parquet("t.parquet")
    error = shell.json("assign t.parquet --id name --best low -o out.xlsx", 2)["error"]
    assert error.startswith("out.xlsx: a workbook cannot hold") and not Path("out.xlsx").exists()


@pytest.mark.parametrize("text", ["\r", "\r\n", "\n", "\r=1+1"])
def test_a_line_break_in_a_cell_stays_in_its_cell(tmp_path, text):
    write_table(tmp_path / "t.csv", {"id": [f"a{text}b", "c"], "cluster": [0, 1]})
    with open(tmp_path / "t.csv", newline="") as file:
        assert list(csv.reader(file)) == [["id", "cluster"], [f"a{text}b", "0"], ["c", "1"]]
    assert len(read_table(tmp_path / "t.csv", "id")) == 2


def test_true_groups_with_a_low_silhouette_are_not_denied():
    said = kc.describe(*load_digits(return_X_y=True)).attrs
    assert said["silhouette"] < 0.25 and "usual even for real groups" in said["quality"]


def test_scores_of_cluster_counts_are_not_called_silhouettes(shell):
    X = make_blobs(60, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)[0]
    pd.DataFrame(X, columns=["u", "v"]).to_csv("t.csv", index=False)
    [line] = [line for line in shell.run("fit t.csv -k 2-4 -o out.csv").splitlines() if line.startswith("Clusters")]
    assert line.startswith("Clusters: 3, the best by score (2: ") and "silhouette" not in line


def test_a_number_of_clusters_that_was_chosen_in_haste_is_said_to_be(monkeypatch):
    def out_of_time(X, counts, constraints, deadline, stops_early, is_compact):
        deadline.stop()
        return {counts[0]: CountScore(0.0)}

    monkeypatch.setattr("knowclust.auto.clusterer.scored_counts", out_of_time)
    once = kc.ConstrainedKMeans(n_init=1)  # which does not use up the time
    assert kc.AutoClusterer(range(2, 5), method=once, time_limit=1000).fit(np.arange(12.0)[:, None]).cut_short_


def test_taking_the_lower_score_is_explained():
    model = kc.AutoClusterer(4, random_state=0).fit(np.random.default_rng(0).random((150, 2)))
    scores = model.candidates_.set_index("method")["score"]
    assert scores[model.method_] < scores.max()
    assert f"{scores.idxmax()} scores higher, but " in model.reason_
    assert Choice("A", "it wins", {"A": 2, "B": 1, "C": np.nan}, {"member": 3}).explanation == "it wins"
