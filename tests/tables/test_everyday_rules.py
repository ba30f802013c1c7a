"""Means, gaps, percentages, partner columns, named clusters and kilometres."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knowclust as kc
from knowclust.tables import parse_rules

IDS = ["Ann Lee", "Bo", "Kim, Cy", "s01", "s02", "7"]
F = np.array([1, 1, 0, 0, 0, 0], bool)
DATA = pd.DataFrame({"id": IDS, "sex": ["F", "f", "M", "M", "M", ""], "gain": [-2, 0, 1, 2, 3, 4]})


@pytest.fixture
def read(saved):
    return lambda text, data=DATA, **more: kc.read_constraints(saved("r.rules", text), data, id_column="id", **more)


def naming(*cells):
    return DATA.assign(friend=[*cells, *[""] * (len(IDS) - len(cells))])


@pytest.mark.parametrize(
    ("rule", "meant"),
    [
        ("mean(gain) between -1 and 2.5", kc.Mean(DATA["gain"], -1, 2.5)),
        ("soft 2: mean(gain) <= 0", kc.Soft(kc.Mean(DATA["gain"], max=0), 2)),
        ("size == 0 or between 3 and 5", kc.Size(3, 5, or_zero=True)),
        ("size at least [2, 3] or = 0", kc.Size([2, 3], or_zero=True)),
        ("soft 1: size == 0 or >= 2", kc.Soft(kc.Size(2, or_zero=True))),
        ("count(sex == F) != 1", kc.Size(2, weights=F, or_zero=True)),
        ("size != 0", kc.Size(1)),
        ("size between 10% and 70%", kc.Size(1, 4)),
        ("size < 50%", kc.Size(max=2)),
        ("size > 50%", kc.Size(4)),
        ("size == [50%, 25%, 25%]", kc.Size([3, 1, 1], [3, 2, 2])),
    ],
)
def test_bounds(read, rule, meant):
    assert read(rule) == [meant]


def test_each_value_gets_a_share(read):
    assert read("share of each sex within 40%") == [
        kc.Share(F, 0, 2 / 6 + 0.4),
        kc.Share(DATA["sex"] == "M", 0.5 - 0.4, 0.5 + 0.4),
    ]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ('count(SEX == "F") <= 3', "every cluster must hold at most 3 rows with sex = F"),
        ("count(sex == F and gain < 0) != 1", "every cluster must hold 0 or at least 2 rows with sex = F and gain < 0"),
        ("share(sex in [F, M]) >= 0.5", "rows with sex in [F, M] must make up at least 0.5 of every cluster"),
        ("mean(gain) >= 0", "every cluster must have a mean gain of at least 0"),
        ('in(Bo, ["big loom", Kiln])', "row Bo must be in cluster Kiln or Big Loom"),
        ("soft 1: not in(Bo, 0)", "it is not so that row Bo is in cluster Kiln (soft, weight 1)"),
    ],
)
def test_messages_use_the_rules_words(read, rule, words):
    knowledge = read(rule, cluster_names=["Kiln", "Big Loom"])
    assert knowledge[0].describe(knowledge.name) == words


def test_names_that_are_numbers_are_names(read):
    assert read("in(Bo, 1)", cluster_names=[1, 2, 3]) == [kc.In(1, 0)]
    with pytest.raises(ValueError, match="no cluster is called '0'"):
        read("in(Bo, 0)", cluster_names=[1, 2, 3])
    with pytest.raises(ValueError, match="did you mean 'Robotics'"):
        read("in(Bo, Robotcs)", cluster_names=["Robotics"])


@pytest.mark.parametrize(
    ("cell", "rows"),
    [
        ("ann  lee", [0]),
        ("AnnLee.", [0]),
        ("Kim, Cy", [2]),
        ("kim,cy; Ann Lee;", [2, 0]),
        ("s01, S02, and 7.0", [3, 4, 5]),
        ("s01 s02\n7 & s01", [3, 4, 5]),
        ("Bo / s02 / none", [4]),
    ],
)
def test_a_cell_names_partners_as_people_type_them(read, cell, rows):
    assert read("together with friend", naming("N/A", cell)) == [kc.Together(1, rows)]


def test_each_form_of_partner_rule(read):
    data = naming("Bo", "s01, s02").assign(friend_2=["Bo", "", "7", "", "", ""])
    assert read("soft 2: apart from friend*", data) == [kc.Soft(kc.Apart([0, 1, 1, 2], [1, 3, 4, 5]), 2)]
    assert read("together with any of friend, friend_2", data) == [
        kc.Together([0, 2], [1, 5]),
        kc.Together(1, 3) | kc.Together(1, 4),
    ]
    with pytest.warns(UserWarning, match="no row names another"):
        assert read("apart from friend", naming("Ann Lee")) == []


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            "together with friend",
            r"row 1 \(id 'Bo'\), column 'friend': no row has the id 'Anne Lee'; did you mean 'Ann Lee'",
        ),
        ("size == 2 or >= 4", "one side of `or` must be == 0"),
        ("size != 2", "!= takes only 0 or 1"),
        ("size between 20% and 30%", "no whole number of rows lies between 20% and 30% of 6"),
        ("count(sex == F) <= 30%", "take a percentage"),
        ("share of each sex within 3", "0.03 or 3%"),
        ("mean(sex) >= 1", "'F' is not a finite number"),
        ("in(Bo, Robotics)", "no names here"),
        ("diameter <= 10 km", "location="),
    ],
)
def test_errors(read, rule, message):
    with pytest.raises(ValueError, match=f"r.rules:1: .*{message}"):
        read(rule, naming("", "s01, Anne Lee"))


def test_the_new_keywords_are_still_ordinary_names(read):
    words = ["mean", "with", "from", "any", "of", "each", "km", "mi"]
    data = pd.DataFrame({"id": words} | {word: ["km", "km", *words[:6]] for word in words})
    for word in words:
        assert read(f"together by {word}\ntogether where {word} == km", data) == [kc.Together(0, 1)] * 2
        assert read(f"in({word}, 0)", data) == [kc.In(words.index(word), 0)]
        assert read(f"together with {word}", data) == read("together with 'mean'", data)


def test_distances_are_along_the_earth_also_across_the_date_line(read):
    places = pd.DataFrame({"id": list("abc"), "lat": [0, 0, 60], "lon": [179.5, -179.5, 179.5]})
    degree = 6371.0088 * math.pi / 180

    def report(rule, labels):
        return kc.check(read(rule, places, location=("lat", "lon")), labels)

    for unit, length in ("km", degree), ("mi", degree / 1.609344):
        for factor in 0.9999, 1.0001:
            assert report(f"diameter <= {factor * length} {unit}", [0, 0, 1]).ok == (factor > 1)
            assert report(f"diameter <= {60 * factor * length}{unit}", [0, 1, 0]).ok == (factor > 1)
            assert report(f"split >= {factor * length} {unit}", [0, 1, 2]).ok == (factor < 1)
            assert report(f"neighbours(within {factor * length} {unit}) share >= 1", [0, 1, 2]).ok == (factor < 1)
    assert "within 9 km of each other, but rows 0 and 1 share a cluster at a distance of 111.195 km" in str(
        report("diameter <= 9 km", [0, 0, 1])
    )
    with pytest.raises(ValueError, match=r"179\.5 is no latitude"):
        read("split >= 1 km", places, location=("lon", "lat"))


def test_the_rules_on_whole_clusters_are_read_again_for_other_rows(read):
    general = ["size <= 50%", "soft 2: count(sex == F) >= 1", "share of each sex within 0.1"]
    knowledge = read("\n".join(["apart(Bo, 7)", "count(id in [Bo, 7]) <= 1", *(f"{rule} # why" for rule in general)]))
    assert knowledge.cluster_rules() == general
    assert parse_rules(general, pd.DataFrame({"sex": ["M", "M"]}), other_rows=True) == [
        kc.Size(max=1),
        kc.Soft(kc.Size(1, weights=[0, 0]), 2),
        kc.Share([1, 1], 0.9, 1),
    ]


@pytest.mark.filterwarnings("ignore:.*two columns are called")
@pytest.mark.parametrize(("name", "sheet"), [("form-responses.csv", None), ("form-responses.xlsx", "Form Responses 1")])
def test_a_form_is_read_without_retyping(saved, name, sheet):
    tests = Path(__file__).parents[1]
    table = kc.read_table(tests / "tables" / "inputs" / name, "Your name", sheet=sheet)
    rules = (
        'together with "Who would you like to work with?*"\napart from "Who, if anyone, should not be in your team?"'
    )
    wishes, refusals = kc.read_constraints(saved("r.rules", rules), table)
    assert (len(wishes), len(refusals)) == (24, 6)
    labels = kc.refine([wishes, refusals, kc.Size(exact=4)], cost=np.zeros((12, 3))).labels
    truth = pd.read_csv(tests / "cases" / "form-responses-truth.csv")["cluster"]
    assert len(set(zip(labels, truth, strict=True))) == 3
