from itertools import product

import numpy as np
import pandas as pd
import pytest

import knowclust as kc

RULES = [
    [kc.Size(max=2)],
    [kc.Size(min=3, max=4, or_zero=True), kc.Apart(0, 1)],
    [kc.Size(max=3), kc.Soft(kc.Together(2, 3), 2.5), kc.In(4, [0, 1])],
]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("best", ["high", "low"])
def test_the_fewest_get_a_blank_and_then_the_total_is_best(seed, best):
    rng, knowledge, sign = np.random.default_rng(seed), RULES[seed % 3], -1 if best == "high" else 1
    ratings = np.where(rng.random((6, 3)) < 0.35, np.nan, rng.integers(-2, 6, (6, 3)))

    def value(labels):
        own, report = ratings[np.arange(6), labels], kc.check(knowledge, labels, 3)
        return not report.ok, np.isnan(own).sum(), sign * np.nansum(own) + report.soft_cost

    result = kc.assign(ratings, knowledge, best=best)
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
