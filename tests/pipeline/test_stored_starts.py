"""The starting models in data/starts/ are those that the `thesis` preset would train today."""

import numpy as np
import pytest
import raw_files
from workflow import REPOSITORY

from knowclust.experiments.configuration import load_config, load_protocol
from knowclust.experiments.plan import Plan
from knowclust.experiments.records import read_records
from knowclust.experiments.starts import stored_model
from knowclust.metrics import accuracy
from knowclust.storage import load

CONFIG, FOLDER = REPOSITORY / "config", REPOSITORY / "data" / "starts" / "thesis"

pytestmark = [
    pytest.mark.parametrize("method", ["sdae", "idec"]),
    pytest.mark.parametrize("dataset", ["mnist", "fashion"]),
]


def stored(dataset, method):
    plan = Plan(load_config(CONFIG, {"preset": "thesis"}), load_protocol(CONFIG))
    path = stored_model(FOLDER, plan.steps[f"{dataset}.{method}.seed0"])
    (record,) = read_records(path.with_suffix(".jsonl"))
    return load(path), record


def test_a_stored_start_fits_the_plan_and_opens(dataset, method):
    model, record = stored(dataset, method)
    assert record.rows == 60_000 and not record.departures
    assert len(model.labels_) == record.rows
    assert np.isfinite(model.transform(np.ones((2, 784)))).all()


def test_a_stored_start_has_the_recorded_accuracy_and_its_rounded_weights_give_its_labels(dataset, method):
    data = raw_files.real_dataset(dataset)
    model, record = stored(dataset, method)
    assert accuracy(data.y, model.labels_) == pytest.approx(record.metrics["acc"])
    assert np.mean(model.predict(data.X[::20]) == model.labels_[::20]) > 0.998
