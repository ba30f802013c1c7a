import pytest
from paper.made_up import read_csv


def rows_of(demo, table):
    return read_csv(demo.results / "tables" / f"{table}.csv")


@pytest.mark.parametrize("table", ["table_5_2", "table_5_3", "table_a_4", "table_a_5", "table_a_6", "table_a_7"])
def test_every_published_method_has_runs_on_every_data_set(demo, table):
    rows = rows_of(demo, table)
    assert {(row["dataset"], row["method"]) for row in rows} == {
        (row["dataset"], row["method"]) for row in rows if row["runs"] != "0"
    }


def test_the_idec_row_is_the_trained_idec_and_the_defaults_repair_its_rules(demo):
    rows = {row["method"]: row for row in rows_of(demo, "table_5_2") if row["dataset"] == "mnist"}
    assert list(rows) == ["IDEC", "IDEC-LK-B", "IDEC-LK-B (defaults)"]
    before, _, after = rows.values()
    assert float(before["acc_mean"]) == pytest.approx(demo.records()["mnist.idec.seed0"].metrics["acc"])
    assert float(after["unsatisfied_mean"]) < float(before["unsatisfied_mean"]) / 2
    assert float(after["mean_score_mean"]) > float(before["mean_score_mean"])


def test_the_k_means_baselines_load_no_torch(demo):
    runs = [run for run in demo.records().values() if run.method in ("PCK-means", "MPCK-means")]
    assert runs
    assert "torch" not in demo.libraries(runs)


def test_each_fault_changes_its_result(demo):
    rows = {(row["knowledge"], row["method"]): row for row in rows_of(demo, "table_faults")}
    for knowledge, method, fault, metric in [
        ("pairs", "DCC", "must-links only", "nmi"),
        ("pairs", "IDEC-LK-A", "must-links only", "nmi"),
        ("triplets", "DCC", "10 clusters", "acc"),
        ("cluster groups", "IDEC-LK-B", "unmatched numbers", "test_before"),
    ]:
        assert rows[knowledge, method][f"{metric}_mean"] != rows[knowledge, f"{method} ({fault})"][f"{metric}_mean"]


def test_the_record_keeps_200_thumbnails(demo):
    (run,) = (run for run in demo.records().values() if run.knowledge == "cluster_groups")
    pictured = [group["training"] for group in run.details["groups"].values() if "training" in group]
    assert [group["images"]["shape"] for group in pictured] == [[100, 8, 8]] * 2
