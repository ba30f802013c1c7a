import re
from dataclasses import replace

import pytest
from paper.made_up import CLAIMS, PUBLISHED, ROOT, read_csv, row_of, text

from knowclust.experiments.configuration import load_config, load_protocol
from knowclust.experiments.datasets.dataset import OTHER_MSRCV2
from knowclust.experiments.paper.ledger.writing import write_ledger
from knowclust.experiments.paper.presets import read_presets
from knowclust.experiments.paper.status import write_status
from knowclust.experiments.plan import Plan
from knowclust.experiments.records import Record, Start, write_records

CONFIG, RECORDED, STATUS = ROOT / "config", ROOT / "data" / "recorded", ROOT / "figures" / "status.csv"
README = " ".join(text(ROOT / "README.md").split())


@pytest.fixture(scope="module")
def plan():
    return Plan(load_config(CONFIG, {"preset": "thesis"}), load_protocol(CONFIG))


def record(run):
    data = dict.fromkeys(("dataset", "source", "source_title"), run.view.dataset)
    starts = [Start("start", "IDEC", "a")]
    return Record(run=run.name, method=run.label, rows=9, settings=run.settings, starts=starts, **data)


def status(folder, plan, item, experiments, change, preset="thesis"):
    """An item's row when every planned run is recorded, after `change` to the records of each file."""
    for name in experiments:
        for dataset in {run.view.dataset for run in plan.experiments[name]}:
            records = [record(run) for run in plan.experiments[name] if run.view.dataset == dataset]
            write_records(folder / preset / name / f"{dataset}.jsonl", change(records))
    write_status(folder / "status.csv", folder, config=CONFIG)
    row = row_of(read_csv(folder / "status.csv"), item=item)
    return row["scale"], row["data"]


def last(dataset=None, **fields):
    return lambda runs: [*runs[:-1], replace(runs[-1], **fields)] if dataset in (None, runs[0].dataset) else runs


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (list, ("full", "original")),
        (lambda runs: runs[1:], ("shortened", "original")),
        (last(notes=["the first 9 of 60,000 rows"]), ("shortened", "original")),
        (last(settings={"max_epochs": 1}), ("shortened", "original")),
        (last(starts=[Start("start", "IDEC", "b")]), ("shortened", "original")),
        (lambda runs: [replace(runs[0], starts=[Start("start", "IDEC", "b")]), *runs], ("full", "original")),
        (last("fashion", notes=["3 epochs"]), ("part", "original")),
        (last("reuters", source="rcv1_standin"), ("part", "stand-in")),
    ],
)
def test_an_item_is_full_only_with_every_planned_run_unchanged_and_from_one_start(tmp_path, plan, change, expected):
    assert status(tmp_path, plan, "table_a_4", ["idec"], change) == expected


@pytest.mark.parametrize(("kept", "expected"), [(slice(1), "full"), (slice(1, None), "shortened")])
def test_a_figure_of_one_constraint_set_needs_that_set_and_no_other(tmp_path, plan, kept, expected):
    assert len(plan.experiments["cluster_groups"]) == 5
    assert status(tmp_path, plan, "figure_5_9", ["cluster_groups"], lambda runs: runs[kept])[0] == expected


def test_an_item_with_unpublished_data_is_never_full(tmp_path, plan):
    assert status(tmp_path, plan, "table_dccc_multiclass", ["multiclass"], list)[0] == "part"
    assert row_of(read_csv(tmp_path / "status.csv"), item="table_4_8")["scale"] == "not run"


def test_msrcv2_with_other_classes_than_the_slides_is_a_stand_in(tmp_path, plan):
    change = last("msrcv2", notes=[f"{OTHER_MSRCV2}: 23 classes, the slides' 19"])
    assert status(tmp_path, plan, "table_dccc_multiclass", ["multiclass"], change) == ("part", "stand-in")


def test_the_authors_inputs_are_the_papers_reuters(tmp_path, plan):
    assert status(tmp_path, plan, "table_4_7", ["author_start", "author_attribute"], list) == ("full", "original")


def test_the_readme_counts_what_the_file_does_and_the_file_is_that_of_the_records(tmp_path):
    rows = read_csv(STATUS)
    full = sum((row["scale"], row["data"]) == ("full", "original") for row in rows)
    assert re.findall(r"(\d+) of the papers' (\d+) empirical", README) == [(str(full), "31")]
    assert len({row["item"] for row in rows}) == 31
    write_status(tmp_path / "status.csv", RECORDED, config=CONFIG)
    assert read_csv(tmp_path / "status.csv") == rows


def test_the_readme_counts_the_verdicts_of_the_records(tmp_path):
    write_ledger(tmp_path, read_presets(RECORDED), claims=CLAIMS, published=PUBLISHED, unavailable=["voc12"])
    rows = read_csv(tmp_path / "ledger.csv")
    verdicts = list({row["name"]: row["verdict"] for row in rows if row["section"] == "claims"}.values())
    said = dict(
        re.findall(r"\| ([A-Z][\w' ]+) \| (\d+) \|", README.partition("How far the papers")[2].partition("## ")[0])
    )
    assert said == {verdict.capitalize(): str(verdicts.count(verdict)) for verdict in verdicts}
    assert f"tests {len(verdicts)} claims" in README
    assert "our means equal the printed ones" in text(tmp_path / "ledger.md")  # on the author's inputs of Table 4.7
