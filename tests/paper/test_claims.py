"""Each claim of config/claims.yaml can hold and can fail.

The records are those that the thesis preset plans, with results written here from the papers' words and tables.
"""

import json
from dataclasses import replace
from functools import cache

import pytest
import yaml
from paper.made_up import CLAIMS, PUBLISHED, ROOT, text

from knowclust.experiments.configuration import load_config, load_protocol
from knowclust.experiments.paper.ledger.writing import write_ledger
from knowclust.experiments.plan import Plan
from knowclust.experiments.records import Record

CONTENT = yaml.safe_load(CLAIMS.read_bytes())
A, B = "IDEC-LK-A", "IDEC-LK-B"


@cache
def planned():
    """A record without results for each run, by experiment. Any path makes the plan include the unpublished VOC12."""
    config = load_config(ROOT / "config", {"preset": "thesis", "datasets": {"voc12": {"path": "voc12.csv"}}})

    def record(run):
        drawn = {name: getattr(run.draw, name) for name in ("knowledge", "count", "constraint_set") if run.draw}
        data = dict.fromkeys(("dataset", "source", "source_title"), run.view.dataset)
        return Record(run=run.name, method=run.label, rows=100, seed=run.seed, **data, **drawn)

    experiments = Plan(config, load_protocol(ROOT / "config")).experiments
    return {name: list(map(record, runs)) for name, runs in experiments.items()}


def made_up(experiments, results):
    """`results` gives a run's metrics by words that describe it; a later entry overrides an earlier one.

    A number stands for both NMI and ACC, and a list has a value for each repetition.
    """

    def filled(experiment, run):
        words = {experiment, run.dataset, run.method, run.knowledge, run.count}
        found = {}
        for key, result in results.items():
            if words >= set(key if isinstance(key, tuple) else [key]):
                found |= result if isinstance(result, dict) else {"nmi": result, "acc": result}
        turn = run.constraint_set + run.seed
        found = {name: value[turn % len(value)] if isinstance(value, list) else value for name, value in found.items()}
        return replace(run, details=found.pop("details", {}), seconds=found.pop("seconds", 1), metrics=found)

    return {name: [filled(name, run) for run in planned()[name]] for name in experiments.split()}


def judged(folder, name, records):
    path = folder / "claims.yaml"
    path.write_text(yaml.safe_dump(CONTENT | {"claims": {name: CONTENT["claims"][name]}, "faults": {}}))
    write_ledger(folder, {"thesis": records}, claims=path, published=PUBLISHED, unavailable=())
    (entry,) = json.loads(text(folder / "ledger.json"))["claims"]
    return entry


def outcome(folder, name, records):
    entry = judged(folder, name, records)
    return entry["reason"] or entry["verdict_of_runs"]


def around(mean, step=0.001):
    return [mean + step * turn for turn in (0, -2, 1, 2, -1)]


def quality(nmi, acc):
    return {"nmi": nmi, "acc": acc}


def each(metric, values):
    return {key: {metric: value} for key, value in values.items()}


def clauses(metric, first):
    """Clauses differ far more than the formulations do, so only pairing tells those apart."""
    return {"details": {"clauses": [{metric: first + 100 * place} for place in range(5)]}}


def at_weights(*results):
    return {
        method + weight: result
        for method in (A, B)
        for weight, result in zip(["", " (λe 0.1)", " (λe 1)"], results, strict=True)
    }


def satisfied(score, violated):
    return {"mean_score": score, "unsatisfied": violated}


POST, STARTS, WEIGHTS = "post_start post_kmeans post_pairs", "autoencoder idec post_start", "weights_a weights_b"
IMPROVED = {"IDEC": 0.7, "IDEC-Post": 0.71, "Kmeans": 0.8, "Kmeans-Post": 0.81, "DCC": 0.9, "DCC-Post": 0.91}
RISING = at_weights(satisfied(0.7, 30), satisfied(0.8, 20), satisfied(0.9, 10))
LIKE_DCC = {"DCC": around(0.878, 0.0001), A: 0.877, B: 0.879}
TABLE_4_7 = {"IDEC": quality(0.5279, 0.7452), 5: quality(0.5253, 0.7474), 10: quality(0.5219, 0.7499)}
TABLE_4_8 = {"Most-vote": 9072, "Post-Ind.": 9065, "Fairlet": 9587, "Post-Group": 8582, "Post-Combine": 9176}
TABLE_5_2 = {"mnist": (13.6, 12.4), "fashion": (24.8, 23.2), "reuters": (17.8, 17.0)}

