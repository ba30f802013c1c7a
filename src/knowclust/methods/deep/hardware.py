"""Where the network runs, in what precision, and with which random numbers."""

import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from knowclust.arguments import one_of

# A smaller network spends most of a step outside its matrix products, and gains little.
BFLOAT16_FROM_WEIGHTS = 1_000_000
THREADS_FROM_WEIGHTS = 250_000
CPU = torch.device("cpu")


def choose_device(device: str) -> torch.device:
    if one_of("device", device, ("auto", "cpu", "cuda")) == "cpu":
        return CPU
    fault = _why_gpu_is_unusable()
    if fault and device == "cuda":
        raise ValueError(f"device is 'cuda', but {fault}. 'auto' and 'cpu' train on the CPU")
    return CPU if fault else torch.device("cuda", torch.cuda.current_device())


def _why_gpu_is_unusable() -> str | None:
    """torch calls a GPU available even if its build has no kernels for it, and then fails at the first operation."""
    if not torch.cuda.is_available():
        return "torch finds no CUDA device"
    targets = [target for target in torch.cuda.get_arch_list() if target.startswith(("sm_", "compute_"))]
    major, minor = torch.cuda.get_device_capability(torch.cuda.current_device())
    if not targets or any(_runs_on(target, major, minor) for target in targets):  # a ROCm build lists none of these
        return None
    return (
        f"the GPU is sm_{major}{minor}, and torch {torch.__version__} was built only for {', '.join(targets)}. "
        "Install a build of torch for this GPU"
    )


def _runs_on(target: str, major: int, minor: int) -> bool:
    """Machine code runs on later GPUs of its generation, and PTX on all later ones. A final "a" allows no later one."""
    built = divmod(int(target.partition("_")[2].rstrip("af")), 10)
    if target.endswith("a"):
        return built == (major, minor)
    is_portable = target.startswith("compute_") and not target.endswith("f")
    return built <= (major, minor) and (is_portable or built[0] == major)


def choose_precision(precision: str, device: torch.device, n_weights: int) -> str:
    if one_of("precision", precision, ("auto", "float32", "bfloat16")) != "auto":
        return precision
    gains = device.type == "cpu" and n_weights >= BFLOAT16_FROM_WEIGHTS and _cpu_has_bfloat16()
    return "bfloat16" if gains else "float32"


def _cpu_has_bfloat16() -> bool:
    # torch's public checks also pass on CPUs that only emulate bfloat16, slowly.
    return getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()


@contextmanager
def seeded(device: torch.device, seed: int, purpose: str, epoch: int = 0) -> Iterator[None]:
    """Give torch's generators a state that depends on the arguments alone, and restore them afterwards."""
    state = int(np.random.SeedSequence([seed, zlib.crc32(purpose.encode()), epoch]).generate_state(1)[0])
    gpus = [device.index] if device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(state)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(state)
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """For small steps. Threads wait for each other after every operation, and wait long if a core is busy."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def is_small(network: nn.Module) -> bool:
    """Whether a step is too short for several threads. A convolution does much work with few weights."""
    weights = list(network.parameters())
    return sum(map(torch.numel, weights)) < THREADS_FROM_WEIGHTS and all(weight.ndim <= 2 for weight in weights)


@contextmanager
def denormals_flushed() -> Iterator[None]:
    """The momentum of a dead unit decays into denormal numbers, which many CPUs compute with very slowly."""
    flushed_before = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(flushed_before)
