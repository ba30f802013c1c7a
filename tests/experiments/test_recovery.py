"""The parts of going on after a fault that need no Snakemake."""

import platform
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
from knowclust.experiments.sizes import check_sizes, record_sizes, sizes_file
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


def test_recorded_sizes_tell_a_lost_file_and_their_own_damage(tmp_path):
    (tmp_path / "job").mkdir()
    (tmp_path / "job" / "set0").write_text("pairs")
    record_sizes(tmp_path / "job")
    assert check_sizes(tmp_path / "job") is None
    (tmp_path / "job" / "set0").unlink()
    assert "set0 is gone" in check_sizes(tmp_path / "job")
    halve(sizes_file(tmp_path / "job"))
    assert "cannot be read" in check_sizes(tmp_path / "job")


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


def test_only_the_finished_run_with_damaged_arrays_is_redone(job, capsys):
    runs, layout = job
    arrays = next(layout.root.glob(f"checkpoints/{runs[1].name}/*/arrays.npz"))
    size = arrays.stat().st_size
    halve(arrays)
    capsys.readouterr()
    run_all(runs, layout, "cpu")
    output = capsys.readouterr().out
    assert [f"{run.name} finished earlier" in output for run in runs] == [True, False]
    assert (layout.state(runs[1]) / "arrays.npz").stat().st_size == size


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
