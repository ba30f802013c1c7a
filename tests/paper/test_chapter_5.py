import runpy
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from paper.made_up import SCRIPTS, SPECS, draw, plot, read_csv, row_of, runs, text

from knowclust import Apart
from knowclust.experiments.steps import Departure, departure
from knowclust.experiments.thumbnails import pack
from knowclust.logic import compile_formula

TRAINING = {"truth": [1, 7, 7], "before": [1, 2, 7], "after": [1, 7, 9], "allowed": [1, 7]}
GROUP = {
    "classes": [1, 7],
    "training": TRAINING | {"images": pack(np.ones((3, 2, 2)))},
    "test": {"images": 100, "corrected": [20, 15], "unmatched": [90, 15]},
}


def group_run():
    (run,) = runs("IDEC-LK-B", [0.5], dataset="mnist", count=100, knowledge="cluster_groups")
    metrics = {"test_removed_corrected": 25.0, "test_removed_unmatched": 83.3}
    return {"cluster_groups": [replace(run, details={"groups": {"G(1,7)": GROUP}}, metrics=metrics)]}


@pytest.mark.parametrize("name", [name for name in SPECS if name.startswith("table") and "_4_" not in name])
def test_a_table_without_records_is_still_drawn(tmp_path, name):
    assert "not available" in text(draw(tmp_path, name, {})["md"])


@pytest.mark.parametrize("name", ["figure_5_7", "figure_5_9", "figure_5_11", "figure_a_5"])
def test_a_figure_without_records_says_so(name):
    assert {axes.texts[0].get_text() for axes in plot(name, {}).axes} == {"not available"}


def test_each_autoencoder_has_a_row_and_so_has_their_average(tmp_path):
    rows = read_csv(draw(tmp_path, "table_a_2", {"pretraining": runs("SDAE+Kmeans", [0.2, 0.4])})["csv"])
    assert [row["nmi_mean"] for row in rows] == ["0.2", "0.4", "not run", "not run", "not run", "0.3"]
    assert rows[-1]["published_nmi_mean"] == "0.5807"


def test_compilation_is_averaged_over_clauses_and_a_time_out_has_no_size(tmp_path):
    clauses = [
        {"sdd_size": 10, "seconds": 1, "gave_up": 0, "plain_size": 20},
        {"seconds": 5, "gave_up": 1, "plain_size": 40},
    ]
    made = runs("IDEC-LK-A", [0], dataset="reuters_attribute", knowledge="long_clauses", details={"clauses": clauses})
    row = row_of(read_csv(draw(tmp_path, "table_a_8", {"long_clauses": made})["csv"]), method="IDEC-LK-A")
    fields = ["runs", "gave_up", "sdd_size_mean", "seconds_mean", "plain_size_mean", "published_sdd_size_mean"]
    assert [float(row[field]) for field in fields] == [2, 1, 10, 3, 30, 481.09]
    assert "published_plain_size_mean" not in row


def test_the_faults_table_counts_one_run_both_ways_and_has_nothing_published(tmp_path):
    files = draw(tmp_path, "table_faults", group_run())
    removed = {row["method"]: row["test_removed_mean"] for row in read_csv(files["csv"])}
    assert removed == {"IDEC-LK-B": "25.0", "IDEC-LK-B (unmatched numbers)": "83.3"}
    assert "Published" not in text(files["md"])


def test_images_are_coloured_by_what_training_did():
    (axes,) = plot("figure_5_9", group_run()).axes
    assert [label.get_text() for label in axes.texts] == ["1 1 1", "7 2 7", "7 7 9"]
    assert [label.get_color() for label in axes.texts] == ["black", "#009E73", "#D55E00"]


@pytest.mark.parametrize(("counting", "heights"), [("corrected", [80, 85, 20, 15]), ("unmatched", [10, 85, 90, 15])])
def test_the_published_count_is_drawn_only_on_request_and_says_so(counting, heights):
    (axes,) = plot("figure_5_11", group_run(), options={"counting": counting}).axes
    assert [bar.get_height() for bar in axes.patches] == heights
    assert ("as published" in axes.get_title()) == (counting == "unmatched")


@pytest.mark.parametrize("left", [0, 7])
def test_generalisation_is_flagged_if_training_left_violations(left):
    records = group_run()
    records["cluster_groups"][0].metrics["unsatisfied"] = left
    (axes,) = plot("figure_5_11", records).axes
    assert (f"with {left} of its own constraints violated" in axes.get_title()) == bool(left)


def test_the_weight_sweep_is_one_curve_through_its_runs():
    made = [
        replace(run, run=f"{weight}/{run.seed}", settings={"formulation": "A", "constraint_weight": weight})
        for weight, scores in {1: [0.1, 0.9], 0.01: [0.2, 0.4]}.items()
        for run in runs(f"at {weight}", scores, count=9)
    ]
    axes = plot("figure_a_5", {"weights_a": made}).axes[0]
    (curve,), (points,) = axes.lines, axes.collections
    assert (curve.get_label(), list(curve.get_ydata())) == ("IDEC-LK-A", pytest.approx([0.3, 0.5]))
    assert sorted(points.get_offsets().tolist()) == [[0, 0.2], [0, 0.4], [1, 0.1], [1, 0.9]]
    axes = plot("figure_a_5", {"weights_a": made, "idec": runs("IDEC", [0.25])}).axes[0]
    assert [(line.get_label(), line.get_ydata()[0]) for line in axes.lines][1:] == [("IDEC", 0.25)]


