"""Threads for the kernels, which release the interpreter's lock.

They are Python's own. numba's would be a second pool beside torch's, and end any process that forks after using it.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import torch

from knowclust.methods.deep.hardware import denormals_flushed


class Workers:
    """`count` threads, the caller's included. All flush denormal numbers, so that all compute alike."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool: ThreadPoolExecutor | None = None

    def run(self, tasks: Sequence[Callable[[], None]]) -> None:
        others = [self._started().submit(task) for task in tasks[1:]]
        try:
            with denormals_flushed():
                tasks[0]()
        finally:
            wait(others)
        for other in others:
            other.result()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None

    def _started(self) -> ThreadPoolExecutor:
        if self._pool is None:
            self._pool = ThreadPoolExecutor(self.count - 1, "knowclust", torch.set_flush_denormal, (True,))
        return self._pool
