"""Signed scores, and square tables of scores or distances."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import knowclust as kc

IDS = ["Ann", "Bo", "Cy"]
SCORES = [kc.Soft(kc.Together(0, 1), 2), kc.Soft(kc.Apart(1, 2), 1.5)]


@pytest.fixture
def written(tmp_path):
    def write(text):
        (path := tmp_path / "table.csv").write_text(text.replace("|", "\n") + "\n")
        return path

    return write


@pytest.mark.parametrize(
    "text",
    [
        "a,b,score|Ann,Bo,2|Bo,Cy,-1.5|Ann,Cy,0|Cy,Cy,-1|Cy,Ann,",
        "Score;A;B|+2;Ann;Bo|-1,5;Bo;Cy",
        ",Ann,Bo,Cy|Ann,9,2,0|Bo,2,9,-1.5|Cy,0,-1.5,9",
        "guest,Cy,Ann,Bo|Ann,,x,3|Bo,-1.5,1,x|Cy,x,,",
        "guest,Ann,Bo,Cy|Ann,0,0,0|Bo,2,0,0|Cy,0,-1.5,0",
        "guest,Ann,Bo,Cy|Ann|Bo,2|Cy,,-1.5",
    ],
)
def test_a_positive_score_attracts_and_a_negative_one_repels(written, text):
    assert kc.read_constraints(written(text), ids=IDS) == SCORES


def test_a_score_beside_a_relation_is_any_other_column(written):
    assert kc.read_constraints(written("a,b,relation,score|Ann,Bo,apart,3"), ids=IDS) == [kc.Apart(0, 1)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b,score|Ann,Bo,1|Ann,Cy,high", "line 3, column 'score': 'high' is not a score"),
        ("a,b,score|Ann,Bo,inf", "is not a score"),
        ("a,b,score,weight|Ann,Bo,1,1", "a score and a weight"),
        ("a,b,score|Ann,Bo,1|Ann;Cy;2", "separate the cells"),
        (",Ann,Bo,Di|Ann,0,1,-1|Bo,1,0,1|Di,-1,1,0", "line 4: no row has the id 'Di'"),
        (",Ann,Bo,Ci|Ann,0,1,-1|Bo,1,0,1|Cy,-1,1,0", "no column is called 'Cy'"),
        (",Ann,Bo,Cy|Ann,0,1,-1|Bo,1,0,1", "no row for its column 'Cy'"),
        (",Ann,Bo,Cy|Ann,0,1,-1|Bo,1,0,no|Cy,-1,1,0", "line 3, column 'Cy': 'no' is not"),
    ],
)
def test_faulty_scores_are_named(written, text, words):
    with pytest.raises(ValueError, match=words):
        kc.read_constraints(written(text), ids=IDS)


@pytest.mark.parametrize(
    "text",
    [
        ",Ann,Bo,Cy|Ann,0,1,9|Bo,1,0,2.5|Cy,9,2.5,0",
        "town,kg,Cy,Bo,Ann|Ann,5,9,1,-|Bo,6,2.5,-,|Cy,7,-,,",
        "id,7,8,9|7,0,,|8,1,0,|9,9,2.5,0",
        "0,1,9|1,0,2.5|9,2.5,0",
    ],
)
def test_distances_are_read_as_people_write_them(written, text):
    [rule] = kc.parse_rules("diameter <= 3", kc.read_distances(written(text)))
    assert rule.X.tolist() == [[0, 1, 9], [1, 0, 2.5], [9, 2.5, 0]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (",Ann,Bo,Cy|Ann,1,0.5,0.1|Bo,0.5,1,0.2|Cy,0.1,0.2,1", "distance to itself must be 0"),
        (",Ann,Bo,Cy|Ann,0,1,|Bo,1,0,2|Cy,,2,0", "column 'Cy': the distance is missing"),
        (",Ann,Bo,Cy|Ann,0,1,-4|Bo,1,0,2|Cy,-4,2,0", "-4 is no distance"),
        ("name,age,kg|Ann,1,2|Bo,3,4", "the same ids"),
        ("0,4,2,3|4,0,2,3|2,2,0,3", "none for its column"),
    ],
)
def test_faulty_distances_are_named(written, text, words):
    with pytest.raises(ValueError, match=words):
        kc.read_distances(written(text))


@pytest.mark.parametrize("seed", range(4))
def test_rules_use_distances_that_fit_no_space(seed):
    rng = np.random.default_rng(seed)
    given, cost = rng.integers(1, 30, (6, 6)) * (1 - np.eye(6)), rng.random((6, 3))
    others = given + np.diag([np.inf] * 6) + rng.random((6, 6)) / 2  # without ties for the nearest
    given = np.where(np.eye(6), 0, others)
    tests = {
        "diameter <= 26": lambda same: (given[same] <= 26).all(),
        "split >= 4": lambda same: (given[~same] >= 4).all(),
        "neighbors(nearest 1) share >= 100%": lambda same: same[np.arange(6), others.argmin(axis=1)].all(),
    }
    for line, holds in tests.items():
        rules = kc.parse_rules(line, kc.read_distances(given))
        valid = [labels for labels in map(np.array, product(range(3), repeat=6)) if holds(labels[:, None] == labels)]
        best = min(valid, key=lambda labels: cost[np.arange(6), labels].sum())
        assert kc.refine(rules, cost=cost, gap=0).labels.tolist() == best.tolist()


def test_distances_in_a_plane_give_that_plane_back():
    points = np.random.default_rng(0).normal(size=(12, 2))
    matrix = np.linalg.norm(points[:, None] - points, axis=2)
    found = kc.TableEncoder(scale="none").fit_transform(kc.read_distances(pd.DataFrame(matrix)))
    assert found.shape == (12, 2)
    assert all(
        np.linalg.norm(found[a] - found[b]) == pytest.approx(matrix[a, b]) for a, b in combinations(range(12), 2)
    )


def test_a_model_of_distances_is_not_saved_and_knows_no_other_rows(tmp_path):
    matrix = np.abs(np.arange(12.0)[:, None] - np.arange(12))
    model = kc.AutoClusterer(2, random_state=0).fit(kc.read_distances(matrix))
    with pytest.raises(ValueError, match="cannot be saved"):
        kc.save(model, tmp_path / "model")
    with pytest.raises(ValueError, match="only the rows of that table"):
        model.predict(kc.read_distances(2 * matrix))
    with pytest.warns(UserWarning, match="read_distances"):
        kc.AutoClusterer(2, random_state=0).fit(matrix)
