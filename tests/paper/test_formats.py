import re

import pytest
from paper.made_up import draw, page, read_csv, runs, study, text

from knowclust.experiments.paper.formats import escape_latex, escape_markdown

AWKWARD = r'<b>a_1</b> & 5% | $x^2$ {#"}, \y*'


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """The files of a table whose every free text is full of special characters."""
    records = {"idec": runs(AWKWARD, [0.1], source="other", source_title=AWKWARD, notes=[AWKWARD])}
    return draw(tmp_path_factory.mktemp("awkward"), "table_5_1", records, title=AWKWARD)


def test_stand_ins_notes_scale_and_preset_show_in_every_format(tmp_path):
    files = draw(tmp_path, "table_a_5", study(source="digits", source_title="Digits", notes=["3 epochs, not 200"]))
    for shown in (text(files["md"]), text(files["tex"]), page(tmp_path, "table_a_5")):
        assert "Digits (for Fashion)" in shown
        assert "Fashion: replaced by Digits, 1,500 rows" in shown
        assert "not comparable with ours on a stand-in" in shown
        assert "3 epochs, not 200" in shown
        assert "Preset: trial" in shown
        assert "only the must-links" in shown
    rows = [row for row in read_csv(files["csv"]) if row["dataset"] == "fashion"]
    scales = {(row["preset"], row["source_title"], row["rows"], row["notes"]) for row in rows}
    assert scales == {("trial", "Digits", "1500", "3 epochs, not 200")}


def test_a_full_run_on_the_real_data_carries_no_caveat(tmp_path):
    files = draw(tmp_path, "table_5_1", study())
    for shown in (text(files["md"]), page(tmp_path, "table_5_1")):
        shown = shown.replace("so it counts as a stand-in", "")  # what a claim says of MSRCv2, whatever was run
        assert not re.search("stand-in|replaced|departures", shown, re.IGNORECASE)


def test_a_note_names_its_data_sets_unless_it_holds_for_all(tmp_path):
    idec = runs("IDEC", [0.1], notes=["3 epochs"]) + runs("IDEC", [0.1], dataset="mnist", notes=["3 epochs", "no GPU"])
    assert "protocol: 3 epochs; no GPU (MNIST).\n" in text(draw(tmp_path, "table_5_1", {"idec": idec})["md"])


def test_csv_gives_special_characters_back(awkward):
    (row,) = (row for row in read_csv(awkward["csv"]) if row["runs"] == "1")
    assert row["method"] == row["source_title"] == row["notes"] == AWKWARD


def test_markdown_is_escaped(awkward):
    escaped = r'\<b\>a\_1\</b\> \& 5% \| \$x^2\$ {\#"}, \\y\*'
    shown = text(awkward["md"])
    assert shown.count(escaped) == shown.count("5%") > 4
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in shown.splitlines() if line.startswith("|")} == {8}


def test_latex_is_escaped(awkward):
    escaped = (
        r"\textless{}b\textgreater{}a\_1\textless{}/b\textgreater{} \& 5\% \textbar{} "
        r'\$x\textasciicircum{}2\$ \{\#"\}, \textbackslash{}y*'
    )
    shown = text(awkward["tex"])
    assert shown.count(escaped) == shown.count("textasciicircum") > 4
    body = [line for line in shown.splitlines() if "multicolumn" not in line]
    assert {len(re.findall(r"(?<!\\)&", line)) for line in body if line.endswith(r"\\")} == {5}


def test_a_long_latex_table_goes_on_in_further_floats(tmp_path):
    made = [run for k in range(130) for run in runs(f"M{k}x", [0.1])]
    floats = text(draw(tmp_path, "table_a_4", {"idec": made})["tex"]).split(r"\begin{table}")[1:]
    assert max(part.count(r"\\") for part in floats) < 64
    assert re.findall(r"M(\d+)x", "".join(floats)) == [str(k) for k in range(130)]
    assert [r"\label" in part for part in floats] == [True] + [False] * (len(floats) - 1)


def test_a_label_that_looks_like_a_number_stays_as_typed(tmp_path):
    options = {"unpublished": True, "rows": ["method"], "metrics": ["nmi", "acc"]}
    files = draw(tmp_path, "table_5_1", {"idec": runs("1e-3", [0.1])}, options=options)
    assert "| 1e-3 | 1 | 0.1000 |" in text(files["md"])
    assert "1e-3 & 1 & 0.1000 &" in text(files["tex"])


def test_html_is_escaped(awkward):
    shown = page(awkward["json"].parent, "table_5_1")
    assert "<b>" not in shown
    assert shown.count("&lt;b&gt;a_1&lt;/b&gt; &amp; 5%") == shown.count("a_1") > 4


def test_a_line_break_cannot_end_a_row():
    assert escape_markdown("a\n\nb") == escape_latex("a\n\nb") == "a  b"


def test_our_own_symbols_reach_latex_as_commands(tmp_path):
    records = {"idec": runs("IDEC", [0.1, 0.2]), "pairs": runs("DCC", [0.3, 0.4], count=50)}
    shown = text(draw(tmp_path, "table_a_5", records)["tex"])
    assert r"0.33$^\dagger$ $\uparrow$" in shown
    assert shown.isascii()
    assert shown.count("{") == shown.count("}")


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_gpu_is_named_and_its_times_carry_a_warning(tmp_path, device):
    timed, untimed = (text(draw(tmp_path, name, study(device=device))["md"]) for name in ("table_a_5", "table_5_1"))
    assert ("networks on a GPU" in untimed) == ("does not rank" in timed) == (device == "cuda")
    assert "does not rank" not in untimed


def test_latex_greys_the_published_rows_and_not_ours(tmp_path):
    lines = text(draw(tmp_path, "table_a_5", study())["tex"]).splitlines()
    grey = [line for line in lines if r"\textcolor[gray]" in line]
    assert grey == [line for line in lines if "published" in line and line.endswith(r"\\")] != []
