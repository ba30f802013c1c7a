import pytest
from paper.made_up import read_csv


def test_the_mean_row_averages_the_pairs_and_dccc_beats_k_means(demo):
    rows = read_csv(demo.results / "tables" / "table_dccc_mnist.csv")
    means = {row["method"]: float(row["nmi_mean"]) for row in rows if row["variant"] == "Mean"}
    pairs = [float(row["nmi_mean"]) for row in rows if row["method"] == "RIM" and row["variant"] != "Mean"]
    assert means["RIM"] == pytest.approx(sum(pairs) / 5)
    assert means["DCCC-G"] == pytest.approx(means["DCCC-D"], abs=0.01)
    assert means["DCCC-G"] > means["K-means"] + 0.03


def test_an_absent_data_set_says_how_to_supply_it(demo):
    table = (demo.results / "tables" / "table_dccc_multiclass.md").read_text()
    assert "| MSRCv2 | DCCC-G | 0 | not available" in " ".join(table.split())
    assert "{msrcv2: {loader: table, path: FILE}}" in table


def test_counts_need_no_torch(demo):
    runs = [run for run in demo.records().values() if run.method in ("DCCC-D", "RIM", "MMC")]
    assert runs
    assert "torch" not in demo.libraries(runs)
