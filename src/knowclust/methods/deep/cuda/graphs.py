"""An epoch as one CUDA graph. Launching a step's kernels from Python takes many times as long as running them."""

from collections.abc import Callable, Hashable

import torch
from torch import Tensor

from knowclust.logic.gpu import HostData


class EpochGraph:
    """Serves one phase. Its first epoch runs as usual, which also compiles the kernels, and the next is captured."""

    def __init__(self) -> None:
        self._host_data: HostData | None = None
        self._key: Hashable = None

    def begin(self, key: Hashable, train: Callable[[], Tensor]) -> Callable[[], Tensor]:
        """Draw the epoch's random orders, and return a function that ends the epoch and gives `train`'s result."""
        if self._host_data is None:
            self._host_data = HostData()
            with self._host_data.recording():
                result = train()
            return lambda: result
        if key != self._key:
            # Not torch.cuda.graph: it waits for the whole device, and so for the fits of all other threads.
            self._graph, self._key = torch.cuda.CUDAGraph(), key
            self._graph.capture_begin(capture_error_mode="relaxed")
            try:
                with self._host_data.recording():
                    self._result = train()
            finally:
                self._graph.capture_end()
        self._host_data.reshuffle()
        return self._replay

    def _replay(self) -> Tensor:
        self._graph.replay()
        done = torch.cuda.Event(blocking=True)  # other ways to wait keep a core busy
        done.record()
        done.synchronize()
        return self._result
