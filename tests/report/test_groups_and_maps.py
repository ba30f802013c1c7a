"""The table by group, the members and the maps of places, against what pandas and geometry say."""

import html
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import CHROMIUM, chromium
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

import knowclust as kc
from knowclust.cli import main
from knowclust.results.report.colours import colours

CASES = Path(__file__).parents[1] / "cases"
CLASSES = ["Oak", "Ash", "Elm", "Birch", "Willow"]


def section(page, name):
    return re.search(rf'<section id="{name}".*?</section>', page, re.DOTALL)[0]


def lines(page, name):
    def text(cell):
        return " ".join(html.unescape(re.sub("<[^>]+>", "", cell)).split())

    rows = re.findall(r"<tr.*?</tr>", section(page, name), re.DOTALL)
    return [list(map(text, re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.DOTALL))) for row in rows]


def by_group(page):
    header, *rows = lines(page, "groups")
    return pd.DataFrame([row[1:] for row in rows], [row[0] for row in rows], header[1:])


def drawn(page):
    found = re.findall(r'd="M(\d+) (\d+)[^"]*"><title>(.*?):', page)
    return {name: np.array([int(x), int(y)]) for x, y, name in found}


def run(line):
    assert main(shlex.split(line)) in (0, 1)
    return Path("r.html").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def classes():
    pupils = pd.read_excel(CASES / "year4.xlsx", index_col="Name")
    pupils["class"] = np.resize(CLASSES, len(pupils))
    rules = kc.parse_rules((CASES / "year4.rules").read_text(encoding="utf-8"), pupils)
    encoder = kc.TableEncoder(columns="Sex,Age,Reading,Maths,Writing,SEN,EAL,PP,Last class")
    return pupils, kc.summarize(pupils, "class", rules, mixed=True, names=CLASSES, encoder=encoder).to_html()


def places(latitude=52.5, longitude=-1.5, n=300):
    degrees = np.random.default_rng(0).uniform(-0.5, 0.5, (n, 2)) + np.array([latitude, longitude])
    degrees[:, 1] = (degrees[:, 1] + 180) % 360 - 180
    return pd.DataFrame(degrees, [f"p{row}" for row in range(n)], ["lat", "lon"]).rename_axis("id")


def km(a, b):
    return 6371 * haversine_distances(np.radians(a), np.radians(b))


def test_classes_have_their_counts_means_and_sorted_members():
    pupils, page = classes()
    table, grouped = by_group(page), pupils.groupby("class")
    assert table.loc["Sex M", CLASSES].tolist() == [str((grouped.get_group(c).Sex == "M").sum()) for c in CLASSES]
    for column in "Maths", "Reading":  # Reading has blanks
        expected = [*grouped[column].mean()[CLASSES], pupils[column].mean()]
        np.testing.assert_allclose(table.loc[f"{column} mean"].astype(float), expected, atol=0.05)
    header, title, *rows = lines(page, "members")
    oak = pd.DataFrame(rows[:24], columns=header).set_index("")
    assert title == ["Oak (24)"] and set(oak.index) == set(grouped.get_group("Oak").index)
    plain = [name for name in oak.index if name.isascii()]
    assert plain == sorted(plain, key=str.lower)
    assert oak["Maths"].astype(int).tolist() == pupils.Maths[oak.index].tolist()
    assert {"Friend 1", "Age"} <= set(header) and not {"UPN", "Notes", "class"} & set(header)
    assert "`" not in page and "count(SEN ==" in page


def test_choices_are_counted_for_each_project():
    form = CASES / "preferences" / "project-form.xlsx"
    Path("p.rules").write_text("size <= Capacity")
    flags = f"--id Student --choices '*choice' --cluster-table '{form}:Projects' --constraints p.rules"
    table = by_group(run(f"assign '{form}' {flags} -o out.csv --report r.html"))
    got, projects = pd.read_csv("out.csv").cluster, pd.read_excel(form, "Projects", index_col=0)
    firsts = (got == pd.read_excel(form)["1st choice"]).groupby(got).sum().reindex(projects.index, fill_value=0)
    assert table["Got choice 1"].astype(int).tolist() == [*firsts, firsts.sum()]
    assert table["Supervisor"].tolist() == [*projects.Supervisor, ""]
    assert not [name for name in table if name.startswith("1st choice")]


