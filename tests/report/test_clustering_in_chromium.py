"""The report as a browser lays it out, at the width of a phone and of a desk."""

import html
import json
import re
import subprocess

import numpy as np
import pytest
from browser import CHROMIUM, FLAGS
from reports import report_on
from sklearn.datasets import make_blobs

import knowclust as kc

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")

ODD = ["<script>", "$x$", "{{7*7}}", "</title><img src=x>", "\"'&amp;", "{% raw %}", "<!--", "Łucja 李", "w" * 80]
# The report has no script. This one, in a page around it, looks in and writes down what it sees.
OBSERVER = """<script>
function observe(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const marks = all("#plot path"), plot = page.querySelector("#plot").getBoundingClientRect();
  const lit = choice => {
    page.querySelector(choice).click();
    return marks.filter(mark => frame.contentWindow.getComputedStyle(mark.parentNode).opacity == 1).length;
  };
  all("summary").forEach(summary => summary.click());
  return {
    title: page.title,
    text: Object.fromEntries(all("header, section").map(part => [part.id || "header", part.innerText])),
    tips: marks.map(mark => mark.textContent),
    foreign: all("script, img, link, iframe, [src], [href]:not([href^='#'])").length,
    dead: all("a").filter(link => !page.querySelector(link.getAttribute("href"))).length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    drawn: marks.map(mark => mark.getBoundingClientRect()).filter(box => box.width > 1 && box.height > 1
      && box.left > plot.left && box.right < plot.right && box.top > plot.top && box.bottom < plot.bottom).length,
    lit: ["#only-1", "#only-moved", "#key input"].map(lit),
  };
}
onload = () => document.body.replaceChildren(Object.assign(document.createElement("pre"),
  {textContent: JSON.stringify([...document.querySelectorAll("iframe")].map(observe))}));
</script>"""
VIEWS = [(2, 360), (2, 1200), (100, 360), (100, 1200)]


def report(n_clusters):
    X, before = make_blobs(600, 4, centers=n_clusters, random_state=0)
    odd = np.arange(len(ODD))
    labels = before.copy()
    labels[odd] = (before[odd] + 1) % n_clusters
    knowledge = [*kc.Together(odd, odd + 100), kc.Size(min=6), kc.Share(np.arange(600) % 2 == 0, 0.4, 0.6)]
    return labels, report_on(
        title=" ".join(ODD),
        ids=[*ODD, *range(len(ODD), 600)],
        labels=labels,
        n_clusters=n_clusters,
        constraints=knowledge,
        sources=[(name, 1) for name in [*ODD, *ODD[:2]]],
        X=X,
        before=before,
        facts={f"{name}?": f"{name}!" for name in ODD},
    )


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chromium")
    frames = [f'<iframe width="{width}" srcdoc="{html.escape(report(k)[1])}"></iframe>' for k, width in VIEWS]
    (page := folder / "views.html").write_text(f'<meta charset="utf-8">{OBSERVER}{"".join(frames)}', encoding="utf-8")
    command = [CHROMIUM, *FLAGS, "--dump-dom", f"--user-data-dir={folder / 'profile'}", page.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180)
    found = re.search(r"<body><pre>(.*)</pre>", done.stdout)
    assert found, done.stderr
    return dict(zip(VIEWS, json.loads(html.unescape(found[1])), strict=True))


@pytest.mark.parametrize("view", VIEWS, ids=str)
def test_the_page_stands_alone_fits_the_screen_and_draws_every_row(seen, view):
    assert [seen[view][key] for key in ("foreign", "dead", "overflow", "drawn")] == [0, 0, 0, 600]


@pytest.mark.parametrize("view", VIEWS, ids=str)
def test_the_key_picks_out_a_cluster_or_the_moved_rows(seen, view):
    assert seen[view]["lit"] == [np.sum(report(view[0])[0] == 1), len(ODD), 600]


@pytest.mark.parametrize("name", ODD)
def test_users_text_stays_text(seen, name):
    page = seen[VIEWS[0]]
    assert name in page["title"] and name in page["text"]["moves"] and name in page["text"]["members"]
    assert f"{name}?" in page["text"]["header"] and f"{name}!" in page["text"]["header"]
    assert f"Rows {name} and" in page["text"]["constraints"] and f"{name}:1" in page["text"]["constraints"]
    assert f"{ODD[0]}:1" in page["text"]["clusters"]
    assert any(tip.startswith(f"{name}: cluster") for tip in page["tips"])
