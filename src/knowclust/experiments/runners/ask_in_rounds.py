"""A model suggests pairs, the true classes answer, and it is fitted again. `totals` are the pairs after each round."""

import time
from itertools import pairwise

import numpy as np

from knowclust.constraints import Apart, Constraint, Together
from knowclust.experiments.configuration import ConfigError
from knowclust.experiments.runners.fit import make_estimator
from knowclust.experiments.tasks import Result, Task
from knowclust.methods.suggest import suggest_pairs
from knowclust.metrics import accuracy
from knowclust.storage import load


def run(task: Task) -> Result:
    settings, X, y = dict(task.run.settings), task.data.X, task.data.y
    totals = settings.pop("totals")
    if any(later <= earlier for earlier, later in pairwise([0, *totals])):
        raise ConfigError(f"totals must be positive and rise from round to round, not {totals}")
    model = make_estimator(task, init=load(task.started_from.model_file), **settings)
    began, chance = time.perf_counter(), np.random.default_rng(task.run.seed)
    answers: list[Constraint] = []
    asked, accuracies = [0], [accuracy(y, model.fit_predict(X))]
    for total in totals:
        seed = int(chance.integers(2**32))
        a, b = suggest_pairs(model, X, total - asked[-1], constraints=answers, random_state=seed).T
        same = y[a] == y[b]
        answers += [Together(a[same], b[same]), Apart(a[~same], b[~same])]
        asked.append(asked[-1] + len(a))
        accuracies.append(accuracy(y, model.fit_predict(X, constraints=answers)))
    return Result(model.labels_, time.perf_counter() - began, details={"asked": asked, "acc": accuracies})
