import csv

import pytest
import yaml
from workflow import REPOSITORY

pytestmark = pytest.mark.slow
ITEMS = yaml.safe_load((REPOSITORY / "config" / "beyond.yaml").read_text())["paper"]


def test_the_target_draws_its_items_with_whole_times(workspace):
    workspace.snakemake("beyond")
    made = {path.stem for kind in ("tables/*.md", "figures/*.png") for path in workspace.results.glob(kind)}
    assert made == set(ITEMS)

    records = workspace.records()
    with (workspace.results / "tables" / "table_beyond_cases.csv").open() as lines:
        rows = {(row["dataset"], row["count"], row["variant"], row["method"]): row for row in csv.DictReader(lines)}
    deep, pretraining = records["mnist.beyond_lk.random_pairs.1000.set0.seed0"], records["mnist.sdae.seed0"]
    seconds = float(rows["mnist", "1000", "none", "IDEC-LK"]["seconds_mean"])
    assert seconds == pytest.approx(deep.seconds + pretraining.seconds, abs=1e-3)
    noisy = records["mnist.graph_lk.noisy_pairs.1000.set0.seed0"]
    assert float(rows["mnist", "1000", "10%", "GraphLK"]["acc_mean"]) == pytest.approx(noisy.metrics["acc"], abs=1e-4)
    assert rows["mnist", "1000", "none", "SpherePair"]["runs"] == "0"
    assert {count for _, count, _, _ in rows} == {"1000", "5000"}
    assert records["mnist.graph_asking.seed0"].details["asked"] == [0, 20, 50]


def test_each_study_is_a_target_of_its_own(workspace):
    items = yaml.safe_load((REPOSITORY / "config" / "studies.yaml").read_text())["paper"]
    assert not any("weights" in job for job in workspace.pending("proposals"))
    short = {"job": "studies", "settings": {"max_epochs": 2}}
    config = {
        "methods": dict.fromkeys(["lk_sum", "lk_mean", "lk_proposals"], short),
        "experiments": {"restriction": {"sets": 1}},
    }
    workspace.snakemake("loss_scale", "proposals", config=config)
    made = {path.stem for kind in ("tables/*.md", "figures/*.png") for path in workspace.results.glob(kind)}
    assert made == {name for name, spec in items.items() if spec["beyond"] in ("loss_scale", "proposals")}
    run = workspace.records()["fashion.lk_sum-constraint_weight-1.study_pairs.1000.set0.seed0"]
    assert run.details["epochs"]["unsatisfied"][-1] == run.metrics["unsatisfied"]


def test_the_pccc_benchmark_runs_on_a_stand_in_that_says_so(workspace):
    workspace.snakemake("pccc")
    made = {path.stem for kind in ("tables/*.md", "figures/*.png") for path in workspace.results.glob(kind)}
    assert made == {"table_pccc", "table_pccc_instances", "figure_pccc"}
    assert not (workspace.work / "results" / "downloads").exists()
    table = (workspace.results / "tables" / "table_pccc.md").read_text()
    assert "COL1: replaced by Small blobs" in table and "not comparable" in table
    records = workspace.records()
    run = records["pccc_col1.auto.pccc_pairs.20.set1.seed0"]
    assert (run.instance, run.rows, run.metrics["unsatisfied"]) == ("n100-k4", 100, 0)
    assert run.details["method"] in ("ConstrainedKMeans", "PairEnsemble")
    assert all(record.seconds > 0 and record.metrics["ari"] > 0.5 for record in records.values())
