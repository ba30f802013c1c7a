"""Clusters with names, and with a table of their capacities and places."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import knowclust as kc
from knowclust.constraints.globe import positions

PEOPLE = "people.csv --id name -o out.csv"
ROOMS = "--cluster-table rooms.csv --constraints rooms.rules"


@pytest.fixture(autouse=True)
def rooms(shell):
    shell.write("rooms.csv", "room,seats,least\nOak,1,1\nAsh,3,0\nElm,2,2\n")
    shell.write("rooms.rules", "size between least and seats")


def sizes(shell):
    return Counter(row[1] for row in shell.rows()[1:])


@pytest.mark.parametrize("mix", ["", "--mix"])
def test_fit_check_and_predict_go_by_the_table(shell, mix):
    shell.run(f"fit {PEOPLE} {ROOMS} {mix} --save m --report r.html")
    assert sizes(shell) == {"Oak": 1, "Ash": 3, "Elm": 2}
    assert shell.json(f"check out.csv {ROOMS}")["names"] == ["Oak", "Ash", "Elm"]
    shell.run(f"predict m {PEOPLE} --constraints rooms.rules")
    assert sizes(shell) == {"Oak": 1, "Ash": 3, "Elm": 2}
    shell.write("many.csv", "age,income,role\n" + "20,20000,nurse\n" * 9)
    shell.run("predict m many.csv -o many-out.csv")
    assert "break 1 rule" in shell.err
    shell.write("rooms.csv", "room,seats,least\nelm,2,2\nASH,2,0\nOak,2,1\n")
    assert "cluster ASH holds 3" in shell.run(f"check out.csv {ROOMS}", 1)


def test_names_fix_the_number_and_known_rows_are_found_by_name(shell):
    shell.write("known.csv", "name,x,team\nAnn,0,ash\nBo,0.1,\nCy,9,\nDi,9.1,\n")
    shell.run("fit known.csv --id name --names Oak,Ash --known team -o out.csv")
    assert [row[1] for row in shell.rows()[1:]] == ["Ash", "Ash", "Oak", "Oak"]
    assert "--names has no cluster 'ash'" in shell.run("fit known.csv --names A,B --known team -o out.csv", 2)


def test_the_next_round_finds_its_clusters_by_name(shell):
    shell.run(f"fit {PEOPLE} --names Oak,Ash --save m")
    first = shell.rows()
    assert shell.json(f"fit {PEOPLE} --names Ash,Oak --init m")["changed"] == 0
    assert shell.rows() == first


@pytest.mark.parametrize(
    ("table", "flags", "words"),
    [
        ("room,seats,least\nOak,3,1\nOak,3,1\n", "", "'Oak'"),
        ("room,seats,least\nOak,,1\nAsh,3,1\n", "", "line 2 (id 'Oak'), column 'seats': the cell is blank"),
        ("room,seats,least\nOak,3.5,1\nAsh,3,1\n", "", "'3.5' is not a whole number"),
        ("room,seats,least\nOak,3,1\nAsh,3,4\n", "", "for 'Ash', the least is 4 and the most is only 3"),
        ("room,seat,least\nOak,3,1\nAsh,3,1\n", "", "rooms.csv has no column 'seats'; did you mean 'seat'?"),
        ("room,seats,least\nOak,3,1\nAsh,3,1\n", "-k 3", "rooms.csv names 2 clusters; leave out --clusters 3"),
        ("room,seats,least\nOak,3,1\nAsh,3,1\n", "-k auto", "rooms.csv names 2 clusters; leave out --clusters"),
        ("room,seats,least\nOak,3,1\nAsh,3,1\n", "--report rooms.csv", "would overwrite the input"),
    ],
)
def test_faults_in_the_table(shell, table, flags, words):
    shell.write("rooms.csv", table)
    assert words in shell.run(f"fit {PEOPLE} {ROOMS} {flags}", 2)


def test_a_column_needs_the_table(shell):
    assert "give that with --cluster-table" in shell.run(f"fit {PEOPLE} -k 2 --constraints rooms.rules", 2)


def test_scores_and_ratings_are_found_by_name(shell):
    cost = np.random.default_rng(0).integers(1, 9, (6, 3))
    valid = (each for each in itertools.product(range(3), repeat=6) if sorted(each) == [0, 0, 0, 1, 1, 2])
    least = min(cost[range(6), each].sum() for each in valid)
    frame = pd.DataFrame(cost, columns=["ash", "Which room? [Elm]", "Oak"])
    frame.to_csv("s.csv", index=False)
    assert shell.json(f"refine s.csv --cost -o out.csv {ROOMS}")["cost"] == least
    assert sizes(shell) == {"Oak": 1, "Ash": 3, "Elm": 2}
    assert shell.json(f"assign s.csv --best low -o out.csv {ROOMS}")["total"] == least
    assert sizes(shell) == {"Oak": 1, "Ash": 3, "Elm": 2}
    for table in "rooms.csv", pd.read_csv("rooms.csv")[::-1], pd.read_csv("rooms.csv", index_col=0):
        assert kc.assign(frame, kc.parse_rules("size <= seats", cluster_table=table), best="low").total == least
    by_list = kc.parse_rules("size <= [1, 3, 2]", cluster_names=["Oak", "Ash", "Elm"])
    assert kc.assign(frame.set_axis(["Ash", "Elm", "Oak"], axis=1), by_list, best="low").total == least

    for command in "refine s.csv --cost", "assign s.csv --best low":
        frame.rename(columns={"Oak": "Oaks"}).to_csv("s.csv", index=False)
        assert "has no column for it; did you mean 'Oaks'?" in shell.run(f"{command} -o out.csv {ROOMS}", 2)
        frame.assign(Fir=[1, 2, 3, 3, 2, 1]).to_csv("s.csv", index=False)
        assert "the column 'Fir' is not in rooms.csv" in shell.run(f"{command} -o out.csv {ROOMS}", 2)


def test_a_listed_choice_must_be_in_the_table(shell):
    shell.write("form.csv", "who,first,second\nAnn,oak,Elm\nBo,Ash,Elms\nCy,Elm,Ash\n")
    failure = shell.run(f"assign form.csv --id who --choices first,second -o out.csv {ROOMS}", 2)
    assert "line 3 (id 'Bo'), column 'second': 'Elms' is not in rooms.csv; did you mean 'Elm'?" in failure


def test_python_takes_the_table_from_the_rules_and_refuses_another_order(shell):
    frame, table = pd.read_csv("people.csv", index_col=0), pd.read_csv("rooms.csv")
    rules = kc.parse_rules("size <= seats", frame, cluster_table=table)
    for kind in kc.AutoClusterer, kc.MixedGroups:
        summary = kc.summarize(frame, kind(random_state=0).fit(frame, constraints=rules), rules)
        assert Counter(summary.to_frame()["cluster"]) == {"Oak": 1, "Ash": 3, "Elm": 2}
        assert kind(names=["A", "B", "C"], random_state=0).fit(frame).cluster_names_ == ["A", "B", "C"]
        with pytest.raises(ValueError, match="same names in the same order"):
            kind(cluster_table=table[::-1]).fit(frame, constraints=rules)
        with pytest.raises(ValueError, match="same names in the same order"):
            kind(names=["Oak", "Ash"]).fit(frame, constraints=kc.from_labels(["Oak", "Ash", *[None] * 4]))


def test_places_are_fixed_centres(shell):
    stops = pd.DataFrame(np.random.default_rng(1).random((7, 2)) + np.array([50, 4]), columns=["lat", "lon"])
    depots = pd.DataFrame({"depot": list("NSW"), "Latitude": [51.5, 50, 50.5], "Longitude": [4.5, 4.9, 4]})
    depots["vans"] = [4, 2, 2]
    stops.assign(kg=[1, 90, 2, 80, 3, 70, 4]).to_csv("stops.csv", index=False)
    depots.to_csv("depots.csv", index=False)
    shell.write("d.rules", "size <= vans")
    shell.run("fit stops.csv --location lat,lon --cluster-table depots.csv --constraints d.rules -o out.csv --save m")
    gaps = positions("", stops, "km")[:, None] - positions("", depots[["Latitude", "Longitude"]], "km")
    cost = np.square(gaps).sum(axis=2)
    valid = (
        each for each in itertools.product(range(3), repeat=7) if (np.bincount(each, minlength=3) <= [4, 2, 2]).all()
    )
    assert ["NSW".index(row[1]) for row in shell.rows()[1:]] == list(min(valid, key=lambda h: cost[range(7), h].sum()))
    with pytest.warns(UserWarning, match="size <= vans"):
        assert kc.load("m").predict(stops).tolist() == cost.argmin(axis=1).tolist()
    for columns, expected in (None, ["lat", "lon"]), ("*", ["kg", "lat", "lon"]):
        model = kc.AutoClusterer(cluster_table=depots, encoder=kc.TableEncoder(columns=columns), random_state=0)
        model.fit(pd.read_csv("stops.csv"), constraints=kc.Size(min=2))
        fixed = model.encode(depots.set_axis(["depot", "lat", "lon", "kg"], axis=1))[:, -3:]
        assert model.encoder_.columns_ == expected and model.cluster_centers_[:, -3:] == pytest.approx(fixed)
    assert "leave out --method" in shell.run("fit stops.csv --cluster-table depots.csv --method pckmeans -o out.csv", 2)


def test_a_centre_moves_where_it_is_not_fixed():
    X = np.array([[0.0, 1], [1, 3], [10, 5], [12, 7]])
    model = kc.ConstrainedKMeans(2, fixed_centers=[[np.nan, np.nan], [-1, np.nan]], random_state=0).fit(X)
    assert model.labels_.tolist() == [1, 1, 0, 0]
    assert model.cluster_centers_ == pytest.approx(np.array([[11, 6], [-1, 2]]))
    assert model.inertia_ == pytest.approx(np.square(X - model.cluster_centers_[model.labels_]).sum())
