import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import yaml
from paper.made_up import CLAIMS, PUBLISHED, ROOT, read_csv, runs, text
from scipy import stats

from knowclust.experiments.configuration import load_config, load_protocol
from knowclust.experiments.paper.ledger.claims import read_claims
from knowclust.experiments.paper.ledger.evidence import gather
from knowclust.experiments.paper.ledger.verdicts import difference_of, spread_ratio
from knowclust.experiments.paper.ledger.writing import write_ledger
from knowclust.experiments.plan import Plan

LISTED = read_claims(CLAIMS)
LOW = [0.50, 0.52, 0.51, 0.49, 0.53]
AGREES, DISAGREES, CONTRADICTED = "agrees", "disagrees with the paper", "the paper's tables contradict its text"


def shifted(step):
    return [score + step for score in LOW]


def both(ours, theirs=LOW, **fields):
    return runs("IDEC-LK-B", ours, count=1000, **fields) + runs("DCC", theirs, count=1000, **fields)


def judged(folder, presets, *, unavailable=(), grid=None, published=PUBLISHED, usually=False, **test):
    """The ledger's entry for one claim: by default, that IDEC-LK-B has a higher NMI than DCC."""
    claim = {
        "says": "B wins.",
        "where": "here",
        "usually": usually,
        "published": ["table_a_5"],
        "for": {"experiment": "pairs", "dataset": "fashion", "count": 1000, "metric": "nmi"} | (grid or {}),
        "tests": [{"this": {"method": "IDEC-LK-B"}, "is": "above", "that": {"method": "DCC"}} | test],
    }
    if test.get("is") in ("zero", "positive"):
        del claim["tests"][0]["that"]
    rules = {"confidence": 0.95, "fewest_runs": 3, "margins": {"nmi": 0.02}}
    path = folder / "claims.yaml"
    path.write_text(yaml.safe_dump({"rules": rules, "variants": {}, "claims": {"mine": claim}, "faults": {}}))
    presets = presets if isinstance(presets, dict) else {"laptop": presets}
    records = {preset: {"pairs": own} for preset, own in presets.items()}
    write_ledger(folder, records, claims=path, published=published, unavailable=unavailable)
    return json.loads(text(folder / "ledger.json"))["claims"][0]


def outcome(entry):
    return entry["reason"] or entry["verdict_of_runs"]


@pytest.mark.parametrize("seed", range(5))
def test_intervals_are_scipys(seed):
    random = np.random.default_rng(seed)
    a, b, c = random.normal(size=5).tolist(), random.normal(size=5).tolist(), random.normal(1, 3, size=8).tolist()
    for that, paired, oracle, offset in [
        (b, True, stats.ttest_rel(a, b), 0),
        (c, False, stats.ttest_ind(a, c, equal_var=False), 0),
        ([0.3], False, stats.ttest_1samp(a, 0), 0.3),
    ]:
        ours = difference_of(a, that, paired=paired, confidence=0.9)
        assert (ours.low + offset, ours.high + offset) == pytest.approx(tuple(oracle.confidence_interval(0.9)))


def test_the_interval_of_a_ratio_of_spreads_covers_the_true_ratio_as_often_as_it_says():
    random = np.random.default_rng(0)
    samples = [(random.normal(0, 2, 4).tolist(), random.normal(5, 1, 9).tolist()) for _ in range(1000)]
    ratios = [spread_ratio(a, b, confidence=0.8) for a, b in samples]
    missed = [np.mean([ratio.high < 2 for ratio in ratios]), np.mean([ratio.low > 2 for ratio in ratios])]
    assert missed == pytest.approx([0.1, 0.1], abs=0.03)


