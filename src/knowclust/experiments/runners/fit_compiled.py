"""The runner `fit`, less the time in which numba compiles or loads code.

A rehearsal would not do: which code AutoClusterer needs depends on the table, so every run would be made twice.
"""

from numba.core.event import install_timer

from knowclust.experiments.runners import fit
from knowclust.experiments.tasks import Result, Task


def run(task: Task) -> Result:
    compiling: list[float] = []
    with install_timer("numba:compiler_lock", compiling.append):
        result = fit.run(task)
    result.seconds -= sum(compiling)
    return result
