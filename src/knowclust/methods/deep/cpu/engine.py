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
Work = Callable[[slice, Scratch], None]  # on some rows of a product

# A thread copies the right factor whatever its share of the left one, so a smaller share would gain little.
LEAST_ROWS_OF_A_THREAD = 32


class SparseEngine(FusedEngine):
    """Trains in float32 on as many threads as torch has, with the same result on any number of them.

    In a pass, each thread takes some of the batch's rows through all layers. In a step, it takes some of each layer's
    inputs. Until `finish`, the network's weights must be changed only in place.
    """

    has_own_threads = True

    def __init__(self, network: nn.Module) -> None:
        super().__init__(CPU, "float32")
        linears = [module for module in network.modules() if isinstance(module, nn.Linear)]
        for linear in linears:
            linear.weight.data = linear.weight.data.T.contiguous().T
        self._weights = {linear: (_flat(linear.weight), _flat(linear.bias)) for linear in linears}
        self._workers = Workers(torch.get_num_threads())
        self._depth = max(max(linear.weight.shape) for linear in linears)
        self._scratches: list[Scratch] = []
        self._updates: list[tuple[Work, int]] = []
        self._optimizer: Optimizer | None = None
        self._states: dict[nn.Linear, list[tuple[np.ndarray, ...]]] = {}  # views, which take long to make

    def forward(self, stack: Sequence[Layer], rows: Tensor) -> tuple[Tensor, list[np.ndarray]]:
        if rows.shape[1:] != (stack[0].linear.in_features,):  # the kernels check no bounds
            raise ValueError(f"the layer takes rows of {stack[0].linear.in_features} features, not {tuple(rows.shape)}")
        n_rows = len(rows)
        values = [_array(rows), *(_empty(n_rows, layer.linear.out_features) for layer in stack)]

        def work(part: slice, scratch: Scratch) -> None:
            for (linear, relu), (inputs, outputs) in zip(stack, pairwise(values), strict=True):
                kernels.forward(inputs[part].ravel(), *self._weights[linear], relu, outputs[part].ravel(), scratch)

        self._share([(work, n_rows)])
        return torch.from_numpy(values[-1]), values

    def backward(
        self, stack: Sequence[Layer], kept: list[np.ndarray], gradient: Tensor, to_rows: bool
    ) -> tuple[Tensor | None, list[Factors]]:
        if stack[-1].relu:
            gradient = torch.ops.aten.threshold_backward(gradient, torch.from_numpy(kept[-1]), 0)
        gradients = [*(_empty(*inputs.shape) for inputs in kept[:-1]), _array(gradient)]

        def work(part: slice, scratch: Scratch) -> None:
            for depth in reversed(range(0 if to_rows else 1, len(stack))):
                after, inputs, result = gradients[depth + 1], kept[depth][part].ravel(), gradients[depth][part].ravel()
                weights, relu = self._weights[stack[depth].linear][0], depth > 0 and stack[depth - 1].relu
                kernels.backward(after[part].ravel(), weights, after.shape[1], inputs, relu, result, scratch)

        if to_rows or len(stack) > 1:
            self._share([(work, len(gradient))])
        return torch.from_numpy(gradients[0]) if to_rows else None, list(zip(kept[:-1], gradients[1:], strict=True))

    def update(self, linear: nn.Linear, factors: Sequence[Factors], optimizer: Optimizer) -> None:
        """Leaves the work to the end of `step`, so that the threads meet once for all layers."""
        rows, gradient = factors[0] if len(factors) == 1 else map(np.concatenate, zip(*factors, strict=True))
        if not len(rows):  # the gradient is zero, and the kernels need a row to sum
            rows, gradient = (np.zeros((1, factor.shape[1]), np.float32) for factor in (rows, gradient))
        if len(rows) > self._depth:
            self._depth, self._scratches = len(rows), []
        if optimizer is not self._optimizer:
            self._optimizer, self._states = optimizer, {}
        if linear not in self._states:
            self._states[linear] = [_state(weight, optimizer) for weight in (linear.weight, linear.bias)]
        step, (weights, bias) = _step(linear, optimizer), self._states[linear]

        def work(part: slice, scratch: Scratch) -> None:
            flat = gradient.ravel()
            kernels.step_weights(rows.ravel(), flat, linear.out_features, part.start, part.stop, weights, step, scratch)
            if part.start == 0:
                kernels.step_bias(flat, bias, step, scratch)

        self._updates.append((work, linear.in_features))

    def step(self, optimizer: Optimizer) -> None:
        super().step(optimizer)
        updates, self._updates = self._updates, []
        self._share(updates)

    def finish(self) -> None:
        self._workers.close()
        for linear in self._weights:
            linear.weight.data = linear.weight.data.clone(memory_format=torch.contiguous_format)
        self._weights, self._scratches, self._optimizer, self._states = {}, [], None, {}

    def _share(self, products: Sequence[tuple[Work, int]]) -> None:
        """Split each product's rows among the threads."""
        tasks = []
        for work, n_rows in products:
            n_parts = max(min(self._workers.count, n_rows // LEAST_ROWS_OF_A_THREAD), 1)
            bounds = [n_rows * index // n_parts for index in range(n_parts + 1)]
            tasks += [partial(work, slice(*own)) for own in pairwise(bounds)]
        n_threads = min(self._workers.count, len(tasks))
        self._scratches += [kernels.new_scratch(self._depth) for _ in range(n_threads - len(self._scratches))]
        self._workers.run(tasks, self._scratches[:n_threads])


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
