"""A dense layer's three matrix products, each without the zeros of its left factor.

The left factor's entries are listed once. The right factor is copied a panel of columns at a time, and a row of the
result is then a sum of the panel's rows, kept in registers. The density of the left factor picks one of three ways:

- Few entries: a block of the panel is long, and lies in the second-level cache.
- More entries: a block is short enough for the first-level cache, and the sums are stored between blocks.
- Few zeros: they are multiplied too, and four rows of the result share each load.

Every sum is taken in the order of its index. So neither that choice nor the split among threads changes a result.
Weights are (inputs, outputs), and all matrices are C-contiguous float32.
"""

from typing import Any, NamedTuple

import numpy as np

from knowclust.compiled import njit
from knowclust.methods.deep.cpu.vectors import (
    HAS_AVX512,
    LANES,
    count_bits,
    filled,
    load,
    load_first,
    lowest_bit,
    multiply_add,
    nonzero_bits,
    prefetch,
    rectified,
    size_of,
    square_root,
    store,
    store_first,
    store_nonzero,
    transpose_tile,
    where_nonzero,
    zeros,
)

PANEL = 8 * LANES  # columns: eight sums hide the latency of two multiply-add units
TILE = 64 if HAS_AVX512 else 16  # the columns of four dense rows that the registers hold
NARROW = 16  # the columns of a panel that has no more, such as a code's
SHORT_BLOCK = 64 if HAS_AVX512 else 96  # rows of a panel
LONG_BLOCK = 4 * SHORT_BLOCK
# About the densities at which the ways take equally long on a Zen 5.
SHORT_FROM, DENSE_FROM = 0.1, 0.65 if HAS_AVX512 else 0.85
MOST_ROWS = 256  # of the left factor at a time
STEPPED_ROWS = 64  # of the weights at a time
LINE = 64  # bytes

# Without reference counts, a slice or a call costs nothing.
_kernel = njit(nogil=True, error_model="numpy", _nrt=False)
_part = njit(error_model="numpy", _nrt=False)


class Scratch(NamedTuple):
    """One thread's working memory."""

    starts: np.ndarray  # of each row's listed entries, block by block
    places: np.ndarray  # where in its block of the panel an entry's row starts
    values: np.ndarray
    panel: np.ndarray
    sums: np.ndarray
    columns: np.ndarray  # part of a layer's inputs, transposed


