"""Figures for a journal, the runs behind a cell, and the LaTeX document."""

import re
import shutil
from dataclasses import replace

import pytest
from paper.made_up import CLAIMS, PUBLISHED, ROOT, SCRIPTS, SPECS, draw, read_csv, row_of, runs, study, text
from PIL import Image

from knowclust.experiments.configuration import ConfigError, load_config
from knowclust.experiments.paper.document import compile_document
from knowclust.experiments.paper.files import item_files, read_part
from knowclust.experiments.paper.gallery import draw_gallery
from knowclust.experiments.paper.item import draw_item
from knowclust.experiments.paper.style import plot_style
from knowclust.experiments.records import write_records

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def styled(folder, style):
    places, sources = {"tables": folder, "figures": folder}, {"published": PUBLISHED, "preset": "trial"}
    draw_item("figure_5_6", SPECS["figure_5_6"], study(), scripts=SCRIPTS, style=style, **places, **sources)
    return item_files("figure_5_6", **places)


def test_a_journals_font_and_size_reach_both_files_and_no_font_is_of_type_3(tmp_path):
    rc = {"font.family": "serif", "font.size": 7, "figure.figsize": [6, 4], "savefig.dpi": 100}
    files = styled(tmp_path, {"titles": False, "rc": rc})
    pdf = files["pdf"].read_bytes()
    assert set(re.findall(rb"/BaseFont /\w+\+(\w+)", pdf)) == {b"DejaVuSerif"}
    assert b"/Type3" not in pdf and b"/MediaBox [ 0 0 432 288 ]" in pdf
    with Image.open(files["png"]) as picture:
        assert picture.size == (600, 400)
    assert read_part(files["json"])["margins"] == [0, 0]


@pytest.mark.parametrize(
    ("style", "drawn"), [({"footnotes": False}, [False, True]), ({"titles": False, "footnotes": True}, [True, False])]
)
def test_the_footnote_and_the_title_can_each_be_left_out(tmp_path, style, drawn):
    part = read_part(styled(tmp_path, style)["json"])
    assert [margin > 0 for margin in part["margins"]] == drawn
    assert "Preset: trial" in " ".join(part["notes"])


@pytest.mark.parametrize(
    ("rc", "message"),
    [
        ({"font.sise": 8}, "did you mean font.size"),
        ({"font.size": "big"}, "font.size"),
        ({"font.family": "No Such Font"}, "no font of the family No Such Font"),
    ],
)
def test_a_mistake_in_the_style_is_named(rc, message):
    with pytest.raises(ConfigError, match=message):
        plot_style(load_config(ROOT / "config", {"style": {"rc": rc}})["style"]["rc"])


def test_the_csv_names_the_runs_behind_each_cell(tmp_path):
    def with_sets(made):
        return [replace(run, constraint_set=run.seed) for run in made]

    first, *others = with_sets(runs("IDEC-LK-B", [0.3, 0.5, 0.4], count=100))
    dcc = with_sets(runs("DCC", [0.2, 0.1, 0.3, 0.9], count=100))
    records = {"idec": runs("IDEC", [0.1, 0.2]), "pairs": [replace(first, seconds=None), *others, *dcc]}
    rows = read_csv(draw(tmp_path, "table_a_5", records)["csv"])
    row = row_of(rows, dataset="fashion", method="IDEC-LK-B", count=100)
    assert row["run_names"].split("; ") == [run.run for run in (first, *others)]
    assert row["seconds_run_names"].split("; ") == [run.run for run in others]
    assert row["acc_baseline_run_names"].split("; ") == [run.run for run in records["idec"]]
    assert row["acc_paired_run_names"].split("; ") == [run.run for run in dcc[:3]]
    assert row_of(rows, dataset="fashion", method="IDEC-LK-A", count=100)["run_names"] == ""


def gallery(folder, *items, title="Sizes", score=0.5):
    write_records(folder / "recorded/thesis/size/mnist.jsonl", runs("IDEC-Post", [score], dataset="mnist"))
    specs = {name: SPECS[name] for name in ("table_4_4", "table_4_5", "figure_dccc_crispness")}
    specs["table_4_4"] = specs["table_4_4"] | {"title": title}
    sources = {"scripts": SCRIPTS, "published": PUBLISHED, "claims": CLAIMS, "baselines": [], "unavailable": []}
    draw_gallery(folder / "out", specs, folder / "recorded", items=items, **sources)
    return {path.name: path.read_bytes() for path in (folder / "out").iterdir()}


def test_chosen_items_are_redrawn_with_the_same_bytes_and_the_others_are_left_alone(tmp_path):
    first = gallery(tmp_path)
    (tmp_path / "out" / "figure_dccc_crispness.pdf").unlink()
    assert gallery(tmp_path, "figure_dccc_crispness", score=0.25) == first
    later = gallery(tmp_path, "table_4_4", score=0.25)
    assert {name for name in first if first[name] != later[name]} == {f"table_4_4.{s}" for s in ("csv", "md", "tex")}
    with pytest.raises(ValueError, match="no runs for table_4_5"):
        gallery(tmp_path, "table_4_5")


def test_the_document_has_every_item_and_the_ledger_and_needs_no_latex(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "document.pdf" not in gallery(tmp_path, "document", title=r"5% \input{x}")
    document = text(tmp_path / "out" / "document.tex")
    assert re.findall(r"\\label\{(\w+)\}", document) == ["table_4_4", "figure_dccc_crispness"]
    assert re.findall(r"\\the(?:table|figure)\}\{(.*?)\}", document) == ["4.4", "S.1"]
    assert "{figure_dccc_crispness.pdf}" in document and "Claim 1: not run" in document
    assert r"\input" not in document


@needs_latex
def test_the_document_compiles_whatever_its_text_and_latexs_complaint_is_passed_on(tmp_path):
    assert gallery(tmp_path, "document", title="é 表 Ω ≠ [a_1] & 5% #")["document.pdf"].startswith(b"%PDF")
    (tmp_path / "out" / "figure_dccc_crispness.pdf").unlink()
    with pytest.raises(ValueError, match=r"could not compile it.*figure_dccc_crispness"):
        compile_document(tmp_path / "out" / "document.tex")
