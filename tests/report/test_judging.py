"""The page for judging pairs, used in a real browser as a person would use it."""

import base64
import csv
import io
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import CHROMIUM, CONTROL, chromium
from PIL import Image
from sklearn.datasets import load_digits, load_sample_image

import knowclust as kc
from knowclust.cli import main

ODD = [
    *["</script><img src=x onerror=alert(1)>", "<!--", "{{7*7}}", "=1+1", "'=A1", "@SUM(A1)", 'say "hi", Bo', "a;b"],
    *["two\nlines", "Łucja 李", "007", "NA", "&amp;", "w" * 300],
]
TICKETS = pd.DataFrame({"text": ["late parcel", "lost parcel", "wrong invoice", "refund"]}, index=[*"ABCD"])
PAIRS = [[0, 1], [0, 2], [2, 3], [1, 3]]
DIGITS = load_digits().images[:40]
PHOTOS = np.stack([load_sample_image("china.jpg")[::4, ::4][top : top + 32, 40:72] for top in range(0, 70, 10)])


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tickets(request):
    """Other rows for each test, as they share the browser's storage."""
    return TICKETS.assign(test=request.node.name)


def run(line):
    return main(shlex.split(line))


def opened(browser, X, pairs=PAIRS, name="judge.html", show=None, **view):
    kc.judging_page(X, pairs, name, show=show)
    return started(browser.open(Path(name), **view))


def started(tab):
    """The page waits for the browser before it shows a pair, which may be after it has loaded."""
    tab.value("(async () => { while (!state.innerText) await new Promise(done => setTimeout(done, 5)) })()")
    return tab


def state(tab):
    return tab.texts("#state")[0]


def saved(tab):
    (path := Path("judge-answers.csv")).unlink(missing_ok=True)
    with tab.downloading(Path.cwd()):
        tab.press("s", modifiers=CONTROL)
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def fields(X, pairs=((0, 1),), **options):
    return json.loads(re.search(r'id="job">(.*?)</script>', kc.judging_page(X, pairs, **options))[1])["fields"]


def pixels(address):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))))


def test_keys_answer_skip_and_undo_and_a_reload_loses_nothing(browser, tickets):
    tab = opened(browser, tickets, show="text")
    assert tab.texts("thead th") == ["A", "B"] and tab.texts("td") == ["late parcel", "lost parcel"]
    tab.press("uyYu")
    assert state(tab) == "Pair 2 of 4. 1 together, 0 apart, 0 skipped."
    tab.press("y", autoRepeat=True)
    tab.press("n", modifiers=CONTROL)
    tab.press("nsy")
    tab.load()
    assert state(started(tab)) == "2 together, 1 apart, 1 skipped."
    tab.press(["n", "Backspace"])
    assert tab.texts("td") == ["lost parcel", "refund"]
    assert saved(tab) == [["a", "b", "relation"], ["A", "B", "together"], ["A", "C", "apart"], [*"CD", ""], [*"BD", ""]]
    tab.click("#no")
    tab.click("#again")
    assert tab.texts("thead th") == ["C", "D"]
    tab.press("н", code="KeyY")
    assert [row[2] for row in saved(tab)[1:]] == ["together", "apart", "together", "apart"]
    assert not tab.heard("Runtime.exceptionThrown", "Log.entryAdded")


def test_answers_belong_to_their_rows_and_pairs(browser, tickets):
    first = opened(browser, tickets)
    first.press("yn")
    for X, pairs in (
        (tickets.assign(text=[*"wxyz"]), PAIRS),
        (tickets, PAIRS[::-1]),
        (tickets.set_axis([*"EFGH"]), PAIRS),
    ):
        assert state(opened(browser, X, pairs)) == "Pair 1 of 4. 0 together, 0 apart, 0 skipped."
    second = opened(browser, tickets, name="more.html", show="text")
    assert state(second) == "Pair 3 of 4. 1 together, 1 apart, 0 skipped."
    first.value("void (window.told = new Promise(done => addEventListener('storage', () => done())))")
    second.press("s")
    first.value("told")
    assert state(first) == "Pair 4 of 4. 1 together, 1 apart, 1 skipped."


def test_the_storage_is_left_alone_until_the_browser_has_answered(browser, tickets):
    opened(browser, tickets).press("yn")
    slow = """
        const own = Object.getOwnPropertyDescriptor(window, 'localStorage').get, {query} = LockManager.prototype;
        Object.defineProperty(window, 'localStorage', {get() { window.isOpened = true; return own.call(window) }});
        LockManager.prototype.query = () => new Promise(done => window.answer = () => done(query.call(navigator.locks)))
    """
    tab = browser.open(Path("judge.html"), first=slow)
    tab.press("s")
    tab.click("#yes")
    assert not tab.value("Boolean(window.isOpened || onstorage)")
    tab.value("answer()")
    assert state(started(tab)) == "Pair 3 of 4. 1 together, 1 apart, 0 skipped."


