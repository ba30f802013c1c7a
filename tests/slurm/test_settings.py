"""What a cluster run relies on and no Slurm is needed to check."""

import re
from types import SimpleNamespace

import pytest
import yaml
from snakemake_executor_plugin_slurm.utils import set_gres_string
from workflow import REPOSITORY, Workspace

from knowclust.experiments.configuration import load_config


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


class Resources(dict):
    __getattr__ = dict.__getitem__


def sbatch_flags(**added):
    """What the plugin asks Slurm for when these resources are added to config/gpu.yaml's."""
    overrides = yaml.safe_load((REPOSITORY / "config" / "gpu.yaml").read_text())
    overrides["stages"]["train"] = {"resources": overrides["stages"]["train"]["resources"] | added}
    resources = load_config(REPOSITORY / "config", overrides)["stages"]["train"]["resources"]
    return set_gres_string(SimpleNamespace(resources=Resources(resources))).strip()


@pytest.mark.parametrize(
    ("added", "flags"),
    [
        ({}, "--gpus=1"),
        ({"gpu_model": "a100"}, "--gpus=a100:1"),
        ({"gres": "gpu"}, "--gres=gpu"),
        ({"gres": "gpu:a100:2"}, "--gres=gpu:a100:2"),
        ({"gres": "gpu:a100:2", "gpu": 2, "gpu_model": "a100"}, "--gres=gpu:a100:2"),
        ({"gres": "scratch:10G"}, "--gres=scratch:10G --gpus=1"),
    ],
)
def test_slurm_is_asked_for_gpus_in_one_way(added, flags):
    assert sbatch_flags(**added) == flags


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ({"gres": "gpu:1", "gpu_model": "a100"}, "clashes with gpu_model=a100"),
        ({"gres": "gpu:a100:1", "gpu": 2}, "clashes with gpu=2"),
        ({"gpu": 0, "gpu_model": "a100"}, "asks for no GPU"),
    ],
)
def test_requests_that_disagree_are_refused(added, message):
    with pytest.raises(ValueError, match=rf"stages\.train\.resources: .*{message}"):
        sbatch_flags(**added)
