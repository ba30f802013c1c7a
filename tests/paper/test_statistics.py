from itertools import combinations

import pytest
from paper.made_up import IDEC_SCORES, read_csv, row_of, runs, study

from knowclust.experiments.paper.statistics import ks_test, mean_and_sd, write_statistics
from knowclust.experiments.steps import Baseline


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("fifths", "printed"), [(1, "1.00"), (2, "0.87"), (3, "0.36"), (4, "0.08"), (5, "0.01")])
def test_five_against_five_gives_the_p_values_of_the_thesis(fifths, printed):
    values = [0, 1, 2, 3, 4]
    shifted = [value + fifths - 0.5 for value in values]
    assert f"{ks_test(values, shifted).p:.2f}" == f"{ks_test(shifted, values).p:.2f}" == printed


@pytest.mark.parametrize("sizes", [(1, 5), (2, 2), (3, 3), (3, 4), (3, 5), (4, 4)])
def test_ks_agrees_with_enumerating_every_interleaving(sizes):
    n, m = sizes
    splits = [(first, sorted(set(range(n + m)) - set(first))) for first in combinations(range(n + m), n)]
    distances = [
        max(abs(m * sum(a <= x for a in first) - n * sum(b <= x for b in second)) for x in range(n + m))
        for first, second in splits
    ]
    exact = {distance: sum(other >= distance for other in distances) / len(splits) for distance in distances}
    for distance, split in dict(zip(distances, splits, strict=True)).items():
        result = ks_test(*split)
        assert result.p == pytest.approx(exact[distance])
        assert result.enough_runs == (min(exact.values()) <= 0.05)


def test_the_deviation_is_the_population_one():
    assert mean_and_sd([2, 4, 4, 4, 5, 5, 7, 9]) == (5, 2)
    assert mean_and_sd([0.3]) == (0.3, 0)


def test_equal_values_have_equal_means_whatever_their_number():
    assert {mean_and_sd([0.1] * count) for count in range(1, 8)} == {(0.1, 0)}


def test_the_file_tests_each_group_against_the_baseline_on_its_own_data(tmp_path):
    records = study(source="digits", source_title="Digits", notes=["3 epochs"])
    records["idec"] += runs("IDEC", [0.9] * 5, dataset="mnist")
    write_statistics(tmp_path / "statistics.csv", records, {"pairs": Baseline("idec")})
    rows = read_csv(tmp_path / "statistics.csv")

    row = row_of(rows, experiment="pairs", count=1000, metric="nmi")
    assert [float(row[name]) for name in ("mean", "sd", "ks_p")] == pytest.approx(
        [0.33, 2**0.5 / 100, 2 / 252], abs=1e-8
    )
    assert (row["runs"], row["baseline"], row["baseline_runs"]) == ("5", "idec", "5")
    assert (row["source_title"], row["notes"]) == ("Digits", "3 epochs")
    assert row_of(rows, experiment="pairs", count=1000, metric="unsatisfied")["ks_p"] == ""
    assert {row["ks_p"] for row in rows if row["experiment"] == "idec"} == {""}


@pytest.mark.parametrize(
    ("baseline", "message"),
    [
        (runs("IDEC", IDEC_SCORES, rows=60000), "60000 rows"),
        (runs("DEC", IDEC_SCORES) + runs("Kmeans", [0.2]), "mixes.*DEC.*Kmeans"),
    ],
)
def test_an_unfit_baseline_is_refused(tmp_path, baseline, message):
    with pytest.raises(ValueError, match=message):
        write_statistics(tmp_path / "statistics.csv", study() | {"idec": baseline}, {"pairs": Baseline("idec")})
    assert not any(tmp_path.iterdir())
