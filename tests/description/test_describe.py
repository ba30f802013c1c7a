"""What `describe` says, against figures worked out another way."""

import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score

import knowclust as kc

pytestmark = pytest.mark.filterwarnings("error")
CASES = Path(__file__).parents[1] / "cases"
PEOPLE = pd.DataFrame(
    {"age": [20, 21, 25, 60, 61, 65], "role": ["Nurse", "nurse", "nurse", "Doctor", "Doctor", "Doctor"], "floor": 0.1},
    index=["Ann", "Bo", "Cy", "Di", "Ed", "Flo"],
)
HALVES = [0, 0, 0, 1, 1, 1]


def case(name):
    return pd.read_csv(CASES / f"{name}.csv"), pd.read_csv(CASES / f"{name}-truth.csv").iloc[:, -1].to_numpy()


def test_numbers_and_categories_are_told_as_the_user_wrote_them():
    assert kc.describe(PEOPLE, HALVES).loc[0].to_dict() == {
        "size": 3,
        "share": 0.5,
        "sets_apart": "role = nurse (100%; overall 50%), low age (mean 22; overall 42)",
        "typical": ["Bo", "Ann"],
    }


def test_blanks_are_left_out_of_the_means():
    assert "mean 20.5; overall 45.4" in kc.describe(PEOPLE.replace(25, np.nan), HALVES).sets_apart[0]


def test_text_is_told_by_its_own_words_and_ids_are_ignored():
    frame, truth = case("free-text")
    for cluster, words in kc.describe(frame, truth).sets_apart.items():
        mentioned = words.removeprefix("comment mentions ").split(", ")
        assert len(mentioned) >= 4
        assert all(set(truth[frame.comment.str.contains(word)]) == {cluster} for word in mentioned)


def test_a_place_at_the_date_line():
    frame = pd.DataFrame({"lat": [0, 0, 10, 10, np.nan], "lon": [179.9, -179.7, 5, 5, 3]})
    assert kc.describe(frame, [0, 0, 1, 1, 1]).sets_apart.tolist() == [
        "lat, lon around 0.0000, -179.9000 (on average 22 km away)",
        "lat, lon around 10.0000, 5.0000 (on average 0 km away)",
    ]


def test_among_many_columns_only_the_one_that_differs_is_named():
    X, labels = np.random.default_rng(0).normal(size=(200, 300)), np.arange(200) % 2
    X[:, 17] += 3 * labels
    words = kc.describe(X, labels).sets_apart[1]
    assert words.startswith("high 17 (") and words.count("(") == 1


def test_noise_empty_clusters_and_names():
    found = kc.describe(PEOPLE, [0, 0, -1, 2, 2, 2], names=["young", "none", "old"])
    assert found["size"].to_dict() == {"young": 2, "none": 0, "old": 3, -1: 1}
    assert found.loc["none", "sets_apart"] == "" and found.typical.map(len).tolist() == [1, 0, 2, 0]
    named = PEOPLE.assign(team=["a", "a", None, "b", "b", "b"])
    for labels in "team", named.team:
        again = kc.describe(named, labels)
        assert again.index.tolist() == ["a", "b", -1]
        assert again.sets_apart.tolist() == found.sets_apart.drop("none").tolist() and again.attrs == found.attrs


@pytest.mark.parametrize("labels", [[0] * 6, [-1] * 6, range(6), [7.0] * 5 + [np.nan]])
@pytest.mark.parametrize("frame", [PEOPLE, PEOPLE[["floor"]], PEOPLE[[]]], ids=["all", "constant", "none"])
def test_with_nothing_to_compare_there_is_no_score(frame, labels):
    found = kc.describe(frame, labels)
    assert found["size"].sum() == 6 and found.attrs == {"silhouette": None, "quality": ""}
    json.dumps(kc.describe(frame, labels, mixed=True).to_dict("records"), allow_nan=False)


