"""Jobs in which rows are known by their relations: scores, distances, and a number of clusters that the rules give."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

import knowclust as kc

CASES = Path(__file__).parents[1] / "cases" / "relations"
RECORDS = [["a1", "b1", "c1"], ["a2", "b2"], ["a3", "c3"], ["a5"], ["b4", "c4"], ["b6"]]


@pytest.fixture(autouse=True)
def cases(shell):
    shutil.copytree(CASES, ".", dirs_exist_ok=True)


def groups(labels):
    labels = pd.Series(labels)
    return sorted(sorted(own) for own in labels.index.groupby(labels).values())


@pytest.mark.parametrize("flags", ["", "--exclude source"])
def test_duplicate_records_are_resolved(shell, flags):
    shell.write("job.rules", "apart by source")
    line = f"fit records.csv --id id -k auto --constraints records-scores.csv job.rules {flags}"
    facts = shell.json(f"{line} -o out.csv --save m --report r.html")
    assert groups(shell.labels()) == RECORDS
    assert facts["soft_cost"] == pytest.approx(0.405 + 2.944 + 0.847)
    assert kc.load("m").n_clusters_ == 6


def test_features_beside_scores_are_told_of(shell):
    pd.read_csv("records.csv").assign(mark=np.arange(11) % 4 / 3).to_csv("marked.csv", index=False)
    line = "fit marked.csv --id id -k auto --constraints records-scores.csv -o out.csv"
    assert any("--exclude '*'" in warning for warning in shell.json(line)["warnings"])
    assert shell.json(f"{line} --exclude *")["features"] == []


@pytest.mark.parametrize("scores", ["a,b,score\nAnn,Bo,2\nAnn,Zed,1", ",Ann,Bo,Zed\nAnn,,2,1\nBo,2,,0\nZed,1,0,"])
def test_the_scores_of_rows_that_have_left_are_dropped(shell, scores):
    shell.write("scores.csv", scores)
    shell.write("old.csv", "id,cluster\nAnn,0\nBo,0\nCy,0\nDi,1\nEd,1\nFlo,1\nZed,1")
    facts = shell.json("fit people.csv --id name --exclude * --from old.csv --constraints scores.csv -o out.csv")
    assert any("scores.csv" in warning and "Zed" in warning for warning in facts["warnings"])
    assert list(shell.labels().values()) == [0, 0, 0, 1, 1, 1]


def test_records_in_python():
    frame = pd.read_csv("records.csv", index_col="id")
    knowledge = kc.read_constraints(pd.read_csv("records-scores.csv"), frame) + kc.parse_rules("apart by source", frame)
    labels = kc.AutoClusterer("auto", random_state=0).fit_predict(frame, constraints=knowledge)
    assert groups(pd.Series(labels, frame.index)) == RECORDS


@pytest.mark.parametrize("flags", ["--id id -k 3", "-k fewest", "-k auto"])
def test_a_table_of_distances_gives_three_families(shell, flags):
    shell.write("job.rules", "diameter <= 10")
    facts = shell.json(f"fit distances.csv --distances {flags} --constraints job.rules -o out.csv --report r.html")
    matrix, labels = pd.read_csv("distances.csv", index_col="id"), pd.Series(shell.labels())
    assert facts["sizes"] == [8, 8, 8]
    assert all(matrix.loc[own, own].max(axis=None) <= 10 for own in groups(labels))
    assert facts["silhouette"] == pytest.approx(silhouette_score(matrix, labels[matrix.index], metric="precomputed"))


def test_a_sheet_of_distances_goes_out_and_comes_back(shell):
    shell.write("job.rules", "diameter <= 10")
    shell.run("fit distances.csv --distances -k 3 --keep-columns -o sheet.csv")
    assert shell.json("check sheet.csv --labels cluster --distances --constraints job.rules")["ok"]


@pytest.mark.parametrize("flag", ["--id id", ""])
def test_labels_in_another_order_are_checked_against_the_distances(shell, flag):
    shell.write("job.rules", "diameter <= 10")
    shell.run("fit distances.csv --distances -k 3 -o out.csv")
    labels = pd.read_csv("out.csv").sample(frac=1, random_state=0)
    labels.to_csv("shuffled.csv", index=False)
    line = f"check shuffled.csv {flag} --data distances.csv --distances --constraints job.rules"
    shell.run(line)
    labels.assign(cluster=labels.cluster.where(labels.id != "seq3", shell.labels()["seq0"])).to_csv(
        "shuffled.csv", index=False
    )
    assert "seq3" in shell.run(line, 1)


@pytest.mark.parametrize("line", ["distances.csv --id id", "distances.csv", "distances.csv --mix", "plain.npy"])
def test_distances_are_not_taken_for_features(shell, line):
    np.save("plain.npy", pd.read_csv("distances.csv", index_col="id").to_numpy())
    assert "give --distances" in shell.run(f"fit {line} -k 3 -o out.csv", 2)
    assert shell.json(f"fit {line} -k 3 -o out.csv --distances")["sizes"] == [8, 8, 8]
    shell.run(f"fit {line} -k 3 -o out.csv --columns {'*' if 'npy' in line else 'seq*'}")


@pytest.mark.parametrize(
    ("flags", "words"), [("--save m", "takes no --save"), ("--columns seq1", "leave out --columns")]
)
def test_distances_take_no_model_and_no_columns(shell, flags, words):
    assert words in shell.run(f"fit distances.csv --distances -k 3 -o out.csv {flags}", 2)


def test_samples_fill_the_fewest_plates_alike(shell):
    shell.write("job.rules", "together by subject\nsize <= 88")
    facts = shell.json("fit plates.csv --id sample --clusters fewest --mix --constraints job.rules -o out.csv")
    samples = pd.read_csv("plates.csv", index_col="sample")
    assert pd.crosstab(pd.Series(shell.labels()), samples.status).to_numpy().tolist() == [[31, 31]] * 3
    assert facts["fewest_possible"] == 3
    assert facts["features"] == ["status", "site"]
    rules = kc.parse_rules("together by subject\nsize <= 88", samples)
    model = kc.MixedGroups("fewest", random_state=0).fit(samples, constraints=rules)
    assert "Clusters: 3, the fewest" in str(kc.summarize(samples, model, rules))


@pytest.mark.parametrize("count", ["3", "fewest", "auto"])
def test_guests_are_seated_by_a_square_of_scores(shell, count):
    """Three circles of friends, of which one is too large for a table, and a couple from two of them."""
    names = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo", "Kim"]
    circle = np.array([0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 2])
    scores = pd.DataFrame(np.where(circle[:, None] == circle, 2.0, np.nan), names, names)
    scores.loc["Ann", "Ida"] = scores.loc["Bo", "Flo"] = -9
    scores.to_csv("likes.csv")
    pd.DataFrame({"name": names, "couple": [None] * 4 + ["x"] * 2 + [None] * 5}).to_csv("guests.csv", index=False)
    shell.write("job.rules", "size <= 4\ntogether by couple")
    facts = shell.json(f"fit guests.csv --id name -k {count} --constraints likes.csv job.rules -o out.csv")
    assert groups(shell.labels()) == [["Ann", "Bo", "Cy", "Di"], ["Ed", "Flo", "Gus", "Hal"], ["Ida", "Jo", "Kim"]]
    assert facts["soft_cost"] == 8


def test_rules_that_no_number_of_clusters_can_meet_are_a_conflict(shell):
    shell.write("job.rules", "together by role\nsize <= 2")
    text = shell.run("fit people.csv --id name -k fewest --constraints job.rules -o out.csv", 1)
    assert "No number of clusters can meet" in text
    assert "together by role" in text
    assert "size <= 2" in text
