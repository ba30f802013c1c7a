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
UNTESTABLE = "not testable at this scale"


def shifted(step):
    return [score + step for score in LOW]


def both(ours, theirs=LOW, **fields):
    return runs("IDEC-LK-B", ours, count=1000, **fields) + runs("DCC", theirs, count=1000, **fields)


def judged(folder, presets, *, unavailable=(), grid=None, **test):
    """The ledger's entry for one claim: by default, that IDEC-LK-B has a higher NMI than DCC."""
    claim = {
        "says": "B wins.",
        "where": "here",
        "published": ["table_a_5"],
        "for": {"experiment": "pairs", "dataset": "fashion", "count": 1000, "metric": "nmi"} | (grid or {}),
        "tests": [{"this": {"method": "IDEC-LK-B"}, "is": "above", "that": {"method": "DCC"}} | test],
    }
    if test.get("is") == "zero":
        del claim["tests"][0]["that"]
    rules = {"confidence": 0.95, "fewest_runs": 3, "margins": {"nmi": 0.02}}
    path = folder / "claims.yaml"
    path.write_text(yaml.safe_dump({"rules": rules, "variants": {}, "claims": {"mine": claim}, "faults": {}}))
    presets = presets if isinstance(presets, dict) else {"laptop": presets}
    records = {preset: {"pairs": own} for preset, own in presets.items()}
    write_ledger(folder, records, claims=path, published=PUBLISHED, unavailable=unavailable)
    return json.loads(text(folder / "ledger.json"))["claims"][0]


def outcome(entry):
    return entry["reason"] or entry["verdict"]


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
        ("above", shifted(0.001), "holds"),  # far less than the spread, but so in every set
        ("above", shifted(-0.001), "does not hold"),
        ("above", LOW, "does not hold"),
        ("above", [0.53, 0.50, 0.52, 0.52, 0.51], "within the noise"),
        ("above", shifted(0.3)[:2], "too few runs"),
        ("below", shifted(-0.1), "holds"),
        ("below", shifted(0.1), "does not hold"),
        ("close", shifted(0.01), "holds"),
        ("close", shifted(0.03), "does not hold"),
        ("close", shifted(-0.03), "does not hold"),
        ("close", [0.3, 0.7, 0.4, 0.6, 0.55], "within the noise"),
        ("no_worse", shifted(0.3), "holds"),
        ("no_worse", shifted(-0.01), "holds"),
        ("no_worse", shifted(-0.03), "does not hold"),
        ("zero", [0, 0, 0], "holds"),
        ("zero", [0, 0], "too few runs"),
        ("zero", [0, 0.1], "does not hold"),
    ],
)
def test_each_relation(tmp_path, relation, scores, expected):
    assert outcome(judged(tmp_path, both(scores), **{"is": relation})) == expected


def test_a_factor_multiplies_the_first_side(tmp_path):
    records = both([score / 10 for score in LOW])
    outcomes = [outcome(judged(tmp_path, records, factor=factor, **{"is": "below"})) for factor in (9, 11)]
    assert outcomes == ["holds", "does not hold"]


def test_one_run_is_enough_only_where_the_protocol_has_one(tmp_path):
    records = both(shifted(0.2), [0.5])
    assert outcome(judged(tmp_path, records)) == "too few runs"
    assert outcome(judged(tmp_path, records, that={"method": "DCC", "once": True})) == "holds"


def test_reasons_that_no_result_can_overcome(tmp_path):
    ours, theirs = runs("IDEC-LK-B", shifted(0.2), count=1000), runs("DCC", LOW, count=1000)
    for records, reason in [
        (ours, "not run"),
        (ours + [replace(run, metrics={"gave_up": 1}) for run in theirs], "the runs gave no result"),
        (ours + [replace(run, rows=99) for run in theirs], "runs at different scales"),
        (both(shifted(-0.2), source="digits"), "stand-in data"),
    ]:
        entry = judged(tmp_path, records)
        assert (entry["verdict"], entry["reason"]) == (UNTESTABLE, reason)
    assert outcome(judged(tmp_path, [], unavailable=["fashion"])) == "data not available"


def test_a_shortened_run_decides_an_order_but_no_time_or_absolute_number(tmp_path):
    short = both(shifted(0.1), notes=["3 epochs"])
    entry = judged(tmp_path, short)
    assert (entry["verdict"], entry["departures"]) == ("holds", "3 epochs")
    assert entry["scale"] == "laptop, not the full protocol. Fashion: 1,500 rows"
    as_printed = {"is": "close", "that": {"method": "IDEC-LK-B", "published": True}}
    for test in ({"grid": {"metric": "seconds"}}, {"absolute": True}, as_printed):
        assert outcome(judged(tmp_path, short, **test)) == "needs the full protocol"
    assert outcome(judged(tmp_path, both([0.60, 0.601, 0.602]), **as_printed)) == "holds"
    assert outcome(judged(tmp_path, both(LOW), **as_printed)) == "does not hold"


