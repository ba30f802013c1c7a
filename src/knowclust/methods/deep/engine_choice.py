"""Which engine trains a network."""

import torch

from knowclust.methods.deep.cuda.choice import cuda_engine
from knowclust.methods.deep.engine import Engine
from knowclust.methods.deep.hardware import choose_precision
from knowclust.methods.deep.network import Network


def choose_engine(network: Network, device: torch.device, precision: str) -> Engine:
    """`network` is on `device` already. An engine may lay its weights out anew."""
    precision = choose_precision(precision, device, sum(map(torch.numel, network.parameters())))
    if device.type == "cuda":
        return cuda_engine(network, device, precision)
    return Engine(device, precision)
