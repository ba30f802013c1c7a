"""The parts of going on after a fault that need no Snakemake."""

import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from tiny import configuration, halve, write_table
from workflow import REPOSITORY, plan

from knowclust.experiments.configuration import load_config
from knowclust.experiments.datasets import prepare
from knowclust.experiments.locks import is_abandoned
from knowclust.experiments.recording import complete
from knowclust.experiments.running import run_all
from knowclust.experiments.sampling import draw_all
from knowclust.experiments.steps import Layout


@pytest.mark.parametrize(
    ("owners", "cleared"),
    [([platform.node()], True), ([], False), (["elsewhere"], False), ([platform.node(), "elsewhere"], False)],
)
def test_a_lock_goes_only_if_all_its_possible_owners_are_dead(tmp_path, owners, cleared):
    for folder in ("locks", "owners"):
        (tmp_path / folder).mkdir()
    (tmp_path / "locks" / "0.output.lock").touch()
    for machine in owners:
        (tmp_path / "owners" / f"0@{machine}").touch()
    assert [is_abandoned(tmp_path) for _ in range(2)] == [cleared, cleared]


@pytest.fixture
def job(tmp_path):
    """Two finished runs of k-means."""
    experiment = {"datasets": ["mine"], "methods": ["plain_kmeans"], "seeds": 2}
    config = configuration(experiments={"own": experiment}, only=["own"])
    write_table(tmp_path / "mine.csv")
    layout, runs = Layout(tmp_path), plan(**config).experiments["own"]
    prepare(config["datasets"]["mine"], {"mine.csv": tmp_path / "mine.csv"}).save(layout.data("mine"))
    run_all(runs, layout, "cpu")
    return runs, layout


def test_a_table_refuses_fewer_runs_than_planned(job):
    runs, layout = job
    assert len(complete({"own": runs}, layout)["own"]) == 2
    path = layout.records(runs[0].stage, runs[0].job)
    path.write_text(path.read_text().splitlines(keepends=True)[0])
    with pytest.raises(ValueError, match=r"lacks 1 of its 2 runs, such as mine\.plain_kmeans\.seed1"):
        complete({"own": runs}, layout)


def test_only_the_run_whose_damaged_record_is_deleted_is_redone(job, capsys):
    runs, layout = job
    record = next(layout.root.glob(f"checkpoints/{runs[1].name}/*/record.jsonl"))
    halve(record)
    with pytest.raises(ValueError, match=f"{record} cannot be read .* delete {record.parent} and run again"):
        run_all(runs, layout, "cpu")
    shutil.rmtree(record.parent)
    capsys.readouterr()
    run_all(runs, layout, "cpu")
    output = capsys.readouterr().out
    assert [f"{run.name} finished earlier" in output for run in runs] == [True, False]


@pytest.mark.parametrize("damaged", ["data/mine.npz", "states/constraints/*/*", "states/postprocess/*/*/arrays.npz"])
def test_a_damaged_input_is_named(job, damaged):
    _, layout = job
    config = configuration(
        experiments={"own": {"datasets": ["mine"], "methods": ["own"], "knowledge": {"pairs": [5]}, "seeds": 1}},
        methods={"own": {"extends": "post", "label": "Own", "start": "plain_kmeans"}},
        only=["own"],
    )
    run = plan(**config).experiments["own"][0]
    draw_all([run.draw], layout)
    path = min(layout.root.glob(damaged))
    halve(path)
    with pytest.raises(ValueError, match=f"{re.escape(str(path))} cannot be read"):
        run_all([run], layout, "cpu")


def test_circuits_are_drawn_without_torch():
    script = "import runpy, sys; runpy.run_path(sys.argv[1]); sys.exit('torch' in sys.modules)"
    circuit = Path(__file__).parents[2] / "workflow_scripts" / "paper" / "circuit.py"
    assert subprocess.run([sys.executable, "-c", script, circuit], timeout=120).returncode == 0


def test_also_reaches_the_readers_of_its_experiment_only():
    config = load_config(REPOSITORY / "config", configuration())
    assert [name for name, item in config["paper"].items() if "mine" in item["datasets"]] == ["table_a_5"]
    for also, unknown in [({"pears": ["mnist"]}, "pears"), ({"pairs": ["mien"]}, "mien")]:
        with pytest.raises(ValueError, match=f"'{unknown}' is not among"):
            plan(also=also)