@pytest.mark.parametrize(
    ("relation", "scores", "expected"),
    [
        ("above", shifted(0.001), AGREES),  # far less than the spread, but so in every set
        ("above", shifted(-0.001), DISAGREES),
        ("above", LOW, "no detectable effect"),
        ("above", [0.53, 0.50, 0.52, 0.52, 0.51], "no detectable effect"),
        ("above", shifted(0.3)[:2], "too few runs"),
        ("below", shifted(-0.1), AGREES),
        ("below", shifted(0.1), DISAGREES),
        ("close", shifted(0.01), AGREES),
        ("close", shifted(0.03), DISAGREES),
        ("close", shifted(-0.03), DISAGREES),
        ("close", [0.3, 0.7, 0.4, 0.6, 0.55], "too noisy to tell"),
        ("no_worse", shifted(0.3), AGREES),
        ("no_worse", shifted(-0.01), AGREES),
        ("no_worse", shifted(-0.03), DISAGREES),
        ("zero", [0, 0, 0], AGREES),
        ("zero", [0, 0], "too few runs"),
        ("zero", [0, 0.1], DISAGREES),
        ("positive", [0.1, 0.2, 0.1], AGREES),
        ("positive", [0.1, 0], DISAGREES),
    ],
)
def test_each_relation(tmp_path, relation, scores, expected):
    assert outcome(judged(tmp_path, both(scores), **{"is": relation})) == expected


def test_a_factor_multiplies_the_first_side(tmp_path):
    records = both([score / 10 for score in LOW])
    outcomes = [outcome(judged(tmp_path, records, factor=factor, **{"is": "below"})) for factor in (9, 11)]
    assert outcomes == [AGREES, DISAGREES]


def test_one_run_is_enough_only_where_the_protocol_has_one(tmp_path):
    records = both(shifted(0.2), [0.5])
    assert outcome(judged(tmp_path, records)) == "too few runs"
    assert outcome(judged(tmp_path, records, that={"method": "DCC", "once": True})) == AGREES


def test_reasons_that_no_result_can_overcome(tmp_path):
    ours, theirs = runs("IDEC-LK-B", shifted(0.2), count=1000), runs("DCC", LOW, count=1000)
    for records, reason in [
        (ours, "not run"),
        (ours + [replace(run, metrics={"gave_up": 1}) for run in theirs], "the runs gave no result"),
        (ours + [replace(run, rows=99) for run in theirs], "runs at different scales"),
        (both(shifted(-0.2), source="digits"), "stand-in data"),
    ]:
        entry = judged(tmp_path, records)
        assert (entry["verdict"], entry["reason"]) == ("not run", reason)
    assert outcome(judged(tmp_path, [], unavailable=["fashion"])) == "data not available"


def test_a_shortened_run_decides_nothing_but_shows_which_way_it_points(tmp_path):
    for step, way, result in [(0.1, "1 for", "holds"), (-0.1, "1 against", "does not hold")]:
        entry = judged(tmp_path, both(shifted(step), notes=["3 epochs"]))
        assert (entry["verdict"], entry["example"]["ours"]) == ("not run", f"shortened runs: {way}")
        assert (entry["rows"][0]["outcome"], entry["departures"]) == (f"shortened runs ({result})", "3 epochs")
    assert entry["scale"] == "laptop, not the full protocol. Fashion: 1,500 rows"
    assert outcome(judged(tmp_path, both(shifted(0.1), notes=["3 epochs"]), any_scale=True)) == AGREES


def test_runs_can_be_set_against_the_published_number(tmp_path):
    as_printed = {"is": "close", "that": {"method": "IDEC-LK-B", "published": True}}
    assert outcome(judged(tmp_path, both([0.60, 0.601, 0.602]), **as_printed)) == AGREES
    assert outcome(judged(tmp_path, both(LOW), **as_printed)) == DISAGREES


@pytest.mark.parametrize("fields", [{"side_by_side": 4}, {"device": "cuda"}])
def test_runs_that_shared_a_device_decide_quality_but_no_time(tmp_path, fields):
    records = both(shifted(0.1), **fields)
    assert outcome(judged(tmp_path, records)) == AGREES
    assert outcome(judged(tmp_path, records, grid={"metric": "seconds"})) == "timed on a shared device"


