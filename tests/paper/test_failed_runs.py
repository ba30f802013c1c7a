"""What the outputs say of runs that failed."""

from dataclasses import replace

import pytest
from paper.made_up import PUBLISHED, SCRIPTS, SPECS, page, read_csv, row_of, runs, study, text
from scipy.stats import ttest_rel

from knowclust.experiments.paper.frames import frame_of
from knowclust.experiments.paper.item import Item, draw_item
from knowclust.experiments.paper.statistics import summarise, write_statistics
from knowclust.experiments.records import Failure


def with_failures(fails):
    """The study's records and failures."""

    def failure(run):
        shared = ("run", "method", "method_name", "dataset", "count", "constraint_set", "seed", "fingerprint")
        fields = {name: getattr(run, name) for name in shared}
        return Failure(**fields, knowledge=run.knowledge or "", reason="<b>no luck", out_of_memory=False)

    records = {name: [run for run in own if not fails(run)] for name, own in study().items()}
    return records, {name: [failure(run) for run in own if fails(run)] for name, own in study().items()}


def drawn(folder, records, failed):
    sources = {"published": PUBLISHED, "preset": "trial", "failed": failed}
    draw_item("table_a_5", SPECS["table_a_5"], records, scripts=SCRIPTS, tables=folder, figures=folder, **sources)
    return text(folder / "table_a_5.md")


def test_every_output_counts_the_failed_runs(tmp_path):
    records, failed = with_failures(lambda run: run.count == 1000 or (run.count, run.seed) == (100, 4))
    table = drawn(tmp_path, records, failed)
    assert "| 4 of 5 runs; 1 failed | 0.1400 ±" in table and "| 0 of 5 runs; 5 failed | failed |" in table
    assert "9 of 15 runs; 6 failed: fashion/IDEC-LK-B/100/4" in table
    row = row_of(read_csv(tmp_path / "table_a_5.csv"), dataset="fashion", method="IDEC-LK-B", count="100")
    assert (row["runs"], row["failed"]) == ("4", "1")
    assert "fashion/IDEC-LK-B/100/4: &lt;b&gt;no luck" in page(tmp_path, "table_a_5")
    figure = Item("figure_5_6", SPECS["figure_5_6"], records, published=PUBLISHED, preset="trial", failed=failed)
    assert "6 failed" in figure.scale_line
    write_statistics(tmp_path / "statistics.csv", records, {}, failed)
    rows = [row for row in read_csv(tmp_path / "statistics.csv") if row["experiment"] == "pairs"]
    assert {(row["count"], row["runs"], row["failed"]) for row in rows} == {("100", "4", "1"), ("1000", "0", "5")}


def test_a_table_is_drawn_if_every_run_failed(tmp_path):
    table = drawn(tmp_path, *with_failures(lambda run: True))
    assert table.count("0 of 5 runs; 5 failed") == 3 and "Fashion: failed" in table


def test_a_paired_test_and_its_direction_rest_on_the_sets_that_both_methods_finished():
    def on_sets(method, scores):
        made = runs(method, [score or 0 for score in scores], count=100)
        return [replace(run, constraint_set=run.seed) for run, score in zip(made, scores, strict=True) if score]

    ours, theirs = on_sets("B", [None, 0.22, 0.33, 0.45, 0.1]), on_sets("A", [0.9, 0.2, 0.3, 0.4, None])
    summary = summarise(frame_of(ours + theirs), ["dataset", "method"], ["nmi"], frame_of(theirs), paired=["nmi"])
    row = summary[summary["method"] == "B"].iloc[0]
    assert row["paired_holm_p"] == pytest.approx(ttest_rel([0.22, 0.33, 0.45], [0.2, 0.3, 0.4]).pvalue)
    assert row["paired_above"]  # though its mean over all its runs is the lower one
