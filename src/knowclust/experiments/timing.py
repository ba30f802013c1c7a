"""The clock of all runs. It counts a method's own work, without what only a first call pays or a busy machine adds."""

import os
import time
from collections.abc import Callable

from knowclust.compiled import clock
from knowclust.experiments.steps import Run
from knowclust.experiments.tasks import Result, Task

_SHORT_SECONDS = 10  # in a longer run, imports do not matter
_warm: set[object] = set()
on_beginning: list[Callable[[Run], None]] = []  # how a job's worker learns that a time limit starts


def begin(run: Run) -> None:
    """The run's `time_limit` counts from now. Only a job enforces it, as that takes a second process."""
    for listener in on_beginning:
        listener(run)


def timed(task: Task, method: Callable[[], Result], *, may_repeat: bool = True) -> Result:
    """The result of `method` with its seconds, less those of compiling and of waiting for a core.

    A method may give its own seconds, as a network does, which counts those before an interruption too. Otherwise the
    first short run of each kind in a process is made twice, so that its time leaves out imports.
    """
    wall, cpu, began = time.monotonic(), _cpu_seconds(), clock()
    result = method()
    if not result.seconds:
        result.seconds = clock() - began
        run = task.run
        kind = (run.label, run.view, run.draw and (run.draw.knowledge, run.draw.count))
        is_first = kind not in _warm
        _warm.add(kind)
        if is_first and may_repeat and result.seconds < _SHORT_SECONDS:
            begin(run)
            return timed(task, method)
    # CPU time is too coarse for a short run.
    if (elapsed := time.monotonic() - wall) > 1 and result.device == "cpu":
        result.seconds *= min(1, (_cpu_seconds() - cpu) / elapsed)
    return result


def _cpu_seconds() -> float:
    return sum(os.times()[:4])
