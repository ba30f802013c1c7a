import html
import re

import numpy as np
import pandas as pd
import pytest
from reports import report_on
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs

import knowclust as kc
from knowclust.results.report.projection import project

IDS = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"]
LABELS = [0, 0, 0, 0, 1, 1]
COST = np.array([[1, 5], [1, 1], [3, 1], [8, 1], [np.inf, 1], [4, 1]])


def render(**changes):
    return report_on(**dict(title="Classes", ids=IDS, labels=LABELS, n_clusters=2, constraints=[]) | changes)


def words(page, section):
    found = re.search(rf'<(section|p) id="{section}".*?</\1>', page, re.DOTALL)
    return found and " ".join(html.unescape(re.sub("<[^>]+>", " ", found[0])).split())


def points(page):
    return {tip: (int(x), int(y)) for x, y, tip in re.findall(r'd="M(\d+) (\d+)[^"]*"><title>(.*?)</title>', page)}


def test_constraints_are_told_in_the_users_ids_and_lines_broken_first():
    knowledge = [kc.Together([0, 0], [1, 4]), kc.Together([], []), kc.Soft(kc.Apart(2, 3), 2.5), kc.Size(max=3)]
    page = render(constraints=knowledge, sources=[("a", np.array([1, 2])), ("a", 3), ("b", 7), ("b", 9)])
    assert words(page, "verdict") == "✗ 2 of 3 hard constraints are broken. 0 of 1 soft constraint held."
    assert words(page, "constraints") == (
        "Constraints Broken (2) ✗ Every cluster must hold at most 3 points. Cluster 0 holds 4. b:9 "
        "✗ Rows Ann and Ed must be together. Ann is in cluster 0; Ed is in cluster 1. a:2 "
        "Soft and broken (1) ✗ Rows Cy and Di must be apart (soft, weight 2.5). Cy and Di are in cluster 0. b:7 "
        "Holding (1) ✓ Rows Ann and Bo must be together. Ann and Bo are in cluster 0. a:1"
    )


def test_sizes_and_shares_stand_against_their_bounds():
    group = np.array([1, 0, 0, 0, 1, 0], bool)
    knowledge = [kc.Size(min=1), kc.Size(max=[3, 3, 9]), kc.Share(group, 0.3, 0.5), kc.Size(min=1, weights=group)]
    table = words(render(n_clusters=3, constraints=knowledge), "clusters")
    assert "Share of a group of 2 rows between 30% and 50% Members of a group of 2 rows at least 1" in table
    assert (
        "0 4 (between 1 and 3) ✗ too high 25.0% (1 of 4) ✗ too low 1 "
        "1 2 (between 1 and 3) 50.0% (1 of 2) 1 "
        "2 0 (between 1 and 9) ✗ too low empty 0 ✗ too low"
    ) in table


def test_bounds_are_headed_in_the_users_words():
    knowledge = [
        kc.Size(min=3, or_zero=True),
        kc.Soft(kc.Size(max=3), 2),
        kc.Size(max=1, weights=[1, 1, 0, 0, 0, 0], subject="support = yes"),
        kc.Share([1, 0, 0, 0, 1, 0], max=0.5, subject="sex = F"),
        kc.Mean([-4, -2, -2, 0, 1, 2], min=-1, subject="mark"),
    ]
    assert words(render(n_clusters=3, constraints=knowledge, names=["Art", "Chess", "Golf"]), "clusters").startswith(
        "Clusters Cluster Rows 0 or at least 3 Rows at most 3 (soft) Rows with support = yes at most 1 "
        "Share with sex = F at most 50% Mean mark at least -1 "
        "Art 4 4 too high 2 ✗ too high 25.0% (1 of 4) -2 ✗ too low "
        "Chess 2 ✗ too low 2 0 50.0% (1 of 2) 1.5 "
        "Golf 0 0 0 empty empty"
    )
    strict = render(n_clusters=3, constraints=[knowledge[0], kc.Size(min=1)])
    assert "2 0 ✗ too low" in words(strict, "clusters") and "0 or" not in words(strict, "clusters")


def test_rows_left_as_noise_are_in_no_cluster_and_cost_nothing():
    page = render(labels=[0, 0, 0, -1, 1, -1], constraints=kc.Apart(0, 3), cost=COST, X=np.eye(6))
    assert "4 rows in 2 clusters, and 2 left as noise" in page and "Di: noise" in points(page)
    assert words(page, "members") == "Members Cluster 0 (3) Ann Bo Cy Cluster 1 (1) Ed Noise (2) Di Flo"
    assert words(page, "moves").endswith("Added cost Cy 1 0 2") and "from 4 to 6" in words(page, "prices")
    large = render(ids=range(5000), labels=np.arange(5000) % 3 - 1, X=np.arange(5000)[:, None])
    assert len(points(large)) == 4000 and words(large, "members") is None


