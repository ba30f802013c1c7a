"""numba's decorator, put off until the first call, since loading numba takes longer than solving a small problem."""

import sys
import threading
import time
from collections.abc import Callable
from functools import cached_property, lru_cache, partial, update_wrapper
from typing import Any

import numpy as np

from knowclust.compiled.cache import Cache, folder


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


@lru_cache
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


def njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function with numba's `options`, and keep the code on disk."""
    return partial(_Kernel, python_entries=0, options=options)


def in_place(function: Callable[..., Any], python_entries: float = 0) -> Any:
    """For a kernel whose caller makes all its arrays. With no references to count, it compiles and runs faster.

    While numba is not loaded, it runs as Python for its first `python_entries` entries of argument 0.
    """
    return _Kernel(function, python_entries, {"nogil": True, "error_model": "numpy", "_nrt": False})


def inlined(function: Callable[..., Any]) -> Any:
    """For a kernel that makes no arrays and that only kernels call. It becomes part of each of them.

    Its indices must not be negative. It can read a named tuple's fields and pass it on, but not unpack or return it.
    """
    return _Kernel(function, np.inf, {"forceinline": True, "error_model": "numpy", "_nrt": False})


class _Kernel:
    """numba reads `py_func`, `targetoptions` and `_numba_type_` where another kernel calls this one."""

    def __init__(self, function: Callable[..., Any], python_entries: float, options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.py_func, self._entries_left = function, python_entries
        self.targetoptions = options | {"cache": False, "no_cfunc_wrapper": True}

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if self._entries_left > 0 and "numba" not in sys.modules:
            self._entries_left -= arguments[0].size
            if self._entries_left > 0:
                with np.errstate(all="ignore"):  # as in compiled code
                    return self.py_func(*arguments, **named)
        return self._for_python(*arguments, **named)

    @cached_property
    def _for_python(self) -> Any:
        dispatcher = _numba().njit(**self.targetoptions)(self.py_func)
        if cache_path := folder():
            dispatcher._cache = Cache(self, cache_path)
        return dispatcher

    @cached_property
    def _for_kernels(self) -> Any:
        """Without the conversion of Python's arguments, which is slow to compile. Its callers' files hold its code."""
        numba, options = _numba(), self.targetoptions | {"no_cpython_wrapper": True}
        if options.get("forceinline"):
            from knowclust.compiled import inlining

            return inlining.dispatcher(self.py_func, options)
        return numba.njit(**options)(self.py_func)

    @property
    def _numba_type_(self) -> Any:
        return self._for_kernels._numba_type_
