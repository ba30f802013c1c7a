"""numba's decorator, put off until the first call, since loading numba takes longer than solving a small problem."""

import sys
import threading
import time
from collections.abc import Callable
from functools import cache, partial, update_wrapper
from typing import Any

import numpy as np

_compiling = threading.RLock()


class _Clock:
    """Monotonic seconds that stand still while numba loads or compiles, so that a first run gets all its time."""

    def __init__(self) -> None:
        self._lock, self._pauses = threading.Lock(), 0
        # The seconds left out so far, and the reading while paused. One tuple, so that a signal handler needs no lock.
        self._state: tuple[float, float | None] = 0.0, None

    def __call__(self) -> float:
        left_out, reading = self._state
        return time.monotonic() - left_out if reading is None else reading

    def pause(self) -> None:
        with self._lock:
            self._pauses += 1
            self._state = self._state[0], self()

    def resume(self) -> None:
        with self._lock:
            self._pauses = max(self._pauses - 1, 0)  # another thread may have begun before numba had the listener
            if not self._pauses:
                self._state = time.monotonic() - self(), None


clock = _Clock()


@cache
def _numba() -> Any:
    clock.pause()
    try:
        import numba
        from numba.core import event
    finally:
        clock.resume()

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            clock.pause()

        def on_end(self, _: event.Event) -> None:
            clock.resume()

    event.register("numba:compiler_lock", Listener())
    return numba


def njit(python_entries: float = 0, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """While numba is not loaded, a function runs as Python for its first `python_entries` entries of argument 0."""
    return partial(_Deferred, python_entries=python_entries, options=options)


class _Deferred:
    def __init__(self, function: Callable[..., Any], python_entries: float, options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self._function, self._entries_left, self._options = function, python_entries, options
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if self._entries_left > 0 and "numba" not in sys.modules:
            self._entries_left -= arguments[0].size
            if self._entries_left > 0:
                with np.errstate(all="ignore"):  # as in compiled code
                    return self._function(*arguments, **named)
        return self._compiled()(*arguments, **named)

    def _compiled(self) -> Any:
        with _compiling:
            if self._dispatcher is None:
                numba = _numba()
                try:
                    self._dispatcher = numba.njit(**self._options)(self._function)
                except RuntimeError:  # neither the package's folder nor the home is writable, so each process compiles
                    self._options = self._options | {"cache": False}
                    self._dispatcher = numba.njit(**self._options)(self._function)
                # Compiled code can call only numba's own objects, which it finds among its module's names.
                names = self._function.__globals__
                names.update({key: it._compiled() for key, it in list(names.items()) if isinstance(it, _Deferred)})
            return self._dispatcher
