"""Labels with noise and with names, and the cases that need the rules on means and kilometres."""

from pathlib import Path

import pandas as pd
import pytest

CASES = Path(__file__).parents[1] / "cases"
CHECK = "check labels.csv --constraints k.rules"


def test_noise_stays_noise_and_one_row_moves(shell):
    shell.write("k.rules", "apart(n01, n02)\nmean(u) <= 10\n")
    line = f"refine {CASES / 'noise-points.csv'} --labels label --constraints k.rules -o out.csv"
    facts = shell.json(f"{line} --keep-noise --report r.html")
    given = pd.read_csv(CASES / "noise-points.csv", index_col=0)["label"]
    assert [name for name, label in shell.labels().items() if label != given[name]] == facts["moved"]
    assert (facts["moved"], facts["noise"]) in [(["n01"], 8), (["n02"], 8)]
    checked = shell.run(f"check out.csv --constraints k.rules --data {CASES / 'noise-points.csv'} --report r.html")
    assert "8 of 68 rows are in no cluster" in checked
    assert "--no-keep-noise" in shell.run(line, 2)
    shell.run(f"{line} --no-keep-noise")
    assert min(shell.labels().values()) == 0


def test_a_rule_that_cannot_take_noise_is_named(shell):
    shell.write("labels.csv", "id,cluster\nAnn,0\nBo,-1\n")
    shell.write("k.rules", "neighbours(same cluster) count >= 1\n")
    assert "k.rules:1" in shell.run(f"{CHECK} --data labels.csv", 2)
    assert "--labels" in shell.run("refine labels.csv --keep-noise --constraints k.rules -o out.csv", 2)


def test_clusters_go_by_their_names(shell):
    shell.write("labels.csv", "id,cluster\nAnn,Loom\nBo,Kiln\nCy,Loom\n")
    shell.write("k.rules", "in(Ann, Kiln)\nsize != 1\n")
    told = shell.run(CHECK, 1)
    assert "row Ann must be in cluster Kiln" in told and "cluster Kiln holds 1" in told
    shell.run("refine labels.csv --labels cluster --constraints k.rules -o out.csv")
    assert [row[1] for row in shell.rows()[1:]] == ["Kiln"] * 3 and "stayed empty" not in shell.err


@pytest.mark.parametrize(
    ("names", "status"), [("", 2), ("Loom,Kiln,Weir", 0), ("Kiln,Loom,Weir", 1), ("Lom,Kiln,Weir", 2)]
)
def test_a_rule_by_order_needs_the_order(shell, names, status):
    shell.write("labels.csv", "id,cluster\nAnn,Loom\nBo,Kiln\nCy,Loom\n")
    shell.write("k.rules", "size == [2, 1, 0]\n")
    assert ("--names" in shell.run(CHECK + f" --names {names}" * bool(names), status)) == (status == 2)


def test_teams_get_their_mean_marks(shell):
    shell.write("k.rules", "size == 5\ncount(sex == F) == 2\nmean(mark) between 64 and 66\n")
    shell.run(f"fit {CASES / 'marks.csv'} --id id --clusters 10 --constraints k.rules -o out.csv")
    assert pd.read_csv(CASES / "marks.csv", index_col=0)["mark"].groupby(shell.labels()).mean().between(64, 66).all()


def test_kilometres_go_by_the_location(shell):
    shell.write("k.rules", "diameter <= 10 km\n")
    line = f"check {CASES / 'addresses-truth.csv'} --data {CASES / 'addresses.csv'} --id id --constraints k.rules"
    shell.run(line)
    assert "--location" in shell.run(f"{line} --numbers latitude", 2)
    shell.run(f"{line} --location latitude,longitude")
    shell.write("k.rules", "diameter <= 1 km\n")
    assert "within 1 km of each other" in shell.run(f"{line} --location latitude,longitude", 1)
