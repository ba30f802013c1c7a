"""Slow steps: signs of life on stderr, and loading the libraries."""

import gc
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

QUIET_SECONDS, SECONDS_BETWEEN_LINES = 2.0, 10.0


def tell(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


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
def working(activity: str, may_compile: bool = False) -> Iterator[None]:
    """Say what is going on if it takes more than a moment, and then how long it has taken."""
    done, began = threading.Event(), time.monotonic()
    remark = " (the first run after installing also compiles the solver)" if may_compile else ""

    def report() -> None:
        if not done.wait(QUIET_SECONDS):
            tell(f"{activity}{remark} ...")
            while not done.wait(SECONDS_BETWEEN_LINES):
                tell(f"{activity}: {time.monotonic() - began:.0f} s")

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        done.set()
        reporter.join()
