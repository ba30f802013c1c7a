"""Which engine trains a network."""

import torch

from knowclust.methods.deep.engine import Engine
from knowclust.methods.deep.hardware import choose_precision
from knowclust.methods.deep.network import Autoencoder, Network

# A smaller network trains in seconds, which would not repay loading numba and compiling the kernels.
KERNELS_FROM_WEIGHTS = 500_000


def choose_engine(network: Network, device: torch.device, precision: str, pretrains: bool) -> Engine:
    """`network` is on `device` already. An engine may lay its weights out anew."""
    # torch's bfloat16 is the faster while 40% of the activations are not zero, but clustering soon leaves fewer.
    if precision == "auto" and device.type == "cpu" and not pretrains and _suits_kernels(network):
        precision = "float32"
    precision = choose_precision(precision, device, sum(map(torch.numel, network.parameters())))
    if device.type == "cpu" and precision == "float32" and _suits_kernels(network):
        from knowclust.methods.deep.cpu.engine import SparseEngine

        return SparseEngine(network)
    return Engine(device, precision)


def _suits_kernels(network: Network) -> bool:
    weights = list(network.parameters())
    is_large = sum(map(torch.numel, weights)) >= KERNELS_FROM_WEIGHTS
    return isinstance(network, Autoencoder) and is_large and all(weight.requires_grad for weight in weights)
