"""Threads for the kernels, which release the interpreter's lock.

They are Python's own. numba's would be a second pool beside torch's, and end any process that forks after using it.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from knowclust.methods.deep.hardware import denormals_flushed

Memory = TypeVar("Memory")


class Workers:
    """Up to `count` threads, the caller's included."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool: ThreadPoolExecutor | None = None

    def run(self, tasks: Sequence[Callable[[Memory], None]], memories: Sequence[Memory]) -> None:
        """Run all tasks, on a thread for each of `memories`. A thread that is free takes the next task."""
        waiting = deque(tasks)
        others = [self._started().submit(_serve, waiting, memory) for memory in memories[1:]]
        try:
            if memories:
                _serve(waiting, memories[0])
        finally:
            waiting.clear()
            # A thread that has not begun, as when the cores are busy, is not waited for.
            if others := [other for other in others if not other.cancel()]:
                wait(others)
        for other in others:
            other.result()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None

    def _started(self) -> ThreadPoolExecutor:
        if self._pool is None:
            self._pool = ThreadPoolExecutor(self.count - 1, "knowclust")
        return self._pool


def _serve(waiting: deque[Callable[[Memory], None]], memory: Memory) -> None:
    with denormals_flushed():  # a setting of each thread, and all must compute alike
        while waiting:
            try:
                task = waiting.popleft()
            except IndexError:  # another thread was quicker
                return
            task(memory)
