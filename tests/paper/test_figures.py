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


def deviations(axes):
    ((_, _, (bars,)),) = axes.containers
    return [np.ptp(bar[:, 1]) / 2 for bar in bars.get_segments()]


def test_curves_show_mean_and_deviation_over_a_level_baseline():
    figure = plot("figure_5_6", study() | {"idec": runs("DEC", [0.11, 0.13])})
    nmi, _, acc, _, reuters, *_ = figure.axes
    for axes, factor in ((nmi, 1), (acc, 0.5)):
        assert heights(axes, "IDEC-LK-B") == pytest.approx([0.145 * factor, 0.33 * factor])
        assert deviations(axes) == pytest.approx([factor * 2**0.5 / 100] * 2)
        assert heights(axes, "DEC") == pytest.approx([0.12 * factor] * 2)
        assert words(axes.get_xticklabels()) == ["100", "1000"]
    assert words(reuters.texts) == ["not available"]
    assert words(figure.legends[0].get_texts()) == ["IDEC-LK-B", "DEC"]
    assert "2 to 5 runs" in figure.legends[0].get_title().get_text()


@pytest.mark.parametrize("notes", [[], ["3 epochs"]])
def test_published_values_stand_beside_ours_and_share_the_axis_at_full_scale(notes):
    ours, theirs, *_ = plot("figure_5_6", study(notes=notes)).axes
    assert theirs.get_title() == "Published: Fashion"
    assert heights(theirs, "IDEC-LK-B") == pytest.approx([0.5976, 0.6009])
    assert deviations(theirs)[1] == pytest.approx(0.0019)
    assert [line.get_ydata()[0] for line in theirs.lines if line.get_label() == "IDEC"] == pytest.approx([0.5966])
    assert (ours.get_ylim() == theirs.get_ylim()) == (not notes)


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


def test_methods_keep_their_look_and_differ_in_more_than_colour():
    styles = series_styles(["New", "DCC", "IDEC-LK-A", "Other", "IDEC-LK-B"])
    assert styles["DCC"] == series_styles(["DCC"])["DCC"]
    for aspect in ("color", "marker"):
        assert len({style[aspect] for style in styles.values()}) == 5
