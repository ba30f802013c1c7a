import base64
import json
import os
import re
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from paper.made_up import ROOT, draw, page, runs, study, text

NAMES = ["table_5_1", "figure_5_6", "table_a_5"]


def draw_all(folder, *, backwards=False):
    records = study(source="digits", source_title="Digits", notes=["3 epochs", "a small network"])
    records["pairs"] += runs("New", [0.2], count=100, source="digits", source_title="Digits", notes=["one set"])
    for name in NAMES:
        draw(folder, name, {experiment: made[:: -1 if backwards else 1] for experiment, made in records.items()})
    page(folder, *NAMES)


def run_python(code, folder):
    paths = os.pathsep.join(str(ROOT / name) for name in ("src", "tests"))
    environment = os.environ | {"PYTHONPATH": paths, "PYTHONHASHSEED": "7"}
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def tags(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    draw_all(folder)
    return folder


def test_the_page_needs_no_other_file(drawn):
    html = text(drawn / "report.html")
    found = tags(html)
    assert not {tag for tag, _ in found} & {"script", "link", "iframe", "object"}
    assert not re.search(r"url\(|@import", html)
    links = [attributes["href"] for _, attributes in found if "href" in attributes]
    claims = [attributes["id"] for tag, attributes in found if tag == "p" and "id" in attributes]
    assert links == [f"#{name}" for name in [*claims, *NAMES]]
    assert [attributes["id"] for tag, attributes in found if tag == "section"] == ["ledger", *NAMES]
    picture = base64.b64encode((drawn / "figure_5_6.png").read_bytes()).decode()
    assert [attributes["src"] for _, attributes in found if "src" in attributes] == [f"data:image/png;base64,{picture}"]


def test_the_page_opens_with_its_caveats(drawn):
    header = text(drawn / "report.html").partition("</header>")[0]
    for caveat in ("Stand-in data", "replaced by Digits", "Reuters: not available", "3 epochs", "one set"):
        assert caveat in header


def test_a_figure_has_its_departures_in_a_caption(drawn):
    section = text(drawn / "report.html").partition('<section id="figure_5_6">')[2].partition("</section>")[0]
    assert re.search('<p class="note">Departures.*a small network', section)


def test_published_cells_are_set_apart_from_ours(drawn):
    html = text(drawn / "report.html")
    assert '<td class="ours">0.3300 ±\u00a00.0141</td>' in html
    assert '<td class="published">0.6009 ±\u00a00.0019</td>' in html


def test_only_tables_show_a_heading_since_figures_have_theirs_drawn_in(drawn):
    headings = [
        attributes for tag, attributes in tags(text(drawn / "report.html").partition("<main>")[2]) if tag == "h2"
    ]
    assert headings == [{}, {"class": "drawn-in"}, {}]


def test_a_data_set_of_ones_own_goes_by_its_title(tmp_path):
    records = study(dataset="staff", source_title="Staff survey")
    table = text(draw(tmp_path, "table_a_5", records, datasets=["staff"])["md"])
    assert "| Staff survey |" in table
    assert "Staff survey: 1,500 rows" in table


def test_a_redraw_has_the_same_bytes_in_another_process_order_and_matplotlibrc(drawn, tmp_path):
    (tmp_path / "matplotlibrc").write_text("axes.facecolor: red\nfont.family: serif\n")
    code = "from pathlib import Path; from paper.test_page import draw_all; draw_all(Path('again'), backwards=True)"
    run_python(code, tmp_path)
    first, second = (
        {path.name: path.read_bytes() for path in folder.iterdir()} for folder in (drawn, tmp_path / "again")
    )
    assert first.keys() == second.keys()
    assert [name for name in first if first[name] != second[name]] == []
    assert first["figure_5_6.pdf"].startswith(b"%PDF")


def test_tables_and_the_page_load_no_matplotlib_and_only_a_ks_test_loads_scipy(tmp_path):
    page(tmp_path)  # writes the ledger, whose tests of the printed numbers need SciPy
    code = """
import sys
from pathlib import Path
from knowclust.experiments.paper.statistics import write_statistics
from paper.made_up import draw, page, study

names = ["table_4_2", "table_5_1", "table_a_5"]
for name in names:
    draw(Path(), name, {"idec": study()["idec"]})
page(Path(), *names)
write_statistics("statistics.csv", study(), {})
print(sorted({"matplotlib", "scipy", "torch"} & set(sys.modules)))
"""
    assert run_python(code, tmp_path).strip() == "[]"


def test_an_item_of_an_unknown_format_is_refused(tmp_path):
    path = draw(tmp_path, "table_5_1", {})["json"]
    path.write_text(json.dumps(json.loads(text(path)) | {"format": 99}))
    with pytest.raises(ValueError, match="unknown format 99; draw table_5_1 again"):
        page(tmp_path, "table_5_1")
