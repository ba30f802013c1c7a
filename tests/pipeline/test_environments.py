"""The pinned versions, and the conda environment. Its tests need conda, and download the packages."""

import runpy
import shutil
import subprocess
import sys

import pytest
from packaging.requirements import Requirement
from workflow import REPOSITORY, Workspace

ENVS = REPOSITORY / "envs"
RUN = "mnist.idec.seed0"


def pinned(name):
    lines = (ENVS / name).read_text().splitlines()
    return {pin.name: pin for pin in (Requirement(line.lstrip(" -")) for line in lines if "==" in line)}


@pytest.mark.skipif(sys.platform != "linux" or sys.version_info[:2] != (3, 11), reason="the pins are made there")
def test_the_pins_are_those_of_the_project_and_of_this_environment():
    for path, text in runpy.run_path(str(ENVS / "pin.py"))["files"]().items():
        assert path.read_text() == text, "run `make setup`, or `make pins` after a change of dependencies"


def test_both_files_pin_the_same_public_versions():
    everything, conda = pinned("constraints.txt"), pinned("environment.yaml")
    assert {"torch", "numpy", "scipy", "llvmlite", "threadpoolctl"} <= conda.keys()
    assert conda.items() < everything.items()
    assert not any(pin.url or "+" in str(pin.specifier) for pin in everything.values())


@pytest.mark.conda
@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_snakemake_trains_the_same_network_in_the_conda_environment(tmp_path):
    plain, conda = Workspace(tmp_path / "plain"), Workspace(tmp_path / "conda")
    script = conda.home / "workflow_scripts" / "run_methods.py"
    # In this order, a solver that brings an old C++ library would break conda's sqlite.
    script.write_text(script.read_text() + "import highspy, sqlite3, torch\nprint('torch in', torch.__file__)\n")
    target = f"results/demo/runs/{RUN}.jsonl"
    plain.snakemake(target)
    log = conda.snakemake(target, "--sdm", "conda")
    [python] = conda.work.glob(".snakemake/conda/*/bin/python")
    assert f"torch in {python.parents[1]}" in log
    ours, theirs = (workspace.records()[RUN].metrics for workspace in (plain, conda))
    assert (ours["acc"], ours["nmi"]) == (theirs["acc"], theirs["nmi"])
    subprocess.run([python, "-m", "pip", "check"], check=True)
    shutil.rmtree(python.parents[1])  # gigabytes
