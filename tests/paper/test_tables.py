import json
from dataclasses import replace

import pytest
from paper.made_up import IDEC_SCORES, draw, read_csv, row_of, runs, study, text

from knowclust.experiments.paper.files import item_files

TABLES = ["table_4_2", "table_5_1", "table_a_5"]


def table(folder, records, name="table_a_5", **changes):
    return read_csv(draw(folder, name, records, **changes)["csv"])


def test_a_row_has_our_numbers_and_the_next_the_published_ones(tmp_path):
    files = draw(tmp_path, "table_a_5", study())
    ours = "5 | 0.3300 ± 0.0141 | 0.1650 ± 0.0071 | 2.0 ± 1.4 | 4.00 ± 1.41 | 0.01 ↑ | 0.01 ↑"
    published = "0.6009 ± 0.0019 | 0.5230 ± 0.0034 | 1.40 ± 1.85 | 358 ± 17 | 0.08 | 0.36"
    assert f"| Fashion | 1000 | IDEC-LK-B | {ours} |\n| Fashion | 1000 | published | | {published} |" in text(
        files["md"]
    )
    row = row_of(read_csv(files["csv"]), dataset="fashion", count=100, method="IDEC-LK-B")
    assert float(row["nmi_p"]) == pytest.approx(90 / 252)
    assert (row["nmi_mean"], row["published_nmi_mean"]) == ("0.145", "0.5976")


def test_a_narrow_table_has_the_published_numbers_in_columns(tmp_path):
    files = draw(tmp_path, "table_5_1", {"idec": runs("IDEC", [0.5], dataset="mnist")})
    assert "| MNIST | IDEC | 1 | 0.5000 | 0.2500 | 0.8667 ± 0.0013 |" in text(files["md"])
    assert r"\cmidrule(lr){2-4}\cmidrule(lr){5-6}" in text(files["tex"])


def test_the_published_ks_test_never_stands_under_another_baseline(tmp_path):
    records = study() | {"idec": runs("DEC", IDEC_SCORES)}
    shown = json.loads(text(draw(tmp_path, "table_a_5", records)["json"]))["table"]
    ours = shown["columns"].index(["KS vs DEC", "NMI"])
    theirs = shown["columns"].index(["KS vs IDEC", "NMI"])
    published = [row["cells"] for row in shown["rows"] if row["published"]]
    assert {(cells[ours][0], bool(cells[theirs][0])) for cells in published} == {("", True)}


def test_the_baseline_is_shown_and_not_tested_against_itself(tmp_path):
    row = row_of(table(tmp_path, study()), method="IDEC")
    assert (row["nmi_mean"], row["nmi_p"], row["published_nmi_mean"]) == ("0.12", "", "")
    assert row["unsatisfied_mean"] == ""


def test_a_data_set_without_runs_is_not_available_and_any_other_gap_is_not_run(tmp_path):
    rows = table(tmp_path, {"pairs": study()["pairs"]})
    assert {row["nmi_mean"] for row in rows if row["dataset"] != "fashion"} == {"not available"}
    assert row_of(rows, dataset="fashion", count=100, method="DCC")["nmi_mean"] == "not run"
    assert row_of(rows, dataset="fashion", count=100, method="IDEC-LK-B")["nmi_p"] == "not run"


@pytest.mark.parametrize("name", TABLES)
def test_published_numbers_never_fill_our_cells(tmp_path, name):
    files = draw(tmp_path, name, {})
    for row in read_csv(files["csv"]):
        assert {row[field] for field in ("nmi_mean", "nmi_sd", "acc_mean", "acc_sd")} == {"not available"}
        assert 0 < float(row["published_nmi_mean"]) < 1
    shown = json.loads(text(files["json"]))["table"]
    ours = {
        cell
        for row in shown["rows"]
        for (group, _), (cell, _) in zip(shown["columns"], row["cells"], strict=True)
        if group not in ("", "Published") and not row["published"]
    }
    assert ours - {""} == {"0", "not available"}


