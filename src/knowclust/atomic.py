"""Writing files so that a failure never leaves half of one."""

import os
import signal
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_unfinished: set[Path] = set()


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds, and is removed if not."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    # The suffix stays last, because numpy and matplotlib choose a format by it.
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.part{path.suffix}")
    with _removed_at_the_end(scratch):
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        except OSError as error:
            # A full disk names no file, and other errors name the scratch file, which the user has never seen.
            if error.errno and (error.filename is None or str(error.filename) == str(scratch)):
                raise OSError(error.errno, error.strerror, str(path)) from error
            raise


def write_text(path: str | Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def _removed_at_the_end(scratch: Path) -> Iterator[None]:
    """Also on SIGTERM, which runs no `finally`. A program that handles the signal itself keeps its handler."""
    takes_signal = (
        threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    )
    if takes_signal:
        signal.signal(signal.SIGTERM, _terminate)
    _unfinished.add(scratch)
    try:
        yield
    finally:
        _remove(scratch)
        if takes_signal:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _terminate(*_: object) -> None:
    for scratch in list(_unfinished):
        _remove(scratch)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTERM)


def _remove(scratch: Path) -> None:
    with suppress(OSError):  # it has been put in place, or was never made
        scratch.unlink()
    _unfinished.discard(scratch)
