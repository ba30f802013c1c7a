"""What a cluster run relies on and no Slurm is needed to check."""

import re
import tomllib

import yaml
from packaging.requirements import Requirement
from workflow import REPOSITORY, Workspace

CONDA_NAMES = {"matplotlib-base": "matplotlib", "seaborn-base": "seaborn", "pytorch": "torch"}


def test_the_conda_environment_has_the_projects_dependencies():
    *conda, pip = yaml.safe_load((REPOSITORY / "envs" / "environment.yaml").read_text())["dependencies"]
    listed = [re.sub(r"^[\w-]+", lambda name: CONDA_NAMES.get(name[0], name[0]), line) for line in conda] + pip["pip"]
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    needed = [*project["dependencies"], f"python{project['requires-python']}", "pip"]
    assert len(listed) == len(set(listed))
    assert set(map(Requirement, listed)) == set(map(Requirement, needed))


def test_only_the_training_stages_get_a_gpu_and_then_they_use_it(tmp_path):
    workspace = Workspace(tmp_path)
    script = workspace.home / "Snakefile"
    script.write_text(
        script.read_text() + '\nprint("devices", *map(device_of, ["pretrain", "train", "postprocess"]))\n'
    )
    output = workspace.snakemake("table_4_4", "--dry-run", "--configfile", str(REPOSITORY / "config" / "gpu.yaml"))
    resources = re.findall(r"^rule (\w+):.*?resources: ([^\n]*)", output, re.MULTILINE | re.DOTALL)
    assert {rule for rule, line in resources if "gpu=1" in line} == {"pretrain", "train"}
    assert "devices cuda cuda cpu" in output
