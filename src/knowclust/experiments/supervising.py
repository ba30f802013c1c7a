"""Running a job so that a run which raises, is killed or passes its time limit costs only itself.

One worker process makes all the runs, so the libraries are loaded once. It says what it is doing, and is replaced if it
dies. This module must stay quick to import.
"""

import os
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

from knowclust.experiments.failures import add_to_history, failure_of
from knowclust.experiments.progress import mark_ended
from knowclust.experiments.records import Failure
from knowclust.experiments.steps import Layout, Run

# In the environment of a worker, and so of all that it starts, also once it is dead.
_TAG_VARIABLE = "KNOWCLUST_WORKER"
_POLL_SECONDS, _STOP_SECONDS = 0.1, 2


def run_job(runs: Sequence[Run], layout: Layout, device: str) -> None:
    """Write a job's outputs, with a `Failure` for each run that has no result. The worker prints to `sys.stdout`."""
    job = _Job(runs, layout)
    while not job.is_written:
        with _worker() as (process, connection):
            with suppress(ConnectionError):  # its exit status says more
                connection.send((runs, layout, device, job.failures))
            job.follow(process, connection)


class _Job:
    def __init__(self, runs: Sequence[Run], layout: Layout) -> None:
        self._runs, self._layout = {run.name: run for run in runs}, layout
        self.failures: dict[str, Failure] = {}
        self.is_written = False

    def follow(self, process: subprocess.Popen, connection: Connection) -> None:
        """Until the worker has written the outputs, or must be replaced."""
        run: Run | None = None
        deadline = None
        for kind, value in _messages(process, connection):
            if kind == "began":
                run = self._runs[value]
            elif kind == "seconds left":
                deadline = time.monotonic() + value
            elif kind == "finished":
                mark_ended(self._layout, value, failed=False)
                run = deadline = None
            elif kind == "failed":
                self._add(value)
                run = deadline = None
                if value.needs_new_process:
                    return
            elif kind == "written":
                self.is_written = True
                with suppress(subprocess.TimeoutExpired):  # a method may have left a thread running
                    process.wait(10)
                return
            if run and deadline and time.monotonic() > deadline and not connection.poll():
                process.kill()
                self._add(failure_of(run, f"it passed its time_limit of {run.time_limit} s"))
                return
        status = process.wait()
        if -status in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            time.sleep(_STOP_SECONDS)  # if the whole job is being stopped, our own signal is on its way
        if run is None:
            raise RuntimeError(f"the job failed outside any run: {_ending(status)}; its log has the rest")
        self._add(failure_of(run, _ending(status), out_of_memory=status == -signal.SIGKILL))

    def _add(self, failure: Failure) -> None:
        print(f"\n{failure.run} FAILED: {failure.reason}", flush=True)
        run, earlier = self._runs[failure.run], self.failures.values()
        is_first_without_memory = failure.out_of_memory and not any(other.out_of_memory for other in earlier)
        if not earlier or is_first_without_memory:
            add_to_history(self._layout, run.stage, run.job, failed=not earlier, out_of_memory=is_first_without_memory)
        mark_ended(self._layout, run.name, failed=True)
        self.failures[run.name] = failure


def _messages(process: subprocess.Popen, connection: Connection) -> Iterator[tuple[str, Any]]:
    """What the worker says until it ends, with an empty message whenever it is silent for a moment."""
    with suppress(EOFError, ConnectionError):
        # The connection alone would not tell: a dead worker's children may hold it open.
        while process.poll() is None or connection.poll():
            yield connection.recv() if connection.poll(_POLL_SECONDS) else ("", None)


def _ending(status: int) -> str:
    if status == -signal.SIGKILL:
        return "its process was killed (SIGKILL), most likely for lack of memory"
    if status < 0:
        return f"its process died of signal {-status} ({signal.strsignal(-status)})"
    return f"its process exited with status {status}"


@contextmanager
def _worker() -> Iterator[tuple[subprocess.Popen, Connection]]:
    """It stays in our process group, so that Ctrl-C and a scheduler's signals reach it."""
    (ours, theirs), tag = Pipe(), uuid.uuid4().hex
    variables = {_TAG_VARIABLE: tag, "PYTHONPATH": os.pathsep.join(sys.path), "PYTHONIOENCODING": "utf-8"}
    python = [sys.executable, "-P", "-u", "-X", "faulthandler"]
    with theirs:
        process = subprocess.Popen(
            [*python, "-m", "knowclust.experiments.worker", str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=sys.stdout,
            stderr=subprocess.STDOUT,
            env=os.environ | variables,
            pass_fds=[theirs.fileno()],
        )
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that `finally` runs
    try:
        yield process, ours
    finally:
        process.kill()
        if process.wait():
            _kill_descendants(tag)
        ours.close()
        signal.signal(signal.SIGTERM, usual)


def _kill_descendants(tag: str) -> None:
    """A method's own processes would go on using cores, and hold its run's lock."""
    import psutil  # late: only a failure needs it

    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(_TAG_VARIABLE) == tag:
                process.kill()
