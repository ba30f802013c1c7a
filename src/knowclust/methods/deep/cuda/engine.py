"""Dense layers in bfloat16 on a GPU, where a step is limited by reading and writing the optimiser's state."""

import math
import threading
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from triton import cdiv

from knowclust.methods.deep.cuda import kernels
from knowclust.methods.deep.engine import FusedEngine, Layer
from knowclust.methods.deep.optimizers import Adam, MomentumSGD, Optimizer

OPERANDS = torch.bfloat16
# Chosen on an H100, with many fits side by side.
PRODUCT_TILE = {"ROWS": 64, "COLUMNS": 128, "DEPTH": 64, "num_warps": 4, "num_stages": 3}
UPDATE_TILE = {"OUTPUTS": 64, "INPUTS": 64, "DEPTH": 64, "num_warps": 4, "num_stages": 2}
PADDING_TILE = {"ROWS": 16, "COLUMNS": 128}

_launching = threading.Lock()  # so that threads do not each compile the same kernel


class TritonEngine(FusedEngine):
    """The weights stay float32. Each has a padded bfloat16 copy for the products, which `update` keeps current."""

    def __init__(self, device: torch.device) -> None:
        super().__init__(device, "bfloat16", replays=True)
        self._copies: dict[nn.Linear, tuple[int, Tensor]] = {}

    def forward(self, stack: Sequence[Layer], rows: Tensor) -> tuple[Tensor, Any]:
        values = [_padded(rows)]
        for number, (linear, relu) in enumerate(stack, start=1):
            weight, is_last = self._rounded(linear), number == len(stack)
            output = _empty(values[-1], len(weight), linear.out_features if is_last else None)
            values.append(_product(values[-1], weight, linear.bias, output, relu, forward=True))
        output = values.pop()
        return output, (values, output > 0 if stack[-1].relu else None)

    def backward(
        self, stack: Sequence[Layer], kept: Any, gradient: Tensor, to_rows: bool
    ) -> tuple[Tensor | None, Sequence[Any]]:
        inputs, active = kept
        deltas = [_padded(gradient if active is None else gradient * active)]
        for number in reversed(range(0 if to_rows else 1, len(stack))):
            linear, given = stack[number].linear, inputs[number]
            output = _empty(given, given.shape[1], None if number else linear.in_features)
            relu = number > 0 and stack[number - 1].relu
            deltas.append(_product(deltas[-1], self._rounded(linear), given, output, relu, forward=False))
        of_rows = deltas.pop() if to_rows else None
        return of_rows, list(zip(inputs, reversed(deltas), strict=True))

    def update(self, linear: nn.Linear, factors: Sequence[Any], optimizer: Optimizer) -> None:
        inputs, deltas = factors[0] if len(factors) == 1 else map(torch.cat, zip(*factors, strict=True))
        of_weight, of_bias = optimizer.state_of(linear.weight), optimizer.state_of(linear.bias)
        if is_adam := isinstance(optimizer, Adam):
            betas = Adam.BETAS
        else:  # the kernel reads only the first of the three arrays
            betas, of_weight, of_bias = (MomentumSGD.MOMENTUM, 0.0), of_weight * 3, of_bias * 3
        rounded, group = self._rounded(linear), math.gcd(linear.in_features, 4)
        grid = cdiv(rounded.shape[1], UPDATE_TILE["INPUTS"]) + 1, cdiv(len(rounded), UPDATE_TILE["OUTPUTS"])
        arrays = inputs, deltas, rounded, linear.weight, *of_weight[:2], linear.bias, *of_bias
        sizes = len(inputs), linear.out_features, linear.in_features // group, *rounded.shape
        with _launching:
            kernels.update[grid](
                *arrays, *sizes, float(optimizer.rate), group, is_adam, *betas, Adam.EPSILON, **UPDATE_TILE
            )

    def _rounded(self, linear: nn.Linear) -> Tensor:
        """Made again if torch has changed the weight, as in loading a checkpoint."""
        version, copy = self._copies.get(linear, (None, None))
        if copy is None or version != linear.weight._version:
            weight = linear.weight.detach()
            copy = nn.functional.pad(weight, (0, -weight.shape[1] % 16, 0, -len(weight) % 16)).to(OPERANDS)
            self._copies[linear] = linear.weight._version, copy
        return copy


def _empty(like: Tensor, padded: int, width: int | None) -> Tensor:
    """For the next layer or, given the true `width`, in float32 for torch."""
    return like.new_empty(len(like), padded) if width is None else like.new_empty(len(like), width, dtype=torch.float32)


def _padded(rows: Tensor) -> Tensor:
    n_rows, width = rows.shape
    target = rows.new_empty(n_rows, width + -width % 16, dtype=OPERANDS)
    grid = cdiv(n_rows, PADDING_TILE["ROWS"]), cdiv(width, PADDING_TILE["COLUMNS"])
    with _launching:
        kernels.to_padded[grid](rows.contiguous(), target, n_rows, width, target.shape[1], **PADDING_TILE)
    return target


def _product(left: Tensor, weight: Tensor, extra: Tensor, output: Tensor, relu: bool, forward: bool) -> Tensor:
    padded = weight.shape[0 if forward else 1]
    grid = cdiv(len(left), PRODUCT_TILE["ROWS"]), cdiv(padded, PRODUCT_TILE["COLUMNS"])
    sizes = *left.shape, padded, output.shape[1], len(extra)
    with _launching:
        kernels.product[grid](left, weight, extra, output, *sizes, int(relu), forward, **PRODUCT_TILE)
    return output
