"""Keeping records: what is refused, what git merges, and which start the tables rest on."""

import shutil
import subprocess
from dataclasses import replace

import pytest
from paper.made_up import ROOT, draw, read_csv, row_of, runs, text
from workflow import plan

from knowclust.experiments.archive import (
    SECOND_PRETRAINING,
    ChangedSourceError,
    add_records,
    read_experiment,
    read_preset,
)
from knowclust.experiments.paper.status import write_status
from knowclust.experiments.records import Record, Start, read_records, write_records
from knowclust.experiments.running import planned_fields

STORED = {path.stem: read_records(path)[0] for path in (ROOT / "data" / "starts" / "thesis").glob("*.jsonl")}


@pytest.fixture(scope="module")
def experiments():
    return plan(preset="thesis").experiments


def made(run, **fields):
    """A record of a planned run, as if from the stored starts."""
    if run.name in STORED:
        return STORED[run.name]
    start = made(run.start) if run.start else None
    starts = [Start(start.run, start.method, start.model_hash, start.outside_code), *start.starts] if start else []
    scores = {"nmi": 0.25, "acc": 0.25} | ({"start_acc": 0.5} if start else {})
    usual = {"rows": 60_000, "metrics": scores, "starts": starts, "date": "2030", "model_hash": run.name * run.keep}
    return Record(**planned_fields(run), **usual | fields)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.jsonl")}


def git(folder, *words):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", "-C", folder, *identity, *words], check=True, capture_output=True)


def test_two_clones_merge_and_neither_rewrites_a_file(tmp_path, experiments):
    one, two, folder = tmp_path / "one", tmp_path / "two", "data/recorded/thesis"
    _, both, ours, theirs, earlier = [run for run in experiments["idec"] if run.view.dataset == "mnist"]
    write_records(one / folder / "idec" / "mnist.jsonl", [made(both, date="", seconds=9), made(earlier)])
    for words in (["init"], ["add", "."], ["commit", "-m", "First"], ["clone", one, two]):
        git(one, *words)
    own = {one: [made(both, seconds=1), made(ours)], two: [made(both, seconds=2), made(theirs)]}
    for clone, records in own.items():
        before = contents(clone)
        assert add_records(records, experiments, clone / folder)
        assert before.items() < contents(clone).items()
        git(clone, "add", ".")
        git(clone, "commit", "-m", "Record")
    git(one, "pull", "--no-rebase", "--no-edit", two)
    git(two, "pull", "--ff-only", one)
    merged = read_experiment(one / folder / "idec")
    assert [record.seed for record in merged] == [1, 2, 3, 4] and merged[0].seconds in (1, 2)
    assert read_experiment(two / folder / "idec") == merged
    assert [add_records(records, experiments, clone / folder) for clone, records in own.items()] == [[], []]


def test_the_last_of_many_recordings_of_a_run_counts(tmp_path, experiments):
    run = experiments["idec"][1]
    for number in range(12):
        add_records([made(run, metrics={"acc": number})], experiments, tmp_path)
    assert [record.metrics for record in read_experiment(tmp_path / "idec")] == [{"acc": 11}]


def test_runs_from_changed_source_and_those_that_start_from_them_are_refused(tmp_path, experiments):
    post = next(run for run in experiments["post_pairs"] if run.method == "dcc_post")
    clean = experiments["idec"][1]
    with pytest.raises(ChangedSourceError, match="differed from its commit") as refusal:
        add_records([made(post.start, source_changed=True), made(post), made(clean)], experiments, tmp_path)
    assert refusal.value.runs == [post.start.name, post.name]
    assert read_preset(tmp_path) == {"idec": [made(clean)]}


def test_nothing_is_written_if_a_run_is_not_the_planned_one(tmp_path, experiments):
    first, second = map(made, experiments["idec"][1:3])
    with pytest.raises(ValueError, match=f"no experiment plans .*: {second.run}$"):
        add_records([first, replace(second, fingerprint="other")], experiments, tmp_path)
    assert not contents(tmp_path)


