"""Triton kernels for a dense layer. Their bfloat16 operands have widths that are padded with zeros to multiples of 16.

No kernel adds atomically, so a result does not depend on the order in which the GPU runs its blocks.
"""

import triton
import triton.language as tl
from triton.language import tensor


@triton.jit(do_not_specialize=["n_rows"])
def to_padded(
    source: tensor, target: tensor, n_rows: int, width: int, padded: int, ROWS: tl.constexpr, COLUMNS: tl.constexpr
) -> None:
    rows = (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None]
    columns = (tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS))[None, :]
    values = tl.load(source + rows * width + columns, (rows < n_rows) & (columns < width), other=0.0)
    tl.store(target + rows * padded + columns, values.to(target.dtype.element_ty), (rows < n_rows) & (columns < padded))


@triton.jit(do_not_specialize=["n_rows", "n_biases", "relu"])
def product(
    left: tensor,
    weight: tensor,
    extra: tensor,
    output: tensor,
    n_rows: int,
    depth: int,
    padded: int,
    width: int,
    n_biases: int,
    relu: int,
    FORWARD: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """Forward, `left @ weight.T` plus the bias `extra`, and any ReLU. Backward, `left @ weight`, and with `relu` only
    where the layer's input `extra` is positive. The product has `padded` columns, of which `width` are stored.
    """
    rows = (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None]
    columns = (tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS))[None, :]
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, depth, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        block = tl.load(left + rows * depth + inner[None, :], (rows < n_rows) & (inner[None, :] < depth), other=0.0)
        places = columns * depth + inner[:, None] if FORWARD else inner[:, None] * padded + columns
        weights = tl.load(weight + places, (inner[:, None] < depth) & (columns < padded), other=0.0)
        total = tl.dot(block, weights, total)
    if FORWARD:
        total += tl.load(extra + columns, columns < n_biases, other=0.0)
        total = tl.where((total < 0) & (relu != 0), 0.0, total)  # unlike a maximum, this keeps NaN
    else:
        inputs = tl.load(extra + rows * padded + columns, (rows < n_rows) & (columns < padded), other=0.0)
        total = tl.where((inputs <= 0) & (relu != 0), 0.0, total)
    tl.store(output + rows * width + columns, total.to(output.dtype.element_ty), (rows < n_rows) & (columns < width))


@triton.jit
def _step(
    values: tensor,
    means: tensor,
    squares: tensor,
    steps: tensor,
    places: tensor,
    inside: tensor,
    gradient: tensor,
    rate: float,
    ADAM: tl.constexpr,
    BETA1: tl.constexpr,
    BETA2: tl.constexpr,
    EPSILON: tl.constexpr,
) -> tensor:
    """Adam, or SGD with momentum BETA1. These arrays are not read again in this step, so the cache may drop them."""
    value = tl.load(values + places, inside, other=0.0, eviction_policy="evict_first")
    mean = tl.load(means + places, inside, other=0.0, eviction_policy="evict_first")
    if ADAM:
        square = tl.load(squares + places, inside, other=0.0, eviction_policy="evict_first")
        count = tl.load(steps)
        mean += (1 - BETA1) * (gradient - mean)
        square = BETA2 * square + (1 - BETA2) * gradient * gradient
        tl.store(squares + places, square, inside, eviction_policy="evict_first")
        size = rate / (1 - tl.exp(count * _log(BETA1)))
        value -= size * mean / (tl.sqrt(square) * tl.rsqrt(1 - tl.exp(count * _log(BETA2))) + EPSILON)
    else:
        mean = BETA1 * mean + gradient
        value -= rate * mean
    tl.store(means + places, mean, inside, eviction_policy="evict_first")
    tl.store(values + places, value, inside, eviction_policy="evict_first")
    return value


@triton.jit
def _log(number: tl.constexpr) -> tensor:
    return tl.log(tl.full((), number, tl.float32))


@triton.jit(do_not_specialize=["n_rows", "n_outputs", "n_groups"])
def update(
    inputs: tensor,
    deltas: tensor,
    rounded: tensor,
    weight: tensor,
    weight_means: tensor,
    weight_squares: tensor,
    bias: tensor,
    bias_means: tensor,
    bias_squares: tensor,
    steps: tensor,
    n_rows: int,
    n_outputs: int,
    n_groups: int,
    padded_outputs: int,
    padded_inputs: int,
    rate: float,
    GROUP: tl.constexpr,
    ADAM: tl.constexpr,
    BETA1: tl.constexpr,
    BETA2: tl.constexpr,
    EPSILON: tl.constexpr,
    OUTPUTS: tl.constexpr,
    INPUTS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """Step a tile of the weight by its part of `deltas.T @ inputs`. One further column of blocks steps the bias.

    The layer has `n_groups * GROUP` inputs, which tells the compiler how many it can load at once.
    """
    outputs = tl.program_id(1) * OUTPUTS + tl.arange(0, OUTPUTS)
    if tl.program_id(0) * INPUTS < padded_inputs:
        down, across = outputs[:, None], (tl.program_id(0) * INPUTS + tl.arange(0, INPUTS))[None, :]
        gradient = tl.zeros((OUTPUTS, INPUTS), tl.float32)
        for start in range(0, n_rows, DEPTH):
            rows = start + tl.arange(0, DEPTH)
            wanted = (rows[None, :] < n_rows) & (down < padded_outputs)
            left = tl.load(deltas + rows[None, :] * padded_outputs + down, wanted, other=0.0)
            given = (rows[:, None] < n_rows) & (across < padded_inputs)
            right = tl.load(inputs + rows[:, None] * padded_inputs + across, given, other=0.0)
            gradient = tl.dot(left, right, gradient)
        n_inputs = n_groups * GROUP
        places, inside = down * n_inputs + across, (down < n_outputs) & (across < n_inputs)
        moved = _step(
            weight, weight_means, weight_squares, steps, places, inside, gradient, rate, ADAM, BETA1, BETA2, EPSILON
        )
        stored = (down < padded_outputs) & (across < padded_inputs)
        tl.store(rounded + down * padded_inputs + across, moved.to(rounded.dtype.element_ty), stored)
    else:
        sums = tl.zeros((DEPTH, OUTPUTS), tl.float32)
        for first in range(0, n_rows, DEPTH):
            batch = (first + tl.arange(0, DEPTH))[:, None]
            present = (batch < n_rows) & (outputs[None, :] < padded_outputs)
            sums += tl.load(deltas + batch * padded_outputs + outputs[None, :], present, other=0.0).to(tl.float32)
        total, real = tl.sum(sums, axis=0), outputs < n_outputs
        _step(bias, bias_means, bias_squares, steps, outputs, real, total, rate, ADAM, BETA1, BETA2, EPSILON)