# A claim -> its experiments, results under which it holds, and changes of which each alone makes it fail.
CASES = {
    "post_satisfies_pairs": (
        POST,
        each("unsatisfied", {"post_pairs": 0, "DCC": 50}),
        each("unsatisfied", {("DCC-Post", "fashion", 60000): [0, 0, 0, 0, 1]}),
    ),
    "post_improves_its_start": (POST, IMPROVED | {"fashion": 0.5}, {("Kmeans-Post", "mnist", 3600): 0.79}),
    "post_improves_its_start_on_fashion": (POST, IMPROVED | {"mnist": 0.5}, {("DCC-Post", "fashion"): {"nmi": 0.89}}),
    "post_beats_mcm": (POST, {"IDEC-Post": 0.8, "IDEC-MCM": 0.79}, {("IDEC-MCM", "fashion"): 0.81}),
    "post_beats_cop_kmeans": (POST, {"IDEC-Post": 0.8, "COP-Kmeans": 0.7}, {("COP-Kmeans", 30000): 0.81}),
    "post_matches_dcc": (POST, {"IDEC-Post": 0.8, "DCC": 0.81}, {("DCC", 60000): 0.9}),
    "post_is_faster_than_cop_kmeans": (
        POST,
        each("seconds", {"IDEC-Post": 2, "COP-Kmeans": 21}),
        each("seconds", {"COP-Kmeans": 19}),
    ),
    "post_is_faster_than_dcc": (POST, each("seconds", {"IDEC-Post": 2, "DCC": 1001}), each("seconds", {"DCC": 999})),
    "post_matches_mse_kmeans": ("size", {"IDEC-Post": 0.8, "MSE-Kmeans": 0.81}, {("MSE-Kmeans", "mnist"): 0.85}),
    "sizes_help_mnist": (  # the sets differ far more than the bounds help, so only pairing shows it
        "combination",
        {"post_pairs": around(0.7, 0.01), "pairs_and_size": around(0.701, 0.01)},
        {("pairs_and_size", "mnist"): 0.65},
    ),
    "sizes_do_not_help_fashion": (
        "combination",
        {"post_pairs": 0.7, "pairs_and_size": 0.65},
        {("pairs_and_size", "fashion"): 0.75},
    ),
    "groups_trade_nmi_for_acc": (
        "author_start author_attribute",
        TABLE_4_7,
        {10: quality(0.5219, 0.74), "IDEC": quality(0.52, 0.7452)},
    ),
    "both_kinds_of_fairness": (
        "fairness",
        {"Post-Combine": {"unfair_instances": 0, "unfair_clusters": 0}},
        {"adult": {"unfair_instances": 1}, "fairness": {"unfair_clusters": 1}},
    ),
    "fairness_has_a_price": (
        "fairness",
        each("wcs", {"K-means": 8477} | TABLE_4_8),
        each("wcs", {"Post-Group": 8400, "Fairlet": 8400}),
    ),
    "post_beats_most_vote": ("fairness", each("wcs", TABLE_4_8), each("wcs", {"Most-vote": 9060})),
    "group_fairness_harms_individuals": (
        "fairness",
        each("unfair_instances", {"K-means": 5686, "Fairlet": 7812, "Post-Group": 5809}),
        each("unfair_instances", {"Fairlet": 5000, "Post-Group": 5000}),
    ),
    "individual_fairness_harms_groups": (
        "fairness",
        each("unfair_clusters", {"K-means": 4, "Post-Ind.": 5}),
        each("unfair_clusters", {"Post-Ind.": 3}),
    ),
    "one_fairness_is_not_the_other": (
        "fairness",
        {"adult": {"unfair_clusters": 4, "unfair_instances": 5000}},
        {"Post-Ind.": {"unfair_clusters": 0}, "Fairlet": {"unfair_instances": 0}},
    ),
    "starting_models": (
        STARTS,
        {"SDAE+Kmeans": quality(0.76, 0.82), "IDEC": quality(around(0.867), 0.88), "fashion": 0.1},
        {("SDAE+Kmeans", "mnist"): {"acc": 0.79}, ("IDEC", "mnist"): {"nmi": 0.89}},
    ),
    "starting_models_on_fashion": (
        STARTS,
        {"SDAE+Kmeans": quality(0.569, 0.498), "IDEC": quality(0.6, around(0.52)), "mnist": 0.1},
        {("SDAE+Kmeans", "fashion"): {"nmi": 0.55}, ("IDEC", "fashion"): {"acc": 0.58}},
    ),
    "pairs_improve_idec": ("idec pairs", {"IDEC": around(0.6), 100: 0.5, 1000: 0.62}, {(B, "reuters"): 0.59}),
    "lk_matches_dcc": ("pairs", LIKE_DCC, {(B, "mnist"): 0.85, (A, "fashion"): 0.9}),
    "lk_matches_dcc_with_triplets": ("triplets", LIKE_DCC, {(B, "mnist"): 0.85, (A, "fashion"): 0.9}),
    "a_is_best_on_reuters": ("pairs", {"pairs": 0.6, (A, "reuters"): 0.63}, {B: 0.64, "DCC": 0.64}),
    "lk_beats_dcc_with_triplets": ("triplets", {"triplets": 0.6, ("DCC", "reuters"): 0.5}, {A: 0.4, B: 0.4}),
    "triplets_help_less": ("pairs triplets", {"pairs": around(0.65), "triplets": 0.6}, {("triplets", 1000): 0.7}),
    "seeds_vary_less_than_sets": (
        "pairs stability",
        {"pairs": around(0.6, 0.01), "stability": around(0.7, 0.001)},
        {("stability", A, "fashion"): around(0.5, 0.05)},
    ),
    "implications_are_learnt": (
        "implications",
        each("mean_score", {"IDEC": 0.8, B: 0.81})
        | each("unsatisfied", {(name, "IDEC"): before for name, (before, _) in TABLE_5_2.items()})
        | each("unsatisfied", {(name, B): after for name, (_, after) in TABLE_5_2.items()}),
        {
            ("reuters", B): {"unsatisfied": 18},
            ("IDEC", 100): {"mean_score": 0.9},
        },
    ),
    "groups_are_satisfied": ("cluster_groups", {B: {"unsatisfied": 0}}, {B: {"unsatisfied": [0, 0, 0, 0, 3]}}),
    "groups_generalise": (
        "cluster_groups",
        {B: {"test_before_corrected": 900, "test_after_corrected": around(800, 10)}},
        {"mnist": {"test_after_corrected": around(1000, 10)}},
    ),
    "b_compiles_smaller": (
        "short_clauses long_clauses",
        {A: clauses("sdd_size", 20), B: clauses("sdd_size", 10)},
        {(B, "short_clauses"): clauses("sdd_size", 30), (B, "long_clauses"): clauses("sdd_size", 30)},
    ),
    "b_compiles_faster": (
        "short_clauses long_clauses",
        {A: clauses("seconds", 2), B: clauses("seconds", 1)},
        {(B, "short_clauses"): clauses("seconds", 3), (B, "long_clauses"): clauses("seconds", 3)},
    ),
    "a_runs_out_of_time": ("short_clauses", {A: {"gave_up": 0.01}}, {"mnist": {"gave_up": 0}}),
    "larger_weight_satisfies_more": (
        WEIGHTS,
        RISING | {"reuters": satisfied(0.5, 50)},
        {f"{B} (λe 0.1)": satisfied(0.8, 5), f"{A} (λe 0.1)": satisfied(0.6, 20)},  # the two ends keep their order
    ),
    "larger_weight_satisfies_more_on_reuters": (
        WEIGHTS,
        RISING | {"fashion": satisfied(0.5, 50)},
        {f"{A} (λe 1)": satisfied(0.9, 25), f"{B} (λe 1)": satisfied(0.75, 10)},
    ),
    "weight_barely_changes_fashion": (
        WEIGHTS,
        at_weights(0.6, 0.615, 0.61) | {("reuters", A): 0.1},
        {f"{A} (λe 0.1)": 0.625, f"{B} (λe 1)": 0.63},
    ),
    "tenth_is_best_on_reuters": (
        WEIGHTS,
        at_weights(0.6, 0.65, 0.62) | {"fashion": 0.5},
        {A: 0.66, f"{B} (λe 1)": 0.66},
    ),
    "gaussian_matches_exact": ("digit_pairs", {"DCCC-D": 0.9, "DCCC-G": 0.895}, {("DCCC-G", "digits_5v6"): 0.85}),
    "counts_beat_kmeans": ("digit_pairs", {"DCCC-G": 0.9, "K-means": 0.7}, {("K-means", "digits_9v0"): 0.91}),
    "dccc_beats_rim": ("digit_pairs", {"DCCC-G": 0.9, "RIM": 0.87}, {("RIM", "digits_3v4"): 0.91}),
    "rim_matches_dccc": (
        "digit_pairs",
        {"DCCC-G": 0.9, "RIM": 0.9},
        {("RIM", "digits_1v2"): 0.8, ("RIM", "digits_9v0"): 0.8},
    ),
    "dccc_is_best_on_many_classes": (
        "multiclass",
        {"DCCC-G": 0.4, "RIM": 0.39, "K-means": 0.1},
        {("RIM", "msrcv2"): 0.41, ("K-means", "voc12"): 0.41},
    ),
}