def test_check_shows_the_columns_of_its_data_but_not_excluded_or_unreadable_ones():
    Path("labels.csv").write_text("id,cluster\nb10,0\nb9,0\nÁ,0\nz,-1\n", encoding="utf-8")
    rows = ["z,4,7,01/02/2024", "Á,1,7,02/03/2024", "b9,2.5,8,04/05/2024", "b10,,9,06/07/2024"]
    Path("data.csv").write_text("\n".join(["id,mark,pay,seen", *rows]), encoding="utf-8")
    Path("r.rules").write_text("size <= 3")
    command = "check labels.csv --data data.csv --id id --constraints r.rules --report r.html --exclude pay"
    page = run(f"{command},seen")
    assert by_group(page).to_dict("split")["data"] == [["3", "1", "4"], ["1.75", "4.00", "2.50"]]
    assert lines(page, "members")[2:] == [["Á", "1"], ["b9", "2.5"], ["b10", ""], ["Noise (1)"], ["z", "4"]]
    assert "pay" not in re.sub("<[^>]+>", "", run(command))


def test_a_row_in_two_clusters_counts_in_both():
    frame = pd.DataFrame({"mark": [1.5, 2.5, 6.5]}, list("abc"))
    page = kc.summarize(frame, [[1, 0], [1, 1], [0, 1]], kc.Overlap(max=2)).to_html()
    assert by_group(page).astype(float).to_numpy().tolist() == [[2, 2, 3], [2, 4.5, 3.5]]
    assert [row[0] for row in lines(page, "members")[1:]] == ["Cluster 0 (2)", "a", "b", "Cluster 1 (2)", "b", "c"]


def test_a_note_sets_a_rule_in_type_and_not_in_backticks():
    summary = kc.summarize([[1], [2]], [0, 1])
    summary.note("Rules", "job.rules:1 `size <= 3`, and O`Neil")
    assert "job.rules:1 <code>size &lt;= 3</code>, and O`Neil" in summary.to_html()


@pytest.mark.parametrize("centre", [(52.5, -1.5), (-33.9, 151.2), (-17, 180), (60, 10)])
@pytest.mark.parametrize("mixed", [False, True])
def test_a_map_has_north_up_and_a_true_scale(centre, mixed):
    frame = places(*centre).assign(revenue=np.arange(300) * 1.5)
    page = kc.summarize(frame, np.arange(300) % 3, mixed=mixed).to_html()
    pixels = np.array(list(map(drawn(page).get, frame.index)))
    assert np.corrcoef(pixels[:, 1], frame.lat)[0, 1] < -0.9999
    assert np.corrcoef(pixels[:, 0], (frame.lon - centre[1] + 180) % 360)[0, 1] > 0.9999
    left, right, length = re.search(r'id="scale" points="(\d+),\S+ \S+ ([\d.]+),.*?>(\d+) km<', page).groups()
    measured = cdist(pixels, pixels) * float(length) / (float(right) - float(left))
    np.testing.assert_allclose(measured, km(frame[["lat", "lon"]], frame[["lat", "lon"]]), rtol=0.02, atol=0.3)


@pytest.mark.filterwarnings("ignore:.*blank location")
def test_maps_of_few_blank_or_far_flung_places():
    def page(lat, lon):
        frame = pd.DataFrame({"lat": lat, "lon": lon}, list("abc"))
        return kc.summarize(frame, [0, 0, 1], encoder=kc.TableEncoder(location=[("lat", "lon")])).to_html()

    assert len(drawn(page([1.5] * 3, [2.5] * 3))) == 3
    blank = page([1.5, None, 1.501], [2.5] * 3)
    assert set(drawn(blank)) == {"a", "c"} and "leaves out 1 row with no place" in blank and " m<" in blank
    assert "exact at 34° S" in page([-33.9, 51.5, -40], [151.2, 0, -70])