def test_the_stored_start_wins_against_more_runs_once_one_is_from_it(tmp_path, experiments):
    folder, stored = tmp_path / "recorded" / "thesis", STORED["mnist.sdae.seed0"]
    write_records(tmp_path / "starts" / "thesis" / "start.jsonl", [stored])
    planned = [run for run in experiments["idec"] if run.view.dataset == "mnist"][1:]
    others = [made(run, starts=[Start(stored.run, "SDAE", "other")]) for run in planned]
    add_records(others, experiments, folder)
    assert read_preset(folder) == {"idec": others}
    add_records([made(planned[0])], experiments, folder)
    assert read_preset(folder) == {"idec": [made(planned[0])], SECOND_PRETRAINING: others}


def test_the_full_protocol_from_the_stored_starts_fills_the_tables_and_keeps_the_older_runs(tmp_path, experiments):
    for part in ("recorded/thesis", "starts"):
        shutil.copytree(ROOT / "data" / part, tmp_path / part, ignore=shutil.ignore_patterns("*.knowclust"))
    folder = tmp_path / "recorded" / "thesis"
    second = read_preset(folder)[SECOND_PRETRAINING]
    names = ["idec", "pretraining", "pairs", "triplets", "weights_a", "weights_b", "stability", "post_pairs"]
    planned = [run for name in names for run in experiments[name] if run.view.dataset in ("mnist", "fashion")]
    add_records(
        [made(run) for run in planned if run.name not in STORED and run.method != "kmeans_post"], experiments, folder
    )
    found = read_preset(folder)
    assert found[SECOND_PRETRAINING] == second and {record.method for record in second} >= {"IDEC", "DCC", "IDEC-LK-B"}

    def cell(table, **row):
        return row_of(read_csv(draw(tmp_path, table, found)["csv"]), dataset="mnist", **row)

    sdae = cell("table_5_1", method="SDAE+Kmeans")["acc_mean"]
    assert sdae == cell("table_a_1", variant="run 0")["acc_mean"]
    assert float(sdae) == pytest.approx(STORED["mnist.sdae.seed0"].metrics["acc"], abs=1e-3)
    assert cell("table_5_1", method="IDEC")["runs"] == cell("table_a_1", variant="average")["runs"] == "5"
    dcc = cell("table_a_5", method="DCC", count=1000)
    assert (dcc["runs"], dcc["acc_mean"]) == ("5", "0.25")
    write_status(tmp_path / "status.csv", folder.parent, config=ROOT / "config")
    full = {row["item"] for row in read_csv(tmp_path / "status.csv") if row["scale"] == "full"}
    assert full >= {"table_4_2", "table_4_6", "figure_5_7", "table_a_1", "table_a_2", "figure_a_5", "figure_a_6"}


def test_a_table_tells_of_outside_code_and_of_a_shared_gpu(tmp_path):
    start = Start("fashion.sdae.seed0", "SDAE", "a", outside_code="a faster product")
    own = runs("DCC", [0.1], count=100, starts=[start], device="cuda", side_by_side=12)
    (outside,) = runs("IDEC-LK-B", [0.2], count=100, starts=[start], outside_code="a faster product")
    page = text(draw(tmp_path, "table_a_5", {"pairs": own})["md"])
    assert "a faster product, was used in the training of the starting models (SDAE)." in page
    assert "wall-clock times of runs that shared one GPU" in page and "No time is given" not in page
    files = draw(tmp_path, "table_a_5", {"pairs": [*own, replace(outside, seconds=None)]})
    assert "used in 1 of the 2 runs (IDEC-LK-B) and in the training" in text(files["md"])
    rows = [row_of(read_csv(files["csv"]), dataset="fashion", count=100, method=name) for name in ("DCC", "IDEC-LK-B")]
    assert [row["seconds_mean"] for row in rows] == ["2.0", ""]


def test_no_record_keeps_a_time_of_outside_code_and_those_from_a_stored_start_tell_of_its_code():
    records = [record for path in (ROOT / "data").rglob("*.jsonl") for record in read_records(path)]
    assert all((record.seconds is None) == bool(record.outside_code) for record in records)
    codes = {start.model_hash: start.outside_code for start in STORED.values()}
    starts = [start for record in records for start in record.starts if start.model_hash in codes]
    assert starts and all(start.outside_code == codes[start.model_hash] for start in starts)