def holding(name, change=None, **fields):
    experiments, results, _ = CASES[name]
    records = made_up(experiments, results | (change or {}))
    return {experiment: [replace(run, **fields) for run in runs] for experiment, runs in records.items()}


@pytest.mark.parametrize("name", CONTENT["claims"])
def test_a_claim_can_hold(tmp_path, name):
    assert outcome(tmp_path, name, holding(name)) == "agrees"


@pytest.mark.parametrize("name", CONTENT["claims"])
def test_a_claim_can_fail(tmp_path, name):
    changes = CASES[name][2]
    outcomes = {key: outcome(tmp_path, name, holding(name, {key: result})) for key, result in changes.items()}
    assert set(outcomes.values()) == {"disagrees with the paper"}, outcomes


def test_the_tables_contradict_three_claims_without_any_run(tmp_path):
    write_ledger(tmp_path, {"thesis": {}}, claims=CLAIMS, published=PUBLISHED, unavailable=())
    entries = json.loads(text(tmp_path / "ledger.json"))["claims"]
    assert {entry["name"]: entry["example"]["published"] for entry in entries if entry["verdict"] != "not run"} == {
        "post_improves_its_start_on_fashion": "0.6293 vs 0.6320",
        "post_matches_dcc": "0.8602 vs 0.9407",
        "individual_fairness_harms_groups": "4.00 vs 5.00",
    }


