"""The process that makes a job's runs. `supervising` starts it, and hears what it is doing."""

import os
import sys
import threading
import traceback
from multiprocessing.connection import Connection

from knowclust.compiled import clock
from knowclust.experiments import timing
from knowclust.experiments.failures import failed_start, failure_of
from knowclust.experiments.records import Failure
from knowclust.experiments.running import run_all, run_one
from knowclust.experiments.steps import Layout, Run
from knowclust.experiments.tasks import State

_POLL_SECONDS = 0.1


class Worker:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock = connection, threading.Lock()
        self._failures: dict[str, Failure] = {}  # of the workers before this one
        self._deadline: float | None = None

    def work(self) -> None:
        runs, layout, device, self._failures = self._connection.recv()
        timing.on_beginning.append(self._start_limit)
        threading.Thread(target=self._keep_in_touch, daemon=True).start()
        run_all(runs, layout, device, self._attempt)
        self._say("written", None)

    def _attempt(self, run: Run, layout: Layout, device: str) -> State | Failure:
        if run.name in self._failures:
            return self._failures[run.name]
        self._say("began", run.name)
        try:
            if not (start := failed_start(run, layout)):
                state = run_one(run, layout, device)
                self._say("finished", run.name)
                return state
            failure = failure_of(run, f"it needs {start.name}, which failed")
        except (Exception, SystemExit) as error:  # a method may fail in any way
            traceback.print_exc()
            failure = failure_of(run, f"{type(error).__name__}: {error}", out_of_memory=_lacked_memory(error))
        self._say("failed", failure)
        if failure.needs_new_process:
            os._exit(1)
        return failure

    def _say(self, kind: str, value: object) -> None:
        with self._lock:
            self._deadline = None
            self._connection.send((kind, value))

    def _start_limit(self, run: Run) -> None:
        if run.time_limit:
            with self._lock:
                self._deadline = clock() + run.time_limit
                self._connection.send(("seconds left", run.time_limit))

    def _keep_in_touch(self) -> None:
        """Put the deadline off while code is being compiled, and do not outlive a supervisor that was killed."""
        try:
            while not self._connection.poll(_POLL_SECONDS):
                with self._lock:
                    if self._deadline is not None:
                        self._connection.send(("seconds left", self._deadline - clock()))
        finally:
            os._exit(1)


def _lacked_memory(error: BaseException) -> bool:
    """Torch's allocator raises a RuntimeError."""
    return isinstance(error, MemoryError) or "allocate memory" in str(error) or "bad_alloc" in str(error)


if __name__ == "__main__":
    Worker(Connection(int(sys.argv[1]))).work()
