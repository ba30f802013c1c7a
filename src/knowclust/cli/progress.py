"""Slow steps: signs of life on stderr, loading the libraries, and what signals do."""

import gc
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

QUIET_SECONDS, SECONDS_BETWEEN_LINES = 2.0, 5.0


def tell(line: str) -> None:
    from knowclust.wording import printable  # --help must not load numpy

    print(printable(line), file=sys.stderr, flush=True)


def preload(module: str) -> None:
    """Import without the garbage collector, whose passes, now and at exit, take a third of a small fit."""
    if module not in sys.modules and gc.isenabled():
        gc.disable()
        try:
            import_module(module)
            gc.freeze()
        finally:
            gc.enable()


@contextmanager
def working(activity: str, may_compile: bool = False, state: Callable[[], str] = str) -> Iterator[None]:
    """Say what is going on if it takes more than a moment, and then how long it has taken, with its `state`."""
    done, began = threading.Event(), time.monotonic()
    remark = " (the first run after installing also compiles the solver)" if may_compile else ""

    def report() -> None:
        if not done.wait(QUIET_SECONDS):
            tell(f"{activity}{remark} ...{state()}")
            while not done.wait(SECONDS_BETWEEN_LINES):
                tell(f"{activity}: {time.monotonic() - began:.0f} s{state()}")

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        done.set()
        reporter.join()


@dataclass
class Best:
    """The best cost and the bound so far."""

    shows_cost: bool = True  # otherwise only their difference means something to the user
    cost: float = math.inf
    bound: float = math.inf

    def update(self, cost: float, bound: float) -> None:
        self.cost, self.bound = cost, bound

    def words(self) -> str:
        if self.cost == math.inf:
            return " (no valid labels yet)"
        if not self.shows_cost:
            return f" (within {self.cost - self.bound:.6g} of the best; Ctrl-C keeps these labels)"
        return f" (best cost {self.cost:.6g}, bound {self.bound:.6g}; Ctrl-C keeps these labels)"


@contextmanager
def interruptible() -> Iterator[Callable[[], bool]]:
    """The first Ctrl-C during a search ends it as a time limit would. Yields a function that tells if one did."""
    from knowclust.postprocess.deadline import INTERRUPTION

    def interrupt(*_: object) -> None:
        if INTERRUPTION.asked.is_set() or not INTERRUPTION.listeners:
            raise KeyboardInterrupt
        INTERRUPTION.asked.set()

    try:
        with _handling(signal.SIGINT, signal.default_int_handler, interrupt):
            yield INTERRUPTION.asked.is_set
    except TimeoutError:
        if INTERRUPTION.asked.is_set():
            raise KeyboardInterrupt("interrupted before any labels satisfied the constraints") from None
        raise
    finally:
        INTERRUPTION.asked.clear()


class _Terminated(BaseException):
    pass


@contextmanager
def cleaning_up_on_sigterm() -> Iterator[None]:
    """SIGTERM runs no `finally`, and so would leave scratch files. Here it ends the process only after them."""

    def terminate(*_: object) -> None:
        raise _Terminated

    try:
        with _handling(signal.SIGTERM, signal.SIG_DFL, terminate):
            yield
    except _Terminated:
        signal.raise_signal(signal.SIGTERM)


@contextmanager
def _handling(number: int, default: Any, handler: Callable[..., None]) -> Iterator[None]:
    """A program that calls `main` and handles the signal itself keeps its handler."""
    is_ours = threading.current_thread() is threading.main_thread() and signal.getsignal(number) is default
    if is_ours:
        signal.signal(number, handler)
    try:
        yield
    finally:
        if is_ours:
            signal.signal(number, default)
