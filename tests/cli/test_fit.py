"""`fit` and `predict`."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knowclust as kc
from knowclust.methods.base import Clusterer
from knowclust.methods.names import METHODS

FIT = "fit people.csv --id name -k 2 -o out.csv"


def test_labels_are_in_input_order_and_the_method_is_told(shell):
    assert "Method: ConstrainedKMeans" in shell.run(FIT)
    labels = shell.labels()
    assert shell.rows()[0] == ["id", "cluster"]
    assert list(labels) == ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"]
    assert labels["Ann"] == labels["Bo"] == labels["Cy"] != labels["Di"] == labels["Ed"] == labels["Flo"]


def test_without_id_rows_are_numbered_and_names_are_left_out(shell):
    facts = shell.json("fit people.csv -k 2 -o out.csv")
    assert list(shell.labels()) == list("012345")
    assert facts["features"] == ["age", "income", "role"]
    assert shell.err.splitlines()[-1] == f"warning: {facts['warnings'][0]}"
    assert "'name' is left out" in shell.err
    assert "--columns or --exclude" in shell.err


def test_ids_stay_as_typed_and_check_reads_them_back(shell):
    ids = ["007", "7", "NA", "=1+1", "-x", "Zoë, Jr"]
    pd.DataFrame({"key": ids, "x": [0, 1, 2, 9, 8, 7]}).to_csv("odd.csv", index=False)
    pd.DataFrame({"a": ids[:3], "b": ids[3:], "relation": "together"}).to_csv("pairs.csv", index=False)
    shell.run("fit odd.csv --id key -k 2 --constraints pairs.csv -o out.csv")
    assert list(shell.labels())[:3] == ids[:3]
    assert shell.json("check out.csv --constraints pairs.csv --data odd.csv --id key")["constraints"] == 3


def test_the_methods_offered_are_the_estimators():
    classes = {name: getattr(kc, name) for name in kc.__all__ if name not in ("AutoClusterer", "MixedGroups")}
    assert set(METHODS) == {name for name, it in classes.items() if isinstance(it, type) and issubclass(it, Clusterer)}


@pytest.mark.parametrize("method", ["constrained-kmeans", "COPKMEANS", "pckmeans", "mpckmeans", "rim", "mmc", "idec"])
def test_any_method_ends_with_every_hard_constraint_met(shell, method):
    shell.write("k.rules", 'apart(Ann, Bo)\nsize between 3 and 3\ncount(role == "doctor") >= 1\n')
    facts = shell.json(f"{FIT} --constraints k.rules --method {method} --save m")
    labels = shell.labels()
    assert labels["Ann"] != labels["Bo"]
    assert sum(labels.values()) == 3
    assert {labels["Di"], labels["Ed"], labels["Flo"]} == {0, 1}
    assert facts["refined"] == (method != "constrained-kmeans")
    assert shell.json("predict m people.csv -o new.csv")["method"] == facts["method"]


def test_a_final_refine_is_told(shell):
    shell.write("k.rules", 'count(role == "doctor") >= 1\n')
    said = shell.run(f"{FIT} --constraints k.rules --method pckmeans")
    assert "PCKMeans cannot learn from 1 constraint, so a final refine enforced them all and moved 1 row" in said


def test_a_greedy_dead_end_still_gives_valid_labels(shell, monkeypatch):
    cluster = kc.COPKMeans._cluster

    def stuck(model, X, constraints, generator):
        if constraints:
            raise kc.DeadEndError
        return cluster(model, X, constraints, generator)

    monkeypatch.setattr(kc.COPKMeans, "_cluster", stuck)
    shell.write("k.rules", "apart(Ann, Bo)\n")
    assert "gave up" in shell.json(f"{FIT} --constraints k.rules --method copkmeans")["warnings"][0]
    assert shell.labels()["Ann"] != shell.labels()["Bo"]


@pytest.mark.parametrize(("scale", "own_scale"), [("none", "none"), ("auto", "auto")])
def test_scale_none_also_stops_the_methods_own_scaling(shell, scale, own_scale):
    shell.run(f"{FIT} --method RIM --scale {scale} --save m")
    assert kc.load("m").estimator_.scale == own_scale


def test_python_gets_the_commands_labels_and_model(shell):
    shell.write("k.rules", "apart(Ann, Bo)\ndiameter <= 3.3\n")
    shell.run(f"{FIT} --exclude income --constraints k.rules --scale auto --method pckmeans --seed 3 --save m")
    frame, encoder = pd.read_csv("people.csv"), kc.TableEncoder(exclude=["name", "income"])
    knowledge = kc.read_constraints("k.rules", frame, id_column="name", features=lambda: encoder.fit_transform(frame))
    model = kc.AutoClusterer(2, encoder=encoder, method="pckmeans", random_state=3).fit(frame, constraints=knowledge)
    assert model.labels_.tolist() == kc.load("m").labels_.tolist() == list(shell.labels().values())
    shell.run("predict m people.csv --id name -o new.csv")
    assert kc.load("m").predict(frame).tolist() == list(shell.labels("new.csv").values())


def test_a_rule_for_other_clusters_is_told_by_its_line(shell):
    shell.write("k.rules", "size == [2, 2, 2]\n")
    said = shell.run(f"{FIT} --constraints k.rules", 2)
    assert "k.rules:1 `size == [2, 2, 2]`: this rule has bounds for 3 clusters" in said


def test_counts_for_subgroups_number_the_clusters(shell):
    shell.write("wards.csv", "x,ward\n0,a\n0.1,a\n0.2,a\n9,a\n0.3,b\n9.1,b\n9.2,b\n9.3,b\n")
    shell.write("k.rules", 'count(ward == "a") == [1, 3]\ncount(ward == "b") == [3, 1]\n')
    line = "fit wards.csv -k 2 --exclude ward --constraints k.rules -o out.csv"
    assert shell.json(line)["method"] == "DCCC"
    assert list(shell.labels().values()) == [1, 1, 1, 0, 1, 0, 0, 0]
    shell.write("all.rules", "size == 4\n")  # it overlaps the wards, so DCCC cannot learn it too
    assert shell.json(f"{line} --constraints all.rules --method dccc")["refined"]


def test_distances_are_in_the_users_units_only_without_scaling(shell):
    shell.write("k.rules", "diameter <= 1.5\n")
    assert shell.json(f"{FIT} --columns age --constraints k.rules --scale auto")["ok"]
    assert shell.json(f"{FIT} --columns age --constraints k.rules --scale none", 1)["warnings"] == []


def test_an_empty_cluster_gets_advice_that_works(shell):
    shell.write("flat.csv", "x\n1\n1\n1\n")
    [warning] = shell.json("fit flat.csv -k 2 -o out.csv")["warnings"]
    shell.write("k.rules", warning.split("`")[1])
    facts = shell.json("fit flat.csv -k 2 -o out.csv --constraints k.rules --method pckmeans")
    assert (sorted(facts["sizes"]), facts["warnings"]) == ([1, 2], [])


def test_blank_judgements_are_told(shell):
    shell.write("pairs.csv", "a,b,relation\nAnn,Bo,same\nDi,Ed,\n")
    assert shell.json(f"{FIT} --constraints pairs.csv")["warnings"] == ["left out 1 pair whose relation is blank"]


def test_overlapping_clusters_are_written_as_memberships(shell):
    shell.write("k.rules", "overlap <= 2\nsize >= 4\n")
    assert shell.json(f"{FIT} --constraints k.rules --report r.html")["sizes"] == [4, 4]
    assert sum(row[2:] == ["1", "1"] for row in shell.rows()) == 2


@pytest.mark.parametrize("method", ["auto", "mmc"])
def test_a_conflict_is_told_in_the_users_ids_and_lines(shell, method):
    shell.write("pairs.csv", "a,b,relation\nAnn,Bo,together\nDi,Ed,together\nBo,Cy,together\n")
    shell.write("k.rules", "# the head's wish\napart(Ann, Cy)\n")
    facts = shell.json(f"{FIT} --constraints pairs.csv --constraints k.rules --method {method}", 1)
    assert [entry["source"].split()[0] for entry in facts["conflict"]] == ["pairs.csv:2", "pairs.csv:4", "k.rules:2"]
    assert "k.rules:2 `apart(Ann, Cy)`: rows Ann and Cy must be apart" in shell.err
    assert not Path("out.csv").exists()


def test_a_conflict_names_the_flag_and_the_nearest_values(shell):
    shell.write("k.rules", "size <= 2\n")
    facts = shell.json(f"{FIT} --constraints k.rules", 1)
    assert [entry["source"] for entry in facts["conflict"]] == ["k.rules:1 `size <= 2`", "--clusters 2"]
    assert [entry["change"] for entry in facts["remedies"]] == [
        "every cluster must hold at most 3 points (the nearest that can hold)",
        "3 clusters (the nearest that can hold)",
    ]


@pytest.mark.parametrize("method", ["auto", "mmc"])
def test_out_of_time_is_status_3(shell, method):
    shell.write("k.rules", "apart(Ann, Bo)\napart(Bo, Cy)\nsize between 3 and 3\n")
    facts = shell.json(f"{FIT} --constraints k.rules --time-limit 0.000001 --method {method}", 3)
    assert facts["status"] == "out_of_time"
    assert "--time-limit" in facts["error"]


def test_the_seed_decides_the_labels(shell):
    np.save("noise.npy", np.random.default_rng(0).random((60, 5)))
    runs = [(shell.run(f"fit noise.npy -k 6 -o out.csv --seed {seed}"), shell.labels())[1] for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_predict_finds_columns_by_name_and_tells_of_new_categories(shell):
    shell.run(f"{FIT} --save m")
    shell.write("new.csv", "role,note,income,who,age\nDoctor,x,79000,Gil,58\nporter,y,19000,Hal,25\n")
    facts = shell.json("predict m new.csv --id who -o new_labels.csv")
    assert shell.labels("new_labels.csv") == {"Gil": shell.labels()["Di"], "Hal": shell.labels()["Ann"]}
    [warning] = facts["warnings"]
    assert "'porter' in 1 row" in warning
    shell.write("new.csv", "age,role\n58,doctor\n")
    assert "income" in shell.run("predict m new.csv -o new_labels.csv", 2)


def test_predict_refuses_other_files(shell):
    shell.run(f"{FIT} --save m")
    kc.save(kc.load("m").estimator_, "bare")
    Path("cut").write_bytes(Path("m").read_bytes()[:300])
    with zipfile.ZipFile("m") as old, zipfile.ZipFile("later", "w") as new:
        document = json.loads(old.read("model.json"))
        document["version"] = 99
        for name in old.namelist():
            new.writestr(name, json.dumps(document) if name == "model.json" else old.read(name))
    for model, message in {"bare": "fit --save", "cut": "damaged", "later": "version 99", "none": "No such"}.items():
        assert message in shell.run(f"predict {model} people.csv -o new.csv", 2)
