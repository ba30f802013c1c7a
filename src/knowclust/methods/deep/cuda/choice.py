"""Which engine trains a network on a GPU."""

import os
import shutil
import sysconfig
from importlib.util import find_spec
from pathlib import Path

import torch

from knowclust.methods.deep.engine import Engine
from knowclust.methods.deep.hardware import gpu_has_bfloat16
from knowclust.methods.deep.network import Autoencoder, Network


def cuda_engine(network: Network, device: torch.device, precision: str) -> Engine:
    is_ours = isinstance(network, Autoencoder)
    if is_ours and precision == "bfloat16" and gpu_has_bfloat16(device) and _triton_works():
        from knowclust.methods.deep.cuda.engine import TritonEngine

        return TritonEngine(device)
    return Engine(device, precision, replays=is_ours)


def _triton_works() -> bool:
    """It comes with torch's CUDA builds for Linux, and builds a C extension when it is first used."""
    compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    return bool(find_spec("triton") and compiler and Path(sysconfig.get_path("include"), "Python.h").exists())
