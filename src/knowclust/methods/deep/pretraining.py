"""Pretraining a stacked denoising autoencoder: each layer alone, then the whole."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from knowclust.methods.deep.engine import Engine
from knowclust.methods.deep.inputs import Inputs, map_rows, row_batches
from knowclust.methods.deep.loop import Phase
from knowclust.methods.deep.network import Autoencoder, Network
from knowclust.methods.deep.optimizers import Adam, MomentumSGD, Optimizer

WHOLE = "autoencoder"


@dataclass(frozen=True)
class Pretraining:
    layer_epochs: int
    whole_epochs: int
    batch_size: int
    optimizer: str
    rate: float
    rate_step: int | None
    noise: float
    dropout: float

    def phases(self, network: Network, inputs: Inputs, engine: Engine) -> list[Phase]:
        whole = Denoising(WHOLE, self.whole_epochs, network, self, inputs, engine)
        if not isinstance(network, Autoencoder):
            # An untrained decoder would send noise into an encoder that may be trained already.
            decoding = Decoding("decoder", self.layer_epochs, network.decoder, self, inputs, engine, network.encoder)
            return (
                [decoding, whole] if any(weight.requires_grad for weight in network.decoder.parameters()) else [whole]
            )
        phases: list[Phase] = []
        n_layers = len(network.widths) - 1
        for depth in range(n_layers if self.layer_epochs else 0):
            below, layer, mirror = network.level(depth)
            level = nn.Sequential(layer, Dropout(self.dropout if depth < n_layers - 1 else 0.0), mirror)
            phases.append(
                Denoising(
                    f"layer {depth + 1}", self.layer_epochs, level, self, inputs, engine, below if depth else None
                )
            )
        return [*phases, whole]


@dataclass
class Denoising(Phase):
    """Trains `layers` to restore the inputs, or their clean codes from the layers `below`, after some are zeroed."""

    name: str
    epochs: int
    layers: nn.Module
    settings: Pretraining
    inputs: Inputs
    engine: Engine
    below: nn.Module | None = None
    rate_argument = "pretrain_rate"

    def prepare(self) -> Optimizer:
        self._clean = self.inputs if self.below is None else map_rows(self.below, self.inputs)
        self.layers.train()
        optimizer = MomentumSGD if self.settings.optimizer == "sgd" else Adam
        self._optimizer = optimizer(self.layers.parameters(), self.settings.rate)
        return self._optimizer

    def losses(self, epoch: int) -> Iterator[Tensor]:
        settings = self.settings
        if settings.rate_step:
            self._optimizer.rate = settings.rate * 0.1 ** (epoch // settings.rate_step)
        batches = list(row_batches(self._clean, settings.batch_size, shuffle=True))
        if len(batches[-1]) == 1:  # batch normalisation cannot train on one row
            batches[-2:] = [torch.cat(batches[-2:])]
        yield from map(self._loss, batches)

    def _loss(self, rows: Tensor) -> Tensor:
        clean = self._clean[rows]
        return 0.5 * mse_loss(self.engine.run(self.layers, masked(clean, self.settings.noise)), clean)

    def release(self) -> None:
        self.layers.eval()
        del self._clean, self._optimizer


class Decoding(Denoising):
    """Trains `layers` to restore the inputs from their codes, and leaves the encoder `below` as it is."""

    def _loss(self, rows: Tensor) -> Tensor:
        return 0.5 * mse_loss(self.engine.run(self.layers, self._clean[rows]), self.inputs[rows])


def masked(rows: Tensor, share: float) -> Tensor:
    """`rows` with each entry zeroed with probability `share`. Follows torch's generator."""
    if not share:
        return rows
    if rows.device.type != "cpu":
        return rows * (torch.rand_like(rows) >= share)
    # On a CPU, torch draws a mask in about the time of a small layer. 16 bits an entry from numpy cost far less.
    words = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(-(-rows.numel() // 4))
    kept = words.view(np.uint16)[: rows.numel()] >= round(share * 2**16)
    return rows * torch.from_numpy(kept.view(np.uint8)).view(rows.shape).to(rows.dtype)


class Dropout(nn.Module):
    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share

    def forward(self, rows: Tensor) -> Tensor:
        return masked(rows, self.share) / (1 - self.share)
