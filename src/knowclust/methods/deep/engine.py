"""What runs a network's layers in training, and steps their weights."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from knowclust.methods.deep.network import Autoencoder
from knowclust.methods.deep.optimizers import Optimizer


class Engine:
    """torch's own operations, which serve any network on any device."""

    has_own_threads = False  # if so, torch trains on one, since its idle threads would spin on the same cores

    def __init__(self, device: torch.device, precision: str = "float32") -> None:
        self.device, self.precision = device, precision

    def run(self, layers: nn.Module, rows: Tensor) -> Tensor:
        """`layers(rows)` as float32, with the matrix products in the chosen precision."""
        if self.precision == "float32":
            return layers(rows)
        with torch.autocast(self.device.type, torch.bfloat16):
            return layers(rows).float()

    def step(self, optimizer: Optimizer) -> None:
        """Move the weights that the last backward pass reached."""
        optimizer.step()

    def finish(self) -> None:
        """Leave the network's weights as torch lays them out."""


class Layer(NamedTuple):
    linear: nn.Linear
    relu: bool


class FusedEngine(Engine, ABC):
    """Our own kernels for an Autoencoder's dense layers.

    A weight's gradient is never stored. The backward pass keeps its two factors, the layer's inputs and the gradient of
    its outputs, and `step` moves each part of the weights while that part of their product is in the cache.
    """

    def __init__(self, device: torch.device, precision: str) -> None:
        super().__init__(device, precision)
        self._factors: dict[nn.Linear, list[Any]] = defaultdict(list)

    @abstractmethod
    def forward(self, stack: Sequence[Layer], rows: Tensor) -> tuple[Tensor, Any]:
        """The float32 output of these layers, and what `backward` needs."""

    @abstractmethod
    def backward(
        self, stack: Sequence[Layer], kept: Any, gradient: Tensor, to_rows: bool
    ) -> tuple[Tensor | None, Sequence[Any]]:
        """The gradient of the rows, if `to_rows`, and for each layer the factors of its weights' gradient."""

    @abstractmethod
    def update(self, linear: nn.Linear, factors: Sequence[Any], optimizer: Optimizer) -> None:
        """Step the layer's weight and bias, whose gradient is the sum over `factors`."""

    def run(self, layers: nn.Module, rows: Tensor) -> Tensor:
        if stack := _dense_stack(layers):
            # A weight is passed only so that autograd calls `backward` even if the rows need no gradient.
            return _Stack.apply(rows, stack[0].linear.weight, self, stack)
        if isinstance(layers, Autoencoder):
            return self.run(layers.decoder, self.run(layers.encoder, rows))
        if not isinstance(layers, nn.Sequential):
            return layers(rows)
        for part in layers:
            rows = self.run(part, rows)
        return rows

    def step(self, optimizer: Optimizer) -> None:
        if self._factors:
            optimizer.count_step([weight for linear in self._factors for weight in (linear.weight, linear.bias)])
        for linear, factors in self._factors.items():
            self.update(linear, factors, optimizer)
        self._factors.clear()
        optimizer.step()


def _dense_stack(layers: nn.Module) -> list[Layer]:
    """Empty unless `layers` are linear ones, each with or without a ReLU after it."""
    stack: list[Layer] = []
    for part in layers if isinstance(layers, nn.Sequential) else [layers]:
        if type(part) is nn.Linear:
            stack.append(Layer(part, relu=False))
        elif type(part) is nn.ReLU and stack:
            stack[-1] = stack[-1]._replace(relu=True)
        else:
            return []
    return stack


class _Stack(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, engine: FusedEngine, stack: list[Layer]) -> Tensor:
        output, context.kept = engine.forward(stack, rows.detach())
        context.engine, context.stack = engine, stack
        return output

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, None, None, None]:
        engine, stack = context.engine, context.stack
        of_rows, factors = engine.backward(stack, context.kept, gradient, context.needs_input_grad[0])
        del context.kept
        for layer, own in zip(stack, factors, strict=True):
            engine._factors[layer.linear].append(own)
        return of_rows, None, None, None
