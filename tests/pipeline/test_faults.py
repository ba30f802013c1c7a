"""Kills, damaged files and other ways of dividing the work all end where an unbroken run does."""

import os
import re
import zipfile

import pytest
import torch
from tiny import TABLE, configuration, killed, outcome, write_table
from workflow import Workspace

from knowclust.experiments.configuration import merged
from knowclust.experiments.records import read_records

THREADS_MEASURE = """
import numba, threadpoolctl, torch

def measure(task, result):
    pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    result.details["threads"] = [numba.config.NUMBA_NUM_THREADS, torch.get_num_threads(), max(pools)]
"""
CONFIG = configuration(methods={"lk_b": {"measures": ["mean_score", "threads"]}})
FIRST, SECOND = (f"mine.lk_b.pairs.20.set{number}.seed0" for number in (0, 1))


def with_table(folder):
    workspace = Workspace(folder)
    write_table(workspace.work / "mine.csv")
    (workspace.home / "src/knowclust/experiments/measures/threads.py").write_text(THREADS_MEASURE)
    workspace.environment |= dict.fromkeys(["OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "2")
    return workspace


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """Batched jobs on one core. Tests may rerun it, but leave the same outcome."""
    workspace = with_table(tmp_path_factory.mktemp("unbroken"))
    workspace.snakemake(TABLE, config=CONFIG, cores=1)
    return workspace


def stored(workspace, run, name):
    return next(workspace.results.glob(f"checkpoints/{run}/*/{name}"), None)


def epochs_done(checkpoint):
    """The phase that a checkpoint is in, and how many of its epochs are over."""
    phase, losses = list(torch.load(checkpoint)["state"]["progress"]["losses"].items())[-1]
    return phase, len(losses)


def first_epoch_shown(workspace, job):
    log = (workspace.results / "logs" / f"{job}.log").read_text()
    phase, epoch = re.search(r"^(.+?): +\d+%\|.*?\| (\d+)/", log, re.MULTILINE).groups()
    return phase, int(epoch)


def test_a_run_killed_in_pretraining_and_in_training_resumes(unbroken, tmp_path):
    workspace = with_table(tmp_path)

    def training(run):
        return stored(workspace, run, "training.checkpoint")

    def well_into_pretraining():
        return (checkpoint := training("mine.sdae.seed0")) and epochs_done(checkpoint)[1] > 3

    with killed(workspace, TABLE, config=CONFIG, when=well_into_pretraining):
        assert "cannot be locked" in workspace.snakemake(TABLE, config=CONFIG, succeeds=False, reproduce=True)
    pretrained = epochs_done(training("mine.sdae.seed0"))
    locks = sorted(workspace.work.glob(".snakemake/locks/*"))
    assert "pretrain/sdae" in workspace.pending(TABLE, config=CONFIG, reproduce=True)
    assert locks and all(lock.exists() for lock in locks)

    with killed(workspace, TABLE, config=CONFIG, reproduce=True, when=lambda: training(SECOND)):
        pass
    assert first_epoch_shown(workspace, "pretrain/sdae") == pretrained
    trained = epochs_done(training(SECOND))
    finished = {run: stored(workspace, run, "record.jsonl").stat().st_mtime_ns for run in ("mine.sdae.seed0", FIRST)}

    workspace.snakemake("--unlock")  # all that bare Snakemake needs
    assert "rule pretrain" not in workspace.snakemake(TABLE, config=CONFIG)
    assert first_epoch_shown(workspace, "train/lk") == trained
    assert {run: stored(workspace, run, "record.jsonl").stat().st_mtime_ns for run in finished} == finished
    assert outcome(workspace) == outcome(unbroken)


@pytest.mark.slow
def test_unbatched_jobs_on_two_cores_give_the_same_records(unbroken, tmp_path):
    workspace = with_table(tmp_path)
    workspace.snakemake(TABLE, config=merged(CONFIG, {"stages": {"train": {"job_for_each": ["set"]}}}), cores=2)
    assert [len(list(each.results.glob("runs/train/*.jsonl"))) for each in (unbroken, workspace)] == [1, 2]
    assert outcome(workspace) == outcome(unbroken)


def test_numba_torch_and_blas_get_one_thread(unbroken):
    assert unbroken.records()[FIRST].details["threads"] == [1, 1, 1]


def test_a_damaged_file_is_named_and_made_again_once_deleted(unbroken):
    before, records = outcome(unbroken), unbroken.results / "runs/train/lk.jsonl"
    whole = stored(unbroken, SECOND, "record.jsonl").stat().st_mtime_ns
    records.write_text(records.read_text()[:-100])
    assert "runs/train/lk.jsonl, line 2: not a whole" in unbroken.snakemake(TABLE, config=CONFIG, succeeds=False)
    records.unlink()
    unbroken.snakemake(TABLE, config=CONFIG)
    assert stored(unbroken, SECOND, "record.jsonl").stat().st_mtime_ns == whole
    assert outcome(unbroken) == before
    assert "Nothing to be done" in unbroken.snakemake(TABLE, config=CONFIG)


@pytest.mark.slow
def test_other_constraints_reach_the_table_in_one_command(workspace):
    def records(sets, first_seed):
        config = configuration(
            experiments={"pairs": {"methods": ["pck_means"], "sets": sets}},
            knowledge={"pairs": {"settings": {"first_seed": first_seed}}},
        )
        workspace.snakemake(TABLE, config=config)
        found, rows = outcome(workspace)
        assert [row["runs"] for row in rows if row["dataset"] == "mine"] == [str(sets)]
        return [found[f"mine.pck_means.pairs.20.set{number}.seed0"].metrics for number in range(sets)]

    write_table(workspace.work / "mine.csv")
    records(sets=1, first_seed=0)
    kept = stored(workspace, "mine.pck_means.pairs.20.set0.seed0", "record.jsonl")
    written = kept.stat().st_mtime_ns
    first, second = records(sets=2, first_seed=0)
    assert kept.stat().st_mtime_ns == written
    assert records(sets=1, first_seed=1) == [second] != [first]
    # Neither the narrower grid nor the other setting deleted anything.
    assert records(sets=2, first_seed=0) == [first, second]
    assert (workspace.results / "logs/postprocess/pck_means.log").read_text().count("finished earlier") == 2


@pytest.mark.slow
def test_one_run_is_a_target_and_a_later_job_takes_it_up(unbroken, tmp_path):
    workspace = with_table(tmp_path)
    target = f"results/demo/runs/{SECOND}.jsonl"
    assert target in workspace.snakemake("list_runs", config=CONFIG).splitlines()
    assert f"the closest is {SECOND}" in workspace.snakemake(
        target.replace("lk_b", "lkb"), config=CONFIG, succeeds=False
    )
    workspace.snakemake(target, config=CONFIG)
    assert [record.run for record in read_records(workspace.work / target)] == [SECOND]
    assert {path.name for path in workspace.results.glob("checkpoints/*")} == {"mine.sdae.seed0", SECOND}
    workspace.snakemake(TABLE, config=CONFIG)
    assert f"{SECOND} finished earlier" in (workspace.results / "logs/train/lk.log").read_text()
    assert outcome(workspace) == outcome(unbroken)


@pytest.mark.slow
def test_another_clone_goes_on_from_a_stored_start(unbroken, tmp_path):
    unbroken.snakemake("store_starts", config=CONFIG)
    workspace, starts = with_table(tmp_path), unbroken.work / "data/starts/demo"
    workspace.snakemake(TABLE, config=CONFIG | {"starts": str(starts)})
    assert "epoch" not in (workspace.results / "logs/pretrain/sdae.log").read_text().partition("mine.sdae.seed0")[0]
    ours, theirs = workspace.records(), unbroken.records()
    assert ours["mine.sdae.seed0"].seconds == theirs["mine.sdae.seed0"].seconds
    assert ours[FIRST].starts == theirs[FIRST].starts
    assert ours[FIRST].starts[0].model_hash == theirs["mine.sdae.seed0"].model_hash != ""
    assert ours[FIRST].metrics["mean_score"] == pytest.approx(theirs[FIRST].metrics["mean_score"], abs=0.01)
    with zipfile.ZipFile(starts / "mine.sdae.seed0.knowclust") as archive:
        assert sum(b"'<f2'" in archive.read(name)[:64] for name in archive.namelist()) == 8  # 4 layers

    changed = merged(CONFIG, {"starts": str(starts), "methods": {"sdae": {"revision": 2}}})
    assert "with other settings or revisions" in workspace.snakemake("-n", config=changed, succeeds=False)


@pytest.mark.slow
def test_a_users_table_joins_the_grid_and_follows_its_file(workspace):
    config = configuration(
        also={"pairs": [], "pair_curves": ["mine"]},
        only=["pair_curves"],
        experiments={"pair_curves": {"datasets": [], "methods": ["plain_kmeans"], "knowledge": {"pairs": [20]}}},
        paper={TABLE: {"reads": ["idec", "pair_curves"]}},
    )
    table, older = workspace.work / "mine.csv", workspace.work / "older.csv"
    write_table(older, rows=60)
    write_table(table)
    workspace.snakemake(TABLE, "figure_5_6", config=config)
    assert [row["runs"] for row in outcome(workspace)[1] if row["dataset"] == "mine"] == ["2"]
    assert "My table: 90 rows" in (workspace.results / "figures/figure_5_6.json").read_text()

    os.replace(older, table)  # as when an earlier version is put back: the file is no newer than the results
    workspace.snakemake(TABLE, config=config)
    assert "My table: 60 rows" in (workspace.results / f"tables/{TABLE}.md").read_text()

    versions = workspace.results.glob("checkpoints/mine.plain_kmeans.pairs.20.set0.seed0/*/record.jsonl")
    record = max(versions, key=os.path.getmtime)
    written = record.stat().st_mtime_ns
    workspace.snakemake("results/demo/runs/postprocess/plain_kmeans.jsonl", "--force", config=config)
    assert record.stat().st_mtime_ns > written