@pytest.mark.parametrize(("relation", "verdict"), [("above", "no detectable effect"), ("close", "too noisy to tell")])
def test_an_open_verdict_says_if_only_some_comparisons_were_run(tmp_path, relation, verdict):
    noisy, test = [0.4, 0.6, 0.5, 0.45, 0.6], {"grid": {"dataset": ["mnist", "fashion"]}, "is": relation}
    some = judged(tmp_path, both(noisy), **test)
    every = judged(tmp_path, both(noisy) + both(noisy, dataset="mnist"), **test)
    assert [(entry["verdict"], entry["extent"]) for entry in (some, every)] == [(verdict, "1 of 2"), (verdict, "")]


def test_one_failure_decides_a_claim_but_one_success_does_not(tmp_path):
    grid = {"dataset": ["mnist", "fashion"]}
    entry = judged(tmp_path, both(shifted(0.1)), grid=grid)
    assert (entry["verdict"], entry["extent"]) == ("agrees where decided", "1 of 2")
    assert entry["tally"] == "not run (1 of 2); holds (1 of 2)"
    entry = judged(tmp_path, both(shifted(0.1), dataset="mnist") + both(shifted(-0.1)), grid=grid)
    assert (entry["verdict"], entry["example"]["ours"]) == (DISAGREES, "0.4100 vs 0.5100")


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([1, 1, 1, -1], AGREES),
        ([1, 1, -1], "agrees where decided"),
        ([1, 1, -1, -1], DISAGREES),
        ([1, 0, 0, -1], "no detectable effect"),
        ([-1], "not run"),
    ],
)
def test_most_comparisons_decide_a_general_remark(tmp_path, steps, expected):
    names = ["a", "b", "c", "d"]
    records = [run for name, step in zip(names, steps, strict=False) for run in both(shifted(step / 10), dataset=name)]
    entry = judged(tmp_path, records, grid={"dataset": names}, usually=True)
    assert entry["verdict"] == expected
    assert entry["extent"].endswith("1 against") == (expected != DISAGREES)


def printed_table(folder, this, that):
    lines = [f"table_a_5,fashion,{method},1000,,nmi,{cell}" for method, cell in [("IDEC-LK-B", this), ("DCC", that)]]
    (folder / "table_a_5.csv").write_text("\n".join(["table,dataset,method,count,variant,metric,mean,sd", *lines]))
    return folder


@pytest.mark.parametrize(
    ("relation", "this", "that", "contradicted"),
    [
        ("above", "0.60,", "0.62,", True),
        ("above", "0.60,0.00", "0.60,0.00", False),  # the rounding may hide the order
        ("above", "0.62,", "0.60,", False),
        ("above", ",", "0.60,", False),
        ("close", "0.600,", "0.622,", True),
        ("close", "0.60,", "0.62,", False),
        ("steadier", "0.6,0.050", "0.6,0.001", True),
        ("steadier", "0.6,0.002", "0.6,0.001", False),
        ("steadier", "0.6,0.001", "0.6,0.000", False),
        ("zero", "0.6,0.49", ",", True),
        ("zero", "0,", ",", False),
        ("positive", "0.6,0.49", ",", False),
    ],
)
def test_the_printed_numbers_are_tested_whatever_our_runs_show(tmp_path, relation, this, that, contradicted):
    for records in ([], both(shifted(0.1))):
        entry = judged(tmp_path, records, published=printed_table(tmp_path, this, that), **{"is": relation})
        assert entry["verdict"] == (CONTRADICTED if contradicted else entry["verdict_of_runs"])


@pytest.mark.parametrize("sd", [0.005, 0.011, 0.013, 0.03])
def test_printed_deviations_count_as_in_welchs_test(tmp_path, sd):
    sample_sd = sd * (5 / 4) ** 0.5  # the thesis divides by the number of runs
    p = stats.ttest_ind_from_stats(0.6, sample_sd, 5, 0.62, sample_sd, 5, equal_var=False).pvalue
    entry = judged(tmp_path, [], published=printed_table(tmp_path, f"0.600000,{sd}", f"0.620000,{sd}"))
    assert (entry["verdict"] == CONTRADICTED) == (p < 0.05)


