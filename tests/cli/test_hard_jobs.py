"""Small, tight problems end by themselves, with the right result."""

import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cases.hard_instances import FAMILIES

from knowclust.cli import main

CASES = Path(__file__).parents[1] / "cases"


def fitted(tmp_path, name, k, rules, *options):
    (tmp_path / "my.rules").write_text(rules)
    arguments = [CASES / f"{name}.csv", "--id", "id", "-k", k, "--constraints", tmp_path / "my.rules", *options]
    assert main(["fit", *map(str, arguments), "-o", str(tmp_path / "out.csv")]) == 0
    return pd.read_csv(CASES / f"{name}.csv").assign(cluster=pd.read_csv(tmp_path / "out.csv")["cluster"])


def test_teams_with_even_marks_and_the_same_teams_from_the_same_seed(tmp_path):
    rules = 'size == 5\ncount(sex == "F") == 2\nsum(mark) between 320 and 330'
    pupils, again = (fitted(tmp_path, "marks", 10, rules) for _ in range(2))
    for _, team in pupils.groupby("cluster"):
        assert (len(team), (team["sex"] == "F").sum()) == (5, 2) and 64 <= team["mark"].mean() <= 66
    assert pupils.equals(again)


def test_a_table_without_features_is_seated_by_its_rules_alone(tmp_path, capsys):
    guests = fitted(
        tmp_path, "earlier-big-tables", 6, (CASES / "earlier-big-tables.rules").read_text(), "--exclude", "*"
    )
    together = [guests.groupby(["cluster", f"round{number}"]).size() for number in (1, 2, 3)]
    assert sum((sizes * (sizes - 1) // 2).sum() for sizes in together) == 36
    assert "the constraints alone decide" in capsys.readouterr().out


@pytest.mark.parametrize(("vans", "load", "squares"), [(5, 2610, 32_208), (26, 502, 7_298)])
def test_full_vans_get_compact_rounds(tmp_path, vans, load, squares):
    stops = fitted(tmp_path, "delivery-stops", vans, f"sum(kg) <= {load}", "--columns", "x,y", "--scale", "none")
    rounds = stops.groupby("cluster")
    assert rounds["kg"].sum().max() <= load
    assert np.square(stops[["x", "y"]] - rounds[["x", "y"]].transform("mean")).to_numpy().sum() <= squares + 0.5


def test_soft_bounds_give_the_nearest_thing_to_rules_that_cannot_hold(tmp_path, capsys):
    pupils = fitted(
        tmp_path,
        "marks",
        4,
        'soft 1000: size <= 12\nsoft 1000: share(sex == "F") >= 50%',
        "--report",
        tmp_path / "r.html",
    )
    sizes, women = pupils.groupby("cluster").size(), (pupils["sex"] == "F").groupby(pupils["cluster"]).sum()
    # 50 pupils are 2 too many for 4 x 12, and 20 women are 5 too few for half.
    assert ((sizes - 12).clip(lower=0).sum(), (sizes / 2 - women).clip(lower=0).sum()) == (2, 5)
    assert "at a cost of 7000" in capsys.readouterr().out


def test_ctrl_c_writes_the_best_labels_so_far(tmp_path):
    cost, (_, wishes), _ = FAMILIES["soft_wishes"](0)
    np.save(tmp_path / "cost.npy", cost)
    rules = ["size == 30", *(f"soft 5: together({a}, {b})" for a, b in wishes.formula.points)]
    (tmp_path / "my.rules").write_text("\n".join(rules))
    command = [
        sys.executable,
        "-m",
        "knowclust",
        "refine",
        "cost.npy",
        "--cost",
        "--constraints",
        "my.rules",
        "-o",
        "out.csv",
    ]
    # A shell ignores Ctrl-C in what it starts in the background, and that is inherited.
    listen = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        command, cwd=tmp_path, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=listen
    ) as run:
        assert any("best cost" in line and "bound" in line for line in run.stderr)
        run.send_signal(signal.SIGINT)
        output, _ = run.communicate(timeout=120)
    assert run.returncode == 130 and "ended by Ctrl-C" in output
    assert set(pd.read_csv(tmp_path / "out.csv")["cluster"].value_counts()) == {30}
