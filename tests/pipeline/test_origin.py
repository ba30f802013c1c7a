"""What a job's records say of its source and threads, and what `record` makes of that."""

import shutil
import subprocess

import pytest
from tiny import configuration, write_table

from knowclust.experiments.archive import read_preset

MODULE = """
import os
import numba
import torch

class Threads:
    def fit(self, X):
        self.labels_ = (X[:, 0] > 0).astype(int)
        self.method_ = f"{torch.get_num_threads()} {numba.get_num_threads()} {os.environ['OMP_NUM_THREADS']}"
"""
CONFIG = configuration(
    methods={"own": {"estimator": "counting.Threads"}},
    experiments={"own": {"datasets": ["mine"], "methods": ["own"]}},
    only=["own"],
    stages={"postprocess": {"threads": 2}},
)


@pytest.mark.slow
def test_a_run_from_changed_source_is_refused_until_it_is_made_from_a_commit(workspace):
    def git(*words):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", "-C", workspace.home, *identity, *words], text=True).strip()

    write_table(workspace.work / "mine.csv")
    (workspace.work / "counting.py").write_text(MODULE)
    (workspace.home / ".gitignore").write_text("__pycache__\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "First"]):
        git(*words)
    recorded = workspace.work / "data" / "recorded" / "demo"
    with workspace.editing("rules/runs.smk"):
        workspace.snakemake("statistics", config=CONFIG)
    output = workspace.snakemake("record", config=CONFIG, succeeds=False)
    assert "Refused 1 run(s)" in output and "mine.own.seed0" in output
    assert not recorded.exists() and workspace.records()["mine.own.seed0"].source_changed

    shutil.rmtree(workspace.results / "checkpoints" / "mine.own.seed0")
    shutil.rmtree(workspace.results / "runs")
    (workspace.results / "statistics.csv").unlink()
    workspace.snakemake("statistics", config=CONFIG)
    workspace.snakemake("record", config=CONFIG)
    (record,) = read_preset(recorded)["own"]
    assert (record.commit, record.source_changed) == (git("rev-parse", "HEAD"), False)
    assert record.details["method"] == "2 2 2"
