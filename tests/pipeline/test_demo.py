import csv
import shutil
from dataclasses import replace

import pytest
import yaml
from demo_results import outdated
from workflow import REPOSITORY, plan

ITEMS = yaml.safe_load((REPOSITORY / "config" / "paper.yaml").read_text())["paper"]


def stages(jobs):
    return {job.split("/")[0] for job in jobs}


@pytest.mark.parametrize("name", ITEMS)
def test_every_item_is_made_and_in_the_report(demo, name):
    kind = name.split("_")[0]
    for suffix in ("csv", "md", "tex") if kind == "table" else ("pdf", "png"):
        assert (demo.results / f"{kind}s" / f"{name}.{suffix}").stat().st_size > 100
    assert f'id="{name}"' in (demo.results / "report.html").read_text()


def test_every_planned_run_has_a_record_that_names_its_stand_in(demo):
    records = demo.records()
    for runs in plan().experiments.values():
        for run in runs:
            assert records[run.name].source == run.view.source != run.view.dataset


def test_a_table_is_the_mean_of_its_records(demo):
    rows = csv.DictReader((demo.results / "tables" / "table_4_2.csv").open())
    row = next(row for row in rows if (row["method"], row["count"]) == ("IDEC-Post", "1000"))
    runs = [record for name, record in demo.records().items() if name.startswith("mnist.idec_post.post_pairs.1000.")]
    assert int(row["runs"]) == len(runs) == 2
    assert float(row["acc_mean"]) == pytest.approx(sum(run.metrics["acc"] for run in runs) / 2)


def test_records_keep_the_accuracy_after_pretraining(demo):
    records = demo.records()
    pretrained = records["mnist.sdae.seed0"].metrics["acc"]
    assert records["mnist.idec_post.post_pairs.100.set0.seed0"].metrics["pretrain_acc"] == pretrained


def test_compiling_loads_no_torch(demo):
    records = demo.records()
    assert "torch" not in demo.libraries(records[run.name] for run in plan().experiments["long_clauses"])
    assert "torch" in demo.libraries([records["mnist.sdae.seed0"]])


def test_a_second_run_does_nothing(demo):
    assert "Nothing to be done" in demo.snakemake()


def test_lint_is_clean(demo):
    assert "good condition" in demo.snakemake("--lint")


def test_a_comment_in_every_source_file_only_redraws(demo):
    with demo.editing("src/**/*.py", "workflow_scripts/**/*.py", "rules/*", "Snakefile", "envs/*", "config/*.yaml"):
        assert stages(demo.pending()) == {"paper", "report", "statistics"}


def test_editing_one_plot_redraws_no_other(demo):
    with demo.editing("workflow_scripts/paper/curves.py"):
        assert stages(demo.pending("figure_5_6")) == {"paper"}
        assert not demo.pending("table_4_2")


def test_the_stored_demo_results_are_still_those_of_their_revisions(demo):
    records = demo.records()
    assert outdated(records) == []
    worse = {name: replace(run, metrics=run.metrics | {"acc": 0.1}) for name, run in records.items()}
    assert "raise the `revision`" in outdated(worse)[0]


def test_a_changed_setting_reruns_what_depends_on_it(demo):
    pending = demo.pending("--config", "methods={idec: {settings: {max_epochs: 3}}}")
    assert {"train/idec", "postprocess/post"} <= pending
    assert not pending & {"pretrain/sdae", "train/lk", "constraints/chapter_5", "postprocess/fairness"}


@pytest.mark.slow
def test_recorded_runs_redraw_without_training(demo):
    demo.snakemake("record")
    output = demo.snakemake("figures")
    assert "rule train" not in output
    for name in ("table_a_5.csv", "figure_5_6.png"):
        assert (demo.work / "figures" / name).read_bytes() == next(demo.results.glob(f"*/{name}")).read_bytes()
    assert "| demo |" in (demo.work / "figures" / "README.md").read_text()


@pytest.mark.slow
def test_the_document_gathers_the_demos_items(demo):
    assert "rule train" not in demo.snakemake("document")
    document = (demo.results / "document.tex").read_text(encoding="utf-8")
    assert r"\label{table_a_5}" in document and "{figures/figure_5_6.pdf}" in document
    assert (demo.results / "document.pdf").exists() == bool(shutil.which("pdflatex"))