@pytest.mark.parametrize(
    "first",
    [
        "Storage.prototype.setItem = () => { throw new Error('full') }",
        "Object.defineProperty(window, 'localStorage', {get() { throw new Error('denied') }});"
        "LockManager.prototype.query = () => Promise.reject(new Error('denied'))",
        "delete Navigator.prototype.locks; delete window.localStorage",
    ],
    ids=["full", "denied", "absent"],
)
def test_a_browser_that_keeps_nothing_says_so_and_still_saves(browser, tickets, first):
    tab = opened(browser, tickets, first=first)
    tab.press("yn")
    assert "does not keep your answers" in tab.texts("#kept")[0]
    assert [row[2] for row in saved(tab)[1:]] == ["together", "apart", "", ""]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_odd_text_stays_text_and_the_saved_file_is_read_by_fit(browser):
    heading, ages = "<b>note</b>", np.arange(len(ODD)) * 1.5
    pd.DataFrame({"id": ODD, "age": ages, heading: ODD[::-1]}).to_parquet("rows.parquet")
    assert run("fit rows.parquet --id id --columns age -k 2 -o out.csv --save m.model") == 0
    assert run(f"suggest m.model rows.parquet --id id -n 30 --show '{heading},age' --report judge.html") == 0
    tab, asked = started(browser.open(Path("judge.html"), width=360, height=640)), []
    for _ in range(30):
        rows = [ODD.index(name) for name in tab.texts("thead th")]
        assert tab.texts("td") == [*(ODD[-1 - row] for row in rows), *(f"{ages[row]:g}" for row in rows)]
        assert tab.texts("tbody th")[::2] == [heading, "age"]
        assert tab.value("[...document.querySelectorAll('html, main')].every(e => e.scrollWidth <= e.clientWidth)")
        tab.press("y" if rows[0] % 2 == rows[1] % 2 else "n")
        asked.append(rows)
    assert len({row for rows in asked for row in rows}) == len(ODD)
    assert not [cell for row in saved(tab) for cell in row if cell[0] in "=@"]
    assert [each["request"]["url"][:5] for each in tab.heard("Network.requestWillBeSent")] == ["file:"]
    assert not tab.heard("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")

    assert run("fit rows.parquet --id id --columns age -k 2 --constraints judge-answers.csv -o out.parquet") == 0
    labels = pd.read_parquet("out.parquet")["cluster"]
    assert [labels[a] == labels[b] for a, b in asked] == [a % 2 == b % 2 for a, b in asked]


def test_picture_files_travel_inside_the_page(browser, tmp_path):
    (folder := tmp_path / "data" / "my photos").mkdir(parents=True)
    Image.new("RGB", (2000, 1000), "red").save(folder / "wide.JPG")
    (turned := Image.Exif())[0x0112] = 6
    Image.new("RGB", (300, 200), "blue").save(folder / "turned.jpg", exif=turned)
    (folder / "broken.png").write_text("no picture")
    paths = ["my photos/wide.JPG", "my photos\\turned.jpg", "my photos/broken.png", "gone.png", "file://a/b.png"]
    pd.DataFrame({"file": paths, "x": range(5)}).to_csv("data/rows.csv", index=False)
    with pytest.warns(UserWarning, match="only the name of 3 pictures, such as 'my photos/broken.png': it cannot be"):
        kc.judging_page(kc.read_table("data/rows.csv"), [[0, 1], [2, 3], [3, 4]], "judge.html", show="file")
    folder.rename("elsewhere")
    tab = started(browser.open(Path("judge.html")))
    sizes = "Promise.all([...document.images].map(i => i.decode().then(() => [i.naturalWidth, i.naturalHeight])))"
    assert tab.value(sizes) == [[640, 320], [200, 300]]
    tab.press("n")
    assert tab.value(sizes) == [] and tab.texts("td") == paths[2:4]


def test_ids_may_be_paths_and_deep_grey_is_not_cut_off():
    Image.fromarray(np.array([[0, 1000], [3000, 4000]], np.uint16)).save("a.png")
    Image.new("P", (3, 3)).save("b.gif")
    [field] = fields(pd.DataFrame(index=["a.png", "b.gif"]))
    assert pixels(field["pictures"][0])[..., 0].tolist() == [[0, 64], [191, 255]]


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (DIGITS.reshape(40, 64), DIGITS),
        (DIGITS[:, :, 1:7] / 16, DIGITS[:, :, 1:7]),
        (pd.DataFrame(DIGITS.reshape(40, 64)).add_prefix("pixel").sort_index(axis=1), DIGITS),
        (PHOTOS.reshape(7, -1), PHOTOS),
        (PHOTOS.transpose(0, 3, 1, 2).reshape(7, -1), PHOTOS),
        (PHOTOS[:, :20].transpose(0, 3, 1, 2), PHOTOS[:, :20]),
    ],
)
def test_rows_of_pixels_are_drawn(X, expected):
    [field] = fields(X, [[3, 5]])
    drawn = np.array(list(map(pixels, field["pictures"])))
    np.testing.assert_allclose(drawn, expected[[3, 5]] / expected.max() * 255, atol=0.51)


def test_embeddings_are_not_taken_for_pictures():
    embeddings = np.random.default_rng(0).random((30, 64))
    with pytest.raises(ValueError, match="nothing to judge by"):
        fields(embeddings)
    assert len(fields(embeddings, show="*")) == 64
    assert fields(pd.DataFrame(embeddings).assign(text="hi")) == [{"name": "text", "texts": ["hi", "hi"]}]
    assert fields(["one", "two"])[0]["texts"] == ["one", "two"]


@pytest.mark.parametrize(
    ("X", "pairs", "message"),
    [
        (TICKETS, [[0, 4]], "rows 0 to 3"),
        (TICKETS, [[0, -1]], "rows 0 to 3"),
        (TICKETS, [["A", "B"]], "row positions"),
        (TICKETS.set_axis([*"AABC"]), PAIRS, "already used"),
    ],
)
def test_pairs_that_name_no_row_are_refused(X, pairs, message):
    with pytest.raises(ValueError, match=message):
        kc.judging_page(X, pairs)
