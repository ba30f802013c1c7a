import re

import pytest
from paper.made_up import PUBLISHED

from knowclust.experiments.paper.published import read_published
from knowclust.experiments.paper.scale import DATASET_TITLES
from knowclust.experiments.paper.statistics import mean_and_sd


def test_every_table_of_results_is_present():
    numbered = {"4": range(2, 9), "5": range(1, 4), "a": range(1, 9), "dccc": ["mnist", "multiclass"]}
    numbered["beyond"] = ["pairs"]
    expected = {f"table_{part}_{number}" for part, numbers in numbered.items() for number in numbers}
    assert {path.stem for path in PUBLISHED.glob("*.csv")} == expected | {"figure_5_6", "figure_5_11", "table_pccc"}


@pytest.mark.parametrize("table", sorted(path.stem for path in PUBLISHED.glob("*.csv")))
def test_rows_are_well_formed_and_distinct(table):
    numbers = read_published(PUBLISHED, table)
    assert len({(n.dataset, n.method, n.count, n.variant, n.metric) for n in numbers}) == len(numbers) > 0
    for number in numbers:
        assert number.table == table
        assert number.dataset in DATASET_TITLES
        assert all(re.fullmatch(r"(-?\d+(\.\d+)?)?", digits) for digits in (number.mean, number.sd))
        if number.metric.endswith("_p"):
            assert number.mean in {"1.00", "0.87", "0.36", "0.08", "0.01"}


@pytest.mark.parametrize("table", ["table_a_1", "table_a_2", "table_a_3"])
@pytest.mark.parametrize("metric", ["nmi", "acc"])
def test_our_averaging_of_the_printed_runs_gives_the_printed_average(table, metric):
    *single, average = (number for number in read_published(PUBLISHED, table) if number.metric == metric)
    ours = mean_and_sd([float(number.mean) for number in single])
    assert ours == pytest.approx((float(average.mean), float(average.sd)), abs=1e-4)


def test_the_authors_curves_agree_with_the_two_counts_that_the_thesis_prints():
    curves, table = (
        {(n.dataset, n.method, n.count, n.metric): (n.mean, n.sd) for n in read_published(PUBLISHED, name)}
        for name in ("figure_5_6", "table_a_5")
    )
    assert len(shared := curves.keys() & table.keys()) == len(curves) // 2
    assert all(curves[key] == table[key] for key in shared)