def test_a_comparison_rests_on_the_largest_preset_that_can_decide_it_whatever_the_results(tmp_path):
    ours, theirs = runs("IDEC-LK-B", shifted(0.1), count=1000), runs("DCC", LOW, count=1000)
    assert outcome(judged(tmp_path, {"thesis": ours, "laptop": theirs})) == "not run"
    for step, n_runs, preset, result in [
        (0.1, 3, "thesis", AGREES),
        (-0.1, 3, "thesis", DISAGREES),
        (0.1, 2, "laptop", DISAGREES),
    ]:
        presets = {"thesis": both(shifted(step)[:n_runs]), "laptop": both(shifted(-step)), "demo": ours + theirs}
        entry = judged(tmp_path, presets)
        assert (entry["verdict"], entry["rows"][0]["preset"], entry["scale"].split(",")[0]) == (result, preset, preset)
    presets = {"thesis": both(shifted(0.1), source="other"), "laptop": both(shifted(0.1))}
    assert judged(tmp_path, presets)["rows"][0]["preset"] == "laptop"


def test_a_verdict_follows_the_full_runs_as_they_arrive(tmp_path):
    short, full = both(shifted(-0.1), notes=["3 epochs"]), both(shifted(0.1), rows=60000)
    arrived = [[run for run in full if run.seed < n_runs] for n_runs in range(6)]
    outcomes = [outcome(judged(tmp_path, {"laptop": short, "thesis": runs_so_far})) for runs_so_far in arrived]
    assert outcomes == ["shortened runs", *["too few runs"] * 2, *[AGREES] * 3]


@pytest.mark.parametrize(("n_runs", "expected"), [(0, "too few runs"), (2, "too few runs"), (3, AGREES)])
def test_a_mean_over_counts_waits_for_each_count_that_the_paper_prints(tmp_path, n_runs, expected):
    records = both(shifted(0.1)) + runs("IDEC-LK-B", shifted(0.1), count=100) + runs("DCC", LOW[:n_runs], count=100)
    assert outcome(judged(tmp_path, records, grid={"count": None})) == expected


def test_a_full_run_of_one_data_set_counts_beside_short_runs_of_the_others(tmp_path):
    short = [run for name in ("mnist", "fashion") for run in both(shifted(0.1), dataset=name, notes=["3 epochs"])]
    presets = {"laptop": short, "thesis": both(shifted(-0.1), dataset="mnist", rows=60000)}
    entry = judged(tmp_path, presets, grid={"dataset": ["mnist", "fashion"]})
    assert [(row["preset"], row["outcome"]) for row in entry["rows"]] == [
        ("thesis", "does not hold"),
        ("laptop", "shortened runs (holds)"),
    ]
    assert entry["scale"] == (
        "thesis, full protocol. MNIST: 60,000 rows. Also laptop, not the full protocol. Fashion: 1,500 rows"
    )
    assert (entry["verdict"], entry["departures"]) == (DISAGREES, "(laptop) 3 epochs")


def test_the_demo_fills_no_gap_beside_real_data(tmp_path):
    presets = {"laptop": both(shifted(0.1)), "demo": both(shifted(0.1), dataset="mnist", source="digits")}
    assert judged(tmp_path, presets, grid={"dataset": ["mnist", "fashion"]})["rows"][0]["outcome"] == "not run"
    assert outcome(judged(tmp_path, presets, grid={"dataset": "mnist"})) == "stand-in data"


def test_clauses_are_runs_and_one_that_gave_up_is_left_out_of_both_sides(tmp_path):
    def compiled(method, clauses):
        return runs(method, [0], count=1000, details={"clauses": clauses})

    records = compiled("IDEC-LK-B", [{"sdd_size": size} for size in (10, 20, 30, 900)])
    records += compiled("DCC", [{"sdd_size": 15}, {"sdd_size": 26}, {"sdd_size": 37}, {"gave_up": 1}])
    entry = judged(tmp_path, records, grid={"metric": "sdd_size", "per_clause": True}, **{"is": "below"})
    assert (entry["verdict"], entry["rows"][0]["runs"]) == (AGREES, "3 paired")


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"is": "better"}, "better"),
        ({"that": {"methd": "DCC"}}, "methd"),
        ({"grid": {"metric": "acc"}, "is": "close"}, "margins needs 'acc'"),
    ],
)
def test_a_wrong_claim_is_named(tmp_path, test, message):
    with pytest.raises(ValueError, match=rf"claims\.mine: .*{message}"):
        judged(tmp_path, [], **test)