@pytest.mark.parametrize(
    ("sizes", "error"), [([100, 50, 1], 1e-6), ([5500, 400, 30], 0.02), ([4] * 1400, 0.03)], ids=["all", "few", "many"]
)
def test_the_silhouette_is_that_of_scikit_learn_without_the_noise(sizes, error):
    X, labels = make_blobs(sizes, 4, cluster_std=1.5, random_state=0)
    labels[:7] = -1
    expected = silhouette_score(X[7:], labels[7:])
    assert kc.describe(X, labels).attrs["silhouette"] == pytest.approx(expected, abs=error)


def test_a_tiny_cluster_in_a_large_table_is_described():
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=60_000), "kind": "usual"})
    frame.loc[[5, 59_000], ["x", "kind"]] = 50, "odd"
    found = kc.describe(frame, frame.x == 50).loc[True]
    assert "kind = odd (100%" in found.sets_apart and found.typical == [5]


def test_the_spread_of_random_groups_is_that_over_all_shuffles():
    labels = np.array([0, 0, 0, 1, 1, 2])
    lines = kc.describe(PEOPLE, labels, mixed=True).set_index(["column", "value"])
    for key, values in {("age", ""): PEOPLE.age.to_numpy(), ("role", "nurse"): 1.0 - np.array(HALVES)}.items():
        means = np.array([np.bincount(labels, order) / [3, 2, 1] for order in permutations(values)])
        squares = np.square(means - values.mean())
        expected = [values.mean(), means[0].min(), means[0].max(), squares[0].mean() ** 0.5, squares.mean() ** 0.5]
        assert lines.loc[key].tolist()[1:] == pytest.approx(expected)


def test_groups_that_differ_in_one_column_are_not_called_alike():
    frame = pd.DataFrame({name: np.tile(np.arange(8.0) ** power / 7, 2) for power, name in enumerate("abcd", 1)})
    labels = np.repeat([0, 1], 8)
    assert "are very alike" in kc.describe(frame, labels, mixed=True).attrs["quality"]
    found = kc.describe(frame.assign(sex=list("FFFFFMMMFFFMMMMM")), labels, mixed=True).attrs
    assert found["share_of_random"] < 0.5
    assert "only partly alike" in found["quality"] and "in sex (97%)" in found["quality"]


@pytest.mark.parametrize("name", ["addresses", "free-text", "blank-cells"])
def test_sorted_groups_are_not_alike_and_dealt_ones_are(name):
    frame, truth = case(name)
    dealt = np.argsort(np.argsort(truth, kind="stable")) % 2
    assert "less alike" in kc.describe(frame, truth, mixed=True).attrs["quality"]
    assert kc.describe(frame, dealt, mixed=True).attrs["share_of_random"] < 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": [0, 1]}, "one for each of the 6 rows"),
        ({"labels": [0.5] * 6}, "fractions"),
        ({"labels": "rol"}, "did you mean 'role'"),
        ({"labels": HALVES, "names": ["one"]}, "labels has 1, but names"),
    ],
)
def test_bad_labels_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        kc.describe(PEOPLE, **arguments)


@pytest.mark.parametrize(
    ("mixed", "line", "section"),
    [
        (False, "<old>: role = Doctor (100%; overall 50%), high age (mean 62; overall 42); typical: Ed", "profiles"),
        (True, "mean age: 22 to 62 (spread 20; at random 9)", "likeness"),
    ],
)
def test_a_summary_tells_it_in_every_form(tmp_path, mixed, line, section):
    PEOPLE.rename_axis("name").to_csv(tmp_path / "people.csv")
    summary = kc.summarize(
        kc.read_table(tmp_path / "people.csv", "name"), HALVES, mixed=mixed, names=["young", "<old>"]
    )
    assert line in str(summary) and "Sizes: young 3 and <old> 3" in str(summary) and "Quality: " in str(summary)
    facts = json.loads(json.dumps(summary.to_dict(), allow_nan=False))
    assert facts["likeness"][0]["highest"] == 62 if mixed else facts["description"][1]["name"] == "<old>"
    summary.write_labels(tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").cluster.tolist() == ["young"] * 3 + ["<old>"] * 3
    summary.to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert f'id="{section}"' in page and "&lt;old&gt;" in page and "<old>" not in page