def test_one_failure_decides_a_claim_but_one_success_does_not(tmp_path):
    grid = {"dataset": ["mnist", "fashion"]}
    entry = judged(tmp_path, both(shifted(0.1)), grid=grid)
    assert (entry["verdict"], entry["tally"]) == (UNTESTABLE, "not run: 1 of 2; holds: 1 of 2")
    entry = judged(tmp_path, both(shifted(0.1), dataset="mnist") + both(shifted(-0.1)), grid=grid)
    assert (entry["verdict"], entry["example"]["ours"]) == ("does not hold", "0.4100 ± 0.0141 vs 0.5100 ± 0.0141")


def test_a_comparison_rests_on_the_largest_preset_that_can_decide_it_whatever_the_results(tmp_path):
    ours, theirs = runs("IDEC-LK-B", shifted(0.1), count=1000), runs("DCC", LOW, count=1000)
    assert outcome(judged(tmp_path, {"thesis": ours, "laptop": theirs})) == "not run"
    for step, n_runs, preset, result in [
        (0.1, 3, "thesis", "holds"),
        (-0.1, 3, "thesis", "does not hold"),
        (0.1, 2, "laptop", "does not hold"),
    ]:
        presets = {"thesis": both(shifted(step)[:n_runs]), "laptop": both(shifted(-step)), "demo": ours + theirs}
        entry = judged(tmp_path, presets)
        assert (entry["verdict"], entry["rows"][0]["preset"], entry["scale"].split(",")[0]) == (result, preset, preset)
    presets = {"thesis": both(shifted(0.1), source="other"), "laptop": both(shifted(0.1), notes=["3 epochs"])}
    assert judged(tmp_path, presets)["rows"][0]["preset"] == "laptop"


def test_a_full_run_of_one_data_set_counts_beside_short_runs_of_the_others(tmp_path):
    short = [run for name in ("mnist", "fashion") for run in both(shifted(0.1), dataset=name, notes=["3 epochs"])]
    presets = {"laptop": short, "thesis": both(shifted(-0.1), dataset="mnist", rows=60000)}
    entry = judged(tmp_path, presets, grid={"dataset": ["mnist", "fashion"]})
    assert [(row["preset"], row["outcome"]) for row in entry["rows"]] == [
        ("thesis", "does not hold"),
        ("laptop", "holds"),
    ]
    assert entry["scale"] == (
        "thesis, full protocol. MNIST: 60,000 rows. Also laptop, not the full protocol. Fashion: 1,500 rows"
    )
    assert entry["departures"] == "(laptop) 3 epochs"
    assert entry["example"]["comparison"].endswith("(thesis)")


def test_the_demo_fills_no_gap_beside_real_data(tmp_path):
    presets = {"laptop": both(shifted(0.1)), "demo": both(shifted(0.1), dataset="mnist", source="digits")}
    assert outcome(judged(tmp_path, presets, grid={"dataset": ["mnist", "fashion"]})) == "not run"
    assert outcome(judged(tmp_path, presets, grid={"dataset": "mnist"})) == "stand-in data"


def test_clauses_are_runs_and_one_that_gave_up_is_left_out_of_both_sides(tmp_path):
    def compiled(method, clauses):
        return runs(method, [0], count=1000, details={"clauses": clauses})

    records = compiled("IDEC-LK-B", [{"sdd_size": size} for size in (10, 20, 30, 900)])
    records += compiled("DCC", [{"sdd_size": 15}, {"sdd_size": 26}, {"sdd_size": 37}, {"gave_up": 1}])
    entry = judged(tmp_path, records, grid={"metric": "sdd_size", "per_clause": True}, **{"is": "below"})
    assert (entry["verdict"], entry["example"]["runs"]) == ("holds", "3 vs 3")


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


@pytest.mark.parametrize(
    "test", [{"is": "changed_as_printed", "that": {"method": "Mine"}}, {"that": {"method": "Mine", "published": True}}]
)
def test_a_published_number_that_a_test_needs_must_exist(tmp_path, test):
    with pytest.raises(ValueError, match=r"table_a_5 .* has no number for .*Mine"):
        judged(tmp_path, [], **test)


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
        ("individual_fairness_harms_groups", "largest_share_gap"),
        ("implications_are_learnt", "held_out_violated"),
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