def new_scratch(depth: int) -> Scratch:
    """For products whose sums have up to `depth` terms."""
    n_entries = MOST_ROWS * (depth + LANES)
    return Scratch(
        starts=_aligned(MOST_ROWS * (depth // SHORT_BLOCK + 1) + 1, np.uint32),
        places=_aligned(n_entries, np.uint32),
        values=_aligned(n_entries, np.float32),
        panel=_aligned(max(depth, LONG_BLOCK) * PANEL, np.float32),
        sums=_aligned(MOST_ROWS * PANEL, np.float32),
        columns=_aligned(n_entries, np.float32),
    )


def _aligned(size: int, dtype: type) -> np.ndarray:
    spare: np.ndarray = np.zeros(size + LINE // 4, dtype)
    return spare[-spare.ctypes.data % LINE // 4 :][:size]


class Step(NamedTuple):
    """One step of Adam, or else of SGD with the momentum `decay`."""

    is_adam: bool
    rate: float  # Adam's includes the correction of the mean
    decay: float
    square_decay: float = 0.0
    root_correction: float = 0.0
    epsilon: float = 0.0


@_part
def _density(left: np.ndarray, n_rows: int, depth: int, stride: int) -> float:
    """The share of entries that are not zero, in every seventh row."""
    like, count = zeros(LANES), 0
    for row in range(0, n_rows, 7):
        for k in range(0, depth, LANES):
            count += count_bits(nonzero_bits(load_first(like, left, row * stride + k, depth - k)))
    return count / ((n_rows + 6) // 7 * depth)


@_part
def _list_entries(left: np.ndarray, n_rows: int, depth: int, stride: int, scratch: Scratch) -> tuple[int, bool]:
    """Lists the left factor in `scratch`. Returns the length of a block, and whether the zeros are listed too."""
    density = _density(left, n_rows, depth, stride)
    block, is_dense = SHORT_BLOCK if density >= SHORT_FROM else LONG_BLOCK, density >= DENSE_FROM
    like, places, values, count, segment = zeros(LANES), scratch.places, scratch.values, 0, 0
    for first in range(0, depth, block):
        length = min(block, depth - first)
        for row in range(n_rows):
            scratch.starts[segment] = count
            segment += 1
            at = row * stride + first
            if is_dense:
                for k in range(0, length, LANES):
                    store(load_first(like, left, at + k, length - k), values, count + k)
                count += length
            elif HAS_AVX512:
                for k in range(0, length, LANES):
                    entries = load_first(like, left, at + k, length - k)
                    store_nonzero(entries, values, places, count, k * PANEL, PANEL)
                    count += count_bits(nonzero_bits(entries))
            else:
                for word in range(0, length, 64):
                    bits = 0
                    for k in range(word, min(word + 64, length), LANES):
                        bits |= nonzero_bits(load_first(like, left, at + k, length - k)) << (k - word)
                    while bits:
                        k = word + lowest_bit(bits)
                        places[np.uint64(count)], values[np.uint64(count)] = k * PANEL, left[np.uint64(at + k)]
                        count += 1
                        bits &= bits - 1
    scratch.starts[segment] = count
    return block, is_dense


@_part
def _copy_panel(source: np.ndarray, at: int, stride: int, n_rows: int, width: int, panel: np.ndarray) -> None:
    like = zeros(LANES)
    for row in range(n_rows):
        if width == PANEL:
            store(load(zeros(PANEL), source, at + row * stride), panel, row * PANEL)
        else:
            for j in range(0, width, LANES):
                store(load_first(like, source, at + row * stride + j, width - j), panel, row * PANEL + j)


@_part
def _transpose(
    source: np.ndarray, stride: int, n_rows: int, width: int, target: np.ndarray, target_stride: int
) -> None:
    if min(n_rows, width) < LANES:
        for row in range(n_rows):
            for j in range(width):
                target[np.uint64(j * target_stride + row)] = source[np.uint64(row * stride + j)]
        return
    for next_row in range(0, n_rows, LANES):
        row = min(next_row, n_rows - LANES)  # the last tile overlaps the one before
        for next_j in range(0, width, LANES):
            j = min(next_j, width - LANES)
            transpose_tile(source, row * stride + j, stride, target, j * target_stride + row, target_stride)


class _Ahead(NamedTuple):
    """Memory to fetch during a product, for the work that follows it: the same rectangle of up to three matrices."""

    address: int
    to_second: int  # bytes from the first matrix, or 0
    to_third: int
    stride: int
    width: int  # bytes
    n_rows: int


@_part
def _address(array: np.ndarray) -> Any:
    return np.int64(array.ctypes.data)


@_part
def _fetch_row(ahead: _Ahead, row: int) -> None:
    start = ahead.address + row * ahead.stride
    for address in range(start & -LINE, start + ahead.width, LINE):
        prefetch(address)
        if ahead.to_second:
            prefetch(address + ahead.to_second)
            prefetch(address + ahead.to_third)


@_part
def _add_sparse(
    like: Any, starts: np.ndarray, panel: np.ndarray, is_first: bool, scratch: Scratch, ahead: _Ahead
) -> None:
    places, values, sums, n_rows = scratch.places, scratch.values, scratch.sums, len(starts) - 1
    fetched = 0
    for row in range(n_rows):
        while fetched * n_rows < (row + 1) * ahead.n_rows:
            _fetch_row(ahead, fetched)
            fetched += 1
        total = filled(like, 0) if is_first else load(like, sums, row * PANEL)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total = multiply_add(filled(like, values[entry]), load(like, panel, places[entry]), total)
        store(total, sums, row * PANEL)


@_part
def _add_dense(
    like: Any, width: int, starts: np.ndarray, panel: np.ndarray, is_first: bool, scratch: Scratch, ahead: _Ahead
) -> None:
    values, sums, n_rows, length = scratch.values, scratch.sums, len(starts) - 1, np.int64(starts[1] - starts[0])
    fetched, last = 0, n_rows - 1
    for a in range(0, n_rows, 4):
        while fetched * n_rows < min(a + 4, n_rows) * ahead.n_rows:
            _fetch_row(ahead, fetched)
            fetched += 1
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)  # the last row may be computed more than once
        of_a, of_b, of_c, of_d = values[starts[a] :], values[starts[b] :], values[starts[c] :], values[starts[d] :]
        for j in range(0, width, size_of(like)):
            sum_a = sum_b = sum_c = sum_d = filled(like, 0)
            if not is_first:
                sum_a, sum_b = load(like, sums, a * PANEL + j), load(like, sums, b * PANEL + j)
                sum_c, sum_d = load(like, sums, c * PANEL + j), load(like, sums, d * PANEL + j)
            for k in range(length):
                right = load(like, panel, k * PANEL + j)
                sum_a = multiply_add(filled(like, of_a[k]), right, sum_a)
                sum_b = multiply_add(filled(like, of_b[k]), right, sum_b)
                sum_c = multiply_add(filled(like, of_c[k]), right, sum_c)
                sum_d = multiply_add(filled(like, of_d[k]), right, sum_d)
            store(sum_a, sums, a * PANEL + j)
            store(sum_b, sums, b * PANEL + j)
            store(sum_c, sums, c * PANEL + j)
            store(sum_d, sums, d * PANEL + j)


@_part
def _add_block(
    starts: np.ndarray, panel: np.ndarray, width: int, is_dense: bool, is_first: bool, scratch: Scratch, ahead: _Ahead
) -> None:
    """Adds to `scratch.sums` the product of these rows' listed entries and a block of the panel."""
    if is_dense and width <= NARROW:
        _add_dense(zeros(NARROW), width, starts, panel, is_first, scratch, ahead)
    elif is_dense:
        _add_dense(zeros(TILE), width, starts, panel, is_first, scratch, ahead)
    elif width <= NARROW:
        _add_sparse(zeros(NARROW), starts, panel, is_first, scratch, ahead)
    else:
        _add_sparse(zeros(PANEL), starts, panel, is_first, scratch, ahead)


@_part
def _weights_ahead(weights: np.ndarray, stride: int, at: int, n_rows: int, width: int) -> _Ahead:
    return _Ahead(_address(weights) + 4 * at, 0, 0, 4 * stride, 4 * width, max(n_rows, 0))


@_kernel
def forward(
    rows: np.ndarray, weights: np.ndarray, bias: np.ndarray, relu: bool, result: np.ndarray, scratch: Scratch
) -> None:
    """`result = rows @ weights + bias`, rectified if `relu`. All are flat."""
    n_out = len(bias)
    n_in, like = len(weights) // n_out, zeros(LANES)
    for top in range(0, len(result) // n_out, MOST_ROWS):
        n_rows = min(MOST_ROWS, len(result) // n_out - top)
        block, is_dense = _list_entries(rows[top * n_in :], n_rows, n_in, n_in, scratch)
        for column in range(0, n_out, PANEL):
            width = min(PANEL, n_out - column)
            for k in range(0, n_in, block):
                _copy_panel(weights, k * n_out + column, n_out, min(block, n_in - k), width, scratch.panel)
                next_k, next_column = (k + block, column) if k + block < n_in else (0, column + PANEL)
                extent = min(block, n_in - next_k), min(PANEL, n_out - next_column)
                ahead = _weights_ahead(weights, n_out, next_k * n_out + next_column, *extent)
                starts = scratch.starts[k // block * n_rows :][: n_rows + 1]
                _add_block(starts, scratch.panel, width, is_dense, k == 0, scratch, ahead)
            for row in range(n_rows):
                for j in range(0, width, LANES):
                    total = load(like, scratch.sums, row * PANEL + j) + load_first(like, bias, column + j, width - j)
                    at = (top + row) * n_out + column + j
                    store_first(rectified(total) if relu else total, result, at, width - j)


@_kernel
def backward(
    gradient: np.ndarray,
    weights: np.ndarray,
    n_out: int,
    rows: np.ndarray,
    relu: bool,
    result: np.ndarray,
    scratch: Scratch,
) -> None:
    """`result = gradient @ weights.T`. If `rows` came from a `relu`, it is zero where they are. All are flat."""
    n_in, like = len(weights) // n_out, zeros(LANES)
    for top in range(0, len(result) // n_in, MOST_ROWS):
        n_rows = min(MOST_ROWS, len(result) // n_in - top)
        block, is_dense = _list_entries(gradient[top * n_out :], n_rows, n_out, n_out, scratch)
        for column in range(0, n_in, PANEL):
            width = min(PANEL, n_in - column)
            for k in range(0, n_out, block):
                _transpose(weights[column * n_out + k :], n_out, width, min(block, n_out - k), scratch.panel, PANEL)
                next_k, next_column = (k + block, column) if k + block < n_out else (0, column + PANEL)
                extent = min(PANEL, n_in - next_column), min(block, n_out - next_k)
                ahead = _weights_ahead(weights, n_out, next_column * n_out + next_k, *extent)
                starts = scratch.starts[k // block * n_rows :][: n_rows + 1]
                _add_block(starts, scratch.panel, width, is_dense, k == 0, scratch, ahead)
            for row in range(n_rows):
                for j in range(0, width, LANES):
                    total, at = load(like, scratch.sums, row * PANEL + j), (top + row) * n_in + column + j
                    if relu:
                        total = where_nonzero(load_first(like, rows, at, width - j), total)
                    store_first(total, result, at, width - j)


@_part
def _move(
    gradient: np.ndarray, n_rows: int, width: int, state: tuple[np.ndarray, ...], first: int, stride: int, step: Step
) -> None:
    """Steps a rectangle of the weights, whose gradient is a panel."""
    (weights, means, squares), like = state, zeros(LANES)
    descent, decay, share = filled(like, -step.rate), filled(like, step.decay), filled(like, 1 - step.decay)
    square_decay, square_share = filled(like, step.square_decay), filled(like, 1 - step.square_decay)
    correction, epsilon = filled(like, step.root_correction), filled(like, step.epsilon)
    for row in range(n_rows):
        for j in range(0, width, LANES):
            at, count, slope = first + row * stride + j, width - j, load(like, gradient, row * PANEL + j)
            mean = load_first(like, means, at, count)
            if step.is_adam:
                mean = multiply_add(share, slope - mean, mean)
                square = multiply_add(square_share * slope, slope, square_decay * load_first(like, squares, at, count))
                store_first(square, squares, at, count)
                direction = mean / multiply_add(square_root(square), correction, epsilon)
            else:
                direction = mean = multiply_add(decay, mean, slope)
            store_first(mean, means, at, count)
            store_first(multiply_add(descent, direction, load_first(like, weights, at, count)), weights, at, count)


@_kernel
def step_weights(
    rows: np.ndarray,
    gradient: np.ndarray,
    n_out: int,
    first_input: int,
    end_input: int,
    state: tuple[np.ndarray, ...],
    step: Step,
    scratch: Scratch,
) -> None:
    """Steps these inputs' weights by their part of `rows.T @ gradient`. `state` is the weights, means and squares."""
    depth = len(gradient) // n_out
    n_in, stride = len(rows) // depth, depth + LANES
    weights, means, squares = _address(state[0]), _address(state[1]), _address(state[2])
    for top in range(first_input, end_input, MOST_ROWS):
        n_rows = min(MOST_ROWS, end_input - top)
        _transpose(rows[top:], n_in, depth, n_rows, scratch.columns, stride)
        block, is_dense = _list_entries(scratch.columns, n_rows, depth, stride, scratch)
        n_blocks = (depth + block - 1) // block
        for column in range(0, n_out, PANEL):
            width = min(PANEL, n_out - column)
            _copy_panel(gradient, column, n_out, depth, width, scratch.panel)
            for row in range(0, n_rows, STEPPED_ROWS):
                count, at = min(STEPPED_ROWS, n_rows - row), (top + row) * n_out + column
                for index in range(n_blocks):
                    low, high = count * index // n_blocks, count * (index + 1) // n_blocks
                    address = weights + 4 * (at + low * n_out)
                    ahead = _Ahead(address, means - weights, squares - weights, 4 * n_out, 4 * width, high - low)
                    starts, panel = scratch.starts[index * n_rows + row :], scratch.panel[index * block * PANEL :]
                    _add_block(starts[: count + 1], panel, width, is_dense, index == 0, scratch, ahead)
                _move(scratch.sums, count, width, state, at, n_out, step)


@_kernel
def step_bias(gradient: np.ndarray, state: tuple[np.ndarray, ...], step: Step, scratch: Scratch) -> None:
    """Steps the bias by the sum of the rows of `gradient`."""
    n_out, like, sums = len(state[0]), zeros(LANES), scratch.values
    for j in range(0, n_out, LANES):
        store(like, sums, j)
    for at in range(0, len(gradient), n_out):
        for j in range(0, n_out, LANES):
            store(load(like, sums, j) + load_first(like, gradient, at + j, n_out - j), sums, j)
    _move(sums, 1, n_out, state, 0, n_out, step)
