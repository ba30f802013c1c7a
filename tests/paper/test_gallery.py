from dataclasses import replace

import pytest
from paper.made_up import CLAIMS, PUBLISHED, SCRIPTS, SPECS, read_csv, runs, text

from knowclust.experiments.paper.gallery import best_runs, draw_gallery
from knowclust.experiments.records import Start, write_records

IDEC = runs("IDEC", [0.5], dataset="mnist")


def gallery(folder, name, recorded):
    """Draw one item from records by "preset/experiment", and return its line of the index."""
    for place, records in recorded.items():
        write_records(folder / "recorded" / place / f"{records[0].dataset}.jsonl", records)
    sources = {"scripts": SCRIPTS, "published": PUBLISHED, "claims": CLAIMS}
    draw_gallery(
        folder, {name: SPECS[name]}, folder / "recorded", **sources, baselines=["post_start"], unavailable=["voc12"]
    )
    return [line for line in text(folder / "README.md").splitlines() if line.startswith("|")][-1]


def test_an_item_with_only_its_baseline_is_not_recorded_yet(tmp_path):
    assert "not recorded yet" in gallery(tmp_path, "table_4_4", {"pilot/post_start": IDEC})
    assert not (tmp_path / "table_4_4.md").exists()
    assert "(ledger.md)" in text(tmp_path / "README.md")
    assert "**not run**" in text(tmp_path / "ledger.md")


def test_a_figure_names_its_stand_in_and_has_a_caption(tmp_path):
    fields = {"source": "digits", "source_title": "Digits", "notes": ["3 epochs"]}
    made = runs("B", [0.5], dataset="reuters", count=9, settings={"formulation": "B", "constraint_weight": 1}, **fields)
    assert "on Digits (for Reuters) |" in gallery(tmp_path, "figure_a_8", {"laptop/weights_b": made})
    caption = text(tmp_path / "README.md").partition("## Captions")[2]
    assert "(figure_a_8.png)" in caption
    assert "protocol: 3 epochs." in caption


def test_own_runs_outweigh_baselines(tmp_path):
    recorded = {
        "thesis/post_start": runs("IDEC", [0.5] * 5, dataset="mnist"),
        "laptop/size": runs("IDEC-Post", [0.6], dataset="mnist"),
    }
    assert "| laptop |" in gallery(tmp_path, "table_4_4", recorded)


def test_constraint_sets_that_a_figure_does_not_show_do_not_choose_its_preset(tmp_path):
    def sets(*numbers):
        (run,) = runs("IDEC-LK-B", [0.5], dataset="mnist", count=100, details={"groups": {}})
        return [replace(run, run=f"set{number}", constraint_set=number) for number in numbers]

    laptop = {"laptop/cluster_groups": sets(0, 1, 2)}
    assert "| thesis |" in gallery(tmp_path, "figure_5_11", laptop | {"thesis/cluster_groups": sets(0)})
    assert "| laptop |" in gallery(tmp_path, "figure_5_11", laptop | {"thesis/cluster_groups": sets(1, 2, 3, 4)})


def test_a_run_that_was_recorded_from_two_starts_counts_once(tmp_path):
    (run,) = runs("IDEC-Post", [0.5], dataset="mnist")
    twice = [replace(run, starts=[Start("mnist.idec.seed0", "IDEC", model_hash)]) for model_hash in "ab"]
    assert "| thesis |" in gallery(tmp_path, "table_4_4", {"laptop/size": twice, "thesis/size": [run]})


def test_only_data_that_cannot_be_had_reads_not_available(tmp_path):
    gallery(tmp_path, "table_dccc_multiclass", {"thesis/multiclass": runs("RIM", [0.4], dataset="msrcv2")})
    rows = read_csv(tmp_path / "table_dccc_multiclass.csv")
    cells = {row["dataset"]: row["nmi_mean"] for row in rows if row["method"] == "RIM"}
    assert cells == {"birdsong": "not run", "msrcv2": "0.4", "voc12": "not available"}
    page = text(tmp_path / "table_dccc_multiclass.md")
    assert "HJA bird song: not run" in page
    assert "To supply HJA" not in page


def test_each_data_set_has_its_largest_preset_and_a_second_block_for_the_rows_that_it_lacks(tmp_path):
    def sizes(nmi, methods, dataset="mnist", **fields):
        return [run for name in methods for run in runs(name, [nmi], dataset=dataset, knowledge="size", **fields)]

    both, short = ["IDEC-Post", "MSE-Kmeans"], {"notes": ["3 epochs"], "rows": 100}
    recorded = {
        "pilot/size": sizes(0.1, both),
        "laptop/size": sizes(0.2, both, **short) + sizes(0.25, both, "fashion", **short),
        "laptop/post_start": runs("IDEC", [0.15], dataset="mnist", **short),
        "thesis/size": sizes(0.3, both[:1]),
        "thesis/post_start": IDEC,
    }
    assert "| thesis, laptop |" in gallery(tmp_path, "table_4_4", recorded)

    def cells():
        rows = read_csv(tmp_path / "table_4_4.csv")
        return {(row["dataset"], row["preset"], row["method"]): row["nmi_mean"] for row in rows}

    assert cells() == {
        ("mnist", "thesis", "IDEC"): "0.5",
        ("mnist", "thesis", "IDEC-Post"): "0.3",
        ("mnist", "thesis", "MSE-Kmeans"): "not run",
        ("mnist", "laptop", "IDEC"): "0.15",
        ("mnist", "laptop", "MSE-Kmeans"): "0.2",
        ("fashion", "laptop", "IDEC"): "not run",
        ("fashion", "laptop", "IDEC-Post"): "0.25",
        ("fashion", "laptop", "MSE-Kmeans"): "0.25",
    }
    page = text(tmp_path / "table_4_4.md")
    assert "| MNIST (shortened) | MSE-Kmeans | 1 | 0.2000 | 0.1000 | | |" in page
    assert "MNIST: 1,500 rows, preset thesis. MNIST (shortened): 100 rows, preset laptop." in page
    assert "on MNIST (shortened), Fashion (shortened): 3 epochs" in page

    gallery(tmp_path, "table_4_4", {"thesis/size": sizes(0.3, both)})
    assert {preset for dataset, preset, _ in cells() if dataset == "mnist"} == {"thesis"}


@pytest.mark.parametrize(("counts", "preset"), [([10, 100], "laptop"), ([10, 100, 500], "thesis")])
def test_a_figure_takes_a_larger_preset_once_that_has_most_of_its_points(counts, preset):
    def curve(counts):
        return {"triplets": [run for count in counts for run in runs("DCC", [0.5], dataset="mnist", count=count)]}

    presets = {"laptop": curve([10, 100, 500, 1000]), "thesis": curve(counts)}
    assert best_runs("figure_5_7", SPECS["figure_5_7"], presets, ["idec"])[0] == {"mnist": ("mnist", preset)}
