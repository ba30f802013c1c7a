"""A failure costs one run, and those that start from it."""

import csv
import os
import pickle
import re
import signal
import subprocess
import sys
import time
from contextlib import redirect_stdout

import psutil
import pytest
from tiny import configuration, write_table
from workflow import plan

from knowclust.experiments.datasets import prepare
from knowclust.experiments.failures import History, failed_start, failure_of, read_histories
from knowclust.experiments.progress import Progress
from knowclust.experiments.recording import complete, failed, finished
from knowclust.experiments.records import write_records
from knowclust.experiments.steps import Layout
from knowclust.experiments.supervising import run_job

MODULE = """
import ctypes, os, signal, subprocess, sys, time
from pathlib import Path

import numpy as np

def hang():
    sleeper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    Path("scratch").write_text(f"{os.getpid()} {sleeper.pid}")
    os.rename("scratch", "pids")
    ctypes.PyDLL(None).sleep(600)  # in C, and holding the interpreter's lock

def complain():
    raise RuntimeError("no <b>luck</b>\\x1b[2J")

FAULTS = {
    "raise": complain,
    "quit": sys.exit,
    "exit": lambda: os._exit(0),
    "segfault": lambda: ctypes.string_at(0),
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "allocate": lambda: np.empty(2**60, "u1"),
    "hang": hang,
}

class Frail:
    def __init__(self, random_state):
        self.random_state = random_state

    def fit(self, X, constraints=None):
        with open("fits", "a") as fits:
            print(self.random_state, file=fits)
        if (fault := Path(f"fault{self.random_state}")).exists():
            FAULTS[fault.read_text()]()
        self.labels_ = np.random.default_rng(self.random_state).integers(3, size=len(X))

    def predict_proba(self, X):
        return np.eye(3)[self.labels_]
"""


def write_inputs(folder, faults):
    write_table(folder / "mine.csv")
    (folder / "frail.py").write_text(MODULE)
    for seed, fault in faults.items():
        (folder / f"fault{seed}").write_text(fault)


def planned_job(folder, seeds, **method):
    experiments = {"own": {"datasets": ["mine"], "methods": ["frail"], "seeds": seeds}}
    config = configuration(
        methods={"frail": {"estimator": "frail.Frail", **method}}, experiments=experiments, only=["own"]
    )
    layout = Layout(folder / "results")
    prepare(config["datasets"]["mine"], {"mine.csv": folder / "mine.csv"}).save(layout.data("mine"))
    return plan(**config).experiments["own"], layout


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def have_ended(pids):
    def has_ended(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, map(int, pids.read_text().split())))


def test_each_kind_of_failure_costs_one_run_which_is_tried_again(tmp_path, monkeypatch):
    reasons = {
        "raise": "RuntimeError: no <b>luck</b> [2J",
        "quit": "SystemExit",
        "exit": "exited with status 0",
        "segfault": "Segmentation fault",
        "kill": "lack of memory",
        "allocate": "MemoryError",
        "hang": "time_limit of 2 s",
    }
    monkeypatch.chdir(tmp_path)
    write_inputs(tmp_path, dict(enumerate(reasons, start=1)))
    runs, layout = planned_job(tmp_path, 9, time_limit=2)
    progress = Progress(layout, ["earlier", *(run.name for run in runs)], [run.name for run in runs])

    def attempt(runs):
        with open("log", "w", buffering=1) as log, redirect_stdout(log):
            run_job(runs, layout, "cpu")
        assert complete({"own": runs}, layout) == finished({"own": runs}, layout)
        return [record.seed for record in complete({"own": runs}, layout)["own"]], failed({"own": runs}, layout)["own"]

    seeds, failures = attempt(runs)
    assert seeds == [0, 8] and str(progress) == "3 of 10 runs finished; 7 failed"
    for failure, reason in zip(failures, reasons.values(), strict=True):
        assert reason in failure.reason and f"{failure.run} FAILED: {failure.reason}" in (tmp_path / "log").read_text()
    assert [failure.seed for failure in failures if failure.out_of_memory] == [5, 6]
    assert read_histories(layout) == {("postprocess", "frail"): History(failed=1, out_of_memory=1)}
    wait_for(lambda: have_ended(tmp_path / "pids"))

    for path in [*tmp_path.glob("fault*"), tmp_path / "fits"]:
        path.unlink()
    assert attempt(planned_job(tmp_path, 9)[0]) == (list(range(9)), [])  # the time limit is no part of a run
    assert (tmp_path / "fits").read_text().split() == list("1234567")


