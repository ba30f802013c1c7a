"""The starting models in data/starts/ are those that the `thesis` preset would train today."""

import numpy as np
import pytest
from workflow import REPOSITORY

from knowclust.experiments.configuration import load_config, load_protocol
from knowclust.experiments.plan import Plan
from knowclust.experiments.records import read_records
from knowclust.experiments.starts import stored_model
from knowclust.storage import load

CONFIG, FOLDER = REPOSITORY / "config", REPOSITORY / "data" / "starts" / "thesis"


@pytest.mark.parametrize("name", ["mnist.sdae.seed0", "mnist.idec.seed0"])
def test_a_stored_start_fits_the_plan_and_holds_the_model_that_was_recorded(name):
    plan = Plan(load_config(CONFIG, {"preset": "thesis"}), load_protocol(CONFIG))
    path = stored_model(FOLDER, plan.steps[name])
    (record,) = read_records(path.with_suffix(".jsonl"))
    assert record.rows == 60_000 and not record.departures
    model = load(path)
    assert len(model.labels_) == record.rows
    assert np.isfinite(model.transform(np.ones((2, 784)))).all()
