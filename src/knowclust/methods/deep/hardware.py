"""Where the network runs, in what precision, and with which random numbers."""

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
    if one_of("device", device, ("auto", "cpu", "cuda")) != "cpu" and torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    if device == "cuda":
        raise ValueError("device is 'cuda', but torch finds no CUDA device; use 'auto' or 'cpu'")
    return CPU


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
    flushed_before = (torch.tensor(1e-30) * 1e-10).item() == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(flushed_before)