def test_a_run_whose_constraints_a_failed_run_was_to_choose_is_not_tried(tmp_path):
    config = configuration(knowledge={"pairs": {"start": "sdae"}}, experiments={"pairs": {"methods": ["pck_means"]}})
    run, layout = plan(**config).experiments["pairs"][0], Layout(tmp_path)
    chooser = run.draw.start
    assert failed_start(run, layout) is None
    write_records(layout.records(chooser.stage, chooser.job), [failure_of(chooser, "no luck")])
    assert failed_start(run, layout) == failed_start(run.draw, layout) == chooser


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_a_job_that_is_told_to_stop_stops_and_blames_no_run(tmp_path, send, number):
    write_inputs(tmp_path, {1: "hang"})
    runs, layout = planned_job(tmp_path, 3)
    (tmp_path / "job").write_bytes(pickle.dumps((runs, layout, "cpu")))
    script = (
        "import pickle, signal; from knowclust.experiments.supervising import run_job; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); run_job(*pickle.load(open('job', 'rb')))"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, start_new_session=True) as job:
        wait_for((tmp_path / "pids").exists)
        send(job.pid, number)
        assert job.wait(60) != 0
    wait_for(lambda: have_ended(tmp_path / "pids"))
    assert [record.seed for record in finished({"own": runs}, layout)["own"]] == [0]
    assert not read_histories(layout) and not layout.records(runs[0].stage, runs[0].job).exists()


@pytest.mark.slow
def test_the_table_is_drawn_the_command_fails_and_the_next_one_tries_again(workspace):
    write_inputs(workspace.work, {1: "kill"})
    methods = {
        "frail": {"estimator": "frail.Frail", "keep": True, "unconstrained": True},
        "fixed": {"extends": "post", "label": "Fixed", "start": "frail", "start_shares": ["seed"]},
    }
    methods["fixed"]["settings"] = {"scores": "log_proba"}
    experiment = {"datasets": ["mine"], "methods": ["frail", "fixed"], "knowledge": {"pairs": [5]}, "sets": 3}
    config = configuration(methods=methods, experiments={"own": experiment}, only=["own"])
    table = workspace.results / "tables" / "table_own.md"

    def memory(output):
        return int(re.search(r"postprocess/frail\.log.*?mem_mb=(\d+)", output, re.DOTALL)[1])

    first = workspace.snakemake("compare", "statistics", config=config, succeeds=False, reproduce=True)
    assert "2 runs failed" in first and "it needs mine.frail.seed1, which failed" in first
    assert "0 of 6 runs finished" in first
    assert table.read_text().count("2 of 3 runs; 1 failed") == 2
    assert "4 of 6 runs; 2 failed" in (workspace.results / "figures" / "figure_own.json").read_text()
    with (workspace.results / "statistics.csv").open() as file:
        assert {(row["runs"], row["failed"]) for row in csv.DictReader(file)} == {("2", "1")}

    second = workspace.snakemake("table_own", config=config, succeeds=False)
    assert memory(second) == 2 * memory(first)

    (workspace.work / "fault1").unlink()
    workspace.snakemake("table_own", config=config)
    assert "failed" not in table.read_text() and len(workspace.records()) == 6
    assert (workspace.work / "fits").read_text().split() == list("01211")
    assert not workspace.pending("table_own", config=config)
