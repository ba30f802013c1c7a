"""Districts and territories, through the command."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import n_pieces
from scipy.spatial import Delaunay
from sklearn.metrics.pairwise import haversine_distances

import knowclust as kc

CASES = Path(__file__).parents[1] / "cases" / "regions"
COAST = "coast.csv --id district --constraints coast.rules"
RULES = "connected by borders\nbalance(pop) >= 0.9"


@pytest.fixture(autouse=True)
def coast(shell):
    shutil.copy(CASES / "coast.csv", "coast.csv")
    shell.write("coast.rules", RULES)


def is_cut_in_three(labels):
    return len(set(labels)) == 3 and (np.array(labels)[::6] == np.reshape(labels, (3, 6)).T).all()


def test_a_coast_is_cut_into_stretches_of_even_population(shell):
    assert "borders" not in shell.run(f"fit {COAST} -k 3 -o out.csv --save m --report r.html")
    assert is_cut_in_three([row[1] for row in shell.rows()[1:]])
    assert "connected by borders" in Path("r.html").read_text()
    shell.run("check out.csv --data coast.csv --id district --constraints coast.rules")
    shell.write("split.csv", "district,cluster\n" + "".join(f"d{row},{row // 6 if row else 2}\n" for row in range(18)))
    said = shell.run("check split.csv --data coast.csv --id district --constraints coast.rules", 1)
    assert "cluster 2 has 2 pieces (row d0 is cut off)" in said and "holds 90" in said
    shell.run("refine split.csv --labels cluster --data coast.csv --id district --constraints coast.rules -o out.csv")
    assert [row[1] for row in shell.rows()[1:]] == list("000000111111222222")
    shell.run("predict m coast.csv --id district -o new.csv")
    assert "`balance(pop) >= 0.9`, as cluster" in shell.err and kc.load("m").rules_ == RULES.splitlines()


def test_the_same_in_python_and_mixed():
    frame = pd.read_csv("coast.csv", index_col="district")
    for model in kc.AutoClusterer(3, random_state=0), kc.MixedGroups(3, random_state=0):
        assert is_cut_in_three(model.fit_predict(frame, constraints=kc.parse_rules(RULES, frame)))
    objects = [kc.Connected(np.eye(18, k=1)), kc.Balance(0.9, weights=frame["pop"])]
    assert list(kc.parse_rules(RULES, frame)) == objects
    assert kc.AutoClusterer(3).fit(frame[["y", "pop"]], constraints=objects).rules_ == ['balance("pop") >= 0.9']


def test_assign_keeps_each_choice_in_one_piece(shell):
    shell.write("wishes.csv", "house,A,B,next\nh1,5,1,h2\nh2,1,2,h3\nh3,5,1,h4\nh4,1,5,\n")
    for rule, expected in ("connected by next", "AAAB"), ("soft 0.25: connected by next", "ABAB"):
        shell.write("street.rules", rule)
        shell.run("assign wishes.csv --id house --best high --exclude next --constraints street.rules -o out.csv")
        assert "".join(row[1] for row in shell.rows()[1:]) == expected


def test_an_island_is_named(shell):
    shell.write("coast.csv", Path("coast.csv").read_text() + "Skye,3,3,10,\n")
    said = shell.run(f"fit {COAST} -k 3 -o out.csv", 1) + shell.err
    assert "row Skye has 10" in said and "name a neighbour" in said
    shell.write("coast.rules", "connected by borders")
    shell.run(f"fit {COAST} -k 3 -o out.csv")
    assert "row Skye is an island" in shell.err


@pytest.mark.parametrize(
    ("rule", "words"),
    [("connected", "connected by COLUMN"), ("connected by pop", "30"), ("balance(y) >= 1", "from 0 up")],
)
def test_a_rule_that_lacks_its_data_is_refused(shell, rule, words):
    shell.write("coast.rules", rule)
    assert words in shell.run(f"fit {COAST} -k 3 -o out.csv", 2)


def test_territories_round_depots_are_whole_and_even(shell):
    frame = pd.read_csv(shutil.copy(CASES / "postcodes.csv", "postcodes.csv"))
    depots, mean = frame.dropna().set_index("depot")[["lat", "lon"]], frame.revenue.sum() / 12
    shell.write("t.rules", "connected\nsum(revenue) between 7.92% and 8.75%")
    shell.run(
        "fit postcodes.csv --id postcode --columns lat,lon --cluster-table depot --constraints t.rules -o out.csv"
    )
    labels = pd.read_csv("out.csv").cluster
    assert (frame.revenue.groupby(labels).sum() / mean).between(0.95, 1.05).all()
    triangles = Delaunay(
        np.column_stack(
            [frame.lat, frame.lon * np.cos(np.radians(frame.lat)) - frame.lon.mean() * np.cos(np.radians(frame.lat))]
        )
    ).simplices
    borders = np.vstack([triangles[:, :2], triangles[:, 1:], triangles[:, ::2]]).tolist()
    assert [n_pieces(np.flatnonzero(labels == name).tolist(), borders) for name in depots.index] == [1] * 12
    km = 6371 * haversine_distances(np.radians(frame[["lat", "lon"]]), np.radians(depots))
    assert km[np.arange(800), depots.index.get_indexer(labels)].mean() <= 13.1


SHOPS = "shop,lat,lon,takings,hub\na,52.0,0.0,7001,West\nb,52.0,0.1,7002,\nc,52.0,2.0,7003,{}\nd,52.0,2.1,7004,{}\n"


def test_a_column_marks_the_centres_and_gives_only_their_places(shell):
    shell.write("shops.csv", SHOPS.format("N/A", "East"))
    shell.run("fit shops.csv --id shop --cluster-table hub -o out.csv --save m")
    assert pd.read_csv("out.csv").cluster.tolist() == ["West", "West", "East", "East"]
    assert kc.load("m").cluster_table_.to_dict("list") == {"hub": ["West", "East"], "lat": [52, 52], "lon": [0, 2.1]}


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        (SHOPS.format("East", "East"), "hub", "a name of its own"),
        (SHOPS.format("", "East"), "hubs", "did you mean 'hub'"),
        (SHOPS.format("", "East").replace("lat,lon", "x,y"), "hub", "has no places"),
    ],
)
def test_a_column_that_cannot_mark_centres_is_refused(shell, text, column, words):
    shell.write("shops.csv", text)
    assert words in shell.run(f"fit shops.csv --id shop --cluster-table {column} -o out.csv", 2)