def test_the_best_and_those_tied_with_it_are_marked_within_a_count(tmp_path):
    records = study()
    records["pairs"] += runs("IDEC-LK-A", [0.305, 0.315, 0.325, 0.335, 0.345], count=1000)
    records["pairs"] += runs("DCC", [0.01, 0.02, 0.03, 0.04, 0.05], count=1000)
    records["pairs"] += runs("DCC", [0.21, 0.22, 0.23, 0.24, 0.25], count=100)
    rows = [row for row in table(tmp_path, records) if row["runs"] != "0"]
    marks = {(row["count"], row["method"]): row["nmi_mark"] for row in rows if row["nmi_mark"]}
    assert marks == {("100", "DCC"): "best", ("1000", "IDEC-LK-B"): "best", ("1000", "IDEC-LK-A"): "tied"}
    assert row_of(rows, count=1000, method="DCC")["nmi_above_baseline"] == "False"


def test_too_few_runs_are_flagged_and_never_called_a_tie(tmp_path):
    pairs = runs("IDEC-LK-A", [0.3, 0.4], count=100) + runs("IDEC-LK-B", [0.8, 0.9], count=100)
    files = draw(tmp_path, "table_a_5", {"idec": runs("IDEC", [0.1, 0.2]), "pairs": pairs})
    row = row_of(read_csv(files["csv"]), runs=2, method="IDEC-LK-A")
    assert (row["nmi_mark"], row["nmi_enough_runs"]) == ("", "False")
    assert "| 0.33† ↑ |" in text(files["md"])
    assert "† Too few runs" in text(files["md"])


def test_rows_follow_the_paper_and_new_methods_come_last(tmp_path):
    pairs = [run for method in ("A-new", "IDEC-Post") for run in runs(method, [0.3], dataset="mnist", count=3600)]
    rows = table(tmp_path, {"post_pairs": pairs}, "table_4_2")
    assert list(dict.fromkeys(row["count"] for row in rows)) == ["0", "3600", "30000", "60000"]
    methods = [row["method"] for row in rows if row["count"] == "3600"]
    assert methods == ["COP-Kmeans", "DCC", "Kmeans-Post", "IDEC-MCM", "IDEC-Post", "DCC-Post", "A-new"]


def test_the_starting_models_use_only_the_first_autoencoder(tmp_path):
    seeds = runs("SDAE+Kmeans", [0.2, 0.9])
    rows = table(tmp_path, {"autoencoder": seeds[:1], "pretraining": seeds}, "table_5_1")
    assert row_of(rows, dataset="fashion", method="SDAE+Kmeans")["nmi_mean"] == "0.2"


def test_a_run_that_two_experiments_share_counts_once(tmp_path):
    records = study()
    records["pairs"] += records["idec"]
    records["more"] = records["pairs"]
    rows = table(tmp_path, records, reads=["idec", "pairs", "more"])
    assert {row["runs"] for row in rows} == {"0", "5"}


@pytest.mark.parametrize("name", ["table_a_5", "figure_5_6"])
@pytest.mark.parametrize(
    ("change", "message"), [({"rows": 60000}, "60000 rows of fashion"), ({"source": "digits"}, "1500 rows of digits")]
)
def test_mixed_scales_are_refused_and_nothing_is_written(tmp_path, name, change, message):
    with pytest.raises(ValueError, match=f"{message}.*one scale"):
        draw(tmp_path, name, study() | {"idec": runs("IDEC", IDEC_SCORES, **change)})
    assert not any(tmp_path.iterdir())


def test_runs_with_different_knowledge_are_not_averaged(tmp_path):
    records = study()
    records["pairs"][0] = replace(records["pairs"][0], knowledge="triplets")
    with pytest.raises(ValueError, match="'triplets' and 'pairs'"):
        table(tmp_path, records)


def test_a_baseline_that_the_item_does_not_read_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"'idec'.*reads"):
        table(tmp_path, study(), reads=["pairs"])


def test_an_item_is_a_table_or_a_figure(tmp_path):
    with pytest.raises(ValueError, match="'plot_1' must start with"):
        item_files("plot_1", tables=tmp_path, figures=tmp_path)