def test_a_published_number_that_a_test_needs_must_exist(tmp_path):
    with pytest.raises(ValueError, match=r"table_a_5 .* has no number for .*Mine"):
        judged(tmp_path, [], that={"method": "Mine", "published": True})


def test_knowledge_that_is_paired_draws_the_same_pairs():
    plan = Plan(load_config(ROOT / "config", {"preset": "thesis"}), load_protocol(ROOT / "config"))
    settings = {run.draw.knowledge: run.draw.options for run in plan.experiments["combination"]}
    for name, other in LISTED.rules.same_sets.items():
        assert settings[name] == settings[other] != {}


def test_every_side_selects_runs_of_the_thesis_preset():
    plan = Plan(load_config(ROOT / "config", {"preset": "thesis"}), load_protocol(ROOT / "config"))
    for side in (side for side in LISTED.sides() if side.dataset not in plan.unsupplied):
        planned = [
            run
            for run in plan.experiments[side.experiment]
            if (run.view.dataset, run.label) == (side.dataset, side.method)
            and side.seed in (None, run.seed)
            and side.count in (None, run.draw.count if run.draw else 0)
            and side.knowledge in (None, run.draw and run.draw.knowledge)
        ]
        assert len(planned) == 1 if side.once or side.per_clause else len(planned) >= LISTED.rules.fewest_runs, side


def test_published_numbers_are_found_for_every_side_that_has_them():
    lacking, satisfaction = set(), ["unsatisfied", "mean_score"]
    for claim in LISTED.claims:
        for comparison in claim.comparisons:
            evidence = gather(comparison, {}, PUBLISHED, LISTED)
            if not (evidence.that if comparison.that else evidence.this).printed or not evidence.this.printed:
                lacking.add((claim.name, comparison.this.metric))
    assert lacking == {
        ("post_satisfies_pairs", "unsatisfied"),
        ("a_runs_out_of_time", "gave_up"),
        ("groups_are_satisfied", "unsatisfied"),
        ("groups_generalise", "test_after_corrected"),
        ("b_compiles_smaller", "sdd_size"),  # A timed out on MNIST
        ("b_compiles_faster", "seconds"),
        # The thesis has only plots of λe.
        *product(["larger_weight_satisfies_more", "larger_weight_satisfies_more_on_reuters"], satisfaction),
        *product(["weight_barely_changes_fashion", "tenth_is_best_on_reuters"], ["nmi", "acc"]),
    }


def test_each_switch_shows_its_effect_and_no_claim_has_a_verdict_without_runs(tmp_path):
    assert {fault.name for fault in LISTED.faults} == {path.stem for path in (ROOT / "config" / "faults").iterdir()}
    records = [
        run
        for method, scores in [("DCC (10 clusters)", shifted(-0.2)), ("DCC", LOW)]
        for run in runs(method, scores, dataset="reuters", count=1000)
    ]
    write_ledger(tmp_path, {"laptop": {"ten_clusters": records}}, claims=CLAIMS, published=PUBLISHED, unavailable=())
    rows = read_csv(tmp_path / "ledger.csv")
    assert {(row["reason"], row["ours"]) for row in rows if row["section"] == "claims"} == {("not run", "")}
    nmi = next(row for row in rows if row["name"] == "ten_clusters")
    assert (nmi["difference"].split()[0], nmi["published"]) == ("-0.2000", "0.4936")
    assert "0.3100 ± 0.0141 vs 0.5100 ± 0.0141" in text(tmp_path / "ledger.md")
