import runpy

import numpy as np
import pytest
from paper.made_up import PUBLISHED, SCRIPTS, SPECS, study

from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import plot_style, save_figure, series_styles


def plot(records):
    item = Item("figure_5_6", SPECS["figure_5_6"], records, published=PUBLISHED, preset="trial")
    return item, runpy.run_path(str(SCRIPTS / "count_curves.py"))["draw"](item)


def words(artists):
    return [artist.get_text() for artist in artists]


def test_curves_show_mean_and_deviation_over_a_level_baseline():
    _, figure = plot(study())
    nmi, reuters, acc, _ = figure.axes
    for axes, factor in ((nmi, 1), (acc, 0.5)):
        (curve,) = axes.containers
        points, _, (bars,) = curve
        assert list(points.get_ydata()) == pytest.approx([0.145 * factor, 0.33 * factor])
        assert [np.ptp(bar[:, 1]) / 2 for bar in bars.get_segments()] == pytest.approx([factor * 2**0.5 / 100] * 2)
        (level,) = (line for line in axes.lines if line.get_label() == "IDEC")
        assert list(level.get_ydata()) == pytest.approx([0.12 * factor] * 2)
        assert words(axes.get_xticklabels()) == ["100", "1000"]
    assert words(reuters.texts) == ["not available"]
    assert words(figure.legends[0].get_texts()) == ["IDEC", "IDEC-LK-B"]
    assert "5 runs" in figure.legends[0].get_title().get_text()


def test_a_baseline_alone_says_that_the_rest_was_not_run():
    _, figure = plot({"idec": study()["idec"]})
    assert figure.axes[2].get_xlabel() == "Pairs: not run"


def test_a_figure_without_runs_plots_nothing():
    _, figure = plot({})
    assert [(words(axes.texts), len(axes.lines)) for axes in figure.axes] == [(["not available"], 0)] * 4


def test_stand_in_and_long_notes_are_on_the_figure_and_clear_of_the_panels(tmp_path):
    notes = [rf"stage {number} costs $\oops$ and is MUCH shorter than published" for number in range(6)]
    with plot_style():
        item, figure = plot(study(source="digits", source_title="Digits", notes=notes))
        save_figure(figure, item.heading, item.footnote, pdf=tmp_path / "f.pdf", png=tmp_path / "f.png")
    assert figure.axes[0].get_title() == "Digits (for Fashion)"
    (footnote,) = (text for text in figure.texts if text.get_text().startswith("Preset: trial"))
    assert all(part in footnote.get_text().replace("\n", " ") for part in ["replaced by Digits", *notes])
    box = footnote.get_window_extent(dpi=figure.dpi)
    assert box.y0 >= 0
    assert box.x1 <= figure.bbox.x1
    assert box.y1 < figure.axes[2].get_tightbbox().y0


def test_methods_keep_their_look_and_differ_in_more_than_colour():
    styles = series_styles(["New", "DCC", "IDEC-LK-A", "Other", "IDEC-LK-B"])
    assert styles["DCC"] == series_styles(["DCC"])["DCC"]
    for aspect in ("color", "marker"):
        assert len({style[aspect] for style in styles.values()}) == 5
