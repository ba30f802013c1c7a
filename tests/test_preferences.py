from itertools import product

import numpy as np
import pandas as pd
import pytest

import knowclust as kc

RULES = [
    [kc.Size(max=2)],
    [kc.Size(min=3, max=4, or_zero=True), kc.Apart(0, 1)],
    [kc.Size(max=3), kc.Soft(kc.Together(2, 3), 2.5), kc.In(4, [0, 1])],
    [kc.Size(max=2), kc.Soft(kc.Together([0, 2, 4], [1, 3, 5]), [1, 500, 1e6])],
    [kc.Soft(kc.Size(max=1), 1000), kc.Together(0, 1)],
]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("best", ["high", "low"])
def test_the_fewest_get_a_blank_and_then_the_total_is_best(seed, best):
    rng, knowledge, sign = np.random.default_rng(seed), RULES[seed % 5], -1 if best == "high" else 1
    ratings = np.where(rng.random((6, 3)) < 0.35, np.nan, rng.integers(-2, 6, (6, 3)))

    def value(labels):
        own, report = ratings[np.arange(6), labels], kc.check(knowledge, labels, 3)
        return not report.ok, np.isnan(own).sum(), sign * np.nansum(own) + report.soft_cost

    result = kc.assign(ratings, knowledge, best=best, blank="none")
    assert value(result.labels) == min(value(list(labels)) for labels in product(range(3), repeat=6))
    assert result.status == "optimal"
    assert result.total == np.nansum(ratings[np.arange(6), result.labels])


def test_ranks_count_the_better_choices():
    ratings = pd.DataFrame({"who": list("abcd"), "x": [5, 5, 1, None], "y": [5, 9, 2, 3], "z": [None, 9, 3, None]})
    result = kc.assign(ratings, kc.In(range(4), 0), best="high")
    assert (result.choices, result.ranks.tolist(), result.total) == (["x"] * 4, [1, 3, 3, 0], 11)


def test_several_choices_each():
    result = kc.assign([[3, 2, 1], [3, 1, 2]], [kc.Overlap(2, 2)], best="high")
    assert result.memberships.tolist() == [[True, True, False], [True, False, True]]


def test_a_further_choice_is_never_a_blank():
    result = kc.assign([[100, 101, np.nan], [101, np.nan, 100]], kc.Overlap(1, 3), best="high")
    assert result.memberships.tolist() == [[True, True, False], [True, False, True]]


def test_a_choice_keeps_its_place_in_a_list_with_gaps_and_repeats():
    form = pd.DataFrame({"a": [10, 10], "b": [10, None], "c": [9, 9]})
    result = kc.assign(form, kc.In([0, 1], 0), choices=["a", "b", "c"])
    assert (result.names, result.ranks.tolist(), result.total) == (["9", "10"], [3, 3], 6)


def test_a_column_that_names_partners_is_no_choice(tmp_path):
    ratings = pd.DataFrame({"Kiln": [1, 2, 2], "Loom": [2, 2, 1], "friend": [1, 2, 1]})
    (tmp_path / "t.rules").write_text("together with friend")
    assert kc.assign(ratings, kc.read_constraints(tmp_path / "t.rules", ratings), best="high").names == ["Kiln", "Loom"]


@pytest.mark.parametrize(
    ("ratings", "best", "message"),
    [
        ([[1, 2]], "first", "best"),
        ([[np.nan, np.nan]], "low", "every rating .* is blank"),
        (pd.DataFrame({"first": ["Kiln", "Loom"]}), "low", "a column of numbers for each choice"),
        (pd.DataFrame({"Kiln": ["1", "2", "yes"]}), "low", "'Kiln'.*'yes'"),
    ],
)
def test_bad_input_is_named(ratings, best, message):
    with pytest.raises(ValueError, match=message):
        kc.assign(ratings, best=best)
