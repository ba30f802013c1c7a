from dataclasses import replace

import pytest
from paper.made_up import SPECS, draw, read_csv, row_of, runs, text


@pytest.mark.parametrize("name", [name for name in SPECS if "_4_" in name])
def test_an_item_without_records_is_still_drawn(tmp_path, name):
    assert ("not available" in text(draw(tmp_path, name, {})["json"])) == bool(SPECS[name]["reads"])


def test_runs_that_gave_up_are_counted_and_not_averaged(tmp_path):
    *done, stuck = runs("COP-Kmeans", [0.2, 0.4, 0.9], count=3600)
    files = draw(tmp_path, "table_4_3", {"post_pairs": [*done, replace(stuck, metrics={"gave_up": 1.0})]})
    assert "| COP-Kmeans | 3 (1 gave up) | 0.3000 ± 0.1000 |" in text(files["md"])
    assert row_of(read_csv(files["csv"]), method="COP-Kmeans", count=3600)["gave_up"] == "1"


def test_the_authors_block_has_the_published_numbers_and_no_training_time(tmp_path):
    records = {"author_start": runs("IDEC", [0.25], dataset="reuters_attribute")}
    rows = read_csv(draw(tmp_path, "table_4_7", records)["csv"])
    author, own = (row_of(rows, dataset=dataset, count=0) for dataset in ("reuters_attribute", "reuters"))
    assert (author["nmi_mean"], author["published_nmi_mean"], author["seconds_mean"]) == ("0.25", "0.5279", "")
    assert (own["nmi_mean"], own["published_nmi_mean"]) == ("not available", "0.5279")


def test_combinations_meet_their_published_rows(tmp_path):
    both = runs("IDEC-Post", [0.25], count=30000, knowledge="pairs_and_size")
    rows = read_csv(draw(tmp_path, "table_4_5", {"combination": both})["csv"])
    row = row_of(rows, dataset="fashion", variant="pairs+size")
    assert (row["nmi_mean"], row["published_changes_mean"]) == ("0.25", "9600.80")
