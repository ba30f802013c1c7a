"""Files that a release wrote. They are never rewritten; the number in a name is the format's version."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knowclust as kc
from knowclust.cli import main
from knowclust.experiments.datasets.dataset import Dataset
from knowclust.experiments.records import read_records
from knowclust.storage import load_with_notes

HERE = Path(__file__).parent
Y = np.arange(30) % 3
X = 8.0 * np.eye(4)[Y] + (np.arange(120).reshape(30, 4) * 7 % 11) / 8
PAIRS = [kc.Together([0, 1], [3, 4]), kc.Apart(0, 2)]
MODELS = []
for path in sorted(HERE.glob("models_*.zip")):
    with zipfile.ZipFile(path) as models:
        MODELS += [(path.name, name) for name in models.namelist()]


def stored_model(file, name, folder):
    with zipfile.ZipFile(HERE / file) as archive:
        return load_with_notes(archive.extract(name, folder))


@pytest.mark.parametrize(("file", "name"), MODELS)
def test_a_model_predicts_what_it_did_when_it_was_saved(tmp_path, file, name):
    model, notes = stored_model(file, name, tmp_path)
    assert type(model).__name__ == name
    assert np.array_equal(model.labels_, notes["labels"])
    assert np.array_equal(model.predict(X), notes["predicted"])
    if "proba" in notes:
        np.testing.assert_allclose(model.predict_proba(X), notes["proba"], atol=1e-4)


@pytest.mark.parametrize(("file", "name"), [("models_1.zip", "GraphLK"), ("models_2.zip", "PairEnsemble")])
def test_a_model_that_holds_rows_is_not_saved_again(tmp_path, file, name):
    with pytest.raises(ValueError, match="older file, which holds training rows"):
        kc.save(stored_model(file, name, tmp_path)[0], tmp_path / "again")


@pytest.mark.parametrize("file", ["models_1.zip", "models_3.zip"])
def test_a_graph_is_lent_to_a_new_fit(tmp_path, file):
    model = kc.GraphLK(3, init=stored_model(file, "GraphLK", tmp_path)[0], max_iter=20, random_state=0).fit(X)
    kc.save(model, tmp_path / "again")
    assert kc.metrics.accuracy(Y, kc.load(tmp_path / "again").predict(X)) == 1


def test_a_checkpoint_is_resumed(tmp_path):
    path = shutil.copy(HERE / "checkpoint_2.pt", tmp_path)
    small = dict(hidden_layers=[4], code_size=2, layer_epochs=0, pretrain_epochs=2, max_epochs=3, tol=None, n_init=2)
    # Without a random_state, only the checkpoint can supply these losses.
    model = kc.IDECLK(n_clusters=3, device="cpu", checkpoint=path, **small).fit(X, constraints=PAIRS)
    assert model.loss_curves_["autoencoder"] == pytest.approx([0.58221847, 0.57209599])
    assert len(model.loss_curves_["clustering"]) == 3


def test_a_run_record_is_read_whole():
    (record,) = read_records(HERE / "records_1.jsonl")
    assert (record.run, record.method, record.rows) == ("mnist.lk_b.pairs.1000.set0.seed0", "IDEC-LK-B", 60000)
    assert (record.knowledge, record.count, record.device) == ("pairs", 1000, "cuda")
    assert (record.method_name, record.starts) == ("lk_b", [])
    assert (record.settings["formulation"], record.metrics["unsatisfied"]) == ("B", 1)


def test_a_run_record_keeps_its_starts_and_departures():
    (record,) = read_records(HERE / "records_2.jsonl")
    assert (record.method_name, record.precision, len(record.commit) >= 40) == ("lk_rules", "float32", True)
    assert [(start.run, len(start.model_hash)) for start in record.starts] == [
        ("mnist.idec.seed0", 16),
        ("mnist.sdae.seed0", 16),
    ]
    assert "pretrain epochs 40 instead of 500" in set(map(str, record.departures)) & set(record.notes)


def test_a_run_record_of_format_2_tells_of_changed_source_by_its_commit(tmp_path):
    fields = json.loads((HERE / "records_2.jsonl").read_text(encoding="utf-8"))
    lines = [json.dumps(fields | {"commit": commit}) for commit in ("abc", "abc-dirty")]
    (tmp_path / "records.jsonl").write_text("\n".join(lines))
    found = [(record.commit, record.source_changed) for record in read_records(tmp_path / "records.jsonl")]
    assert found == [("abc", None), ("abc", True)]


def test_a_run_record_says_where_it_comes_from():
    (record,) = read_records(HERE / "records_3.jsonl")
    assert (len(record.commit), record.source_changed, record.date[:10]) == (40, True, "2026-12-31")
    assert (record.precision, record.gpu, record.threads, record.side_by_side) == ("float32", "", 1, 2)
    assert record.processor and record.seconds > 0
    assert [(start.run, start.outside_code) for start in record.starts] == [("mine.sdae.seed0", "")]


def test_a_prepared_data_set_is_read_whole():
    data = Dataset.load(HERE / "dataset_1.npz")
    for found, expected in [(data.X, X), (data.y, Y), (data.X_test, X[:2]), (data.columns["odd"], Y % 2)]:
        assert np.array_equal(found, expected)
    assert (data.n_clusters, data.title, data.notes, data.image_shape) == (3, "Made up", ["a note"], (2, 2))


@pytest.mark.parametrize(("name", "n_clusters", "n_constraints"), [("rules_1.rules", 2, 22), ("rules_2.rules", 3, 26)])
def test_every_kind_of_rule_keeps_its_meaning(name, n_clusters, n_constraints):
    people = pd.DataFrame({"id": list("abcdef"), "age": [1, 2, 3, 11, 12, 13], "team": list("xxxyyy")})
    setting = {}
    if name == "rules_2.rules":
        people = people.assign(lat=0, friend=["b, C", "", "", "e", "", ""], **{"other friend": ["f", *[""] * 5]})
        setting = {"cluster_names": ["Red", "Blue", "Green"], "location": ("lat", "age")}
    lines = (HERE / name).read_text(encoding="utf-8").splitlines()
    knowledge = kc.read_constraints(HERE / name, people, id_column="id", **setting)
    assert len(knowledge) == n_constraints
    broken = map(knowledge.label, kc.check(knowledge, [0, 0, 0, 1, 1, 1], n_clusters).violated)
    assert {int(label.partition(".rules:")[2].split()[0]) for label in broken} == {
        number for number, line in enumerate(lines, start=1) if line.endswith("# broken")
    }


@pytest.mark.parametrize("name", ["fit_model_1.knowclust", "fit_model_2.knowclust"])
def test_a_model_of_the_command_labels_its_rows_as_it_did(tmp_path, name):
    expected = [0, 0, 0, 1, 1, 1, 2, 2, 2]
    files = [str(path) for path in (HERE / name, HERE / "people_1.csv")]
    assert main(["predict", *files, "--id", "name", "-o", str(tmp_path / "labels.csv")]) == 0
    assert pd.read_csv(tmp_path / "labels.csv")["cluster"].tolist() == expected

    kc.save(kc.load(HERE / name), tmp_path / "again")
    people = pd.read_csv(HERE / "people_1.csv")
    for model in kc.load(HERE / name), kc.load(tmp_path / "again"):
        assert model.labels_.tolist() == model.predict(people).tolist() == expected
        assert model.predict_proba(people).argmax(1).tolist() == model.transform(people).argmin(1).tolist() == expected
        assert (model.method_, model.cluster_centers_.shape) == ("ConstrainedKMeans", (3, 6))
        assert (model.estimator_.max_iter, model.rules_, model.cluster_names_) == (100, [], None)
        assert "ConstrainedKMeans" in str(kc.summarize(people, model))
        assert kc.AutoClusterer(3, init=model, random_state=0).fit(people.drop(columns="name")).n_changed_ == 0
        assert kc.suggest_pairs(model, people, 4).shape == (4, 2)
        with pytest.raises(ValueError, match="pass a DataFrame or Table with the columns age, x1, x2 and team"):
            model.predict(np.ones((2, 6)))
