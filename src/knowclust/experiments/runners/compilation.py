"""The size of each formula's SDD and the time to compile it, with and without one vtree minimisation (5.4.5).

Settings: `formulation`, and `time_limit` in seconds for each minimisation.
"""

import multiprocessing
import time
from collections.abc import Sequence
from statistics import mean

from knowclust.constraints import Formula, Together
from knowclust.experiments.configuration import ConfigError
from knowclust.experiments.tasks import Result, Task
from knowclust.experiments.timing import timed
from knowclust.logic import compile_formula


def run(task: Task) -> Result:
    return timed(task, lambda: _means(task))


def _means(task: Task) -> Result:
    formulas = [single for formula in task.drawn.constraints if isinstance(formula, Formula) for single in formula]
    if not formulas:
        raise ConfigError(f"{task.run.name} compiles formulas, but its knowledge has none")
    clauses = measure_all(formulas, task.data.n_clusters, **task.run.settings)
    names = dict.fromkeys(name for clause in clauses for name in clause)
    means = {name: mean(clause[name] for clause in clauses if name in clause) for name in names}
    return Result(None, means.pop("seconds"), metrics=means, details={"clauses": clauses})


def measure_all(
    formulas: Sequence[Formula], n_clusters: int, *, formulation: str, time_limit: float
) -> list[dict[str, float]]:
    _compiled(Together(0, 1), n_clusters, formulation, True)  # pays the costs of a first call
    plain = [_compiled(formula, n_clusters, formulation, False) for formula in formulas]
    minimised: list[dict[str, float]] = []
    while len(minimised) < len(formulas):
        # PySDD cannot be interrupted, so it works in a process that leaving this block ends.
        # Forked, as a spawned one would run the job's script again.
        with multiprocessing.get_context("fork").Pool(1) as worker:
            try:
                for formula in formulas[len(minimised) :]:
                    job = worker.apply_async(_compiled, (formula, n_clusters, formulation, True))
                    size, seconds = job.get(time_limit)
                    minimised.append({"sdd_size": size, "seconds": seconds, "gave_up": 0})
            except multiprocessing.TimeoutError:
                minimised.append({"seconds": time_limit, "gave_up": 1})
    return [
        clause | {"plain_size": size, "plain_seconds": seconds}
        for clause, (size, seconds) in zip(minimised, plain, strict=True)
    ]


def _compiled(formula: Formula, n_clusters: int, formulation: str, minimize: bool) -> tuple[int, float]:
    began = time.perf_counter()
    size = compile_formula(formula, n_clusters, formulation, minimize=minimize).size
    return size, time.perf_counter() - began
