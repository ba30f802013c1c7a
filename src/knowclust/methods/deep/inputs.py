"""The data as the network sees it: scaled, in float32, and dense one batch at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

CHUNK_ROWS = 1024


class Inputs:
    """Rows of `(X - offset) * factor` on a device. Sparse data stays sparse between batches."""

    def __init__(self, X: Any, offset: np.ndarray, factor: np.ndarray, device: torch.device) -> None:
        self._X, self._offset, self._factor, self.device = X, offset, factor, device
        self._dense: Tensor | None = None
        is_scaled = offset.any() or (factor != 1).any()
        self._is_ready = device.type == "cpu" and isinstance(X, np.ndarray) and X.dtype == np.float32 and not is_scaled

    def keep_dense(self) -> None:
        """Scale dense data once, for the many passes of training. Data that needs no change is not copied."""
        if not (self._is_ready or sparse.issparse(self._X)):
            self._dense = map_rows(lambda rows: rows, self)

    def __len__(self) -> int:
        return self._X.shape[0]

    def __getitem__(self, rows: Tensor | slice) -> Tensor:
        if self._dense is not None:
            return self._dense[rows]
        block = self._X[rows if isinstance(rows, slice) else rows.cpu().numpy()]
        if self._is_ready:  # a slice is copied, since a user's network may write to its rows
            return torch.from_numpy(block.copy() if isinstance(rows, slice) else np.ascontiguousarray(block))
        if sparse.issparse(block) and not self._offset.any():  # zeros stay zeros, so only the others are scaled
            block = block.tocsr()
            entries = (block.data * self._factor[block.indices]).astype(np.float32)
            dense = sparse.csr_array((entries, block.indices, block.indptr), block.shape).toarray()
            return torch.from_numpy(dense).to(self.device)
        # Scaled in float64: float32 would lose the detail of a column that lies far from zero.
        scaled = ((block.toarray() if sparse.issparse(block) else block) - self._offset) * self._factor
        return torch.from_numpy(scaled).to(self.device, torch.float32).contiguous()


@torch.no_grad()
def map_rows(function: Callable[[Tensor], Tensor], inputs: Inputs | Tensor) -> Tensor:
    """`function` of all rows, a chunk at a time and without gradients."""
    first = function(inputs[:CHUNK_ROWS])
    result = first.new_empty(len(inputs), first.shape[1])
    result[:CHUNK_ROWS] = first
    for start in range(CHUNK_ROWS, len(inputs), CHUNK_ROWS):
        result[start : start + CHUNK_ROWS] = function(inputs[start : start + CHUNK_ROWS])
    return result


def row_batches(table: Inputs | Tensor, batch_size: int, shuffle: bool) -> tuple[Tensor, ...]:
    """Row numbers of `table`, on its device: copying them batch by batch would make a GPU wait in every step."""
    order = torch.randperm(len(table)) if shuffle else torch.arange(len(table))
    return order.to(table.device).split(batch_size)
