import os
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from paper.made_up import PUBLISHED, SCRIPTS, read_csv, row_of, runs, text
from workflow import REPOSITORY

from knowclust import check
from knowclust.experiments.configuration import load_config
from knowclust.experiments.datasets import Dataset, locate, pccc_tables, prepare
from knowclust.experiments.datasets.collection import instance_names, instance_of
from knowclust.experiments.generators.pccc_pairs import drawn_pairs, generate
from knowclust.experiments.paper.item import draw_item
from knowclust.experiments.paper.scale import scale_of

ITEMS = yaml.safe_load((REPOSITORY / "config" / "pccc.yaml").read_text())["paper"]
DATASETS = load_config(REPOSITORY / "config", {})["datasets"]
COPIES = {
    "tables/narrow.csv": "x0,class\n1,7\n2,7\n6,3\n",
    "pairs/narrow-5.csv": "a,b,relation\n1,2,apart\n0,1,together\n",
    "tables/wide.csv": "x0,x1,class\n1.5,1,0\n2,0,1\n4,0,2\n8,1,0\n",
    "pairs/wide-5.csv": "a,b,relation\n0,3,together\n",
}
ORIGINALS = {
    "tables/narrow.txt": "1,1\n2,1\n6,0\n",
    "pairs/narrow-5.txt": "  1  1  0\n  1  1 -1\n  0 -1  1\n",
    "tables/wide.zip": "@attribute a {1, 2}\n@data\n1.5, Present, a\n2, Absent, b\n4,Absent,c\n8,Present,a\n",
    "pairs/wide-5.txt": "1 0 0 1\n0 1 0 0\n0 0 1 0\n1 0 0 1\n",
}


def written(folder, contents):
    for name, content in contents.items():
        (path := folder / name).parent.mkdir(exist_ok=True)
        if path.suffix == ".zip" and content.startswith("@"):
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr(f"{path.stem}.dat", content)
        else:
            path.write_text(content)
    return {name: folder / name for name in contents}


@pytest.mark.parametrize("contents", [COPIES, ORIGINALS], ids=["copies", "originals"])
def test_a_run_sees_one_standardised_table_with_its_given_pairs(tmp_path, contents):
    pccc_tables.load(written(tmp_path, contents)).save(tmp_path / "all.npz")
    data = Dataset.load(tmp_path / "all.npz")
    expected = [
        ("narrow", [[1], [2], [6]], 2, [[0, 1]], [[1, 2]]),
        ("wide", [[1.5, 1], [2, 0], [4, 0], [8, 1]], 3, [[0, 3]], []),
    ]
    for number, (name, X, n_clusters, together, apart) in enumerate(expected):
        drawn = generate(data, 5, number, None, seed=0)
        seen = drawn.seen(data)
        assert (drawn.instance, seen.n_clusters) == (name, n_clusters)
        np.testing.assert_allclose(seen.X, (X - np.mean(X, axis=0)) / np.std(X, axis=0), atol=1e-6)
        assert [each.points.tolist() for each in drawn.constraints] == [together, apart]
    with pytest.raises(ValueError, match="at 5 percent, but not at 10"):
        generate(data, 10, 0, None, seed=0)
    with pytest.raises(ValueError, match="at most 2"):
        generate(data, 5, 2, None, seed=0)


@pytest.mark.parametrize(
    ("contents", "change", "message"),
    [
        (COPIES, {"tables/narrow.csv": "x0,class\n1,7\n6,3\n2,7\n"}, "contradicts its table's classes in 1 of 2"),
        (COPIES, {"tables/narrow.csv": "x0,class\n1,7\n2,7\n"}, "names row 2, but its table has 2 rows"),
        (COPIES, {"tables/wide.csv": "x0,x1,class\n1.5,1,0\n2"}, "wide.csv must hold .*cells are missing"),
        (COPIES, {"pairs/wide-5.csv": "<html>"}, "wide-5.csv must hold the columns a, b and relation"),
        (COPIES, {"pairs/other-5.csv": "a,b,relation\n"}, "pairs for other, but"),
        (ORIGINALS, {"tables/wide.zip": "<html>"}, "wide.zip must hold .*Remove it"),
        (ORIGINALS, {"pairs/wide-5.txt": "1 0 0 1\n"}, "wide-5.txt must hold a square matrix"),
    ],
)
def test_wrong_files_are_named(tmp_path, contents, change, message):
    with pytest.raises(ValueError, match=message):
        pccc_tables.load(written(tmp_path, contents | change))