def test_moves_and_their_cost_where_a_tie_is_no_move():
    page = render(constraints=[kc.Together(0, [2, 3]), kc.Soft(kc.Apart(4, 5), 0.5)], cost=COST)
    assert words(page, "moves").endswith("Added cost Di 1 0 7 Cy 1 0 2")
    assert re.search(r"from 6 to 15 \+9 \(150.0%\) Soft constraints .* 0.5$", words(page, "prices"))
    assert words(page, "constraints").count("Broken without the knowledge") == 2
    assert {tip for tip in points(page) if "moved" in tip} == {f"{n}: cluster 0, moved from 1" for n in ("Cy", "Di")}


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_matrix, pd.DataFrame, lambda X: np.float32(X + 1e6)])
def test_without_a_cost_table_the_price_is_the_spread(form):
    X = np.array([[0, 0], [2, 0], [4, 0], [10, 0], [12, 0], [14, 0]])
    page = render(constraints=kc.Together(2, 3), X=form(X), before=[0, 0, 0, 1, 1, 1])
    assert "from 16 to 58 +42" in words(page, "prices")
    assert words(page, "moves").endswith("Row From To Di 1 0")


def test_noise_has_not_moved_and_what_is_unknown_is_left_out():
    assert words(render(before=[-1, -1, 1, 0, 1, 1]), "moves").endswith("To Cy 1 0")
    bare = render(ids=pd.Series(IDS, index=range(9, 3, -1)), constraints=kc.Apart(0, 5))
    assert [words(bare, section) for section in ("map", "moves", "prices")] == [None] * 3
    assert "Ann is in cluster 0; Flo" in bare


def test_overlapping_clusters_count_every_membership():
    knowledge = [kc.Overlap(max=2), kc.Size(min=4)]
    result = kc.refine(knowledge, cost=COST)
    page = render(constraints=knowledge, labels=result.labels, memberships=result.memberships, cost=COST)
    assert "All 2 hard constraints hold" in words(page, "verdict")
    assert f"to {result.cost:g} " in words(page, "prices")
    assert any("cluster 0 + 1" in tip for tip in points(page))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("k", [2, 3])
def test_the_map_parts_clusters_that_the_widest_directions_hide(form, k):
    X, labels = make_blobs(600, centers=12 * np.eye(k, 6), random_state=0)
    X[:, 4:] *= 15
    places, n_axes = project(form(X), labels)
    centres = np.array([places[labels == cluster].mean(axis=0) for cluster in range(k)])
    assert n_axes == 2 and np.mean(np.square(places[:, None] - centres).sum(axis=2).argmin(axis=1) == labels) > 0.97
    assert (pdist(places) <= pdist(X / abs(X if form is not np.asarray else X - X.mean(axis=0)).max()) + 1e-9).all()


@pytest.mark.parametrize(
    ("shown", "note"),
    [
        ({"X": np.arange(6)[:, None]}, "features vary in one direction"),
        ({"cost": COST}, "scores vary in one direction"),
        ({"X": np.eye(6) * 1e100, "labels": [0] * 6, "n_clusters": 1}, "A flat view"),
        ({"X": np.ones((6, 3))}, None),
        ({"X": sparse.csr_array((6, 3))}, None),
        ({"cost": np.ones((6, 1)), "labels": [0] * 6, "n_clusters": 1}, None),
        ({"X": [[1, 2]], "labels": [0], "ids": ["Ann"]}, None),
    ],
)
@pytest.mark.filterwarnings("error")
def test_data_with_little_to_map(shown, note):
    page = render(**shown)
    assert words(page, "map") is None if note is None else note in words(page, "map") and len(points(page)) == 6


def test_one_stray_row_does_not_squash_the_rest():
    X, labels = make_blobs(300, centers=2, random_state=0)
    X[0] = 1e9
    page = render(ids=range(300), labels=labels, X=X)
    assert "The edge holds 1 row" in page and len(set(points(page).values())) > 280


def test_a_large_report_is_small_and_says_what_it_leaves_out():
    n, generator = 200_000, np.random.default_rng(0)
    labels = np.append(np.arange(n - 1) % 250, 250)
    a = np.arange(100_000)
    knowledge = [kc.Apart(a, a + np.where(a < 1000, 250, 1)), kc.Size(min=2), *[kc.Share(labels == 3, max=1)] * 25]
    before = np.where(np.arange(n) % 100 == 1, 0, labels)
    X, ids = generator.normal(size=(n, 3)), ["x" * 500 + str(row) for row in range(n)]
    page = render(ids=ids, labels=labels, n_clusters=251, constraints=knowledge, X=X, before=before)
    assert len(page.encode()) < 2e6
    assert len(points(page)) == 4000 and any(tip.endswith("199999: cluster 250") for tip in points(page))
    assert re.search(r"sample of 4,000 of the 200,000 rows, with \d+ of the 2,000 that moved", words(page, "map"))
    assert re.search(r"lists 300 of the 1,001\..*lists 300 of the 99,025\.", words(page, "constraints"))
    assert "lists 500 of the 2,000" in words(page, "moves")
    assert re.search(r"250 1 ✗ too low.*200 of the 251 clusters.*no column for 2 more", words(page, "clusters"))
