from dataclasses import replace

import numpy as np
import pytest
from paper.made_up import BEYOND, PUBLISHED, ROOT, SPECS, plot, runs, study

from knowclust.experiments.archive import read_preset
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import plot_style, save_figure, series_styles


def words(artists):
    return [artist.get_text() for artist in artists]


def heights(axes, label):
    (line,) = (line for line in axes.lines if line.get_label().startswith(label) and len(line.get_ydata()))
    return list(line.get_ydata())


def deviations(axes, place=0):
    _, _, (bars,) = axes.containers[place]
    return [np.ptp(bar[:, 1]) / 2 for bar in bars.get_segments()]


def test_curves_show_mean_and_deviation_over_a_level_baseline():
    figure = plot("figure_5_6", study() | {"idec": runs("DEC", [0.11, 0.13])})
    nmi, _, acc, _ = figure.axes  # Reuters was not run, and has no empty panels
    for axes, factor in ((nmi, 1), (acc, 0.5)):
        assert heights(axes, "IDEC-LK-B") == pytest.approx([0.145 * factor, 0.33 * factor])
        assert deviations(axes) == pytest.approx([factor * 2**0.5 / 100] * 2)
        assert heights(axes, "DEC") == pytest.approx([0.12 * factor] * 2)
        assert words(axes.get_xticklabels()) == ["10", "100", "500", "1,000"]
    assert nmi.get_xlabel() == "Pairs (not to scale)\nNot run: DCC, IDEC-LK-A"
    assert words(figure.legends[0].get_texts()) == ["IDEC-LK-B", "DEC", "IDEC-LK-A", "DCC"]
    assert "2 to 5 runs" in figure.legends[0].get_title().get_text()


@pytest.mark.parametrize(
    ("notes", "nmi", "is_shared"), [([], 0.1, True), (["3 epochs"], 0.1, False), (["3 epochs"], 0.59, True)]
)
def test_published_values_stand_beside_ours_and_share_the_axis_unless_shortened_runs_lie_far_off(notes, nmi, is_shared):
    records = {"pair_curves": runs("IDEC-LK-B", [nmi, nmi + 0.02], count=100, notes=notes), "idec": runs("IDEC", [nmi])}
    ours, theirs, *_ = plot("figure_5_6", records).axes
    assert theirs.get_title() == "Published: Fashion"
    assert heights(theirs, "IDEC-LK-B") == pytest.approx([0.5956, 0.5976, 0.5986, 0.6009])
    assert deviations(theirs, 1)[-1] == pytest.approx(0.0019)
    assert [line.get_ydata()[0] for line in theirs.lines if line.get_label() == "IDEC"] == pytest.approx([0.5966])
    assert (ours.get_ylim() == theirs.get_ylim()) == is_shared
    assert ("another range" in theirs.get_ylabel()) != is_shared
    assert ours.get_ylim()[0] < nmi and theirs.get_ylim()[1] > 0.6024


def test_a_baseline_alone_says_that_the_rest_was_not_run():
    assert plot("figure_5_6", {"idec": study()["idec"]}).axes[2].get_xlabel() == "Pairs: not run"


@pytest.mark.parametrize("name", ["figure_5_6", *(name for name in BEYOND if name.startswith("figure"))])
def test_a_figure_without_runs_plots_nothing(name):
    assert {(*words(axes.texts), len(axes.lines)) for axes in plot(name, {}).axes} == {("not available", 0)}


def test_a_users_figure_has_a_curve_for_each_method_and_knowledge():
    made = runs("Base", [0.1]) + runs("Plain", [0.2]) + runs("A$", [0.3], count=5)
    made += [replace(run, run="other") for run in runs("A$", [0.4], count=5, knowledge="triplets")]
    changes = {"script": "method_curves", "reads": ["own"], "options": {"baseline_method": "base", "unpublished": True}}
    axes = plot("figure_a_5", {"own": made}, **changes).axes[0]
    curves = [heights(axes, label) for label in ("Base", "Plain", r"A\$, pairs", r"A\$, triplets")]
    assert curves == [[0.1, 0.1], [0.2], [0.3], [0.4]]


def test_one_line_tells_of_a_stand_in_and_a_shortened_run_and_is_clear_of_the_panels(tmp_path):
    records = study(source="digits", source_title=r"Digits that cost $\oops$", notes=["3 epochs"])
    item = Item("figure_5_6", SPECS["figure_5_6"], records, published=PUBLISHED, preset="trial")
    with plot_style():
        figure = plot("figure_5_6", records)
        save_figure(figure, item.heading, item.scale_line, pdf=tmp_path / "f.pdf", png=tmp_path / "f.png")
    (line,) = (text for text in figure.texts if text.get_text().startswith("Preset trial, shortened"))
    assert line.get_text().endswith(r"protocol. Digits that cost $\oops$ (for Fashion): 1,500 rows.")
    box = line.get_window_extent(dpi=figure.dpi)
    assert box.y0 >= 0
    assert box.x1 <= figure.bbox.x1
    assert box.y1 < figure.axes[-1].get_tightbbox().y0


def test_the_readme_figure_counts_runs_and_shows_idec_at_full_scale():
    deep = runs("DCC", [0.4], dataset="mnist", count=250, settings={"max_epochs": 7})
    figure = plot(
        "figure_beyond_pairs", {"beyond_deep": deep, "beyond_graph": runs("GraphLK", [0.8] * 3, dataset="mnist")}
    )
    assert words(figure.legends[0].get_texts())[:2] == ["GraphLK (3 runs)", "DCC (1 run, 7 epochs)"]
    idec = [run for run in read_preset(ROOT / "data" / "recorded" / "thesis")["idec"] if run.dataset == "mnist"]
    assert heights(figure.axes[0], "IDEC, no pairs")[0] == pytest.approx(
        np.mean([r.metrics["acc"] for r in idec]), abs=0.005
    )


def test_each_method_and_number_of_pairs_has_a_line_of_its_own_beside_its_time():
    graph = [run for count in (250, 1000) for run in runs("GraphLK", [0.8], dataset="mnist", count=count)]
    accuracy, time = plot("figure_beyond_time", {"beyond_graph_pairs": graph}).axes
    labels = words(accuracy.get_yticklabels())
    assert labels == ["250 pairs", "GraphLK", "1,000 pairs", "GraphLK", "SpherePair", "5,000 pairs", "SpherePair"]
    assert [tuple(line.get_xydata()[0]) for line in accuracy.lines] == [(0.4, 1), (0.4, 3), (0.916, 4), (0.961, 6)]
    assert [tuple(line.get_xydata()[0]) for line in time.lines] == [(2, 1), (2, 3)]


def test_methods_keep_their_look_and_differ_in_more_than_colour():
    styles = series_styles(["New", "DCC", "IDEC-LK-A", "Other", "IDEC-LK-B"])
    assert styles["DCC"] == series_styles(["DCC"])["DCC"]
    for aspect in ("color", "marker"):
        assert len({style[aspect] for style in styles.values()}) == 5
