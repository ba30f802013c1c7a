from dataclasses import replace

import pandas as pd
import pytest

pytestmark = pytest.mark.slurm
QUEUED_RULES = {"prepare_data", "constraints", "pretrain", "train", "postprocess", "cardinality"}


def is_time(name):
    return "seconds" in name or "time" in name


def test_slurm_ran_every_job_of_every_stage_and_queued_no_drawing(runs):
    logs = runs.cluster.work / ".snakemake" / "slurm_logs"
    assert {folder.name for folder in logs.iterdir()} == {f"rule_{rule}" for rule in QUEUED_RULES}
    completed = {job["comment"]: job["id"] for job in runs.jobs if job["state"] == "COMPLETED"}
    for rule in QUEUED_RULES:
        for log in (runs.local.results / "logs" / rule.removeprefix("prepare_")).iterdir():
            number = completed.pop(f"rule_{rule}_wildcards_{log.stem}")
            assert f"SLURM_JOB_ID={number}\n" in (logs / f"rule_{rule}" / log.stem / f"{number}.log").read_text()
    assert not completed


def test_the_tables_are_those_of_a_local_run(runs):
    def tables(workspace):
        read = {path.name: pd.read_csv(path) for path in workspace.results.glob("tables/*.csv")}
        return {name: table.drop(columns=list(filter(is_time, table.columns))) for name, table in read.items()}

    ours, local = tables(runs.cluster), tables(runs.local)
    assert ours.keys() == local.keys() >= {"table_4_4.csv", "table_dccc_mnist.csv"}
    for name in local:
        pd.testing.assert_frame_equal(ours[name], local[name], check_exact=True, obj=name)


def test_the_records_are_those_of_a_local_run_so_the_overrides_reached_the_jobs(runs):
    def untimed(record):
        metrics = {name: value for name, value in record.metrics.items() if not is_time(name)}
        return replace(record, seconds=0, metrics=metrics, details={}, versions={})

    ours, local = ({name: untimed(run) for name, run in side.records().items()} for side in (runs.cluster, runs.local))
    assert "mnist.idec.seed0" in local
    assert ours == local


def test_a_killed_job_is_retried_with_more_runtime_and_memory_and_keeps_its_work(runs):
    attempts = [(job["state"], job["limit"], job["memory"]) for job in runs.jobs if "rule_pretrain" in job["comment"]]
    assert attempts == [("FAILED", "10:00", "1000M"), ("COMPLETED", "20:00", "2000M")]
    assert "autoencoder" in (runs.cluster.work / "first_attempt.log").read_text()  # the progress bar of training
    assert "autoencoder" not in (runs.cluster.results / "logs" / "pretrain" / "sdae.log").read_text()
