"""The engine that trains an Autoencoder on a CPU, with the kernels that skip zeros."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from knowclust.methods.deep.cpu import kernels
from knowclust.methods.deep.cpu.kernels import Scratch, Step
from knowclust.methods.deep.cpu.workers import Workers
from knowclust.methods.deep.engine import FusedEngine, Layer
from knowclust.methods.deep.hardware import CPU
from knowclust.methods.deep.optimizers import Adam, MomentumSGD, Optimizer

Factors = tuple[np.ndarray, np.ndarray]  # a layer's inputs, and the gradient of its outputs before any ReLU

# A thread copies the right factor whatever its share of the left one, so a smaller share would gain little.
LEAST_ROWS_OF_A_THREAD = 32


class SparseEngine(FusedEngine):
    """Trains in float32 on as many threads as torch has, with the same result on any number of them."""

    has_own_threads = True

    def __init__(self, network: nn.Module) -> None:
        super().__init__(CPU, "float32")
        self._linears = [module for module in network.modules() if isinstance(module, nn.Linear)]
        for linear in self._linears:
            linear.weight.data = linear.weight.data.T.contiguous().T
        self._workers = Workers(torch.get_num_threads())
        self._scratches: list[Scratch] = []
        self._depth = max(max(linear.weight.shape) for linear in self._linears)

    def forward(self, stack: Sequence[Layer], rows: Tensor) -> tuple[Tensor, list[np.ndarray]]:
        if rows.shape[1:] != (stack[0].linear.in_features,):  # the kernels check no bounds
            raise ValueError(f"the layer takes rows of {stack[0].linear.in_features} features, not {tuple(rows.shape)}")
        values = [_array(rows), *(_empty(len(rows), layer.linear.out_features) for layer in stack)]
        weights = [(_flat(linear.weight), _flat(linear.bias), relu) for linear, relu in stack]

        def run(part: slice, scratch: Scratch) -> None:
            for layer, (inputs, outputs) in zip(weights, pairwise(values), strict=True):
                kernels.forward(inputs[part].ravel(), *layer, outputs[part].ravel(), scratch)

        self._share(run, len(rows))
        return torch.from_numpy(values[-1]), values

    def backward(
        self, stack: Sequence[Layer], kept: list[np.ndarray], gradient: Tensor, to_rows: bool
    ) -> tuple[Tensor | None, list[Factors]]:
        if stack[-1].relu:
            gradient = torch.ops.aten.threshold_backward(gradient, torch.from_numpy(kept[-1]), 0)
        gradients = [*(_empty(*inputs.shape) for inputs in kept[:-1]), _array(gradient)]
        weights = [_flat(layer.linear.weight) for layer in stack]

        def run(part: slice, scratch: Scratch) -> None:
            for depth in reversed(range(0 if to_rows else 1, len(stack))):
                after, inputs, result = gradients[depth + 1], kept[depth][part].ravel(), gradients[depth][part].ravel()
                relu = depth > 0 and stack[depth - 1].relu
                kernels.backward(after[part].ravel(), weights[depth], after.shape[1], inputs, relu, result, scratch)

        self._share(run, len(gradient))
        return torch.from_numpy(gradients[0]) if to_rows else None, list(zip(kept[:-1], gradients[1:], strict=True))

    def update(self, linear: nn.Linear, factors: Sequence[Factors], optimizer: Optimizer) -> None:
        rows, gradient = factors[0] if len(factors) == 1 else map(np.concatenate, zip(*factors, strict=True))
        step, weights, bias = _step(linear, optimizer), _state(linear.weight, optimizer), _state(linear.bias, optimizer)
        if len(rows) > self._depth:
            self._depth, self._scratches = len(rows), []

        def run(part: slice, scratch: Scratch) -> None:
            kernels.step_weights(
                rows.ravel(), gradient.ravel(), linear.out_features, part.start, part.stop, weights, step, scratch
            )
            if part.start == 0:
                kernels.step_bias(gradient.ravel(), bias, step, scratch)

        self._share(run, linear.in_features)

    def finish(self) -> None:
        self._workers.close()
        self._scratches = []
        for linear in self._linears:
            linear.weight.data = linear.weight.data.clone(memory_format=torch.contiguous_format)

    def _share(self, run: Callable[[slice, Scratch], None], n_rows: int) -> None:
        """Run on all of `n_rows`, a part in each thread."""
        n_parts = max(min(self._workers.count, n_rows // LEAST_ROWS_OF_A_THREAD), 1)
        self._scratches += [kernels.new_scratch(self._depth) for _ in range(n_parts - len(self._scratches))]
        parts = [slice(n_rows * index // n_parts, n_rows * (index + 1) // n_parts) for index in range(n_parts)]
        self._workers.run([partial(run, *own) for own in zip(parts, self._scratches, strict=False)])


def _empty(n_rows: int, width: int) -> np.ndarray:
    return torch.empty(n_rows, width, dtype=torch.float32).numpy()  # torch aligns it to a cache line


def _array(rows: Tensor) -> np.ndarray:
    return np.ascontiguousarray(rows.numpy(), np.float32)


def _flat(weight: Tensor) -> np.ndarray:
    """A view of a weight's entries, input by input. It is an error if the weight is laid out otherwise."""
    return weight.detach().t().view(-1).numpy()


def _state(weight: Tensor, optimizer: Optimizer) -> tuple[np.ndarray, ...]:
    kept = optimizer.state_of(weight)
    return _flat(weight), _flat(kept[0]), _flat(kept[1] if isinstance(optimizer, Adam) else kept[0])


def _step(linear: nn.Linear, optimizer: Optimizer) -> Step:
    if isinstance(optimizer, MomentumSGD):
        return Step(False, float(optimizer.rate), optimizer.MOMENTUM)
    assert isinstance(optimizer, Adam)
    (decay, square_decay), count = optimizer.BETAS, optimizer.state_of(linear.weight)[2].item()
    rate, correction = optimizer.rate / (1 - decay**count), 1 / math.sqrt(1 - square_decay**count)
    return Step(True, rate, decay, square_decay, correction, optimizer.EPSILON)
