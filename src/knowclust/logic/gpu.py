"""What lets a loss give the same result twice on a GPU, and be captured in a CUDA graph.

While a graph is captured, nothing may be copied to or from the GPU. So the same work is first done once under
`HostData.recording`, which keeps the copies, and all checks that would read a value on the host are left out.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import torch
from torch import Tensor

_active: ContextVar["HostData | None"] = ContextVar("host_data", default=None)


class HostData:
    """The arrays and the random orders that one stretch of work copies to the device."""

    def __init__(self) -> None:
        self._constants: dict[tuple[object, ...], Tensor] = {}
        self._orders: list[Tensor] = []
        self._orders_used = 0

    @contextmanager
    def recording(self) -> Iterator[None]:
        """The first block makes the copies. Later ones are given the same tensors."""
        self._orders_used, token = 0, _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    def reshuffle(self) -> None:
        """Draw the orders anew, in place, as the work itself would have drawn them."""
        for order in self._orders:
            order.copy_(torch.randperm(len(order), pin_memory=order.is_cuda), non_blocking=True)


def is_recording() -> bool:
    return _active.get() is not None


def constant(array: np.ndarray, device: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    if (data := _active.get()) is None:
        return torch.as_tensor(array, dtype=dtype, device=device)
    key = array.dtype, array.shape, array.tobytes(), dtype
    if key not in data._constants:
        data._constants[key] = torch.as_tensor(array, dtype=dtype, device=device)
    return data._constants[key]


def random_order(length: int, device: torch.device) -> Tensor:
    """Drawn on the CPU, so that every device trains on the same batches."""
    if (data := _active.get()) is None:
        return torch.randperm(length).to(device)
    if data._orders_used == len(data._orders):
        data._orders.append(torch.randperm(length).to(device))
    data._orders_used += 1
    return data._orders[data._orders_used - 1]


def take_rows(table: Tensor, rows: Tensor) -> Tensor:
    """On CUDA, index_select's gradient adds up repeated rows in any order. That of indexing sorts them first."""
    return table[rows] if table.is_cuda else table.index_select(0, rows)


def add_rows(table: Tensor, rows: Tensor, addends: Tensor) -> Tensor:
    """In place, and in a fixed order."""
    return table.index_put_((rows,), addends, accumulate=True) if table.is_cuda else table.index_add_(0, rows, addends)