def test_the_ledger_says_when_our_means_are_the_printed_ones(tmp_path):
    name = "groups_trade_nmi_for_acc"
    for nmi, equal in [(0.5253, True), (0.5254, False)]:
        entry = judged(tmp_path, name, holding(name, {5: quality(around(nmi, 0.01), 0.7474)}))
        assert entry["tally"].endswith("our means equal the printed ones") == equal


def test_runs_that_share_too_few_sets_are_compared_unpaired(tmp_path):
    records = holding("lk_matches_dcc")
    kept = {"DCC": (0, 2, 3), B: (0, 1, 3, 4), A: range(5)}
    records["pairs"] = [run for run in records["pairs"] if run.constraint_set in kept.get(run.method, ())]
    entry = judged(tmp_path, "lk_matches_dcc", records)
    assert (entry["verdict"], {row["runs"] for row in entry["rows"]}) == ("agrees", {"3 paired", "4 vs 3"})


@pytest.mark.parametrize("name", ["b_compiles_smaller", "b_compiles_faster"])
def test_compiling_is_judged_at_any_scale(tmp_path, name):
    records = holding(name, source="other", notes=["3 epochs"])
    assert outcome(tmp_path, name, records) == "agrees"
    swapped = [replace(run, method={A: B, B: A}[run.method]) for run in records["long_clauses"]]
    assert outcome(tmp_path, name, records | {"long_clauses": swapped}) == "disagrees with the paper"


def test_shortened_runs_decide_only_what_training_cannot_affect(tmp_path):
    outcomes = {name: outcome(tmp_path, name, holding(name, notes=["3 epochs"])) for name in CONTENT["claims"]}
    decided = {name for name, result in outcomes.items() if result != "shortened runs"}
    assert decided == {"post_satisfies_pairs", "b_compiles_smaller", "b_compiles_faster"}


def test_no_violations_at_any_weight_refute_nothing(tmp_path):
    name = "larger_weight_satisfies_more"
    assert outcome(tmp_path, name, holding(name, {"fashion": {"unsatisfied": 0}})) == "agrees where decided"