def test_other_numbers_than_the_recorded_ones_get_a_note(tmp_path):
    [note] = pccc_tables.load(written(tmp_path, COPIES), checksums={"wide": "0"}).notes
    assert note.startswith("wide or its pairs differ")


def test_each_file_has_an_address_and_a_copy_may_take_its_place(tmp_path):
    spec = DATASETS["pccc_col1"]
    assert len(spec["files"]) == 13 + 14 * 4
    assert spec["files"]["pccc/pairs/tae-5.txt"]["urls"][0].endswith("/tae(0.05).txt")
    (tmp_path / "pccc").mkdir()
    written(tmp_path / "pccc", {"pairs/tae-10.csv": ""})
    assert {"pccc/pairs/tae-10.csv", "pccc/pairs/tae-5.txt"} < set(locate(spec, tmp_path, "downloads"))
    with pytest.raises(ValueError, match=r"for_each.*\{b\}"):
        load_config(REPOSITORY / "config", {"datasets": {"adult": {"files": {"{b}": {"for_each": {"a": [1]}}}}}})


def test_the_real_tables_are_those_that_were_recorded():
    spec = DATASETS["pccc_col1"]
    files = locate(spec, os.environ.get("KNOWCLUST_DATA"), "nowhere")
    if not all(map(Path.exists, files.values())):
        pytest.skip("KNOWCLUST_DATA lacks the PCCC benchmark")
    data = prepare(spec, files)
    assert (instance_names(data), data.notes) == (list(spec["options"]["checksums"]), [])


def test_the_blobs_are_the_published_instances_with_as_many_true_pairs():
    data = prepare(DATASETS["pccc_col3"], {})
    published = [row["variant"] for row in read_csv(PUBLISHED / "table_pccc.csv") if row["dataset"] == "pccc_col3"]
    assert instance_names(data) == list(dict.fromkeys(published))
    drawn, own = generate(data, 5, 2, None, seed=24), instance_of(data, "n500-k10")
    assert (own.X.shape, own.n_clusters, sum(map(len, drawn.constraints))) == ((500, 2), 10, 25 * 24 // 2)
    assert check(drawn.constraints, own.y, 10).ok


@pytest.mark.parametrize(("percent", "count"), [(0, 0), (31, 21), (100, 190)])
def test_drawn_pairs_are_the_first_of_all_that_were_drawn(percent, count):
    generator, found = np.random.RandomState(24), set()
    while len(found) < count:
        firsts, seconds = generator.randint(0, 20, count), generator.randint(0, 20, count)
        found |= {(min(pair), max(pair)) for pair in zip(firsts, seconds, strict=True) if len(set(pair)) == 2}
    assert list(map(tuple, drawn_pairs(20, percent, 24))) == sorted(found)[:count]


def records(**scores):
    """A run of AutoClusterer at 5% on each of these tables."""
    made = runs("AutoClusterer", scores.values(), dataset="pccc_col1", count=5)
    return [
        replace(run, metrics={"ari": ari}, rows=len(name), details={"instance": name, "method": "GraphLK"})
        for run, (name, ari) in zip(made, scores.items(), strict=True)
    ]


def test_a_collections_scale_is_the_sum_of_its_instances():
    own = records(bupa=0, heart=0)
    assert scale_of("pccc_col1", own + own).rows == 9
    with pytest.raises(ValueError, match="cannot be compared"):
        scale_of("pccc_col1", [*own, replace(own[0], rows=3)])


@pytest.mark.parametrize("own", [[], records(bupa=0.1, breast_cancer=0.5)], ids=["none", "two"])
def test_published_means_are_over_the_instances_that_we_ran(tmp_path, own):
    for name, spec in ITEMS.items():
        places = {"tables": tmp_path, "figures": tmp_path, "scripts": SCRIPTS, "published": PUBLISHED}
        draw_item(name, spec, {"pccc_tables": own}, preset="trial", **places)
    means = read_csv(tmp_path / "table_pccc.csv")

    def mean(method):
        return float(row_of(means, method=method, count=5)["ari_mean"])

    assert mean("PCCC-N2-S-RD") == pytest.approx(0.706, abs=5e-4)
    assert mean("PCCC-R") == pytest.approx((0.931 - 0.001) / 2 if own else 0.344, abs=5e-4)
    if own:
        assert mean("AutoClusterer") == 0.3
        row = "| COL1 | 5 | bupa | 0.100 (2.0) | -0.002 (0.4) | -0.001 (0.7) | \N{EN DASH} | GraphLK |"
        assert row in text(tmp_path / "table_pccc_instances.md")