def test_every_example_of_an_implication_can_be_kept_and_broken_and_repeats_no_pair():
    atom = runpy.run_path(str(SCRIPTS / "clause_graphs.py"))["atom"]
    labels = np.array(list(product(range(4), repeat=6)))
    for rule in SPECS["figure_5_5"]["options"]["rules"]:
        sides = [list(map(atom, rule[side])) for side in ("if", "then")]
        premise, conclusion = (np.all([(labels[:, a] == labels[:, b]) == same for a, b, same in s], 0) for s in sides)
        assert set(conclusion[premise]) == {True, False}
        assert len({frozenset(pair) for side in sides for *pair, _ in side}) == sum(map(len, sides))


def test_a_published_time_out_has_its_row(tmp_path):
    assert "| length 4 | published | | timed out | timed out |" in text(draw(tmp_path, "table_5_3", {})["md"])


def test_the_wording_of_an_item_replaces_the_longest_part_of_a_name(tmp_path):
    made = [*scored("Mean (constraint_weight=0.0078125)", [0.5], [1]), *scored("Sum (constraint_weight=1)", [0.5], [1])]
    rows = read_csv(draw(tmp_path, "table_scale_weights", {"scale_weights": made})["csv"])
    assert [row["method"] for row in rows] == ["Mean (λₑ = 1)", "Sum (λₑ = 1)"]


def test_a_circuit_shows_every_element_with_children_below_parents():
    diagram = compile_formula(Apart(0, 1), 3, "A")
    script = runpy.run_path(str(SCRIPTS / "circuit.py"))
    places = script["positions"](diagram)
    for node, elements in diagram.decisions.items():
        assert all(places[child][1] < places[node][1] for pair in elements for child in pair if child in places)
    (axes,) = script["draw_diagram"](diagram, "A", ["u", "v"]).axes
    assert len({box.get_xy() for box in axes.patches}) == 2 * diagram.size


def noted(*notes):
    return {"notes": list(map(str, notes)), "departures": [note for note in notes if isinstance(note, Departure)]}


def test_departures_are_merged_and_name_their_data_sets_once(tmp_path):
    everywhere = [departure("epochs", 10, 200), departure("epochs", 10, 100)]
    made = runs("IDEC", [0.1], **noted(*everywhere)) + runs(
        "IDEC", [0.1], dataset="mnist", **noted("a", *everywhere, "b")
    )
    footnote = text(draw(tmp_path, "table_a_4", {"idec": made})["md"]).splitlines()[-1]
    assert footnote.endswith(": epochs 10 instead of 200 or 100; on MNIST: a, b.")


def test_a_shortened_setting_is_told_once_when_some_methods_have_no_usual_value(tmp_path):
    made = runs("IDEC", [0.1], **noted(departure("max_epochs", 7), "batch size 8", departure("max_epochs", 7, 200)))
    footnote = text(draw(tmp_path, "table_a_4", {"idec": made})["md"]).splitlines()[-1]
    assert footnote.endswith(": batch size 8; max epochs 7 instead of 200.")


def test_a_setting_with_several_values_names_whose_each_is(tmp_path):
    start, own = departure("max_epochs", 10, 200), departure("max_epochs", 6, 100)
    records = {"pairs": runs("DCC", [0.1], count=100, **noted(start, own), settings={"max_epochs": 6}), "idec": []}
    footnote = text(draw(tmp_path, "table_a_5", records)["md"]).splitlines()[-1]
    assert footnote.endswith(f": {start} for the starting model; {own} for DCC.")
    records["idec"] = runs("IDEC", [0.1], **noted(start), settings={"max_epochs": 10})
    footnote = text(draw(tmp_path, "table_a_5", records)["md"]).splitlines()[-1]
    assert footnote.endswith(f": {start} for IDEC; {own} for DCC.")


def scored(method, acc, unsatisfied, **more):
    scores = {"epoch": [0, 1, 2], "acc": acc, "unsatisfied": unsatisfied, **more}
    return runs(method, [0.5], count=1000, details={"epochs": scores})


SCORED = {
    "scale_weights": [
        *scored("Sum (weight=1)", [0.5, 0.8, 0.55], [90, 0, 40], unsatisfied_shown=[9, 0, 4]),
        *scored("Sum (weight=2)", [0.5, 0.4, 0.3], [90, 50, 20]),
        *scored("Mean (weight=1)", [0.5, 0.6, 0.7], [90, 60, 30]),
    ]
}


def test_each_run_has_a_line_through_its_epochs_in_the_row_of_its_method():
    figure = plot("figure_scale_weights", SCORED)
    lines = {
        (left.get_title("left"), axes.get_ylabel()): {line.get_label(): list(line.get_ydata()) for line in axes.lines}
        for left, right in zip(figure.axes[::2], figure.axes[1::2], strict=True)
        for axes in (left, right)
    }
    assert lines["Sum, on Fashion", "Violated (log scale)"] == {"weight=1": [90, 0, 40], "weight=2": [90, 50, 20]}
    assert lines["Mean, on Fashion", "ACC"] == {"weight=1": [0.5, 0.6, 0.7]}
    assert not plot("figure_scale_weights", {"scale_weights": runs("Sum", [0.5])}).axes[0].lines


def test_the_largest_fall_is_that_of_one_epoch(tmp_path):
    rows = read_csv(draw(tmp_path, "table_scale_weights", SCORED)["csv"])
    assert [float(row["largest_fall_mean"]) for row in rows] == pytest.approx([0, 0.25, 0.1])
    assert [float(row["unsatisfied_shown_mean"]) for row in rows] == [30, 4, 20]
