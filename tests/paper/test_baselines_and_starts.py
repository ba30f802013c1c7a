"""Any baseline, paired tests, and runs from different starting models."""

import math
from dataclasses import replace

import pytest
from paper.made_up import ROOT, draw, read_csv, row_of, runs, text
from scipy import stats

from knowclust.experiments.paper.frames import frame_of
from knowclust.experiments.paper.statistics import holm, paired_test
from knowclust.experiments.records import Start, read_records
from knowclust.experiments.starts import with_one_start

BASE = [0.1, 0.3, 0.5, 0.7, 0.9]
GAINS = {"New": [0.011, 0.012, 0.009, 0.010, 0.013], "Other": [0.02, -0.01, 0.0, 0.01, 0.03]}


def on_sets(method, scores, count=100, **fields):
    return [replace(run, constraint_set=run.seed, seed=0) for run in runs(method, scores, count=count, **fields)]


def compared(folder, records, **options):
    changes = {"script": "method_table", "reads": ["own"], "datasets": ["fashion"]}
    return draw(folder, "table_a_5", {"own": records}, **changes, options={"unpublished": True, **options})


def from_start(made, model_hash):
    start = Start("fashion.sdae.seed0", "SDAE", model_hash)
    return [replace(run, starts=[start], metrics=run.metrics | {"start_acc": 0.5}) for run in made]


def test_a_paired_test_finds_a_small_steady_gain_that_the_ks_test_cannot(tmp_path):
    scores = {name: [base + gain for base, gain in zip(BASE, gains, strict=True)] for name, gains in GAINS.items()}
    made = [run for name, own in {"K-means": BASE, **scores}.items() for run in on_sets(name, own)]
    files = compared(tmp_path, made, baseline_method="k-means")
    new, other = (row_of(read_csv(files["csv"]), method=name) for name in GAINS)
    raw = [stats.ttest_rel(scores[name], BASE).pvalue for name in GAINS]
    assert [float(row["nmi_paired_holm_p"]) for row in (new, other)] == pytest.approx([2 * raw[0], raw[1]], abs=1e-8)
    assert float(new["nmi_paired_holm_p"]) < 0.01 and float(new["nmi_p"]) > 0.9
    assert "KS vs K-means: NMI" in text(files["md"]) and "IDEC" not in text(files["md"])


def test_each_count_is_tested_against_the_baseline_at_that_count(tmp_path):
    middle = [0.41, 0.42, 0.43, 0.44, 0.45]
    made = on_sets("Base", [score - 0.3 for score in middle]) + on_sets(
        "Base", [score + 0.3 for score in middle], count=200
    )
    made += on_sets("New", middle) + on_sets("New", middle, count=200)
    rows = read_csv(compared(tmp_path, made, baseline_method="base")["csv"])
    assert [row_of(rows, method="New", count=count)["nmi_above_baseline"] for count in (100, 200)] == ["True", "False"]


def test_seeds_on_one_set_count_once_and_equal_differences_are_not_tested():
    def p(ours, theirs):
        return paired_test("nmi", frame_of(ours), frame_of(theirs))

    ours, theirs = on_sets("A", [0.5, 0.7]), on_sets("B", [0.4, 0.4])
    # With one degree of freedom the t distribution is Cauchy's, and here t = 2.
    assert p(ours * 5, theirs * 5) == pytest.approx(1 - 2 * math.atan(2) / math.pi)
    assert p(ours[:1] * 5, theirs) is None
    assert p(ours, ours) == 1
    assert p(on_sets("A", [0.5] * 5), on_sets("B", [0.4] * 5)) is None


def test_one_fit_scored_on_many_sets_is_one_run_and_settings_sort_as_numbers(tmp_path):
    made = [run for k in (10, 2) for run in on_sets(f"A (k={k})", [k / 20] * 9, saw_knowledge=False)]
    two, ten = read_csv(compared(tmp_path, made, baseline_method="a (k=2)")["csv"])
    assert (two["method"], ten["nmi_p"], ten["nmi_enough_runs"]) == ("A (k=2)", "1.0", "False")


def test_holm_never_lowers_a_later_p_value_or_passes_one():
    assert holm({"a": 0.02, "b": 0.021, "c": 0.6, "d": 0.7}) == pytest.approx({"a": 0.08, "b": 0.08, "c": 1, "d": 1})


def test_two_settings_never_share_a_row(tmp_path):
    with pytest.raises(ValueError, match="differ in their settings"):
        compared(tmp_path, on_sets("A", [0.1], settings={"w": 1}) + on_sets("A", [0.2, 0.3], settings={"w": 2})[1:])


def test_a_table_says_what_each_method_started_from_and_mixes_no_starts(tmp_path):
    first, second = from_start(on_sets("A", [0.1, 0.1, 0.1]), "one"), from_start(on_sets("B", [0.9, 0.9]), "two")
    files = compared(tmp_path, first + second + on_sets("C", [0.5], saw_knowledge=False))
    assert [(row["method"], row["start"]) for row in read_csv(files["csv"])] == [("A", "SDAE"), ("C", "")]
    for sentence in ["the model of SDAE: A.", "the data alone: C.", "only scored on them: C.", "starting model: 2."]:
        assert sentence in text(files["md"])


def test_a_record_of_format_1_is_not_said_to_start_from_the_data_alone(tmp_path):
    (old, *_) = read_records(ROOT / "tests" / "stored" / "records_1.jsonl")
    old = replace(old, dataset="fashion", source="fashion", rows=1500, method="Old", metrics={"nmi": 0.5})
    assert "Started from" not in text(compared(tmp_path, [old])["md"])
    assert "Started from the data alone: New." in text(compared(tmp_path, [old, *runs("New", [0.5])])["md"])


def test_a_record_that_names_no_start_is_not_mixed_with_one_that_does():
    new = from_start(runs("IDEC", [0.1]), "one")
    old = [replace(run, starts=[]) for run in from_start(runs("IDEC", [0.2] * 3), "")]
    old_autoencoder = replace(runs("SDAE", [0.1])[0], run="fashion.sdae.seed0")
    elsewhere = from_start(runs("IDEC", [0.1], dataset="mnist"), "two")
    assert with_one_start([*new, *old[1:], old_autoencoder, *elsewhere]) == [*old[1:], old_autoencoder, *elsewhere]
    assert with_one_start([old[0], *new]) == new