def territories():
    frame = places()
    depots = frame[:12].set_axis([f"Depot number {at}" for at in range(12)])
    frame.to_csv("places.csv")
    depots.to_csv("depots.csv")
    Path("r.rules").write_text("size <= 300")
    flags = "--id id --location lat,lon --cluster-table depots.csv --constraints r.rules"
    return frame, depots, run(f"fit places.csv {flags} -o out.csv --report r.html")


def test_depots_stand_at_their_places():
    frame, depots, page = territories()
    stars = re.findall(r"translate\((\d+) (\d+)\).*?Centre of Depot number (\d+)", page)
    assert {f"p{at}": [int(x), int(y)] for x, y, at in stars} == {p: drawn(page)[p].tolist() for p in frame.index[:12]}
    mean = float(by_group(page).loc["All rows", "Distance to centre mean km"])
    assert mean == pytest.approx(km(frame, depots).min(axis=1).mean(), abs=0.06)
    assert "None: every row is where it would be without" in page


@pytest.mark.parametrize("k", [5, 8, 40, 200])
def test_regions_that_touch_have_other_colours(k):
    grid = np.indices((60, 60)).reshape(2, -1).T
    labels = cdist(grid, np.random.default_rng(k).uniform(0, 60, (k, 2))).argmin(axis=1)
    regions = labels.reshape(60, 60)
    coloured = np.vectorize(colours(grid, labels).get)(regions)
    for axis in 0, 1:
        assert (np.diff(coloured, axis=axis) != 0)[np.diff(regions, axis=axis) != 0].all()


def crowded(k):
    generator = np.random.default_rng(0)
    columns = {f"Measure{'W' * at}": generator.normal(size=240) * 10.0**at for at in range(14)}
    columns |= {"<b>kind</b>": np.resize(["<img src=x>", "w" * 200, "李" * 15, "=1+1"], 240)}
    frame = pd.DataFrame(columns, [f"{'M' * 30}{row}" for row in range(240)])
    bounds = [kc.Mean(frame[name], min=-1e15, subject=name) for name in list(frame)[:14]]
    return kc.summarize(frame, np.arange(240) % k, bounds, names=[f"{'Name' * 9}{at}" for at in range(k)]).to_html()


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_nothing_is_cut_off_on_a_desk_and_a_phone_scrolls_only_tables(tmp_path):
    hidden = """[...document.querySelectorAll('main *')].filter(each => getComputedStyle(each).overflowX == 'auto'
        && (each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight))
        .map(each => each.outerHTML.slice(0, 200))"""
    covered = """[...document.querySelectorAll('#plot > text')]
        .filter(each => getComputedStyle(each).visibility == 'visible')
        .map(each => each.getBoundingClientRect()).filter((a, at, all) => all.some(b => a != b
        && a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom)).length"""
    with chromium(tmp_path / "profile") as browser:
        for at, page in enumerate([classes()[1], territories()[2], crowded(8), crowded(40)]):
            (path := tmp_path / f"{at}.html").write_text(page.replace("<details", "<details open"), encoding="utf-8")
            tab = browser.open(path)
            for width in 1280, 1024, 360:
                tab.resize(width, 800)
                assert tab.value("document.documentElement.scrollWidth <= innerWidth"), (at, width)
                assert width == 360 or not tab.value(hidden), (at, width)
                assert not tab.value(covered), (at, width)
            assert not tab.texts("img, script, #groups b, #members b")


def test_a_column_that_only_a_rule_names_is_counted_but_not_listed_for_each_member():
    Path("data.csv").write_text("id,mark,illness\na,1,gout\nb,2,flu\nc,8,gout\nd,9,flu\n")
    Path("r.rules").write_text('count(illness == "gout") <= 1')
    page = run("fit data.csv --id id -k 2 --exclude illness --constraints r.rules -o out.csv --report r.html")
    assert lines(page, "members")[0] == ["", "mark"]
    assert by_group(page).loc["illness gout"].tolist() == ["1", "1", "2"]
