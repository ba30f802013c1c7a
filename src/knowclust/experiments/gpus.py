"""A stage's request for GPUs, in the one form that Slurm should get."""

from collections.abc import Mapping
from typing import Any


def one_gpu_request(stage: str, resources: Mapping[str, Any]) -> dict[str, Any]:
    """Let a `gres` that asks for GPUs replace `gpu`; a ValueError says where the two disagree.

    The Slurm plugin offers them as alternatives, but given both it sends both --gres and --gpus.
    """
    where = f"configuration, at stages.{stage}.resources"
    gres, count, model = str(resources.get("gres", "")), resources.get("gpu"), resources.get("gpu_model")
    kind, *details = gres.split(":")
    if kind != "gpu":
        if model and count == 0:
            raise ValueError(f"{where}: gpu_model={model} with gpu=0 asks for no GPU; remove one of them")
        return dict(resources)
    asked = int(details.pop()) if details and details[-1].isdecimal() else 1
    if model and [str(model)] != details:
        raise ValueError(f"{where}: gres={gres} clashes with gpu_model={model}; name the model in gres alone")
    # config/gpu.yaml sets gpu to 1, and a file merged over it cannot remove a key.
    if count not in (None, 0, 1, asked):
        raise ValueError(f"{where}: gres={gres} clashes with gpu={count}; give the number in gres alone")
    return {name: value for name, value in resources.items() if name not in ("gpu", "gpu_model")}
